"""What flat and 3-D panels share: type, ticks, titles and legends."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, Locator, NullLocator

from splinewidgets.scenes.geometry import Key, legend
from splinewidgets.scenes.palette import INK
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Lines, Scene
from splinewidgets.scenes.ticks import Ticks, ticks

POINTS_PER_PIXEL = 0.7
FONT_SIZE = 9
GRID_COLOUR = "#e6e6e6"
DASHES: dict[str, Any] = {"solid": "-", "dashed": (0, (4, 2.5)), "dotted": (0, (1, 2))}
MARKERS = {"circle": "o", "square": "s", "diamond": "D", "cross": "P"}
#: Users' names are drawn as typed, whatever the matplotlib settings.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


class _Ticks(Locator):
    """A live plot's ticks, for whatever limits the user goes on to set."""

    def __init__(self, scale: Scale, count: int) -> None:
        self._scale, self._count = scale, count

    def _found(self) -> Ticks:
        assert self.axis is not None
        first, (low, high) = ticks(self._scale, self._count), self.axis.get_view_interval()
        now = ticks(replace(self._scale, low=float(low), high=float(high)), self._count)
        return now if now.label == first.label else first  # The label may hold an offset.

    def __call__(self) -> Sequence[float]:
        return self._found().positions

    def text(self, value: float, _place: int | None = None) -> str:
        """With dollar signs escaped, since matplotlib's own ticks need its mathematics on."""
        _, positions, texts = self._found()
        text = texts[positions.index(value)] if value in positions else f"{value:g}"
        return text.replace("$", r"\$")


def graduate(axis: Axis, scale: Scale, count: int) -> None:
    """Give a matplotlib axis the ticks and the label that a live plot would show."""
    marks = _Ticks(scale, count)
    axis.set_major_locator(marks)
    axis.set_major_formatter(FuncFormatter(marks.text))
    axis.set_minor_locator(NullLocator())
    axis.set_tick_params(which="both", labelsize=FONT_SIZE - 1)
    axis.set_label_text(ticks(scale, count).label, fontsize=FONT_SIZE, **PLAIN)


def caption(axes: Axes, scene: Scene, room: int) -> None:
    """Put the title and the legend above the panel, in lines of `room` characters."""
    # A line with nothing to draw needs no key.
    lines = [layer for layer in scene.layers.values() if isinstance(layer, Lines)]
    empty = {line.label for line in lines} - {e.label for e in lines if np.isfinite(e.y).any()}
    keys = [key for key in legend(scene) if key.label not in empty]
    labels = [key.label for key in keys]
    columns = _columns(labels, room)
    if keys:
        drawn = axes.legend(
            [_swatch(key) for key in keys],
            labels,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=columns,
            frameon=False,
            fontsize=FONT_SIZE - 1,
            borderpad=0,
            borderaxespad=0.35,
            handlelength=1.6,
            handletextpad=0.5,
            columnspacing=1.2,
            labelspacing=0.3,
        )
        for text in drawn.get_texts():
            text.update(PLAIN)
    pad = 5 + 11 * -(-len(keys) // columns)
    title = textwrap.fill(scene.title, max(round(0.8 * room), 20))
    axes.set_title(
        title, loc="left", pad=pad, fontsize=FONT_SIZE + 1, weight="bold", color=INK, **PLAIN
    )


def _columns(labels: list[str], room: int) -> int:
    for columns in range(len(labels), 1, -1):
        widest = [part.max() for part in np.array_split(list(map(len, labels)), columns)]
        if sum(widest) + 6 * columns <= room:
            return columns
    return 1


def _swatch(key: Key) -> Patch | Line2D:
    if key.shape == "area":
        return Patch(color=key.colour, alpha=0.4, linewidth=0)
    if key.shape in DASHES:
        return Line2D([], [], color=key.colour, linestyle=DASHES[key.shape])
    face = "none" if key.hollow else key.colour
    return Line2D([], [], color=key.colour, ls="", marker=MARKERS[key.shape], ms=4.5, mfc=face)
