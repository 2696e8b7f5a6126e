"""A random intercept per group, by maximum likelihood."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize_scalar

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import (
    ConvergenceError,
    Estimate,
    gaussian_loglik,
)

# Logarithms of the between-group variance over that of a typical group's mean.
_LOG_RATIOS = np.arange(-15.0, 25.0, 3.0)


@dataclass(frozen=True)
class _Profile:
    """The likelihood as a function of the variance ratio alone.

    In coordinates where least squares has an orthonormal design, a random intercept changes the
    normal equations only through each group's sums of the columns and of the residuals.
    """

    sums: Floats
    sizes: Floats
    rss: float
    n_rows: int

    def shrinkage(self, ratio: float) -> Floats:
        return ratio / (1 + ratio * self.sizes)

    def factor(self, ratio: float) -> Floats:
        """The Cholesky factor of the design and residuals' products under this ratio."""
        scaled = self.sums * np.sqrt(self.shrinkage(ratio))[:, None]
        products = -(scaled.T @ scaled)
        products[np.diag_indices_from(products)] += np.append(np.ones(len(products) - 1), self.rss)
        return np.linalg.cholesky(products).astype(float)

    def loglik(self, ratio: float) -> float:
        try:
            squares = self.factor(ratio)[-1, -1] ** 2
        except np.linalg.LinAlgError:
            return -math.inf
        return gaussian_loglik(squares, self.n_rows, -float(np.log1p(ratio * self.sizes).sum()))


def fit_random_intercept(design: Design, groups: Ints, plain: Estimate) -> Estimate:
    """Correct the least-squares estimate `plain` for a random intercept."""
    if plain.rss == 0:
        return replace(plain, n_variances=2, group_sd=0.0)
    rows, weights = design.rows, design.rows.weights_or_ones
    residuals = rows.y - design.linear_predictor(plain.coef)
    sums = [design.sums_by(groups, weights) @ plain.root, np.bincount(groups, weights * residuals)]
    sizes = np.bincount(groups, weights).astype(float)
    profile = _Profile(np.column_stack(sums), sizes, plain.rss, len(rows))
    ratio = _best_ratio(profile)
    factor = profile.factor(ratio)
    root = solve_triangular(factor[:-1, :-1], plain.root.T, lower=True).T
    coef = plain.coef + root @ factor[-1, :-1]
    scale = float(factor[-1, -1]) / math.sqrt(len(rows))
    loglik = profile.loglik(ratio) + float(np.log(weights).sum()) / 2
    return Estimate(
        coef,
        root,
        plain.null_space,
        scale=scale,
        rss=float(weights @ (rows.y - design.linear_predictor(coef)) ** 2),
        deviance=-2 * loglik,
        loglik=loglik,
        n_variances=2,
        group_sd=scale * math.sqrt(ratio),
    )


def _best_ratio(profile: _Profile) -> float:
    unit = 1 / profile.sizes.mean()

    def cost(log_ratio: float) -> float:
        return -profile.loglik(unit * math.exp(log_ratio))

    best = int(np.argmin([cost(log_ratio) for log_ratio in _LOG_RATIOS]))
    if best == len(_LOG_RATIOS) - 1:
        raise ConvergenceError(
            "The random-intercept fit did not converge: the model leaves no variation within "
            "groups. Check that the response changes within a group, or use fewer knots"
        )
    bounds = (_LOG_RATIOS[max(best - 1, 0)], _LOG_RATIOS[best + 1])
    found = minimize_scalar(cost, bounds=bounds, method="bounded", options={"xatol": 1e-7})
    return unit * math.exp(found.x) if -found.fun > profile.loglik(0.0) else 0.0


def less_intercepts(residuals: Floats, rows: Rows, estimate: Estimate) -> Floats:
    """Population residuals less their group's best linear unbiased intercept, if any."""
    groups = rows.groups
    if groups is None:
        return residuals
    weights = rows.weights_or_ones
    ratio = (estimate.group_sd / estimate.scale) ** 2 if estimate.group_sd else 0.0
    sizes = np.bincount(groups, weights)
    intercepts = ratio * np.bincount(groups, weights * residuals) / (1 + ratio * sizes)
    return residuals - intercepts[groups]
