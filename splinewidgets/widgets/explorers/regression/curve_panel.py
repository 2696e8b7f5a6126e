"""The model's side of the regression explorer, for a curve."""

from collections.abc import Sequence

import numpy as np
from ipywidgets import Widget

from splinewidgets.engine.regression.partial import Limits, holding
from splinewidgets.engine.regression.result import Fit, Smooth
from splinewidgets.scenes.scene import Chart, Scene
from splinewidgets.views.regression import checks
from splinewidgets.views.regression.bands import with_implied_band
from splinewidgets.views.regression.density import binned_chances
from splinewidgets.views.regression.models.contrasts import difference_chart
from splinewidgets.views.regression.models.reading import scales
from splinewidgets.views.regression.models.survival import survival_chart
from splinewidgets.views.regression.models.views import ModelViews
from splinewidgets.views.regression.reach import all_knots, scale_of
from splinewidgets.widgets.controls import (
    Choice,
    KnotSlider,
    NumberField,
    OrderSelector,
    Toggles,
)
from splinewidgets.widgets.explorers.core.frame import beside, column, panel, set_visible
from splinewidgets.widgets.explorers.regression.models.controls import ReadingControls
from splinewidgets.widgets.explorers.regression.outcome import Outcome
from splinewidgets.widgets.explorers.regression.parameters import (
    Parameters,
    layers,
)
from splinewidgets.widgets.explorers.regression.path_panel import Bind
from splinewidgets.widgets.explorers.regression.touching import Touching
from splinewidgets.widgets.explorers.search.explorer import Pinned
from splinewidgets.widgets.plots import ChartPlot, Pointer

_SCORE_NAMES = {"influence": "influence", "rss": "rise in RSS"}
_EXTRA_HEIGHT, _DIFFERENCE_HEIGHT = 130, 200
_DENSITY_BINS = 160
_REFERENCE_STEPS = 150
_LAYER_HINTS = {
    "data": "The rows that were fitted",
    "band": "Where the smooth puts the true curve, with 95% confidence at each point",
    "simultaneous": "Widen the band until it holds the whole true curve with 95% confidence",
    "smooth": "The best estimate with no knots to choose, which the band surrounds",
    "polygon": "The control points, whose heights are the coefficients",
    "spline": "The fitted surface",
    "residuals": "A chart of what the fit leaves over",
    "tests": "The p-values for any effect of x, and for one that is not a straight line",
    "difference": "A chart of one group against another",
    "influence": "Ring the rows that move the curve most",
    "checks": "Three charts of the residuals, each with the envelope that a right model would give",
    "survival": "A chart of the chance of no event over time, at a few values of x",
    "derivative": "A chart of the curve's slope",
}


class CurvePanel:
    """A curve over its knot slider, with residuals and a derivative below on request."""

    def __init__(self, fit: Fit, parameters: Parameters, bind: Bind) -> None:
        self._views, self._held = ModelViews(fit, still=True), parameters.held
        self._viewed = fit.spline.axes, fit.family.name, fit.left_out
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
        hint = "Draw in the response's own units, on the scale of the link, or as a ratio"
        self.scale = Choice("Scale", scales(fit), parameters.scale, hint=hint)
        bind(self.scale, "scale")
        self.looks: list[Widget] = [self.toggles, self.scale]
        self.reading = ReadingControls(fit, bind)
        self.looks += self.reading.all
        self._extras: dict[str, ChartPlot] = {}
        self._density_of: object = None
        self._checks: Widget | None = None
        self.touching: Touching | None = None

    def build(self, path: Widget) -> tuple[Widget, list[Widget]]:
        """Make the plots: the main panel, and the side columns, which hold the `path` too."""
        self.plot, self._below = ChartPlot(height=360), column()
        self.plot.on_drag(self._drag_reference)
        return panel(self.plot, *self.sliders, self._below), [path]

    def show(
        self, parameters: Parameters, outcome: Outcome, pinned: Sequence[Pinned], dragging: bool
    ) -> None:
        fit = holding(outcome.fit, parameters.held)
        if (viewed := (fit.spline.axes, fit.family.name, fit.left_out)) != self._viewed:
            self._views, self._viewed = ModelViews(fit, still=True), viewed
        self.scale.options, self.scale.value = scales(fit), parameters.scale
        set_visible(self.scale, fit.family.link.name != "identity")
        # The data move with the covariates, so they cannot wait for the end of that drag.
        is_light, self._held = dragging and parameters.held == self._held, parameters.held
        chart = self._views.curve(
            fit,
            show=self._curve_parts(parameters),
            scale=parameters.scale,
            pinned=[pin._replace(model=holding(pin.model, parameters.held)) for pin in pinned],
            margin=parameters.axes[0],
            at=parameters.at,
            dragging=is_light,
            versus=parameters.versus,
        )
        self.plot.show(self._trimmed(chart), hold=is_light)
        self.reading.show(parameters, fit)
        if self.touching:
            marks = self._views.marks(fit, parameters.scale) if "data" in parameters.show else None
            self.touching.show(fit, marks)
        self._show_extras(self._extra_charts(parameters, outcome.fit), dragging)
        self._show_knots(parameters, outcome)
        if not dragging:
            self._show_density(outcome.fit.smooth, self.sliders[0])

    def scenes(self) -> dict[str, Scene]:
        """What the plots now show."""
        plots = {"fit": self.plot} | {name: self._extras[name] for name in self._shown_extras}
        return {name: plot.scene for name, plot in plots.items() if plot.scene}

    def _drag_reference(self, pointer: Pointer) -> None:
        if pointer.phase != "start" and (slider := self.reading.versus):
            low, high = slider.bounds
            number = slider.axis.rounded(pointer.x, (high - low) / _REFERENCE_STEPS)
            slider.edit(min(max(number, low), high), final=pointer.phase == "end")

    def _trimmed(self, chart: Chart) -> Chart:
        return chart

    def _curve_parts(self, parameters: Parameters) -> tuple[str, ...]:
        return with_implied_band((*parameters.show, "spline", "knots"))

    def _extra_charts(self, parameters: Parameters, fit: Fit) -> dict[str, Chart]:
        margin, charts = parameters.axes[0], {}
        if "difference" in parameters.show and fit.by is not None:
            limits = Limits("still", "simultaneous" in parameters.show)
            pair = parameters.contrast
            charts["difference"] = difference_chart(fit, pair, parameters.scale, limits)
        if "survival" in parameters.show:
            charts["survival"] = survival_chart(holding(fit, parameters.held))
        if "residuals" in parameters.show:
            charts["residuals"] = self._views.residuals(fit, margin=margin)
        if "derivative" in parameters.show:
            charts["derivative"] = self._views.derivative(fit, margin=margin, at=parameters.at)
        if "checks" in parameters.show:
            charts |= checks.check_charts(fit, margin)
        return charts

    def _show_extras(self, charts: dict[str, Chart], dragging: bool) -> None:
        count = len(self._extras)
        for name, chart in charts.items():
            if name not in self._extras:  # Few ask for them, and a plot is slow to start.
                height = _DIFFERENCE_HEIGHT if name in ("difference", "survival") else _EXTRA_HEIGHT
                self._extras[name] = ChartPlot(chart, height=height)
            self._extras[name].show(chart, hold=dragging)
        if len(self._extras) > count:
            if self._checks is None and checks.NAMES[0] in self._extras:
                self._checks = beside(*map(self._extras.__getitem__, checks.NAMES))
            plots = [plot for name, plot in self._extras.items() if name not in checks.NAMES]
            self._below.children = [*plots, *filter(None, [self._checks])]
        for name, plot in self._extras.items():
            set_visible(plot, name in charts)
        if self._checks:
            set_visible(self._checks, checks.NAMES[0] in charts)
        self._shown_extras = list(charts)

    def _show_density(self, smooth: Smooth, slider: KnotSlider) -> None:
        if (key := (smooth.coef.tobytes(), slider.bounds)) != self._density_of:
            edges = np.linspace(*slider.bounds, _DENSITY_BINS + 1)
            slider.density, self._density_of = binned_chances(smooth, edges), key

    def _show_knots(self, parameters: Parameters, outcome: Outcome) -> None:
        fit = outcome.fit
        scores, weakest = outcome.scores, outcome.weakest
        for place, margin in enumerate(fit.margins):
            self.orders[place].show(value=margin.degree)
            self.starts[place].show(value=len(parameters.start[place]))
            slider, across, outer = self.sliders[place], scale_of(fit, place), margin.ends.straight
            if (slider.axis, slider.bounds) != (margin.axis, (across.low, across.high)):
                slider.axis = margin.axis
                slider.bounds = across.low, across.high
            slider.show(
                value=tuple(all_knots(margin).tolist()),
                max_repeats=margin.degree + 1,
                protected=parameters.keep[place],
                influence=np.pad(scores[place], int(outer), constant_values=np.nan),
                influence_name=_SCORE_NAMES[parameters.criterion],
                highlighted=weakest[1] + outer if weakest and weakest[0] == place else None,
            )
