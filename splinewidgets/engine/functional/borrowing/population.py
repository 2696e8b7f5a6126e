"""The population that curves come from, and what it says of a curve with few samples."""

from dataclasses import dataclass

import numpy as np

from splinewidgets.engine.arrays import Floats, frozen
from splinewidgets.engine.functional.borrowing.sufficient import SufficientStatistics


@dataclass(frozen=True, eq=False)
class Population:
    """Coefficients are `mean + root @ z`, for standard normal z. Samples add white `noise`."""

    mean: Floats
    root: Floats
    #: The variance of the noise.
    noise: float

    def __post_init__(self) -> None:
        frozen(self.mean), frozen(self.root)

    def condition(self, statistics: SufficientStatistics) -> tuple[Floats, Floats]:
        """Each curve's conditional mean of the coefficients, and their conditional covariance."""
        loadings, misses = (
            statistics.factors @ self.root,
            statistics.values - statistics.factors @ self.mean,
        )
        variances = loadings @ loadings.mT + self.noise * np.eye(len(self.mean))
        gains = np.linalg.solve(variances, loadings).mT
        left = self.root - self.root @ gains @ loadings
        gains = self.root @ gains
        # Joseph's form stays positive where the samples leave next to nothing open.
        covariances = left @ left.mT + self.noise * gains @ gains.mT
        return self.mean + np.vecdot(gains, misses[:, None]), covariances
