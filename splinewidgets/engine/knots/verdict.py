"""Which of several fits should predict best, once each has paid for the search behind its knots."""

from splinewidgets.engine.regression.result import Fit

#: The degrees of freedom that choosing a knot's place spends, beside that of its coefficient. In
#: simulations the fitted values' covariance with the noise gave 0.2 to 0.7 for a reduction, and 1.7
#: to 2.3 for a free search.
FIXED, REDUCED, SEARCHED = 0.0, 1.0, 2.0


def charged_aic(fit: Fit, price: float, judge: Fit | None = None) -> float:
    """The AIC with `price` more degrees of freedom for each knot of any term.

    In a net a knot brings a row of coefficients, but still has one place. A penalty holds back
    the same share of the price as of the coefficients. As in Takeuchi's criterion, a degree of
    freedom costs the design effect of the noise, which the smooth of `judge` gives.
    """
    core, noise = fit._core, (judge or fit)._core.smooth.noise
    knots = sum(len(margin.knot_values) for margin in (*fit.margins, *core.formula.smooths))
    spent = fit.edf + price * knots * fit.edf / max(fit.rank, 1)
    effect = noise.design_effect if noise and core.estimate.correlation is None else 1.0
    return 2 * (effect * spent + core.estimate.n_variances - fit.loglik)
