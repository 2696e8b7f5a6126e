"""Measurements with normal errors."""

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.base import Family
from splinewidgets.engine.regression.solvers.estimate import gaussian_loglik


class Gaussian(Family):
    name = "gaussian"
    link_name = "identity"
    allowed = "finite numbers"
    is_squares = True

    def allows(self, y: Floats) -> Bools:
        return np.isfinite(y)

    def deviance(self, rows: Rows, eta: Floats) -> float:
        return float(rows.weights_or_ones @ (rows.y - eta) ** 2)

    def loglik(self, rows: Rows, deviance: float) -> float:
        return gaussian_loglik(deviance, len(rows), rows.log_weights)

    def link(self, mean: Floats) -> Floats:
        return mean

    def inverse(self, eta: Floats) -> Floats:
        return eta

    def variance(self, eta: Floats) -> Floats:
        return np.ones_like(eta)
