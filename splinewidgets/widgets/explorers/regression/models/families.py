"""The Model menu's entries for the family and the quantile."""

from collections.abc import Callable
from dataclasses import replace

from splinewidgets.engine.regression.refitting import suitable_families
from splinewidgets.engine.regression.result import Fit
from splinewidgets.widgets.controls import Choice, ValueSlider
from splinewidgets.widgets.explorers.core.frame import set_visible
from splinewidgets.widgets.explorers.regression.edits import swapped
from splinewidgets.widgets.explorers.regression.parameters import Parameters


class FamilyControls:
    """`edit` and `revise` are the explorer's. The slider moves the middle one of several levels."""

    def __init__(
        self, fit: Fit, edit: Callable[..., None], revise: Callable[..., Parameters]
    ) -> None:
        self._edit, self._revise = edit, revise
        self._offered = {f.name: f.label or f.name for f in suitable_families(fit)}
        hint = "How y varies about the curve. Those that suit your y are listed"
        self.family = Choice("Family", self._offered, fit.family.name, hint=hint)
        self.family.on_edit(lambda name, final: edit(lambda old: revise(old, family=name)))
        hint = "The share of the rows that lie below the curve"
        self.level = ValueSlider("Quantile, %", 50, (1, 99), hint=hint)
        self.level.on_edit(self._slide)
        self.all = [self.family, self.level]

    def show(self, parameters: Parameters) -> None:
        self.family.options = (
            {parameters.family: parameters.family.capitalize()} | self._offered
            if parameters.family not in self._offered
            else self._offered
        )
        self.family.value = parameters.family
        set_visible(self.family, len(self.family.options) > 1)
        set_visible(self.level, bool(parameters.quantile))
        if levels := parameters.quantile:
            place = len(levels) // 2
            below, level, above = (100 * each for each in (0, *levels, 1)[place : place + 3])
            self.level.bounds = min(below + 1, level), max(above - 1, level)
            self.level.value = level

    def _slide(self, percent: float, final: bool) -> None:
        def change(old: Parameters) -> Parameters:
            levels = swapped(old.quantile, len(old.quantile) // 2, round(percent / 100, 6))
            return replace(self._revise(old, quantile=levels), sliding=not final)

        self._edit(change, final=final)
