"""The smooth of any model, by the penalty alone: nets, curves by group, shapes and hazards."""

from dataclasses import replace

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.regression.model import MANY_ROWS, Model
from splinewidgets.engine.regression.smoothing.doubt import over_penalties, within_shape
from splinewidgets.engine.regression.smoothing.grid import Grid, count_apart, outline_of
from splinewidgets.engine.regression.smoothing.noise import noise_of
from splinewidgets.engine.regression.smoothing.result import Smoothing, figures_at
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.regression.solvers.penalised import Penalty
from splinewidgets.engine.regression.terms.formula import Margins

# Functions to start from: of a curve, of a net, and of each further smooth term.
_CURVE, _NET, _TERM = 24, 170, 16
_MOST_COEFFICIENTS = 400
# A curve, or a net, that spends more than this share of its functions gets more.
_CROWDED_CURVE, _CROWDED_NET = 0.55, 0.9


def smooth_by_penalty(model: Model, outlines: Margins, can_be_noisier: bool) -> Smoothing:
    """The fit by REML on fine bases, with the rows weighed by the noise that it leaves."""
    model, rows = _with_finer_terms(model), model.rows
    levels = len(model.formula.levels) or 1
    most = min(_MOST_COEFFICIENTS, max(len(rows), 20)) // levels
    if model.fitter is not None:  # It fits without the penalty, and needs rows to spare.
        most = min(_CURVE * len(outlines), len(rows) // 8) // levels
    size, crowded = (_CURVE, _CROWDED_CURVE) if len(outlines) == 1 else (_NET, _CROWDED_NET)
    size = min(size, most)
    margins = _margins(model, outlines, size)
    while True:
        penalty, noise = _penalty(model, margins), None
        estimate = model.estimate(margins, penalty)
        is_final = model.fitter is not None or not estimate.scale > 0 or estimate.rss == 0
        if can_be_noisier and not (model.is_clustered or is_final):
            estimate, noise = _allowing_for_noise(model, margins, penalty, estimate)
        if _spent(model, estimate) < crowded * model.design(margins).n_splines:
            break
        size = min(2 ** len(outlines) * size, most)
        finer = _margins(model, outlines, size)
        if finer == margins:
            break
        margins = finer
    if is_final:
        return Smoothing(model, margins, estimate)
    estimate = over_penalties(estimate)
    if model.formula.shape:
        estimate = within_shape(estimate, model.formula.constraints(margins))
    estimate = replace(estimate, robust_root=estimate.covariance_root, multipliers=())
    estimate = figures_at(model, _predictor(model, margins, estimate), estimate.freedom, estimate)
    return Smoothing(model, margins, estimate, None, noise)


def _spent(model: Model, estimate: Estimate) -> float:
    """The degrees of freedom of the main spline."""
    count = len(model.formula.labels)
    if not model.formula.smooths or estimate.shrinkage is None or not estimate.scale > 0:
        return estimate.freedom - count
    root, others = estimate.scale * estimate.root, np.eye(len(estimate.coef))[:, -count:]
    saved = np.trace(root[-count:] @ estimate.shrinkage @ estimate.in_errors(others))
    return float(estimate.freedom - count + saved)


def _penalty(model: Model, margins: Margins) -> Penalty:
    """By REML. A curve pays for bending per knot and not per unit of x, so thin tails are stiff."""
    roots, margin = model.formula.penalties(margins), margins[0]
    if len(margins) == 1 and margin.degree == 3 and len(margin.knot_values):
        breaks = margin.breakpoints
        bends = margin.design(breaks, 2).toarray() * np.gradient(breaks)[:, None] ** 2
        # Other ends have no bend of their own at the last break, or at either.
        kept = {"free": slice(None), "periodic": slice(-1)}.get(margin.boundary, slice(1, -1))
        root = model.formula.spline(margins).product([bends[kept]])
        roots[0] = np.pad(root, ((0, 0), (0, roots[0].shape[1] - root.shape[1])))
    return Penalty(roots, None)


def _allowing_for_noise(
    model: Model, margins: Margins, penalty: Penalty, estimate: Estimate
) -> tuple[Estimate, Spline | None]:
    rows, noise, variances = model.rows, None, np.ones(len(model.rows))
    if rows.clusters is None and rows.groups is not None:
        # The sandwich allows for subjects who differ in more than their random effects.
        return model.on_rows(replace(rows, clusters=rows.groups)).estimate(margins, penalty), None
    for _ in range(2):
        family = replace(model.family, theta=estimate.theta)
        working = family.working(rows, _predictor(model, margins, estimate))
        leverages = _leverages(model.design(margins), estimate, working.weights / variances)
        found = noise_of(model, margins, working, 1 - leverages.clip(max=0.9))
        if found is None:
            break
        variances, noise = found
        weighed = model.on_rows(replace(rows, weights=rows.weights_or_ones / variances))
        estimate = weighed.estimate(margins, penalty)
    return estimate, noise


def _leverages(design: Design, estimate: Estimate, weights: Floats) -> Floats:
    """Each row's say in its own fitted value. Among many rows it is too small to matter."""
    if len(weights) > MANY_ROWS:
        return np.full(len(weights), estimate.freedom / len(weights))
    of_splines, of_others = np.split(estimate.root, [design.n_splines])
    loadings = design.splines @ of_splines + design.problem.covariates @ of_others
    return weights * np.sum(loadings**2, axis=1)


def _predictor(model: Model, margins: Margins, estimate: Estimate) -> Floats:
    design = model.design(margins)
    return design.linear_predictor(design.centred(estimate.coef))


def _margins(model: Model, outlines: Margins, size: int) -> Margins:
    each = int(size ** (1 / len(outlines)) + 1e-9)
    # Many margins can afford only a low degree.
    degree = min(3, max(int(_MOST_COEFFICIENTS ** (1 / len(outlines))) - 1, 1))
    if model.fitter is not None:
        degree = min(degree, max(each - 1, 1))
    pairs = zip(outlines, model.rows.ordered, strict=True)
    return tuple(
        _finer(outline.with_degree(degree if count_apart(x) > 2 else 1), x, each)
        for outline, x in pairs
    )


def _finer(outline: BSplineBasis, x: Floats, size: int) -> BSplineBasis:
    """A basis of about this size, or as many functions as x has values."""
    count = min(size - outline.n_basis + len(outline.knot_values), count_apart(x) - 2)
    knots = Grid.on(outline, x, max(count, 0) + 1).breaks[1:-1]
    return outline.with_knots(knots) if len(knots) > outline.min_knots else outline


def _with_finer_terms(model: Model) -> Model:
    """The knots of further smooth terms may have been chosen too, so they also get a fine basis."""
    formula, finer = model.formula, []
    for basis in formula.smooths:
        x = np.sort(model.rows.covariates[:, formula.places[str(basis.axis.name)].start])
        size = max(_TERM, basis.n_basis)
        finer.append(_finer(outline_of(basis, (float(x[0]), float(x[-1]))), x, size))
    return replace(model, formula=replace(formula, smooths=tuple(finer))) if finer else model
