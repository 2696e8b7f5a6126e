"""Fixed knots under correlated noise: generalised least squares, or its estimating equations.

The correlation is exponential in the distance and is found by REML, as by R's nlme::gls with
corCAR1. Rows that share an x could not differ under that, so with ties white noise is added,
and unless the correlation is clear its reach is at most a tenth of the range. The log-likelihood
is at its own maximum, so that it can compare fits with other knots.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.penalised import reml
from splinewidgets.engine.penalised.coordinates import Coordinates, Minimum, Penalty
from splinewidgets.engine.penalised.irls import Likelihood, NoMaximumError, irls
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.regression.data.sites import Sites
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.noise.correlation import Series
from splinewidgets.engine.regression.noise.model import Whitened
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import (
    ConvergenceError,
    Estimate,
    gaussian_loglik,
)
from splinewidgets.engine.regression.solvers.newton import statistics

# The search for the correlation leaves about so much error in a step.
_TOLERANCE = 1e-4
# In −2 log REML: the 5% point of a test for the two parameters of the correlation.
_CLEARLY = 6.0
# The search's limit on the logit of the share, which is then within 10⁻⁵ of 0 or 1.
_FAR_LOGIT = 12.0
# The logarithms of the reach, over the usual gap, from which the search starts at the best.
_LOG_REACHES = np.arange(-3.0, 12.0, 1.5)


def fit_correlated(
    design: Design,
    family: Family,
    sites: Sites,
    plain: Estimate,
    penalty: Penalty,
    constraints: Floats | None,
) -> Estimate:
    """Correct the `plain` estimate for independent rows, which is centred."""
    rows, family = design.rows, replace(family, theta=plain.theta)
    if not (plain.rss and np.isfinite(sites.gaps).any()):
        return plain
    eta = design.linear_predictor(plain.coef)
    gram = design.gram(family.working(rows, eta).weights)
    coordinates = Coordinates.of(gram, design.n_splines, penalty, constraints)
    place = coordinates.place(plain.coef)
    equations = _Equations(design, family, sites, coordinates, place, eta, plain.multipliers)
    try:
        best, multipliers, eta = irls(equations, coordinates, place, eta, _TOLERANCE)
    except NoMaximumError:
        raise ConvergenceError(
            'The fit with correlation="ar1" did not converge; use fewer knots, or "auto"'
        ) from None
    problem, figures = equations.problem, statistics(family, rows, eta, best.edf)
    series = problem.series(equations.logs)
    squares = problem.quadratic(series).about(best.place).loss
    df_resid = max(len(rows) - best.edf, 1.0)
    figures |= {"scale": math.sqrt(squares / df_resid), "df": df_resid, "dispersion": None}
    figures["n_variances"] += 1 + (len(sites) < len(rows))
    if family.is_squares:
        criterion = partial(problem.deviance, multipliers)
        deviance = criterion(problem.best(criterion)) - rows.log_weights
        figures |= {"loglik": -deviance / 2, "deviance": deviance}
    return Estimate(
        coordinates.coef(best),
        coordinates.null_space,
        root=coordinates.directions @ best.root,
        correlation=(series.share, series.reach),
        **figures,
        **coordinates.smoothness(best, multipliers),
    )


@dataclass(eq=False)
class _Equations(Likelihood):
    """About a first `place` and its `eta`. The correlation's `logs` follow from step to step."""

    design: Design
    family: Family
    sites: Sites
    coordinates: Coordinates
    place: Floats
    eta: Floats
    last_multipliers: tuple[float, ...]

    has_deviance = False

    def __post_init__(self) -> None:
        self.span, self.logs = self.family.unit(self.design.rows), np.empty(0)

    def times(self, coef: Floats) -> Floats:
        return self.design.times(coef)

    def expansion(self, eta: Floats) -> Quadratic:
        design, family = self.design, self.family
        near = Whitened(design, family, eta, family.working(design.rows, eta))
        # Least squares has one problem at every step, and without a penalty one answer.
        if not (len(self.logs) and family.is_squares and not self.coordinates.roots):
            residuals = near.residuals + (eta - self.eta)
            self.problem = _Problem(near, residuals, self.sites, self.coordinates, self.place)
            criterion = partial(self.problem.restricted, self.last_multipliers)
            self.logs = self.problem.best(criterion, self.logs if len(self.logs) else None)
        return replace(near, series=self.problem.series(self.logs)).quadratic(np.zeros(design.size))

    def multipliers(
        self, coordinates: Coordinates, quadratic: Quadratic, eta: Floats, last: Minimum | None
    ) -> tuple[float, ...]:
        self.last_multipliers = reml.multipliers(coordinates, quadratic, len(eta))
        return self.last_multipliers


class _Problem:
    """Criteria in the logarithm of the reach and, with ties, the logit of the share."""

    def __init__(
        self,
        near: Whitened,
        residuals: Floats,
        sites: Sites,
        coordinates: Coordinates,
        place: Floats,
    ) -> None:
        self._sites, self._coordinates, self._place = sites, coordinates, place
        self._gap = float(np.median(sites.gaps[np.isfinite(sites.gaps)]))
        self._n_rows = len(sites.codes)
        self._total = near.products(coordinates.directions, residuals)
        self._sums = near.sums(sites, coordinates.directions, residuals)

    def series(self, logs: Floats) -> Series:
        share = float(expit(logs[1])) if len(logs) > 1 else 1.0
        return Series(self._sites, share, self._gap * math.exp(logs[0]))

    def quadratic(self, series: Series) -> Quadratic:
        return Quadratic.of_products(self._place, series.products(self._total, self._sums))

    def restricted(self, multipliers: tuple[float, ...], logs: Floats) -> float:
        series, df = self.series(logs), max(self._n_rows - self._coordinates.n_free, 1)
        fit = reml.RemlFit(self._coordinates, self.quadratic(series), multipliers, df)
        return fit.criterion + series.log_det

    def deviance(self, multipliers: tuple[float, ...], logs: Floats) -> float:
        series = self.series(logs)
        quadratic = self.quadratic(series)
        squares = quadratic.about(self._coordinates.minimum(quadratic, multipliers).place).loss
        return -2 * gaussian_loglik(squares, self._n_rows, -series.log_det)

    def best(self, criterion: Callable[[Floats], float], start: Floats | None = None) -> Floats:
        """Beside white noise a slow process could be of any size, and pass for the intercept."""
        is_tied, longest = self._n_rows > len(self._sites), _LOG_REACHES[-1] + 3

        def search(longest: float) -> Floats:
            grid = np.unique(np.minimum(_LOG_REACHES, longest))
            starts = [np.array([each, *[0.0] * is_tied]) for each in grid]
            first = min(starts, key=criterion) if start is None else start
            bounds = [(_LOG_REACHES[0] - 3, longest), *[(-_FAR_LOGIT, _FAR_LOGIT)] * is_tied]
            return minimize(criterion, first, bounds=bounds, options={"eps": 1e-6}).x

        found = search(longest)
        if is_tied and criterion(found) > criterion(np.array([0.0, -_FAR_LOGIT])) - _CLEARLY:
            return search(max(math.log(self._sites.spans[1] / self._gap), 0.0))
        return found
