"""From old parameters to new. Each edit changes what it names and nothing else."""

from dataclasses import replace
from typing import Any

from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.models.base import Knots
from splinewidgets.engine.knots.models.fits import KnottedFit
from splinewidgets.engine.regression.result import Fit
from splinewidgets.views.regression.reduction import metrics
from splinewidgets.widgets.explorers.regression.parameters import Parameters, including, path_start


def swapped(values: tuple[Any, ...], place: int, value: Any) -> tuple[Any, ...]:
    """A tuple with one entry replaced."""
    return (*values[:place], value, *values[place + 1 :])


def by_hand(parameters: Parameters, knots: Knots, keep: Knots | None = None) -> Parameters:
    """Hand-placed knots, which leave the path as it is. Protection lapses with its knot."""
    pairs = zip(knots, parameters.keep if keep is None else keep, strict=True)
    keep = tuple(tuple(sorted(set(present) & set(kept))) for present, kept in pairs)
    return replace(parameters, knots=knots, step=None, keep=keep, sliding=False)


def protecting(parameters: Parameters, knots: Knots, keep: Knots) -> Parameters:
    """Protect other knots. The path heeds its own at once, hand-placed ones at the next step."""
    held = by_hand(parameters, knots, keep)
    pairs = zip(held.keep, path_start(held), strict=True)
    return _heeding(held) if all(set(kept) <= set(each) for kept, each in pairs) else held


def at_step(parameters: Parameters, step: int) -> Parameters:
    """The model on the path that has so many reducible knots, beside the protected ones."""
    step = whole_number(step, "step", least=-(2**31))
    return replace(_heeding(parameters), knots=None, step=step, sliding=False)


def at_count(parameters: Parameters, fit: Fit, count: int) -> Parameters:
    """The model on the path that is nearest to having `count` knots in all."""
    parameters, fixed, fewest = _heeding(parameters), 0, 0
    start = path_start(parameters)
    for place, (knots, kept) in enumerate(zip(start, parameters.start_keep, strict=True)):
        held = sum(knot in kept or place not in parameters.margins for knot in knots)
        fixed, fewest = fixed + held, fewest + max(held, fit.margins[place].min_knots)
    return at_step(parameters, min(max(count, fewest), sum(map(len, start))) - fixed)


def suggesting(parameters: Parameters, fit: Fit, rule: str) -> Parameters:
    """Suggest by another rule. The held-out error comes and goes with cross-validation."""
    if rule == "cv":
        return replace(parameters, rule=rule, metric="cv")
    is_left_over = parameters.rule == parameters.metric == "cv"
    metric = next(iter(metrics(fit))) if is_left_over else parameters.metric
    return replace(parameters, rule=rule, metric=metric)


def reduced_from(parameters: Parameters, knots: Knots) -> Parameters:
    """Start the path at these knots."""
    return _heeding(replace(by_hand(parameters, knots), start=knots))


def placed(fit: Fit, place: int, count: int, placement: str) -> tuple[float, ...]:
    """The knots that `n_knots=count` gives one margin."""
    model = KnottedFit(fit)
    return tuple(model.rounded(place, model.placed(place, count, placement)).tolist())


def placing(parameters: Parameters, fit: Fit, placement: str) -> Parameters:
    """Place the start's knots in another way, and leave those on screen."""
    start = tuple(placed(fit, at, len(old), placement) for at, old in enumerate(parameters.start))
    return replace(parameters, placement=placement, start=start, grid=start)


def started(parameters: Parameters, start: Knots) -> Parameters:
    """Start the path at other knots than those on screen."""
    grid = max(parameters.grid, start, key=lambda knots: sum(map(len, knots)))
    return replace(parameters, start=start, grid=grid)


def restarted(parameters: Parameters, fit: Fit, counts: dict[int, int]) -> Parameters:
    """Start some margins from so many knots, and show those. `fit` is the model on screen."""
    knots = knotted(fit).knots
    parameters = _heeding(by_hand(parameters, knots))
    start, grid = parameters.start, parameters.grid
    for place, count in counts.items():
        new = placed(fit, place, count, parameters.placement)
        start, grid = swapped(start, place, new), swapped(grid, place, new)
        knots = swapped(knots, place, including(new, parameters.start_keep[place]))
    return replace(parameters, knots=knots, start=start, grid=grid)


def _heeding(parameters: Parameters) -> Parameters:
    """Let the path keep the knots that are protected on screen, stacked as they are there."""
    if parameters.knots is None:
        return parameters
    pairs = zip(parameters.knots, parameters.keep, strict=True)
    kept = tuple(tuple(knot for knot in knots if knot in keep) for knots, keep in pairs)
    return replace(parameters, start_keep=kept)
