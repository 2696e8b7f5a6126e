"""Least squares of complete curves on any number of splines, through banded equations.

Time and memory follow the stored values and the coefficients.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from splinewidgets.engine.arrays import Floats, Ints, Progress
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.least_squares import (
    BARELY_SEEN,
    WELL_SEEN,
    Coefficients,
    Projector,
)
from splinewidgets.engine.functional.quadrature import bsplines_of, is_large
from splinewidgets.engine.functional.storage.blocks import FullBlock, spacing_weights
from splinewidgets.engine.functional.storage.sparse import CompactBlock, SparseBlock

#: Keeps the equations solvable where a function has no samples, as a share of its mean square.
_RIDGE = 1e-14
_INVERSE_ITERATIONS = 6


def solver(gram: Any) -> Callable[[Floats], Floats]:
    """Solves with a banded positive definite matrix, whose corners periodic ends may fill."""
    return splu(sparse.csc_array(gram), permc_spec="NATURAL", diag_pivot_thresh=0).solve


class Equations:
    """The normal equations of B-splines on weighted points."""

    def __init__(self, basis: BSplineBasis, grid: Floats, weights: Floats) -> None:
        self.design = design = basis.design(grid)
        scaled = design.data * weights.repeat(np.diff(design.indptr))
        self.weighted = sparse.csr_array((scaled, design.indices, design.indptr), design.shape)
        self._exact = basis.sparse_gram() / np.ptp(basis.bounds)
        self.gram = design.T.tocsr() @ self.weighted + _RIDGE * self._exact

    def least_seen(self) -> tuple[float, Floats]:
        """As for `Projector`: how well the points see the function they see least, and that one."""
        solve = solver(self.gram)
        coef = np.random.default_rng(0).normal(size=self.gram.shape[0])
        coef /= np.sqrt(self._exact.diagonal())
        for _ in range(_INVERSE_ITERATIONS):
            coef = solve(self._exact @ coef)
            coef /= np.sqrt(coef @ self._exact @ coef)
        return float(coef @ self.gram @ coef), coef


class BandedProjector:
    """A `Projector` of complete curves on splines, with no penalty. None of them can borrow."""

    def __init__(self, basis: Basis, bsplines: BSplineBasis, grid: Floats) -> None:
        self._equations = Equations(bsplines, grid, spacing_weights(grid))
        self._basis, self._has_constants = basis, bsplines.has_constants
        seen, coef = self._equations.least_seen()
        self.visibility, self._least_seen = seen if seen >= BARELY_SEEN else 0.0, coef

    @property
    def least_seen(self) -> Floats:
        return self._converted(self._least_seen)

    def solve(self, curves: Curves, progress: Progress | None = None) -> Coefficients:
        whole = Coefficients.blank(len(curves), self._basis.n_basis)
        for rows, coef, errors in curves.store.compact_blocks().collect(self._project, progress):
            whole.coef[rows], whole.errors[rows] = self._converted(coef).T, errors
        whole.n_samples[:], whole.decided[:] = len(curves.grid), True
        return whole

    def _project(self, block: CompactBlock) -> tuple[Ints, Floats, Floats]:
        """The curves' places, a column of coefficients for each, and their errors."""
        equations, solve = self._equations, solver(self._equations.gram)
        if isinstance(block, SparseBlock):
            products = block.times(equations.weighted).T
            coef = solve(products)
            return block.rows, coef, (block.energies - np.vecdot(coef.T, products.T)).clip(0)
        assert isinstance(block, FullBlock)
        levels = (
            block.levels * self._has_constants
        )  # Left out of the equations, they cost no digits.
        values = block.values.T - levels
        coef = solve(equations.weighted.T @ values)
        return block.rows, coef + levels, block.weights @ (values - equations.design @ coef) ** 2

    def _converted(self, coef: Floats) -> Floats:
        return self._basis.from_bspline_coef(coef) if isinstance(self._basis, Splinet) else coef


def projector_for(
    curves: Curves, basis: Basis, penalty: float = 0.0, usual: Floats | None = None
) -> Projector | BandedProjector:
    """The banded one for large bases and sparse arrays, where it serves."""
    bsplines = bsplines_of(basis)
    is_wanted = is_large(basis) or curves.store.zeros
    if bsplines and is_wanted and not penalty and curves.is_complete:
        banded = BandedProjector(basis, bsplines, curves.grid)
        if is_large(basis) or banded.visibility >= WELL_SEEN:
            return banded
    return Projector(basis, curves.grid, penalty, usual)
