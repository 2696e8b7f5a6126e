"""A chart's words, which bqplot draws: its ticks, and its layers of labels."""

import zlib
from typing import Any

import bqplot
import numpy as np

from splinewidgets.scenes.geometry import aligned, colours
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Chart, Labels
from splinewidgets.scenes.ticks import ticks
from splinewidgets.widgets.part import assign
from splinewidgets.widgets.plots.plot import themed


def label_state(layer: Labels, chart: Chart) -> dict[str, Any]:
    """The traits of a `bqplot.Label` that shows those of the texts that are in sight."""
    x, y = aligned(chart.x.to_shares(layer.x), chart.y.to_shares(layer.y))
    inside = np.maximum(abs(x - 0.5), abs(y - 0.5)) <= 0.501
    shades = [themed(shade) for shade in colours(layer)]
    return {
        "x": x[inside],
        "y": y[inside],
        "text": np.array(layer.texts, dtype=str)[inside],
        "colors": np.resize(shades, len(x))[inside].tolist() or shades,
        "opacities": [layer.opacity],
        "align": layer.align,
    }


def graduate(axis: bqplot.Axis, scale: Scale, count: int) -> None:
    """Name an axis, and give it about `count` ticks."""
    marks = ticks(scale, count)
    texts = {}
    for share, text in zip(scale.to_shares(marks.positions), marks.texts, strict=True):
        # bqplot finds a text by its tick's value, as JavaScript writes it, and may do so a frame
        # late. An unseen shift gives each text its own value, so that a stale one is never found.
        value = round(round(abs(share), 4) + (1 + zlib.crc32(text.encode()) % 97) * 1e-6, 6)
        overhangs = axis.side == "bottom" and share > 0.97 and len(text) > 6
        texts[np.format_float_positional(value)] = "" if overhangs else text
    # The texts go first, and those on screen stay until their ticks have gone.
    on_screen = (
        () if axis.tick_values is None else map(np.format_float_positional, axis.tick_values)
    )
    axis.tick_labels = {key: axis.tick_labels[key] for key in on_screen} | texts
    values = np.array(list(texts), dtype=float)
    assign(axis, {"label": marks.label, "tick_values": values, "num_ticks": None if texts else 0})


def has_long_names(scale: Scale) -> bool:
    """Whether a narrow chart must set the names along this scale on two lines."""
    return not scale.label and sum(len(name) for _, name in scale.names or ()) > 22
