"""Light layers as bqplot marks. Coordinates are shares of the scales, which never change."""

from typing import Any

import bqplot
import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.views.geometry import Filled, Stroked, aligned, colours, outlines
from splinewidgets.views.scene import Chart, Labels, Layer, Points
from splinewidgets.widgets.plots.plot import themed

_FAR = 1e3  # Keeps wild values within what SVG can draw.


def mark_type(layer: Layer) -> type[bqplot.Mark]:
    """The kind of mark that draws a layer."""
    if isinstance(layer, Stroked | Filled):
        return bqplot.Lines
    if isinstance(layer, Points):
        return bqplot.Scatter
    if isinstance(layer, Labels):
        return bqplot.Label
    raise TypeError(f"A Chart cannot hold a {type(layer).__name__}; put it in a Surface.")


def mark_state(layer: Layer, chart: Chart) -> tuple[dict[str, Any], dict[str, Any]]:
    """A mark's coordinates, and its style, which seldom changes."""
    if isinstance(layer, Points | Labels):
        return _placed(layer, chart)
    assert isinstance(layer, Stroked | Filled)
    x, y = outlines(layer, chart)
    x, y, shades = _paths_by_colour(chart.x.to_shares(x), chart.y.to_shares(y), colours(layer))
    style: dict[str, Any] = {"colors": list(map(themed, shades)), "opacities": [layer.opacity]}
    if isinstance(layer, Stroked):
        style |= {"stroke_width": layer.width, "line_style": layer.dash}
    else:
        style |= {"stroke_width": 0, "fill": "inside"}
    return {"x": x, "y": y}, style


def _paths_by_colour(x: Floats, y: Floats, shades: list[str]) -> tuple[Floats, Floats, list[str]]:
    """Join the rows of each colour into one path with gaps, as bqplot pays for every path."""
    distinct = list(dict.fromkeys(shades))
    if x.shape[0] == 0 or x.shape[1] < 2:
        return np.empty(0), np.empty(0), distinct
    owners = np.resize([distinct.index(shade) for shade in shades], len(x))
    rows = np.where(np.isfinite(x + y), np.clip([x, y], -_FAR, _FAR), np.nan)
    paths = np.full((2, len(distinct), np.bincount(owners).max(), x.shape[1] + 2), np.nan)
    for owner in range(len(distinct)):
        own = rows[:, owners == owner]
        paths[:, owner, : own.shape[1], :-2] = own
    # bqplot puts a hidden label at each path's last vertex, and logs an error if that is a gap.
    paths[:, :, -1, -1] = -1
    x, y = paths.reshape(2, len(distinct), -1)
    return np.nan_to_num(x), y, distinct


def _placed(layer: Points | Labels, chart: Chart) -> tuple[dict[str, Any], dict[str, Any]]:
    x, y = aligned(chart.x.to_shares(layer.x), chart.y.to_shares(layer.y))
    inside = np.maximum(abs(x - 0.5), abs(y - 0.5)) <= 0.501
    shades = [themed(shade) for shade in colours(layer)]
    if len(shades) > 1:
        shades = np.resize(shades, len(x))[inside].tolist() or shades
    place = {"x": x[inside], "y": y[inside]}
    style: dict[str, Any] = {"colors": shades, "opacities": [layer.opacity], "apply_clip": False}
    if isinstance(layer, Labels):
        place["text"] = np.array(layer.texts, dtype=str)[inside]
        return place, style | {"align": layer.align, "default_size": 11, "font_weight": "normal"}
    return place, style | {
        "marker": layer.marker,
        "default_size": round(0.785 * layer.size**2),  # bqplot takes an area.
        "fill": not layer.hollow,
        "stroke_width": 2.0 if layer.hollow else 0.0,
    }
