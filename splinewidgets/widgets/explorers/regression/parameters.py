"""What can be set in the regression explorer, and the edits that set it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import join_margins
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.inputs.points import margin_index
from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.models.base import Knots, as_knots
from splinewidgets.engine.knots.reduction.path import CHOICES
from splinewidgets.engine.knots.reduction.pruning import CRITERIA
from splinewidgets.engine.regression.result import Fit
from splinewidgets.views.regression.reduction import metrics
from splinewidgets.widgets.controls.knot_slider import check_thumbs
from splinewidgets.widgets.explorers.search.explorer import Pins

_CURVE_LAYERS = {"data": "Data", "band": "Band", "polygon": "Polygon"}
_NET_LAYERS = {"data": "Data", "spline": "Surface", "polygon": "Net"}
EXTRAS = {"residuals": "Residuals", "derivative": "Derivative"}
SCALES = {"response": "Response", "link": "Link"}


@dataclass(frozen=True)
class Parameters:
    """Coordinates are plain numbers, and tuples have an entry per margin."""

    # The model on screen: hand-placed `knots` if any, else a step of the path, else the suggestion.
    degree: tuple[int, ...]
    knots: Knots | None
    step: int | None
    keep: Knots

    # The path.
    start: Knots
    start_keep: Knots
    margins: tuple[int, ...]
    probes: int | Knots
    criterion: str

    # The pictures. The slice runs along the first of `axes`, with other margins held `at` values.
    metric: str
    show: tuple[str, ...]
    axes: tuple[int, ...]
    at: tuple[float, ...]
    rule: str = "elbow"
    scale: str = "response"
    pins: Pins = ()


class Layout(NamedTuple):
    """What tells one fit to the same rows from another."""

    degree: tuple[int, ...]
    knots: Knots

    @classmethod
    def of(cls, fit: Fit) -> Self:
        return cls(tuple(margin.degree for margin in fit.margins), knotted(fit).knots)


def layers(fit: Fit) -> dict[str, str]:
    """The parts of the picture that can be switched on and off, with their labels."""
    return (_CURVE_LAYERS if len(fit.margins) == 1 else _NET_LAYERS) | EXTRAS


def check(parameters: Parameters, fit: Fit) -> None:
    """Refuse what a basis or a reduction would not refuse by itself."""
    count = len(fit.margins)
    for name in ("degree", "knots", "keep", "start", "start_keep", "at"):
        if (value := getattr(parameters, name)) is not None and len(value) != count:
            raise ValueError(f"{name} is for {len(value)} margin(s), but the model has {count}")
    for knots in (*parameters.start, *(parameters.knots or ())):
        check_thumbs(len(knots))
    options = {"criterion": CRITERIA, "metric": metrics(fit), "rule": CHOICES, "scale": SCALES}
    for name, choices in options.items():
        one_of(getattr(parameters, name), name, choices)
    for layer in parameters.show:
        one_of(layer, "Each entry of show", layers(fit))
    axes = {margin_index(axis, fit.spline.axes) for axis in parameters.axes}
    if not len(axes) == len(parameters.axes) == min(count, 2):
        raise ValueError(f"axes must name {min(count, 2)} different margin(s)")
    for margin, value in zip(fit.margins, parameters.at, strict=True):
        if not margin.bounds[0] <= value <= margin.bounds[1]:
            raise ValueError(f"at must lie within {margin.domain_text} on {margin.axis.name}")


def refitted(fit: Fit, layout: Layout) -> Fit:
    """The same model with other degrees and knots."""
    if layout == Layout.of(fit):
        return fit
    margins = [
        BSplineBasis(knots, degree=degree, domain=old.bounds, boundary=old.boundary, axis=old.axis)
        if degree != old.degree
        else old.with_knots(knots)
        for old, degree, knots in zip(fit.margins, *layout, strict=True)
    ]
    return fit.refit(join_margins(margins))


def swapped(values: tuple[Any, ...], place: int, value: Any) -> tuple[Any, ...]:
    """A tuple with one entry replaced."""
    return (*values[:place], value, *values[place + 1 :])


def by_hand(parameters: Parameters, knots: Knots, keep: Knots | None = None) -> Parameters:
    """Hand-placed knots. Protection lapses with its knot."""
    pairs = zip(knots, parameters.keep if keep is None else keep, strict=True)
    keep = tuple(tuple(sorted(set(present) & set(kept))) for present, kept in pairs)
    return replace(parameters, knots=knots, step=None, keep=keep)


def at_step(parameters: Parameters, step: int) -> Parameters:
    """The model on the path that has so many reducible knots."""
    step = whole_number(step, "step", least=-(2**31))
    return replace(parameters, knots=None, step=step, keep=parameters.start_keep)


def suggesting(parameters: Parameters, fit: Fit, rule: str) -> Parameters:
    """Suggest by another rule. The held-out error comes and goes with cross-validation."""
    if rule == "cv":
        return replace(parameters, rule=rule, metric="cv")
    is_left_over = parameters.rule == parameters.metric == "cv"
    metric = next(iter(metrics(fit))) if is_left_over else parameters.metric
    return replace(parameters, rule=rule, metric=metric)


def protecting(parameters: Parameters, knots: Knots, keep: Knots) -> Parameters:
    """Protect other knots. The path must then keep them, so it starts here if it lacks any."""
    held = by_hand(parameters, knots, keep)
    has_all = all(set(kept) <= set(each) for kept, each in zip(held.keep, held.start, strict=True))
    return replace(held, start=held.start if has_all else knots, start_keep=held.keep)


def reduced_from(parameters: Parameters, knots: Knots) -> Parameters:
    """Start the path at these knots."""
    return replace(by_hand(parameters, knots), start=knots, start_keep=parameters.keep)


def restarted(parameters: Parameters, fit: Fit, counts: dict[int, int]) -> Parameters:
    """Start some margins from so many quantile knots beside the protected ones, and show that."""
    start = list(parameters.start)
    for place, count in counts.items():
        quantiles = fit.margins[place].axis.snap(fit._core.quantile_knots(place, count))
        start[place] = tuple(quantiles)
    return reduced_from(parameters, as_knots(map(_including, start, parameters.keep)))


def _including(knots: tuple[float, ...], kept: tuple[float, ...]) -> Any:
    return np.append(knots, np.setdiff1d(kept, knots))
