"""Layers as paintings for a chart's canvas. Coordinates are shares of the scales."""

from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.scenes.geometry import Filled, Stroked, aligned, colours, marker_size, outlines
from splinewidgets.scenes.palette import tints
from splinewidgets.scenes.scene import Band, Chart, Heatmap, Layer, Lines, Points, Rules
from splinewidgets.widgets.frontend import axis_state
from splinewidgets.widgets.plots.picking import is_draggable, reach
from splinewidgets.widgets.plots.plot import packed, themed

Painting = dict[str, Any]

# Past these sizes a layer is too slow to paint again whenever a neighbour moves.
_MANY_LINES = 12
_MANY_VERTICES = 5000
_MANY_POINTS = 100
_UNREAD = ("control", "warning")  # A polygon is not a value, and a warning repeats one.
_VISIBLE_DIGITS_ACROSS, _VISIBLE_DIGITS_UP = 4, 3


def painting(layer: Layer, chart: Chart) -> Painting:
    """What js/src/plots/parts/paint.js needs to draw a layer. It keeps a heavy one as pixels."""
    look: Painting
    if isinstance(layer, Heatmap):
        return _image(layer, chart)
    if isinstance(layer, Points):
        x, y = aligned(layer.x, layer.y)
        look = {"kind": "points", "heavy": x.size > _MANY_POINTS}
        look |= {"size": layer.size, "marker": layer.marker, "hollow": layer.hollow}
    elif isinstance(layer, Stroked):
        x, y = outlines(layer, chart)
        look = {"kind": "lines", "length": y.shape[1], "width": layer.width, "dash": layer.dash}
        look["level"] = isinstance(layer, Rules) and layer.horizontal
        if isinstance(layer, Lines):
            x = x[:1] if np.ndim(layer.x) == 1 else x
            look |= {"heavy": _are_many(y), "dot": layer.markers and marker_size(layer)}
    elif isinstance(layer, Filled):
        x, y = outlines(layer, chart)
        look = {"kind": "areas", "length": y.shape[1]}
    else:
        raise TypeError(f"A Chart cannot hold a {type(layer).__name__}; put it in a Surface.")
    x, y = chart.x.to_shares(x), chart.y.to_shares(y)
    if y.size == 1:  # A lone marker that moves by less than can be seen is then not sent.
        x, y = x.round(_VISIBLE_DIGITS_ACROSS), y.round(_VISIBLE_DIGITS_UP)
    return look | {
        "x": packed(x),
        "y": packed(y),
        "colours": [themed(shade) for shade in colours(layer)],
        "opacity": layer.opacity,
        "reading": _reading(layer, chart),
        "reach": is_draggable(layer) and reach(layer),
    }


def scale_states(chart: Chart) -> dict[str, Any] | None:
    """What the browser needs in order to read out positions, unless x runs over categories."""
    if chart.x.names is not None:
        return None
    return {
        name: axis_state(scale.axis or Axis(scale.label), (scale.low, scale.high))
        | {"spacing": scale.kind}
        for name, scale in (("x", chart.x), ("y", chart.y))
    }


def _reading(layer: Layer, chart: Chart) -> str:
    """The name under which a hover reads out the layer, if it is one curve or its band."""
    if chart.y.names is not None:
        return ""
    if isinstance(layer, Band):
        return layer.label or "Band"
    is_curve = isinstance(layer, Lines) and len(np.atleast_2d(layer.y)) == 1
    return (layer.label or chart.y.label) if is_curve and layer.roles()[0] not in _UNREAD else ""


def _are_many(lines: Floats) -> bool:
    return len(lines) > _MANY_LINES or lines.size > _MANY_VERTICES


def _image(layer: Heatmap, chart: Chart) -> Painting:
    values = np.asarray(layer.values, dtype=float)
    return {
        "kind": "image",
        "heavy": True,
        "opacity": layer.opacity,
        "pixels": tints(values, layer.roles()[0]).tobytes(),
        "columns": values.shape[1],
        "extent": [*chart.x.to_shares(layer.x).tolist(), *chart.y.to_shares(layer.y).tolist()],
    }
