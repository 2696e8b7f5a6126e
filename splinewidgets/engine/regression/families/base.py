"""What solvers, searches and pictures may ask of a family."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.links import Link
from splinewidgets.engine.regression.solvers.design import Matrix

LEAST_VARIANCE = 1e-30


class Working(NamedTuple):
    """The slope and the curvature of the log-likelihood in each row's linear predictor."""

    scores: Floats
    weights: Floats


class RCall(NamedTuple):
    """How R fits a family: a function with its options, and the family in mgcv, if it has one."""

    function: str
    options: tuple[str, ...] = ()
    mgcv: str | None = None
    library: str | None = None


@dataclass(frozen=True)
class Family(ABC):
    """A likelihood for y. `eta` is the linear predictor, offset included."""

    #: The family's own parameter, if it has one. `tuned` estimates it.
    theta: float | None = None

    name: ClassVar[str]
    link: ClassVar[Link]
    r_call: ClassVar[RCall]
    #: Whether the variance of y is `variance` times a scale that must be estimated.
    has_scale: ClassVar[bool] = False
    #: Whether the link is the canonical one, under which short Newton steps need no check.
    is_canonical: ClassVar[bool] = False
    #: Whether the deviance is a sum of squares, so that rows can be compressed.
    is_squares: ClassVar[bool] = False
    #: Whether the data decide only differences in `eta`, and y is no height to draw.
    is_relative: ClassVar[bool] = False
    #: What the exponential of a difference on the link scale is called, if it means anything.
    ratio_name: ClassVar[str | None] = None
    #: For messages: the values that y may take, and what separation predicts perfectly.
    allowed: ClassVar[str]
    separated: ClassVar[str] = "the outcome"
    #: The argument of `fit` that may hold Yes or No. If it is "event", `strata` are taken too.
    outcome: ClassVar[str | None] = None

    @abstractmethod
    def allows(self, y: Floats) -> Bools:
        """Which values y may take."""

    @abstractmethod
    def deviance(self, rows: Rows, eta: Floats) -> float:
        """What a fit minimises: −2 log-likelihood, up to a constant and the scale."""

    @abstractmethod
    def loglik(self, rows: Rows, deviance: float) -> float:
        """The log-likelihood at which the rows have this deviance."""

    def loss(self, rows: Rows, deviance: float) -> float:
        """The deviance in a form that compares between fits, whatever their `theta`."""
        return deviance

    def held_out_loss(self, rows: Rows, trained: Rows, predict: Callable[[Rows], Floats]) -> float:
        """The `loss` of rows that a fit to the `trained` ones did not see."""
        return self.loss(rows, self.deviance(rows, predict(rows)))

    def inverse(self, eta: Floats) -> Floats:
        """From the linear predictor to the mean."""
        return self.link.inverse(eta)

    def variance(self, mean: Floats) -> Floats:
        """The variance of y in a row of weight 1, at a scale of 1."""
        return mean

    def start(self, rows: Rows) -> Floats:
        """A linear predictor near the data."""
        return self.link((rows.y + rows.y.mean()) / 2)

    def softened(self, rows: Rows) -> Rows:
        """The rows, changed just enough that a smooth of them has a maximum."""
        return rows

    def is_sampled(self, rows: Rows) -> bool:
        """Whether the weights cannot be what the likelihood takes them for, such as counts."""
        return False

    def tuned(self, rows: Rows, eta: Floats) -> Self:
        """The family with the best `theta` for these means."""
        return self

    def n_events(self, rows: Rows) -> float:
        """How many rows carry information, which limits how much can be estimated."""
        return len(rows)

    def residuals(self, rows: Rows, eta: Floats) -> Floats:
        """What was observed less what was expected."""
        return rows.y - self.inverse(eta)

    def working(self, rows: Rows, eta: Floats) -> Working:
        """What one step of Fisher scoring needs."""
        mean, slope = self.inverse(eta), self.link.slope(eta)
        gains = rows.weights_or_ones * slope / self.variance(mean)
        return Working(gains * (rows.y - mean), gains * slope)

    def dispersion(self, rows: Rows, eta: Floats, df_resid: float) -> float | None:
        """Pearson's statistic per degree of freedom, where the data can show overdispersion."""
        scores, weights = self.working(rows, eta)
        return float(np.sum(scores**2 / weights) / df_resid) if df_resid > 0 else None

    def information(self, design: Matrix, eta: Floats, working: Working) -> Floats:
        """The curvature of the log-likelihood in the coefficients."""
        return design.gram(working.weights)

    def curvature_times(self, rows: Rows, eta: Floats, working: Working, change: Floats) -> Floats:
        """How much the scores fall when the linear predictor changes a little."""
        return working.weights * change

    def subject_scores(
        self, design: Matrix, eta: Floats, scores: Floats, subjects: Ints
    ) -> sparse.csr_array:
        """Each subject's share of the slope in the coefficients."""
        return design.sums_by(subjects, scores)


class Counting(Family):
    """A family of events or successes, in which a weight counts rows or trials."""

    def softened(self, rows: Rows) -> Rows:
        """Shrink y towards its start by 1/n, to prevent complete separation."""
        return replace(rows, y=rows.y + (self.inverse(self.start(rows)) - rows.y) / len(rows))

    def is_sampled(self, rows: Rows) -> bool:
        # Shares and rates have weights that are trials or exposures, which need not be whole.
        return is_whole(rows.y) and not is_whole(rows.weights_or_ones)


def is_whole(values: Floats) -> bool:
    """Whether all are whole numbers, but for rounding."""
    return bool(np.all(np.abs(values - np.round(values)) <= 1e-9 * np.abs(values)))
