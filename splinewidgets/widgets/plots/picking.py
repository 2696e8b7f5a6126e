"""Which point or line of a chart the pointer is on."""

from typing import NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.scenes.geometry import Stroked, aligned, outlines
from splinewidgets.scenes.scene import Chart, Layer, Lines, Points, Rules


class Pick(NamedTuple):
    """An item of a layer, and how far it lies from the pointer, in pixels right and up."""

    layer: str
    item: int
    dx: float
    dy: float


def is_draggable(layer: Layer) -> bool:
    """Whether the layer's items can be dragged."""
    return isinstance(layer, Points | Rules) and layer.draggable


def reach(layer: Layer) -> float:
    """From how many pixels an item is picked: a fingertip's, or less for lines across the chart."""
    return 9.0 if isinstance(layer, Rules) else 16.0


def is_pickable(layer: Layer) -> bool:
    """Whether pointer events name the layer's items."""
    return is_draggable(layer) or (isinstance(layer, Points | Lines) and layer.pickable)


def pick(chart: Chart, at: tuple[float, float], size: tuple[float, float]) -> Pick | None:
    """The nearest item within reach of the shares `at`, in a plot area of `size` pixels.

    A draggable item wins over other items, and any point over a line.
    """
    found = []
    for name, layer in chart.layers.items():
        if not (isinstance(layer, Points | Stroked) and is_pickable(layer)):
            continue
        x, y = outlines(layer, chart) if isinstance(layer, Stroked) else aligned(layer.x, layer.y)
        dx, dy = (chart.x.to_shares(x) - at[0]) * size[0], (chart.y.to_shares(y) - at[1]) * size[1]
        if isinstance(layer, Stroked):
            dx, dy = _nearest_on_segments(dx, dy)
        distances = np.nan_to_num(np.hypot(dx, dy), nan=np.inf)
        if distances.min(initial=np.inf) <= reach(layer):
            best = np.unravel_index(distances.argmin(), distances.shape)
            rank = (not is_draggable(layer), isinstance(layer, Stroked), distances[best])
            found.append((rank, Pick(name, int(best[0]), float(dx[best]), float(dy[best]))))
    return min(found)[1] if found else None


def enclosed(corners: Floats, x: Floats, y: Floats) -> Bools:
    """Which points lie within a loop, by the even–odd rule."""
    (left, low), (right, high) = corners.min(axis=0), corners.max(axis=0)
    near = np.flatnonzero((left <= x) & (x <= right) & (low <= y) & (y <= high))
    inside, across, up = np.zeros(len(x), dtype=bool), x[near], y[near]
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y0 != y1:
            inside[near] ^= ((y0 > up) != (y1 > up)) & (
                across < x0 + (up - y0) * (x1 - x0) / (y1 - y0)
            )
    return inside


def _nearest_on_segments(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    run, rise = np.diff(x), np.diff(y)
    x, y = x[:, :-1], y[:, :-1]
    along = (-(x * run + y * rise) / np.maximum(run**2 + rise**2, 1e-12)).clip(0, 1)
    return x + along * run, y + along * rise
