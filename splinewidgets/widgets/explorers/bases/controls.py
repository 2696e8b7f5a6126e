"""What the explorers of a bare basis share: the menu of ends, and the reading of knots."""

import math
from collections.abc import Callable
from typing import Any

from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.bases.ends import BOUNDARIES
from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.scenes.scale import Scale
from splinewidgets.views.bases.lines import MAX_DRAWN_FUNCTIONS
from splinewidgets.widgets.controls import Choice, NumberField


def ends_choice() -> Choice:
    """A menu of the boundaries."""
    return Choice(
        "Ends",
        {name: name.capitalize() for name in BOUNDARIES},
        hint="What the functions must do at the two ends",
    )


def knot_count_field() -> NumberField:
    """A field for a number of equally spaced knots."""
    return NumberField("Knot count", 0, hint="Replace the knots by so many equally spaced ones")


def rebuilt(like: Basis, knots: Any, degree: int, boundary: str) -> BSplineBasis:
    """B-splines on the domain of `like`. The knots may be numbers on its axis."""
    return BSplineBasis(knots, degree=degree, domain=like.bounds, boundary=boundary, axis=like.axis)


def revised(
    basis: BSplineBasis, changes: dict[str, Any], most: int = MAX_DRAWN_FUNCTIONS
) -> BSplineBasis:
    """`basis` with any of `knots`, `n_knots`, `degree` and `boundary`, which leave `changes`."""
    knots = basis.knot_values
    if "knots" in changes and "n_knots" in changes:
        raise ValueError("Give knots or n_knots, not both")
    if "knots" in changes:
        knots = basis.axis.to_numbers(changes.pop("knots"), "knots")
    if "n_knots" in changes:
        count = whole_number(changes.pop("n_knots"), "n_knots", most=most)
        knots = even_knots(basis.bounds, count)
    degree, boundary = changes.pop("degree", basis.degree), changes.pop("boundary", basis.boundary)
    return rebuilt(basis, knots, degree, boundary)


def rounded(number: float, scale: Scale) -> float:
    """A pointer's position, to about a thousandth of the scale, so that code stays readable."""
    return round(number, 3 - round(math.log10(abs(scale.high - scale.low)))) + 0.0


def dragged_to(height: float, before: float, scale: Scale) -> float:
    """Where a dragged point goes. One that is only clicked keeps all its digits."""
    has_moved = abs(height - before) > 1e-4 * abs(scale.high - scale.low)
    return rounded(height, scale) if has_moved else before


def revising(revise: Callable[..., Any], name: str) -> Callable[[Any, Any], Any]:
    """Make a control's edits go the way of `update(name=value)`."""
    return lambda parameters, value: revise(parameters, **{name: value})
