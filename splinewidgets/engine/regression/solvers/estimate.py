"""What every fitter produces."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Bools, Deferred, Floats, Frozen, frozen

#: A combination of coefficients is undetermined if it has this much of a null direction in it.
UNDETERMINED = 1e-7


class ConvergenceError(ValueError):
    """The likelihood has no maximum, or the search did not reach it."""


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Frozen):
    """Coefficients, the spline's first and in C order, with their uncertainty.

    The model's covariance is `scale`² · `root` @ `root`.T; a `robust_root` replaces it. Factors
    lose half as many digits as covariances do when a covariate lies far from zero. The data say
    nothing along `null_space`.
    """

    coef: Floats
    null_space: Floats
    scale: float
    rss: float
    deviance: float
    loglik: float
    #: Costs more than the rest of a large fit, and few models of a path are asked for it.
    root: Deferred = Deferred()  # noqa: RUF009
    #: Variances that the likelihood estimates beside the coefficients.
    n_variances: int = 0
    #: Degrees of freedom for intervals; infinite for normal ones.
    df: float = math.inf
    robust_root: Floats | None = None
    group_sd: float | None = None
    #: Pearson's statistic per degree of freedom, for counts and shares.
    dispersion: float | None = None
    #: The family's own parameter.
    theta: Any = None
    #: Of random slopes: the x at which `group_sd` holds, their SD, and their correlation there.
    slopes: tuple[float, float, float] | None = None
    #: Of generalised least squares: the correlation's share and reach.
    correlation: tuple[float, float] | None = None
    #: Effective degrees of freedom, where they are not the rank.
    edf: float | None = None
    #: One for each penalty.
    multipliers: tuple[float, ...] = ()
    #: The penalties' share of the curvature along the columns of `root`. It is not saved.
    shrinkage: Floats | None = None
    #: By how much REML divided the evidence of clustered rows. It is not saved.
    design_effect: float = 1.0

    def __post_init__(self) -> None:
        for array in (self.coef, self.null_space, self.robust_root):
            if array is not None:
                frozen(array)

    @property
    def rank(self) -> int:
        """How many coefficients the data determine."""
        return len(self.coef) - self.null_space.shape[1]

    @property
    def model_df(self) -> float:
        """How many coefficients the fit has in effect spent."""
        return self.rank if self.edf is None else self.edf

    def mapped(self, linear: Callable[[Floats], Floats]) -> "Estimate":
        """The estimate of a linear function of the coefficients, with the same statistics."""
        loose = linear(self.null_space)
        return replace(
            self,
            coef=linear(self.coef),
            root=linear(self.root),
            robust_root=None if self.robust_root is None else linear(self.robust_root),
            null_space=loose[:, np.abs(loose).max(axis=0, initial=0.0) > UNDETERMINED],
            edf=self.model_df,
        )

    @property
    def covariance_root(self) -> Floats:
        """A matrix L with L @ L.T the covariance that intervals use."""
        return self._scaled_root if self.robust_root is None else self.robust_root

    @cached_property
    def _scaled_root(self) -> Floats:
        return frozen(self.scale * self.root)

    def in_errors(self, columns: Floats) -> Floats:
        """Columns of coefficients in the coordinates of `root`, where the model's errors are 1."""
        lengths = np.linalg.norm(self.root, axis=0)
        return np.linalg.lstsq(self.root / lengths, columns)[0] / (self.scale * lengths[:, None])

    def determines(self, spline_rows: sparse.csr_array) -> Bools:
        """Which combinations of the spline's coefficients the data decide."""
        if not self.null_space.size:
            return np.ones(spline_rows.shape[0], dtype=bool)
        loose = np.abs(spline_rows @ self.null_space[: spline_rows.shape[1]]).max(axis=1)
        return loose <= UNDETERMINED * abs(spline_rows).sum(axis=1)


def gaussian_loglik(rss: float, n_rows: int, log_weights: float) -> float:
    """The log-likelihood at the maximum-likelihood variance, which an exact fit makes infinite."""
    if rss == 0:
        return math.inf
    return (log_weights - n_rows * (math.log(2 * math.pi * rss / n_rows) + 1)) / 2
