"""The kinds of ends. Each is a few linear conditions on the coefficients of plain B-splines.

A kind says which coefficients stay its own and what the conditions are. `Ties` solves them for
the others, and that one sparse map serves evaluation, insertion, inner products and the search.
"""

from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints, frozen


class Ends:
    """Free ends, which meet no condition. The other kinds override what differs."""

    #: Whether the knots go round, and the functions repeat outside the domain.
    periodic = False
    #: Whether the functions go on along their tangents outside the domain.
    straight = False

    def lost(self, degree: int) -> tuple[int, int]:
        """How many B-splines the conditions use up at the lower end, and at the upper."""
        return 0, 0

    def conditions(self, vector: Floats, degree: int) -> tuple[Floats, Floats]:
        """L and R, with L @ coef[:degree + 1] + R @ coef[-degree - 1:] = 0 on a knot vector."""
        return np.zeros((0, degree + 1)), np.zeros((0, degree + 1))

    def own(self, count: int, degree: int) -> Ints:
        """Which of `count` B-splines keep a coefficient of their own."""
        lower, upper = self.lost(degree)
        return np.arange(lower, count - upper)

    def min_knots(self, degree: int) -> int:
        """The fewest interior knots that the conditions need."""
        return max(sum(self.lost(degree)) - degree, 0)

    def has_constants(self, degree: int) -> bool:
        """Whether the functions sum to one."""
        return True

    def ties(self, vector: Floats, degree: int) -> "Ties":
        """The solved conditions. Unless they depend on the knots, all drags share them."""
        return _shared_ties(self, len(vector), degree)


@lru_cache(maxsize=256)
def _shared_ties(ends: Ends, length: int, degree: int) -> "Ties":
    return Ties(ends, np.arange(length, dtype=float), degree)


class _Zero(Ends):
    """The value and the first degree − 1 derivatives vanish, as do the outer coefficients."""

    def lost(self, degree: int) -> tuple[int, int]:
        return degree, degree

    def conditions(self, vector: Floats, degree: int) -> tuple[Floats, Floats]:
        return _apart(np.eye(degree, degree + 1), np.eye(degree, degree + 1, 1))

    def has_constants(self, degree: int) -> bool:
        return degree == 0


class _Periodic(Ends):
    """The first B-splines are the last ones a period earlier, and share their coefficients."""

    periodic = True

    def lost(self, degree: int) -> tuple[int, int]:
        return degree, 0

    def conditions(self, vector: Floats, degree: int) -> tuple[Floats, Floats]:
        return np.eye(degree, degree + 1), -np.eye(degree, degree + 1, 1)


class _Natural(Ends):
    """Derivatives 2 to degree // 2 + 1 vanish: for a cubic, the second.

    That holds when the outer control points lie on one line. The first and the last of them keep
    their coefficients, so the functions are still positive, and the fewest knots leave a line.
    """

    straight = True

    def lost(self, degree: int) -> tuple[int, int]:
        return degree // 2, degree // 2

    def own(self, count: int, degree: int) -> Ints:
        own = super().own(count, degree)
        own[0], own[-1] = 0, count - 1
        return own

    def conditions(self, vector: Floats, degree: int) -> tuple[Floats, Floats]:
        return _apart(_in_line(vector, degree), _in_line(vector[::-1], degree)[:, ::-1])

    def min_knots(self, degree: int) -> int:
        return int(degree > 0 and degree % 2 == 0)

    def ties(self, vector: Floats, degree: int) -> "Ties":
        return Ties(self, vector, degree)


def _in_line(vector: Floats, degree: int) -> Floats:
    """The conditions that put the first degree // 2 + 2 control points on one line."""
    tied = degree // 2
    rows = np.eye(tied, degree + 1, 1)
    if tied:
        # Each Greville site takes in one more knot than the one before.
        sites = np.cumsum(vector[degree + 1 : degree + tied + 2] - vector[0])
        shares = sites[:-1] / sites[-1]
        rows[:, 0], rows[:, tied + 1] = shares - 1, -shares
    return rows


def _apart(lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """Conditions of which each concerns one end alone."""
    return np.vstack([lower, 0 * upper]), np.vstack([0 * lower, upper])


Boundary = Literal["free", "natural", "zero", "periodic"]
ENDS: dict[Boundary, Ends] = {
    "free": Ends(),
    "natural": _Natural(),
    "zero": _Zero(),
    "periodic": _Periodic(),
}
BOUNDARIES = tuple(ENDS)


class Ties:
    """How the coefficients on a knot vector's B-splines follow from those that the ends leave."""

    def __init__(self, ends: Ends, vector: Floats, degree: int) -> None:
        self._ends, self._degree, self._count = ends, degree, len(vector) - degree - 1
        self.own = frozen(ends.own(self._count, degree))
        self._tied = np.delete(np.arange(self._count), self.own)
        left, right = ends.conditions(vector, degree)
        # With few knots, the B-splines of one end are also those of the other.
        outer = np.union1d(np.arange(degree + 1), self._count - 1 - np.arange(degree + 1))
        both = np.zeros((len(left), len(outer)))
        both[:, : degree + 1] += left
        both[:, -degree - 1 :] += right
        is_tied = (outer[:, None] == self._tied).any(axis=1)
        solving = -np.linalg.inv(both[:, is_tied])
        self._left, self._right = solving @ left, solving @ right
        self._near = np.searchsorted(self.own, outer[~is_tied])
        self._shares = solving @ both[:, ~is_tied]

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """The (B-splines, functions) map."""
        tied, near = np.nonzero(self._shares)
        size = len(self.own)
        values = np.append(np.ones(size), self._shares[tied, near])
        places = np.append(self.own, self._tied[tied]), np.append(np.arange(size), self._near[near])
        return sparse.csr_array((values, places), shape=(self._count, size))

    def unfold(self, coef: Floats) -> Floats:
        """`matrix` applied to the last axis of `coef`."""
        unfolded = np.empty((*coef.shape[:-1], self._count))
        unfolded[..., self.own] = coef
        unfolded[..., self._tied] = coef[..., self._near] @ self._shares.T
        return unfolded

    def fold(self, columns: Floats) -> Floats:
        """`columns @ matrix`: a dense column per function, from one per B-spline."""
        if not self._tied.size:
            return columns
        folded = columns[:, self.own]
        folded[:, self._near] += columns[:, self._tied] @ self._shares
        return folded

    def fold_sparse(self, columns: sparse.csr_array) -> sparse.csr_array:
        """The same as `fold`, for sparse columns."""
        return columns @ self.matrix if self._tied.size else columns

    def fold_pieces(self, values: Floats, splines: Ints) -> tuple[Floats, Ints]:
        """Turn (intervals, points, k) values of each interval's k B-splines into k functions'.

        A function may be listed twice, and then all of its value is in the first place.
        """
        if not self._tied.size:
            return values, splines
        blocks, functions = self._by_interval
        return values @ blocks[splines[:, 0]], functions[splines[:, 0]]

    @cached_property
    def _by_interval(self) -> tuple[Floats, Ints]:
        """For each run of degree + 1 B-splines, its block of `matrix` and that block's columns."""
        splines = np.arange(self._count - self._degree)[:, None] + np.arange(self._degree + 1)
        size, shifted = len(self.own), splines - self._ends.lost(self._degree)[0]
        functions = shifted % size if self._ends.periodic else shifted.clip(0, size - 1)
        rows, columns = np.broadcast_arrays(splines[:, :, None], functions[:, None, :])
        blocks = self.matrix[rows.ravel(), columns.ravel()].reshape(rows.shape)
        is_first = ~np.tril(functions[:, :, None] == functions[:, None, :], -1).any(axis=2)
        return blocks * is_first[:, None, :], functions

    def correction(self, lower: Floats, upper: Floats) -> Floats:
        """The spline to add to a function so that it meets the conditions.

        Near the ends, the function has the (B-splines, functions) coefficients `lower` and `upper`.
        """
        change, order = np.zeros_like(lower), self._degree + 1
        change[self._tied] = self._left @ lower[:order] + self._right @ upper[-order:]
        return change
