"""Least squares on compressed cells, at any rank."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import qr
from scipy.linalg.lapack import dpbtrf, dpstrf, dtrtri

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
_PRODUCTS_PER_BLOCK = 32_768


@dataclass(frozen=True)
class Solution:
    """The shortest minimiser. `root @ root.T` inverts XᵀWX on all but its `null_space`."""

    coef: Floats
    root: Floats
    null_space: Floats
    rss: float


class Squares:
    """The compressed design, with a `scale` under which no column is longer than 1.

    Row i of `band` is row i of XᵀWX, from the diagonal to as far as any two columns overlap.
    """

    def __init__(self, cells: Cells, margins: Sequence[BSplineBasis]) -> None:
        values, columns = cells.on_basis(margins)
        n_basis = math.prod(margin.n_basis for margin in margins)
        covariates = cells.triangles[..., values.shape[-1] : -1]
        size = n_basis + covariates.shape[-1]
        if size > n_basis:
            values = np.concatenate([values, covariates], axis=-1)
            columns = np.hstack([columns, np.tile(np.arange(n_basis, size), (len(columns), 1))])
        self.values, self.columns, self.target = values, columns, cells.triangles[..., -1]
        self.band = _gram_band(values, columns, size)
        # B-splines share one scale, so a function that barely touches the data stays small.
        lengths = np.sqrt(self.band[:, 0])
        lengths[:n_basis] = lengths[:n_basis].max()
        self.scale = 1 / np.where(lengths > 0, lengths, 1.0)

    @cached_property
    def gram(self) -> Floats:
        """XᵀWX."""
        upper = _upper_triangle(self.band)
        gram = upper + upper.T
        np.fill_diagonal(gram, self.band[:, 0])
        return gram

    def residuals(self, coef: Floats) -> Floats:
        return self.target - (self.values @ coef[self.columns][..., None])[..., 0]

    def quadratic(self, coef: Floats) -> Quadratic:
        """The sum of squares about some coefficients, from their true residuals."""
        residuals = self.residuals(coef)
        return Quadratic(coef, float(np.sum(residuals**2)), self.correlate(residuals), self.gram)

    def correlate(self, residuals: Floats) -> Floats:
        products = residuals[:, None, :] @ self.values
        return np.bincount(self.columns.ravel(), products.ravel(), len(self.scale)).astype(float)


def solve(cells: Cells, margins: Sequence[BSplineBasis]) -> Solution:
    """Minimise the cells' sum of squares over the margins' B-splines and the covariates."""
    system = Squares(cells, margins)
    scale = system.scale[:, None]
    root, null_space = _banded_root(system), np.empty((len(scale), 0))
    if root is None:
        root, null_space = _whiten(system)
        root *= scale
    coef, residuals = np.zeros(len(root)), system.target
    # The second round corrects the first from its true residuals, which restores QR's accuracy.
    for _ in range(2):
        coef += root @ (system.correlate(residuals) @ root)
        residuals = system.residuals(coef)
    if null_space.size:
        coef -= system.scale * (null_space @ (coef / system.scale @ null_space))
    # Null directions keep the length that they have on the B-splines' own scale.
    null_space = null_space * scale / system.scale[0]
    return Solution(coef, root, null_space, float(np.sum(residuals**2)))


def _gram_band(values: Floats, columns: Ints, size: int) -> Floats:
    """Add up the cells' products, a few cells at a time so that they stay in the cache."""
    reach = int(np.ptp(columns, axis=1).max())
    band = np.zeros(size * (reach + 1))
    step = _PRODUCTS_PER_BLOCK // columns.shape[1] ** 2 + 1
    for start in range(0, len(columns), step):
        block, places = values[start : start + step], columns[start : start + step]
        first, second = places[:, :, None], places[:, None, :]
        products = (block.swapaxes(1, 2) @ block) * (first <= second)
        np.add.at(band, (first * reach + second).ravel(), products.ravel())
    return band.reshape(size, -1)


def _banded_root(system: Squares) -> Floats | None:
    """The inverse of Cholesky's triangle, unless some column is weak and so calls for pivoting."""
    factor, failed = dpbtrf(system.band.T, lower=True)
    if failed or (factor[0] * system.scale).min() ** 2 <= _STRONG_PIVOT:
        return None
    root = dtrtri(_upper_triangle(factor.T).T, lower=True, overwrite_c=True)[0].T
    # In any order of the columns, a pivot is at least the reciprocal of its column's variance.
    variances = np.einsum("ij,ij->i", root, root)
    return root if np.all(variances * _STRONG_PIVOT < system.scale**2) else None


def _upper_triangle(band: Floats) -> Floats:
    """The square matrix whose rows, from the diagonal on, are those of `band`."""
    size, width = band.shape
    # Read as rows that are one shorter, each of these starts one place further right.
    skewed = np.zeros((size, size + 1))
    skewed[:, :width] = band
    return skewed.ravel()[: size**2].reshape(size, size)


def _whiten(system: Squares) -> tuple[Floats, Floats]:
    """Directions that the scaled design maps to orthonormal columns, and those it maps to zero."""
    gram = system.gram * system.scale * system.scale[:, None]
    factor, pivots, strong, _ = dpstrf(gram, tol=_STRONG_PIVOT)
    order = pivots - 1
    root = np.zeros((len(order), strong))
    if strong:
        root[order[:strong]] = np.triu(dtrtri(factor[:strong, :strong])[0])
    if strong == len(order):
        return root, np.empty((strong, 0))
    weak = order[strong:]
    untouched = gram[weak, weak] < _RANK_TOLERANCE**2
    null_space = np.zeros((len(order), np.count_nonzero(untouched)))
    null_space[weak[untouched], np.arange(null_space.shape[1])] = 1.0
    if untouched.all():
        return root, null_space
    directions, lengths = _weak_directions(system, gram, root, weak[~untouched])
    live = lengths > _RANK_TOLERANCE
    return (
        np.hstack([root, directions[:, live] / lengths[live]]),
        np.hstack([null_space, directions[:, ~live]]),
    )


def _weak_directions(system: Squares, gram: Floats, root: Floats, weak: Ints) -> tuple[Floats, Floats]:
    """The SVD of the scaled design on what the strong columns leave of the weak ones."""
    values = system.values * system.scale[system.columns][:, None, :]
    design = banded_rows(values, system.columns[:, None, :], len(root))
    blocks = [design[i : i + _ROWS_PER_BLOCK] for i in range(0, design.shape[0], _ROWS_PER_BLOCK)]
    directions = -root @ (root.T @ gram[:, weak])
    directions[weak, np.arange(len(weak))] = 1.0
    directions = np.linalg.qr(directions)[0]
    directions -= root @ (root.T @ sum(block.T @ (block @ directions) for block in blocks))
    triangle: np.ndarray = np.zeros((len(weak), len(weak)))
    for block in blocks:
        triangle = qr(np.vstack([triangle, block @ directions]), mode="r")[0][: len(weak)]
    _, lengths, rotation = np.linalg.svd(triangle)
    return directions @ rotation.T, lengths
