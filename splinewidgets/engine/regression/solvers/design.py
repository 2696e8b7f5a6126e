"""The sparse model matrix, for the fitters that must return to the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import tensor_design
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.solvers.triangles import Columns


@dataclass(frozen=True)
class Design:
    """Rows on a basis. `problem` is their least-squares problem, and holds the centring."""

    rows: Rows
    margins: tuple[BSplineBasis, ...]
    problem: Columns
    #: Labels of the covariates' columns, for messages.
    terms: tuple[str, ...] = ()

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """The B-splines, then the centred covariates."""
        splines = tensor_design(self.margins, self.rows.x)
        if not self.rows.covariates.size:
            return splines
        centred = sparse.csr_array(self.rows.covariates - self.problem.centres[:-1])
        return sparse.csr_array(sparse.hstack([splines, centred], format="csr"))

    def linear_predictor(self, coef: Floats) -> Floats:
        """The mean on the link scale, offset included."""
        eta = self.matrix @ coef + self.problem.centres[-1]
        return eta if self.rows.offset is None else eta + self.rows.offset

    def sums_by(self, codes: Ints, multipliers: Floats) -> sparse.csr_array:
        """For each code, the sum of its rows of the matrix times their multipliers."""
        summing = sparse.csr_array((multipliers, (codes, np.arange(len(codes)))))
        return summing @ self.matrix
