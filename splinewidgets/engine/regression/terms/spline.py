"""The spline whose knots are tuned: a curve or a net, once or for each level of `by`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.regression.terms.base import Term
from splinewidgets.engine.regression.terms.roughness import mass_root, roughness_root
from splinewidgets.engine.regression.terms.shapes import shape_rows


@dataclass(frozen=True)
class SplineTerm(Term):
    """Levels are one more margin, of degree 0, so that all that serves nets serves them too."""

    margins: tuple[BSplineBasis, ...]
    levels: tuple[Any, ...] = ()
    shape: tuple[str | None, ...] = ()

    @cached_property
    def factors(self) -> tuple[BSplineBasis, ...]:
        """The margin of the levels, if there are any, and then `margins`."""
        return (_steps(len(self.levels)), *self.margins) if self.levels else self.margins

    @property
    def lead(self) -> int:
        """Where `margins` start among the `factors`."""
        return len(self.factors) - len(self.margins)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """The number of functions of each factor."""
        return tuple(factor.n_basis for factor in self.factors)

    @property
    def size(self) -> int:
        return math.prod(self.sizes)

    @property
    def labels(self) -> list[str]:
        names = [f"spline{list(place)}" for place in np.ndindex(self.sizes[self.lead :])]
        return [f"{level}: {name}" for level in self.levels for name in names] or names

    def penalties(self) -> list[Floats]:
        return [
            self.product(
                [
                    roughness_root(m) if i == place else mass_root(m)
                    for i, m in enumerate(self.margins)
                ]
            )
            for place in range(len(self.margins))
        ]

    def constraints(self) -> Floats:
        blocks = [
            self.product(
                [
                    shape_rows(margin, shape) if i == place else np.eye(margin.n_basis)
                    for i, margin in enumerate(self.margins)
                ]
            )
            for place, shape in enumerate(self.shape)
            if shape
        ]
        return np.vstack([super().constraints(), *blocks])

    def product(self, matrices: Sequence[Floats]) -> Floats:
        """The map that applies a matrix along each margin, at every level."""
        product: np.ndarray = np.eye(len(self.levels) or 1)
        for matrix in matrices:
            product = np.kron(product, matrix)
        return product


@lru_cache(maxsize=8)
def _steps(count: int) -> BSplineBasis:
    return BSplineBasis(np.arange(1, count) - 0.5, degree=0, domain=(-0.5, count - 0.5))
