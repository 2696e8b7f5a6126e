"""The workbench for a regression spline."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.tensor import knot_counts_text
from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.models.base import Knots
from splinewidgets.engine.knots.reduction.path import ReductionPath
from splinewidgets.engine.knots.reduction.pruning import read_pruning
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.summary import short_number
from splinewidgets.scenes.scene import Scene
from splinewidgets.widgets.explorers.core.frame import Frame
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.regression import opening, scripts
from splinewidgets.widgets.explorers.regression.comparison import SMOOTH, judged, verdict
from splinewidgets.widgets.explorers.regression.curve_panel import CurvePanel
from splinewidgets.widgets.explorers.regression.edits import (
    by_hand,
    protecting,
    reduced_from,
    swapped,
)
from splinewidgets.widgets.explorers.regression.keywords import as_keywords, revised
from splinewidgets.widgets.explorers.regression.net_panel import NetPanel
from splinewidgets.widgets.explorers.regression.outcome import (
    Outcome,
    Reduction,
    compute,
    greedy_knots,
    lost_protection,
)
from splinewidgets.widgets.explorers.regression.parameters import (
    Layout,
    Parameters,
    including,
    refitted,
)
from splinewidgets.widgets.explorers.regression.path_panel import PathPanel
from splinewidgets.widgets.explorers.regression.penalty_controls import PenaltyControls
from splinewidgets.widgets.explorers.regression.r_term import r_term
from splinewidgets.widgets.explorers.search.explorer import Form, KnotSearchExplorer
from splinewidgets.widgets.explorers.search.pins import Pinned


class RegressionExplorer(KnotSearchExplorer[Parameters, Outcome]):
    """Drag the knots of a fit, and scrub through its reduction. Made by `sw.explore`.

    Its knots count as chosen from the data, so the band is that of the smooth and holds still.
    The options below are also the keywords of `update`. For a net, those that concern a margin
    take a list with an entry for each, or a dict by margin.

    Parameters
    ----------
    x, y
        As in `fit`, with any of its options. Or a fit, a smooth or a reduction path alone.
    degree, knots, penalty
        Of the model on screen, as in `fit`.
    n_knots : int
        Start the path again from so many knots, and show that start.
    start : int or list
        Start the path from so many knots, or from these, and leave the model on screen.
    placement : {"rows", "distinct", "even", "harrell"}
        Where a count of starting knots goes, as in `fit`.
    step : int
        Show the model on the path that has so many reducible knots.
    keep, margins, probes, criterion
        As in `reduce_knots`.
    rule : {"elbow", "aic", "bic", "cv"}
        What suggests a step, as in `ReductionPath.choose`.
    metric : str
        The statistic on the error curve.
    show : list of str
        Any of "data", "polygon", "smooth", "residuals" and "derivative"; "band" for a curve, and
        "spline" for a net.
    scale : {"response", "link"}
    view : {"space", "flat"}
        A net's surface in three dimensions, or its contours from above.
    axes : list
        The two margins of the surface. The slice runs along the first.
    at : list or dict
        Where the margins are held when they are not drawn.
    pins : dict
        Models to compare with, as in `{"Mine": {"knots": [1, 2]}}`.

    Examples
    --------
    >>> import splinewidgets as sw
    >>> explorer = sw.explore("longitude", "elevation", data=sw.datasets.andes(), n_knots=8)
    >>> explorer.update(step=5, penalty="reml")
    >>> len(explorer.result.knots), explorer.result.edf < 9
    (5, True)
    >>> explorer.close()
    """

    kind = "regression"
    _defining = ("degree", "knots", "keep", "penalty")
    _instead_of_knots = ("n_knots", "step")

    def __init__(self, x: Any, y: Any = None, **options: Any) -> None:
        pins = options.pop("pins", None)
        self._given = Reduction(x) if isinstance(x, ReductionPath) else None
        if isinstance(x, Fit | ReductionPath):
            if y is not None:
                raise TypeError(f"A {type(x).__name__} already has its y")
            self._first, at_suggestion = (x, False) if isinstance(x, Fit) else (x[-1], True)
            self._first._core.require_model()
            self._first = Fit(self._first._core.described(chosen=True))
        else:
            of_fit = {name: options.pop(name) for name in opening.FIT_KEYWORDS if name in options}
            self._first, has_knots = opening.first_fit(x, y, of_fit)
            at_suggestion = not has_knots
            if at_suggestion and of_fit.get("fitter") is None:
                options.setdefault("rule", "bic")  # An elbow can hide much of a curve's shape.
        pruning = x.rule if self._given else read_pruning(self._first, None, (), 20, "influence")
        super().__init__(
            opening.first_parameters(self._first, pruning, at_suggestion, options), pins
        )

    @property
    def result(self) -> Fit:
        """The Fit on screen."""
        return self.outcome.fit

    @property
    def path(self) -> ReductionPath:
        """The reduction on the error curve. Editing knots by hand leaves it as it is."""
        return self.outcome.reduction.path

    @property
    def step(self) -> int | None:
        """The `k` for which `result` is `path[k]`, or None if it is off the path."""
        return self.outcome.step

    @property
    def verdict(self) -> str | None:
        """The name of the model in `comparison` that should predict best, by its charged AIC."""
        return verdict(self._rows())

    def reduce(self, criterion: str | None = None) -> None:
        """Replace the path by one that starts from the knots on screen.

        Parameters
        ----------
        criterion : {"influence", "rss"}, optional
            As in `reduce_knots`; by default as before.
        """
        self._change(
            lambda old: replace(
                reduced_from(old, self._knots), criterion=criterion or old.criterion
            )
        )

    @property
    def _knots(self) -> Knots:
        return knotted(self.result).knots

    def _compute(
        self,
        parameters: Parameters,
        previous: Snapshot[Parameters, Outcome] | None,
        progress: Progress,
    ) -> Outcome:
        if previous is None:
            return compute(self._first, self._first, parameters, self._given, progress)
        shown = previous.outcome
        outcome = compute(self._first, shown.fit, parameters, shown.reduction, progress)
        return replace(outcome, note=lost_protection(shown, outcome))

    def _revise(self, parameters: Parameters, /, **changes: Any) -> Parameters:
        return revised(parameters, self.result, changes)

    def _display_only(self, parameters: Parameters) -> Collection[str]:
        is_ready = parameters.metric != "cv" or self.outcome.reduction.held_out is not None
        return ("show", "scale", "view", "axes", "at", *["metric"] * is_ready)

    def _given_options(self) -> dict[str, str]:
        return opening.described(self._first)

    def _lasting(self) -> Parameters:
        return by_hand(self.parameters, self._knots)

    def _options(self, parameters: Parameters) -> dict[str, Any]:
        return as_keywords(parameters, self.result, super()._options(parameters))

    def _needed(self, changed: set[str]) -> Collection[str]:
        needed, now = super()._needed(changed), self._lasting()
        path = ["start"] * (now.start != now.knots) + ["rule"] * (now.rule != "elbow")
        return [*needed, *path] if needed else ()

    def _build(self) -> Frame:
        is_curve = len(self._first.margins) == 1
        given = self._first, self.parameters, self._bind
        self.model_panel = (CurvePanel if is_curve else NetPanel)(*given)
        self.path_panel = PathPanel(
            *given, reduce=lambda: self._edit(lambda old: reduced_from(old, self._knots))
        )
        for place, slider in enumerate(self.model_panel.sliders):
            slider.on_edit(partial(self._take_knots, place))
        for place, order in enumerate(self.model_panel.orders):
            self._bind(order, partial(self._on_margin, "degree", place))
        for place, start in enumerate(self.model_panel.starts):
            self._bind(start, partial(self._on_margin, "n_knots", place))
        self._bind(self.path_panel.placement, lambda old, new: self._revise(old, placement=new))
        self.penalty_controls = penalty = PenaltyControls(self.result, self._edit)
        search_bar, table = self._search_widgets(self.model_panel.sliders)
        model, path = self.model_panel, self.path_panel
        main, sides = model.build(path.build())
        return Frame(
            tools=[search_bar, *model.tools],
            menus={
                "Model": [*model.orders, penalty.kind, *penalty.sliders],
                "Search": [
                    *model.starts,
                    path.placement,
                    path.criterion,
                    path.rule,
                    path.metric,
                    path.bar,
                    self.stability_bar,
                ],
                "Layers": model.looks,
            },
            main=main,
            sides=sides,
            below=[table],
        )

    def _on_margin(self, keyword: str, place: int, old: Parameters, value: int) -> Parameters:
        return self._revise(old, **{keyword: {place: value}})

    def _take_knots(self, place: int, knots: tuple[float, ...], final: bool) -> None:
        kept = self.model_panel.sliders[place].protected

        def change(old: Parameters) -> Parameters:
            placed, keep = swapped(self._knots, place, knots), swapped(old.keep, place, kept)
            is_toggle = placed == self._knots and set(kept) != set(old.keep[place])
            return (protecting if is_toggle else by_hand)(old, placed, keep)

        self._edit(change, final=final)

    def _render(self, dragging: bool) -> None:
        for side in (self.model_panel, self.path_panel):
            side.show(self.parameters, self.outcome, self.pinned, dragging)
        self.penalty_controls.show(self.parameters, self.result)

    def _scenes(self) -> Mapping[str, Scene]:
        assert self.path_panel.plot.scene is not None
        return self.model_panel.scenes() | {"path": self.path_panel.plot.scene}

    def _scripts(self) -> Mapping[str, str]:
        return {"Python": scripts.fit_script(self.result), "R": r_term(self.result)}

    def _facts(self) -> Mapping[str, str]:
        fit = self.result
        facts = {
            "Knots": knot_counts_text(fit.margins),
            "Coefficients": f"{fit.basis.n_basis:,}",
            **({"edf": f"{fit.edf:.1f}"} if fit.edf != fit.rank or fit.penalty else {}),
            **{label: short_number(value) for label, value in knotted(fit).scores().items()},
            "Rows": f"{fit.n_rows:,}",
        }
        if self.outcome.weakest:
            place, position = self.outcome.weakest
            margin = fit.margins[place]
            knot = margin.axis.brief(margin.knot_values[position], margin.bounds)
            facts["Next to go"] = f"{margin.axis.name} " * (len(fit.margins) > 1) + knot
        if self.pinned and (best := self.verdict):
            facts["Best:"] = best
        return facts

    def _notes(self) -> Sequence[str]:
        return [*self.result.notes, *filter(None, [self.outcome.reduction.note, self.outcome.note])]

    def _model(self, parameters: Parameters) -> Fit:
        assert parameters.knots is not None
        return refitted(self._first, Layout.under(parameters, parameters.knots))

    def _placed(self, parameters: Parameters, knots: Knots) -> Parameters:
        return by_hand(parameters, knots)

    def _using(self, parameters: Parameters, form: Form) -> Parameters:
        pinned = dict(form)
        keep = tuple(map(including, parameters.keep, pinned["keep"]))
        return by_hand(super()._using(parameters, form), pinned["knots"], keep)

    def _greedy(self, progress: Progress) -> Knots | None:
        return greedy_knots(self._first, self.parameters, self.outcome, progress)

    def _compared(self, parameters: Parameters) -> Parameters:
        return replace(parameters, show=tuple(dict.fromkeys([*parameters.show, "smooth"])))

    def _listed(self) -> list[Pinned]:
        listed = super()._listed()
        if "smooth" not in self.parameters.show or SMOOTH in dict(self.parameters.pins):
            return listed
        return [*listed, Pinned(SMOOTH, Fit(self.result._core.smooth), "ink")]

    def _rows(self) -> dict[str, dict[str, Any]]:
        return judged(super()._rows(), self._listed())

    def _protected(self) -> Knots:
        return self.parameters.keep
