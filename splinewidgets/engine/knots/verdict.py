"""Which of several fits should predict best, once each has paid for the search behind its knots."""

from weakref import WeakKeyDictionary

import numpy as np

from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.result import Fit

#: The degrees of freedom that choosing a knot's place spends, beside that of its coefficient. In
#: simulations the fitted values' covariance with the noise gave 0.2 to 0.7 for a reduction, and 1.7
#: to 2.3 for a free search.
FIXED, REDUCED, SEARCHED = 0.0, 1.0, 2.0

_misfits: WeakKeyDictionary[FitCore, float] = WeakKeyDictionary()


def charged_aic(fit: Fit, price: float) -> float:
    """The AIC with `price` more degrees of freedom for each knot.

    In a net a knot brings a row of coefficients, but still has one place. A penalty holds back
    the same share of the price as of the coefficients.
    """
    places = sum(len(margin.knot_values) for margin in fit.margins) * fit.edf / max(fit.rank, 1)
    if fit._core not in _misfits:
        _misfits[fit._core] = _misfit(fit._core)
    return _misfits[fit._core] + 2 * (fit.edf + fit._core.estimate.n_variances + price * places)


def _misfit(core: FitCore) -> float:
    """−2·loglik in the noise that the smooth found, or else knots would be paid for chasing it."""
    smooth, rows = core.smooth, core.require_model().rows
    if smooth.noise is None or not core.description.is_least_squares:
        return -2 * core.estimate.loglik / max(smooth.estimate.dispersion or 1.0, 1.0)
    variances = np.exp(2 * smooth.noise.at(rows.x)) / rows.weights_or_ones
    squares = (rows.y - core.linear_predictor(rows)) ** 2
    return float(np.sum(squares / variances + np.log(2 * np.pi * variances)))
