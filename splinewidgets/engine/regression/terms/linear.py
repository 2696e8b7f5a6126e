"""A covariate that enters as it is."""

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.regression.terms.base import CovariateTerm


class LinearTerm(CovariateTerm):
    """A slope, or a difference from the reference for each other level."""

    undetermined = (
        "Covariate {name} is redundant: it is constant, or it follows from the spline{others}. "
        "Remove it"
    )

    def __init__(self, covariate: Covariate) -> None:
        self.covariate = covariate

    @property
    def labels(self) -> list[str]:
        return self.covariate.terms

    def columns(self, values: Floats, extrapolate: str) -> Floats:
        return values
