"""Scenes laid out as the panels of one figure."""

import io
import math
from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.layout_engine import ConstrainedLayoutEngine

from splinewidgets import views
from splinewidgets.figures.chart import draw_chart
from splinewidgets.figures.surface import draw_surface
from splinewidgets.scenes.scene import Chart, Scene, Surface

_PANEL_HEIGHT = 3.1  # Inches.
_SURFACE_HEIGHT = 1.35  # In panels.
_FIGURE_WIDTHS = {1: 6.4, 2: 9.6, 3: 11.4}  # Inches, by the number of columns.

Stack = list[tuple[str, Scene]]


class _Figure(Figure):
    """Shows itself in a notebook, which a plain figure does only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        return _encode(self, 100)


def plot(value: object, *, size: tuple[float, float] | None = None, **options: Any) -> Figure:
    """A matplotlib figure of a result. It needs no browser.

    Parameters
    ----------
    value : object
        A basis, spline, fit, path, curves, projection, FPCA, calibration or comparison of groups;
        or a scene, or a dict of scenes.
    size : pair of float, optional
        The width and height in inches.
    **options
        What to draw, as in `views.scenes`.

    Returns
    -------
    matplotlib.figure.Figure
        With a panel per scene, labelled with its name. Pyplot does not know of it.

    Examples
    --------
    >>> import splinewidgets as sw
    >>> figure = sw.plot(sw.fit(range(12), [0, 1, 3, 4, 4, 3, 1, 0, 0, 1, 3, 6], n_knots=1))
    >>> [axes.get_label() for axes in figure.axes]
    ['fit']
    """
    return draw(views.scenes(value, **options), size=size)


def draw(scenes: Scene | Mapping[str, Scene], size: tuple[float, float] | None = None) -> Figure:
    """A figure with a panel per scene, each labelled with its name. Pyplot does not know of it.

    Consecutive charts with the same x scale are stacked. `size` is in inches.
    """
    named = scenes if isinstance(scenes, Mapping) else {"scene": scenes}
    if not named:
        raise ValueError("There are no scenes to draw.")
    minor = {name: each for name, each in named.items() if isinstance(each, Chart) and each.minor}
    stacks = _stacks({name: each for name, each in named.items() if name not in minor})
    columns = 2 if len(stacks) == 4 else max(min(len(stacks), 3), 1)
    rows = [stacks[start : start + columns] for start in range(0, len(stacks), columns)]
    rows += [[[each] for each in minor.items()]] * bool(minor)
    heights = [max(sum(_height(scene) for _, scene in stack) for stack in row) for row in rows]
    width = _FIGURE_WIDTHS[max(columns, 2) if minor else columns]
    width, height = size or (width, _PANEL_HEIGHT * sum(heights) + 0.4)
    figure = _Figure(
        figsize=(width, height), layout=ConstrainedLayoutEngine(wspace=0.05), facecolor="white"
    )
    across = math.lcm(columns, len(minor) or 1)
    grid = figure.add_gridspec(len(rows), across, height_ratios=heights)
    for down, row in enumerate(rows):
        count = len(minor) if minor and row is rows[-1] else columns
        for place, stack in enumerate(row):
            cell = grid[down, place * across // count : (place + 1) * across // count]
            _draw_stack(figure, cell, stack, width / count, height * heights[down] / sum(heights))
    return figure


def png(scenes: Scene | Mapping[str, Scene], dpi: int = 90) -> bytes:
    """The figure of `draw` as a PNG file's content."""
    return _encode(draw(scenes), dpi)


def _encode(figure: Figure, dpi: int) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi)
    return buffer.getvalue()


def _height(scene: Scene) -> float:
    return scene.height if isinstance(scene, Chart) else _SURFACE_HEIGHT


def _stacks(scenes: Mapping[str, Scene]) -> list[Stack]:
    stacks: list[Stack] = []
    for name, scene in scenes.items():
        if stacks and _goes_under(stacks[-1], scene):
            stacks[-1].append((name, scene))
        else:
            stacks.append([(name, scene)])
    return stacks


def _goes_under(stack: Stack, scene: Scene) -> bool:
    above = stack[-1][1]
    return (
        isinstance(above, Chart)
        and isinstance(scene, Chart)
        and above.x == scene.x
        and not (above.square or scene.square)
        and math.fsum(_height(member) for _, member in stack) + scene.height <= 2.2
    )


def _draw_stack(
    figure: Figure, cell: SubplotSpec, stack: Stack, width: float, height: float
) -> None:
    shares = [_height(scene) for _, scene in stack]
    # A lone panel stays in the outer grid, where it lines up with its neighbours.
    grid = cell.subgridspec(len(stack), 1, height_ratios=shares) if len(stack) > 1 else [cell]
    above = None
    for index, (name, scene) in enumerate(stack):
        if isinstance(scene, Surface):
            axes = figure.add_subplot(
                grid[index], projection="3d", computed_zorder=False, label=name
            )
            draw_surface(axes, scene, width)
            continue
        axes = above = figure.add_subplot(grid[index], label=name, sharex=above)
        draw_chart(axes, scene, width - 0.6, height * shares[index] / sum(shares) - 0.4)
        if index < len(stack) - 1:
            axes.set_xlabel("")
            axes.tick_params(labelbottom=False)
