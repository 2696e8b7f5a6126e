"""The FPCA page of the images explorer."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.functional.fpca.outliers import FEWEST_CURVES
from splinewidgets.engine.summary import counted
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.functional import fpca as views
from splinewidgets.views.functional.colours import colour_options
from splinewidgets.views.functional.images import EIGENIMAGES, eigenimage_charts, mixed_chart
from splinewidgets.views.functional.outliers import outlier_chart, plotted_rows
from splinewidgets.widgets.controls import Action, Choice, Control, Toolbar, ValueSlider
from splinewidgets.widgets.explorers.core.frame import beside, panel, set_visible
from splinewidgets.widgets.explorers.images.state import (
    MOST_SCORES,
    Parameters,
    Study,
    shown_scores,
)
from splinewidgets.widgets.plots import ChartPlot, Pointer


class ComponentsPage:
    """Eigenimages, the scores, and sliders that mix an image. The functions are the explorer's."""

    def __init__(
        self, study: Study, bind: Callable[[Control, Any], None], edit: Callable[..., None]
    ) -> None:
        self._study, self._edit = study, edit
        self._eigenimages = lru_cache(1)(eigenimage_charts)
        self.plots: dict[str, ChartPlot] = {}
        labels = colour_options(study.images.roster)
        options = {"": "Nothing"} | {name: name for name in labels}
        self.colours = Choice("Colour scores by", options, hint="A label of the images")
        bind(self.colours, lambda old, name: replace(old, colour_by=name or None))
        self.sliders = [
            ValueSlider(f"PC{index + 1}", 0, (-1, 1), hint="Mix an image with another score")
            for index in range(MOST_SCORES)
        ]
        for index, slider in enumerate(self.sliders):
            bind(slider, partial(self._with_score, index))
        self.buttons = Toolbar(
            mean=Action("Mean", partial(self._set, scores=()), hint="Set every score to zero"),
            own=Action("Own scores", partial(self._set, scores=None), hint="Back to the image's"),
        )
        self.switch = Toolbar(
            outliers=Action(
                "Outliers",
                lambda: edit(lambda old: replace(old, outliers=not old.outliers)),
                hint="Show how far each image lies within and from the components",
            )
        )
        self.panels = [
            panel(width=1.9),
            panel(width=1.2),
            panel(self.buttons, *self.sliders, width=1.2),
        ]

    def show(self, parameters: Parameters, analysis: FPCA | None, dragging: bool) -> None:
        """Without an analysis, the page is hidden."""
        is_open, count = analysis is not None, len(self._study.images)
        for each in self.panels:
            set_visible(each, is_open)
        set_visible(self.colours, is_open and len(self.colours.options) > 1)
        set_visible(self.switch, is_open and count >= FEWEST_CURVES)
        if analysis is None:
            return
        self._analysis, self._outliers = analysis, parameters.outliers
        if not self.plots:  # A chart that is first rendered while hidden has no size.
            self._make_plots()
        scenes, scores = self.scenes(parameters, analysis), shown_scores(parameters, analysis)
        for name, plot in self.plots.items():
            set_visible(plot, name in scenes)
            if name in scenes:
                plot.show(scenes[name], hold=dragging)
        self.colours.value = parameters.colour_by or ""
        self.switch.pressed = ["outliers"] * parameters.outliers
        self.buttons.disabled = ["own"] * (parameters.scores is None)
        for index, slider in enumerate(self.sliders):
            set_visible(slider, index < len(scores))
            if index < len(scores):
                if not dragging:
                    slider.bounds = views.score_range(analysis, index, scores[index])
                slider.value = scores[index]

    def scenes(self, parameters: Parameters, analysis: FPCA) -> dict[str, Chart]:
        scores, row = shown_scores(parameters, analysis), parameters.image
        made = None
        title = f"Image {analysis.projection.roster.ids[row]}, {counted(len(scores), 'PC')}"
        if parameters.scores is not None:
            made, title = np.pad(scores, (0, analysis.n_components - len(scores))), "Mixed"
        if parameters.outliers:
            scatter = outlier_chart(self._study.outliers(analysis), row)
        else:
            pair, colour_by = (0, min(1, analysis.n_components - 1)), parameters.colour_by
            scatter = views.score_chart(
                analysis, pair, colour_by=colour_by, picked=row, synthesized=made
            )
        mixed = mixed_chart(analysis, scores, title)
        return self._eigenimages(analysis) | {"scores": scatter, "mixed": mixed}

    def _make_plots(self) -> None:
        heights = {f"PC{index + 1}": 230 for index in range(EIGENIMAGES)}
        heights |= {"scores": 470, "mixed": 250}
        self.plots = {name: ChartPlot(height=height) for name, height in heights.items()}
        *images, scores, mixed = self.plots.values()
        scores.on_click(self._pick)
        left, middle, right = self.panels
        left.children, middle.children = (
            [beside(*images[at : at + 2], height=230) for at in (0, 2)],
            [scores],
        )
        right.children = [mixed, *right.children]

    def _with_score(self, index: int, old: Parameters, score: float) -> Parameters:
        scores = shown_scores(old, self._analysis)
        scores[index] = score
        return replace(old, scores=tuple(scores.tolist()))

    def _set(self, **changes: Any) -> None:
        self._edit(lambda old: replace(old, **changes))

    def _pick(self, pointer: Pointer) -> None:
        if pointer.index is not None:
            table = self._study.outliers(self._analysis) if self._outliers else None
            rows = views.scattered_rows(self._analysis) if table is None else plotted_rows(table)
            self._set(image=int(rows[pointer.index]), scores=None)
