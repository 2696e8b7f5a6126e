"""What a model asks of each of its terms."""

from abc import ABC, abstractmethod

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.covariates import Covariate


class Term(ABC):
    """Some consecutive coefficients."""

    @property
    @abstractmethod
    def labels(self) -> list[str]:
        """A name for each coefficient."""

    @property
    def size(self) -> int:
        return len(self.labels)

    def penalties(self) -> list[Floats]:
        """Matrices E whose ‖E @ coef‖² measure roughness. Each gets a multiplier."""
        return []

    def constraints(self) -> Floats:
        """A matrix A such that A @ coef may not be negative."""
        return np.empty((0, self.size))


class CovariateTerm(Term):
    """A term in one covariate. Its columns are dense, and stay as they are when knots move."""

    covariate: Covariate
    #: What to tell the user when the data do not decide its coefficients.
    undetermined: str

    @abstractmethod
    def columns(self, values: Floats, extrapolate: str) -> Floats:
        """The term's columns for the covariate's coded values; NaN where undefined."""
