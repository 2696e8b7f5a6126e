"""The explorer of a calibration."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from splinewidgets.engine.answers.calibration.classes import Classification
from splinewidgets.engine.answers.calibration.regress import calibrate, read_basis
from splinewidgets.engine.answers.calibration.result import Calibration
from splinewidgets.engine.answers.calibration.validation import rival_errors
from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.threads import one_blas_thread
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.answers import calibration as views
from splinewidgets.views.functional.curves import is_descending, unlabelled
from splinewidgets.widgets.controls import (
    Action,
    Choice,
    KnotSlider,
    NumberField,
    OrderSelector,
    Toolbar,
)
from splinewidgets.widgets.explorers.bases.controls import revising
from splinewidgets.widgets.explorers.bases.script import imports
from splinewidgets.widgets.explorers.core.explorer import Explorer
from splinewidgets.widgets.explorers.core.frame import Frame, panel, stack
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.core.source import packed, spread
from splinewidgets.widgets.explorers.curves.basis import described
from splinewidgets.widgets.explorers.curves.preparing import (
    Preparation,
    StepControls,
    crop_option,
    preparation_of,
    preparer,
    steps_source,
    with_steps,
)
from splinewidgets.widgets.plots import ChartPlot, Pointer

_FLATTERED = (
    "These knots are the same in every fold. Learned from all the curves, or tuned to this error, "
    "they flatter it; the other bars are free of that."
)


@dataclass(frozen=True)
class Parameters(Preparation):
    """`knots` is None while they are learned, and `n_knots` while their number is too."""

    knots: tuple[float, ...] | None = None
    n_knots: int | None = None
    degree: int = 3
    view: str = "curves"
    curve: int | None = None


class Outcome(NamedTuple):
    """The model, and the held-out errors of it and its rivals."""

    model: Calibration
    errors: Mapping[str, float]


class CalibrationExplorer(Explorer[Parameters, Outcome]):
    """A coefficient function under its curves, beside its held-out predictions and error.

    Open it with `sw.explore(sw.regress(curves, y))`.

    Parameters
    ----------
    value : Calibration
    **options
        Those of `update` too: `knots`, or None to learn them; `n_knots`, how many to learn;
        `degree`; `view`, "curves" or "centered"; `curve`, the row that is picked out; and the steps
        `crop`, `without_baseline`, `snv` and `derivative`, as in the curves explorer.

    Attributes
    ----------
    result : Calibration
        The model on screen.
    """

    kind = "calibration"

    def __init__(self, value: Calibration, **options: Any) -> None:
        study = self._study = value.study
        prepared = preparer(study.given["curves"])
        self._studies = lru_cache(3)(
            lambda steps: study if steps == Preparation() else study.on(prepared(steps))
        )
        knots = None if value.learned else tuple(value.basis.knot_values.tolist())
        start = Parameters(knots, value.asked_knots, value.basis.degree)
        # Learning takes a second, so what it gave is kept. A drag never comes back to its past.
        self._kept = {_form(start): value}
        self._rivals: dict[object, Mapping[str, float]] = {}
        super().__init__(self._revise(start, **options))

    @property
    def result(self) -> Calibration:
        """The calibration on screen."""
        return self.outcome.model

    def _revise(self, parameters: Parameters, /, **changes: Any) -> Parameters:
        old, parameters = parameters, with_steps(parameters, changes, self._study.curves.axis)
        if parameters.knots and parameters.crop != old.crop:
            low, high = self._studies(preparation_of(parameters)).curves.bounds
            inside = tuple(knot for knot in parameters.knots if low < knot < high)
            parameters = replace(parameters, knots=inside)
        if changes.get("knots") is not None:
            numbers = self._study.curves.axis.to_numbers(changes["knots"], "knots")
            changes["knots"] = tuple(np.sort(numbers.ravel()).tolist())
        if changes.keys() & {"knots", "n_knots"}:
            changes = {"knots": None, "n_knots": None} | changes
        for name in ("n_knots", "degree", "curve"):
            if changes.get(name) is not None:
                changes[name] = whole_number(changes[name], name)
        return self._replaced(parameters, changes)

    def _compute(
        self,
        parameters: Parameters,
        previous: Snapshot[Parameters, Outcome] | None,
        progress: Progress,
    ) -> Outcome:
        one_of(parameters.view, "view", views.VIEWS)
        if parameters.curve is not None:
            whole_number(parameters.curve, "curve", most=len(self._study.curves) - 1)
        if previous and _form(previous.parameters) == _form(parameters):
            return previous.outcome
        model, key = self._model(parameters, progress), _form(parameters)[2:]
        errors = {views.knots_name(model): model.cv_error}
        if not model.learned:
            errors["Learned"] = self._model(replace(parameters, knots=None), progress).cv_error
        if key not in self._rivals:
            with one_blas_thread():
                self._rivals[key] = rival_errors(model.study, model.basis, progress)
        return Outcome(model, {**errors, **self._rivals[key]})

    def _model(self, parameters: Parameters, progress: Progress) -> Calibration:
        knots, n_knots, degree, steps = form = _form(parameters)
        if form in self._kept:
            return self._kept[form]
        study = self._studies(steps)
        basis = read_basis(study.curves, knots, n_knots, degree)
        model = calibrate(study, basis, knots is None, n_knots, progress)
        if model.learned:
            self._kept[form] = model
        return model

    def _build(self) -> Frame:
        self._curves = views.OutcomeCurves(self.result)
        self.knot_slider = KnotSlider.for_basis(self.result.basis)
        self.knot_slider.descending = is_descending(self.result.t_values)
        self._bind(self.knot_slider, lambda old, _: self._revise(old, knots=self.knot_slider.knots))
        self.count = NumberField("Knots", 0, hint="Learn so many knots for the outcome")
        self._bind(self.count, revising(self._revise, "n_knots"))
        self.buttons = Toolbar(
            learn=Action(
                "Learn",
                lambda: self._edit(lambda old: self._revise(old, knots=None)),
                "optimise",
                "Learn the knots and their number for the outcome, afresh in each fold",
            )
        )
        first = self._study.curves
        self._steps = StepControls(first.axis, first.bounds, self._bind, self._revise)
        order = OrderSelector()
        view = Choice("Show", views.VIEWS, hint="What the chart of the curves draws")
        self._bind(order, "degree")
        self._bind(view, "view")
        heights = {"curves": 200, "coefficient": 220, "predictions": 270, "errors": 150}
        self.plots = {name: ChartPlot(height=height) for name, height in heights.items()}
        curves, coefficient, predictions, errors = self.plots.values()
        curves.on_click(self._pick)
        predictions.on_click(self._pick)
        predictions.on_hover(self._hover)
        return Frame(
            tools=[self.count, self.buttons],
            menus={"Model": [order, *self._steps.menus.values()], "Layers": [view]},
            main=panel(curves, coefficient, self.knot_slider),
            sides=[stack(panel(predictions), panel(errors))],
        )

    def _row_at(self, pointer: Pointer) -> int | None:
        rows = self._curves.rows.get(pointer.layer or "", views.scattered_rows(self.result))
        return None if pointer.index is None else int(rows[pointer.index])

    def _pick(self, pointer: Pointer) -> None:
        curve = self._row_at(pointer)
        self._edit(lambda old: replace(old, curve=curve))

    def _hover(self, pointer: Pointer) -> None:
        """Name the point under the pointer, which is no edit."""
        row = self.parameters.curve if pointer.index is None else self._row_at(pointer)
        self.plots["predictions"].show(views.prediction_chart(self.result, row))

    def _render(self, dragging: bool) -> None:
        for name, chart in self._scenes().items():
            shown = unlabelled(chart) if name == "curves" else chart
            self.plots[name].show(shown, hold=dragging and name != "errors")
        knots, parameters = self.result.basis.knot_values, self.parameters
        with self.knot_slider.hold_sync():
            self.knot_slider.bounds = self.result.basis.bounds
            self.knot_slider.show(value=tuple(knots.tolist()), max_repeats=parameters.degree + 1)
        self._steps.show(parameters)
        self.count.value = len(knots)
        self.buttons.disabled = ["learn"] * (_form(parameters)[:2] == (None, None))

    def _scenes(self) -> Mapping[str, Chart]:
        (model, errors), parameters = self.outcome, self.parameters
        if self._curves.study is not model.study:
            self._curves = views.OutcomeCurves(model)
        return {
            "curves": self._curves.chart(parameters.view, parameters.curve),
            "predictions": views.prediction_chart(model, parameters.curve),
            "coefficient": views.coefficient_chart(model, parameters.curve),
            "errors": views.error_chart(model, errors),
        }

    def _scripts(self) -> Mapping[str, str]:
        basis, (knots, n_knots, degree, steps) = self.result.basis, _form(self.parameters)
        arguments = self._study.arguments
        given = {name: name for name in arguments.arrays}
        given |= {name: repr(value) for name, value in arguments.columns.items()}
        if knots is not None:
            given["knots"] = packed("[", map(basis.axis.literal, knots), "]")
        given |= {"n_knots": str(n_knots)} if n_knots is not None else {}
        given |= {"degree": str(degree)} if degree != 3 else {}
        curves = f"curves{steps_source(steps, basis.axis)}"
        parts = [curves, given.pop("y"), *(f"{name}={text}" for name, text in given.items())]
        return {"Python": f"{imports(basis)}{spread('result = sw.regress(', parts, ')')}\n"}

    def _facts(self) -> Mapping[str, str]:
        model, pls = self.result, self.outcome.errors["PLS"]
        figures, facts = model.summary(), {"Curves": model.facts()["curves"]}
        if not (has_shares := isinstance(model, Classification)):
            facts["Held-out RMSE"] = f"{model.cv_error:.4g}"
        if model.classes:
            facts["Misclassified"] = f"{figures['misclassified']:.1%}"
        else:
            facts["R²"] = f"{figures['cv_r_squared']:.3f}"
        facts["PLS"] = f"{pls:.1%}" if has_shares else f"{pls:.4g}"
        return facts | {"EDF": f"{model.edf:.1f}"}

    def _options(self, parameters: Parameters) -> dict[str, Any]:
        return super()._options(parameters) | crop_option(parameters, self.result.basis.axis)

    def _notes(self) -> Sequence[str]:
        return [*self.result.notes, *[_FLATTERED] * (not self.result.learned)]

    def _display_only(self, parameters: Parameters) -> Collection[str]:
        return "view", "curve"

    def _needed(self, changed: set[str]) -> Collection[str]:
        return ["knots"] * (
            bool({"n_knots", "crop"} & changed) and self.parameters.knots is not None
        )

    def _recognises(self, role: str, value: Any) -> bool:
        return value is not None and value is self._study.given.get(role)

    def _given_options(self) -> dict[str, str]:
        covariates = ", ".join(covariate.name for covariate in self._study.covariates)
        outcome = {"y": self._study.response, "covariates": covariates or "none"}
        return described(self._study.curves.roster, self._study.curves.axis) | outcome


def _form(parameters: Parameters) -> tuple[tuple[float, ...] | None, int | None, int, Preparation]:
    return parameters.knots, parameters.n_knots, parameters.degree, preparation_of(parameters)
