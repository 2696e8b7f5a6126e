"""The FPCA page of the images explorer."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.summary import counted
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.functional import fpca as views
from splinewidgets.views.functional.colours import colour_options
from splinewidgets.views.functional.images import EIGENIMAGES, eigenimage_charts, mixed_chart
from splinewidgets.views.functional.outliers import outlier_chart, plotted_rows
from splinewidgets.widgets.controls import Control
from splinewidgets.widgets.explorers.core.frame import beside, panel, set_visible
from splinewidgets.widgets.explorers.fpca.components import ScoreControls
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
        self.scores = ScoreControls("image", MOST_SCORES, labels, bind, edit, self._with_score)
        self.panels = [
            panel(width=1.9),
            panel(width=1.2),
            panel(self.scores.buttons, *self.scores.sliders, width=1.2),
        ]

    def show(self, parameters: Parameters, analysis: FPCA | None, dragging: bool) -> None:
        """Without an analysis, the page is hidden."""
        for each in self.panels:
            set_visible(each, analysis is not None)
        scores = np.empty(0) if analysis is None else shown_scores(parameters, analysis)
        self.scores.show(parameters, analysis, scores, dragging)
        if analysis is None:
            return
        self._analysis, self._outliers = analysis, parameters.outliers
        if not self.plots:  # A chart that is first rendered while hidden has no size.
            self._make_plots()
        scenes = self.scenes(parameters, analysis)
        for name, plot in self.plots.items():
            set_visible(plot, name in scenes)
            if name in scenes:
                plot.show(scenes[name], hold=dragging)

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

    def _pick(self, pointer: Pointer) -> None:
        if pointer.index is not None:
            table = self._study.outliers(self._analysis) if self._outliers else None
            rows = views.scattered_rows(self._analysis) if table is None else plotted_rows(table)
            image = int(rows[pointer.index])
            self._edit(lambda old: replace(old, image=image, scores=None))
