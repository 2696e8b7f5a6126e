"""The explorer of a sample of curves and their knots."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from splinewidgets.engine.answers.groups.result import GroupComparison
from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.fpca.analysis import fpca
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.functional.rivals import bsplines_of
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.knots.greedy.path import KnotPath
from splinewidgets.engine.knots.models.base import Knots
from splinewidgets.engine.settings import Settings
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.answers.groups import difference_chart
from splinewidgets.views.functional.colours import colour_options
from splinewidgets.views.functional.curves import VIEWS, CurvePictures, Overlay, unlabelled
from splinewidgets.views.functional.errors import (
    amse_chart,
    ladder_chart,
    projection_facts,
    rivals_chart,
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
from splinewidgets.widgets.explorers.core.settings import values_in
from splinewidgets.widgets.explorers.curves.basis import (
    FORM_NAMES,
    Template,
    form_like,
    form_of,
    penalty_source,
    script_start,
)
from splinewidgets.widgets.explorers.curves.controls import FormControls
from splinewidgets.widgets.explorers.curves.groups import Grouping
from splinewidgets.widgets.explorers.curves.state import Outcome, Parameters, Study
from splinewidgets.widgets.explorers.fpca.explorer import FPCAExplorer, Leader
from splinewidgets.widgets.explorers.search.explorer import KnotSearchExplorer
from splinewidgets.widgets.frontend import close_tree
from splinewidgets.widgets.notebook.lifetimes import ExplorerBox
from splinewidgets.widgets.plots import ChartPlot, Pointer
from splinewidgets.widgets.turns import TURN

_SEARCH_OPTIONS = (
    "max_knots",
    "min_samples",
    "min_spacing",
    "validation",
    "split",
    "groups",
    "rng",
)
_PAGES = ("knots", "fpca")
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
        - `rule`, "default" or one of `KnotPath.choose`; its `threshold`; and `start`, the knots
          from which the greedy path starts.
        - `view`: "curves", "centered", "residuals", "slope" or "curvature".
        - `curve`: the row shown below, or None for the worst fitted.
        - `colour_by`: a label. If it has few values, its groups are compared, below the curves
          unless one is picked.
        - `page`, "knots" or "fpca", and `fpca`, a dict of that page's own options.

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
        later = {name: options.pop(name) for name in ("page", "fpca") if name in options}
        pins = options.pop("pins", None)
        most, self._has_domain = options.get("max_knots"), options.get("domain") is not None
        self._subjects = options.get("groups")
        self._study = _study_of(value, options)
        self._fpca: FPCAExplorer | None = None
        self._page = "knots"
        with opening_progress() as progress:
            parameters = self._study.opening(options, most, progress)
        super().__init__(self._replaced(parameters, options), pins)
        # The FPCA goes beside this explorer, not inside it, where both would take the undo keys.
        self._own_page = self.widget
        self.widget = ExplorerBox(self, [self._own_page])
        self.widget.add_class("sw-pages")
        try:
            self._set_pages(**later)
        except BaseException:
            self.close()
            raise

    @property
    def result(self) -> Projection:
        """The projection on screen."""
        return self.outcome.projection

    @property
    def path(self) -> KnotPath:
        """The greedy path, which is on screen under any rule but "default"."""
        with TURN:
            return self._study.path(self.parameters.start)

    @property
    def suggested(self) -> int:
        """The number of knots at which the rule on screen stops."""
        return self.outcome.stop

    @property
    def group_comparison(self) -> GroupComparison | None:
        """The groups of `colour_by`, compared on the basis on screen."""
        return self.outcome.grouping.comparison if self.outcome.grouping else None

    @property
    def settings(self) -> Settings:
        """What was tuned on both pages, without the data, for `sw.save` and `restore`."""
        own = super().settings
        return replace(own, values={**own.values, **self._pages()})

    def update(self, **changes: Any) -> None:
        """Change parameters from Python, as one step. A failure raises and changes nothing.

        Parameters
        ----------
        **changes
            New values, in the data's own units. The class lists the keywords.
        """
        page = one_of(changes.pop("page", self._page), "page", _PAGES)
        of_fpca = changes.pop("fpca", None)
        super().update(**changes)
        self._set_pages(page, of_fpca)

    def restore(self, settings: Settings) -> None:
        """Take on the settings of another curves explorer, and turn to the page that it showed.

        Parameters
        ----------
        settings : Settings
            From `explorer.settings` or `sw.load`.
        """
        values = values_in(settings, self.kind, self._given_options())
        page, of_fpca = values.pop("page", "knots"), values.pop("fpca", None)
        self._change(lambda old: self._replaced(old, values))
        self._set_pages(page, of_fpca)

    def fpca(self) -> FPCAExplorer:
        """The FPCA explorer that shares this one's basis: a change in either shows in both.

        Returns
        -------
        FPCAExplorer
        """
        if self._fpca is None or self._fpca.closed:
            self._settle()
            back = partial(self._turn_page, to_fpca=False)
            leader = Leader(self._study.template, form_of(self.parameters), self._adopt, back)
            self._fpca = FPCAExplorer(fpca(self.result), _leader=leader)
            self._fpca._keeper.leader = self._keeper
        return self._fpca

    def close(self) -> None:
        """Stop any work and free every widget, those of the linked FPCA explorer included."""
        if self._fpca:
            self._fpca.close()
        super().close()
        close_tree(self._own_page)

    def _revise(self, parameters: Parameters, /, **changes: Any) -> Parameters:
        return self._replaced(self._study.revise(parameters, changes), changes)

    def _options(self, parameters: Parameters) -> dict[str, Any]:
        return super()._options(parameters) | {"page": "knots", "fpca": None} | self._pages()

    def _needed(self, changed: set[str]) -> Collection[str]:
        parameters, needed = self.parameters, [*super()._needed(changed - {"page", "fpca"})]
        if needed:  # Beside knots, these are chosen anew.
            needed += ["rule"] * (parameters.rule != "default")
            needed += ["period"] * (parameters.boundary == "periodic")
        return needed + ["threshold"] * (bool(needed) and parameters.threshold is not None)

    def _given_options(self) -> dict[str, str]:
        template = self._study.template
        return {"domain": template.axis.stretch(*template.bounds)} if self._has_domain else {}

    def _display_only(self, parameters: Parameters) -> Collection[str]:
        return "view", "curve"

    def _front(self) -> Explorer[Any, Any]:
        return self._fpca if self._fpca and self._page == "fpca" else self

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
        return outcome._replace(grouping=grouping)

    def _build(self) -> Frame:
        self._pictures = CurvePictures(self.result)
        self._form_controls = FormControls(self.result, self._bind, self._revise)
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
        labels = colour_options(self.result.roster)
        colours = self.menus["colour_by"] = Choice(
            "Colour by",
            {"": "Nothing"} | {name: name for name in labels},
            hint="A label of the curves. If it has few values, its groups are compared",
        )
        self._bind(colours, lambda old, name: replace(old, colour_by=name or None, curve=None))
        set_visible(colours, bool(labels))
        self.buttons = Toolbar(
            fpca=Action("FPCA", self._turn_page, "right", "Principal components on this basis")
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
        self._form_controls.show(parameters, self.result)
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
        if self._fpca and not self._fpca.closed and not self._touring:
            # If it cannot follow, the edit fails on both pages, so they never differ.
            self._fpca.follow(form_of(parameters), self.result, dragging)

    def _scenes(self) -> Mapping[str, Chart]:
        parameters, (projection, rivals, steps, stop, edited, grouping) = (
            self.parameters,
            self.outcome,
        )
        count, pinned = len(parameters.knots), [Overlay(*pin) for pin in self.pinned]
        if isinstance(steps, KnotPath):
            errors = amse_chart(steps, stop=stop, count=count, edited=edited, rule=parameters.rule)
        else:
            errors = ladder_chart(steps, count, edited)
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
        made = f"result = sw.project(curves, basis{penalty_source(self.parameters)})\n"
        made += self.outcome.grouping.source() if self.outcome.grouping else ""
        return {"Python": script_start(self.result.basis) + made}

    def _facts(self) -> Mapping[str, str]:
        facts = {"Knots": f"{len(self.parameters.knots):,}", **projection_facts(self.result)}
        return facts | (self.outcome.grouping.facts() if self.outcome.grouping else {})

    def _notes(self) -> Sequence[str]:
        grouping = self.outcome.grouping
        return [*self.result.notes, *([grouping.note] if grouping and grouping.note else [])]

    def _model(self, parameters: Parameters) -> Projection:
        return self._study.template.project(self._study.curves, parameters)

    def _placed(self, parameters: Parameters, knots: Knots) -> Parameters:
        return replace(parameters, knots=knots[0])

    def _greedy(self, progress: Progress) -> Knots | None:
        knots = self._study.greedy_knots(len(self.parameters.knots), progress)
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
        return replace(parameters, knots=tuple(knots.tolist()))

    def _pick_step(self, pointer: Pointer) -> None:
        self._edit(lambda old: self._at_step(old, self._nearest_count(pointer.x)))

    def _restart(self) -> None:
        axis = self._study.template.axis
        self._edit(lambda old: self._revise(old, start=axis.to_user(np.unique(old.knots))))

    def _adopt(self, form: Mapping[str, Any]) -> None:
        if form == form_of(self.parameters):
            return
        try:
            self._apply(replace(self.parameters, **form))
        except BaseException:
            self._draw(dragging=False)  # This brings the other page back too.
            raise

    def _turn_page(self, to_fpca: bool = True) -> None:
        with self._reporting():
            self._set_pages(_PAGES[to_fpca])

    def _set_pages(self, page: str = "knots", fpca: Mapping[str, Any] | None = None) -> None:
        if fpca:
            self.fpca().update(**fpca)
        if one_of(page, "page", _PAGES) != self._page:
            other = [self.fpca().widget] if page == "fpca" else []
            # Charts that are first rendered while hidden have no size.
            own = [self._own_page] * (self.widget.is_displayed or not other)
            set_visible(self._own_page, not other)
            self._page, self.widget.children = page, [*own, *other]
            self._keeper.touch()
            self._mark_step()

    def _pages(self) -> dict[str, Any]:
        """The options `page` and `fpca`, where they are not the usual."""
        pages: dict[str, Any] = {"page": self._page} if self._page != "knots" else {}
        if self._fpca and not self._fpca.closed:
            now, first = asdict(self._fpca.parameters), asdict(self._fpca._history.first.parameters)
            shared = form_of(self.parameters)
            if own := [name for name in now if now[name] != first[name] and name not in shared]:
                pages["fpca"] = {name: now[name] for name in dict.fromkeys(["rank", *own])}
        return pages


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
            study.path((), progress)
    return study


def _like(projection: Projection, options: Mapping[str, Any]) -> dict[str, Any]:
    """Options that open on a projection's form, or on a cubic as large as its Fourier basis."""
    form = form_like(projection)
    del form["knots"], form["period"]
    if {"knots", "n_knots", "step"} & options.keys():
        return form
    if bsplines_of(projection.basis) is None:
        return form | {"n_knots": max(projection.basis.n_basis - 4, 0)}
    return form | {"knots": projection.knots}
