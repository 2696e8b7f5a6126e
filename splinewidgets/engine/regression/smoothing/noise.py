"""How much noise the rows have: along x, beyond their family's, and in lone outliers."""

from functools import reduce
from typing import NamedTuple, cast

import numpy as np
from scipy.optimize import nnls

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.tensor import join_margins
from splinewidgets.engine.regression.families.base import Working
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.terms.formula import Margins

_MOST_BINS = 50
# Along more margins than this, the noise would be too large a net.
_MOST_MARGINS = 2
_ROWS_PER_BIN = 3
_FEWEST_BINS = 6
# Standard deviations of the change in the variance's logarithm over all the rows.
_WANDERINGS = (0.01, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
# The gain in log-likelihood that it takes to give up a constant variance.
_CONVINCING = 2.5
_LEAST_RATIO = 1e-4
_OUTLYING = 4.0
_NOTICEABLE = 1.1


class Noise(NamedTuple):
    """Each row's variance over that of its family and weight; and its root's logarithm along x."""

    variances: Floats
    along: Spline | None = None


def noise_of(model: Model, margins: Margins, working: Working, kept: Floats) -> Noise | None:
    """How the rows differ in noise, or None if they seem alike.

    `kept` is the share of each row's variance that fitting has left in its residual.
    """
    scores, weights = working
    if not model.family.is_squares:
        return _overdispersion(scores**2 / kept, weights)
    if model.rows.subjects is not None:
        return None  # A subject's rows are not separate evidence of the noise where they lie.
    x, squares = model.rows.x, scores**2 / weights
    parts, variances = dict[int, Spline](), np.ones(len(x))
    for place, margin in enumerate(margins):
        order = np.argsort(x[:, place], kind="stable")
        along = _along(margin, x[order, place], (squares / variances)[order], kept[order])
        if along is not None and len(parts) < _MOST_MARGINS:
            parts[place], variances = along, variances * np.exp(2 * along.at(x[:, [place]]))
    return Noise(variances, _summed(margins, parts)) if parts else None


def _summed(margins: Margins, parts: dict[int, Spline]) -> Spline:
    """The sum of curves along some of the margins, as one spline over them all."""
    flat = (BSplineBasis(degree=0, domain=each.bounds, axis=each.axis) for each in margins)
    curves = [parts.get(place, Spline(basis, np.zeros(1))) for place, basis in enumerate(flat)]
    basis = join_margins([cast(BSplineBasis, curve.basis) for curve in curves])
    return Spline(basis, reduce(np.add.outer, [curve.coef for curve in curves]))


def _overdispersion(squares: Floats, weights: Floats) -> Noise | None:
    """Variances of 1 + a + b · weight, which covers quasi-Poisson and negative-binomial counts.

    Rows count by their information. Pearson's statistic counts them alike, and takes a few events
    after a short exposure for overdispersion.
    """
    terms, variances = np.column_stack([np.ones(len(weights)), weights]), np.ones(len(weights))
    for _ in range(4):
        expected = variances * weights
        scales = weights / np.sqrt(expected * (variances**2 + 2 * expected))
        amounts = nnls(terms * scales[:, None], (squares / weights - 1) * scales)[0]
        variances = 1 + terms @ amounts
    return Noise(variances) if variances.max() > _NOTICEABLE else None


def _along(margin: BSplineBasis, x: Floats, squares: Floats, expected: Floats) -> Spline | None:
    """The logarithm of √(`squares` / `expected`) along sorted x, or None if it seems constant.

    It is a random walk along the rows, in a gamma model of the binned squares.
    """
    count = min(len(x) // _ROWS_PER_BIN, _MOST_BINS)
    starts = np.unique(np.searchsorted(x, x[np.arange(count) * len(x) // max(count, 1)]))
    if count < _FEWEST_BINS or len(starts) < 2 or not squares.any():
        return None
    overall = squares.sum() / expected.sum()
    squares = squares / overall
    sizes, totals = np.diff(starts, append=len(x)), np.add.reduceat(expected, starts)
    ratios = np.maximum(np.add.reduceat(squares, starts) / totals, _LEAST_RATIO)
    second_moments = np.add.reduceat(expected**2, starts)
    shapes, steps = totals**2 / second_moments / 2, (sizes[1:] + sizes[:-1]) / (2 * len(x))
    logs, _ = _best_walk(ratios, shapes, steps)
    # Heavy tails make the squares vary more than normal noise would.
    errors = squares / np.exp(logs).repeat(sizes) - expected
    tails = max(float(errors @ errors / second_moments.sum()) / 2, 1.0)
    logs, gain = _best_walk(ratios, shapes / tails, steps)
    if gain < _CONVINCING:
        return None
    low, high = margin.bounds
    middles = low + np.add.reduceat(x - low, starts) / sizes
    knots = np.unique(margin.axis.snap(middles))
    knots = knots[(knots > low) & (knots < high)]
    basis = BSplineBasis(knots, degree=1, domain=margin.bounds, axis=margin.axis)
    return Spline(basis, (np.interp(basis.breakpoints, middles, logs) + np.log(overall)) / 2)


def lone_excess(residuals: Floats, values: Floats, weights: Floats) -> Floats:
    """How far each of the sorted rows lies beyond its four neighbours, if that is far; mostly 0.

    It must stand out from the curve, and from neighbours that agree, as a step's edge does not.
    They may agree in their values or, on a slope, in their residuals.
    """
    # Among few rows an outlier would hide in an SD that counted it.
    squares = weights * residuals**2
    far = _OUTLYING * np.sqrt((squares.sum() - squares).clip(0) / (len(squares) - 1) / weights)
    excess, suspects = np.zeros(len(values)), np.flatnonzero(np.abs(residuals) > far)
    window = (suspects - 2).clip(0, len(values) - 5)[:, None] + np.arange(5)
    window = window[window != suspects[:, None]].reshape(-1, 4)
    for heights in (residuals, values):
        apart = heights[suspects] - np.median(heights[window], axis=1)
        is_lone = np.abs(apart) > np.maximum(2 * np.ptp(heights[window], axis=1), far[suspects])
        excess[suspects[is_lone]] = apart[is_lone]
    return excess


def _best_walk(ratios: Floats, shapes: Floats, steps: Floats) -> tuple[Floats, float]:
    """The likeliest logarithms, and how much likelier they are than a constant."""
    differences = np.diff(np.eye(len(ratios)), axis=0) / np.sqrt(steps)[:, None]
    logs, fits, logliks = np.zeros(len(ratios)), [], []
    for wandering in _WANDERINGS:
        prior = differences.T @ differences / wandering**2
        for _ in range(30):
            scaled = shapes * ratios * np.exp(-logs)
            curvature = prior + np.diag(scaled)
            step = np.linalg.solve(curvature, scaled - shapes - prior @ logs)
            logs = logs + step / max(np.abs(step).max(), 1)
            if np.abs(step).max() < 1e-3:
                break
        misfit = scaled.sum() + shapes @ logs + logs @ prior @ logs / 2
        fits.append(logs)
        logliks.append(
            -misfit - len(steps) * np.log(wandering) - np.linalg.slogdet(curvature)[1] / 2
        )
    best = int(np.argmax(logliks))
    return fits[best], float(logliks[best] - logliks[0])
