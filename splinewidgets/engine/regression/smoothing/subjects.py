"""What rows of one subject do to a smooth: they are less evidence, and widen its intervals."""

import math

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.regression.smoothing.grid import Grid
from splinewidgets.engine.regression.solvers.design import Design

_MOST_LEVERAGE = 0.75
_LEAST_LENGTH = 1e-5


class Subjects:
    """Each subject's sum of scores, enlarged by what fitting has taken out of it."""

    def __init__(
        self, design: Design, grid: Grid, codes: Ints, scores: Floats, weights: Floats, edf: float
    ) -> None:
        # Waves of rising frequency stand for the directions in which the curve is fitted.
        shares, count = np.interp(grid.nodes, grid.unit, grid.shares), math.ceil(edf)
        waves = np.cos(np.pi * np.outer(shares, np.arange(2, count + 3)))
        self._waves = grid.through(np.column_stack([np.ones(len(shares)), grid.nodes, waves]))
        self._size = design.n_splines
        others = np.eye(design.size - self._size)
        fitted = sparse.block_diag([self._waves[:, : max(count, 2)], others]).toarray()
        fitted = _orthonormal(fitted, design.gram(weights))
        means = design.sums_by(codes, weights) @ fitted
        leverages = np.sum(means**2, axis=1) / np.bincount(codes, weights)
        scales = (1 - leverages.clip(max=_MOST_LEVERAGE)) ** -0.5
        sums = design.sums_by(codes, scores * scales[codes])
        self._products = (sums.T @ sums).toarray()
        #: The degrees of freedom of intervals.
        self.df = max(len(leverages) - float(leverages.sum()), 1.0)

    def design_effect(self, gram: Floats) -> float:
        """The scores' variance per unit of information, in the directions that bend the curve."""
        size = self._size
        directions = _orthonormal(self._waves, gram[:size, :size])
        bends = directions[:, 2:] if directions.shape[1] > 2 else directions
        return float(np.mean(np.sum(bends * (self._products[:size, :size] @ bends), axis=0)))

    def robust(self, root: Floats, gram: Floats, variance: float) -> Floats:
        """A posterior's root with the subjects' own variance in place of the model's.

        The posterior covariance over `variance` is how the mean answers to the scores, which gives
        the sandwich. What the covariance holds beyond the noise allows for bias, and stays.
        """
        answers, turn = np.linalg.eigh(root.T @ gram @ root / variance)
        root = root @ turn
        scaled = root / np.maximum(answers, 1) / variance
        middle = scaled.T @ self._products @ scaled
        middle += np.diag(1 - answers / np.maximum(answers, 1) ** 2)
        values, vectors = np.linalg.eigh(middle)
        return root @ (vectors * np.sqrt(values.clip(0)))


def _orthonormal(directions: Floats, gram: Floats) -> Floats:
    """Gram and Schmidt's directions under a Gram matrix, less those that add nothing."""
    kept = directions[:, :0]
    for direction in directions.T:
        rest = direction - kept @ (direction @ gram @ kept)
        square = rest @ gram @ rest
        if square > _LEAST_LENGTH**2 * abs(direction @ gram @ direction):
            kept = np.column_stack([kept, rest / math.sqrt(square)])
    return kept
