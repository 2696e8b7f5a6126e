"""A chart on matplotlib axes, in the coordinates of the data."""

from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke

from splinewidgets.figures import style
from splinewidgets.scenes.geometry import Filled, Stroked, aligned, colours, markers, outlines
from splinewidgets.scenes.palette import height_tints, tints
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Chart, Heatmap, Labels, Layer, Lines, Points
from splinewidgets.scenes.thinning import thinned_chart

_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}
_HALO = withStroke(linewidth=2, foreground="#ffffffb0")
#: The fields of layers that hold positions across, and up a surface's second margin.
_POSITIONS = {"x": ("x", "at", "start", "stop"), "y": ("y", "at")}


def draw_chart(axes: Axes, chart: Chart, width: float, height: float) -> None:
    """Draw on axes that are about `width` by `height` inches."""
    chart = _in_own_units(chart)
    axes.set_xscale("log" if chart.x.kind == "log" else "linear")
    axes.set_yscale("log" if chart.y.kind == "log" else "linear")
    for order, (name, layer) in enumerate(thinned_chart(chart).layers.items()):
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
    if chart.colours is not None:
        _draw_colour_bar(axes, chart.colours, chart.layers.get("heights", Layer()).opacity)


def _in_own_units(chart: Chart) -> Chart:
    """A spline's log scale as matplotlib's, so that what users add goes at their own values."""
    for side, fields in _POSITIONS.items():
        scale = getattr(chart, side)
        if scale.axis is None or scale.axis.kind != "log":
            continue
        layers = dict(chart.layers)
        for name, layer in layers.items():
            is_along = getattr(layer, "horizontal", False) == (side == "y")
            moved = [f for f in fields if hasattr(layer, f) and (f != "at" or is_along)]
            layers[name] = replace(layer, **{f: np.exp(getattr(layer, f)) for f in moved})
        own: Any = {side: Scale(scale.label, np.exp(scale.low), np.exp(scale.high), "log")}
        chart = replace(chart, layers=layers, **own)
    return chart


def _draw_colour_bar(axes: Axes, scale: Scale, opacity: float) -> None:
    shades = ListedColormap(tints(opacity * height_tints(np.linspace(0, 1, 128)), "fit") / 255)
    key = ScalarMappable(Normalize(scale.low, scale.high), shades)
    bar = axes.figure.colorbar(key, cax=axes.inset_axes((1.03, 0, 0.035, 1)))
    bar.solids.set(rasterized=True)  # type: ignore[union-attr]
    style.graduate(bar.ax.yaxis, scale, 6)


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
        pixels = tints(layer.opacity * np.asarray(layer.values, dtype=float), layer.roles()[0])
        x, y = (
            scale.from_shares(np.interp(np.arange(count + 1), [0, count], scale.to_shares(ends)))
            for scale, ends, count in zip(
                (chart.x, chart.y), (layer.x, layer.y), pixels.shape[1::-1], strict=True
            )
        )
        axes.pcolormesh(x, y, pixels / 255, rasterized=True).update(common | {"alpha": None})
    elif isinstance(layer, Labels):
        places = zip(*aligned(layer.x, layer.y), layer.texts, cycle(colours(layer)), strict=False)
        for x, y, text, colour in places:
            look = {"ha": _ALIGNMENTS[layer.align], "va": "center", "size": style.FONT_SIZE - 1}
            axes.annotate(text, (x, y), color=colour, path_effects=[_HALO]).update(
                look | style.PLAIN | common
            )
    else:
        raise TypeError(f"A Chart cannot hold a {type(layer).__name__}; put it in a Surface.")


def _draw_points(axes: Axes, layer: Points, chart: Chart, common: dict[str, object]) -> None:
    x, y = aligned(layer.x, layer.y)
    shades = np.resize(colours(layer), len(x)).tolist()
    # The clip lies a little outside the axes, so that a marker on the edge stays whole.
    frame = Rectangle((-0.008, -0.015), 1.016, 1.03, transform=axes.transAxes)
    axes.scatter(
        x,
        y,
        s=(layer.size * style.POINTS_PER_PIXEL) ** 2,
        marker=style.MARKERS[layer.marker],
        facecolors="none" if layer.hollow else shades,
        edgecolors=shades if layer.hollow else "none",
        linewidths=1.3 if layer.hollow else 0,
        in_layout=False,
    ).update(common | {"clip_path": frame})
