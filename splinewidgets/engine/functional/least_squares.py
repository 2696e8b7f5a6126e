"""Weighted least squares of every curve on one basis, block by block."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from splinewidgets.engine.arrays import Floats, Ints, Progress
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.storage.blocks import (
    CANCELLATION,
    Block,
    Panel,
    spacing_weights,
)

#: Up to this many entries the design is kept dense, which is quicker to take rows from.
_DENSE_DESIGN_CELLS = 2**22
_STRIP_POINTS = 500
#: A function that the samples see this much less than the best-seen one is not determined.
_UNSEEN = 1e-13
#: Below this, the normal equations lose digits that refinement must win back.
_ILL_CONDITIONED = 1e-3


class Coefficients(NamedTuple):
    """Each curve's coefficients and weighted squared error.

    `visibility` is the least ratio, over the functions of the span, of the mean square on the
    curve's samples to the mean square over the domain. It is about 1 for a well-sampled curve, and
    0 when the samples leave some function undetermined; the error is still right then.
    """

    coef: Floats
    errors: Floats
    visibility: Floats


def solve(curves: Curves, basis: Basis, progress: Progress | None = None) -> Coefficients:
    """Project every curve from its own samples, in one pass."""
    count = len(curves)
    whole = Coefficients(np.empty((count, basis.n_basis)), np.empty(count), np.empty(count))
    for rows, part in curves.blocks().collect(Projector(basis, curves.grid), progress):
        for target, values in zip(whole, part, strict=True):
            target[rows] = values
    return whole


class _Strip(NamedTuple):
    """A run of samples, the functions that are not zero on it, and their values."""

    samples: slice
    functions: Ints
    design: Floats
    weighted: Floats


def _strips(design: Any, weights: Floats) -> Iterator[_Strip]:
    """A banded design as small dense pieces, which multiply faster than it does whole or sparse."""
    n_points, n_basis = design.shape
    count = max(1, min(n_points // _STRIP_POINTS, n_basis // 3))
    for start, stop in pairwise(np.arange(count + 1) * n_points // count):
        piece = design[start:stop]
        functions = np.flatnonzero(abs(piece).sum(axis=0))
        values = piece[:, functions]
        values = values if isinstance(values, np.ndarray) else values.toarray()
        yield _Strip(slice(start, stop), functions, values, values * weights[start:stop, None])


class _Solver:
    """The normal equations of one set of samples, solved once for all curves that share it."""

    def __init__(self, design: Any, weights: Floats, whitening: Floats) -> None:
        self._strips, self._weights = list(_strips(design, weights)), weights
        gram = np.zeros(whitening.shape)
        for strip in self._strips:
            gram[strip.functions[:, None], strip.functions] += strip.design.T @ strip.weighted
        spectrum, vectors = np.linalg.eigh(whitening.T @ gram @ whitening)
        functions = whitening @ vectors
        seen = spectrum > _UNSEEN * spectrum[-1]
        self._inverse = (functions[:, seen] / spectrum[seen]) @ functions[:, seen].T
        self._refinements = 2 if spectrum[0] < _ILL_CONDITIONED * spectrum[-1] else 0
        self.visibility = spectrum[0] if seen[0] else 0.0
        self.least_seen = functions[:, 0]

    def fit(self, values: Floats) -> tuple[Floats, Floats]:
        """Each curve's coefficients and weighted squared error."""
        products = self._products(values[:, strip.samples] for strip in self._strips)
        coef = products @ self._inverse
        total = np.square(values) @ self._weights
        errors = total - np.vecdot(coef, products)
        if not self._refinements and (errors > CANCELLATION * total).all():
            return coef, errors
        for _ in range(self._refinements):
            coef -= self._products(self._misses(coef, values)) @ self._inverse
        errors = np.zeros(len(values))
        for strip, misses in zip(self._strips, self._misses(coef, values), strict=True):
            errors += np.square(misses, out=misses) @ self._weights[strip.samples]
        return coef, errors

    def _products(self, pieces: Iterable[Floats]) -> Floats:
        parts = [piece @ strip.weighted for piece, strip in zip(pieces, self._strips, strict=True)]
        products = np.zeros((len(parts[0]), len(self._inverse)))
        for strip, part in zip(self._strips, parts, strict=True):
            products[:, strip.functions] += part
        return products

    def _misses(self, coef: Floats, values: Floats) -> Iterator[Floats]:
        for strip in self._strips:
            fitted = coef[:, strip.functions] @ strip.design.T
            yield np.subtract(fitted, values[:, strip.samples], out=fitted)


class Projector:
    """Projects blocks of curves that lie on `grid`."""

    def __init__(self, basis: Basis, grid: Floats) -> None:
        self._grid = grid
        self._conversion: Floats | None = None
        if isinstance(basis, Splinet):  # Its B-splines have the same span and a narrower band.
            self._conversion = basis.bsplines.gram() @ basis.transform
            basis = basis.bsplines
        design = sparse.csr_array(basis.design(grid))
        small = len(grid) * basis.n_basis <= _DENSE_DESIGN_CELLS
        self._design: Any = design.toarray() if small else design
        # On functions of unit mean square, visibility depends on the span alone.
        root = gram_root(basis) / np.sqrt(basis.bounds[1] - basis.bounds[0])
        self._whitening = linalg.solve_triangular(root, np.eye(basis.n_basis))
        self._constant = _constant(basis, root, self._design)
        self._whole_grid = _Solver(self._design, spacing_weights(grid), self._whitening)

    def __call__(self, block: Block) -> tuple[Ints, Coefficients]:
        parts = [(panel.rows, *self._project(panel)) for panel in block.panels()]
        rows, *solution = map(np.concatenate, zip(*parts, strict=True))
        return rows, Coefficients(*solution)

    def least_seen(self, panel: Panel) -> Floats:
        """The coefficients of the function about which a panel's samples say least."""
        return self._converted(self._solver(panel).least_seen)

    def _solver(self, panel: Panel) -> _Solver:
        if len(panel.positions) == len(self._grid):
            return self._whole_grid
        return _Solver(self._design[panel.positions], panel.weights, self._whitening)

    def _project(self, panel: Panel) -> Coefficients:
        solver, levels = self._solver(panel), panel.levels[:, None]
        if self._constant is None:
            coef, errors = solver.fit(levels + panel.deviations)
        else:
            coef, errors = solver.fit(panel.deviations)
            coef += levels * self._constant
        return Coefficients(self._converted(coef), errors, np.full(len(coef), solver.visibility))

    def _converted(self, coef: Floats) -> Floats:
        return coef if self._conversion is None else coef @ self._conversion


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
