"""A covariate that enters as it is."""

from dataclasses import dataclass

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.regression.terms.base import Term, Variables


@dataclass(frozen=True)
class LinearTerm(Term):
    """A slope, or a difference from the reference for each other level."""

    covariate: Covariate

    undetermined = (
        "Covariate {name} is redundant: it is constant, or it follows from the spline{others}. "
        "Remove it"
    )

    @property
    def names(self) -> tuple[str, ...]:
        return (self.covariate.name,)

    @property
    def labels(self) -> list[str]:
        return self.covariate.terms

    def columns(self, variables: Variables, extrapolate: str) -> Floats:
        return variables[self.covariate.name]
