"""What a fit knows about its data without holding any of it."""

from dataclasses import dataclass
from typing import Literal

from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.inputs.variables import Arguments
from splinewidgets.engine.regression.families import FAMILIES
from splinewidgets.engine.regression.families.base import Family
from splinewidgets.engine.regression.terms.formula import Formula


@dataclass(frozen=True)
class Description:
    """Names, counts and codings, shared by every model fitted to the same rows."""

    response: str
    family: str
    formula: Formula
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
    #: The level of y, or of `event`, that counts as 1, if the column held words.
    event: str | None = None
    n_events: int = 0
    slopes: bool = False
    placement: str = "rows"
    #: The option: "reml", or the multipliers that were given.
    penalty: Literal["reml"] | tuple[float, ...] | None = None
    #: Whether the knots were chosen from these rows.
    chosen: bool = False
    correlation: str | None = "auto"
    #: Whether the weights undo unequal chances of being sampled.
    sampled: bool = False
    #: The places of the levels of `by` that lie within one cluster.
    lone_levels: tuple[int, ...] = ()
    #: The names of the x that was passed, while another spline is in focus.
    home: tuple[str, ...] = ()
    #: The rising levels of a fit of quantiles. The estimate is that of the `middle` one.
    quantiles: tuple[float, ...] = ()
    #: The positions in the user's table of rows that were left out by choice.
    left_out: tuple[int, ...] = ()

    @property
    def covariates(self) -> tuple[Covariate, ...]:
        """The linear covariates, then those of `smooths` and `by`."""
        return self.formula.covariates

    @property
    def middle(self) -> float:
        """The level in the middle of the `quantiles`, or the median."""
        return self.quantiles[len(self.quantiles) // 2] if self.quantiles else 0.5

    @property
    def distribution(self) -> Family:
        """The family, before its parameters are estimated."""
        return FAMILIES[self.family].at_level(self.middle)

    @property
    def whose(self) -> str:
        """Whether the curve is a subject's or the subjects' mean, where those differ."""
        family = FAMILIES[self.family]
        if self.n_groups and not (self.fitter or family.is_squares):
            return "for a typical subject"
        return "the mean over subjects" * bool(self.n_clusters and family.is_count)

    @property
    def is_adaptive(self) -> bool:
        """Whether the data had a say in the model's form, so that textbook tests do not hold."""
        return self.chosen or self.penalty is not None or self.formula.is_shaped

    @property
    def n_dropped(self) -> int:
        return self.n_missing + self.n_weightless + len(self.left_out)

    @property
    def terms(self) -> list[str]:
        """A label for each column of the coded covariates."""
        return [term for covariate in self.covariates for term in covariate.terms]

    @property
    def is_least_squares(self) -> bool:
        """Whether the fit minimises the residual sum of squares."""
        is_plain = not (self.n_groups or self.fitter or self.correlation == "ar1")
        return FAMILIES[self.family].is_squares and is_plain
