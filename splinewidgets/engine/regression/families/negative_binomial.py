"""Counts with the variance mean + mean² / theta."""

import math
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import betainc, digamma, gammaln, xlogy

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.base import RCall
from splinewidgets.engine.regression.families.poisson import Poisson

# At this multiple of the mean count the model is Poisson's, and rounding hides theta's slope.
_MOST_THETA = 1e4
_LEAST_THETA = 1e-4


class NegativeBinomial(Poisson):
    name = "negative_binomial"
    label = "Negative binomial"
    parameter_names = ("theta",)
    effort = 3
    r_call = RCall("MASS::glm.nb", mgcv="mgcv::nb()")
    is_canonical = False

    @property
    def _theta(self) -> float:
        return self.theta or 1.0

    def losses(self, rows: Rows, eta: Floats) -> Floats:
        y, mean = rows.y, self.inverse(eta)
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            shrunk = (y + self._theta) * np.log1p((mean - y) / (y + self._theta))
            return 2 * rows.weights_or_ones * (xlogy(y, y) - y * eta + shrunk)

    def loglik(self, rows: Rows, deviance: float) -> float:
        y, theta = rows.y, self._theta
        ways = gammaln(y + theta) - gammaln(theta) - gammaln(y + 1)
        saturated = ways - theta * np.log1p(y / theta) + xlogy(y, y / (y + theta))
        return float(rows.weights_or_ones @ saturated) - deviance / 2

    def loss(self, rows: Rows, deviance: float) -> float:
        return -2 * self.loglik(rows, deviance)

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 + mean / self._theta)

    def _at_most(self, counts: Floats, mean: Floats) -> Floats:
        return np.asarray(betainc(self._theta, counts + 1, self._theta / (self._theta + mean)))

    def tuned(self, rows: Rows, eta: Floats) -> Self:
        y, weights, mean = rows.y, rows.weights_or_ones, self.inverse(eta)
        counts, which = np.unique(y, return_inverse=True)
        totals = np.bincount(which, weights)

        def slope(log_theta: float) -> float:
            theta = math.exp(log_theta)
            of_counts = totals @ (digamma(counts + theta) - digamma(theta))
            return float(
                of_counts + weights @ ((mean - y) / (mean + theta) - np.log1p(mean / theta))
            )

        low, high = math.log(_LEAST_THETA), math.log(_MOST_THETA * max(y.mean(), 1.0))
        if slope(high) >= 0 or slope(low) <= 0:
            return replace(self, theta=math.exp(high if slope(high) >= 0 else low))
        return replace(self, theta=math.exp(brentq(slope, low, high, xtol=1e-9)))
