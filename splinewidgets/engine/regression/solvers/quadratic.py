"""A deviance near some coefficients: the small form in which solvers meet any model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splinewidgets.engine.arrays import Floats

# Rounding can leave a Gram matrix this far, as a share of its trace, from having a root.
_RIDGE = 1e-15


@dataclass(frozen=True, eq=False)
class Quadratic:
    """At `centre` + δ the deviance is `loss` − 2 `score` · δ + δ · `gram` · δ."""

    centre: Floats
    loss: float
    score: Floats
    gram: Floats

    def about(self, centre: Floats) -> "Quadratic":
        """The same function, expanded at another point."""
        step = centre - self.centre
        score = self.score - self.gram @ step
        return Quadratic(centre, self.loss - float((self.score + score) @ step), score, self.gram)

    def along(self, directions: Floats, centre: Floats) -> "Quadratic":
        """The function of u at `directions` @ u, given the u that leads to this one's centre."""
        gram = directions.T @ self.gram @ directions
        return Quadratic(centre, self.loss, self.score @ directions, gram)

    @cached_property
    def triangle(self) -> Floats:
        """An upper triangle R with RᵀR = `gram`, to rounding."""
        size = len(self.gram)
        ridge = _RIDGE * (size + 10) ** 0.5 * np.trace(self.gram)
        return np.linalg.cholesky(self.gram + ridge * np.eye(size)).T.astype(float)
