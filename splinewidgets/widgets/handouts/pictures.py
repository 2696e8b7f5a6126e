"""Scenes as js/src/handout draws them. What a picture does not show is left out."""

from dataclasses import replace
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.scenes.geometry import aligned, colours, in_box
from splinewidgets.scenes.scene import (
    Chart,
    Dots,
    Labels,
    Layer,
    Lines,
    Net,
    Points,
    Scene,
    Sheet,
    Surface,
)
from splinewidgets.scenes.shading import BOX_HEIGHT, shaded
from splinewidgets.scenes.thinning import thinned_chart
from splinewidgets.widgets.layout import INSETS
from splinewidgets.widgets.plots.paintings import painting, scale_states
from splinewidgets.widgets.plots.plot import header_state, packed, themed, tick_state
from splinewidgets.widgets.plots.surface import colour_bar
from splinewidgets.widgets.plots.texts import has_long_names, label_state

#: The page picks the most ticks that it has room for.
_TICK_COUNTS = (3, 5, 8)
#: A reader hides a layer by its key, so these get one too.
_KEYS = {"knots": "Knots", "data": "Data", "spline": "Spline"}


def picture(scene: Scene) -> dict[str, Any]:
    """All that the page needs of a scene, with arrays as bytes."""
    scene = thinned_chart(scene) if isinstance(scene, Chart) else scene
    layers = {
        name: replace(layer, label=layer.label or _KEYS.get(name, ""))
        for name, layer in scene.layers.items()
    }
    if isinstance(scene, Surface):
        drawn = [_spatial_layer(layer, scene) for layer in layers.values()]
        axes = [tick_state(scale, 5) for scale in (scene.x, scene.y, scene.z)]
        space = {"axes": axes, "view": scene.view, "tall": BOX_HEIGHT}
        setting = {"space": space | {"colour_bar": colour_bar(scene)}}
    else:
        drawn = [_flat_layer(layer, scene) for layer in layers.values()]
        ticks = [[tick_state(scale, n) for n in _TICK_COUNTS] for scale in (scene.x, scene.y)]
        plane = {"ticks": ticks, "grid": scene.grid, "square": scene.square, "insets": INSETS}
        setting = {
            "plane": plane | {"scales": scale_states(scene), "staggered": has_long_names(scene.x)}
        }
    return setting | {
        "header": header_state(replace(scene, layers=layers)),
        "layers": [
            {"name": name, "label": layer.label, **state}
            for (name, layer), state in zip(layers.items(), drawn, strict=True)
        ],
    }


def _flat_layer(layer: Layer, chart: Chart) -> dict[str, Any]:
    if isinstance(layer, Labels):
        state = label_state(layer, chart)
        return {"kind": "texts", **{key: np.asarray(each).tolist() for key, each in state.items()}}
    if isinstance(layer, Points):
        x, y = aligned(layer.x, layer.y)
        seen = _in_sight(np.column_stack([chart.x.to_shares(x), chart.y.to_shares(y)]))
        layer = replace(layer, x=np.where(seen, x, np.nan), y=np.where(seen, y, np.nan))
    return painting(_cropped(layer, chart) if isinstance(layer, Lines) else layer, chart)


def _cropped(lines: Lines, chart: Chart) -> Lines:
    """The lines without the vertices beyond the zoom, unless a side from one comes into sight."""
    shares = np.atleast_1d(chart.x.to_shares(lines.x))
    ends = np.pad(shares, [(0, 0)] * (shares.ndim - 1) + [(1, 1)], constant_values=np.nan)
    near = np.array([ends[..., :-2], shares, ends[..., 2:]])
    seen = (near >= -0.001).any(axis=0) & (near <= 1.001).any(axis=0)
    return replace(lines, x=np.where(seen, lines.x, np.nan), y=np.where(seen, lines.y, np.nan))


def _spatial_layer(layer: Any, surface: Surface) -> dict[str, Any]:
    points = in_box(layer, surface)
    look = {"kind": type(layer).__name__.lower(), "opacity": layer.opacity}
    if isinstance(layer, Sheet):
        look["shades"] = shaded(points, surface).tobytes()
    else:
        look["colour"] = themed(colours(layer)[0])
        look["width"] = getattr(layer, "width", None) or getattr(layer, "size", None)
    if isinstance(layer, Dots):
        points = points[_in_sight(points)]
    elif isinstance(layer, Sheet | Net):
        look["columns"] = points.shape[1]
    # Apart, because often only z changes from step to step.
    return look | {name: packed(points[..., place]) for place, name in enumerate("xyz")}


def _in_sight(shares: Floats) -> Bools:
    return np.all(np.abs(shares - 0.5) <= 0.501, axis=-1)
