"""A small plot for each smooth term that is not being tuned. A click makes it the one that is."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ipywidgets import Widget

from splinewidgets.engine.regression.partial import Limits
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.scene import Scene
from splinewidgets.views.regression.models.contrasts import term_charts
from splinewidgets.widgets.explorers.core.frame import panel, stack
from splinewidgets.widgets.plots import ChartPlot, Pointer

_HEIGHT = 170


class TermPlots:
    """`tune` is called with the name of the term that was clicked."""

    def __init__(self, fit: Fit, tune: Callable[[str], None]) -> None:
        self.plots = [ChartPlot(height=_HEIGHT) for _ in fit.smooths]
        self._tune, self._scenes = tune, dict[str, Scene]()
        self._is_curve = len(fit.margins) == 1
        for place, plot in enumerate(self.plots):
            plot.on_click(partial(self._click, place))

    def beside(self, sides: list[Widget]) -> list[Widget]:
        """The side columns with these plots. A curve's lone one goes above its path."""
        panels = [panel(plot) for plot in self.plots]
        if len(panels) == 1 and self._is_curve:
            return [stack(*panels, *sides)]
        return [stack(*panels), *sides] if panels else sides

    def show(self, fit: Fit, scale: str, dragging: bool) -> None:
        charts = term_charts(fit, scale, Limits("still"))
        for plot, (name, chart) in zip(self.plots, charts.items(), strict=True):
            title = "Click to tune" + " the surface" * ((name,) not in fit.terms)
            plot.show(replace(chart, title=title), hold=dragging)
        self._scenes = dict(charts)

    def scenes(self) -> dict[str, Scene]:
        """What the plots now show."""
        return {f"term {name}": scene for name, scene in self._scenes.items()}

    def _click(self, place: int, _pointer: Pointer) -> None:
        self._tune(list(self._scenes)[place])
