"""What can be set in the regression explorer."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, Self

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import join_margins
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.inputs.points import margin_index
from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.models.base import Knots
from splinewidgets.engine.knots.reduction.path import CHOICES
from splinewidgets.engine.knots.reduction.pruning import CRITERIA
from splinewidgets.engine.regression.model import Smoothness
from splinewidgets.engine.regression.placement import PLACEMENTS
from splinewidgets.engine.regression.result import Fit
from splinewidgets.views.regression.reduction import metrics
from splinewidgets.widgets.controls.knot_slider import check_thumbs
from splinewidgets.widgets.explorers.search.explorer import Pins

_CURVE_LAYERS = {"data": "Data", "band": "Band", "polygon": "Polygon"}
_NET_LAYERS = {"data": "Data", "spline": "Surface", "polygon": "Net"}
EXTRAS = {"smooth": "Smooth", "residuals": "Residuals", "derivative": "Derivative"}
SCALES = {"response": "Response", "link": "Link"}
VIEWS = {"space": "3-D", "flat": "From above"}


@dataclass(frozen=True)
class Parameters:
    """Coordinates are plain numbers, and tuples have an entry per margin."""

    # The model on screen: hand-placed `knots` if any, else a step of the path, else the suggestion.
    degree: tuple[int, ...]
    knots: Knots | None
    step: int | None
    keep: Knots
    #: None, "reml", or a multiplier for each margin and further smooth.
    penalty: Smoothness

    # The path, which begins with the knots of `start` and of `start_keep`, and keeps the latter.
    # `grid` is the last start that was not taken from the screen, for Compare's greedy rival.
    start: Knots
    start_keep: Knots
    grid: Knots
    placement: str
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
    view: str = "space"
    pins: Pins = ()
    #: Whether the penalty is in mid-drag. The path then waits, as it takes many fits.
    sliding: bool = False


class Layout(NamedTuple):
    """What tells one fit to the same rows from another."""

    degree: tuple[int, ...]
    knots: Knots
    penalty: Smoothness

    @classmethod
    def of(cls, fit: Fit) -> Self:
        return cls(
            tuple(margin.degree for margin in fit.margins),
            knotted(fit).knots,
            fit._core.description.penalty,
        )

    @classmethod
    def under(cls, parameters: Parameters, knots: Knots) -> Self:
        """These knots, with all else as the parameters have it."""
        return cls(parameters.degree, knots, parameters.penalty)


def layers(fit: Fit) -> dict[str, str]:
    """The parts of the picture that can be switched on and off, with their labels."""
    return (_CURVE_LAYERS if len(fit.margins) == 1 else _NET_LAYERS) | EXTRAS


def check(parameters: Parameters, fit: Fit) -> None:
    """Refuse what a basis or a reduction would not refuse by itself."""
    count = len(fit.margins)
    for name in ("degree", "knots", "keep", "start", "start_keep", "grid", "at"):
        if (value := getattr(parameters, name)) is not None and len(value) != count:
            raise ValueError(f"{name} is for {len(value)} margin(s), but the model has {count}")
    for knots in (*parameters.start, *(parameters.knots or ())):
        check_thumbs(len(knots))
    options = {"criterion": CRITERIA, "metric": metrics(fit), "rule": CHOICES, "scale": SCALES}
    for name, choices in (options | {"view": VIEWS, "placement": PLACEMENTS}).items():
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
    """The same model with another layout."""
    if layout == Layout.of(fit):
        return fit
    margins = [
        BSplineBasis(knots, degree=degree, domain=old.bounds, boundary=old.boundary, axis=old.axis)
        if degree != old.degree
        else old.with_knots(knots)
        for old, degree, knots in zip(fit.margins, layout.degree, layout.knots, strict=True)
    ]
    return fit.refit(join_margins(margins), penalty=layout.penalty)


def path_start(parameters: Parameters) -> Knots:
    """The knots of the path's largest model."""
    starts = map(including, parameters.start, parameters.start_keep)
    # A lower degree allows fewer knots in one place.
    return tuple(
        tuple(
            knot for at, knot in enumerate(knots) if at <= degree or knot != knots[at - degree - 1]
        )
        for degree, knots in zip(parameters.degree, starts, strict=True)
    )


def including(knots: tuple[float, ...], others: tuple[float, ...]) -> tuple[float, ...]:
    """The knots of both, each as often as in the one that repeats it more."""
    return tuple(sorted((Counter(knots) | Counter(others)).elements()))
