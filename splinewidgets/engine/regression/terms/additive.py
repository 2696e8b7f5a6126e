"""A further curve, added to the main spline."""

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.extrapolation import extended_design
from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.regression.terms.base import CovariateTerm
from splinewidgets.engine.regression.terms.roughness import roughness_root


class AdditiveTerm(CovariateTerm):
    """A curve in a covariate. The main spline holds the constant, so it is 0 at the mean."""

    undetermined = (
        "The data do not decide the curve in {name}: it has too many knots for its values, or it "
        'follows from the spline{others}. Give it fewer knots, or pass penalty="reml"'
    )

    def __init__(self, covariate: Covariate, basis: BSplineBasis) -> None:
        self.covariate, self.basis = covariate, basis
        self._kept = slice(int(basis.has_constants), None)

    @property
    def labels(self) -> list[str]:
        return [
            f"{self.covariate.name}[{place}]" for place in range(self.basis.n_basis)[self._kept]
        ]

    def columns(self, values: Floats, extrapolate: str) -> Floats:
        design, defined = extended_design([self.basis], values, 0, extrapolate)
        columns = design.toarray()
        if self.basis.has_constants:
            columns -= self.basis.design(np.array([self.covariate.mean])).toarray()
        return np.where(defined[:, None], columns[:, self._kept], np.nan)

    def penalties(self) -> list[Floats]:
        return [roughness_root(self.basis)[:, self._kept]]
