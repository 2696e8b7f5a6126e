"""Positive measurements whose SD is in proportion to their mean, such as costs."""

import numpy as np
from scipy.special import gammainc, gammaln

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.base import Family, RCall, Working
from splinewidgets.engine.regression.families.links import LOG


class Gamma(Family):
    name = "gamma"
    label = "Gamma, for positive skewed y"
    link = LOG
    r_call = RCall("glm", ('family = Gamma("log")',), 'Gamma("log")')
    has_scale = True
    ratio_name = "ratio of means"
    allowed = 'positive numbers; family="tweedie" takes zeros too'
    effort = 3

    def allows(self, y: Floats) -> Bools:
        return (y > 0) & np.isfinite(y)

    def deviance(self, rows: Rows, eta: Floats) -> float:
        logs = np.log(rows.y) - eta
        with np.errstate(over="ignore"):
            return 2 * float(rows.weights_or_ones @ (np.expm1(logs) - logs))

    def loglik(self, rows: Rows, deviance: float) -> float:
        """As in R, at the scale deviance / rows."""
        if deviance <= 0:
            return np.inf
        total = rows.weights_or_ones.sum()
        shape = total / deviance
        saturated = total * (shape * (np.log(shape) - 1) - gammaln(shape))
        return float(saturated - rows.weights_or_ones @ np.log(rows.y) - total / 2)

    def working(self, rows: Rows, eta: Floats) -> Working:
        # The variance, mean², would overflow long before this ratio does.
        weights = rows.weights_or_ones
        return Working(weights * np.expm1(np.log(rows.y) - eta), weights)

    def tail_areas(self, rows: Rows, eta: Floats, scales: Floats) -> tuple[Floats, Floats]:
        shapes = rows.own_weights / scales
        below = gammainc(shapes, shapes * rows.y / self.inverse(eta))
        return below, below
