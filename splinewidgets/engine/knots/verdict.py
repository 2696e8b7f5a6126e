"""Which of several fits should predict best, once each has paid for the search behind its knots."""

from weakref import WeakKeyDictionary

import numpy as np

from splinewidgets.engine.bases.tensor import tensor_design
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.inference import curve
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.estimate import Estimate

#: The degrees of freedom that choosing a knot's place spends, beside that of its coefficient. In
#: simulations the fitted values' covariance with the noise gave 0.2 to 0.7 for a reduction, and 1.7
#: to 2.3 for a free search.
FIXED, REDUCED, SEARCHED = 0.0, 1.0, 2.0

# By the fit's estimate and the smooth's. Each reads many rows, and drags ask again and again.
_misfits: WeakKeyDictionary[Estimate, WeakKeyDictionary[Estimate, tuple[float, float]]] = (
    WeakKeyDictionary()
)
# By the smooth's estimate alone, which a drag does not change.
_excesses: WeakKeyDictionary[Estimate, float] = WeakKeyDictionary()


def charged_aic(fit: Fit, price: float, judge: Fit | None = None) -> float:
    """The AIC with `price` more degrees of freedom for each knot.

    In a net a knot brings a row of coefficients, but still has one place. A penalty holds back
    the same share of the price as of the coefficients. The smooth of `judge`, by default the
    fit itself, says what the noise is like.
    """
    places = sum(len(margin.knot_values) for margin in fit.margins) * fit.edf / max(fit.rank, 1)
    smooth, known = (
        (judge or fit)._core.smooth,
        _misfits.setdefault(fit._core.estimate, WeakKeyDictionary()),
    )
    if smooth.estimate not in known:
        known[smooth.estimate] = _misfit(fit._core, smooth)
    misfit, lure = known[smooth.estimate]
    return misfit + 2 * (fit.edf + fit._core.estimate.n_variances + lure * price * places)


def _misfit(core: FitCore, smooth: FitCore) -> tuple[float, float]:
    """−2·loglik, allowing for the noise that the smooth found, and a factor on the knots' price.

    Where noise changes along x this is Mallows' Cp: squared errors still count alike everywhere,
    but a degree of freedom costs the variance where it is spent, and searches seek out the most.
    """
    rows = core.require_model().rows
    is_alike = smooth.basis.margins[0].axis == core.basis.margins[0].axis
    if smooth.noise is None or not (is_alike and core.description.is_least_squares):
        if smooth.estimate not in _excesses:
            _excesses[smooth.estimate] = _excess(smooth)
        return -2 * core.estimate.loglik / max(_excesses[smooth.estimate], 1.0), 1.0
    some = _thinned(rows)
    variances = np.exp(2 * smooth.noise.at(rows.x[some]))
    mean = float(variances.mean())
    shares = variances / mean
    leverages = np.nan_to_num(curve(core, rows.x[some])[1]) ** 2 * rows.weights_or_ones[some]
    if core.estimate is smooth.estimate:  # It alone has weighed the rows by their noise.
        leverages /= shares
    cost = float(leverages @ shares / leverages.sum()) if leverages.any() else 1.0
    misfit = core.estimate.rss / mean + len(rows) * np.log(2 * np.pi * mean) - rows.log_weights
    lure = np.average(shares, weights=shares**2)
    return float(misfit + 2 * core.estimate.freedom * (cost - 1)), float(lure)


def _excess(smooth: FitCore) -> float:
    """How many times more the smooth's shape varies than it would for the family's own noise."""
    rows, estimate = smooth.require_model().rows, smooth.estimate
    if rows.clusters is None or rows.groups is not None:
        return estimate.dispersion or 1.0
    some = _thinned(rows)
    weights = smooth.family.working(rows, smooth.linear_predictor(rows)).weights
    points = smooth.formula.points(rows.x[some], rows.covariates[some])
    design = tensor_design(smooth.term.factors, points)
    loadings = design @ estimate.covariance_root[: smooth.term.size]
    loadings -= np.average(loadings, axis=0, weights=weights[some])
    spent = weights.sum() * np.average(np.sum(loadings**2, axis=1), weights=weights[some])
    return float(spent / max(smooth.spline_freedom - 1, 1.0) / (estimate.scale or 1.0) ** 2)


def _thinned(rows: Rows) -> slice:
    """Enough of the rows to average over."""
    return slice(None, None, len(rows) // 2000 + 1)
