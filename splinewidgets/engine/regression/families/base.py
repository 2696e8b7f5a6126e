"""What solvers, searches and pictures may ask of a family."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.solvers.design import Design

LEAST_VARIANCE = 1e-30


class Working(NamedTuple):
    """The slope and the curvature of the log-likelihood in each row's linear predictor."""

    scores: Floats
    weights: Floats


@dataclass(frozen=True)
class Family(ABC):
    """A likelihood for y. `eta` is the linear predictor, offset included.

    The link is the logarithm and the variance is the mean, unless a family says otherwise.
    """

    #: The family's own parameter, if it has one. `tuned` estimates it.
    theta: float | None = None

    name: ClassVar[str]
    link_name: ClassVar[str] = "log"
    #: What the exponential of a difference on the link scale is called, if it means anything.
    ratio_name: ClassVar[str | None] = None
    #: For messages: the values that y may take, and what separation predicts perfectly.
    allowed: ClassVar[str]
    separated: ClassVar[str] = "the outcome"
    #: Whether the deviance is a sum of squares, whose variance must be estimated.
    is_squares: ClassVar[bool] = False
    #: Whether y may be Yes or No.
    takes_words: ClassVar[bool] = False
    #: Whether y is a time with `event` and `strata`. The data then decide only ratios.
    is_survival: ClassVar[bool] = False

    @abstractmethod
    def allows(self, y: Floats) -> Bools:
        """Which values y may take."""

    @abstractmethod
    def deviance(self, rows: Rows, eta: Floats) -> float:
        """What a fit minimises: −2 log-likelihood, up to a constant."""

    @abstractmethod
    def loglik(self, rows: Rows, deviance: float) -> float:
        """The log-likelihood at which the rows have this deviance."""

    def loss(self, rows: Rows, deviance: float) -> float:
        """The deviance in a form that compares between fits, whatever their `theta`."""
        return deviance

    def link(self, mean: Floats) -> Floats:
        """From the mean to the linear predictor."""
        return np.log(mean)

    def inverse(self, eta: Floats) -> Floats:
        """From the linear predictor to the mean."""
        with np.errstate(over="ignore"):
            return np.exp(eta)

    def variance(self, eta: Floats) -> Floats:
        """The variance of y in a row of weight 1."""
        return self.inverse(eta)

    def start(self, rows: Rows) -> Floats:
        """A linear predictor near the data."""
        return self.link(rows.y + 0.5)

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
        """What one step of Fisher scoring needs. As written here, the link is canonical."""
        weights, variance = rows.weights_or_ones, np.maximum(self.variance(eta), LEAST_VARIANCE)
        return Working(weights * self.residuals(rows, eta), weights * variance)

    def dispersion(self, rows: Rows, eta: Floats, spare_rows: float) -> float | None:
        """Pearson's statistic per degree of freedom, where the data can show overdispersion."""
        scores, weights = self.working(rows, eta)
        return float(np.sum(scores**2 / weights) / spare_rows) if spare_rows > 0 else None

    def information(self, design: Design, eta: Floats, working: Working) -> Floats:
        """The curvature of the log-likelihood in the coefficients."""
        return design.gram(working.weights)

    def curvature_times(self, rows: Rows, eta: Floats, working: Working, change: Floats) -> Floats:
        """How much the scores fall when the linear predictor changes a little."""
        return working.weights * change

    def subject_scores(
        self, design: Design, eta: Floats, scores: Floats, subjects: Ints
    ) -> sparse.csr_array:
        """Each subject's share of the slope in the coefficients."""
        return design.sums_by(subjects, scores)
