"""What a fit's rows say of it: which move it most, and whether its residuals are what it expects.

A row's quantile residual is Φ⁻¹(F(y)), with F its fitted distribution. Where F steps, a uniform
draw within the step stands for F(y). Under a right model they are independent and standard normal
(Dunn and Smyth 1996, J. Comput. Graph. Stat. 5, 236–244).
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.inference.combinations import at_points
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.marginal import linearised
from splinewidgets.engine.regression.solvers.mixed import less_effects, whitened_effects

# Of more rows, so many runs of so many neighbours are checked.
_RUNS, _RUN = 20, 100
_MOST_LEVERAGE, _RAREST = 0.99, 1e-15


def cooks_distances(fit: Fit) -> Floats:
    """For each of the rows, about how far the fit would move without it (Cook 1977)."""
    core = fit._core
    rows, estimate = fit.rows, core.estimate
    working = linearised(core.family, rows, core.linear_predictor(rows), estimate)
    plain = replace(estimate, scale=1.0, robust_root=None)
    variances = at_points(core, rows.x, rows.covariates, "linear").errors(plain) ** 2
    leverages = np.minimum(variances * working.weights, _MOST_LEVERAGE)
    squares = variances * (less_effects(working, rows, estimate) / (1 - leverages)) ** 2
    return np.nan_to_num(squares / ((estimate.scale**2 or np.nan) * max(estimate.model_df, 1)))


class Residuals(NamedTuple):
    """Quantile residuals of some rows, in order along x within each level of `by`."""

    x: Floats
    values: Floats
    #: Whose products are the covariances that fitting takes out of them.
    loadings: Floats


def quantile_residuals(fit: Fit, margin: int = 0) -> Residuals:
    """Of all rows, or of runs of neighbours. The draws are the same every time."""
    core = fit._core
    model, estimate, rng = core.require_model(), core.estimate, np.random.default_rng(0)
    rows, family = model.rows, core.family
    some = model.remembered(("checked rows", margin), lambda: _neighbours(core, margin))
    if rows.groups is None and not family.is_relative:  # No row then depends on the others.
        rows, some = rows.at(some), np.arange(len(some))
    eta = core.linear_predictor(rows)
    weights = linearised(family, rows, eta, estimate).weights
    plain = at_points(core, rows.x[some], rows.covariates[some], "linear")
    loadings = np.nan_to_num(plain.times(estimate.root)) * np.sqrt(weights[some])[:, None]
    leverages = np.sum(loadings**2, axis=1)
    loadings /= np.sqrt(np.maximum(leverages / _MOST_LEVERAGE, 1))[:, None]
    variances = np.full(len(rows), estimate.scale**2)
    if core.noise is not None and core.noise.variance is not None:
        variables = core.formula.variables(rows.covariates, core.basis.margins, rows.x)
        variances = core.noise.variance(variables, eta)
    if estimate.group_sd:
        eta = eta + _drawn_effects(core, rows, eta, rng)
    else:
        variances[some] *= 1 - np.sum(loadings**2, axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = (each[some] for each in family.tail_areas(rows, eta, variances))
    values = ndtri((low + rng.random(len(some)) * (high - low)).clip(_RAREST, 1 - _RAREST))
    correlation = core.correlation if core.is_smooth or estimate.correlation else None
    if correlation is not None and correlation.axis == core.basis.margins[margin].axis:
        values = _innovations(values, rows.x[some, margin], correlation.share, correlation.reach)
        loadings = loadings[:, :0]
    return Residuals(rows.x[some, margin], values, loadings * (not estimate.group_sd))


def _neighbours(core: FitCore, margin: int) -> Ints:
    """Tied rows come in a fixed random order, since the table's own may be that of y."""
    rows = core.require_model().rows
    levels = core.formula.points(rows.x, rows.covariates)[:, 0] * core.term.lead
    order = np.lexsort((np.random.default_rng(0).random(len(rows)), rows.x[:, margin], levels))
    if len(rows) <= _RUNS * _RUN:
        return order
    starts = np.linspace(0, len(rows) - _RUN, _RUNS).astype(np.intp)
    return order[(starts[:, None] + np.arange(_RUN)).ravel()]


def _drawn_effects(core: FitCore, rows: Rows, eta: Floats, rng: np.random.Generator) -> Floats:
    """One draw of the groups' effects. Their best estimates would leave too little noise."""
    scores, weights = linearised(core.family, rows, eta, core.estimate)
    effects = whitened_effects(replace(rows, weights=weights), core.estimate)
    noise = core.estimate.scale * rng.standard_normal(effects.shape[1])
    return effects @ (effects.T @ (scores / weights) + noise) / weights


def _innovations(values: Floats, x: Floats, share: float, reach: float) -> Floats:
    """What each value adds to those before it under a `Correlation`, by Kalman's filter."""
    gaps = np.diff(x, prepend=np.inf)
    kept = np.where(gaps < 0, 0.0, np.exp(-np.abs(gaps) / reach) if reach else gaps == 0)
    mean, variance, found = 0.0, share, []
    for value, factor in zip(values.tolist(), kept.tolist(), strict=True):
        mean, variance = factor * mean, factor**2 * variance + share * (1 - factor**2)
        total = max(variance + 1 - share, 1e-12)
        found.append((value - mean) / total**0.5)
        mean, variance = mean + variance / total * (value - mean), variance * (1 - variance / total)
    return np.array(found)


def autocorrelations(residuals: Residuals, count: int) -> tuple[Floats, Floats]:
    """At lags of 1 to `count` rows: those found, and those that fitting alone would leave."""
    values, loadings = residuals.values, residuals.loadings
    lags, spare = range(1, count + 1), max(len(values) - np.sum(loadings**2), 1.0)
    found = [values[lag:] @ values[:-lag] / (values @ values or 1.0) for lag in lags]
    return np.array(found), np.array(
        [-np.vdot(loadings[lag:], loadings[:-lag]) / spare for lag in lags]
    )
