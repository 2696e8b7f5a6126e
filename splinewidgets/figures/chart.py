"""A chart on matplotlib axes, in the coordinates of the data."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from splinewidgets.figures import style
from splinewidgets.scenes.geometry import Filled, Stroked, aligned, colours, markers, outlines
from splinewidgets.scenes.palette import tints
from splinewidgets.scenes.scene import Chart, Heatmap, Labels, Layer, Lines, Points

_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


def draw_chart(axes: Axes, chart: Chart, width: float, height: float) -> None:
    """Draw on axes that are about `width` by `height` inches."""
    axes.set_xscale("log" if chart.x.kind == "log" else "linear")
    axes.set_yscale("log" if chart.y.kind == "log" else "linear")
    for order, (name, layer) in enumerate(chart.layers.items()):
        _draw_layer(axes, layer, chart, zorder=1 + order / 100, alpha=layer.opacity, gid=name)
    width = min(width, height) if chart.square else width
    style.graduate(axes.xaxis, chart.x, round(width * 1.7))
    style.graduate(axes.yaxis, chart.y, round(height * 2.6))
    axes.set(xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high), axisbelow=True)
    axes.spines[["top", "right"]].set_visible(chart.square)
    axes.grid(False)
    if chart.grid:
        axes.grid(color=style.GRID_COLOUR, linewidth=0.6)
    if chart.square:
        axes.set_box_aspect(1)
    style.caption(axes, chart, round(width * 15))


def _draw_layer(axes: Axes, layer: Layer, chart: Chart, **common: object) -> None:
    if isinstance(layer, Stroked):
        lines = LineCollection(
            list(np.stack(outlines(layer, chart), axis=-1)),
            colors=colours(layer),
            linewidths=layer.width * style.POINTS_PER_PIXEL,
            linestyles=[style.DASHES[layer.dash]],
            joinstyle="round",
        )
        axes.add_collection(lines, autolim=False).update(common)
        if isinstance(layer, Lines) and layer.markers:
            _draw_points(axes, markers(layer, chart), chart, common)
    elif isinstance(layer, Filled):
        shapes = list(np.stack(outlines(layer, chart), axis=-1))
        areas = PolyCollection(shapes, facecolors=colours(layer), linewidths=0)
        axes.add_collection(areas, autolim=False).update(common)
    elif isinstance(layer, Points):
        _draw_points(axes, layer, chart, common)
    elif isinstance(layer, Heatmap):
        # In axes coordinates, because an image's cells are even on screen under any scale.
        left, right, bottom, top = *chart.x.to_shares(layer.x), *chart.y.to_shares(layer.y)
        axes.imshow(
            tints(np.asarray(layer.values, dtype=float), layer.roles()[0]),
            extent=(left, right, bottom, top),
            transform=axes.transAxes,
            origin="lower",
            aspect="auto",
            interpolation="nearest",
        ).update(common)
    elif isinstance(layer, Labels):
        places = zip(*aligned(layer.x, layer.y), layer.texts, cycle(colours(layer)), strict=False)
        for x, y, text, colour in places:
            look = {"ha": _ALIGNMENTS[layer.align], "va": "center", "size": style.FONT_SIZE - 1}
            axes.annotate(text, (x, y), color=colour).update(look | style.PLAIN | common)
    else:
        raise TypeError(f"A Chart cannot hold a {type(layer).__name__}; put it in a Surface.")


def _draw_points(axes: Axes, layer: Points, chart: Chart, common: dict[str, object]) -> None:
    x, y = aligned(layer.x, layer.y)
    # Left out and not clipped, so that a marker on the edge stays whole.
    inside = np.maximum(abs(chart.x.to_shares(x) - 0.5), abs(chart.y.to_shares(y) - 0.5)) <= 0.501
    shades = np.resize(colours(layer), len(x))[inside].tolist()
    axes.scatter(
        x[inside],
        y[inside],
        s=(layer.size * style.POINTS_PER_PIXEL) ** 2,
        marker=style.MARKERS[layer.marker],
        facecolors="none" if layer.hollow else shades,
        edgecolors=shades if layer.hollow else "none",
        linewidths=1.3 if layer.hollow else 0,
        clip_on=False,
        in_layout=False,
    ).update(common)
