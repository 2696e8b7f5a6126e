"""The explorer of a sample of curves and their knots."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from splinewidgets.engine.answers.groups.result import GroupComparison
from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.functional.preparation import steps_text
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.functional.quadrature import bsplines_of
from splinewidgets.engine.knots.greedy.path import KnotPath
from splinewidgets.engine.knots.models.base import Knots
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.answers.groups import difference_chart
from splinewidgets.views.functional.colours import colour_options
from splinewidgets.views.functional.curves import VIEWS, CurvePictures, Overlay, unlabelled
from splinewidgets.views.functional.errors import (
    amse_chart,
    projection_facts,
    rivals_chart,
    sequence_chart,
)
from splinewidgets.widgets.controls import (
    Action,
    Choice,
    NumberField,
    StepScrubber,
    Toolbar,
)
from splinewidgets.widgets.explorers.bases.controls import revising
from splinewidgets.widgets.explorers.core.explorer import Explorer
from splinewidgets.widgets.explorers.core.frame import Frame, panel, set_visible, stack
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.core.progress import opening_progress
from splinewidgets.widgets.explorers.core.settings import replaced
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
from splinewidgets.widgets.explorers.curves.groups import Grouping
from splinewidgets.widgets.explorers.curves.page import FPCAPage, part_of, with_part, with_signs
from splinewidgets.widgets.explorers.curves.preparing import (
    STEP_NAMES,
    crop_option,
    steps_source,
    with_steps,
)
from splinewidgets.widgets.explorers.curves.state import Outcome, Parameters, Study
from splinewidgets.widgets.explorers.fpca.state import Analyses, matched
from splinewidgets.widgets.explorers.search.explorer import Form, KnotSearchExplorer
from splinewidgets.widgets.frontend import close_tree
from splinewidgets.widgets.lock import WIDGET_LOCK
from splinewidgets.widgets.notebook.lifetimes import ExplorerBox
from splinewidgets.widgets.plots import ChartPlot, Pointer

_SEARCH_OPTIONS = (
    "max_knots",
    "min_samples",
    "min_spacing",
    "validation",
    "split",
    "groups",
    "rng",
)
_RULE_NAMES = {
    "default": "Default: lose under 1%",
    "elbow": "Elbow",
    "noise": "Noise test",
    "relative": "Relative change",
    "absolute": "Absolute change",
    "cv": "Cross-validation",
}


class CurvesExplorer(KnotSearchExplorer[Parameters, Outcome]):
    """Curves on a basis, beside how other numbers of knots and rival bases do.

    It opens on `default_basis`. Given a `rule`, a `step` or a `KnotPath`, it walks the greedy path
    of `select_knots` instead.

    Parameters
    ----------
    value : Curves, KnotPath or Projection
    **options
        `domain`, those of `select_knots`, and the keywords of `update`:

        - `knots`, `n_knots` (equally spaced) or `step` (so many of the greedy path).
        - `degree`, `boundary`, `period` and `penalty`.
        - `crop`, a pair; `without_baseline` and `snv`, True or False; and `derivative`, an order.
          These prepare the curves, in that order.
        - `rule`, "default" or one of `KnotPath.choose`; its `threshold`; and `start`, the knots
          from which the greedy path starts.
        - `view`: "curves", "centered", "residuals", "slope" or "curvature".
        - `curve`: the row shown below, or None for the worst fitted.
        - `colour_by`: a label. If it has few values, its groups are compared, below the curves
          unless one is picked.
        - `page`, "knots" or "fpca", and `fpca`, a dict of all that page's own options that are not
          the usual. `explorer.fpca().update` changes some and leaves the rest.

    Examples
    --------
    >>> import splinewidgets as sw
    >>> explorer = sw.explore(sw.Curves.from_wide(sw.datasets.tecator()))
    >>> explorer.result.lost < 0.01
    True
    >>> explorer.close()
    """

    kind = "curves"
    _defining = FORM_NAMES

    def __init__(self, value: Curves | KnotPath | Projection, **options: Any) -> None:
        pins, of_fpca = options.pop("pins", None), options.pop("fpca", None)
        most, self._has_domain = options.get("max_knots"), options.get("domain") is not None
        self._subjects = options.get("groups")
        self._study = _study_of(value, options)
        self._analyses = Analyses(self._study.curves.roster, self._study.template)
        self._fpca: FPCAPage | None = None
        with opening_progress() as progress:
            parameters = self._replaced(self._study.opening(options, most, progress), options)
        super().__init__(self._with_fpca(parameters, of_fpca), pins)

    @property
    def result(self) -> Projection | FPCA:
        """The projection on screen or, on the FPCA page, the FPCA."""
        analysis = self.outcome.analysis if self.parameters.page == "fpca" else None
        return self._searched if analysis is None else analysis

    @property
    def path(self) -> KnotPath:
        """The greedy path, which is on screen under any rule but "default"."""
        with WIDGET_LOCK:
            return self._study.path(self.parameters)

    @property
    def suggested(self) -> int:
        """The number of knots at which the rule on screen stops."""
        return self.outcome.stop

    @property
    def group_comparison(self) -> GroupComparison | None:
        """The groups of `colour_by`, compared on the basis on screen."""
        return self.outcome.grouping.comparison if self.outcome.grouping else None

    def fpca(self) -> FPCAPage:
        """The FPCA page as an explorer. It shares this one's basis, colours and history.

        Returns
        -------
        FPCAExplorer
        """
        with WIDGET_LOCK:
            if self._machine.closed and self._fpca is None:
                raise ValueError("This explorer is closed; open another with sw.explore")
            self._fpca = self._fpca or FPCAPage(self, self._analyses)
        return self._fpca

    def close(self) -> None:
        """Stop any work and free every widget, those of the FPCA page included."""
        super().close()
        close_tree(self._fpca and self._fpca.widget)

    @property
    def _searched(self) -> Projection:
        return self.outcome.projection

    def _revise(self, parameters: Parameters, /, **changes: Any) -> Parameters:
        of_fpca = changes.pop("fpca", None)
        revised = self._replaced(self._study.revise(parameters, changes), changes)
        return self._with_fpca(self._followed(parameters, revised), of_fpca)

    def _with_fpca(self, parameters: Parameters, options: Any) -> Parameters:
        if options is None:
            return parameters
        if not isinstance(options, Mapping):
            raise TypeError('fpca takes the options of that page by name, as {"rank": 3}')
        changes, usual = {"flipped": ()} | dict(options), part_of(replace(parameters, fpca=()))
        part = replaced(self.kind, self._analyses.revise(usual, changes), changes)
        return with_part(parameters, part, has_rank=bool({"rank", "scores"} & options.keys()))

    def _followed(self, old: Parameters, new: Parameters) -> Parameters:
        """On another basis, components that have been seen keep their signs."""
        is_moved = self._fpca is not None and form_of(old) != form_of(new)
        return with_signs(new, None) if is_moved else new

    def _options(self, parameters: Parameters) -> dict[str, Any]:
        crop = crop_option(parameters, self._study.template.axis)
        return super()._options(parameters) | crop | {"fpca": dict(parameters.fpca)}

    def _needed(self, changed: set[str]) -> Collection[str]:
        parameters, needed = self.parameters, [*super()._needed(changed - {"page", "fpca"})]
        needed = [name for name in needed if name not in STEP_NAMES or getattr(parameters, name)]
        if needed:  # Beside knots, these are chosen anew.
            needed += ["rule"] * (parameters.rule != "default")
            needed += ["period"] * (parameters.boundary == "periodic")
            needed += ["fpca"] * (self._fpca is not None)
        return needed + ["threshold"] * (bool(needed) and parameters.threshold is not None)

    def _given_options(self) -> dict[str, str]:
        template = self._study.template
        domain = {"domain": template.axis.stretch(*template.bounds)} if self._has_domain else {}
        return described(self._study.curves.roster, template.axis) | domain

    def _recognises(self, role: str, value: Any) -> bool:
        return role == "curves" and value is self._study.curves

    def _display_only(self, parameters: Parameters) -> Collection[str]:
        return "view", "curve"

    def _front(self) -> Explorer[Any, Any]:
        return self.fpca() if self.parameters.page == "fpca" else self

    def _compute(
        self,
        parameters: Parameters,
        previous: Snapshot[Parameters, Outcome] | None,
        progress: Progress,
    ) -> Outcome:
        outcome, grouping = self._study.compute(parameters, previous, progress), None
        if (label := parameters.colour_by) is not None:
            before = previous.outcome.grouping if previous else None
            grouping = Grouping.of(outcome.projection, label, self._subjects, before)
        analysis = None
        if self._fpca or parameters.page == "fpca" or parameters.fpca:
            last = None
            if previous and previous.outcome.analysis:
                last = Snapshot(part_of(previous.parameters), previous.outcome.analysis)
            part = part_of(parameters)
            analysis = self._analyses.compute(part, outcome.projection, last, progress)
        return outcome._replace(grouping=grouping, analysis=analysis)

    def _computed(
        self, parameters: Parameters, progress: Progress
    ) -> Snapshot[Parameters, Outcome]:
        snapshot, part = super()._computed(parameters, progress), part_of(parameters)
        if part.flipped is not None or (analysis := snapshot.outcome.analysis) is None:
            return snapshot
        signed = matched(Snapshot(part, analysis), self._fpca.outcome if self._fpca else None)
        parameters = with_signs(parameters, signed.parameters.flipped)
        return Snapshot(parameters, snapshot.outcome._replace(analysis=signed.outcome))

    def _build(self) -> Frame:
        # The FPCA goes beside this page, not inside it, where both would take the undo keys.
        self.widget, self._page = ExplorerBox(self, [self._frame]), "knots"
        self.widget.add_class("sw-pages")
        self._pictures = CurvePictures(self._searched)
        self._form_controls = FormControls(
            self._searched, self._study.template, self._bind, self._revise
        )
        self.knot_slider = self._form_controls.slider
        self.scrubber = StepScrubber(aligned=True, unit="knot")
        self._bind(self.scrubber, self._at_step)
        own = {
            "view": Choice("Show", VIEWS, hint="What the charts of the curves draw"),
            "rule": Choice(
                "Stop by",
                _RULE_NAMES,
                hint="How knots are found and counted. All but the default use the greedy search",
            ),
            "threshold": NumberField(
                "Threshold", 0.01, hint="Stop when a knot gains less than this"
            ),
        }
        for name, menu in own.items():
            self._bind(menu, revising(self._revise, name))
        self.menus = self._form_controls.menus | own
        labels = colour_options(self._searched.roster)
        colours = self.menus["colour_by"] = Choice(
            "Colour by",
            {"": "Nothing"} | {name: name for name in labels},
            hint="A label of the curves. If it has few values, its groups are compared",
        )
        self._bind(colours, lambda old, name: replace(old, colour_by=name or None, curve=None))
        set_visible(colours, bool(labels))
        self.buttons = Toolbar(
            fpca=Action(
                "FPCA",
                lambda: self._edit(lambda old: replace(old, page="fpca")),
                "right",
                "Principal components on this basis",
            )
        )
        self.restart_bar = Toolbar(
            restart=Action(
                "Add from here", self._restart, "add", "Search on greedily from the knots on screen"
            )
        )
        search_bar, table = self._search_widgets([self.knot_slider])
        heights = {"curves": 234, "curve": 170, "amse": 225, "rivals": 150}
        self.plots = {name: ChartPlot(height=height) for name, height in heights.items()}
        self.plots["curves"].on_click(self._pick_curve)
        self.plots["amse"].on_click(self._pick_step)
        curves, curve, amse, rivals = self.plots.values()
        return Frame(
            tools=[search_bar, self.buttons],
            menus={
                "Model": list(self._form_controls.menus.values()),
                "Search": [own["rule"], own["threshold"], self.restart_bar, self.stability_bar],
                "Layers": [own["view"], colours],
            },
            main=panel(curves, curve, self.knot_slider),
            sides=[stack(panel(amse, self.scrubber), panel(rivals))],
            below=[table],
        )

    def _render(self, dragging: bool) -> None:
        parameters, outcome = self.parameters, self.outcome
        for name, chart in (scenes := self._scenes()).items():
            shown = unlabelled(chart) if name == "curves" else chart
            self.plots[name].show(shown, hold=dragging and name != "rivals")
        self._form_controls.show(parameters, self._searched)
        counts, scale = self._counts(), scenes["amse"].x
        self.scrubber.show(
            steps=counts,
            value=self._nearest_count(len(parameters.knots)),
            suggested=outcome.stop,
            detached=outcome.edited is not None,
            extent=(float(scale.low), float(scale.high)),
        )
        for name in ("view", "rule", "threshold"):
            if (value := getattr(parameters, name)) is not None:
                self.menus[name].value = value
        self.menus["colour_by"].value = parameters.colour_by or ""
        set_visible(self.menus["threshold"], parameters.threshold is not None)
        is_greedy_step = outcome.edited is None and isinstance(outcome.steps, KnotPath)
        self.restart_bar.disabled = ["restart"] * (is_greedy_step or not parameters.knots)
        self.buttons.disabled = ["fpca"] * (len(self._study.curves) < 2)

    def _draw(self, dragging: bool) -> None:
        if (page := self.parameters.page) != self._page:
            other = [self.fpca().widget] if page == "fpca" else []
            # Charts that are first rendered while hidden have no size.
            own = [self._frame] * (self.widget.is_displayed or not other)
            set_visible(self._frame, not other)
            self._page, self.widget.children = page, [*own, *other]
        if not (dragging and page == "fpca"):
            super()._draw(dragging)

    def _scenes(self) -> Mapping[str, Chart]:
        parameters, (projection, rivals, steps, stop, edited, measure, grouping, _) = (
            self.parameters,
            self.outcome,
        )
        count = len(parameters.knots)
        pinned = [Overlay(*pin) for pin in self.pinned if pin.model.steps == projection.steps]
        if self._pictures.curves is not projection.curves:
            self._pictures = CurvePictures(projection)
        if isinstance(steps, KnotPath):
            errors = amse_chart(steps, stop=stop, count=count, edited=edited, rule=parameters.rule)
        else:
            errors = sequence_chart(steps, count, measure, edited is None)
        view, comparison = parameters.view, self.group_comparison
        if grouping:
            overview = grouping.pictures.overview(projection, view, comparison)
        else:
            overview = self._pictures.overview(projection, view)
        if comparison and parameters.curve is None:
            detail = difference_chart(comparison)
        else:
            detail = self._pictures.detail(projection, parameters.curve, view, pinned)
        return {
            "curves": overview,
            "amse": errors,
            "curve": detail,
            "rivals": rivals_chart(projection, rivals),
        }

    def _scripts(self) -> Mapping[str, str]:
        curves = f"curves{steps_source(self.parameters, self._searched.axis)}"
        made = f"result = sw.project({curves}, basis{penalty_source(self.parameters)})\n"
        made += self.outcome.grouping.source(curves) if self.outcome.grouping else ""
        return {"Python": script_start(self._searched.basis) + made}

    def _facts(self) -> Mapping[str, str]:
        facts = {"Knots": f"{len(self.parameters.knots):,}", **projection_facts(self._searched)}
        return facts | (self.outcome.grouping.facts() if self.outcome.grouping else {})

    def _notes(self) -> Sequence[str]:
        grouping = self.outcome.grouping
        return [*self._searched.notes, *([grouping.note] if grouping and grouping.note else [])]

    def _model(self, parameters: Parameters) -> Projection:
        return self._study.template.project(parameters)

    def _rows(self) -> dict[str, dict[str, Any]]:
        """Errors compare only between curves that were prepared alike, so the table says how."""
        rows, axis = super()._rows(), self._searched.axis
        texts = {each.name: steps_text(each.model.steps, axis) or "no" for each in self._listed()}
        if len(set(texts.values())) == 1:
            return rows
        return {name: {"Prepared": texts[name]} | row for name, row in rows.items()}

    def _placed(self, parameters: Parameters, knots: Knots) -> Parameters:
        return self._followed(parameters, replace(parameters, knots=knots[0]))

    def _using(self, parameters: Parameters, form: Form) -> Parameters:
        return self._followed(parameters, super()._using(parameters, form))

    def _greedy(self, progress: Progress) -> Knots | None:
        knots = self._study.greedy_knots(self.parameters, progress)
        return None if knots is None else (knots,)

    def _pick_curve(self, pointer: Pointer) -> None:
        pictures = self.outcome.grouping.pictures if self.outcome.grouping else self._pictures
        curve = None if pointer.index is None else int(pictures.rows[pointer.index])
        self._edit(lambda old: replace(old, curve=curve))

    def _counts(self) -> list[int]:
        steps = self.outcome.steps
        return list(range(len(steps)) if isinstance(steps, KnotPath) else steps.knots)

    def _nearest_count(self, count: float) -> int:
        return min(self._counts(), key=lambda each: abs(each - count))

    def _at_step(self, parameters: Parameters, count: int) -> Parameters:
        steps = self.outcome.steps
        knots = steps.knot_values(count) if isinstance(steps, KnotPath) else steps.knots[count]
        return self._placed(parameters, (tuple(knots.tolist()),))

    def _pick_step(self, pointer: Pointer) -> None:
        self._edit(lambda old: self._at_step(old, self._nearest_count(pointer.x)))

    def _restart(self) -> None:
        axis = self._study.template.axis
        self._edit(lambda old: self._revise(old, start=axis.to_user(np.unique(old.knots))))


def _study_of(value: Curves | KnotPath | Projection, options: dict[str, Any]) -> Study:
    """The options that are fixed at opening leave `options`. A projection's form joins them."""
    domain = options.pop("domain", None)
    if isinstance(value, KnotPath):
        curves = value.require_data().curves
        return Study(curves, Template.around(curves, domain), value)
    curves = value.require_curves() if isinstance(value, Projection) else value
    search = {name: options.pop(name) for name in _SEARCH_OPTIONS if name in options}
    template = Template.around(curves, domain)
    if isinstance(value, Projection):
        template = Template.of(value) if domain is None else template
        options.update(_like(value, options) | options)
    study = Study(curves, template, search)
    if search:  # Bad options are refused now, and not when a rule first needs them.
        with opening_progress() as progress:
            study.path(Parameters(), progress)
    return study


def _like(projection: Projection, options: Mapping[str, Any]) -> dict[str, Any]:
    """Options that open on a projection's form, or on a cubic as large as its Fourier basis."""
    form = form_like(projection)
    form = {name: form[name] for name in ("degree", "boundary", "penalty")}
    if {"knots", "n_knots", "step"} & options.keys():
        return form
    if bsplines_of(projection.basis) is None:
        return form | {"n_knots": max(projection.basis.n_basis - 4, 0)}
    knots = projection.basis.axis.to_numbers(projection.knots)
    if crop := with_steps(Parameters(), dict(options), projection.axis).crop:
        low, high = projection.require_curves().crop(*projection.axis.to_user(crop)).bounds
        knots = knots[(knots > low) & (knots < high)]
    return form | {"knots": projection.axis.to_user(knots)}
