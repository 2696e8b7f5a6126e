"""The steps that the explorers of curves let the user take: parameters, controls and code."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import lru_cache, partial
from typing import Any, TypeVar

import numpy as np

from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.widgets.controls import Choice, Control, NumberField, ValueSlider


@dataclass(frozen=True, kw_only=True)
class Preparation:
    """Each field is the method of `Curves` of that name. They are called in this order."""

    crop: tuple[float, float] | None = None
    without_baseline: bool = False
    snv: bool = False
    derivative: int = 0


P = TypeVar("P", bound=Preparation)
STEP_NAMES = tuple(each.name for each in fields(Preparation))


def preparation_of(parameters: Preparation) -> Preparation:
    """The steps alone, from parameters that hold more."""
    return Preparation(**{name: getattr(parameters, name) for name in STEP_NAMES})


def preparer(curves: Curves) -> Callable[[Preparation], Curves]:
    """Gives the curves after the steps of any parameters. It keeps the latest few."""
    prepared = lru_cache(3)(partial(_prepared, curves))
    return lambda parameters: prepared(preparation_of(parameters))


def with_steps(parameters: P, changes: dict[str, Any], axis: Axis) -> P:
    """With the changes to the steps, which are in users' units and leave `changes`."""
    steps = {name: changes.pop(name, getattr(parameters, name)) for name in STEP_NAMES}
    if steps["crop"] is not None and steps["crop"] is not parameters.crop:
        ends = axis.to_numbers(steps["crop"], "crop")
        if ends.shape != (2,) or np.isnan(ends).any():
            raise ValueError("crop must be the two ends to keep, or None")
        steps["crop"] = tuple(np.sort(ends).tolist())
    for name in ("without_baseline", "snv"):
        if not isinstance(steps[name], bool):
            raise TypeError(f"{name} must be True or False")
    steps["derivative"] = whole_number(steps["derivative"], "derivative", most=2)
    return replace(parameters, **steps)


def crop_option(parameters: Preparation, axis: Axis) -> dict[str, Any]:
    """The keyword `crop`, in users' units."""
    return {"crop": parameters.crop and axis.to_user(parameters.crop)}


def steps_source(parameters: Preparation, axis: Axis) -> str:
    """The calls that follow the curves' name in a script."""
    crop, order = parameters.crop, parameters.derivative
    source = ".crop({}, {})".format(*map(axis.literal, crop)) if crop else ""
    source += ".without_baseline()" * parameters.without_baseline + ".snv()" * parameters.snv
    return source + f".derivative({order})" * bool(order)


def _prepared(curves: Curves, steps: Preparation) -> Curves:
    curves = curves.crop(*curves.axis.to_user(steps.crop)) if steps.crop else curves
    curves = curves.without_baseline() if steps.without_baseline else curves
    curves = curves.snv() if steps.snv else curves
    return curves.derivative(steps.derivative) if steps.derivative else curves


class StepControls:
    """`menus` for the Model menu. `bind` and `revise` are those of the explorer."""

    def __init__(
        self,
        axis: Axis,
        bounds: tuple[float, float],
        bind: Callable[[Control, Any], None],
        revise: Callable[..., Any],
    ) -> None:
        self._axis, self._bounds, self._revise = axis, bounds, revise
        self.menus: dict[str, Any] = {}
        for side, word in enumerate(("from", "to")):
            label, hint = f"Crop {word}", f"Keep the curves {word} this {axis.name}"
            self.menus[f"crop_{word}"] = control = (
                NumberField(label, bounds[side], least=bounds[0], hint=hint)
                if axis.kind == "number"
                else ValueSlider(label, bounds[side], bounds, axis, hint=hint)
            )
            bind(control, partial(self._cropping, side))
        self.menus |= {
            "without_baseline": Choice(
                "Baseline", {0: "Kept", 1: "Removed"}, hint="The smooth line under the peaks"
            ),
            "snv": Choice(
                "Scale", {0: "As measured", 1: "SNV"}, hint="SNV gives each curve mean 0 and SD 1"
            ),
            "derivative": Choice(
                "Derivative",
                {0: "None", 1: "First", 2: "Second"},
                hint="Analyse the Savitzky–Golay derivative in place of the curves",
            ),
        }
        bind(self.menus["without_baseline"], lambda old, on: revise(old, without_baseline=bool(on)))
        bind(self.menus["snv"], lambda old, on: revise(old, snv=bool(on)))
        bind(self.menus["derivative"], lambda old, order: revise(old, derivative=order))

    def show(self, parameters: Preparation) -> None:
        self.menus["crop_from"].value, self.menus["crop_to"].value = parameters.crop or self._bounds
        for name in STEP_NAMES[1:]:
            self.menus[name].value = int(getattr(parameters, name))

    def _cropping(self, side: int, old: Preparation, end: float) -> Any:
        ends = list(old.crop or self._bounds)
        ends[side] = end
        is_whole = ends[0] <= self._bounds[0] and ends[1] >= self._bounds[1]
        return self._revise(old, crop=None if is_whole else self._axis.to_user(ends))
