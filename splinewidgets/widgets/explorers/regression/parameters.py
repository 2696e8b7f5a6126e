"""What can be set in the regression explorer."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, NamedTuple, Self

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import join_margins
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.points import margin_index
from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.models.base import Knots
from splinewidgets.engine.knots.reduction.path import CHOICES
from splinewidgets.engine.knots.reduction.pruning import CRITERIA, Pruning, read_pruning
from splinewidgets.engine.regression.families import FAMILIES
from splinewidgets.engine.regression.model import Smoothness
from splinewidgets.engine.regression.partial import Held, adjustable
from splinewidgets.engine.regression.placement import PLACEMENTS
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.terms.spline import SplineTerm
from splinewidgets.views.regression.models.reading import read_scale
from splinewidgets.views.regression.pictures import usual_parts
from splinewidgets.views.regression.reduction import counterpart, metrics
from splinewidgets.widgets.controls.knot_slider import check_thumbs
from splinewidgets.widgets.explorers.search.explorer import Pins

_CURVE_LAYERS = {
    "data": "Data",
    "band": "Band",
    "simultaneous": "Simultaneous band",
    "polygon": "Polygon",
}
_NET_LAYERS = {"data": "Data", "spline": "Surface", "polygon": "Net"}
EXTRAS = {
    "smooth": "Smooth",
    "residuals": "Residuals",
    "derivative": "Derivative",
    "tests": "Tests",
    "checks": "Check the model",
}
VIEWS = {"space": "3-D", "flat": "From above"}
# More rows than this would hide a surface.
_MOST_DOTS = 1000

#: A margin's ends; None stands for the range of the rows, and never for natural ones.
Domain = tuple[float, float] | None
#: A smooth that is not being tuned: its name, degree, boundary, bounds, knots and shape.
Term = tuple[str, int, str, tuple[float, float], tuple[float, ...], str | None]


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
    boundary: tuple[str, ...]
    domain: tuple[Domain, ...]
    shape: tuple[str | None, ...]
    correlation: str | None
    family: str
    quantile: tuple[float, ...]
    x_scale: tuple[str, ...]
    left_out: tuple[int, ...]
    #: In an additive model, the name of the smooth that all else here is about, and the others.
    term: str | None
    smooths: tuple[Term, ...]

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
    rule: str = "smooth"
    scale: str = "response"
    view: str = "space"
    #: The x at which a ratio is 1, unless the usual one; covariates' values; two levels' places.
    versus: float | None = None
    held: Held = ()
    contrast: tuple[int, int] = (1, 0)
    #: Whether intervals and tests allow for the search. If not, the knots were fixed in advance.
    chosen: bool = True
    #: By name, what the terms that are not being tuned had to themselves when they last were.
    waiting: tuple[tuple[str, tuple[Any, ...]], ...] = ()
    pins: Pins = ()
    #: Whether the penalty, a quantile or an outer knot is in mid-drag. The path then waits.
    sliding: bool = False


class Layout(NamedTuple):
    """What tells one fit to the same rows from another."""

    degree: tuple[int, ...]
    knots: Knots
    penalty: Smoothness
    boundary: tuple[str, ...]
    domain: tuple[Domain, ...]
    shape: tuple[str | None, ...]
    correlation: str | None
    family: str
    quantile: tuple[float, ...]
    x_scale: tuple[str, ...]
    left_out: tuple[int, ...]
    term: str | None
    smooths: tuple[Term, ...]

    @classmethod
    def of(cls, fit: Fit) -> Self:
        about, margins = fit.description, fit.margins
        return cls(
            tuple(margin.degree for margin in margins),
            knotted(fit).knots,
            about.penalty,
            tuple(margin.boundary for margin in margins),
            tuple(
                margin.bounds if margin.endless or margin.bounds != observed else None
                for margin, observed in zip(margins, about.ranges, strict=True)
            ),
            fit.shape,
            about.correlation,
            about.family,
            about.quantiles,
            fit.x_scale,
            about.left_out,
            margins[0].axis.name if about.formula.smooths else None,
            tuple(each for term in about.formula.splines for each in as_terms(term)),
        )

    @property
    def model(self) -> tuple[Any, ...]:
        """All but the basis and the penalty. Fits that agree in it can share their work."""
        return self[self._fields.index("shape") :]

    @classmethod
    def under(cls, parameters: Parameters, knots: Knots) -> Self:
        """These knots, with all else as the parameters have it."""
        return cls._make(getattr(parameters, name) for name in cls._fields)._replace(knots=knots)


def first_parameters(fit: Fit, pruning: Pruning | None = None, scale: Any = None) -> Parameters:
    """A path from `fit` that shows its start, with the usual layers for this scale."""
    layout, scale = Layout.of(fit), read_scale(fit, scale)
    pruning = pruning or read_pruning(fit, None, (), 20, "influence")
    hides_surface = len(fit.margins) > 1 and fit.n_rows > _MOST_DOTS
    shown = set(usual_parts(fit, scale)) - ({"data"} if hides_surface else set())
    if fit.shape or (scale != "ratio" and fit.by is None and len(fit.quantiles) < 2):
        shown.add("polygon")  # A figure leaves it out, but here it shows what the knots do.
    return Parameters(
        **layout._asdict(),
        step=None,
        keep=pruning.keep,
        start=layout.knots,
        start_keep=pruning.keep,
        grid=layout.knots,
        placement=fit.description.placement,
        margins=pruning.margins,
        probes=pruning.probes,
        criterion=pruning.criterion,
        metric=next(iter(metrics(fit))),
        show=tuple(name for name in layers(fit) if name in shown),
        scale=scale,
        axes=(0, 1)[: len(fit.margins)],
        at=tuple(map(_middle, fit.spline.axes, fit.ranges)),
    )


def as_terms(term: SplineTerm) -> list[Term]:
    """A spline's margins in plain values."""
    return [
        (
            each.axis.name,
            each.degree,
            each.boundary,
            each.bounds,
            tuple(each.knot_values.tolist()),
            shape,
        )
        for each, shape in zip_longest(term.margins, term.shape)
    ]


def _middle(axis: Axis, ends: tuple[float, float]) -> float:
    """A round number near the middle."""
    low, high = ends
    if axis.kind == "log" and low < high:
        return axis.rounded((low + high) / 2, (high - low) / 10)
    return round((low + high) / 2, 1 - math.floor(math.log10(high - low))) if low < high else low


def layers(fit: Fit) -> dict[str, str]:
    """The parts of the picture that can be switched on and off, with their labels."""
    if len(fit.margins) > 1:
        return _NET_LAYERS | EXTRAS
    has_levels = fit.by or any(term.by for term in fit.description.formula.splines)
    special = {
        "influence": not fit.family.is_relative,
        "difference": has_levels,
        "survival": fit.family.is_relative,
    }
    return (
        _CURVE_LAYERS | EXTRAS | {name: name.capitalize() for name, has in special.items() if has}
    )


def check(parameters: Parameters, fit: Fit) -> None:
    """Refuse what a basis or a reduction would not refuse by itself."""
    count = len(fit.margins)
    for name in (
        "degree",
        "knots",
        "boundary",
        "domain",
        "keep",
        "start",
        "start_keep",
        "grid",
        "at",
    ):
        if (value := getattr(parameters, name)) is not None and len(value) != count:
            raise ValueError(f"{name} is for {len(value)} margin(s), but the model has {count}")
    for knots in (*parameters.start, *(parameters.knots or ())):
        check_thumbs(len(knots))
    options = {"criterion": CRITERIA, "rule": CHOICES}
    for name, choices in (options | {"view": VIEWS, "placement": PLACEMENTS}).items():
        one_of(getattr(parameters, name), name, choices)
    one_of(counterpart(fit, parameters.metric), "metric", metrics(fit))
    read_scale(fit, parameters.scale)
    waiting = [*fit.terms[0], *filter(None, [fit.by])] * bool(fit.smooths)  # For another's turn.
    for name, _ in parameters.held:
        one_of(name, "Each name in held", [*adjustable(fit), *waiting])
    for layer in parameters.show:
        one_of(layer, "Each entry of show", layers(fit))
    axes = {margin_index(axis, fit.spline.axes) for axis in parameters.axes}
    if not len(axes) == len(parameters.axes) == min(count, 2):
        raise ValueError(f"axes must name {min(count, 2)} different margin(s)")
    for margin, value in zip(fit.margins, parameters.at, strict=True):
        if not (margin.ends.straight or margin.bounds[0] <= value <= margin.bounds[1]):
            raise ValueError(f"at must lie within {margin.domain_text} on {margin.axis.name}")


def refitted(fit: Fit, layout: Layout) -> Fit:
    """With another layout, which must have the same `model`."""
    if layout == Layout.of(fit):
        return fit
    margins = []
    for place, old in enumerate(fit.margins):
        degree, knots, ends = layout.degree[place], layout.knots[place], layout.boundary[place]
        bounds = layout.domain[place] or fit.ranges[place]
        margins.append(
            old.with_knots(knots)
            if (degree, ends, bounds) == (old.degree, old.boundary, old.bounds)
            else BSplineBasis(knots, degree=degree, domain=bounds, boundary=ends, axis=old.axis)
        )
    return fit.refit(join_margins(margins), penalty=layout.penalty)


def on_its_scale(parameters: Parameters) -> Parameters:
    """After a change of family, the picture is of y itself if there is no link to draw it on."""
    has_link = FAMILIES[parameters.family].link.name != "identity"
    return parameters if has_link else replace(parameters, scale="response", versus=None)


def path_start(parameters: Parameters) -> Knots:
    """The knots of the path's largest model."""
    starts = (
        tuple(knot for knot in including(start, kept) if not ends or ends[0] < knot < ends[1])
        for start, kept, ends in zip(
            parameters.start, parameters.start_keep, parameters.domain, strict=True
        )
    )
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
