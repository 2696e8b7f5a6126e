"""A spline with its control polygon or net, and as a sum of weighted functions."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Ints
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.editing import bspline_margins, on_bsplines, section
from splinewidgets.engine.bases.fourier import FourierBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.scenes.palette import SERIES
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import (
    Chart,
    Dash,
    Layer,
    Lines,
    Net,
    Points,
    Rules,
    Scene,
    Sheet,
    Surface,
)
from splinewidgets.views.bases.basis import derivative_name, function_layers
from splinewidgets.views.bases.control import polygon_vertices, sheet_grid
from splinewidgets.views.bases.lines import check_drawable, domain_scale, grid, knot_rules, sample


def spline_scenes(spline: Spline, *, show: Collection[str] = ("spline",)) -> dict[str, Scene]:
    """A curve, or a surface with any further margins held midway; on request, its "polygon"."""
    listed = [show] if isinstance(show, str) else show
    show = [one_of(part, "show", ("spline", "polygon")) for part in listed]
    if isinstance(spline.basis, FourierBasis):
        return {"spline": series_chart(spline), "coefficients": coefficients_chart(spline)}
    spline = on_bsplines(spline)
    margins = bspline_margins(spline)
    if len(margins) == 1:
        return {"spline": polygon_chart(spline, show)}
    held = {place: float(np.mean(margins[place].bounds)) for place in range(2, len(margins))}
    return {
        "spline": replace(net_surface(section(spline, held), show), title=held_text(spline, held))
    }


def held_text(spline: Spline, held: Mapping[int, float]) -> str:
    """Where margins are held, in words."""
    axes = spline.axes
    return ", ".join(f"{axes[place].name} = {axes[place].format(at)}" for place, at in held.items())


def curve(spline: Spline, derivative: int = 0, **look: Any) -> Lines:
    """The line of a spline with one margin."""
    x = grid(spline.basis.margins[0])
    return replace(Lines(x, spline.at(x, derivative), width=3), **look)


def polygon_layers(
    spline: Spline, name: str, *, dash: Dash = "solid", **look: Any
) -> dict[str, Layer]:
    """A control polygon's edges and points."""
    (basis,) = bspline_margins(spline)
    x, y = polygon_vertices(basis, spline.coef)
    size = float(np.interp(len(x), [20, 150], [11, 4]))
    points = replace(Points(basis.greville_values, spline.coef, role="control", size=size), **look)
    return {f"{name} edges": Lines(x, y, role=points.role, dash=dash, width=1.5), name: points}


def polygon_chart(
    spline: Spline,
    show: Collection[str] = ("spline", "polygon"),
    under: Mapping[str, Layer] | None = None,
    covering: Any = (),
) -> Chart:
    """A curve and its draggable polygon, over the layers `under`, with room for `covering`."""
    (basis,) = bspline_margins(spline)
    layers: dict[str, Layer] = {"knots": knot_rules(basis), **(under or {})}
    if "spline" in show:
        layers["spline"] = curve(spline, label="Spline")
    if "polygon" in show:
        layers |= polygon_layers(spline, "polygon", label="Polygon", draggable=True)
    up = height_scale(spline.coef, covering, [] if basis.has_constants else 0)
    return Chart(domain_scale(basis), up, layers, grid=False)


def height_scale(*heights: Any) -> Scale:
    """An upright scale with room to drag the highest and lowest points further."""
    return Scale.covering("Value", *heights, pad=0.12)


def term_layers(
    spline: Spline, derivative: int = 0, function: int | None = None
) -> dict[str, Layer]:
    """Each function of the basis, or its derivative, times its coefficient."""
    basis: Basis = spline.basis.margins[0]
    weighted = sample(basis, derivative).times(spline.coef)
    return function_layers(basis, weighted, function, width=1.25, opacity=0.85)


def series_chart(
    spline: Spline, derivative: int = 0, function: int | None = None, terms: bool = False
) -> Chart:
    """A function or its derivative, over the `terms` that add up to it if those are wanted."""
    check_drawable(spline.basis.margins[0])
    layers = term_layers(spline, derivative, function) if terms else {}
    layers["sum"] = curve(spline, derivative, role="ink" if terms else "fit", label="Sum" * terms)
    heights = [layer.y for layer in layers.values() if isinstance(layer, Lines)]
    up = Scale.covering(derivative_name(derivative), *heights)
    return Chart(domain_scale(spline.basis.margins[0]), up, layers, grid=False)


def coefficients_chart(spline: Spline) -> Chart:
    """A stem per coefficient, with a head to drag."""
    coef, roles = spline.coef, range(len(SERIES))
    places = np.arange(len(coef), dtype=float)
    size = float(np.interp(len(coef), [20, 150], [11, 4]))
    layers = {
        "zero": Rules([0], horizontal=True, dash="solid"),
        "stems": Lines(np.outer(places, [1, 1]), np.outer(coef, [0, 1]), role=roles),
        "coefficients": Points(places, coef, role=roles, size=size, draggable=True),
    }
    reach = 1.25 * np.abs(coef).max() or 1.0
    across, up = Scale("Function", -0.6, len(coef) - 0.4, "integer"), Scale("Weight", -reach, reach)
    return Chart(across, up, layers, title="Weights", grid=False, height=0.7)


def sheet(spline: Spline, derivative: tuple[int, int] = (0, 0), **look: Any) -> Sheet:
    """The surface of a spline with two margins, or of a derivative."""
    margins = bspline_margins(spline)
    x, y = map(sheet_grid, margins)
    across = margins[0].design(x, derivative[0]) @ spline.coef
    return Sheet(x, y, (margins[1].design(y, derivative[1]) @ across.T).T, **look)


def net(spline: Spline, **look: Any) -> Net:
    """The control net of a spline with two margins, in the order of its sites."""
    x, y = (np.sort(margin.greville_values) for margin in bspline_margins(spline))
    return Net(x, y, spline.coef.ravel()[net_order(spline)], **look)


def net_order(spline: Spline) -> Ints:
    """The flat index of the coefficient at each vertex. Periodic sites are not in order."""
    orders = (np.argsort(m.greville_values, kind="stable") for m in bspline_margins(spline))
    return np.arange(spline.coef.size).reshape(spline.coef.shape)[np.ix_(*orders)]


def net_surface(
    spline: Spline,
    show: Collection[str] = ("spline", "polygon"),
    others: Mapping[str, Net] | None = None,
) -> Surface:
    """A surface and its draggable net, with `others` to compare it with."""
    layers: dict[str, Layer] = {"spline": sheet(spline)} if "spline" in show else {}
    if "polygon" in show:
        layers["polygon"] = net(spline, label="Control net", draggable=True)
    layers |= others or {}
    margins = bspline_margins(spline)
    floor = [0 for margin in margins if not margin.has_constants]
    up = height_scale(spline.coef, floor, *(other.z for other in (others or {}).values()))
    return Surface(domain_scale(margins[0]), domain_scale(margins[1]), up, layers)
