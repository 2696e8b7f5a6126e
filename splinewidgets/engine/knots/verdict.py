"""Which of several fits should predict best, once each has paid for the search behind its knots.

    charged AIC = 2 (edf + price · knots + variances) − 2 log-likelihood / design effect.

The price is what a search adds to the generalised degrees of freedom (Ye 1998, JASA 93, 120–131).
"""

from splinewidgets.engine.regression.noise.model import Noise
from splinewidgets.engine.regression.result import Fit

#: The degrees of freedom that choosing a knot's place spends, beside that of its coefficient. In
#: simulations the fitted values' covariance with the noise gave 0.2 to 0.7 for a reduction, and 1.7
#: to 2.3 for a free search.
FIXED, REDUCED, SEARCHED = 0.0, 1.0, 2.0
# Smaller effects are within their own error, and leave the textbook AIC.
_NOTICEABLE = 1.1


def charged_aic(fit: Fit, price: float, judge: Fit | None = None) -> float:
    """The AIC with `price` more degrees of freedom for each knot of any term.

    In a net a knot brings a row of coefficients, but still has one place. A penalty holds back
    the same share of the price as of the coefficients. As in a quasi-AIC, the log-likelihood is
    divided by the design effect of the noise, which the smooth of `judge` gives.
    """
    core, noise = fit._core, (judge or fit)._core.smooth.noise or Noise()
    knots = sum(len(margin.knot_values) for margin in (*fit.margins, *fit.smooths))
    effect, lure = (
        each if each > _NOTICEABLE else 1.0 for each in (noise.design_effect, noise.search_effect)
    )
    if core.estimate.correlation is not None:  # Its own likelihood allows for that.
        effect = 1.0
    spent = fit.edf + lure * price * knots * fit.edf / max(fit.rank, 1)
    return 2 * (spent + core.estimate.n_variances - fit.loglik / effect)
