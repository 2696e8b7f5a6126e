"""What optimising, stability, pins, Compare and the challenge need from a model with knots."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Generic, Self, TypeVar

import numpy as np

from splinewidgets.engine.arrays import Floats, Progress
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.knots.optimize.problem import Problem
from splinewidgets.engine.knots.optimize.sites import Plan
from splinewidgets.engine.regression.result import Fit

Model = TypeVar("Model", Fit, Projection)
#: Numbers for each margin.
Knots = tuple[tuple[float, ...], ...]


def as_knots(lists: Iterable[Any]) -> Knots:
    """Numbers for each margin, as sorted tuples."""
    return tuple(tuple(np.sort(np.asarray(each, dtype=float).ravel()).tolist()) for each in lists)


class Knotted(ABC, Generic[Model]):
    """A model seen through its knots. `knotted` wraps one, which costs next to nothing.

    Attributes
    ----------
    model : Fit or Projection
    margins : tuple of BSplineBasis
    samples : tuple of ndarray
        The sorted distinct values of each margin.
    loss : float
        What a search makes small.
    loss_name : str
    has_zero : bool
        Whether a perfect model has no loss, so that losses compare as shares.
    is_quadratic : bool
        Whether `problem` is exact, and not only a likeness near the present knots.
    refit_cost : float
        The work in a refit, in the units of `Problem.step_cost`.
    unit : str
        What `resampled` draws.
    """

    model: Model
    margins: tuple[BSplineBasis, ...]
    samples: tuple[Floats, ...]
    loss: float
    loss_name: str
    has_zero = True
    is_quadratic: bool
    refit_cost: float
    unit: str

    @property
    def knots(self) -> Knots:
        """The knots as numbers."""
        return tuple(tuple(margin.knot_values.tolist()) for margin in self.margins)

    @property
    def counts(self) -> tuple[int, ...]:
        """The number of knots on each margin."""
        return tuple(len(margin.knot_values) for margin in self.margins)

    def traits(self) -> dict[str, str]:
        """What defines the model beside its knots, as text by label."""
        ends = (
            each.boundary + f" {each.domain_text}" * (each.boundary in ("periodic", "natural"))
            for each in self.margins
        )
        degrees = (str(each.degree) for each in self.margins)
        return {"Degree": " × ".join(degrees), "Ends": " × ".join(ends)}

    def even(self) -> Knots:
        """As many knots, at equal steps along each margin."""
        return as_knots(
            self.rounded(place, even_knots(margin.bounds, len(margin.knot_values)))
            for place, margin in enumerate(self.margins)
        )

    def rounded(self, place: int, knots: Floats) -> Floats:
        """Knots for one margin that its units can express: whole days, for daily data."""
        margin = self.margins[place]
        return margin.axis.snap(
            margin.axis.on_whole_days(knots, self.samples[place], margin.degree)
        )

    def in_user_units(self, knots: Knots) -> list[Any]:
        """Numbers for each margin, as the public functions take them."""
        return [each.axis.to_user(part) for each, part in zip(self.margins, knots, strict=True)]

    def moved(self, place: int, knots: Floats) -> Self | None:
        """The model with other knots on one margin, or None if the data cannot support it."""
        try:
            other = self.refit((*self.knots[:place], tuple(knots), *self.knots[place + 1 :]))
        except ValueError:
            return None
        return other if self._is_as_sound(other) else None

    def other_starts(self) -> list[Knots]:
        """Knots to try before a search, for a model whose `problem` is a poor likeness."""
        return []

    @abstractmethod
    def refit(self, knots: Knots) -> Self:
        """The same model on other knots."""

    @abstractmethod
    def resampled(self, generator: np.random.Generator) -> Self | None:
        """The model on a bootstrap sample, or None if that cannot support it."""

    @abstractmethod
    def problem(self, plan: Plan) -> Problem:
        """Least squares along one margin, with the slope of `loss`."""

    @abstractmethod
    def greedy(self, progress: Progress | None = None) -> Knots:
        """As many knots, if it finds them, by the published method. They owe nothing to these."""

    @abstractmethod
    def scores(self) -> dict[str, float]:
        """The figures by which such models compare, by label."""

    @abstractmethod
    def _is_as_sound(self, other: Self) -> bool:
        """Whether a refit is held in place by the data as well as this model is."""
