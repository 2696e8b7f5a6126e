"""Layers with more detail than a picture has pixels, cut down to what a zoom shows."""

from dataclasses import dataclass, replace

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.scenes.geometry import aligned
from splinewidgets.scenes.scene import Chart, Layer, Lines, Rules

_COLUMNS = 800
_VERTICES_PER_COLUMN = 4


@dataclass(frozen=True, eq=False)
class RisingLines(Lines):
    """Lines along which x only rises. They may have any number of vertices."""


def thinned_chart(chart: Chart) -> Chart:
    """The chart with no more vertices and rules than can be seen between its limits."""
    ends = min(chart.x.low, chart.x.high), max(chart.x.low, chart.x.high)
    return replace(chart, layers={name: _thin(each, *ends) for name, each in chart.layers.items()})


def thinned(x: Floats, y: Floats, columns: int) -> tuple[Floats, Floats]:
    """A line by its first, least, greatest and last value in each column (Jugel and others' M4).

    At that width it looks like the whole line, so no peak is lost.
    """
    if len(x) <= _VERTICES_PER_COLUMN * columns:
        return x, y
    x = np.fmax.accumulate(x)  # A gap may have no x.
    firsts = np.unique(x.searchsorted(np.linspace(x[0], x[-1], columns, endpoint=False)))
    lasts = np.append(firsts[1:], len(x)) - 1
    middles = (x[firsts] + x[lasts]) / 2
    heights = y[firsts], np.fmin.reduceat(y, firsts), np.fmax.reduceat(y, firsts), y[lasts]
    return np.ravel([x[firsts], middles, middles, x[lasts]], "F"), np.ravel(heights, "F")


def stacked(lines: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """x and y with a row per line, padded with NaN."""
    padded = np.full((2, len(lines), max(len(x) for x, _ in lines)), np.nan)
    for index, line in enumerate(lines):
        padded[:, index, : len(line[0])] = line
    return padded[0], padded[1]


def _thin(layer: Layer, low: float, high: float) -> Layer:
    if isinstance(layer, Rules) and np.size(layer.at) > _COLUMNS and not layer.horizontal:
        at = np.asarray(layer.at)
        at = at[(at >= low) & (at <= high)]
        firsts = np.unique(((at - low) / (high - low) * _COLUMNS).round(), return_index=True)[1]
        return replace(layer, at=at[firsts])
    if not isinstance(layer, RisingLines):
        return layer
    if np.shape(layer.y)[-1] <= _VERTICES_PER_COLUMN * _COLUMNS:
        return layer
    lines = []
    for x, y in zip(*aligned(layer.x, np.atleast_2d(np.asarray(layer.y))), strict=True):
        start, stop = np.fmax.accumulate(x).searchsorted([low, high])
        near = slice(max(start - 1, 0), stop + 1)
        lines.append(thinned(x[near], y[near], _COLUMNS))
    x, y = stacked(lines)
    return replace(layer, x=x, y=y)
