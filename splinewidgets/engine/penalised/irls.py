"""Penalised IRLS with step halving, which tells a maximum of the likelihood from separation.

Each step goes to the minimum of the deviance's quadratic expansion plus the penalty (Green 1987,
Int. Stat. Rev. 55, 245–259). Estimating equations have no deviance, so their steps are kept short.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.penalised import reml
from splinewidgets.engine.penalised.coordinates import Coordinates, Minimum
from splinewidgets.engine.penalised.quadratic import Quadratic

MOST_STEPS = 150
_USUAL_STEPS = 15
_MOST_HALVINGS = 60
_FLAT_DEVIANCE = 1e-11
_MOST_FLAT_STEPS = 6
# Near a maximum, Newton's steps shrink fast. Under separation they stay near 1 as the gain fades.
_RUNAWAY_STEP = 0.1
# Under a canonical link, a Newton step this short always lowers the deviance.
_SAFE_STEP = 0.5
_FAR = 300.0
# In spans, how far an expansion is trusted where no deviance can check a step.
_LONGEST_STEP = 3.0
# With this share of its first information left, a direction is as good as separated.
_LEAST_INFORMATION = 1e-10
# Multipliers are held once they move the linear predictor so little, or after so many steps.
_SETTLED_STEP = 1e-4
_MOST_TUNING_STEPS = 30


class NoMaximumError(Exception):
    """The coefficients run off along `direction`. Without one, the steps just did not settle."""

    def __init__(self, direction: Floats | None = None) -> None:
        self.direction = direction


class Likelihood(ABC):
    """A deviance in a linear predictor `eta`. `unit` is a row's share of it."""

    is_canonical = False
    has_deviance = True
    unit = 1.0
    #: A large change in `eta`, in which steps are measured.
    span = 1.0

    @abstractmethod
    def times(self, coef: Floats) -> Floats:
        """The change in `eta` that a change in the coefficients makes."""

    def deviance(self, eta: Floats) -> float:
        """What is minimised, with the penalty."""
        raise NotImplementedError

    @abstractmethod
    def expansion(self, eta: Floats) -> Quadratic:
        """The deviance in a change of the coefficients from those that give `eta`."""

    def for_steps(self, eta: Floats) -> Quadratic | None:
        """The `expansion` with a curvature that gives better steps, if those of its own crawl."""
        return None

    def multipliers(
        self, coordinates: Coordinates, quadratic: Quadratic, eta: Floats, last: Minimum | None
    ) -> tuple[float, ...]:
        """The penalties' multipliers for one step."""
        return reml.multipliers(coordinates, quadratic)


@dataclass(frozen=True, eq=False)
class Dense(Likelihood):
    """A few dense columns. `working` gives each row's score and weight."""

    columns: Floats
    loss: Callable[[Floats], float]
    working: Callable[[Floats], tuple[Floats, Floats]]

    def times(self, coef: Floats) -> Floats:
        return self.columns @ coef

    def deviance(self, eta: Floats) -> float:
        return self.loss(eta)

    def expansion(self, eta: Floats) -> Quadratic:
        scores, weights = self.working(eta)
        gram = (self.columns.T * weights) @ self.columns
        return Quadratic(np.zeros(len(gram)), 0.0, scores @ self.columns, gram)


def irls(
    likelihood: Likelihood,
    coordinates: Coordinates,
    place: Floats,
    eta: Floats,
    tolerance: float = 1e-7,
) -> tuple[Minimum, tuple[float, ...], Floats]:
    """From a first place and its `eta`: the minimum, its multipliers, and its `eta`."""
    directions, step, best = coordinates.directions, place, None
    multipliers, flat_steps = coordinates.penalty.multipliers or (), 0
    is_tuning = coordinates.penalty.multipliers is None
    for iteration in range(MOST_STEPS):
        quadratic = likelihood.expansion(eta).along(directions, place)
        try:
            if is_tuning:
                multipliers = likelihood.multipliers(coordinates, quadratic, eta, best)
            best = coordinates.minimum(quadratic, multipliers)
            if iteration >= _USUAL_STEPS and (other := likelihood.for_steps(eta)):
                further = coordinates.minimum(other.along(directions, place), multipliers)
                best = replace(best, place=further.place, loose=further.loose)
        except np.linalg.LinAlgError:
            raise NoMaximumError(directions @ step) from None
        step = best.place - place
        change = likelihood.times(directions @ step)
        size = max(change.max(), -change.min()) / likelihood.span
        if size < tolerance or flat_steps == _MOST_FLAT_STEPS:
            _refuse_lost_direction(coordinates, quadratic)
            if size < tolerance:
                return best, multipliers, eta + change
            return replace(best, place=place), multipliers, eta
        share = 1.0
        if not likelihood.has_deviance:
            share = trusted_share(size)
        elif size > _SAFE_STEP or not likelihood.is_canonical or iteration >= _USUAL_STEPS:
            line = _Line(likelihood, best, place, eta, change)
            before = line.at(0.0)
            flat = _FLAT_DEVIANCE * (abs(before) + likelihood.unit)
            share, after = line.first_below(before + flat)
            flat_steps = flat_steps + 1 if before - after < flat else 0
            if flat_steps and size > _RUNAWAY_STEP and line.at(_FAR / size) <= before + flat:
                raise NoMaximumError(directions @ step)
        if iteration >= _USUAL_STEPS and size > _RUNAWAY_STEP:
            _refuse_lost_direction(coordinates, quadratic)
        place, eta = place + share * step, eta + share * change
        is_tuning &= size > _SETTLED_STEP and iteration < _MOST_TUNING_STEPS
    raise NoMaximumError


def trusted_share(size: float) -> float:
    """How much to take of an unchecked step that moves `eta` by so many spans."""
    return _LONGEST_STEP / max(size, _LONGEST_STEP)


@dataclass(frozen=True, eq=False)
class _Line:
    """The penalised deviance on the way from a place to the minimum of its quadratic."""

    likelihood: Likelihood
    best: Minimum
    place: Floats
    eta: Floats
    change: Floats

    def at(self, share: float) -> float:
        deviance = self.likelihood.deviance(self.eta + share * self.change)
        penalty = self.best.penalty(self.place + share * (self.best.place - self.place))
        return deviance + penalty if math.isfinite(deviance) else math.inf

    def first_below(self, ceiling: float) -> tuple[float, float]:
        """The largest halving of the step that stays under a ceiling, and the value there."""
        for share in 0.5 ** np.arange(_MOST_HALVINGS):
            if (value := self.at(share)) <= ceiling:
                break
        return float(share), value


def _refuse_lost_direction(coordinates: Coordinates, quadratic: Quadratic) -> None:
    free = slice(coordinates.n_bent, None)
    information, directions = np.linalg.eigh(quadratic.gram[free, free])
    if information.min(initial=1.0) < _LEAST_INFORMATION:
        raise NoMaximumError(coordinates.directions[:, free] @ directions[:, 0])
