"""Heavy layers as paintings for the canvas under the SVG."""

from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.views.geometry import aligned, colours, outlines
from splinewidgets.views.palette import tints
from splinewidgets.views.scene import Chart, Heatmap, Layer, Lines, Points
from splinewidgets.widgets.plots.plot import themed

# Past these sizes a redraw in SVG takes longer than a frame.
_MAX_SVG_LINES = 12
_MAX_SVG_VERTICES = 5000
_MAX_SVG_POINTS = 300


def is_heavy(layer: Layer) -> bool:
    """Whether the layer belongs on the canvas."""
    if isinstance(layer, Lines):
        shape = np.shape(layer.y)
        many = len(shape) == 2 and shape[0] > _MAX_SVG_LINES
        return many or np.size(layer.y) > _MAX_SVG_VERTICES
    if isinstance(layer, Points):
        return np.size(layer.x) > _MAX_SVG_POINTS
    return isinstance(layer, Heatmap)


def painting(layer: Layer, chart: Chart) -> dict[str, Any]:
    """What js/src/plots/paint.js needs to draw a heavy layer."""
    if isinstance(layer, Heatmap):
        values = np.asarray(layer.values, dtype=float)
        return {
            "kind": "image",
            "opacity": layer.opacity,
            "pixels": tints(values, layer.roles()[0]).tobytes(),
            "columns": values.shape[1],
            "extent": [*chart.x.to_shares(layer.x).tolist(), *chart.y.to_shares(layer.y).tolist()],
        }
    look: dict[str, Any]
    if isinstance(layer, Lines):
        x, y = outlines(layer, chart)
        look = {"kind": "lines", "length": y.shape[1], "width": layer.width, "dash": layer.dash}
        x = x[:1] if np.ndim(layer.x) == 1 else x
    else:
        assert isinstance(layer, Points)
        x, y = aligned(layer.x, layer.y)
        look = {
            "kind": "points",
            "size": layer.size,
            "marker": layer.marker,
            "hollow": layer.hollow,
        }
    return look | {
        "x": _packed(chart.x.to_shares(x)),
        "y": _packed(chart.y.to_shares(y)),
        "colours": [themed(shade) for shade in colours(layer)],
        "opacity": layer.opacity,
    }


def _packed(shares: Floats) -> bytes:
    return shares.clip(-1e3, 1e3).astype("<f4").tobytes()
