"""The options for a margin's ends."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from splinewidgets.engine.bases.basis import read_domain
from splinewidgets.engine.bases.ends import BOUNDARIES
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.inputs.points import per_margin
from splinewidgets.engine.regression.placement import place_basis
from splinewidgets.engine.regression.result import Fit
from splinewidgets.widgets.explorers.core.settings import per_margin_option
from splinewidgets.widgets.explorers.regression.edits import by_hand, swapped
from splinewidgets.widgets.explorers.regression.parameters import Layout, Parameters

#: The ends that can be exchanged on screen. The others settle how the rows were read.
ENDS = {"free": "Free", "natural": "Natural"}


def _with_ends(parameters: Parameters, fit: Fit, place: int, boundary: str) -> Parameters:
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


def with_boundaries(parameters: Parameters, fit: Fit, boundaries: Any) -> Parameters:
    """The option `boundary`."""
    for place, boundary in enumerate(per_margin(boundaries, len(fit.margins), "boundary")):
        parameters = _with_ends(parameters, fit, place, boundary)
    return parameters


def with_domains(parameters: Parameters, fit: Fit, domains: Any) -> Parameters:
    """The option `domain`."""
    axes = fit.spline.axes
    given = [domains] if len(axes) == 1 else per_margin(domains, len(axes), "domain")
    for place, (axis, pair, observed) in enumerate(zip(axes, given, fit.ranges, strict=True)):
        ends = observed if pair is None else read_domain(axis.to_numbers(pair, "domain"), axis)[0]
        if parameters.boundary[place] == "natural":
            parameters = with_outer_knots(parameters, place, ends)
        elif ends != (parameters.domain[place] or observed):
            raise ValueError('Only natural ends can be moved; pass boundary="natural" too')
    return parameters


def as_domains(parameters: Parameters, fit: Fit) -> Any:
    """The way back from `with_domains`."""
    parts = zip(fit.spline.axes, parameters.domain, fit.ranges, strict=True)
    domains = [axis.domain(ends or observed) for axis, ends, observed in parts]
    return per_margin_option(domains) if any(parameters.domain) else None


def at_percentiles(parameters: Parameters, fit: Fit, counts: Mapping[int, int]) -> Parameters:
    """Harrell's percentiles for so many knots include the outer ones of natural ends."""
    if (parameters.placement, parameters.boundary) != ("harrell", ("natural",)):
        return parameters
    rows = fit.rows
    basis = place_basis(
        rows.ordered, fit.spline.axes, n_knots=counts[0], boundary="natural", placement="harrell"
    )
    return with_outer_knots(parameters, 0, basis.margins[0].bounds)
