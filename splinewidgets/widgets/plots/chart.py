"""A live flat plot: bqplot's axes and marks, over a canvas for the heavy layers."""

import zlib
from dataclasses import replace
from typing import Any

import bqplot
import numpy as np
import traitlets

from splinewidgets.views.scale import Scale
from splinewidgets.views.scene import Chart, Layer
from splinewidgets.views.ticks import ticks
from splinewidgets.widgets import layout
from splinewidgets.widgets.frontend import bundle
from splinewidgets.widgets.plots.marks import Part, mark_state, mark_type, parts
from splinewidgets.widgets.plots.paintings import is_heavy, painting
from splinewidgets.widgets.plots.picking import Pick, is_draggable, is_pickable, pick
from splinewidgets.widgets.plots.plot import Companion, Phase, Plot, Pointer, held

_MARGINS = {
    "left": layout.MARGIN_LEFT,
    "right": layout.MARGIN_RIGHT,
    "top": layout.MARGIN_TOP,
    "bottom": layout.MARGIN_BOTTOM,
}


class _ChartCompanion(Companion):
    _esm = bundle("chart_plot.js")
    margins = traitlets.Dict(default_value=_MARGINS).tag(sync=True)
    # Whether the chart is "square", "pickable" and "draggable".
    manner = traitlets.Dict().tag(sync=True)
    # The names of further traits, bottom first. A trait each lets one painting travel alone.
    paintings = traitlets.List(traitlets.Unicode()).tag(sync=True)


class ChartPlot(Plot):
    """Shows a `views.Chart`, `height` pixels tall and as wide as its container.

    >>> from splinewidgets.views import Chart, Lines, Scale
    >>> plot = ChartPlot()
    >>> plot.show(Chart(Scale("x", 0, 2), Scale("y", 0, 4), {"line": Lines([0, 1, 2], [0, 1, 4])}))
    >>> list(plot.scene.layers)
    ['line']
    >>> plot.close()
    """

    def __init__(self, chart: Chart | None = None, *, height: int = 300) -> None:
        self.scene: Chart | None = None
        self._scales = {
            name: bqplot.LinearScale(min=0, max=1, allow_padding=False) for name in "xy"
        }
        self._axes = [
            bqplot.Axis(scale=self._scales["x"], side="bottom", label_offset="31px"),
            bqplot.Axis(scale=self._scales["y"], side="left", label_offset="53px"),
        ]
        self._figure = bqplot.Figure(
            axes=self._axes,
            scale_x=self._scales["x"],
            scale_y=self._scales["y"],
            fig_margin=_MARGINS,
            padding_y=0,
            display_toolbar=False,
        )
        self._size = (360.0, height - 66.0)  # Of the plot area, until the browser tells.
        self._ticked: object = None
        self._drawn: dict[Part, Layer] = {}
        self._marks: dict[Part, bqplot.Mark] = {}
        self._styles: dict[Part, dict[str, Any]] = {}
        self._slots: dict[Part, str] = {}
        self._grip: Pick | None = None
        super().__init__(_ChartCompanion(), self._figure, height)
        if chart is not None:
            self.show(chart)

    def show(self, chart: Chart, *, hold: bool = False) -> None:
        """Draw `chart`, sending only the layers that changed. `hold` keeps the y limits."""
        if not isinstance(chart, Chart):
            raise TypeError(f"A ChartPlot shows a Chart, not a {type(chart).__name__}.")
        chart = held(chart, self.scene, "y") if hold else chart
        moved = self.scene is None or (chart.x, chart.y) != (self.scene.x, self.scene.y)
        layers = parts(chart)
        changed = {
            part: layer
            for part, layer in layers.items()
            if moved or not layer.same_as(self._drawn.get(part))
        }
        # All that can fail comes first, so that a bad layer leaves the last picture whole.
        painted = {p: painting(layer, chart) for p, layer in changed.items() if is_heavy(layer)}
        marked = {
            p: self._mark_plan(layer, chart) for p, layer in changed.items() if p not in painted
        }
        self._show_ticks(chart)
        self._show_marks(marked, [part for part, layer in layers.items() if not is_heavy(layer)])
        with self._companion.hold_sync():
            self._show_header(chart)
            self._show_paintings(painted, [part for part in layers if is_heavy(layers[part])])
            self._companion.manner = {
                "square": chart.square,
                "pickable": any(map(is_pickable, chart.layers.values())),
                "draggable": any(map(is_draggable, chart.layers.values())),
            }
        self.scene, self._drawn = chart, layers

    @staticmethod
    def _mark_plan(layer: Layer, chart: Chart) -> tuple[type, dict[str, Any], dict[str, Any]]:
        return mark_type(layer), *mark_state(layer, chart)

    def _show_marks(self, plans: dict[Part, Any], order: list[Part]) -> None:
        for part, (kind, place, style) in plans.items():
            if part not in self._marks:
                fixed = {"scales": self._scales, "preserve_domain": {"x": True, "y": True}}
                self._marks[part] = kind(**fixed, **place, **style, labels=[part[0]])
            else:
                _assign(self._marks[part], place if style == self._styles[part] else place | style)
            self._styles[part] = style
        for part, mark in self._marks.items():
            if part not in order and len(mark.x):
                _assign(mark, {"x": np.empty(0), "y": np.empty(0)})
        # Idle marks stay in the figure, because a new list makes bqplot rebuild its views.
        active = [self._marks[part] for part in order]
        if [mark for mark in self._figure.marks if mark in active] != active:
            self._figure.marks = active + [m for m in self._marks.values() if m not in active]

    def _show_paintings(self, painted: dict[Part, dict[str, Any]], order: list[Part]) -> None:
        for part, state in painted.items():
            if part not in self._slots:
                self._slots[part] = f"painting_{len(self._slots)}"
                self._companion.add_traits(**{self._slots[part]: traitlets.Dict().tag(sync=True)})
            setattr(self._companion, self._slots[part], state | {"name": part[0]})
        self._companion.paintings = [self._slots[part] for part in order]

    def _show_ticks(self, chart: Chart) -> None:
        counts = int(self._size[0] // 70), int(self._size[1] // 32)
        if self._ticked != (wanted := (chart.x, chart.y, chart.grid, counts)):
            for axis, scale, count in zip(self._axes, (chart.x, chart.y), counts, strict=True):
                _graduate(axis, scale, min(count, 10))
                axis.grid_lines = "solid" if chart.grid else "none"
            self._ticked = wanted

    def _handle(self, message: dict[str, Any]) -> dict[str, Any] | None:
        self._size = message["width"], message["height"]
        if self.scene is None:
            return None
        event, at = message["event"], (message["x"], message["y"])
        if event == "resize":
            self._show_ticks(self.scene)
        elif event in ("start", "move", "end"):
            self._drag(self.scene, event, at)
        else:
            found = None if event == "leave" else pick(self.scene, at, self._size)
            grab = found and is_draggable(self.scene.layers[found.layer])
            self._emit(_pointer(self.scene, event, at, found))
            return {"cursor": "grab" if grab else "pointer" if found else ""}
        return None

    def _drag(self, chart: Chart, phase: Phase, at: tuple[float, float]) -> None:
        if phase == "start":
            handles = {name: layer for name, layer in chart.layers.items() if is_draggable(layer)}
            self._grip = pick(replace(chart, layers=handles), at, self._size)
        if (grip := self._grip) is not None:
            self._grip = None if phase == "end" else grip
            # The point keeps its distance from the pointer, and stays in sight.
            x, y = np.clip(at + np.divide((grip.dx, grip.dy), self._size), 0, 1)
            self._emit(_pointer(chart, phase, (x, y), grip))


def _pointer(chart: Chart, phase: Phase, at: tuple[float, float], found: Pick | None) -> Pointer:
    x, y = float(chart.x.from_shares(at[0])), float(chart.y.from_shares(at[1]))
    return Pointer(phase, x, y, None, *(found[:2] if found else ()))


def _graduate(axis: bqplot.Axis, scale: Scale, count: int) -> None:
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
    _assign(axis, {"label": marks.label, "tick_values": values, "num_ticks": None if texts else 0})


def _assign(widget: Any, state: dict[str, Any]) -> None:
    with widget.hold_sync():
        for name, value in state.items():
            setattr(widget, name, value)
