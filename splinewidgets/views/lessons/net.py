"""What the playground shows of a net: the surface from which its lessons take a slice."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from splinewidgets.engine.bases.editing import bspline_margins, coarsened, section, without_knots
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Net, Surface, Trace
from splinewidgets.views.bases.basis import derivative_name
from splinewidgets.views.bases.lines import grid
from splinewidgets.views.bases.spline import held_text, net, net_surface, sheet
from splinewidgets.views.lessons.curve import Focus


def surface_partner(n_margins: int, margin: int) -> int:
    """The margin that makes a surface with `margin`."""
    return margin - 1 if margin == n_margins - 1 else margin + 1


def held_for_surface(held: Mapping[int, float], margin: int) -> dict[int, float]:
    """Of the margins held for a slice along `margin`, those that its surface holds too."""
    partner = surface_partner(len(held) + 1, margin)
    return {place: at for place, at in held.items() if place != partner}


def lesson_surface(
    lesson: str, spline: Spline, margin: int, held: Mapping[int, float], focus: Focus
) -> Surface:
    """The surface for a lesson, marked with the slice along `margin` at the `held` numbers."""
    partner = surface_partner(spline.coef.ndim, margin)
    along = int(margin > partner)
    title = f"Slice at {held_text(spline, held)}"
    plane = section(spline, held_for_surface(held, margin))
    derivative = focus.derivative if lesson in ("basis", "sum") else 0
    if lesson in ("basis", "recursion"):
        plane, indices = _one_function(plane, along, focus.function, held[partner])
        title = f"The product of functions {indices[0]} and {indices[1]}"
    surface = net_surface(plane, focus.show, _other_nets(lesson, plane, along, focus))
    orders = (0, derivative) if along else (derivative, 0)
    if derivative or lesson in ("basis", "recursion"):
        alone = sheet(plane, orders)
        up = Scale.covering(derivative_name(derivative), alone.z, 0 if derivative else [0, 1])
        surface = replace(surface, z=up, layers={"spline": alone})
    x = grid(plane.basis.margins[along], 100)
    points = np.insert(x[:, None], 1 - along, held[partner], axis=1)
    trace = Trace(points[:, 0], points[:, 1], plane.at(points, orders))
    return replace(surface, layers={**surface.layers, "slice": trace}, title=title)


def _one_function(plane: Spline, along: int, function: int, at: float) -> tuple[Spline, list[int]]:
    """Of the products with `function` in them, the one that is largest on the slice."""
    indices = [int(plane.basis.margins[1 - along].design(np.array([at])).toarray().argmax())]
    indices.insert(along, function)
    coef = np.zeros(plane.coef.shape)
    coef[tuple(indices)] = 1
    return Spline(plane.basis, coef), indices


def _other_nets(lesson: str, plane: Spline, along: int, focus: Focus) -> dict[str, Net]:
    basis = bspline_margins(plane)[along]
    if lesson == "insertion" and focus.inserted:
        before = without_knots(plane, along, focus.inserted)
        return {"before": net(before, role="muted", label="Before")}
    if lesson == "influence" and len(basis.knot_values) > basis.min_knots:
        restored = coarsened(plane, along, focus.knot)[1]
        return {"restored": net(restored, role="extra", label="Restored")}
    return {}
