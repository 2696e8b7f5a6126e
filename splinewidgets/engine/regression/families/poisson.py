"""Counts whose variance is their mean."""

import numpy as np
from scipy.special import gammaincc, gammaln, xlogy

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.base import (
    LEAST_VARIANCE,
    Counting,
    RCall,
    Working,
    is_whole,
)
from splinewidgets.engine.regression.families.links import LOG


class Poisson(Counting):
    name = "poisson"
    label = "Poisson, for counts"
    link = LOG
    r_call = RCall("glm", ("family = poisson",), "poisson")
    is_canonical = True
    ratio_name = "rate ratio"
    allowed = "counts from 0 to 1e18"
    separated = "counts of 0"

    def allows(self, y: Floats) -> Bools:
        return (y >= 0) & (y < 1e18)

    def suits(self, y: Floats) -> bool:
        return super().suits(y) and is_whole(y)

    def losses(self, rows: Rows, eta: Floats) -> Floats:
        # In terms of log(mean / y), so that large counts do not cancel.
        y = rows.y
        ratio = eta - np.log(np.where(y > 0, y, 1.0))
        with np.errstate(over="ignore", invalid="ignore"):
            losses = np.where(y > 0, y * (np.expm1(ratio) - ratio), np.exp(eta))
            return 2 * rows.weights_or_ones * losses

    def start(self, rows: Rows) -> Floats:
        return np.log(rows.y + 0.5)

    def working(self, rows: Rows, eta: Floats) -> Working:
        # A mean may underflow in a run of zeros, where it cannot be divided by.
        mean = np.maximum(self.inverse(eta), LEAST_VARIANCE)
        weights = rows.weights_or_ones * (mean / self.variance(mean))
        return Working(weights * (rows.y - mean), weights * mean)

    def tail_areas(self, rows: Rows, eta: Floats, scales: Floats) -> tuple[Floats, Floats]:
        # A weight is an exposure if y is a rate, and else counts rows.
        exposures = 1.0 if is_whole(rows.y) else rows.own_weights
        counts, mean = np.round(rows.y * exposures), self.inverse(eta) * exposures
        return np.where(counts > 0, self._at_most(counts - 1, mean), 0), self._at_most(counts, mean)

    def _at_most(self, counts: Floats, mean: Floats) -> Floats:
        return gammaincc(counts + 1, mean)

    def n_events(self, rows: Rows) -> float:
        return int(np.count_nonzero(rows.y))

    def dispersion(self, rows: Rows, eta: Floats, df_resid: float) -> float | None:
        # Events in person-time are 0 or 1, and an early one has a huge Pearson residual by right.
        return super().dispersion(rows, eta, df_resid) if rows.y.max() > 1 else None

    def loglik(self, rows: Rows, deviance: float) -> float:
        y = rows.y
        return float(rows.weights_or_ones @ (xlogy(y, y) - y - gammaln(y + 1))) - deviance / 2
