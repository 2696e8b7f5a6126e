"""Least squares on compressed cells, at any rank."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr
from scipy.linalg.lapack import dpstrf, dtrtri

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.recurrence import banded_rows
from splinewidgets.engine.regression.solvers.cells import Cells
from splinewidgets.engine.regression.solvers.quadratic import Quadratic

# Cholesky is trusted with pivots down to here. The few weaker columns get an SVD, because the
# normal equations square the condition number and could not tell them from rounding.
_STRONG_PIVOT = 1e-8
_RANK_TOLERANCE = 1e-10
_ROWS_PER_BLOCK = 8192


@dataclass(frozen=True)
class Solution:
    """The shortest minimiser. `root @ root.T` inverts XᵀWX on all but its `null_space`."""

    coef: Floats
    root: Floats
    null_space: Floats
    rss: float


class Squares:
    """The compressed design, scaled so that no column is longer than 1."""

    def __init__(self, cells: Cells, margins: Sequence[BSplineBasis]) -> None:
        values, columns = cells.on_basis(margins)
        n_basis = math.prod(margin.n_basis for margin in margins)
        covariates = cells.triangles[..., values.shape[-1] : -1]
        size = n_basis + covariates.shape[-1]
        if size > n_basis:
            values = np.concatenate([values, covariates], axis=-1)
            columns = np.hstack([columns, np.tile(np.arange(n_basis, size), (len(columns), 1))])
        pairs = columns[:, :, None] * size + columns[:, None, :]
        products = values.swapaxes(1, 2) @ values
        gram = np.bincount(pairs.ravel(), products.ravel(), size**2).reshape(size, size)
        # B-splines share one scale, so a function that barely touches the data stays small.
        lengths = np.sqrt(gram.diagonal())
        lengths[:n_basis] = lengths[:n_basis].max()
        self.scale = 1 / np.where(lengths > 0, lengths, 1.0)
        self.gram = gram * self.scale * self.scale[:, None]
        self.values, self.columns = values * self.scale[columns][:, None, :], columns
        self.target = cells.triangles[..., -1]

    def residuals(self, coef: Floats) -> Floats:
        return self.target - (self.values @ coef[self.columns][..., None])[..., 0]

    def quadratic(self, coef: Floats) -> Quadratic:
        """The sum of squares about unscaled coefficients, from their true residuals."""
        residuals = self.residuals(coef / self.scale)
        gram = self.gram / self.scale / self.scale[:, None]
        score = self.correlate(residuals) / self.scale
        return Quadratic(coef, float(np.sum(residuals**2)), score, gram)

    def correlate(self, residuals: Floats) -> Floats:
        products = residuals[:, None, :] @ self.values
        return np.bincount(self.columns.ravel(), products.ravel(), len(self.scale)).astype(float)


def solve(cells: Cells, margins: Sequence[BSplineBasis]) -> Solution:
    """Minimise the cells' sum of squares over the margins' B-splines and the covariates."""
    system = Squares(cells, margins)
    root, null_space = _whiten(system)
    coef, residuals = np.zeros(len(root)), system.target
    # The second round corrects the first from its true residuals, which restores QR's accuracy.
    for _ in range(2):
        coef += root @ (system.correlate(residuals) @ root)
        residuals = system.residuals(coef)
    if null_space.size:
        coef -= null_space @ (coef @ null_space)
    scale = system.scale[:, None]
    # Null directions keep the length that they have on the B-splines' own scale.
    null_space = null_space * scale / system.scale[0]
    return Solution(coef * system.scale, root * scale, null_space, float(np.sum(residuals**2)))


def _whiten(system: Squares) -> tuple[Floats, Floats]:
    """Directions that the design maps to orthonormal columns, and those that it maps to zero."""
    factor, pivots, strong, _ = dpstrf(system.gram, tol=_STRONG_PIVOT)
    order = pivots - 1
    root = np.zeros((len(order), strong))
    if strong:
        root[order[:strong]] = np.triu(dtrtri(factor[:strong, :strong])[0])
    if strong == len(order):
        return root, np.empty((strong, 0))
    weak = order[strong:]
    untouched = system.gram[weak, weak] < _RANK_TOLERANCE**2
    null_space = np.zeros((len(order), np.count_nonzero(untouched)))
    null_space[weak[untouched], np.arange(null_space.shape[1])] = 1.0
    if untouched.all():
        return root, null_space
    directions, lengths = _weak_directions(system, root, weak[~untouched])
    live = lengths > _RANK_TOLERANCE
    return (
        np.hstack([root, directions[:, live] / lengths[live]]),
        np.hstack([null_space, directions[:, ~live]]),
    )


def _weak_directions(system: Squares, root: Floats, weak: Ints) -> tuple[Floats, Floats]:
    """The SVD of the design on what the strong columns leave of the weak ones."""
    design = banded_rows(system.values, system.columns[:, None, :], len(root))
    blocks = [design[i : i + _ROWS_PER_BLOCK] for i in range(0, design.shape[0], _ROWS_PER_BLOCK)]
    directions = -root @ (root.T @ system.gram[:, weak])
    directions[weak, np.arange(len(weak))] = 1.0
    directions = np.linalg.qr(directions)[0]
    directions -= root @ (root.T @ sum(block.T @ (block @ directions) for block in blocks))
    triangle: np.ndarray = np.zeros((len(weak), len(weak)))
    for block in blocks:
        triangle = qr(np.vstack([triangle, block @ directions]), mode="r")[0][: len(weak)]
    _, lengths, rotation = np.linalg.svd(triangle)
    return directions @ rotation.T, lengths
