"""Weighted least squares of every curve on one basis, block by block."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from splinewidgets.engine.arrays import Floats, Ints, Progress
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.functional.blocks import Block, Panel, spacing_weights
from splinewidgets.engine.functional.curves import Curves

#: Up to this many entries, a dense design is the faster one.
_DENSE_DESIGN_CELLS = 2**22
#: A function that the samples see this much less than the best-seen one is not determined.
_UNSEEN = 1e-13
#: Below this, the normal equations lose digits that refinement must win back.
_ILL_CONDITIONED = 1e-3


class Solution(NamedTuple):
    """Each curve's coefficients and weighted squared error.

    `visibility` is the least ratio, over the functions of the span, of the mean square on the
    curve's samples to the mean square over the domain. It is about 1 for a well-sampled curve, and
    0 when the samples leave some function undetermined; the error is still right then.
    """

    coef: Floats
    errors: Floats
    visibility: Floats


def solve(curves: Curves, basis: Basis, progress: Progress | None = None) -> Solution:
    """Project every curve from its own samples, in one pass."""
    count = len(curves)
    whole = Solution(np.empty((count, basis.n_basis)), np.empty(count), np.empty(count))
    for rows, part in curves.blocks().collect(Projector(basis, curves.grid), progress):
        for target, values in zip(whole, part, strict=True):
            target[rows] = values
    return whole


@dataclass(frozen=True)
class _Solver:
    """The normal equations of one set of samples, solved once for all curves that share it."""

    design: Any
    weighted: Any
    inverse: Floats
    spectrum: Floats
    least_seen: Floats

    @classmethod
    def of(cls, design: Any, weights: Floats, whitening: Floats) -> "_Solver":
        weighted = design * weights[:, None]
        spectrum, vectors = np.linalg.eigh(whitening.T @ ((design.T @ weighted) @ whitening))
        functions = whitening @ vectors
        seen = spectrum > _UNSEEN * spectrum[-1]
        inverse = (functions[:, seen] / spectrum[seen]) @ functions[:, seen].T
        return cls(design, weighted, inverse, spectrum * seen, functions[:, 0])

    def fit(self, values: Floats) -> tuple[Floats, Floats]:
        """Coefficients and residuals, a row per curve."""
        coef, residuals = np.zeros((len(values), len(self.inverse))), values
        for _ in range(3 if self.spectrum[0] < _ILL_CONDITIONED * self.spectrum[-1] else 1):
            coef += (residuals @ self.weighted) @ self.inverse
            residuals = coef @ self.design.T
            np.subtract(values, residuals, out=residuals)
        return coef, residuals


class Projector:
    """Projects blocks of curves that lie on `grid`."""

    def __init__(self, basis: Basis, grid: Floats) -> None:
        self._grid = grid
        design = sparse.csr_array(basis.design(grid))
        small = len(grid) * basis.n_basis <= _DENSE_DESIGN_CELLS
        self._design: Any = design.toarray() if small else design
        # On functions of unit mean square, visibility depends on the span alone.
        root = gram_root(basis) / np.sqrt(basis.bounds[1] - basis.bounds[0])
        self._whitening = linalg.solve_triangular(root, np.eye(basis.n_basis))
        self._constant = _constant(basis, root, self._design)
        self._whole_grid = _Solver.of(self._design, spacing_weights(grid), self._whitening)

    def __call__(self, block: Block) -> tuple[Ints, Solution]:
        parts = [(panel.rows, *self._project(panel)) for panel in block.panels()]
        rows, *solution = map(np.concatenate, zip(*parts, strict=True))
        return rows, Solution(*solution)

    def least_seen(self, panel: Panel) -> Floats:
        """The coefficients of the function about which a panel's samples say least."""
        return self._solver(panel).least_seen

    def _solver(self, panel: Panel) -> _Solver:
        if len(panel.positions) == len(self._grid):
            return self._whole_grid
        return _Solver.of(self._design[panel.positions], panel.weights, self._whitening)

    def _project(self, panel: Panel) -> Solution:
        solver, levels = self._solver(panel), panel.levels[:, None]
        if self._constant is None:
            coef, residuals = solver.fit(levels + panel.deviations)
        else:
            coef, residuals = solver.fit(panel.deviations)
            coef += levels * self._constant
        errors = np.square(residuals, out=residuals) @ panel.weights
        return Solution(coef, errors, np.full(len(coef), solver.spectrum[0]))


def gram_root(basis: Basis) -> Floats:
    """The upper triangle R with RᵀR the Gram matrix: R @ coef are orthonormal coordinates."""
    return linalg.cholesky(basis.gram())


def _constant(basis: Basis, root: Floats, design: Any) -> Floats | None:
    """The coefficients of the function 1, if the span holds it."""
    low, high = basis.bounds
    nearest = linalg.cho_solve((root, False), basis.integrals(low, high) / (high - low))
    for coef in (np.ones(basis.n_basis), nearest):
        if np.abs(design @ coef - 1).max() < 1e-11:
            return coef
    return None
