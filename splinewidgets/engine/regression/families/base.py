"""What solvers, searches and pictures may ask of a family."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import ndtr

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.links import IDENTITY, Link
from splinewidgets.engine.regression.solvers.design import Design, Matrix
from splinewidgets.engine.regression.solvers.estimate import Estimate

LEAST_VARIANCE = 1e-30


class Working(NamedTuple):
    """The slope and the curvature of the log-likelihood in each row's linear predictor."""

    scores: Floats
    weights: Floats


class RCall(NamedTuple):
    """How R fits a family: a function with its options, and the family in mgcv, if it has one.

    An option may name the family's `parameters` in braces.
    """

    function: str
    options: tuple[str, ...] = ()
    mgcv: str | None = None
    library: str | None = None
    #: Whether R's logLik is the same figure.
    has_loglik: bool = True


@dataclass(frozen=True)
class Family(ABC):
    """A likelihood for y. `eta` is the linear predictor, offset included."""

    #: The family's own parameter, or a tuple of them. `tuned` estimates it.
    theta: Any = None

    name: ClassVar[str]
    #: Its text in a menu.
    label: ClassVar[str] = ""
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
    #: Whether y counts events or successes; see `Counting`.
    is_count: ClassVar[bool] = False
    #: Whether the loss pays little heed to gross errors; see `Locating`.
    is_robust: ClassVar[bool] = False
    #: What the exponential of a difference on the link scale is called, if it means anything.
    ratio_name: ClassVar[str | None] = None
    #: For messages: the values that y may take, and what separation predicts perfectly.
    allowed: ClassVar[str]
    separated: ClassVar[str] = "the outcome"
    #: The argument of `fit` that may hold Yes or No. If it is "event", `strata` are taken too.
    outcome: ClassVar[str | None] = None
    #: The first entries of `theta`, which summaries list and criteria count.
    parameter_names: ClassVar[tuple[str, ...]] = ()
    #: About how many times as long as a logistic one a fit takes.
    effort: ClassVar[int] = 1

    @abstractmethod
    def allows(self, y: Floats) -> Bools:
        """Which values y may take."""

    def suits(self, y: Floats) -> bool:
        """Whether a menu should offer it for this y."""
        return bool(self.allows(y).all()) and not np.isin(y, (0, 1)).all()

    def at_level(self, level: float) -> Self:
        """For a family of quantiles, that of this one."""
        return self

    @property
    def parameters(self) -> dict[str, float]:
        """Those that were estimated, by name."""
        return dict(zip(self.parameter_names, np.ravel(self.theta).tolist(), strict=False))

    def unit(self, rows: Rows) -> float:
        """A large change in `eta`."""
        return 1.0

    @abstractmethod
    def deviance(self, rows: Rows, eta: Floats) -> float:
        """What a fit minimises: −2 log-likelihood, up to a constant and the scale."""

    @abstractmethod
    def loglik(self, rows: Rows, deviance: float) -> float:
        """The log-likelihood at which the rows have this deviance."""

    def loss(self, rows: Rows, deviance: float) -> float:
        """The deviance in a form that compares between fits, whatever their `theta`."""
        return deviance

    @property
    def loss_unit(self) -> float:
        """How much the `loss` rises with the deviance."""
        return 1.0

    def figures(self, rows: Rows, eta: Floats) -> tuple[float, float]:
        """The `loss` and the log-likelihood."""
        deviance = self.deviance(rows, eta)
        return self.loss(rows, deviance), self.loglik(rows, deviance)

    def optimism(self, rows: Rows, eta: Floats) -> float:
        """By how much a needless coefficient lowers −2 log-likelihood on average."""
        return 1.0

    def finished(self, design: Design, estimate: Estimate) -> Estimate:
        """What Newton's method found, with any last corrections."""
        return estimate

    def held_out_loss(self, rows: Rows, trained: Rows, predict: Callable[[Rows], Floats]) -> float:
        """The `loss` of rows that a fit to the `trained` ones did not see."""
        return self.figures(rows, predict(rows))[0]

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

    def step_weights(self, rows: Rows, eta: Floats) -> Floats | None:
        """Weights for the steps, in a family whose Fisher scoring can crawl."""
        return None

    def tail_areas(self, rows: Rows, eta: Floats, scales: Floats) -> tuple[Floats, Floats]:
        """Each row's chance of a y below its own, and of one no greater. By default, a normal's.

        `scales` multiply the variances, in a family that `has_scale`.
        """
        scores, weights = self.working(rows, eta)
        below = ndtr(scores / np.sqrt(weights * scales * rows.sampling_or_one))
        return below, below

    def working_residuals(self, rows: Rows, eta: Floats) -> Floats:
        """The residuals on the link scale."""
        return np.divide(*self.working(rows, eta))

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

    is_count = True

    @abstractmethod
    def losses(self, rows: Rows, eta: Floats) -> Floats:
        """Each row's share of the deviance, up to a constant."""

    def deviance(self, rows: Rows, eta: Floats) -> float:
        return float(self.losses(rows, eta).sum())

    def softened(self, rows: Rows) -> Rows:
        """Shrink y towards its start by 1/n, to prevent complete separation."""
        return replace(rows, y=rows.y + (self.inverse(self.start(rows)) - rows.y) / len(rows))

    def is_sampled(self, rows: Rows) -> bool:
        # Shares and rates have weights that are trials or exposures, which need not be whole.
        return is_whole(rows.y) and not is_whole(rows.weights_or_ones)


class Locating(Family):
    """A loss in y − `eta` other than its square. A smooth gives its rows their own `spreads`."""

    link = IDENTITY
    allowed = "finite numbers"
    is_robust = True

    def allows(self, y: Floats) -> Bools:
        return np.isfinite(y)

    def unit(self, rows: Rows) -> float:
        return rows.bulk

    def least_spread(self, rows: Rows) -> float:
        """That of the residuals of an exact fit."""
        return 1e-7 * rows.bulk + 1e-12 * float(np.abs(rows.y).max())

    def standardised(self, rows: Rows, eta: Floats) -> Floats:
        return (rows.y - eta) / rows.spreads_or_one

    def working_residuals(self, rows: Rows, eta: Floats) -> Floats:
        return rows.y - eta

    def about(self, rows: Rows, centre: Floats) -> Floats:
        """A linear predictor near the data, given the middle of each row's y."""
        return centre

    def start(self, rows: Rows) -> Floats:
        return self.about(rows, rows.y - rows.target + np.median(rows.target))

    def is_sampled(self, rows: Rows) -> bool:
        return not is_whole(rows.weights_or_ones)

    def dispersion(self, rows: Rows, eta: Floats, df_resid: float) -> None:
        return None


def maximised(
    function: Callable[[Floats], float], start: list[float], bounds: Sequence[tuple[float, float]]
) -> Floats:
    """The peak of a mean log-likelihood. A start that is close enough comes back unchanged."""
    options: Any = {"gtol": 1e-5, "ftol": 0, "eps": 1e-6, "maxiter": 60}
    begin = np.clip(start, *np.transpose(bounds))

    def loss(at: Floats) -> float:
        return -function(at)

    return minimize(loss, begin, bounds=bounds, options=options).x


def is_whole(values: Floats) -> bool:
    """Whether all are whole numbers, but for rounding."""
    return bool(np.all(np.abs(values - np.round(values)) <= 1e-9 * np.abs(values)))
