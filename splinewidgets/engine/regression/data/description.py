"""What a fit knows about its data without holding any of it."""

from dataclasses import dataclass

from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.inputs.variables import Arguments


@dataclass(frozen=True)
class Description:
    """Names, counts and codings, shared by every model fitted to the same rows."""

    response: str
    family: str
    covariates: tuple[Covariate, ...]
    n_rows: int
    #: Rows left out for a missing value, and for a weight of 0.
    n_missing: int
    n_weightless: int
    #: The least and greatest observed x of each margin, which place the probes.
    ranges: tuple[tuple[float, float], ...]
    n_groups: int
    n_clusters: int
    has_offset: bool
    #: The name of the user's own fitter, if any.
    fitter: str | None
    arguments: Arguments

    @property
    def n_dropped(self) -> int:
        return self.n_missing + self.n_weightless

    @property
    def terms(self) -> list[str]:
        """A label for each covariate coefficient."""
        return [term for covariate in self.covariates for term in covariate.terms]

    @property
    def is_least_squares(self) -> bool:
        """Whether the fit minimises the residual sum of squares."""
        return self.family == "gaussian" and not self.n_groups and self.fitter is None
