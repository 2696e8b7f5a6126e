"""Light layers as bqplot marks. Coordinates are shares of the scales, which never change."""

from dataclasses import replace
from typing import Any

import bqplot
import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.views.geometry import (
    Filled,
    Stroked,
    aligned,
    colours,
    marker_size,
    markers,
    outlines,
)
from splinewidgets.views.scene import Chart, Labels, Layer, Lines, Points
from splinewidgets.widgets.plots.paintings import is_heavy
from splinewidgets.widgets.plots.plot import themed

Part = tuple[str, str]

_FAR = 1e3  # Keeps wild values within what SVG can draw.


def parts(chart: Chart) -> dict[Part, Layer]:
    """The layers to draw, each by one mark or painting, under keys that say which can be reused."""
    found: dict[Part, Layer] = {}
    for name, layer in chart.layers.items():
        if not (isinstance(layer, Lines) and layer.markers):
            found[name, type(layer).__name__] = layer
        elif _is_unbroken(layer, chart):
            found[name, "Dotted"] = layer
        else:
            # A line's own markers are much the quicker, but bqplot draws them in gaps too.
            found[name, "Lines"] = replace(layer, markers=False)
            found[name, "Points"] = markers(layer, chart)
    return found


def _is_unbroken(line: Lines, chart: Chart) -> bool:
    if np.ndim(line.y) != 1 or np.size(line.y) < 2 or is_heavy(line):
        return False
    return bool(np.isfinite(chart.x.to_shares(line.x) + chart.y.to_shares(line.y)).all())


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
    x, y = chart.x.to_shares(x).clip(-_FAR, _FAR), chart.y.to_shares(y).clip(-_FAR, _FAR)
    style: dict[str, Any] = {"opacities": [layer.opacity]}
    if isinstance(layer, Lines) and layer.markers:
        shades = colours(layer)[:1]
        style |= {"marker": "circle", "marker_size": _area(marker_size(layer))}
    else:
        x, y, shades = _paths_by_colour(x, y, colours(layer))
    style["colors"] = [themed(shade) for shade in shades]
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
    rows = np.where(np.isfinite(x + y), [x, y], np.nan)
    paths = np.full((2, len(distinct), np.bincount(owners).max(), x.shape[1] + 2), np.nan)
    for owner in range(len(distinct)):
        own = rows[:, owners == owner]
        paths[:, owner, : own.shape[1], :-2] = own
    # bqplot puts a hidden label at each path's last vertex, and logs an error if that is a gap.
    paths[:, :, -1, -1] = -1
    x, y = paths.reshape(2, len(distinct), -1)
    return np.nan_to_num(x), y, distinct


def _area(width: float) -> int:
    return round(np.pi / 4 * width**2)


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
        "default_size": _area(layer.size),
        "fill": not layer.hollow,
        "stroke_width": 2.0 if layer.hollow else 0.0,
    }
