"""The model's side of the regression explorer, for a curve."""

from collections.abc import Sequence

from ipywidgets import Widget

from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.scene import Chart, Scene
from splinewidgets.views.regression.fit import FitViews
from splinewidgets.widgets.controls import (
    Choice,
    KnotSlider,
    NumberField,
    OrderSelector,
    Toggles,
)
from splinewidgets.widgets.explorers.core.frame import column, panel, set_visible
from splinewidgets.widgets.explorers.regression.outcome import Outcome
from splinewidgets.widgets.explorers.regression.parameters import (
    SCALES,
    Parameters,
    layers,
)
from splinewidgets.widgets.explorers.regression.path_panel import Bind
from splinewidgets.widgets.explorers.search.explorer import Pinned
from splinewidgets.widgets.plots import ChartPlot

_SCORE_NAMES = {"influence": "influence", "rss": "rise in RSS"}
_EXTRA_HEIGHT = 130
_LAYER_HINTS = {
    "data": "The rows that were fitted",
    "band": "Where the data put the true curve, with 95% confidence at each point",
    "smooth": "The best estimate with no knots to choose, which the band surrounds",
    "polygon": "The control points, whose heights are the coefficients",
    "spline": "The fitted surface",
    "residuals": "A chart of what the fit leaves over",
    "derivative": "A chart of the curve's slope",
}


class CurvePanel:
    """A curve over its knot slider, with residuals and a derivative below on request."""

    def __init__(self, fit: Fit, parameters: Parameters, bind: Bind) -> None:
        self._views = FitViews(fit)
        names = [margin.axis.name for margin in fit.margins]
        is_net = len(names) > 1
        self.sliders = [
            KnotSlider.for_basis(
                margin, protectable=True, label=name if is_net else "Knots", ruler=is_net
            )
            for margin, name in zip(fit.margins, names, strict=True)
        ]
        self.orders = [
            OrderSelector(margin.degree, label=f"Order, {name}" if is_net else "Order")
            for margin, name in zip(fit.margins, names, strict=True)
        ]
        self.starts = [
            NumberField(
                "Start knots" + f", {name}" * is_net,
                0,
                hint="How many knots the reduction starts from",
            )
            for name in names
        ]
        self.toggles = Toggles("Show", layers(fit), parameters.show, hints=_LAYER_HINTS)
        bind(self.toggles, "show")
        self.tools: list[Widget] = []
        self.looks: list[Widget] = [self.toggles]
        if fit.family.link_name != "identity":
            hint = "Draw in the response's own units, or on the scale of the link"
            self.looks.append(scale := Choice("Scale", SCALES, parameters.scale, hint=hint))
            bind(scale, "scale")
        self._extras: dict[str, ChartPlot] = {}

    def build(self, path: Widget) -> tuple[Widget, list[Widget]]:
        """Make the plots: the main panel, and the side columns, which hold the `path` too."""
        self.plot, self._below = ChartPlot(height=360), column()
        return panel(self.plot, *self.sliders, self._below), [path]

    def show(
        self, parameters: Parameters, outcome: Outcome, pinned: Sequence[Pinned], dragging: bool
    ) -> None:
        chart = self._views.curve(
            outcome.fit,
            show=self._curve_parts(parameters),
            scale=parameters.scale,
            pinned=pinned,
            margin=parameters.axes[0],
            at=parameters.at,
            dragging=dragging,
        )
        self.plot.show(chart, hold=dragging)
        self._show_extras(self._extra_charts(parameters, outcome.fit), dragging)
        self._show_knots(parameters, outcome)

    def scenes(self) -> dict[str, Scene]:
        """What the plots now show."""
        plots = {"fit": self.plot} | {name: self._extras[name] for name in self._shown_extras}
        return {name: plot.scene for name, plot in plots.items() if plot.scene}

    def _curve_parts(self, parameters: Parameters) -> tuple[str, ...]:
        return (*parameters.show, "spline", "knots")

    def _extra_charts(self, parameters: Parameters, fit: Fit) -> dict[str, Chart]:
        margin, charts = parameters.axes[0], {}
        if "residuals" in parameters.show:
            charts["residuals"] = self._views.residuals(fit, margin=margin)
        if "derivative" in parameters.show:
            charts["derivative"] = self._views.derivative(fit, margin=margin, at=parameters.at)
        return charts

    def _show_extras(self, charts: dict[str, Chart], dragging: bool) -> None:
        for name, chart in charts.items():
            if name not in self._extras:  # Few ask for them, and a plot is slow to start.
                self._extras[name] = ChartPlot(chart, height=_EXTRA_HEIGHT)
                self._below.children = list(self._extras.values())
            self._extras[name].show(chart, hold=dragging)
        for name, plot in self._extras.items():
            set_visible(plot, name in charts)
        self._shown_extras = list(charts)

    def _show_knots(self, parameters: Parameters, outcome: Outcome) -> None:
        fit = outcome.fit
        scores, weakest = outcome.scores, outcome.weakest
        for place, margin in enumerate(fit.margins):
            self.orders[place].show(value=margin.degree)
            self.starts[place].show(value=len(parameters.start[place]))
            self.sliders[place].show(
                value=tuple(margin.knot_values.tolist()),
                max_repeats=margin.degree + 1,
                protected=parameters.keep[place],
                influence=scores[place],
                influence_name=_SCORE_NAMES[parameters.criterion],
                highlighted=weakest[1] if weakest and weakest[0] == place else None,
            )
