"""Fixed knots under correlated noise: generalised least squares, or its estimating equations.

The correlation is exponential in the distance and is found by REML, as by R's nlme::gls with
corCAR1. Rows that share an x could not differ under that, so with ties white noise is added. The
log-likelihood is at its own maximum, so that it can compare fits with other knots.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.penalised import reml
from splinewidgets.engine.penalised.coordinates import Coordinates, Penalty
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.regression.data.sites import Sites
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.noise.correlation import Series
from splinewidgets.engine.regression.noise.model import Whitened
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import Estimate, gaussian_loglik
from splinewidgets.engine.regression.solvers.newton import statistics

_MOST_ROUNDS, _SETTLED = 30, 1e-4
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
    rows, coef, multipliers = design.rows, plain.coef, plain.multipliers
    family, gaps = replace(family, theta=plain.theta), sites.gaps[np.isfinite(sites.gaps)]
    if not (plain.rss and len(gaps)):
        return plain
    found, usual_gap = None, float(np.median(gaps))
    for _ in range(_MOST_ROUNDS):
        eta = design.linear_predictor(coef)
        near = Whitened(design, family, eta, family.working(rows, eta))
        coordinates = Coordinates.of(near.gram, design.n_splines, penalty, constraints)
        problem = _Problem(near, sites, coordinates, coordinates.place(coef), usual_gap)
        found = problem.best(partial(problem.restricted, multipliers), found)
        series = problem.series(found)
        quadratic = problem.quadratic(series)
        multipliers = reml.multipliers(coordinates, quadratic, len(rows))
        best = coordinates.minimum(quadratic, multipliers)
        coef, squares = coordinates.coef(best), quadratic.about(best.place).loss
        step = best.place - quadratic.centre
        is_exact = family.is_squares and not penalty.roots
        if is_exact or step @ quadratic.gram @ step < _SETTLED * squares / len(rows):
            break
    figures = statistics(family, rows, design.linear_predictor(coef), best.edf)
    df_resid = max(len(rows) - best.edf, 1.0)
    figures |= {"scale": math.sqrt(squares / df_resid), "df": df_resid, "dispersion": None}
    figures["n_variances"] += 1 + (len(sites) < len(rows))
    if family.is_squares:
        criterion = partial(problem.deviance, multipliers)
        deviance = criterion(problem.best(criterion)) - rows.log_weights
        figures |= {"loglik": -deviance / 2, "deviance": deviance}
    return Estimate(
        coef,
        coordinates.null_space,
        root=coordinates.directions @ best.root,
        correlation=(series.share, series.reach),
        **figures,
        **coordinates.smoothness(best, multipliers),
    )


class _Problem:
    """Criteria in the logarithm of the reach and, with ties, the logit of the share."""

    def __init__(
        self, near: Whitened, sites: Sites, coordinates: Coordinates, place: Floats, gap: float
    ) -> None:
        self._sites, self._coordinates, self._place, self._gap = sites, coordinates, place, gap
        self._n_rows = len(sites.codes)
        self._total = near.products(coordinates.directions, near.residuals)
        self._sums = near.sums(sites, coordinates.directions, near.residuals)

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
        if start is None:
            tied = [0.0] * (self._n_rows > len(self._sites))
            start = min((np.array([each, *tied]) for each in _LOG_REACHES), key=criterion)
        bounds = [(_LOG_REACHES[0] - 3, _LOG_REACHES[-1] + 3), (-12.0, 12.0)][: len(start)]
        return minimize(criterion, start, bounds=bounds, options={"eps": 1e-6}).x
