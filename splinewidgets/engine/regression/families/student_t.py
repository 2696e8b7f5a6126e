"""Measurements with gross errors: (y − eta) / σ has Student's t with ν degrees of freedom.

`theta` is (ν, σ), by maximum likelihood (Lange, Little and Taylor 1989, JASA 84, 881–896).
"""

import math
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.special import betaln, stdtr

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.base import Locating, RCall, Working, maximised

# As in mgcv, ν is at least 3, so that y has a mean and a variance.
_LEAST_DF, _MOST_DF = 3.0, 1000.0


class StudentT(Locating):
    name = "student_t"
    label = "Student's t, for gross errors"
    # mgcv's maximum likelihood fails without a penalised term, so it is given ν and σ.
    r_call = RCall("gam", ("family = scat(c({t_df}, {t_scale}), min.df = 2)",), "scat()", "mgcv")
    parameter_names = ("t_df", "t_scale")
    effort = 10

    def deviance(self, rows: Rows, eta: Floats) -> float:
        df, scale = self.theta
        squares = (self.standardised(rows, eta) / scale) ** 2
        return (df + 1) * float(rows.weights_or_ones @ np.log1p(squares / df))

    def loglik(self, rows: Rows, deviance: float) -> float:
        df, scale = self.theta
        each = betaln(df / 2, 0.5) + math.log(scale) + math.log(df) / 2
        return float(-rows.weights_or_ones.sum() * each - deviance / 2)

    def loss(self, rows: Rows, deviance: float) -> float:
        return -2 * self.loglik(rows, deviance)

    def working(self, rows: Rows, eta: Floats) -> Working:
        df, scale = self.theta
        standard, sds = self.standardised(rows, eta) / scale, scale * rows.spreads_or_one
        gains = rows.weights_or_ones * (df + 1) / sds
        return Working(gains * standard / (df + standard**2), gains / (df + 3) / sds)

    def step_weights(self, rows: Rows, eta: Floats) -> Floats:
        """Those of the EM algorithm. Fisher's take no heed of how far out a row lies."""
        df, scale = self.theta
        squares = (self.standardised(rows, eta) / scale) ** 2
        return self.working(rows, eta).weights * (df + 3) / (df + squares)

    def tail_areas(self, rows: Rows, eta: Floats, scales: Floats) -> tuple[Floats, Floats]:
        below = stdtr(self.theta[0], self.standardised(rows, eta) / self.theta[1])
        return below, below

    def tuned(self, rows: Rows, eta: Floats) -> Self:
        least, total = self.least_spread(rows), rows.weights_or_ones.sum()
        usual = max(float(np.median(np.abs(self.standardised(rows, eta)))), least)
        df, scale = self.theta or (10.0, usual)

        def at(found: Floats) -> "StudentT":
            return replace(self, theta=(float(1 / found[0]), float(usual * np.exp(found[1]))))

        found = maximised(
            lambda found: at(found).figures(rows, eta)[1] / total + math.log(usual),
            [1 / df, math.log(scale / usual)],
            [(1 / _MOST_DF, 1 / _LEAST_DF), (math.log(least / usual), 30.0)],
        )
        return replace(self, theta=at(found).theta)
