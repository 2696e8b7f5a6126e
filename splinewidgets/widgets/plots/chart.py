"""A live flat plot: bqplot's axes and texts, with a canvas for the shapes, which a drag moves."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import bqplot
import numpy as np
import traitlets

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Chart, Labels
from splinewidgets.scenes.thinning import thinned_chart
from splinewidgets.widgets.frontend import bundle
from splinewidgets.widgets.layout import INSETS
from splinewidgets.widgets.part import assign
from splinewidgets.widgets.plots.paintings import Painting, painting, scale_states
from splinewidgets.widgets.plots.picking import Pick, enclosed, is_draggable, pick
from splinewidgets.widgets.plots.plot import Companion, Phase, Plot, Pointer, header_state, held
from splinewidgets.widgets.plots.texts import graduate, has_long_names, label_state
from splinewidgets.widgets.zoom import WHOLE, Zoomable

_ON_A_POINT = 7.0  # Pixels.
_LABEL_STYLE = {
    "preserve_domain": {"x": True, "y": True},
    "apply_clip": False,
    "default_size": 11,
    "font_weight": "normal",
}


class _ChartCompanion(Companion):
    _esm = bundle("plots/chart.js")
    cursor = traitlets.Unicode().tag(sync=True)
    # The labels and texts that name the point under the pointer, and whether there is a lasso.
    named: Any = traitlets.List().tag(sync=True)
    lasso = traitlets.Bool(False).tag(sync=True)
    insets = traitlets.Dict(default_value=INSETS).tag(sync=True)
    # Whether the chart is "square", "labelled", "pickable", "staggered" and "zoomable".
    manner = traitlets.Dict().tag(sync=True)
    scales = traitlets.Dict(None, allow_none=True).tag(sync=True)
    window = traitlets.Any(WHOLE).tag(sync=True)
    # The names of further traits, bottom first. A trait each lets one painting travel alone.
    paintings = traitlets.List(traitlets.Unicode()).tag(sync=True)


class ChartPlot(Plot, Zoomable):
    """A live flat plot, as wide as its container.

    A hover reads out its curves and bands. Along a domain (`Scale.along`), a drag across it zooms.

    Parameters
    ----------
    chart : views.Chart, optional
        The first scene to show.
    height : int, default 300
        In pixels.

    Attributes
    ----------
    scene : views.Chart or None
        The scene on screen.

    Examples
    --------
    >>> from splinewidgets.views import Chart, Lines, Scale
    >>> plot = ChartPlot()
    >>> plot.show(Chart(Scale("x", 0, 2), Scale("y", 0, 4), {"line": Lines([0, 1, 2], [0, 1, 4])}))
    >>> list(plot.scene.layers)
    ['line']
    >>> plot.close()
    """

    def __init__(self, chart: Chart | None = None, *, height: int = 300) -> None:
        Zoomable.__init__(self)
        self.scene: Chart | None = None
        self._scales = {
            name: bqplot.LinearScale(min=0, max=1, allow_padding=False) for name in "xy"
        }
        self._axes = [
            bqplot.Axis(scale=self._scales["x"], side="bottom", label_offset="31px"),
            bqplot.Axis(scale=self._scales["y"], side="left", label_offset="55px"),
        ]
        self._figure = bqplot.Figure(
            axes=self._axes,
            scale_x=self._scales["x"],
            scale_y=self._scales["y"],
            fig_margin=INSETS,
            padding_y=0,
            display_toolbar=False,
        )
        self._size = (360.0, height - 66.0)  # Of the plot area, until the browser tells.
        self._ticked: object = None
        self._drawn: Chart | None = None  # The part of the scene that is in sight.
        self._marks: dict[str, bqplot.Label] = {}
        self._slots: dict[str, str] = {}
        self._grip: Pick | None = None
        self._lassos: list[Callable[[Callable[[Floats, Floats], Bools]], object]] = []
        super().__init__(_ChartCompanion(), self._figure, height)
        if chart is not None:
            self.show(chart)

    def show(self, chart: Chart, *, hold: bool = False) -> None:
        """Draw a scene, sending only the layers that changed.

        Parameters
        ----------
        chart : views.Chart
            Give it new arrays: one that was changed in place counts as unchanged.
        hold : bool, default False
            Keep the y limits on screen, as during a drag.
        """
        if not isinstance(chart, Chart):
            raise TypeError(f"A ChartPlot shows a Chart, not a {type(chart).__name__}.")
        chart = held(chart, self.scene, "y") if hold else chart
        self._draw(chart)
        self.scene = chart

    def on_lasso(self, listener: Callable[[Callable[[Floats, Floats], Bools]], object]) -> None:
        """Give the chart a lasso, and call a function after each loop that is drawn with it.

        Parameters
        ----------
        listener : callable
            Called with a function of arrays x and y, which tells which points the loop encloses.
        """
        self._lassos.append(listener)
        self.can_lasso = True

    @property
    def can_lasso(self) -> bool:
        """Whether the lasso's button is shown. It can be set."""
        return bool(self._companion.lasso)

    @can_lasso.setter
    def can_lasso(self, is_shown: bool) -> None:
        self._companion.lasso = is_shown

    def under(self, pointer: Pointer, x: Floats, y: Floats) -> Ints:
        """Which of some points the pointer is on.

        Parameters
        ----------
        pointer : Pointer
            As given to a listener.
        x, y : ndarray
            In the scene's numbers.

        Returns
        -------
        ndarray
            The places of the nearest within a few pixels, of which several may coincide.
        """
        assert self._drawn is not None
        sides = zip(
            (self._drawn.x, self._drawn.y), (x, y), (pointer.x, pointer.y), self._size, strict=True
        )
        squares = sum(
            ((s.to_shares(each) - s.to_shares(at)) * size) ** 2 for s, each, at, size in sides
        )
        return np.flatnonzero(squares <= np.nanmin(squares, initial=_ON_A_POINT**2))

    def name_point(self, facts: Mapping[str, str]) -> None:
        """Read out a point under the pointer, in place of the curves.

        Parameters
        ----------
        facts : dict of str to str
            Labels and their texts. An empty one ends it.
        """
        self._companion.named = list(map(list, facts.items()))

    def _across(self) -> Scale | None:
        return self.scene.x if self.scene else None

    def _show_zoom(self) -> None:
        if self.scene and self.comm and self._window(self.scene.x) != self._companion.window:
            self._draw(self.scene)

    def _draw(self, whole: Chart) -> None:
        # The layers are copied, because the caller may edit its mapping and show it again.
        chart = thinned_chart(replace(whole, x=self._in_sight(whole.x)))
        shown = self._drawn
        drawn = shown.layers if shown and (shown.x, shown.y) == (chart.x, chart.y) else {}
        changed = [item for item in chart.layers.items() if not item[1].same_as(drawn.get(item[0]))]
        texts = [name for name, layer in chart.layers.items() if isinstance(layer, Labels)]
        # All that can fail comes first, so that a bad layer leaves the last picture whole.
        painted = {name: painting(layer, chart) for name, layer in changed if name not in texts}
        written = {n: label_state(each, chart) for n, each in changed if isinstance(each, Labels)}
        self._show_ticks(chart)
        self._show_texts(written, texts)
        with self._companion.hold_sync():
            self._companion.header = header_state(chart)
            self._show_paintings(painted, [name for name in chart.layers if name not in texts])
            self._companion.manner = {
                "square": chart.square,
                "labelled": bool(texts),
                "pickable": any(getattr(each, "pickable", False) for each in chart.layers.values()),
                "staggered": has_long_names(chart.x),
                "zoomable": chart.x.axis is not None and not chart.square,
            }
            self._companion.show(scales=scale_states(chart), window=self._window(whole.x))
        self._drawn = chart

    def _show_texts(self, written: dict[str, dict[str, Any]], shown: list[str]) -> None:
        for name, state in written.items():
            if name in self._marks:
                assign(self._marks[name], state)
            else:
                self._marks[name] = bqplot.Label(scales=self._scales, **_LABEL_STYLE, **state)
                self._figure.marks = list(self._marks.values())
        # Idle marks stay in the figure, because a new list makes bqplot rebuild its views.
        for name, mark in self._marks.items():
            if name not in shown and len(mark.x):
                assign(mark, {"x": np.empty(0), "y": np.empty(0)})

    def _show_paintings(self, painted: dict[str, Painting], order: list[str]) -> None:
        for name, state in painted.items():
            if name not in self._slots:
                self._slots[name] = f"painting_{len(self._slots)}"
                self._companion.add_traits(**{self._slots[name]: traitlets.Any().tag(sync=True)})
            setattr(self._companion, self._slots[name], state)
        self._companion.paintings = [self._slots[name] for name in order]
        for name in self._slots.keys() - set(order):  # A notebook may save its widgets' state.
            setattr(self._companion, self._slots[name], None)

    def _show_ticks(self, chart: Chart) -> None:
        counts = int(self._size[0] // 70), int(self._size[1] // 32)
        if self._ticked != (wanted := (chart.x, chart.y, chart.grid, counts)):
            for axis, scale, count in zip(self._axes, (chart.x, chart.y), counts, strict=True):
                graduate(axis, scale, min(count, 10))
                axis.grid_lines = "solid" if chart.grid else "none"
            self._ticked = wanted

    def _handle(self, message: Mapping[str, Any]) -> None:
        if message["event"] == "zoom":
            self._zoom_to(message["window"])
            return
        self._size = message["width"], message["height"]
        if (chart := self._drawn) is None:
            return
        event, at = message["event"], (message["x"], message["y"])
        if event == "resize":
            self._show_ticks(chart)
        elif event == "lasso":
            corners = np.array(message["corners"], dtype=float)
            for listener in self._lassos:
                listener(lambda x, y: enclosed(corners, chart.x.to_shares(x), chart.y.to_shares(y)))
        elif event in ("start", "move", "end"):
            self._drag(chart, event, at)
        else:
            found = None if event == "leave" else pick(chart, at, self._size)
            self._companion.cursor = "pointer" if found else ""
            self._emit(_pointer(chart, event, at, found))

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
