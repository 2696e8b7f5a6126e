"""The smooth of any model, by the penalty alone: nets, curves by group, shapes and hazards."""

from dataclasses import replace

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.smoothing.doubt import over_penalties, within_shape
from splinewidgets.engine.regression.smoothing.grid import Grid, count_apart, outline_of
from splinewidgets.engine.regression.smoothing.noise import noise_along, squared_residuals
from splinewidgets.engine.regression.smoothing.result import Smoothing, figures_at
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.regression.terms.formula import Margins

# Functions to start from: of a curve, of a net, and of each further smooth term.
_CURVE, _NET, _TERM = 24, 170, 16
_MOST_COEFFICIENTS = 400
# A curve that spends more than this share of its functions gets twice as many.
_CROWDED = 0.55


def smooth_by_penalty(model: Model, outlines: Margins, can_be_noisier: bool) -> Smoothing:
    """The fit by REML on fine bases, with the rows weighed by the noise that it leaves."""
    model, rows = _with_finer_terms(model), model.rows
    levels = len(model.formula.levels) or 1
    most = min(_MOST_COEFFICIENTS, max(len(rows), 20)) // levels
    if model.fitter is not None:  # It fits without the penalty, and needs rows to spare.
        most = min(_CURVE * len(outlines), len(rows) // 8) // levels
    size = min(_CURVE if len(outlines) == 1 else _NET, most)
    while True:
        margins = _margins(model, outlines, size)
        estimate = model.estimate(margins, "reml")
        spent = (estimate.freedom - len(model.formula.labels)) / levels
        if len(outlines) > 1 or spent < _CROWDED * size or size == most:
            break
        size = min(2 * size, most)
    if model.fitter is not None or not estimate.scale > 0 or estimate.rss == 0:
        return Smoothing(model, margins, estimate)
    noise = None
    if can_be_noisier:
        estimate, noise = _allowing_for_noise(model, margins, estimate)
    if model.formula.shape:
        estimate = within_shape(estimate, model.formula.constraints(margins))
    else:
        estimate = over_penalties(estimate)
    estimate = replace(estimate, robust_root=estimate.covariance_root)
    estimate = figures_at(model, _predictor(model, margins, estimate), estimate.freedom, estimate)
    return Smoothing(model, margins, estimate, None, noise)


def _allowing_for_noise(
    model: Model, margins: Margins, estimate: Estimate
) -> tuple[Estimate, Spline | None]:
    rows, noise = model.rows, None
    if rows.clusters is None and rows.groups is not None:
        # The sandwich allows for subjects who differ in more than their random effects.
        return model.on_rows(replace(rows, clusters=rows.groups)).estimate(margins, "reml"), None
    for _ in range(2):
        variances, found = _variances(model, margins, estimate)
        if variances is None:
            break
        weighed = model.on_rows(replace(rows, weights=rows.weights_or_ones / variances))
        estimate, noise = weighed.estimate(margins, "reml"), found
    return estimate, noise


def _predictor(model: Model, margins: Margins, estimate: Estimate) -> Floats:
    design = model.design(margins)
    return design.linear_predictor(design.centred(estimate.coef))


def _variances(
    model: Model, margins: Margins, estimate: Estimate
) -> tuple[Floats | float | None, Spline | None]:
    """Each row's variance over its family's, or None if that will do; and a curve's noise."""
    rows, family = model.rows, replace(model.family, theta=estimate.theta)
    spare_rows = len(rows) - estimate.freedom
    if rows.groups is not None or spare_rows < 1:
        return None, None
    eta = _predictor(model, margins, estimate)
    squares, expected = squared_residuals(model, family.working(rows, eta))
    expected = expected * spare_rows / len(rows)
    noise = None
    if len(margins) == 1 and rows.subjects is None:
        noise = noise_along(margins[0], rows.x[:, 0], squares, expected)
    variances = None if noise is None else np.exp(2 * noise.at(rows.x))
    if family.is_squares:
        return variances, noise
    variances = np.maximum(squares.sum() / expected.sum() if variances is None else variances, 1)
    return variances if np.max(variances) > 1.1 else None, None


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
