"""A quantile of y: the least check loss Σ r (τ − [r < 0]) (Koenker and Bassett 1978).

Newton's method works on that loss convolved with a logistic kernel of scale h (He, Pan, Tan and
Zhou 2023, J. Econometrics 232, 367–388). It is multiplied by f / τ(1 − τ), with f the residuals'
density at their quantile, so that its scores vary as much as it curves, like a likelihood's.
`theta` is (τ, h, f). Without a penalty or a shape, a linear programme then finds the exact minimum.
"""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.optimize import linprog
from scipy.special import expit, ndtri

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.penalised.sandwich import square_root
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.base import Locating, RCall, Working
from splinewidgets.engine.regression.solvers.design import Design, Matrix
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError, Estimate

# h is this share of Hall and Sheather's window, which leaves little bias; errors use a wider one.
_KERNEL, _FOR_ERRORS = 0.2, 2.5
# Where no row is near the curve, the curvature is at least this share of that expected.
_LEAST_CURVATURE = 0.03
# Once the steps crawl, they keep only this share of that.
_EASED = 0.003
# h and f stay as they are unless they would change by this factor, so that the steps can settle.
_NOTICEABLE = 1.1


class Quantile(Locating):
    name = "quantile"
    label = "Quantile"
    r_call = RCall("quantreg::rq")
    effort = 20

    def at_level(self, level: float) -> Self:
        return replace(self, theta=(level, math.nan, math.nan))

    @property
    def level(self) -> float:
        return self.theta[0]

    @property
    def loss_unit(self) -> float:
        return self.level * (1 - self.level) / self.theta[2]

    def optimism(self, rows: Rows, eta: Floats) -> float:
        return self.loss_unit * 2 * len(rows) / (self.figures(rows, eta)[0] or math.inf)

    def n_events(self, rows: Rows) -> float:
        return len(rows) * min(self.level, 1 - self.level)

    def about(self, rows: Rows, centre: Floats) -> Floats:
        shift = _quantiles(rows, self.standardised(rows, centre), self.level)
        return centre + shift * rows.spreads_or_one

    def deviance(self, rows: Rows, eta: Floats) -> float:
        standard, width = self.standardised(rows, eta), self.theta[1]
        losses = self.level * standard + width * np.logaddexp(0, -standard / width)
        return 2 * float(rows.weights_or_ones @ losses) / self.loss_unit

    def figures(self, rows: Rows, eta: Floats) -> tuple[float, float]:
        residuals = rows.y - eta
        loss = 2 * float(rows.weights_or_ones @ (residuals * (self.level - (residuals < 0))))
        return loss, self.loglik(rows, loss)

    def loglik(self, rows: Rows, deviance: float) -> float:
        """The asymmetric Laplace's, as in R's quantreg, for twice the check loss."""
        if deviance <= 2 * (len(rows) * rows.rounding_rss) ** 0.5:
            return math.inf
        return len(rows) * (math.log(2 * len(rows) * self.level * (1 - self.level) / deviance) - 1)

    def working(self, rows: Rows, eta: Floats) -> Working:
        gains = rows.weights_or_ones / (self.loss_unit * rows.spreads_or_one)
        below = expit(-self.standardised(rows, eta) / self.theta[1])
        return Working(gains * (self.level - below), gains * self.theta[2] / rows.spreads_or_one)

    def tail_areas(self, rows: Rows, eta: Floats, scales: Floats) -> tuple[Floats, Floats]:
        """All that the model says of y is how often it lies below the curve."""
        is_above = rows.y > eta
        return np.where(is_above, self.level, 0.0), np.where(is_above, 1.0, self.level)

    def information(self, design: Matrix, eta: Floats, working: Working) -> Floats:
        return design.gram(working.weights * self._nearness(design.rows, eta))

    def curvature_times(self, rows: Rows, eta: Floats, working: Working, change: Floats) -> Floats:
        return working.weights * self._nearness(rows, eta) * change

    def step_weights(self, rows: Rows, eta: Floats) -> Floats:
        """With next to no least curvature, since the loss has long straight valleys."""
        shares = self._nearness(rows, eta) - (1 - _EASED) * _LEAST_CURVATURE
        return self.working(rows, eta).weights * shares

    def _nearness(self, rows: Rows, eta: Floats, widening: float = 1.0) -> Floats:
        """Each row's curvature over that expected."""
        width = widening * self.theta[1]
        below = expit(self.standardised(rows, eta) / width)
        kernel = below * (1 - below) / (width * self.theta[2])
        return _LEAST_CURVATURE + (1 - _LEAST_CURVATURE) * kernel

    def tuned(self, rows: Rows, eta: Floats) -> Self:
        standard, score = self.standardised(rows, eta), float(ndtri(self.level))
        reach = (0.92 * math.exp(-(score**2)) / (2 * score**2 + 1) / len(rows)) ** (1 / 3)
        levels = np.clip(self.level + reach * np.array([-1, 1]), 0, 1)
        # Tied values of y could close the window.
        least = max(np.ptp(levels) * float(np.abs(standard).mean()) / 10, self.least_spread(rows))
        window = max(float(np.ptp(_quantiles(rows, standard, levels))), least)
        if 1 / _NOTICEABLE < _KERNEL * window / self.theta[1] < _NOTICEABLE:
            return self
        return replace(self, theta=(self.level, _KERNEL * window, float(np.ptp(levels)) / window))

    def finished(self, design: Design, estimate: Estimate) -> Estimate:
        """With Powell's sandwich, which allows for a spread that changes."""
        rows, root, coef = design.rows, estimate.root, estimate.coef
        eta = design.linear_predictor(coef)
        weights = self.working(rows, eta).weights
        held = 0.0 if estimate.shrinkage is None else estimate.shrinkage
        bread, meat = (
            root.T @ design.gram(weights * each) @ root + held
            for each in (self._nearness(rows, eta, _FOR_ERRORS), 1.0)
        )
        turn = np.linalg.inv(np.linalg.cholesky(bread)).T
        return replace(
            estimate,
            coef=coef if estimate.edf is not None else coef + root @ self._exact(design, eta, root),
            root=root @ turn,
            robust_root=root @ turn @ square_root(turn.T @ meat @ turn),
            shrinkage=None if estimate.shrinkage is None else turn.T @ held @ turn,
        )

    def _exact(self, design: Design, eta: Floats, root: Floats) -> Floats:
        """The step along `root` to the least check loss, by the dual programme.

        Rows that lie far from `eta` are taken to stay on their side, and checked afterwards
        (Portnoy and Koenker 1997, Stat. Sci. 12, 279–300).
        """
        rows, width = design.rows, self.theta[1]
        standard, weights = (
            (rows.y - eta) / width,
            rows.weights_or_ones / rows.weights_or_ones.mean(),
        )
        is_free, order = np.zeros(len(rows), dtype=bool), np.argsort(np.abs(standard))
        count = 10 * root.shape[1] + int(2 * len(rows) ** 0.5)
        while True:
            is_free[order[:count]] = True
            held = np.where(is_free, 0.0, weights * (self.level - (standard < 0)))
            found = linprog(
                -standard[is_free],
                A_eq=(design.matrix[is_free] @ root).T / width,
                b_eq=-design.correlate(held) @ root / width,
                bounds=weights[is_free, None] * [self.level - 1, self.level],
                options={"presolve": False},
            )
            if found.success:
                step = -found.eqlin.marginals
                crossed = ~is_free & ((standard - design.times(root @ step) / width) * standard < 0)
                if not crossed.any():
                    return step
                is_free |= crossed
            elif is_free.all():
                raise ConvergenceError(f"The quantile fit did not converge: {found.message}")
            else:
                count *= 3


def _quantiles(rows: Rows, values: Floats, levels: Any) -> Any:
    if rows.weights is None:
        return np.quantile(values, levels)
    return np.quantile(values, levels, weights=rows.weights, method="inverted_cdf")
