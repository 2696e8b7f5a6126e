"""What a model asks of each of its terms."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from splinewidgets.engine.arrays import Floats

#: Each variable's coded columns at some rows, by its name.
Variables = Mapping[str, Floats]


class Term(ABC):
    """Some consecutive coefficients."""

    #: What to tell the user when the data do not decide its coefficients.
    undetermined: str

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """The variables that it is a function of."""

    @property
    @abstractmethod
    def labels(self) -> list[str]:
        """A name for each coefficient."""

    @property
    def size(self) -> int:
        return len(self.labels)

    @abstractmethod
    def columns(self, variables: Variables, extrapolate: str) -> Floats:
        """Its columns at some rows; NaN where undefined."""

    def penalties(self) -> list[Floats]:
        """Matrices E whose ‖E @ coef‖² measure roughness. Each gets a multiplier."""
        return []

    def constraints(self) -> Floats:
        """A matrix A such that A @ coef may not be negative."""
        return np.empty((0, self.size))
