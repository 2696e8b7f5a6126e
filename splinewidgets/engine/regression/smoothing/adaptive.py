"""A roughness penalty whose weight varies along x.

The logarithm of the weight is a level plus a shape. The shape has the prior of a Brownian motion,
and is set at its mode; the level is integrated out.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import qr, solve_triangular
from scipy.linalg.lapack import dtrtri
from scipy.special import softmax

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.regression.smoothing.grid import Grid
from splinewidgets.engine.regression.smoothing.posterior import (
    Evidence,
    Posterior,
    implausibility,
    level_prior,
)

_LEVELS = np.arange(-20.0, 24.0, 0.5)
# Prior standard deviations of the logarithm's level, its slope in the logarithm of the rows'
# spacing, and its first cosine.
_LEVEL_SD, _SPACING_SD, _COSINE_SD = 5.0, 2.0, 3.5
_COSINES = np.arange(1, 11)
_MOST_STEPS = 25
_LONGEST_STEP = 4.0
_SETTLED_GAIN = 0.05


class _Levels(NamedTuple):
    """A fit at each of `_LEVELS`, in `directions` that make both data and penalty diagonal."""

    logliks: Floats
    edfs: Floats
    places: Floats
    precisions: Floats
    variances: Floats
    directions: Floats


class _Point(NamedTuple):
    """The fit under one set of weights."""

    loglik: float
    bending: Floats
    triangle: Floats
    variance: float


def adaptive_penalty(grid: Grid, evidence: Evidence, order: int) -> Posterior:
    """The posterior under a penalty on the squared derivative of this order, 2 or 3."""
    problem = _Problem(grid, evidence, order)
    logs = problem.balanced()
    logliks = problem.levels(logs).logliks
    # Where the likelihood levels off towards a polynomial, its edge still shows the way.
    logs += _LEVELS[np.argmax(logliks > logliks.max() - 0.5)]
    logs, doubts = problem.shaped(logs)
    levels = problem.levels(logs)
    weights = problem.level_weights(levels)
    place, variance = weights @ levels.places, float(weights @ levels.variances)
    within = np.sqrt((weights * levels.variances) @ (1 / levels.precisions))
    between = ((levels.places - place).T * np.sqrt(weights))[:, weights > 1e-9]
    root = np.hstack([levels.directions * within, levels.directions @ between, doubts])
    edf = float(weights @ levels.edfs)
    knots = np.zeros((3, len(grid) + 1))
    knots[0] = problem.freedom(logs + _LEVELS[np.argmax(weights)])
    stein = edf + np.sum((problem.design @ root[:, len(place) :]) ** 2) / variance
    mean = problem.functions @ (levels.directions @ place)
    return Posterior(mean, problem.functions @ root, knots, variance, float(stein))


class _Problem:
    def __init__(self, grid: Grid, evidence: Evidence, order: int) -> None:
        self._grid, self._evidence = grid, evidence
        basis = grid.unit_basis()
        self._values = basis.design(grid.nodes)
        self.functions = grid.through(self._values.toarray())
        self._size = size = basis.n_basis
        triangle = _triangle(np.column_stack([evidence.design @ self.functions, evidence.target]))
        self._data = np.pad(triangle, ((0, size + 1 - len(triangle)), (0, 0)))
        self.design = self._data[:, :size]
        # The derivative is a polygon or a staircase, which these points settle.
        self._points = grid.unit if order == 2 else (grid.unit[1:] + grid.unit[:-1]) / 2
        edges = np.r_[0, (grid.unit[1:] + grid.unit[:-1]) / 2, 1] if order == 2 else grid.unit
        self._widths, self._shares = np.diff(edges), np.interp(edges, grid.unit, grid.shares)
        self._bends = basis.design(self._points, order).toarray() * np.sqrt(self._widths)[:, None]
        free = {"free": order, "natural": 2, "periodic": 1, "zero": 0}
        self._n_free = free[grid.outline.boundary]
        self._dof = max(evidence.dof - self._n_free, 1)

    def balanced(self) -> Floats:
        """Equal logarithms at which the curve may bend over about a tenth of the rows."""
        reach = 0.03 * np.median(self._widths / np.diff(self._shares)) / np.median(self._widths)
        order = 2 if len(self._points) > len(self._grid) else 3
        ratio = np.mean(self.design**2) * self._size / np.median(np.sum(self._bends**2, axis=1))
        return np.full(len(self._bends), np.log(ratio) + 2 * order * np.log(2 * reach))

    def levels(self, logs: Floats) -> _Levels:
        stacked = np.vstack([self.design, self._bending(logs)])
        turn, triangle = qr(stacked, mode="economic", check_finite=False)
        of_data, of_penalty = np.vsplit(turn, [len(self.design)])
        bends, directions = np.linalg.eigh(of_penalty.T @ of_penalty)
        bends = bends.clip(0, 1)
        bends[: self._n_free] = 0
        target = self._data[:, -1]
        pulls = target @ of_data @ directions
        precisions = 1 - bends + np.exp(_LEVELS)[:, None] * bends
        places = pulls / precisions
        squares = self._evidence.floor + np.maximum(target @ target - places @ pulls, 0)
        logliks = (self._size - self._n_free) * _LEVELS - np.log(precisions).sum(axis=1)
        logliks -= self._dof * np.log(squares)
        edfs = np.sum((1 - bends) / precisions, axis=1)
        directions = solve_triangular(triangle, directions, check_finite=False)
        return _Levels(logliks / 2, edfs, places, precisions, squares / self._dof, directions)

    def level_weights(self, levels: _Levels) -> Floats:
        """The posterior of the levels."""
        prior = level_prior(levels.edfs - self._n_free)
        sizes = self._grid.node_weights @ (self._values @ levels.directions) ** 2
        wildness = implausibility(
            levels.variances * (sizes / levels.precisions).sum(1), self._evidence
        )
        return softmax(levels.logliks + np.log(prior) - wildness)

    def shaped(self, start: Floats) -> tuple[Floats, Floats]:
        """The best logarithms by Fisher scoring, and what doubt about them adds to the root."""
        shapes = self._shapes()
        amounts, here = np.zeros(shapes.shape[1]), self._point(start)
        for _ in range(_MOST_STEPS):
            root, spreads, bends, kept = self._parts(here)
            slope = shapes.T @ (kept.diagonal() - bends**2) / 2 - amounts
            curvature = shapes.T @ kept**2 @ shapes / 2 + np.eye(len(amounts))
            step = np.linalg.solve(curvature, slope)
            if step @ slope < _SETTLED_GAIN:
                break
            step *= min(1, _LONGEST_STEP / np.abs(shapes @ step).max())
            for trial in amounts + step * 0.5 ** np.arange(5)[:, None]:
                there = self._point(start + shapes @ trial)
                if there.loglik - trial @ trial / 2 > here.loglik - amounts @ amounts / 2:
                    amounts, here = trial, there
                    break
            else:
                break
        moves = root @ (spreads.T @ (bends[:, None] * shapes[:, 1:])) * np.sqrt(here.variance)
        doubts = solve_triangular(np.linalg.cholesky(curvature[1:, 1:]), moves.T, lower=True).T
        return start + shapes @ amounts, doubts

    def freedom(self, logs: Floats) -> Floats:
        """The degrees of freedom that the curve spends on bending at each break."""
        spent = self._parts(self._point(logs))[-1].diagonal().clip(0)
        return spent if len(spent) > len(self._grid) else np.convolve(spent, [0.5, 0.5])

    def _shapes(self) -> Floats:
        spacing = np.log(self._widths / np.diff(self._shares))
        spacing -= np.diff(self._shares) @ spacing
        middles = (self._shares[1:] + self._shares[:-1]) / 2
        cosines = _COSINE_SD * np.cos(np.pi * np.outer(middles, _COSINES)) / _COSINES
        return np.column_stack([np.full(len(middles), _LEVEL_SD), _SPACING_SD * spacing, cosines])

    def _bending(self, logs: Floats) -> Floats:
        return np.exp(logs / 2)[:, None] * self._bends

    def _point(self, logs: Floats) -> _Point:
        bending = self._bending(logs)
        triangle = _triangle(np.vstack([self._data, np.pad(bending, ((0, 0), (0, 1)))]))
        squares = self._evidence.floor + triangle[-1, -1] ** 2
        prior = logs.sum() / 2
        if self._has_tied_bends:
            prior = _log_det(_triangle(bending[:, self._n_free :]))
        loglik = prior - _log_det(triangle[:-1, :-1]) - self._dof / 2 * np.log(squares)
        return _Point(float(loglik), bending, triangle, squares / self._dof)

    def _parts(self, point: _Point) -> tuple[Floats, Floats, Floats, Floats]:
        """The coefficients' root; the bends' root and mean; and what the data say of the bends.

        The bends are in units of their prior standard deviations.
        """
        root = dtrtri(point.triangle[:-1, :-1])[0]
        spreads = point.bending @ root
        prior = np.eye(len(spreads))
        if self._has_tied_bends:
            turn = np.linalg.qr(point.bending[:, self._n_free :])[0]
            prior = turn @ turn.T
        bends = spreads @ point.triangle[:-1, -1] / np.sqrt(point.variance)
        return root, spreads, bends, prior - spreads @ spreads.T

    @property
    def _has_tied_bends(self) -> bool:
        """Whether the ends leave fewer ways to bend than there are weights."""
        return len(self._bends) > self._size - self._n_free


def _triangle(matrix: Floats) -> Floats:
    return np.asarray(qr(matrix, mode="raw", check_finite=False)[1], dtype=float)


def _log_det(triangle: Floats) -> float:
    return float(np.log(np.abs(triangle.diagonal())).sum())
