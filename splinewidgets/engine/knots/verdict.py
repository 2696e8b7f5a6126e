"""Which of several fits should predict best, once each has paid for the search behind its knots."""

from splinewidgets.engine.regression.result import Fit

#: The degrees of freedom that choosing a knot's place spends, beside that of its coefficient. In
#: simulations the fitted values' covariance with the noise gave 0.2 to 0.7 for a reduction, and 1.7
#: to 2.3 for a free search.
FIXED, REDUCED, SEARCHED = 0.0, 1.0, 2.0


def charged_aic(fit: Fit, price: float) -> float:
    """The AIC with `price` more degrees of freedom for each knot, allowing for overdispersion.

    In a net a knot brings a row of coefficients, but still has one place. A penalty holds back
    the same share of the price as of the coefficients.
    """
    places = sum(len(margin.knot_values) for margin in fit.margins) * fit.edf / max(fit.rank, 1)
    dispersion = max(fit._core.smooth.estimate.dispersion or 1.0, 1.0)
    freedom = fit.edf + fit._core.estimate.n_variances + price * places
    return 2 * freedom - 2 * fit.loglik / dispersion
