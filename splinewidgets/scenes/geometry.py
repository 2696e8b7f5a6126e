"""Layers as vertices and legend entries, in the form that both renderers need."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.scenes.palette import colour
from splinewidgets.scenes.scene import (
    Band,
    Bars,
    Chart,
    Dots,
    Heatmap,
    Layer,
    Lines,
    Net,
    Points,
    Rules,
    Scene,
    Sheet,
    Spans,
    Surface,
    Trace,
)

Stroked = Lines | Rules
Filled = Band | Bars | Spans


def aligned(*arrays: ArrayLike) -> list[Floats]:
    """The arrays as floats of one shape."""
    return list(np.broadcast_arrays(*(np.array(each, dtype=float, ndmin=1) for each in arrays)))


def colours(layer: Layer) -> list[str]:
    """The layer's colours, which repeat over its items."""
    return [colour(role) for role in layer.roles()] or [colour("muted")]


def markers(layer: Lines, chart: Chart) -> Points:
    """The dots on the vertices of lines."""
    x, y = outlines(layer, chart)
    roles = layer.roles()
    if len(roles) > 1:
        roles = [role for role in roles for _ in range(x.shape[1])]
    return Points(x.ravel(), y.ravel(), role=roles, opacity=layer.opacity, size=marker_size(layer))


def marker_size(layer: Lines) -> float:
    """The width of a line's dots, in pixels."""
    return 3.5 + 1.5 * layer.width


def outlines(layer: Stroked | Filled, chart: Chart) -> tuple[Floats, Floats]:
    """x and y with a row per line, or per polygon of a filled layer."""
    across, up = (chart.x.low, chart.x.high), (chart.y.low, chart.y.high)
    if isinstance(layer, Lines):
        x, y = aligned(layer.x, np.atleast_2d(np.asarray(layer.y, dtype=float)))
        x, y = _broken(x, y, chart)
    elif isinstance(layer, Rules):
        at = np.reshape(layer.at, (-1, 1))
        rise = up if layer.length == 1 else chart.y.from_shares([0, layer.length])
        x, y = aligned(across, at) if layer.horizontal else aligned(at, rise)
    elif isinstance(layer, Spans):
        x, y = _rectangles(layer.start, layer.stop, *up)
    elif isinstance(layer, Bars):
        centre, width, base = aligned(layer.x, layer.width, layer.base)
        base = np.maximum(base, min(up)) if chart.y.kind == "log" else base
        x, y = _rectangles(centre - width / 2, centre + width / 2, base, layer.top)
    else:
        x, y = _ribbon(*aligned(layer.x, layer.low, layer.high))
    return x, y


def _broken(x: Floats, y: Floats, chart: Chart) -> tuple[Floats, Floats]:
    """Lines with a gap at each jump: a visible change of y from one float to the next."""
    adjacent = x[:, :-1] == np.nextafter(x[:, 1:], -np.inf)
    before = np.flatnonzero(adjacent.any(axis=0))
    rises = chart.y.to_shares(y[:, before + 1]) - chart.y.to_shares(y[:, before])
    jumps = adjacent[:, before] & (np.abs(rises) > 1e-3)
    before, jumps = before[jumps.any(axis=0)], jumps[:, jumps.any(axis=0)]
    if not before.size:
        return x, y
    between = np.where(jumps, np.nan, y[:, before])
    return np.insert(x, before + 1, x[:, before], axis=1), np.insert(y, before + 1, between, axis=1)


def _rectangles(*sides: ArrayLike) -> tuple[Floats, Floats]:
    left, right, bottom, top = aligned(*sides)
    return np.column_stack([left, right, right, left]), np.column_stack([bottom, bottom, top, top])


def stretches(flags: Bools) -> Ints:
    """Where each run of True starts, then where each stops."""
    padded = np.concatenate([[False], flags, [False]])
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2).T


def _ribbon(x: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """A polygon per unbroken stretch, padded to one length by repeating its last vertex."""
    starts, stops = stretches(np.isfinite(x + low + high))[..., None]
    out = np.minimum(starts + np.arange((stops - starts).max(initial=0)), stops - 1)
    back = out[:, ::-1]
    return np.hstack([x[out], x[back]]), np.hstack([low[out], high[back]])


def in_box(layer: Sheet | Net | Dots | Trace, surface: Surface) -> Floats:
    """Shares of the x, y and z scales along the last axis: a grid for sheets and nets."""
    x = np.reshape(layer.x, (-1, 1)) if isinstance(layer, Sheet | Net) else layer.x
    shares = surface.x.to_shares(x), surface.y.to_shares(layer.y), surface.z.to_shares(layer.z)
    return np.stack(aligned(*shares), axis=-1)


class Key(NamedTuple):
    """A legend entry. `shape` is "area", a dash or a marker."""

    label: str
    colour: str
    shape: str
    hollow: bool = False


def legend(scene: Scene) -> list[Key]:
    """An entry per distinct label, in drawing order."""
    keys = {layer.label: _key(layer) for layer in scene.layers.values() if layer.label}
    return list(keys.values())


def _key(layer: Layer) -> Key:
    label, first = layer.label, colours(layer)[0]
    if isinstance(layer, Stroked):
        return Key(label, first, layer.dash)
    if isinstance(layer, Points):
        return Key(label, first, layer.marker, layer.hollow)
    if isinstance(layer, Filled | Heatmap | Sheet):
        return Key(label, first, "area")
    return Key(label, first, "circle" if isinstance(layer, Dots) else "solid")
