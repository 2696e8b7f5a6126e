"""The model matrix, for the solvers that must return to the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Protocol

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import tensor_design
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.solvers.blocks import Blocks
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.regression.solvers.triangles import Columns

# With fewer rows to a cell than this, a loop over the cells costs more than a sparse product.
_ROWS_WORTH_A_BLOCK = 100


class Matrix(Protocol):
    """What families and the noise ask of a model matrix X."""

    @property
    def rows(self) -> Rows: ...

    @property
    def size(self) -> int: ...

    @property
    def n_splines(self) -> int: ...

    def times(self, coef: Floats) -> Floats:
        """X times coefficients."""

    def correlate(self, values: Floats) -> Floats:
        """Xᵀ times a value per row."""

    def gram(self, weights: Floats) -> Floats:
        """XᵀWX."""

    def sums_by(self, codes: Ints, multipliers: Floats) -> sparse.csr_array:
        """For each code, the sum of its rows of X times their multipliers."""


def summing(codes: Ints, multipliers: Floats) -> sparse.csr_array:
    """The matrix that sums rows by their code, each times its multiplier."""
    return sparse.csc_array((multipliers, codes, np.arange(len(codes) + 1))).tocsr()


@dataclass(frozen=True)
class Design:
    """Rows on the spline's factors. `problem` is their least-squares problem.

    Solvers work with centred columns, which keep the digits of data far from zero. `uncentred`
    gives what users see.
    """

    rows: Rows
    margins: tuple[BSplineBasis, ...]
    problem: Columns
    #: Labels of the other columns, for messages.
    labels: Sequence[str] = ()

    @cached_property
    def n_splines(self) -> int:
        return int(np.prod([margin.n_basis for margin in self.margins]))

    @property
    def size(self) -> int:
        return self.n_splines + self.problem.covariates.shape[1]

    @cached_property
    def splines(self) -> sparse.csr_array:
        return tensor_design(self.margins, self.problem.x)

    @cached_property
    def others(self) -> Floats:
        return self.problem.covariates - self.problem.centres[:-1]

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """The B-splines, then the other columns."""
        if not self.others.size:
            return self.splines
        return sparse.csr_array(
            sparse.hstack([self.splines, sparse.csr_array(self.others)], format="csr")
        )

    def times(self, coef: Floats) -> Floats:
        of_splines, blocks = coef[: self.n_splines], self._blocks if coef.ndim == 1 else None
        product = self.splines @ of_splines if blocks is None else blocks.times(of_splines)
        return product + self.others @ coef[self.n_splines :] if self.others.size else product

    def correlate(self, values: Floats) -> Floats:
        return np.concatenate(
            [self._correlate_splines(values[:, None])[:, 0], values @ self.others]
        )

    def _correlate_splines(self, columns: Floats) -> Floats:
        return self.splines.T @ columns if self._blocks is None else self._blocks.correlate(columns)

    def linear_predictor(self, coef: Floats) -> Floats:
        """The mean on the link scale, offset included."""
        eta = self.times(coef) + self.problem.centres[-1]
        return eta if self.rows.offset is None else eta + self.rows.offset

    def sums_by(self, codes: Ints, multipliers: Floats) -> sparse.csr_array:
        return summing(codes, multipliers) @ self.matrix

    def gram(self, weights: Floats) -> Floats:
        if self._blocks is None:
            inner = (self.splines.T @ (sparse.diags_array(weights) @ self.splines)).toarray()
        else:
            inner = self._blocks.gram(weights)
        if not self.others.size:
            return inner
        weighted = weights[:, None] * self.others
        mixed = self._correlate_splines(weighted)
        return np.block([[inner, mixed], [mixed.T, self.others.T @ weighted]])

    @cached_property
    def _blocks(self) -> Blocks | None:
        is_worth_it = len(self.rows) >= _ROWS_WORTH_A_BLOCK * self.n_splines
        return Blocks(self.problem.x, self.margins) if is_worth_it else None

    def uncentred(self, estimate: Estimate) -> Estimate:
        """Move the centring into the spline, whose functions sum to one."""
        shifts, robust = -self.problem.centres[:-1], estimate.robust_root
        coef = _shifted(estimate.coef, shifts).copy()
        coef[: self.n_splines] += self.problem.centres[-1]
        return replace(
            estimate,
            coef=coef,
            root=partial(_shifted_root, estimate, shifts),
            robust_root=None if robust is None else _shifted(robust, shifts),
        )

    def centred(self, coef: Floats) -> Floats:
        """Undo `uncentred`, for coefficients."""
        coef = _shifted(coef, self.problem.centres[:-1]).copy()
        coef[: self.n_splines] -= self.problem.centres[-1]
        return coef


def _shifted(array: Floats, shifts: Floats) -> Floats:
    """Add to each of the spline's rows so much of each of the rows after them."""
    if not len(shifts):
        return array
    splines, others = np.split(array, [-len(shifts)])
    return np.concatenate([splines + shifts @ others, others])


def _shifted_root(estimate: Estimate, shifts: Floats) -> Floats:
    return _shifted(estimate.root, shifts)
