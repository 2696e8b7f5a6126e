"""A smooth's first bases, and its first round."""

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import spans_constants
from splinewidgets.engine.regression.data.rows import distinct_values
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.noise.model import Noise
from splinewidgets.engine.regression.noise.variance import VarianceFunction
from splinewidgets.engine.regression.smoothing.component import Component
from splinewidgets.engine.regression.smoothing.grid import Grid, outline_of
from splinewidgets.engine.regression.smoothing.matrix import Block, SiteMatrix
from splinewidgets.engine.regression.smoothing.refining import MOST_IN_A_NET
from splinewidgets.engine.regression.smoothing.round import Problem, Round
from splinewidgets.engine.regression.terms.spline import Margins, SplineTerm
from splinewidgets.engine.subjects import count_subjects

# Functions to start from: of all components together, of one at least, and of a net.
_IN_ALL, _FEWEST, _IN_A_NET = 400, 9, 150
# A user's fitter works without the penalty, and needs rows to spare.
_FITTER_FUNCTIONS, _FITTER_ROWS = 24, 8


def first_round(model: Model, margins: Margins, is_fixed: bool = False) -> Round:
    """On fine bases; or if the focus `is_fixed`, with that on its own margins and no penalty."""
    rows, family, formula = model.rows, model.family, model.formula
    variables, terms = model.variables(margins), [formula.spline(margins), *formula.splines]
    count = sum(len(term.levels) or 1 for term in terms)
    blocks = []
    for term in terms:
        x = np.hstack([each.wrap(variables[each.axis.name]) for each in term.margins])
        is_given = is_fixed and term is terms[0]
        component = Component(margins) if is_given else _component(model, term, x, count)
        blocks.append(Block(term, term.sites(variables), (component,) * (len(term.levels) or 1)))
    # Typical values are taken off, which keeps the digits of data far from zero.
    has_constant = any(spans_constants(term.margins) for term in terms)
    linear = [rows.covariates[:, formula.places[term.covariate.name]] for term in formula.linear]
    columns = np.hstack([rows.covariates[:, :0], *linear])
    centres = has_constant * np.median(columns[:: len(rows) // 101 + 1], axis=0)
    matrix = SiteMatrix(rows, tuple(blocks), columns - centres)
    start = rows.y if family.is_squares else family.start(rows)
    level = (
        float(np.median(rows.target[:: len(rows) // 101 + 1])) * has_constant * family.is_squares
    )
    can_be_noisier = family.has_scale or family.dispersion(rows, start, 1) is not None
    curves = {b.term.names[0]: b.sites for b in blocks if len(b.term.margins) == 1}
    problem = Problem(model, variables, level, centres, can_be_noisier, curves)
    noise = Noise()
    if family.is_squares:
        spread = np.mean(rows.weights_or_ones * (rows.target - level) ** 2)
        spread += rows.rounding_rss / len(rows) + 1e-100
        noise = Noise(VarianceFunction(float(np.log(spread)) / 2))
    # A fit that follows each subject would hide how they differ, so at first each counts as a row.
    effect = len(rows) / count_subjects(rows.subjects) if rows.subjects is not None else 1.0
    guess = None if family.is_relative else start  # There the start is just the offset.
    return Round(
        problem, matrix, np.zeros(matrix.size), family, noise, design_effect=effect, start=guess
    )


def _component(model: Model, term: SplineTerm, x: Floats, count: int) -> Component:
    n_margins, n_rows = x.shape[1], len(x) / (len(term.levels) or 1)
    size = np.clip(20 * n_rows**0.2, 30, 100) + 3 if n_margins == 1 else min(_IN_A_NET, n_rows + 20)
    size = max(min(size, _IN_ALL / count), _FEWEST)
    degree = min(3, max(int(MOST_IN_A_NET ** (1 / n_margins)) - 1, 1))
    if model.fitter is not None:
        size = min(_FITTER_FUNCTIONS * n_margins, len(x) / _FITTER_ROWS) / count
        degree = min(degree, max(int(size ** (1 / n_margins)) - 1, 1))
    each = int(size ** (1 / n_margins) + 1e-9)
    ordered = (np.sort(values[:: len(x) // 5000 + 1]) for values in x.T)
    pairs = zip(term.margins, ordered, x.min(axis=0), x.max(axis=0), strict=True)
    return Component.on(
        tuple(
            _grid(outline_of(m, (low, high)), values, each, degree)
            for m, values, low, high in pairs
        )
    )


def _grid(outline: BSplineBasis, x: Floats, size: int, degree: int) -> Grid:
    """For sorted x, with about so many functions, but no more than a few between two values."""
    values = len(distinct_values(x))
    if outline.boundary != "zero" or degree < 3:
        outline = outline.with_degree(degree if values > 2 or outline.periodic else 1)
    return Grid.on(outline, x, min(size - degree, 3 * values - 3) if outline.degree > 1 else 1)
