"""Measurements with normal errors."""

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.base import Family, RCall, Working
from splinewidgets.engine.regression.families.links import IDENTITY
from splinewidgets.engine.regression.solvers.estimate import gaussian_loglik


class Gaussian(Family):
    name = "gaussian"
    label = "Normal"
    link = IDENTITY
    r_call = RCall("lm", mgcv="gaussian")
    allowed = "finite numbers"
    is_squares = is_canonical = has_scale = True

    def allows(self, y: Floats) -> Bools:
        return np.isfinite(y)

    def suits(self, y: Floats) -> bool:
        return True

    def unit(self, rows: Rows) -> float:
        return 1.5 * float(np.std(rows.target))

    def deviance(self, rows: Rows, eta: Floats) -> float:
        return float(rows.weights_or_ones @ (rows.y - eta) ** 2)

    def loglik(self, rows: Rows, deviance: float) -> float:
        return gaussian_loglik(deviance, len(rows), rows.log_weights)

    def variance(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def working(self, rows: Rows, eta: Floats) -> Working:
        return Working(rows.weights_or_ones * (rows.y - eta), rows.weights_or_ones)
