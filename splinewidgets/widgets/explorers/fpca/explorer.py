"""The explorer of functional principal components."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.functional.quadrature import bsplines_of
from splinewidgets.engine.summary import counted, share_text
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.functional import fpca as views
from splinewidgets.views.functional.curves import CurvePictures, unlabelled
from splinewidgets.views.functional.errors import projection_facts
from splinewidgets.views.functional.outliers import outlier_chart, plotted_rows
from splinewidgets.widgets.controls import (
    Choice,
    NumberField,
)
from splinewidgets.widgets.explorers.bases.controls import revising
from splinewidgets.widgets.explorers.core.explorer import Explorer
from splinewidgets.widgets.explorers.core.frame import Frame, panel, stack
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.curves.basis import (
    FORM_NAMES,
    Template,
    described,
    form_like,
    form_of,
    penalty_source,
    script_start,
)
from splinewidgets.widgets.explorers.curves.controls import FormControls
from splinewidgets.widgets.explorers.curves.preparing import (
    STEP_NAMES,
    Preparation,
    crop_option,
    steps_source,
)
from splinewidgets.widgets.explorers.fpca.components import (
    ScoreControls,
    analysis_source,
    options_of,
)
from splinewidgets.widgets.explorers.fpca.outliers import OutlierControls, kept_source
from splinewidgets.widgets.explorers.fpca.state import (
    Analyses,
    Parameters,
    matched,
    shown_scores,
    within,
)
from splinewidgets.widgets.plots import ChartPlot, Pointer

_LISTED_COMPONENTS = 10


class FPCAExplorer(Explorer[Parameters, FPCA]):
    """Eigenfunctions, scores and reconstructions, which follow the knots without changing sign.

    Parameters
    ----------
    value : FPCA
    **options
        The keywords of `update`. Components and rows count from 0.

        - `knots` or `n_knots`, `degree`, `boundary`, `period` and `penalty`.
        - `crop`, `without_baseline`, `snv` and `derivative`, as in the curves explorer.
        - `rank`: how many components rebuild a curve.
        - `component`: the one drawn about the mean.
        - `pair` and `colour_by`: the two components of the scatter, and a label column.
        - `curve`: the picked row, or None.
        - `scores`: these synthesise a curve.
        - `outliers`: True shows those of `FPCA.outliers` in place of the scores.
        - `left_out`: rows of the curves, or a mask, that the analysis does without.

    Examples
    --------
    >>> import splinewidgets as sw
    >>> explorer = sw.explore(sw.fpca(sw.Curves.from_wide(sw.datasets.tecator())), colour_by="fat")
    >>> bool(explorer.result.explained[0] > 0.98)
    True
    >>> explorer.close()
    """

    kind = "fpca"

    def __init__(self, value: FPCA, **options: Any) -> None:
        whole = value.projection
        editable = bsplines_of(value.basis) is not None and whole.curves is not None
        self._analyses = Analyses(whole.roster, Template.of(whole), editable)
        #: The last projection of all the curves, and its form.
        self._whole, self._form = whole, form_like(whole)
        start = Parameters(**self._form, **options_of(value), rank=views.default_rank(value))
        start = self._revise(start, **options)
        super().__init__(replace(start, flipped=start.flipped or ()))

    @property
    def synthesized(self) -> Spline:
        """The curve that the score sliders make."""
        return self.result.synthesize(shown_scores(self.parameters, self.result))

    def _revise(self, parameters: Parameters, /, **changes: Any) -> Parameters:
        return self._replaced(self._analyses.revise(parameters, changes), changes)

    def _needed(self, changed: set[str]) -> Collection[str]:
        # A new analysis would otherwise take its signs from the one before.
        flipped = ["flipped"] * bool(changed & {*FORM_NAMES, "left_out"})
        flipped += ["knots"] * bool(changed & {*STEP_NAMES})
        has_scores = (
            self.parameters.scores is not None and {"curve", "scores", "left_out"} & changed
        )
        return flipped + ["scores", "rank"] * bool(has_scores) + ["curve"] * ("left_out" in changed)

    def _given_options(self) -> dict[str, str]:
        return described(self._analyses.roster, self._analyses.template.axis)

    def _recognises(self, role: str, value: Any) -> bool:
        prepared = self._analyses.template.prepared
        return role == "curves" and prepared is not None and value is prepared(Preparation())

    def _options(self, parameters: Parameters) -> dict[str, Any]:
        return super()._options(parameters) | crop_option(parameters, self.result.basis.axis)

    def _compute(
        self,
        parameters: Parameters,
        previous: Snapshot[Parameters, FPCA] | None,
        progress: Progress,
    ) -> FPCA:
        if (form := form_of(parameters)) != self._form:
            self._analyses.check_editable()
            self._whole, self._form = self._analyses.template.project(parameters, progress), form
        return self._analyses.compute(parameters, self._whole, previous, progress)

    def _computed(self, parameters: Parameters, progress: Progress) -> Snapshot[Parameters, FPCA]:
        return matched(super()._computed(parameters, progress), self.outcome)

    def _build(self) -> Frame:
        self._pictures = CurvePictures(self.result.projection)
        self.outlier_controls = OutlierControls(self._analyses, self._edit, self._revise)
        self._build_controls()
        heights = {
            "eigenfunctions": 205,
            "variation": 205,
            "scree": 165,
            "scores": 279,
            "curve": 240,
        }
        self.plots = {name: ChartPlot(height=height) for name, height in heights.items()}
        self.plots["scores"].on_click(self._pick_point)
        self.plots["scree"].on_click(self._pick_component)
        eigenfunctions, variation, scree, scores, curve = self.plots.values()
        menus = self.menus
        return Frame(
            tools=[menus["rank"], self.scores.switch],
            menus={
                "Model": list(self._form_controls.menus.values()),
                "Layers": [menus["component"], *self.pair_menus, self.scores.colours],
            },
            main=panel(eigenfunctions, variation, self.knot_slider),
            sides=[
                stack(panel(scree), panel(scores, self.outlier_controls.bar)),
                panel(curve, self.scores.buttons, *self.scores.sliders),
            ],
        )

    def _build_controls(self) -> None:
        analyses = self._analyses
        self._form_controls = FormControls(
            self.result.projection, analyses.template, self._bind, self._revise, analyses.editable
        )
        self.knot_slider = self._form_controls.slider
        self.menus: dict[str, Any] = {
            "component": Choice(
                "Mean ±", {0: "PC1"}, hint="The component that is drawn about the mean"
            ),
            "rank": NumberField(
                "Components", 1, least=1, hint="How many components rebuild a curve"
            ),
        }
        for name, menu in self.menus.items():
            self._bind(menu, revising(self._revise, name))
        self.pair_menus = [
            Choice(f"Scores {way}", {0: "PC1"}, hint="A component of the scatter of scores")
            for way in ("across", "up")
        ]
        self._bind(self.pair_menus[0], lambda old, x: replace(old, pair=(x, old.pair[1])))
        self._bind(self.pair_menus[1], lambda old, y: replace(old, pair=(old.pair[0], y)))
        self.scores = ScoreControls(
            "curve",
            views.MAX_DRAWN_COMPONENTS,
            analyses.colours,
            self._bind,
            self._edit,
            self._with_score,
        )
        self.menus |= self._form_controls.menus

    def _with_score(self, index: int, parameters: Parameters, score: float) -> Parameters:
        scores = shown_scores(parameters, self.result)
        scores[index] = score
        rank = max(parameters.rank, index + 1)
        return replace(parameters, scores=tuple(np.trim_zeros(scores, "b").tolist()), rank=rank)

    def _pick_point(self, pointer: Pointer) -> None:
        result, outliers = self.result, self.parameters.outliers
        if pointer.index is not None:
            rows = (
                plotted_rows(self._analyses.outliers(result))
                if outliers
                else views.scattered_rows(result)
            )
            curve = int(rows[pointer.index])
            self._edit(lambda old: replace(old, curve=curve, scores=None))
        if pointer.index is not None or outliers:
            return
        x, y = within(self.parameters, self.result).pair
        self._edit(lambda old: self._with_score(x, self._with_score(y, old, pointer.y), pointer.x))

    def _pick_component(self, pointer: Pointer) -> None:
        component = min(max(round(pointer.x), 1), self.result.n_components) - 1
        self._edit(lambda old: replace(old, component=component))

    def _render(self, dragging: bool) -> None:
        result = self.result
        shown = within(self.parameters, result)
        for name, chart in self._scenes().items():
            if (
                dragging
                and name == "scores"
                and not shown.outliers
                and (before := self.plots[name].scene)
            ):
                chart = views.within_limits(chart, before)
            self.plots[name].show(
                unlabelled(chart) if name == "eigenfunctions" else chart, hold=dragging
            )
        self._form_controls.show(shown, result.projection)
        self.outlier_controls.show(shown, result)
        count = max(_LISTED_COMPONENTS, shown.component + 1, max(shown.pair) + 1)
        for menu in (self.menus["component"], *self.pair_menus):
            menu.options = dict(enumerate(result.names[:count]))
        for name in ("component", "rank"):
            self.menus[name].value = getattr(shown, name)
        for menu, component in zip(self.pair_menus, shown.pair, strict=True):
            menu.value = component
        self.scores.show(shown, result, shown_scores(shown, result)[: shown.rank], dragging)

    def _scenes(self) -> Mapping[str, Chart]:
        result = self.result
        shown = within(self.parameters, result)
        made = None if shown.scores is None else shown_scores(shown, result)
        if self._pictures.curves is not result.projection.curves:
            self._pictures = CurvePictures(result.projection)
        if shown.outliers:
            scatter = outlier_chart(self._analyses.outliers(result), shown.curve)
        else:
            scatter = views.score_chart(
                result, shown.pair, colour_by=shown.colour_by, picked=shown.curve, synthesized=made
            )
        return {
            "eigenfunctions": views.eigenfunction_chart(result, shown.rank),
            "scree": views.scree_chart(result, shown.rank),
            "variation": views.variation_chart(result, shown.component),
            "scores": scatter,
            "curve": views.curve_chart(result, self._pictures, shown.drawn, shown.rank, made),
        }

    def _scripts(self) -> Mapping[str, str]:
        result, parameters = self.result, self.parameters
        made, curves = kept_source(parameters)
        curves += steps_source(parameters, result.basis.axis)
        scores = (parameters.scores or ())[: within(parameters, result).rank]
        made += analysis_source(parameters, result, scores, curves, penalty_source(parameters))
        return {"Python": script_start(result.basis) + made}

    def _title(self) -> str:
        return f"Principal components of {self.result.projection.name}"

    def _facts(self) -> Mapping[str, str]:
        result = self.result
        rank = within(self.parameters, result).rank
        return {
            f"Variance in {counted(rank, 'component')}": share_text(result.explained[:rank].sum()),
            **projection_facts(result.projection),
        }

    def _notes(self) -> Sequence[str]:
        return [*self.result.projection.notes, *self.outlier_controls.notes(self.parameters)]
