"""The explorer of a sample of curves and their knots."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.fpca.analysis import fpca
from splinewidgets.engine.functional.projection import Projection, project
from splinewidgets.engine.functional.rivals import bsplines_of
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.knots.greedy.path import KnotPath
from splinewidgets.engine.knots.greedy.selection import select_knots
from splinewidgets.engine.knots.models.base import Knots
from splinewidgets.engine.settings import Settings
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.functional.curves import VIEWS, CurvePictures, Overlay, unlabelled
from splinewidgets.views.functional.errors import amse_chart, rivals_chart
from splinewidgets.widgets.controls import (
    Action,
    Choice,
    KnotSlider,
    NumberField,
    OrderSelector,
    StepScrubber,
    Toolbar,
)
from splinewidgets.widgets.explorers.bases.controls import ends_choice, revising
from splinewidgets.widgets.explorers.core.explorer import Explorer
from splinewidgets.widgets.explorers.core.frame import Frame, panel, set_visible, stack
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.core.progress import opening_progress
from splinewidgets.widgets.explorers.core.settings import values_in
from splinewidgets.widgets.explorers.curves.basis import Template, form_of, script_start
from splinewidgets.widgets.explorers.curves.state import Outcome, Parameters, Study
from splinewidgets.widgets.explorers.fpca.explorer import FPCAExplorer, Leader
from splinewidgets.widgets.explorers.search.explorer import KnotSearchExplorer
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
_PAGES = ("knots", "fpca")
_RULE_NAMES = {
    "elbow": "Elbow",
    "noise": "Noise test",
    "relative": "Relative change",
    "absolute": "Absolute change",
    "cv": "Cross-validation",
}


class CurvesExplorer(KnotSearchExplorer[Parameters, Outcome]):
    """Curves on their data-driven knots, beside the errors of the search and of rival bases.

    The options, and the keywords of `update`, are `step` (so many knots of the path), `knots` or
    `n_knots` (equally spaced); `degree` and `boundary`; `rule` and `threshold`; `start`, the knots
    from which the path starts; `view`; and `curve`, the row shown below, or None for the worst.
    `page` is "knots" or "fpca", and `fpca` a dict of that page's own options.
    When it opens on curves or a projection, it also takes the options of `select_knots`.

    `result` is the `Projection` on screen, and `path` the `KnotPath`.
    """

    kind = "curves"
    _defining = ("knots", "degree", "boundary")

    def __init__(self, value: Curves | KnotPath | Projection, **options: Any) -> None:
        later = {name: options.pop(name) for name in ("page", "fpca") if name in options}
        pins = options.pop("pins", None)
        path = value if isinstance(value, KnotPath) else _searched(value, options)
        template = Template(path.axis, path.bounds)
        if isinstance(value, Projection):
            template, options = Template.of(value), _like(value, path, options)
        self._study = Study(path, template)
        self._fpca: FPCAExplorer | None = None
        self._page = "knots"
        parameters, note = self._study.opening(options)
        self._opening = self._replaced(parameters, options), note
        super().__init__(self._opening[0], pins)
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
        """The greedy path on screen."""
        return self.outcome.path

    @property
    def suggested(self) -> int:
        """The number of knots at which the rule on screen stops."""
        return self.outcome.stop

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
        """The FPCA explorer that shares this one's basis: a change in either shows in both."""
        if self._fpca is None or self._fpca.closed:
            self._settle()
            leader = Leader(self._adopt, lambda: self._turn_page(to_fpca=False))
            self._fpca = FPCAExplorer(fpca(self.result), _leader=leader)
            self._fpca._keeper.leader = self._keeper
        return self._fpca

    def close(self) -> None:
        """Stop any work and free every widget, those of the linked FPCA explorer included."""
        if self._fpca:
            self._fpca.close()
        super().close()

    def _revise(self, parameters: Parameters, /, **changes: Any) -> Parameters:
        return self._replaced(self._study.revise(parameters, changes), changes)

    def _options(self, parameters: Parameters) -> dict[str, Any]:
        return super()._options(parameters) | {"page": "knots", "fpca": None} | self._pages()

    def _needed(self, changed: set[str]) -> Collection[str]:
        has_own_threshold = "rule" in changed and self.parameters.threshold is not None
        return [*super()._needed(changed - {"page", "fpca"}), *["threshold"] * has_own_threshold]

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
        return self._study.compute(parameters, previous, progress)

    def _build(self) -> Frame:
        self._pictures = CurvePictures(self.result)
        self.knot_slider = KnotSlider.for_basis(self._study.template.bsplines(self.parameters))
        self.scrubber = StepScrubber(aligned=True, unit="knot")
        self.menus = {
            "degree": OrderSelector(),
            "boundary": ends_choice(),
            "view": Choice("Show", VIEWS, hint="What the charts of the curves draw"),
            "rule": Choice(
                "Stop by", _RULE_NAMES, hint="How the suggested number of knots is chosen"
            ),
            "threshold": NumberField(
                "Threshold", 0.01, hint="Stop when a knot gains less than this"
            ),
        }
        for name, menu in self.menus.items():
            self._bind(menu, revising(self._revise, name))
        self._bind(self.scrubber, revising(self._revise, "step"))
        self._bind(self.knot_slider, lambda old, _: self._revise(old, knots=self.knot_slider.knots))
        self.buttons = Toolbar(
            restart=Action(
                "Add from here", self._restart, "add", "Search on from the knots on screen"
            ),
            fpca=Action("FPCA", self._turn_page, "right", "Principal components on this basis"),
        )
        search_bar, table = self._search_widgets([self.knot_slider])
        heights = {"curves": 234, "curve": 170, "amse": 225, "rivals": 150}
        self.plots = {name: ChartPlot(height=height) for name, height in heights.items()}
        self.plots["curves"].on_click(self._pick_curve)
        self.plots["amse"].on_click(self._pick_step)
        degree, boundary, view, *rule = self.menus.values()
        curves, curve, amse, rivals = self.plots.values()
        return Frame(
            tools=[search_bar, self.buttons],
            menus={
                "Model": [degree, boundary],
                "Search": [*rule, self.stability_bar],
                "Layers": [view],
            },
            main=panel(curves, curve, self.knot_slider),
            sides=[stack(panel(amse, self.scrubber), panel(rivals))],
            below=[table],
        )

    def _render(self, dragging: bool) -> None:
        parameters, outcome = self.parameters, self.outcome
        for name, chart in self._scenes().items():
            shown = unlabelled(chart) if name == "curves" else chart
            self.plots[name].show(shown, hold=dragging and name != "rivals")
        self.knot_slider.show(value=parameters.knots, max_repeats=parameters.degree + 1)
        self.scrubber.show(
            steps=range(len(outcome.path)),
            value=min(len(parameters.knots), len(outcome.path) - 1),
            suggested=outcome.stop,
            detached=outcome.edited is not None,
        )
        for name, menu in self.menus.items():
            if (value := getattr(parameters, name)) is not None:
                menu.value = value
        set_visible(self.menus["threshold"], parameters.threshold is not None)
        self.buttons.disabled = ["restart"] * (outcome.edited is None) + ["fpca"] * (
            len(self._study.curves) < 2
        )
        if self._fpca and not self._fpca.closed:
            self._fpca.follow(self.result, dragging)

    def _scenes(self) -> Mapping[str, Chart]:
        parameters, (projection, rivals, path, stop, edited) = self.parameters, self.outcome
        pinned = [Overlay(*pin) for pin in self.pinned]
        return {
            "curves": self._pictures.overview(projection, parameters.view),
            "amse": amse_chart(
                path, stop=stop, count=len(parameters.knots), edited=edited, rule=parameters.rule
            ),
            "curve": self._pictures.detail(projection, parameters.curve, parameters.view, pinned),
            "rivals": rivals_chart(projection, rivals),
        }

    def _scripts(self) -> Mapping[str, str]:
        return {"Python": f"{script_start(self.result.basis)}result = sw.project(curves, basis)\n"}

    def _facts(self) -> Mapping[str, str]:
        errors = {"AMSE": self.result.amse, **self.outcome.rivals}
        return {
            "Knots": f"{len(self.parameters.knots):,}",
            "Functions": f"{self.result.basis.n_basis:,}",
            **{name: f"{amse:.4g}" for name, amse in errors.items()},
        }

    def _notes(self) -> Sequence[str]:
        first, note = self._opening
        return [*self.result.notes, *([note] if note and self.parameters == first else [])]

    def _model(self, parameters: Parameters) -> Projection:
        return project(self._study.curves, self._study.template.basis(parameters))

    def _placed(self, parameters: Parameters, knots: Knots) -> Parameters:
        return replace(parameters, knots=knots[0])

    def _greedy(self, progress: Progress) -> Knots | None:
        knots = self._study.greedy_knots(len(self.parameters.knots), progress)
        return None if knots is None else (knots,)

    def _pick_curve(self, pointer: Pointer) -> None:
        curve = None if pointer.index is None else int(self._pictures.rows[pointer.index])
        self._edit(lambda old: replace(old, curve=curve))

    def _pick_step(self, pointer: Pointer) -> None:
        step = min(max(round(pointer.x), 0), len(self.path) - 1)
        self._edit(lambda old: self._revise(old, step=step))

    def _restart(self) -> None:
        self._edit(lambda old: replace(old, start=tuple(dict.fromkeys(old.knots))))

    def _adopt(self, form: Mapping[str, Any]) -> None:
        if form != form_of(self.parameters):
            self._apply(replace(self.parameters, **form))

    def _turn_page(self, to_fpca: bool = True) -> None:
        with self._reporting():
            self._set_pages(_PAGES[to_fpca])

    def _set_pages(self, page: str = "knots", fpca: Mapping[str, Any] | None = None) -> None:
        if fpca:
            self.fpca().update(**fpca)
        if one_of(page, "page", _PAGES) != self._page:
            other = [self.fpca().widget] if page == "fpca" else []
            self._page, self.widget.children = page, [self._own_page, *other]
            set_visible(self._own_page, not other)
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


def _searched(value: Curves | Projection, options: dict[str, Any]) -> KnotPath:
    """The path for the search options, which leave `options`."""
    curves = value.require_curves() if isinstance(value, Projection) else value
    search = {name: options.pop(name) for name in _SEARCH_OPTIONS if name in options}
    with opening_progress() as progress:
        return select_knots(curves, **search, progress=progress)


def _like(projection: Projection, path: KnotPath, options: dict[str, Any]) -> dict[str, Any]:
    """Options that open on a projection's basis, or on a cubic as large as its Fourier basis."""
    bsplines = bsplines_of(projection.basis)
    if bsplines is None:
        form = {"step": min(max(projection.basis.n_basis - 4, 0), len(path) - 1)}
    else:
        form = form_of(bsplines) | {"knots": bsplines.knots}
    if {"knots", "n_knots", "step"} & options.keys():
        form = {name: value for name, value in form.items() if name not in ("knots", "step")}
    return form | options
