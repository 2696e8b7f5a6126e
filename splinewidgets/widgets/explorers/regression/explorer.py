"""The workbench for a regression spline."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.tensor import knot_counts_text
from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.models.base import Knots
from splinewidgets.engine.knots.reduction.path import ReductionPath
from splinewidgets.engine.regression.drafts import needs_drafts
from splinewidgets.engine.regression.partial import holding
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.selection import read_x_scale
from splinewidgets.engine.summary import short_number
from splinewidgets.scenes.scene import Scene
from splinewidgets.widgets.explorers.core.frame import Frame
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.regression import opening
from splinewidgets.widgets.explorers.regression.comparison import (
    SMOOTH,
    is_comparable,
    judged,
    verdict,
)
from splinewidgets.widgets.explorers.regression.curve_panel import CurvePanel
from splinewidgets.widgets.explorers.regression.edits import (
    by_hand,
    protecting,
    reduced_from,
    swapped,
)
from splinewidgets.widgets.explorers.regression.models.controls import FormControls
from splinewidgets.widgets.explorers.regression.models.ends import with_outer_knots
from splinewidgets.widgets.explorers.regression.models.families import FamilyControls
from splinewidgets.widgets.explorers.regression.models.scale import on_x_scale
from splinewidgets.widgets.explorers.regression.models.term_plots import TermPlots
from splinewidgets.widgets.explorers.regression.models.terms import Terms, turned_to, with_smooths
from splinewidgets.widgets.explorers.regression.net_panel import NetPanel
from splinewidgets.widgets.explorers.regression.options import (
    OPTIONS,
    as_keywords,
    changing,
    revised,
)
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
    on_its_scale,
    refitted,
)
from splinewidgets.widgets.explorers.regression.path_panel import PathPanel
from splinewidgets.widgets.explorers.regression.penalty_controls import PenaltyControls
from splinewidgets.widgets.explorers.regression.scripts.python import fit_script, ratio_figure
from splinewidgets.widgets.explorers.regression.scripts.r_model import r_script
from splinewidgets.widgets.explorers.regression.touching import Touching
from splinewidgets.widgets.explorers.search.explorer import Form, KnotSearchExplorer
from splinewidgets.widgets.explorers.search.pins import Pinned, forms
from splinewidgets.widgets.notebook.names import Script

_USUAL = ("correlation", "auto"), ("family", "gaussian")


class RegressionExplorer(KnotSearchExplorer[Parameters, Outcome]):
    """Drag the knots of a fit, and scrub through its reduction. Made by `sw.explore`.

    Its knots count as chosen from the data, so the band is that of the smooth and holds still.
    The options below are also the keywords of `update`. For a net, those that concern a margin
    take a list with an entry for each, or a dict by margin.

    Parameters
    ----------
    x, y
        As in `fit`, with any of its options. Or a fit, a smooth or a reduction path alone.
    degree, knots, penalty, shape, smooths, correlation, family, quantile, x_scale, left_out
        Of the model on screen, as in `fit`.
    chosen : bool
        False says that the knots were fixed in advance, and gives the textbook band and tests.
    boundary, domain
        Free and natural ends can be exchanged, and natural ones moved.
    term : str
        In a model with `smooths`, the one to tune, or a margin of the surface.
        The other options of the basis are then its.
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
    rule : {"smooth", "elbow", "aic", "bic", "cv"}
        What suggests a step, as in `ReductionPath.choose`.
    metric : str
        The statistic on the error curve.
    show : list of str
        Any of "data", "polygon", "smooth", "residuals", "derivative", "checks" and "tests";
        "influence", "band" and
        "simultaneous" for a curve, "difference" with `by`, "survival" for a Cox model, and
        "spline" for a net.
    scale : {"response", "link", "ratio"}
    versus, held, contrast
        A ratio's reference, the covariates' values and the two groups, as in `views.scenes`.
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
    _defining = changing("model")
    _instead_of_knots = ("n_knots", "step")

    def __init__(self, x: Any, y: Any = None, **options: Any) -> None:
        pins = options.pop("pins", None)
        smooths = options.pop("smooths", None) if y is None else None  # A fit has its own.
        self._first, path, parameters = opening.read_opening(x, y, options)
        self._turned = lru_cache(maxsize=32)(Fit.term)
        self._unplaced = opening.unplaced_terms(x, options)
        if smooths is not None:
            parameters = replace(parameters, smooths=with_smooths(parameters, self._first, smooths))
        self._given, self._terms = Reduction(path) if path else None, Terms(self._first)
        super().__init__(parameters, pins)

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
    def pinned(self) -> list[Pinned]:
        """The pinned models, in the order of the table, each with the term on screen in focus."""
        term = self.result.terms[0][0]
        return [pin._replace(model=self._turned(pin.model, term)) for pin in super().pinned]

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
        first = self._terms.base(parameters)
        if previous is None:
            outcome = compute(first, first, parameters, self._given, progress)
        else:
            shown = previous.outcome
            outcome = compute(first, shown.fit, parameters, shown.reduction, progress, shown.drafts)
            outcome = replace(outcome, note=lost_protection(shown, outcome))
        _ = outcome.fit.smooth, outcome.weakest  # These can be slow, and drawing cannot stop.
        return outcome

    def _revise(self, parameters: Parameters, /, **changes: Any) -> Parameters:
        fit = self.result
        term = parameters.term if changes.get("term") is None else changes["term"]
        scales = read_x_scale(
            changes.get("x_scale", list(parameters.x_scale)), len(parameters.x_scale)
        )
        if scales != parameters.x_scale:
            if home := fit.description.home:  # The scale is that of the x that was passed.
                parameters = turned_to(parameters, fit, home[0], self._unplaced)
                fit = self._model(parameters)
            parameters = on_x_scale(parameters, fit, scales)
            fit = self._model(parameters)
        if term is not None and (changes.get("term") is not None or term != parameters.term):
            parameters = turned_to(parameters, fit, term, self._unplaced)
            fit = fit if parameters.term == fit.terms[0][0] else self._model(parameters)
        return revised(parameters, fit, changes)

    def _display_only(self, parameters: Parameters) -> Collection[str]:
        is_ready = parameters.metric != "cv" or self.outcome.reduction.held_out is not None
        return (*changing("view"), *["metric"] * is_ready)

    def _given_options(self) -> dict[str, str]:
        return opening.described(self._first)

    def _lasting(self) -> Parameters:
        return by_hand(self.parameters, self._knots)

    def _options(self, parameters: Parameters) -> dict[str, Any]:
        def written(model: Parameters, names: Collection[str]) -> dict[str, Any]:
            now = self.parameters  # A pin, or the first step, may lie along another axis.
            is_here = (model.term, model.x_scale) == (now.term, now.x_scale)
            return as_keywords(model, self.result if is_here else self._terms.base(model), names)

        pins = {}
        for name, form in forms(parameters).items():
            own = {"knots", *(key for key, value in form if value != getattr(parameters, key))}
            is_apart = own & {"term", "x_scale"}  # It then takes nothing over.
            pins[name] = written(
                replace(parameters, **dict(form)), self._defining if is_apart else own
            )
        return written(parameters, OPTIONS) | {"pins": pins}

    def _needed(self, changed: set[str]) -> Collection[str]:
        now = self._lasting()
        needed = [
            n
            for n in super()._needed(changed)
            if (n, getattr(now, n, None)) not in _USUAL and (n != "x_scale" or "log" in now.x_scale)
        ]
        path = ["start"] * (now.start != now.knots) + ["rule"] * (now.rule != "smooth")
        model = [*needed, *path, *self._defining * ("term" in changed)] if needed else []
        # The scale and the layers that an explorer opens with follow from these.
        return model + ["scale", "show"] * bool(changed & {"shape", "scale", "versus"})

    def _arrangement(self) -> object:
        return len(self.result.margins)

    def _build(self) -> Frame:
        is_curve = len(self.result.margins) == 1
        given = self.result, self.parameters, self._bind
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
        model.touching = Touching(
            model.plot, lambda rows: self._edit(lambda old: self._revise(old, left_out=rows))
        )
        self.form_controls = FormControls(self.result, self._bind, self._revise)
        self.family_controls = family = FamilyControls(self.result, self._edit, self._revise)
        self.term_plots = TermPlots(
            self.result, lambda name: self._edit(lambda old: self._revise(old, term=name))
        )
        return Frame(
            tools=[search_bar, *model.tools],
            menus={
                "Model": [
                    *model.orders,
                    *family.all,
                    *self.form_controls.all,
                    penalty.kind,
                    *penalty.sliders,
                ],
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
            sides=self.term_plots.beside(sides),
            below=[table],
        )

    def _on_margin(self, keyword: str, place: int, old: Parameters, value: int) -> Parameters:
        return self._revise(old, **{keyword: {place: value}})

    def _take_knots(self, place: int, knots: tuple[float, ...], final: bool) -> None:
        kept = self.model_panel.sliders[place].protected

        def change(old: Parameters) -> Parameters:
            inner, before = knots, old.domain[place]
            if old.boundary[place] == "natural":
                if len(knots) < 2:
                    raise ValueError("Natural ends need their two outer knots")
                inner, old = knots[1:-1], with_outer_knots(old, place, (knots[0], knots[-1]))
            sliding = not final and (
                old.sliding or old.domain[place] != before or needs_drafts(self.result)
            )
            placed, keep = swapped(self._knots, place, inner), swapped(old.keep, place, kept)
            is_toggle = placed == self._knots and set(kept) != set(old.keep[place])
            return replace(
                (protecting if is_toggle else by_hand)(old, placed, keep), sliding=sliding
            )

        self._edit(change, final=final)

    def _render(self, dragging: bool) -> None:
        fit, is_plain = self.result, self.parameters.scale == "response"
        drawn = [pin for pin in self.pinned if _can_overlay(pin.model, fit, is_plain)]
        self.model_panel.show(self.parameters, self.outcome, drawn, dragging)
        alike = [pin for pin in self.pinned if is_comparable(pin.model, fit)]
        self.path_panel.show(self.parameters, self.outcome, alike, dragging)
        self.family_controls.show(self.parameters)
        self.penalty_controls.show(self.parameters, self.result)
        self.form_controls.show(self.parameters, self.result)
        self.term_plots.show(
            holding(self.result, self.parameters.held), self.parameters.scale, dragging
        )

    def _scenes(self) -> Mapping[str, Scene]:
        assert self.path_panel.plot.scene is not None
        scenes = self.model_panel.scenes() | self.term_plots.scenes()
        return scenes | {"path": self.path_panel.plot.scene}

    def _scripts(self) -> Mapping[str, Script]:
        python = fit_script(self.result)
        if self.parameters.scale == "ratio":
            python += ratio_figure(self.result, self.parameters.versus)
        return {"Python": python, "R": partial(r_script, self.result)}

    def _shows_rows(self) -> bool:
        return "data" in self.parameters.show

    def _facts(self) -> Mapping[str, str]:
        fit, has_outer = self.result, self.parameters.boundary == ("natural",)
        facts = {
            "Knots": knot_counts_text(fit.margins) + " and 2 outer" * has_outer,
            "Coefficients": f"{fit.coef.size * (len(fit.levels) or 1):,}",
            **({"edf": f"{fit.edf:.1f}"} if fit.penalty or self.parameters.shape else {}),
            **{label: short_number(value) for label, value in knotted(fit).scores().items()},
            "Rows": f"{fit.n_rows:,}",
            **({"Left out": f"{len(fit.left_out):,}"} if fit.left_out else {}),
        }
        if not fit.chosen:
            facts["Band:"] = "for fixed knots"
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
        return refitted(self._terms.base(parameters), Layout.under(parameters, parameters.knots))

    def _placed(self, parameters: Parameters, knots: Knots) -> Parameters:
        return by_hand(parameters, knots)

    def _using(self, parameters: Parameters, form: Form) -> Parameters:
        pinned = dict(form)
        parameters = self._revise(
            parameters,
            term=pinned.get("term"),
            x_scale=list(pinned.get("x_scale", parameters.x_scale)),
        )
        keep = tuple(map(including, parameters.keep, pinned["keep"]))
        used = by_hand(super()._using(parameters, form), pinned["knots"], keep)
        for place, ends in enumerate(used.domain):
            used = with_outer_knots(used, place, ends) if ends else used
        return on_its_scale(used)

    def _greedy(self, progress: Progress) -> Knots | None:
        return greedy_knots(
            self._terms.base(self.parameters), self.parameters, self.outcome, progress
        )

    def _compared(self, parameters: Parameters) -> Parameters:
        return replace(parameters, show=tuple(dict.fromkeys([*parameters.show, "smooth"])))

    def _listed(self) -> list[Pinned]:
        listed = super()._listed()
        if "smooth" not in self.parameters.show or SMOOTH in dict(self.parameters.pins):
            return listed
        return [*listed, Pinned(SMOOTH, self.result.smooth, "ink")]

    def _rows(self) -> dict[str, dict[str, Any]]:
        return judged(super()._rows(), self._listed(), super().pinned)

    def _protected(self) -> Knots:
        return self.parameters.keep


def _can_overlay(pin: Fit, shown: Fit, is_on_response: bool) -> bool:
    """Only a plain curve of y can be drawn beside one with another link or scale of x."""
    if pin.x_scale != shown.x_scale:
        return is_on_response and len(shown.margins) == 1 and not shown.smooths
    return is_on_response or pin.family.link is shown.family.link
