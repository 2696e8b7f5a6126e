"""A surface on matplotlib's 3-D axes."""

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from mpl_toolkits.mplot3d import Axes3D, art3d  # type: ignore[import-untyped]
from scipy.interpolate import RegularGridInterpolator

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.figures import style
from splinewidgets.scenes.geometry import colours, in_box
from splinewidgets.scenes.palette import HEIGHT_RAMP
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Dots, Layer, Net, Sheet, Surface, Trace
from splinewidgets.scenes.shading import BOX_HEIGHT, shaded
from splinewidgets.scenes.ticks import ticks

_HIDDEN_OPACITY = 0.25


def draw_surface(axes: Axes3D, surface: Surface, width: float) -> None:
    """Draw on axes about `width` inches wide. Their coordinates run from 0 to 1."""
    sheets = [in_box(layer, surface) for layer in surface.layers.values() if type(layer) is Sheet]
    for name, layer in surface.layers.items():
        _draw_layer(axes, name, layer, surface, sheets)
    scales = (surface.x, surface.y, surface.z)
    for axis, scale in zip((axes.xaxis, axes.yaxis, axes.zaxis), scales, strict=True):
        marks = ticks(scale, 5)
        names = tuple(zip(scale.to_shares(marks.positions).tolist(), marks.texts, strict=True))
        style.graduate(axis, Scale(marks.label, 0, 1, names=names), 5)
        axis.set_pane_color("#fafafa")
        # Matplotlib centres 3-D texts at a fixed distance, however long they are.
        longest = max(map(len, marks.texts), default=0) if axis is axes.zaxis else 0
        axis.set_tick_params(pad=0.7 * longest)
        axis._axinfo["grid"].update(color="#dddddd", linewidth=0.6)  # There is no public way.
        axis.labelpad = 1.6 * longest or 2
    axes.set(xlim=(0, 1), ylim=(0, 1), zlim=(0, 1))
    axes.set_box_aspect((1, 1, BOX_HEIGHT), zoom=0.92)
    axes.view_init(*surface.view)
    for artist in (*axes.collections, *axes.lines):
        artist.set(clip_on=False, in_layout=False)  # The box's corners reach past the axes.
    style.caption(axes, surface, round(width * 13))
    if sheets:
        _add_colour_bar(axes, surface.colours or surface.z)


def _draw_layer(
    axes: Axes3D, name: str, layer: Layer, surface: Surface, sheets: list[Floats]
) -> None:
    if not isinstance(layer, Sheet | Net | Dots | Trace):
        raise TypeError(f"A Surface cannot hold a {type(layer).__name__}; put it in a Chart.")
    points, colour = in_box(layer, surface), colours(layer)[0]
    if isinstance(layer, Sheet):
        _draw_sheet(axes, name, points, shaded(points, surface), layer.opacity)
    elif isinstance(layer, Trace):
        points = np.where(_is_inside(points)[:, None], points, np.nan)
        width = layer.width * style.POINTS_PER_PIXEL
        axes.plot(*points.T, color=colour, linewidth=width, alpha=layer.opacity, zorder=4, gid=name)
    else:
        is_net = isinstance(layer, Net)
        if is_net:
            _draw_net_edges(axes, points, colour, _Sight(sheets, surface.view))
        points = points.reshape(-1, 3)
        points = points[_is_inside(points)]
        hidden = _Sight(sheets, surface.view).hides(points)
        size = layer.size if isinstance(layer, Dots) else 5.0
        look = {"color": colour, "marker": "o", "ms": size * style.POINTS_PER_PIXEL, "mew": 0}
        axes.plot(*points[~hidden].T, ls="", alpha=layer.opacity, zorder=3, gid=name, **look)
        if is_net:
            axes.plot(*points[hidden].T, ls="", alpha=_HIDDEN_OPACITY, zorder=3, **look)


def _is_inside(points: Floats) -> Bools:
    """Which points are in the box. Matplotlib clips nothing to it."""
    return np.all(np.abs(points - 0.5) <= 0.5 + 1e-9, axis=-1)


def _draw_sheet(axes: Axes3D, name: str, grid: Floats, rgb: np.ndarray, opacity: float) -> None:
    def corners(values: np.ndarray) -> np.ndarray:
        around = [values[:-1, :-1], values[1:, :-1], values[1:, 1:], values[:-1, 1:]]
        return np.stack(around, axis=2).reshape(-1, 4, 3)

    cells = corners(grid)
    # A cell that reaches out of the box ends at its wall.
    whole = np.isfinite(cells).all(axis=(1, 2)) & _is_inside(cells).any(axis=1)
    cells = cells.clip(0, 1)
    if whole.any():
        faces = corners(rgb)[whole].mean(axis=1) / 255
        # Edges in the colour of their faces close the seams that antialiasing leaves.
        look = {"facecolors": faces, "edgecolors": faces, "linewidths": 0.3, "alpha": opacity}
        axes.add_collection3d(art3d.Poly3DCollection(cells[whole], zorder=1, gid=name, **look))


class _Sight:
    """Which points lie behind a sheet. Matplotlib sorts whole artists and cannot tell."""

    def __init__(self, sheets: list[Floats], view: tuple[float, float]) -> None:
        elevation, azimuth = np.radians(view)
        level = np.cos(elevation)
        self._towards_eye = np.array(
            [level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation) / BOX_HEIGHT]
        )
        self._heights = [
            RegularGridInterpolator(
                (grid[:, 0, 0], grid[0, :, 1]), grid[..., 2], bounds_error=False
            )
            for grid in sheets
        ]

    def hides(self, points: Floats) -> Bools:
        rays = points[:, None] + np.linspace(0.07, 1.2, 48)[:, None] ** 2 * self._towards_eye
        hidden = np.zeros(len(points), dtype=bool)
        for height in self._heights:
            above = rays[..., 2] - height(rays[..., :2])
            hidden |= (above[:, 1:] * above[:, :-1] < 0).any(axis=1)
        return hidden


def _draw_net_edges(axes: Axes3D, net: Floats, colour: str, sight: _Sight) -> None:
    starts = np.concatenate([net[:-1].reshape(-1, 3), net[:, :-1].reshape(-1, 3)])
    stops = np.concatenate([net[1:].reshape(-1, 3), net[:, 1:].reshape(-1, 3)])
    # An edge can pass through the sheet, so it is judged in short pieces.
    cuts = np.linspace(starts, stops, int(np.clip(3000 // max(len(starts), 1), 2, 12)), axis=1)
    pieces = np.stack([cuts[:, :-1], cuts[:, 1:]], axis=2).reshape(-1, 2, 3)
    pieces = pieces[_is_inside(pieces).all(axis=1)]
    hidden = sight.hides(pieces.mean(axis=1))
    for chosen, opacity in ((hidden, _HIDDEN_OPACITY), (~hidden, 1.0)):
        if chosen.any():
            look = {"colors": colour, "linewidths": 0.8, "alpha": opacity, "zorder": 2}
            axes.add_collection3d(art3d.Line3DCollection(pieces[chosen], **look))


def _add_colour_bar(axes: Axes3D, scale: Scale) -> None:
    ramp = LinearSegmentedColormap.from_list("height", HEIGHT_RAMP)
    norm = (LogNorm if scale.kind == "log" else Normalize)(scale.low, scale.high)
    bar = axes.figure.colorbar(
        ScalarMappable(norm, ramp), ax=axes, shrink=0.55, pad=0.15, aspect=24
    )
    bar.outline.set_visible(False)
    style.graduate(bar.ax.yaxis, scale, 5)
    bar.set_label("")  # The height axis beside it carries the name.
