"""The menus' entries for the model's form and its noise, and for how it is read."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.regression.partial import adjustable
from splinewidgets.engine.regression.refitting import suitable_correlations
from splinewidgets.engine.regression.result import Fit
from splinewidgets.views.regression.models.marks import level_text
from splinewidgets.views.regression.models.reading import read_versus
from splinewidgets.widgets.controls import Choice, Toggles, ValueSlider
from splinewidgets.widgets.controls.control import Control
from splinewidgets.widgets.explorers.core.frame import set_visible
from splinewidgets.widgets.explorers.regression.edits import swapped
from splinewidgets.widgets.explorers.regression.models.ends import ENDS
from splinewidgets.widgets.explorers.regression.parameters import Parameters
from splinewidgets.widgets.explorers.regression.path_panel import Bind

_SHAPES = [
    *("increasing", "decreasing", "convex", "concave"),
    *("increasing convex", "increasing concave", "decreasing convex", "decreasing concave"),
]
_NOISES = {"auto": "Find any correlation", "": "Independent rows", "ar1": "Correlated (AR 1)"}
# More would not fit in a menu; `update(held=...)` reaches them all.
_MOST_COVARIATES = 6


class FormControls:
    """For the Model menu. `revise` is the explorer's way from keywords to parameters."""

    def __init__(self, fit: Fit, bind: Bind, revise: Callable[..., Parameters]) -> None:
        hint = "Natural ends go on straight beyond the outer knots, which you can then drag"
        self._ends = [
            Choice("Ends" + f", {margin.axis.name}" * (len(fit.margins) > 1), ENDS, hint=hint)
            for margin in fit.margins
        ]
        for place, choice in enumerate(self._ends):
            bind(choice, partial(_with_ends, revise, place))
        self._shape: list[Choice] = []
        self.term: Choice | None = None
        if len(fit.margins) == 1:
            shapes = {each: each.replace(" ", " and ").capitalize() for each in _SHAPES}
            hint = "Hold the curve to a shape. Its control polygon shows where that binds"
            self._shape.append(Choice("Shape", {"": "Any"} | shapes, hint=hint))
            bind(self._shape[0], partial(_with_shape, revise))
        if fit.smooths:
            names = {term[0]: " × ".join(term) for term in fit.term().terms}
            hint = "The smooth term whose knots are on the slider"
            self.term = Choice("Tune", names, hint=hint)
            bind(self.term, lambda old, name: revise(old, term=name))
        self.noise: Choice | None = None
        if suitable_correlations(fit):
            hint = "Whether neighbouring rows share noise. Trend and such noise can look alike"
            self.noise = Choice("Noise", _NOISES, hint=hint)
            bind(self.noise, lambda old, value: revise(old, correlation=value or None))
        hint = (
            "Give the textbook band and tests, which hold only if the data had no say in the knots"
        )
        self._fixed = Toggles("Band", {"fixed": "Knots fixed in advance"}, hints={"fixed": hint})
        bind(self._fixed, lambda old, pressed: revise(old, chosen=not pressed))
        hint = "Fit the spline in log x, which spreads out small values. Knots keep x's units"
        self.x_scale = Choice("Scale of x", {"linear": "Linear", "log": "Logarithmic"}, hint=hint)
        bind(self.x_scale, lambda old, scale: revise(old, x_scale=scale))
        optional = filter(None, [self.term, self.noise])
        self.all = [self.x_scale, *self._ends, *self._shape, *optional, self._fixed]

    def show(self, parameters: Parameters, fit: Fit) -> None:
        for choice, boundary in zip(self._ends, parameters.boundary, strict=True):
            set_visible(choice, boundary in ENDS)
            choice.value = boundary if boundary in ENDS else "free"
        for choice in self._shape:
            set_visible(choice, not fit.margins[0].periodic)
            words = set(" ".join(filter(None, parameters.shape)).split())
            choice.value = next((each for each in _SHAPES if set(each.split()) == words), "")
        if self.noise:
            offered = [each or "" for each in suitable_correlations(fit)]
            self.noise.options = {each: _NOISES[each] for each in offered}
            self.noise.value = parameters.correlation or ""
        margin = fit.margins[0]
        is_positive = margin.axis.kind == "log" or min(margin.bounds[0], fit.ranges[0][0]) > 0
        is_plain = not (margin.axis.is_time or margin.periodic or fit.description.home)
        set_visible(self.x_scale, len(fit.margins) == 1 and is_plain and is_positive)
        self.x_scale.value = parameters.x_scale[0]
        self._fixed.value = () if parameters.chosen else ("fixed",)
        if self.term:
            self.term.value = fit.margins[0].axis.name


def _with_shape(revise: Callable[..., Parameters], old: Parameters, shape: str) -> Parameters:
    show = dict.fromkeys([*old.show, *["polygon"] * (not old.shape)])
    return revise(old, shape=shape or None, show=tuple(show))


def _with_ends(revise: Callable[..., Parameters], place: int, old: Parameters, ends: str) -> Any:
    return revise(old, boundary=list(swapped(old.boundary, place, ends)))


class ReadingControls:
    """For the Layers menu: a ratio's reference, the covariates' values, and two groups."""

    def __init__(self, fit: Fit, bind: Bind) -> None:
        formula, margin = fit.description.formula, fit.margins[0]
        observed = fit.ranges[0]
        self.versus: ValueSlider | None = None
        if len(fit.margins) == 1:  # Another family may bring ratios.
            hint = "Where the ratio is 1. You can also drag the dashed line"
            self.versus = ValueSlider("Reference", observed[0], observed, margin.axis, hint=hint)
            bind(self.versus, lambda old, number: replace(old, versus=number))
        self._held = {
            name: _control_of(fit, each)
            for name, each in list(adjustable(fit).items())[:_MOST_COVARIATES]
        }
        if formula.smooths and len(fit.margins) == 1:  # While another term is tuned, x is held.
            label = f"{margin.axis.name} at"
            self._held[margin.axis.name] = ValueSlider(label, observed[0], observed, margin.axis)
        for name, control in self._held.items():
            control.hint = "The value of this covariate in the picture"
            bind(control, partial(_holding, name))
        if formula.smooths and fit.by and len(fit.margins) == 1:
            self._held[fit.by] = _control_of(fit, formula.named[fit.by])
            bind(self._held[fit.by], partial(_holding, fit.by))
        formula = fit.term().description.formula
        levels = {place: level_text(formula, place) for place in range(len(formula.levels))}
        labels = ("Difference of", "Against") if levels and len(fit.margins) == 1 else ()
        self._groups = [Choice(label, levels, hint="The groups to compare") for label in labels]
        for position, choice in enumerate(self._groups):
            bind(choice, partial(_comparing, position))
        self.all = [*filter(None, [self.versus]), *self._held.values(), *self._groups]

    def show(self, parameters: Parameters, fit: Fit) -> None:
        is_ratio, covariates = parameters.scale == "ratio", adjustable(fit)
        if self.versus:
            set_visible(self.versus, is_ratio)
        if self.versus and is_ratio:
            number = read_versus(fit, None) if parameters.versus is None else parameters.versus
            low, high = fit.ranges[0]
            self.versus.axis = fit.margins[0].axis
            self.versus.bounds, self.versus.value = (min(low, number), max(high, number)), number
        for name, control in self._held.items():
            set_visible(control, name in covariates and not is_ratio)
            if (
                name in covariates
                and isinstance(control, ValueSlider)
                and control.axis != covariates[name].axis
            ):
                control.axis = covariates[name].axis
                control.bounds = _range_of(fit, name)
            if name in covariates:
                control.value = dict(parameters.held).get(name, covariates[name].mean)
        for choice, place in zip(self._groups, parameters.contrast, strict=False):
            set_visible(choice, "difference" in parameters.show and fit.by is not None)
            choice.value = place


def _control_of(fit: Fit, covariate: Covariate) -> Control:
    label = f"{covariate.name} at"
    if covariate.levels:
        return Choice(label, {place: str(level) for place, level in enumerate(covariate.levels)})
    return ValueSlider(label, covariate.mean, _range_of(fit, covariate.name), covariate.axis)


def _range_of(fit: Fit, name: str) -> tuple[float, float]:
    values = fit.all_rows.covariates[:, fit.description.formula.places[name]]
    return float(values.min()), float(values.max())


def _holding(name: str, old: Parameters, value: float) -> Parameters:
    return replace(old, held=tuple(sorted((dict(old.held) | {name: float(value)}).items())))


def _comparing(position: int, old: Parameters, place: int) -> Parameters:
    pair = old.contrast
    is_swap = place == pair[1 - position]
    return replace(old, contrast=pair[::-1] if is_swap else swapped(pair, position, place))
