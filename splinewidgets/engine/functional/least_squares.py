"""Weighted least squares of every curve on one basis, from its own samples, block by block."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Bools, Floats, Ints, Progress
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.penalty import penalty_eigenbasis
from splinewidgets.engine.functional.quadrature import check_dense, nearest_constant, unit_functions
from splinewidgets.engine.functional.storage.blocks import (
    CANCELLATION,
    Block,
    FullBlock,
    GappedBlock,
    RaggedBlock,
    batches,
    spacing_weights,
)

#: Up to this many entries the design is kept dense, which multiplies faster.
_DENSE_DESIGN_CELLS = 2**22
_STRIP_POINTS = 500
#: A function that the samples see this much less than the best-seen one is not determined.
_UNSEEN = 1e-13
#: Below this, the normal equations lose digits that refinement must win back.
_ILL_CONDITIONED = 1e-3
#: Below this visibility, a function can be thirty times larger off a grid than on it.
BARELY_SEEN = 1e-3
#: A curve decides its coefficients if it sees every function this well, beside a complete curve,
WELL_SEEN = 0.1
#: and has this share of the grid, or else so many samples per function.
_MOST_OF_THE_GRID, _SAMPLES_PER_FUNCTION = 0.65, 4


class Coefficients(NamedTuple):
    """Each curve's coefficients and weighted squared error, from its own samples alone.

    Where those do not decide them, the first two mean nothing, save the error of a complete curve.
    """

    coef: Floats
    errors: Floats
    n_samples: Ints
    decided: Bools

    @classmethod
    def blank(cls, count: int, n_basis: int) -> "Coefficients":
        errors, decided = np.full(count, np.nan), np.zeros(count, dtype=bool)
        return cls(np.zeros((count, n_basis)), errors, np.zeros(count, dtype=np.intp), decided)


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
    """The normal equations of one grid, solved once for all curves that have every sample of it.

    `functions` are orthogonal over the domain, and each is penalised by its `stiffness`.
    `visibility` is the least ratio, over their span, of a function's mean square on the grid to
    that over the domain. It is about 1 on a fine grid, and 0 if some function is undetermined.
    """

    def __init__(self, design: Any, grid: Floats, functions: Floats, stiffness: Floats) -> None:
        self._weights = spacing_weights(grid)
        self._strips = list(_strips(design, self._weights))
        gram = np.zeros(functions.shape)
        for strip in self._strips:
            gram[strip.functions[:, None], strip.functions] += strip.design.T @ strip.weighted
        self.system = functions.T @ gram @ functions + np.diag(stiffness / len(grid))
        spectrum, vectors = np.linalg.eigh(self.system)
        seen = spectrum > _UNSEEN * spectrum[-1]
        #: Turns `system` into the identity.
        self.whitening = vectors[:, seen] / np.sqrt(spectrum[seen])
        self._inverse = (root := functions @ self.whitening) @ root.T
        self._refinements = 2 if spectrum[0] < _ILL_CONDITIONED * spectrum[-1] else 0
        self._is_penalised = stiffness.any()
        self.visibility = spectrum[0] if seen[0] else 0.0
        self.least_seen = functions @ vectors[:, 0]

    def fit(self, values: Floats) -> tuple[Floats, Floats]:
        """Each curve's coefficients and weighted squared error."""
        products = self._products(values[:, strip.samples] for strip in self._strips)
        coef = products @ self._inverse
        total = np.square(values) @ self._weights
        errors = total - np.vecdot(coef, products)
        if not (self._refinements or self._is_penalised or (errors <= CANCELLATION * total).any()):
            return coef, errors
        for _ in range(0 if self._is_penalised else self._refinements):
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
    """Projects curves that lie on `grid`, and says which decide their own coefficients.

    They are held against a complete curve on the grid `usual`, which is by default the same.
    """

    def __init__(
        self, basis: Basis, grid: Floats, penalty: float = 0.0, usual: Floats | None = None
    ) -> None:
        check_dense(basis)
        self._conversion: Floats | None = None
        if isinstance(basis, Splinet):  # Its B-splines have the same span and a narrower band.
            self._conversion = basis.bsplines.gram() @ basis.transform
            basis = basis.bsplines
        design = sparse.csr_array(basis.design(grid))
        small = len(grid) * basis.n_basis <= _DENSE_DESIGN_CELLS
        self._design: Any = design.toarray() if small else design
        self._bands = _bands(design)
        self._constant = _constant(basis, self._design)
        n_usual = len(grid if usual is None else usual)
        self._enough = min(_MOST_OF_THE_GRID * n_usual, _SAMPLES_PER_FUNCTION * basis.n_basis)
        self._functions, self._stiffness = scaled_functions(basis, penalty, n_usual)
        self._own = self._usual = _Solver(self._design, grid, self._functions, self._stiffness)
        if usual is not None:
            self._usual = _Solver(basis.design(usual), usual, self._functions, self._stiffness)
        self._complete_decide = len(grid) >= self._enough and self._see_well(self._own.system)

    @property
    def visibility(self) -> float:
        """How well the grid sees the function that it sees least, from 0 to about 1."""
        return self._own.visibility

    @property
    def least_seen(self) -> Floats:
        """The coefficients of that function."""
        return self._converted(self._own.least_seen)

    def solve(self, curves: Curves, progress: Progress | None = None) -> Coefficients:
        """Project every curve, in one pass."""
        whole = Coefficients.blank(len(curves), len(self._functions))
        for rows, part in curves.blocks().collect(self._project, progress):
            for target, values in zip(whole, part, strict=True):
                target[rows] = values
        whole.decided[:] &= self._usual.visibility >= BARELY_SEEN
        return whole

    def _project(self, block: Block) -> tuple[Ints, Coefficients]:
        # A level costs no digits if it is left out of the equations.
        levels = block.levels if self._constant is None else np.zeros(len(block.rows))
        if isinstance(block, FullBlock):
            values = block.values if self._constant is None else block.deviations
            count, n_points = values.shape
            part = Coefficients(
                *self._own.fit(values),
                np.full(count, n_points),
                np.full(count, self._complete_decide),
            )
        else:
            part = self._incomplete(block, levels)
        coef = part.coef
        if self._constant is not None:
            coef += block.levels[:, None] * self._constant
        return block.rows, part._replace(coef=self._converted(coef))

    def _incomplete(self, block: GappedBlock | RaggedBlock, levels: Floats) -> Coefficients:
        n_points, n_basis = self._design.shape
        part = Coefficients.blank(len(block.rows), n_basis)
        part.n_samples[:] = block.n_samples
        candidates = np.flatnonzero(part.n_samples >= self._enough)
        if not len(candidates):
            return part
        weights, weighted = block.matrices(n_points, levels)
        whitened = self._functions @ self._usual.whitening
        for rows in batches(candidates, n_basis**2):
            # Curves that lack the same samples share their equations.
            firsts, kinds = block.patterns(rows)
            systems = self._functions.T @ self._grams(weights[firsts]) @ self._functions
            systems += np.diag(self._stiffness) / part.n_samples[firsts, None, None]
            well = self._see_well(systems)
            systems = self._usual.whitening.T @ systems[well] @ self._usual.whitening
            rows, kinds = rows[well[kinds]], (np.cumsum(well) - 1)[kinds[well[kinds]]]
            products = weighted[rows] @ self._design @ whitened
            part.coef[rows] = (
                np.vecdot(np.linalg.inv(systems)[kinds], products[:, None]) @ whitened.T
            )
            part.decided[rows] = True
        errors = block.errors(self._design, part.coef, levels)
        return part._replace(errors=np.where(part.decided, errors, np.nan))

    def _grams(self, weights: Any) -> Floats:
        """The Gram matrix under each row of weights, a diagonal at a time."""
        size = self._design.shape[1]
        grams = np.zeros((weights.shape[0], size, size))
        for band in self._bands:
            sums = weights @ (self._design[:, : size - band] * self._design[:, band:])
            places = np.arange(size - band)
            grams[:, places, places + band] = (
                sums if isinstance(sums, np.ndarray) else sums.toarray()
            )
            grams[:, places + band, places] = grams[:, places, places + band]
        return grams

    def _see_well(self, systems: Floats) -> Any:
        whitening = self._usual.whitening
        return np.linalg.eigvalsh(whitening.T @ systems @ whitening)[..., 0] >= WELL_SEEN

    def _converted(self, coef: Floats) -> Floats:
        return coef if self._conversion is None else coef @ self._conversion


def scaled_functions(basis: Basis, penalty: float, n_samples: int) -> tuple[Floats, Floats]:
    """Functions whose mean square and penalty per sample add up to one, and each's penalty."""
    if not penalty:
        return unit_functions(basis), np.zeros(basis.n_basis)
    functions, roughness = penalty_eigenbasis(basis)
    sizes = 1 + penalty * roughness / n_samples
    return functions / np.sqrt(sizes), penalty * roughness / sizes


def _bands(design: sparse.csr_array) -> Ints:
    """How far apart two functions can be that meet at a sample."""
    if 2 * design.nnz > design.shape[0] * design.shape[1]:
        return np.arange(design.shape[1])
    return np.unique(np.abs(np.subtract(*(abs(design).T @ abs(design)).nonzero())))


def _constant(basis: Basis, design: Any) -> Floats | None:
    """The coefficients of the function 1, if the span holds it."""
    for coef in (np.ones(basis.n_basis), nearest_constant(basis)):
        if np.abs(design @ coef - 1).max() < 1e-11:
            return coef
    return None
