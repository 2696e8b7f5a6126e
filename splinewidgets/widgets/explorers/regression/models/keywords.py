"""The keywords for the ends, the shape and the way that a model is read."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from splinewidgets.engine.bases.basis import read_domain
from splinewidgets.engine.bases.ends import BOUNDARIES
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.inputs.points import per_margin
from splinewidgets.engine.regression.placement import place_basis
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.terms.shapes import read_shapes
from splinewidgets.views.regression.models import reading
from splinewidgets.widgets.explorers.core.settings import per_margin_option
from splinewidgets.widgets.explorers.regression.edits import by_hand, swapped
from splinewidgets.widgets.explorers.regression.models.terms import smooths_option
from splinewidgets.widgets.explorers.regression.parameters import Layout, Parameters

OF_FORM = ("boundary", "domain", "shape", "term", "smooths")
OF_READING = ("versus", "held", "contrast")
#: The ends that can be exchanged on screen. The others settle how the rows were read.
ENDS = {"free": "Free", "natural": "Natural"}


def with_ends(parameters: Parameters, fit: Fit, place: int, boundary: str) -> Parameters:
    """Other ends on one margin. Natural ones start at the domain; free ones span the rows."""
    old = parameters.boundary[place]
    if one_of(boundary, "boundary", BOUNDARIES) == old:
        return parameters
    if not {old, boundary} <= ENDS.keys():
        raise ValueError(
            f"Only free and natural ends can be exchanged here; for {boundary} ones, open the "
            f'explorer with boundary="{boundary}"'
        )
    ends = fit.margins[place].bounds if boundary == "natural" else None
    return replace(
        by_hand(parameters, parameters.knots or Layout.of(fit).knots),
        boundary=swapped(parameters.boundary, place, boundary),
        domain=swapped(parameters.domain, place, ends),
    )


def with_outer_knots(parameters: Parameters, place: int, ends: tuple[float, float]) -> Parameters:
    """Move natural ends. The path leaves out the starting knots that fall beyond them."""
    kept = tuple(knot for knot in parameters.start_keep[place] if ends[0] < knot < ends[1])
    return replace(
        parameters,
        domain=swapped(parameters.domain, place, ends),
        start_keep=swapped(parameters.start_keep, place, kept),
    )


def reformed(parameters: Parameters, fit: Fit, changes: Mapping[str, Any]) -> Parameters:
    """The parameters after the keywords `boundary`, `domain` and `shape`."""
    count = len(fit.margins)
    if changes.keys() & {"domain", "shape"}:
        parameters = by_hand(parameters, Layout.of(fit).knots)
    if "shape" in changes:
        parameters = replace(parameters, shape=read_shapes(changes["shape"], fit.margins))
    for place, boundary in enumerate(per_margin(changes.get("boundary"), count, "boundary")):
        if "boundary" in changes:
            parameters = with_ends(parameters, fit, place, boundary)
    for place, ends in _domains(parameters, fit, changes).items():
        if parameters.boundary[place] == "natural":
            parameters = with_outer_knots(parameters, place, ends)
        elif ends != (parameters.domain[place] or fit._core.description.ranges[place]):
            raise ValueError('Only natural ends can be moved; pass boundary="natural" too')
    return parameters


def _domains(
    parameters: Parameters, fit: Fit, changes: Mapping[str, Any]
) -> dict[int, tuple[float, float]]:
    """The ends that are asked for, by margin. Harrell's percentiles include the outer knots."""
    axes, ranges = fit.spline.axes, fit._core.description.ranges
    if "domain" in changes:
        given = [changes["domain"]]
        if len(axes) > 1:
            given = per_margin(changes["domain"], len(axes), "domain")
        return {
            place: ranges[place]
            if pair is None
            else read_domain(axis.to_numbers(pair, "domain"), axis)[0]
            for place, (axis, pair) in enumerate(zip(axes, given, strict=True))
        }
    placement = changes.get("placement", parameters.placement)
    if "n_knots" not in changes or (placement, parameters.boundary) != ("harrell", ("natural",)):
        return {}
    count, rows = changes["n_knots"], fit._core.require_model().rows
    count = next(iter(count.values())) if isinstance(count, Mapping) else count
    basis = place_basis(rows.ordered, axes, n_knots=count, boundary="natural", placement=placement)
    return {0: basis.margins[0].bounds}


def reread(parameters: Parameters, fit: Fit, changes: Mapping[str, Any]) -> Parameters:
    """The parameters after the keywords `versus`, `held` and `contrast`."""
    read: dict[str, Any] = {}
    if changes.get("versus") is not None:
        read["scale"] = reading.read_scale(fit, changes.get("scale", "ratio"))
        read["versus"] = reading.read_versus(fit, changes["versus"])
    elif "versus" in changes:
        read["versus"] = None
    if "held" in changes:
        read["held"] = reading.read_held(fit, changes["held"])
    if "contrast" in changes:
        read["contrast"] = reading.read_contrast(fit, changes["contrast"])
    return replace(parameters, **read)


def as_keywords(parameters: Parameters, fit: Fit) -> dict[str, Any]:
    """The way back from `reformed` and `reread`. `fit` tunes the same term as the parameters."""
    axes, levels = fit.spline.axes, fit._core.formula.levels
    ranges, covariates = fit._core.description.ranges, reading.adjustable(fit)
    domains = [
        axis.domain(ends or observed)
        for axis, ends, observed in zip(axes, parameters.domain, ranges, strict=True)
    ]
    held = {
        name: each.levels[int(value)] if each.levels else each.axis.to_user(value)
        for name, value in parameters.held
        if (each := covariates.get(name))
    }
    return {
        "boundary": per_margin_option(parameters.boundary),
        "domain": per_margin_option(domains) if any(parameters.domain) else None,
        "shape": per_margin_option(parameters.shape) if parameters.shape else None,
        "smooths": smooths_option(parameters, fit) or None,
        "versus": None if parameters.versus is None else axes[0].to_user(parameters.versus),
        "held": held,
        "contrast": tuple(levels[place] for place in parameters.contrast) if levels else None,
    }
