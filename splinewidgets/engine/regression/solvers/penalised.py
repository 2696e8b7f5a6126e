"""The minimum of a quadratic under penalties and constraints."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf, dtrtrs
from scipy.optimize import nnls

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.regression.solvers.quadratic import Quadratic

_LEAST_PIVOT = 1e-13
_LEAST_BEND = 1e-12
# How much freer than any other a direction is that the data leave loose.
_LOOSENESS = 1e4


@dataclass(frozen=True, eq=False)
class Penalty:
    """Adds Σ multiplier · ‖root @ coef‖² to the deviance. No `multipliers` means: by REML.

    `dispersion` is how much more than their family's variance REML takes the data to have.
    """

    roots: Sequence[Floats] = ()
    multipliers: tuple[float, ...] | None = ()
    dispersion: float = 1.0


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
    """The `directions` in which coefficients are decided: the penalised ones, then the free ones.

    Free directions are untouched by any multiplier, however large, and `gram` is the identity on
    them. Nothing decides the `null_space`. `lengths` are those of the design's columns.
    """

    def __init__(
        self,
        gram: Floats,
        lengths: Floats,
        n_splines: int,
        penalty: Penalty,
        constraints: Floats | None = None,
    ) -> None:
        self.penalty, self._constraints = penalty, constraints
        multipliers = penalty.multipliers or [1.0] * len(penalty.roots)
        roots = [root * (each > 0) for root, each in zip(penalty.roots, multipliers, strict=True)]
        stacked = np.vstack([np.empty((0, len(gram))), *roots])
        # B-splines share one scale, so a function that barely touches the data stays small.
        shared = (np.arange(len(gram)) < n_splines) | stacked.any(axis=0)
        lengths = np.where(shared, lengths[shared].max(), lengths)
        scale = 1 / np.where(lengths > 0, lengths, 1.0)[:, None]
        bent, straight = _by_bending(stacked)
        scaled = scale * gram * scale.T
        free, loose = _by_information(straight.T @ scaled @ straight if bent.size else scaled)
        if bent.size:
            free, loose = straight @ free, straight @ loose
        self.directions = scale * np.hstack([bent, free])
        self.null_space = scale / scale[0] * loose
        self.n_bent, self.n_free = bent.shape[1], free.shape[1]
        self.size = self.n_bent + self.n_free
        #: The penalties' roots, on the penalised directions alone.
        self.roots = [root @ self.directions[:, : self.n_bent] for root in roots]

    def coef(self, minimum: Minimum, place: Floats | None = None) -> Floats:
        """The coefficients at a place; by default, at the minimum."""
        coef = self.directions @ (minimum.place if place is None else place)
        return coef + self.null_space @ minimum.loose if minimum.loose.size else coef

    def smoothness(self, minimum: Minimum, multipliers: Sequence[float]) -> dict[str, Any]:
        """What an `Estimate` records of its penalties and constraints."""
        if not self.roots and self._constraints is None:
            return {}
        shrinkage = minimum.shrinkage if self.n_bent else None
        return {"edf": minimum.edf, "multipliers": tuple(multipliers), "shrinkage": shrinkage}

    def bending(self, multipliers: Sequence[float] | Floats) -> Floats:
        """The weighted roots, stacked, on all directions."""
        roots = [each**0.5 * root for each, root in zip(multipliers, self.roots, strict=True)]
        return np.pad(np.vstack([np.empty((0, self.n_bent)), *roots]), ((0, 0), (0, self.n_free)))

    def unconstrained(self, quadratic: Quadratic, multipliers: Sequence[float] | Floats) -> Minimum:
        """The minimum of a quadratic in these coordinates, whatever the constraints."""
        bending, triangle = self.bending(multipliers), quadratic.triangle
        if self.n_bent:
            # Adding the squares would lose twice the digits.
            triangle = np.asarray(np.linalg.qr(np.vstack([bending, triangle]), mode="r"))
        root = solve_triangular(triangle, np.eye(self.size), check_finite=False)
        pull = quadratic.score @ root - (bending @ quadratic.centre) @ (bending @ root)
        return Minimum(quadratic.centre + root @ pull, root, bending)

    def least(self, quadratic: Quadratic, multipliers: Sequence[float]) -> tuple[float, float]:
        """The penalised value at the `minimum`, and the log-determinant of the curvature."""
        if self.n_bent or self._constraints is not None:
            best = self.minimum(quadratic, multipliers)
            return quadratic.about(best.place).loss + best.penalty(best.place), best.log_det
        pull = dtrtrs(quadratic.triangle, quadratic.score, trans=1)[0]
        return quadratic.loss - pull @ pull, 2 * float(np.log(quadratic.triangle.diagonal()).sum())

    def minimum(self, quadratic: Quadratic, multipliers: Sequence[float] | Floats) -> Minimum:
        """The least value that the constraints allow."""
        best = self.unconstrained(quadratic, multipliers)
        if self._constraints is None:
            return best
        rows = self._constraints @ self.directions
        reach = rows @ best.root
        freedom = _LOOSENESS * np.abs(reach).max(initial=0.0)
        reach = np.hstack([reach, freedom * self._constraints @ self.null_space])
        step, binding = shortest_step(reach, -rows @ best.place)
        turn, sizes, _ = np.linalg.svd(reach[binding].T, full_matrices=False)
        held = turn[: self.size, sizes > 1e-12 * sizes.max(initial=0.0)]
        place = best.place + best.root @ step[: self.size]
        return Minimum(place, best.root, best.bending, held, freedom * step[self.size :])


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
