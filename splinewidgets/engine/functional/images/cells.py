"""The grid that images share, and least squares on it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg

from splinewidgets.engine.arrays import Bools, Floats, frozen
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.functional.coverage import UndeterminedError
from splinewidgets.engine.functional.least_squares import BARELY_SEEN
from splinewidgets.engine.functional.storage.blocks import spacing_weights
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.limits import MAX_PROJECTED_FUNCTIONS, within_limit

#: What a slope costs, per interval between knots. It decides only what no cell does.
_STIFFNESS = 1e-6


@dataclass(frozen=True, eq=False)
class Cells:
    """Each margin's axis and coordinates, in the user's order, and 1 where images have values."""

    axes: tuple[Axis, ...]
    numbers: tuple[Floats, ...]
    filled: Floats

    def __len__(self) -> int:
        return int(self.filled.sum())

    @cached_property
    def present(self) -> Bools:
        return frozen(self.filled > 0)

    @cached_property
    def is_whole(self) -> bool:
        return bool(self.present.all())

    @property
    def t(self) -> tuple[Any, ...]:
        """The coordinates in the user's units."""
        return tuple(axis.to_user(each) for axis, each in zip(self.axes, self.numbers, strict=True))

    @property
    def bounds(self) -> list[tuple[float, float]]:
        return [(float(each.min()), float(each.max())) for each in self.numbers]

    @property
    def domain(self) -> tuple[tuple[Any, Any], ...]:
        """`bounds` in the user's units."""
        return tuple(axis.domain(ends) for axis, ends in zip(self.axes, self.bounds, strict=True))

    @cached_property
    def spacings(self) -> list[Floats]:
        """Each margin's weights, which follow its local spacing and sum to one."""
        return [spacing_weights(np.sort(each))[each.argsort().argsort()] for each in self.numbers]

    @cached_property
    def share(self) -> float:
        """The part of the rectangle in which images have values."""
        return float(self.spacings[0] @ self.filled @ self.spacings[1])

    @cached_property
    def weights(self) -> Floats:
        """Each cell's weight in a mean."""
        return np.outer(*self.spacings) * self.filled / self.share

    @property
    def area(self) -> float:
        return float(np.prod([np.ptp(each) for each in self.numbers])) * self.share

    @property
    def index(self) -> pd.MultiIndex:
        """Every cell's coordinates, row by row."""
        return pd.MultiIndex.from_product(self.t, names=[axis.name for axis in self.axes])

    @property
    def points(self) -> Floats:
        """The (cells, 2) numbers of those that are present."""
        return np.stack(np.meshgrid(*self.numbers, indexing="ij"), axis=-1)[self.present]

    def name(self, cell: int) -> str:
        """One of all the cells, as it appears in messages."""
        places = np.unravel_index(cell, self.filled.shape)
        parts = zip(self.axes, self.numbers, places, strict=True)
        return ", ".join(f"{axis.name} = {axis.format(each[at])}" for axis, each, at in parts)

    def evaluate(self, basis: TensorBasis, coef: Floats) -> Floats:
        """An image for each row of `coef`, with NaN where the sample has no values."""
        left, right = (side(self, *each).design for each in enumerate(basis.margins))
        values = left @ coef.reshape(*coef.shape[:-1], *basis.shape) @ right.T
        return values if self.is_whole else np.where(self.present, values, np.nan)


class Side(NamedTuple):
    """One margin's functions on its grid: as they are, times the weights, and their Gram's root."""

    design: Floats
    weighted: Floats
    root: Floats
    inverse_root: Floats


@lru_cache(maxsize=16)
def side(cells: Cells, place: int, margin: Any) -> Side:
    """Refuses functions that the grid can hardly tell apart."""
    design = margin.design(cells.numbers[place]).toarray()
    weighted = design * cells.spacings[place][:, None]
    gram = design.T @ weighted
    if linalg.eigvalsh(gram, margin.gram() / np.ptp(margin.bounds))[0] < BARELY_SEEN:
        raise UndeterminedError(
            f"The {len(design):,} values of {cells.axes[place].name} cannot decide "
            f"{margin.n_basis:,} functions on these knots; use fewer, or move them apart"
        )
    root = linalg.cholesky(gram)
    return Side(design, weighted, root, linalg.solve_triangular(root, np.eye(len(root))))


@dataclass(frozen=True)
class Kronecker:
    """The Kronecker product of two matrices, which is never formed. It multiplies rows."""

    first: Floats
    second: Floats
    __array_ufunc__ = None  # So that numpy leaves `rows @ self` to the method below.

    def __rmatmul__(self, rows: Floats) -> Floats:
        squares = rows.reshape(-1, len(self.first), len(self.second))
        return (self.first.T @ squares @ self.second).reshape(rows.shape)

    @property
    def T(self) -> "Kronecker":
        return Kronecker(self.first.T, self.second.T)


@lru_cache(maxsize=2)
def metric(cells: Cells, basis: TensorBasis) -> tuple[Any, Any, Floats | None]:
    """Maps of coefficients to coordinates that are orthonormal in the mean over cells, and back.

    With missing cells the products do not factor. A slight penalty, the third result, then
    continues the surface smoothly where there are none.
    """
    left, right = (side(cells, *each) for each in enumerate(basis.margins))
    if cells.is_whole:
        back = Kronecker(left.inverse_root.T, right.inverse_root.T)
        return Kronecker(left.root.T, right.root.T), back, None
    advice = "images with missing cells take no more"
    within_limit(basis.n_basis, MAX_PROJECTED_FUNCTIONS, "functions", advice)
    gram = pair_products(left.design).T @ cells.weights @ pair_products(right.design)
    gram = gram.reshape(np.repeat(basis.shape, 2)).swapaxes(1, 2).reshape(basis.n_basis, -1)
    (flat, sloped), (other_flat, other_sloped) = map(_mean_squares, basis.margins)
    penalty = np.kron(sloped + _STIFFNESS * flat, other_flat) + np.kron(flat, other_sloped)
    root = linalg.cholesky(gram + _STIFFNESS * penalty)
    return root.T, linalg.solve_triangular(root, np.eye(len(root))).T, _STIFFNESS * penalty


def pair_products(design: Floats) -> Floats:
    """For each row, the flattened products of its entries with each other."""
    return (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)


def _mean_squares(margin: Any) -> tuple[Floats, Floats]:
    """Of the functions, and of their changes over a typical interval."""
    length = float(np.ptp(margin.bounds))
    slopes = margin.sparse_gram(1).toarray() if margin.degree else 0 * margin.gram()
    return margin.gram() / length, slopes * length / margin.n_basis**2
