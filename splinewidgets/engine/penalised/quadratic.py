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

    @classmethod
    def of_rows(cls, columns: Floats, target: Floats, weights: Floats) -> "Quadratic":
        """Least squares about 0. Its `triangle` is by QR, which keeps collinear columns' digits."""
        rows, size = columns * np.sqrt(weights)[:, None], columns.shape[1]
        score = (weights * target) @ columns
        found = cls(np.zeros(size), float(weights @ target**2), score, rows.T @ rows)
        triangle = np.asarray(np.linalg.qr(rows, "r"))
        vars(found)["triangle"] = np.pad(triangle, ((0, size - len(triangle)), (0, 0)))
        return found

    @classmethod
    def of_products(cls, centre: Floats, products: Floats) -> "Quadratic":
        """From the cross-products of the columns and, last, the residuals."""
        return cls(centre, float(products[-1, -1]), products[-1, :-1], products[:-1, :-1])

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
        try:
            return np.linalg.cholesky(self.gram + ridge * np.eye(size)).T.astype(float)
        except np.linalg.LinAlgError:  # A Gram matrix that is a difference has more rounding.
            values, vectors = np.linalg.eigh(self.gram)
            return np.asarray(np.linalg.qr((vectors * np.sqrt(values.clip(ridge))).T, "r"))
