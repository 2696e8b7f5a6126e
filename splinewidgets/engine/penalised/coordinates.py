"""The minimum of a quadratic under penalties and constraints."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import qr, solve_triangular
from scipy.linalg.lapack import dpstrf, dtpqrt, dtrtri, dtrtrs
from scipy.optimize import nnls

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.penalised.quadratic import Quadratic

_LEAST_PIVOT = 1e-13
_LEAST_BEND = 1e-12
# How much freer than any other a direction is that the data leave loose.
_LOOSENESS = 1e4
_BLOCK = 16

#: For each penalty, its multiplier, or a weight for each row of its root.
Weights = Sequence[Floats | float] | Floats


@dataclass(frozen=True, eq=False)
class Penalty:
    """Adds Σ multiplier · ‖root @ coef‖² to the deviance. No `multipliers` means: by REML.

    `dispersion` is how much more than their family's variance REML takes the data to have.
    `free` spans the coefficients that no root bends, where the caller knows them.
    """

    roots: Sequence[Floats] = ()
    multipliers: tuple[float, ...] | None = ()
    dispersion: float = 1.0
    free: Floats | None = None

    @property
    def active_roots(self) -> list[Floats]:
        """The roots, with zeros in place of those whose multiplier is 0."""
        multipliers = self.multipliers or [1.0] * len(self.roots)
        return [root if m else 0 * root for root, m in zip(self.roots, multipliers, strict=True)]


@dataclass(frozen=True, eq=False)
class Minimum:
    """In `Coordinates`. `root` @ `root`.T inverts the penalised curvature."""

    place: Floats
    root: Floats
    #: The penalties' roots, times the roots of their multipliers, stacked.
    bending: Floats
    #: The directions of `root` that binding constraints hold, as orthonormal columns.
    held: Floats | None = None
    #: What constraints ask of the directions that the data leave loose.
    loose: Floats = field(default_factory=lambda: np.empty(0))

    def penalty(self, place: Floats) -> float:
        return float(np.sum((self.bending @ place) ** 2))

    @property
    def log_det(self) -> float:
        """Of the penalised curvature."""
        return -2 * float(np.log(np.abs(self.root.diagonal())).sum())

    @cached_property
    def shrinkage(self) -> Floats:
        """The penalty's share of the curvature, along the columns of `root`."""
        bent = self.bending @ self.root
        return bent.T @ bent

    @property
    def edf(self) -> float:
        """The effective degrees of freedom."""
        kept = np.eye(len(self.root)) - self.shrinkage
        lost = 0.0 if self.held is None else np.trace(self.held.T @ kept @ self.held)
        return float(np.trace(kept) - lost)


class Coordinates:
    """The `directions` in which coefficients are decided: `n_bent` penalised ones, then free ones.

    Free directions are untouched by any multiplier, however large. Nothing decides the
    `null_space`.
    """

    def __init__(
        self,
        directions: Floats,
        n_bent: int,
        null_space: Floats,
        penalty: Penalty,
        constraints: Floats | None = None,
    ) -> None:
        self.directions, self.null_space = directions, null_space
        self.penalty, self._constraints = penalty, constraints
        self.size, self.n_bent = directions.shape[1], n_bent
        self.n_free = self.size - n_bent
        #: The penalties' roots, on the penalised directions alone.
        self.roots = [root @ directions[:, :n_bent] for root in penalty.active_roots]
        self._stacked = np.zeros((sum(map(len, self.roots)), self.size))
        self._stacked[:, :n_bent] = np.vstack([np.empty((0, n_bent)), *self.roots])

    @classmethod
    def of(
        cls,
        gram: Floats,
        n_splines: int,
        penalty: Penalty,
        constraints: Floats | None = None,
        lengths: Floats | None = None,
    ) -> "Coordinates":
        """With `gram` the identity on the free directions. `lengths` are the design's columns'."""
        lengths = np.sqrt(gram.diagonal().clip(0)) if lengths is None else lengths
        stacked = np.vstack([np.empty((0, len(gram))), *penalty.active_roots])
        # B-splines share one scale, so a function that barely touches the data stays small.
        shared = (np.arange(len(gram)) < n_splines) | stacked.any(axis=0)
        lengths = np.where(shared, lengths[shared].max(initial=0.0), lengths)
        scale, known = 1 / np.where(lengths > 0, lengths, 1.0)[:, None], penalty.free
        bent, straight = _by_bending(stacked) if known is None else _beside(known / scale)
        scaled = scale * gram * scale.T
        free, loose = _by_information(straight.T @ scaled @ straight if bent.size else scaled)
        if bent.size:
            free, loose = straight @ free, straight @ loose
        directions = scale * np.hstack([bent, free])
        return cls(directions, bent.shape[1], scale / scale[0] * loose, penalty, constraints)

    @classmethod
    def ridge(cls, precisions: Floats, n_free: int = 0) -> "Coordinates":
        """The coefficients themselves: the first with these prior precisions, and the rest free."""
        identity = np.eye(len(precisions) + n_free)
        root = np.sqrt(precisions)[:, None] * identity[: len(precisions)]
        return cls(identity, len(precisions), identity[:, :0], Penalty([root], (1.0,)))

    @cached_property
    def log_volume(self) -> float:
        """log |S| at weights of 1, where the roots have as many rows as they bend directions."""
        return 2 * float(np.linalg.slogdet(self._stacked[:, : self.n_bent])[1])

    def place(self, coef: Floats) -> Floats:
        """The reverse of `coef`, for whatever part of them is decided."""
        both = np.hstack([self.directions, self.null_space])
        return np.linalg.solve(both, coef)[: self.size].astype(float)

    def coef(self, minimum: Minimum) -> Floats:
        """The coefficients at a minimum."""
        coef = self.directions @ minimum.place
        return coef + self.null_space @ minimum.loose if minimum.loose.size else coef

    def smoothness(self, minimum: Minimum, multipliers: Sequence[float]) -> dict[str, Any]:
        """What an `Estimate` records of its penalties and constraints."""
        if not self.roots and self._constraints is None:
            return {}
        shrinkage = minimum.shrinkage if self.n_bent else None
        return {"edf": minimum.edf, "multipliers": tuple(multipliers), "shrinkage": shrinkage}

    def by_row(self, weights: Weights) -> Floats:
        """A weight for each row of the stacked roots."""
        pairs = zip(weights, self.roots, strict=True)
        return np.concatenate([[], *(np.broadcast_to(each, len(root)) for each, root in pairs)])

    def unconstrained(self, quadratic: Quadratic, weights: Weights) -> Minimum:
        """The minimum of a quadratic in these coordinates, whatever the constraints."""
        bending = np.sqrt(self.by_row(weights))[:, None] * self._stacked
        triangle = quadratic.triangle
        if self.n_bent:
            # Adding the squares would lose twice the digits.
            triangle = dtpqrt(0, min(self.size, _BLOCK), triangle, bending)[0]
        root, is_singular = dtrtri(triangle) if self.size else (triangle, 0)
        if is_singular:
            raise np.linalg.LinAlgError("The curvature is singular")
        scores = quadratic.score @ root - (bending @ quadratic.centre) @ (bending @ root)
        return Minimum(quadratic.centre + root @ scores, root, bending)

    def least(self, quadratic: Quadratic, multipliers: Sequence[float]) -> tuple[float, float]:
        """The penalised value at the `minimum`, and the log-determinant of the curvature."""
        if self.n_bent or self._constraints is not None:
            best = self.minimum(quadratic, multipliers)
            return quadratic.about(best.place).loss + best.penalty(best.place), best.log_det
        scores = dtrtrs(quadratic.triangle, quadratic.score, trans=1)[0]
        return quadratic.loss - scores @ scores, 2 * float(
            np.log(quadratic.triangle.diagonal()).sum()
        )

    def minimum(self, quadratic: Quadratic, multipliers: Weights) -> Minimum:
        """The least value that the constraints allow."""
        best = self.unconstrained(quadratic, multipliers)
        if self._constraints is None:
            return best
        rows = self._constraints @ self.directions
        reach = rows @ best.root
        looseness = _LOOSENESS * np.abs(reach).max(initial=0.0)
        reach = np.hstack([reach, looseness * self._constraints @ self.null_space])
        step, binding = shortest_step(reach, -rows @ best.place)
        vectors, sizes, _ = np.linalg.svd(reach[binding].T, full_matrices=False)
        held = vectors[: self.size, sizes > 1e-12 * sizes.max(initial=0.0)]
        place = best.place + best.root @ step[: self.size]
        return Minimum(place, best.root, best.bending, held, looseness * step[self.size :])


def _by_bending(roots: Floats) -> tuple[Floats, Floats]:
    """Orthonormal directions that some row bends, and those that none does."""
    lengths = np.linalg.norm(roots, axis=1)
    if not lengths.any():
        return np.empty((roots.shape[1], 0)), np.eye(roots.shape[1])
    rows, touched = roots[lengths > 0] / lengths[lengths > 0, None], np.asarray(roots.any(axis=0))
    values, vectors = np.linalg.eigh(rows[:, touched].T @ rows[:, touched])
    directions, is_bent = np.eye(len(touched)), touched.copy()
    directions[np.ix_(touched, touched)] = vectors
    is_bent[touched] = values > _LEAST_BEND * values[-1]
    return directions[:, is_bent], directions[:, ~is_bent]


def _beside(free: Floats) -> tuple[Floats, Floats]:
    """Single coefficients that complete the free directions, and those directions."""
    pivots = qr(free.T, mode="r", pivoting=True)[1][: free.shape[1]] if free.size else np.arange(0)
    return np.delete(np.eye(len(free)), pivots, axis=1), np.linalg.qr(free)[0]


def _by_information(gram: Floats) -> tuple[Floats, Floats]:
    """Directions on which a scaled Gram matrix is the identity, and those on which it is 0."""
    if gram.diagonal().max(initial=0.0) <= _LEAST_PIVOT:
        return np.empty((len(gram), 0)), np.eye(len(gram))
    factor, pivots, rank, _ = dpstrf(gram, tol=_LEAST_PIVOT)
    directions = np.eye(len(gram))
    directions[:rank, :rank] = solve_triangular(factor[:rank, :rank], np.eye(rank))
    directions[:rank, rank:] = -directions[:rank, :rank] @ factor[:rank, rank:]
    decided, loose = np.hsplit(directions[np.argsort(pivots)], [rank])
    loose = np.linalg.qr(loose)[0]
    return decided - loose @ (loose.T @ decided), loose


def shortest_step(rows: Floats, least: Floats) -> tuple[Floats, Bools]:
    """The shortest u with `rows` @ u ≥ `least`, and which rows bind, through the dual problem."""
    if not np.any(least > 0):
        return np.zeros(rows.shape[1]), np.zeros(len(rows), dtype=bool)
    lengths = np.linalg.norm(rows, axis=1)
    unit = np.max(least / lengths)
    dual = np.vstack([rows.T, least / unit]) / lengths
    target = np.append(np.zeros(rows.shape[1]), 1.0)
    binding = nnls(dual, target, maxiter=100 * len(rows))[0] > 0
    # The binding rows settle the step to more digits than the dual's residual does.
    scaled = rows[binding] / lengths[binding, None]
    return np.linalg.lstsq(scaled, (least / lengths)[binding])[0], binding
