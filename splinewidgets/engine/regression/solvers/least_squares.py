"""Least squares on compressed cells, at any rank."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.linalg import qr
from scipy.linalg.lapack import dpbtrf, dpbtrs, dpstrf, dtrtri

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.recurrence import banded_rows
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.regression.solvers.cells import Cells
from splinewidgets.engine.regression.solvers.triangles import few_at_a_time
from splinewidgets.engine.threads import WORTH_THREADS, one_blas_thread

# Cholesky is trusted with pivots down to here. The few weaker columns get an SVD, because the
# normal equations square the condition number and could not tell them from rounding.
_STRONG_PIVOT = 1e-8
_RANK_TOLERANCE = 1e-10
_ROWS_PER_BLOCK = 8192


@dataclass(frozen=True)
class Solution:
    """The shortest minimiser. `root @ root.T` inverts XᵀWX on all but its `null_space`."""

    coef: Floats
    #: Or a function that finds it.
    root: Floats | Callable[[], Floats]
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
    if _is_strong(system):
        factor = dpbtrf(system.band.T, lower=True)[0]
        coef, rss = _minimum(system, lambda score: dpbtrs(factor, score, lower=True)[0])
        return Solution(coef, partial(_inverse_triangle, factor.T), np.empty((len(coef), 0)), rss)
    root, null_space = _whiten(system)
    scale = system.scale
    root *= scale[:, None]
    coef, rss = _minimum(system, lambda score: root @ (score @ root))
    coef -= scale * (null_space @ (coef / scale @ null_space))
    # Null directions keep the length that they have on the B-splines' own scale.
    return Solution(coef, root, null_space * scale[:, None] / scale[0], rss)


def _minimum(system: Squares, inverse: Callable[[Floats], Floats]) -> tuple[Floats, float]:
    """The coefficients and their RSS, given a way to multiply by the inverse of XᵀWX."""
    coef, residuals = np.zeros(len(system.scale)), system.target
    # The second round corrects the first from its true residuals, which restores QR's accuracy.
    for _ in range(2):
        coef += inverse(system.correlate(residuals))
        residuals = system.residuals(coef)
    return coef, float(np.sum(residuals**2))


def _gram_band(values: Floats, columns: Ints, size: int) -> Floats:
    """The sum of the cells' products, as `Squares.band` holds it."""
    reach = int(np.ptp(columns, axis=1).max())
    band = np.zeros(size * (reach + 1))
    for few in few_at_a_time(values):
        block, places = values[few], columns[few]
        first, second = places[:, :, None], places[:, None, :]
        products = (block.swapaxes(1, 2) @ block) * (first <= second)
        np.add.at(band, (first * reach + second).ravel(), products.ravel())
    return band.reshape(size, -1)


def _is_strong(system: Squares) -> bool:
    """Whether every eigenvalue of the scaled XᵀWX is strong, and so every pivot in any order."""
    lowered = system.band.copy()
    lowered[:, 0] -= _STRONG_PIVOT / system.scale / system.scale
    return not dpbtrf(lowered.T, lower=True, overwrite_ab=True)[1]


def _inverse_triangle(band: Floats) -> Floats:
    with one_blas_thread(len(band) < WORTH_THREADS):
        return dtrtri(_upper_triangle(band).T, lower=True, overwrite_c=True)[0].T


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


def _weak_directions(
    system: Squares, gram: Floats, root: Floats, weak: Ints
) -> tuple[Floats, Floats]:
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
