"""The model's side of the regression explorer: a surface with its slice."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ipywidgets import Widget

from splinewidgets.engine.regression.partial import holding
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.scene import Chart, Scene
from splinewidgets.widgets.controls import (
    Choice,
    ValueSlider,
)
from splinewidgets.widgets.explorers.bases.lines import KnotLines, dropped_at
from splinewidgets.widgets.explorers.core.frame import column, panel, set_visible, stack
from splinewidgets.widgets.explorers.regression.curve_panel import CurvePanel
from splinewidgets.widgets.explorers.regression.edits import (
    swapped,
)
from splinewidgets.widgets.explorers.regression.outcome import Outcome
from splinewidgets.widgets.explorers.regression.parameters import (
    VIEWS,
    Parameters,
)
from splinewidgets.widgets.explorers.regression.path_panel import Bind
from splinewidgets.widgets.explorers.search.explorer import Pinned
from splinewidgets.widgets.plots import ChartPlot, Pointer, SurfacePlot


class NetPanel(CurvePanel):
    """A surface over two margins, beside the slice along the first; the others slide.

    The surface is seen in space, or flat from above with knots and slice as lines to drag.
    """

    def __init__(self, fit: Fit, parameters: Parameters, bind: Bind) -> None:
        super().__init__(fit, parameters, bind)
        names = dict(enumerate(margin.axis.name for margin in fit.margins))
        labels = ("Slice along", "Across")[: len(names) - 1]
        self.axes = [Choice(label, names, hint="The margins that are drawn") for label in labels]
        hint = "Turn the surface in space, or see its contours and drag its knots as lines"
        self.view = Choice("View", VIEWS, parameters.view, hint=hint)
        bind(self.view, "view")
        self.tools.append(self.view)
        self.looks += self.axes
        self.flat: ChartPlot | None = None
        #: The margin's other knots and protected ones during a drag, and whether this is one.
        self._lines = KnotLines(self.sliders)
        for position, choice in enumerate(self.axes):
            bind(choice, partial(_with_axis, position))
        self.positions = [
            ValueSlider(
                f"{margin.axis.name} at",
                value,
                _reach(fit, place),
                margin.axis,
                hint="Where the slice cuts this margin",
            )
            for place, (margin, value) in enumerate(zip(fit.margins, parameters.at, strict=True))
        ]
        for place, slider in enumerate(self.positions):
            bind(slider, partial(_held_at, place))

    def build(self, path: Widget) -> tuple[Widget, list[Widget]]:
        self.plot, self._below = ChartPlot(height=260), column()
        self.surface = SurfacePlot(height=380)
        self._stage = column(self.surface)
        section = panel(self.plot, *self.positions, self._below)
        return panel(self._stage, *self.sliders), [stack(section, path)]

    def show(
        self, parameters: Parameters, outcome: Outcome, pinned: Sequence[Pinned], dragging: bool
    ) -> None:
        self._drawn, self._is_flat = parameters.axes, parameters.view == "flat"
        fit = holding(outcome.fit, parameters.held)
        options: dict[str, Any] = {
            "margins": parameters.axes,
            "at": parameters.at,
            "show": (*parameters.show, "slice", "knots"),
            "scale": parameters.scale,
            "dragging": dragging,
        }
        if self._is_flat:
            self._flat_plot().show(self._views.from_above(fit, **options))
        if not self._is_flat or self.surface.scene is None:  # An empty plot cannot start.
            self.surface.show(self._views.surface(fit, **options), hold=dragging)
        for plot in self._stage.children:
            set_visible(plot, (plot is self.flat) == self._is_flat)
        super().show(parameters, outcome, pinned, dragging)
        for choice, place in zip(self.axes, parameters.axes, strict=False):
            choice.value = place
        for place, position in enumerate(self.positions):
            position.value = parameters.at[place]
            set_visible(position, place != self._drawn[0])
            # From above, the slider of the margin that runs across lies next to its axis.
            self.sliders[place].layout.order = (
                "1" if self._is_flat and place != self._drawn[0] else None
            )

    def scenes(self) -> dict[str, Scene]:
        if self.flat and self.flat.scene and self._is_flat:
            return {"contours": self.flat.scene, **super().scenes()}
        assert self.surface.scene is not None
        return {"surface": replace(self.surface.scene, view=self.surface.view), **super().scenes()}

    def _trimmed(self, chart: Chart) -> Chart:
        """The slice has no room for the keys that the surface and the table give, or need none."""
        layers = {
            name: layer if name in ("data", "gaps") else replace(layer, label="")
            for name, layer in chart.layers.items()
        }
        return replace(chart, layers=layers)

    def _curve_parts(self, parameters: Parameters) -> tuple[str, ...]:
        optional = {"data", "polygon", "smooth", "tests"} & {*parameters.show}
        return "spline", "knots", "band", *optional

    def _flat_plot(self) -> ChartPlot:
        if self.flat is None:  # Not all ask for it, and a plot is slow to start.
            self.flat = ChartPlot(height=self.surface.height)
            self.flat.on_drag(self._drag_line)
            self._stage.children = [self.surface, self.flat]
        return self.flat

    def _drag_line(self, pointer: Pointer) -> None:
        """Pass the drag of a line on to the slider of the same knot, or of the slice."""
        if pointer.layer != "slice":
            self._lines.drag(pointer, self._drawn[0])
        elif pointer.phase != "start":
            number = dropped_at(self.sliders[self._drawn[1]], pointer.y)
            self.positions[self._drawn[1]].edit(number, final=pointer.phase == "end")


def _reach(fit: Fit, place: int) -> tuple[float, float]:
    margin = fit.margins[place]
    return fit.ranges[place] if margin.ends.straight else margin.bounds


def _with_axis(position: int, parameters: Parameters, place: Any) -> Parameters:
    axes = parameters.axes
    is_swap = place == axes[1 - position]
    return replace(parameters, axes=axes[::-1] if is_swap else swapped(axes, position, place))


def _held_at(place: int, parameters: Parameters, value: float) -> Parameters:
    return replace(parameters, at=swapped(parameters.at, place, value))
