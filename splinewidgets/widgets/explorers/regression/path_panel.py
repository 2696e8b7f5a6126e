"""The reduction's side of the regression explorer: its options, error curve and scrubber."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ipywidgets import Widget

from splinewidgets.engine.regression.result import Fit
from splinewidgets.views.regression.reduction import count_knots, counterpart, metrics
from splinewidgets.widgets.controls import Action, Choice, StepScrubber, Toolbar
from splinewidgets.widgets.explorers.core.frame import panel
from splinewidgets.widgets.explorers.regression.edits import (
    at_count,
    suggesting,
)
from splinewidgets.widgets.explorers.regression.outcome import Outcome
from splinewidgets.widgets.explorers.regression.parameters import (
    Parameters,
)
from splinewidgets.widgets.explorers.search.explorer import Pinned
from splinewidgets.widgets.plots import ChartPlot

Bind = Callable[[Any, str | Callable[[Parameters, Any], Parameters]], None]

_RULES = {"smooth": "Smooth", "elbow": "Elbow", "aic": "AIC", "bic": "BIC", "cv": "5-fold CV"}
_PLACEMENTS = {
    "rows": "Quantiles of the rows",
    "distinct": "Quantiles of distinct values",
    "even": "Equal steps",
    "harrell": "Harrell's quantiles",
}
_CRITERIA = {"influence": "Influence", "rss": "Rise in RSS"}


class PathPanel:
    """`reduce` is what the "Reduce from here" button does."""

    def __init__(
        self, fit: Fit, parameters: Parameters, bind: Bind, reduce: Callable[[], None]
    ) -> None:
        self.criterion = Choice(
            "Remove by",
            _CRITERIA,
            parameters.criterion,
            hint="Which knot each step of the reduction removes",
        )
        self.metric = Choice(
            "Plot",
            metrics(fit),
            counterpart(fit, parameters.metric),
            hint="The figure on the error curve",
        )
        self.rule = Choice(
            "Suggest by",
            _RULES,
            parameters.rule,
            hint="How the suggested number of knots is chosen",
        )
        self.placement = Choice(
            "Start at",
            _PLACEMENTS,
            parameters.placement,
            hint="Where the reduction's first knots go",
        )
        self.scrubber = StepScrubber(
            label="Reduction step", aligned=True, backwards=True, unit="knot"
        )
        hint = "Replace the path by one that starts from the knots on screen"
        self.bar = Toolbar(reduce=Action("Reduce from here", reduce, "reduce", hint))
        bind(self.criterion, "criterion")
        bind(self.metric, lambda old, metric: replace(old, metric=metric))
        bind(self.rule, lambda old, rule: suggesting(old, fit, rule))
        bind(self.scrubber, lambda old, count: at_count(old, fit, count))

    def build(self) -> Widget:
        """Make the plot, and its panel."""
        self.plot = ChartPlot(height=200)
        self.plot.on_click(lambda pointer: self._go_near(pointer.x))
        return panel(self.plot, self.scrubber)

    def show(
        self, parameters: Parameters, outcome: Outcome, pinned: Sequence[Pinned], dragging: bool
    ) -> None:
        errors, step = outcome.reduction.errors, outcome.step
        metric = counterpart(outcome.fit, parameters.metric)  # The noise decides which there are.
        self.metric.options, self.metric.value = metrics(outcome.fit), metric
        chart = errors.chart(
            metric,
            current=step,
            suggested=outcome.suggested,
            edited=outcome.fit if step is None else None,
            pinned=pinned,
            held_out=outcome.reduction.held_out,
        )
        self.rule.value, self.placement.value = parameters.rule, parameters.placement
        self.plot.show(chart, hold=dragging)
        counts = errors.counts
        self.scrubber.show(
            steps=tuple(counts),
            value=min(max(count_knots(outcome.fit), counts[0]), counts[-1]),
            suggested=outcome.suggested + errors.n_fixed,
            detached=step is None,
            extent=(chart.x.low, chart.x.high),
        )
        self.bar.disabled = ["reduce"] if step == outcome.reduction.path.counts[-1] else []

    def _go_near(self, count: float) -> None:
        steps = self.scrubber.steps
        self.scrubber.edit(min(max(round(count), steps[0]), steps[-1]))
