"""The menu and the sliders of the roughness penalty."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.regression.partial import linear_predictor
from splinewidgets.engine.regression.result import Fit
from splinewidgets.views.regression.data import sample
from splinewidgets.widgets.controls import Choice, ValueSlider
from splinewidgets.widgets.explorers.regression.edits import by_hand, swapped
from splinewidgets.widgets.explorers.regression.parameters import Parameters

_KINDS = {"none": "None", "reml": "Automatic (REML)", "hand": "By hand"}
#: The slider's length in powers of ten. Each four leave a tenth of the degrees of freedom.
_DECADES = 10


class PenaltyControls:
    """A slider per margin runs from next to no penalty to one that leaves a straight line.

    `edit` takes changes, as an explorer's `_edit` does.
    """

    def __init__(self, fit: Fit, edit: Callable[..., None]) -> None:
        self._fit, self._edit = fit, edit
        hint = "Hold back the curve's bending, so that spare knots do no harm"
        self.kind = Choice("Penalty", _KINDS, hint=hint)
        self.kind.on_edit(lambda kind, final: edit(partial(self._with_kind, kind)))
        self._ranges = [(top - _DECADES, top) for top in _stiffest(fit)]
        self.sliders = [
            ValueSlider(
                "Stiffness" + f", {margin.axis.name}" * (len(fit.margins) > 1),
                ends[0],
                ends,
                hint="The penalty's multiplier, as a power of ten. Further right is smoother",
            )
            for margin, ends in zip(fit.margins, self._ranges, strict=True)
        ]
        for place, slider in enumerate(self.sliders):
            slider.on_edit(partial(self._slide, place))

    def show(self, parameters: Parameters, fit: Fit) -> None:
        before, now = ((each.margins[0].axis, each.family.name) for each in (self._fit, fit))
        if now != before:  # Another term is being tuned, or the deviance has other units.
            self._ranges = [(top - _DECADES, top) for top in _stiffest(fit)]
            for slider, bounds in zip(self.sliders, self._ranges, strict=True):
                slider.bounds = bounds
        self._fit, penalty = fit, parameters.penalty
        self.kind.value = "hand" if isinstance(penalty, tuple) else penalty or "none"
        parts = zip(self.sliders, self._ranges, self._multipliers, strict=False)
        for slider, (low, high), multiplier in parts:
            slider.value = min(max(math.log10(multiplier), low), high) if multiplier else low

    @property
    def _multipliers(self) -> tuple[float, ...]:
        """Those on screen, for each margin and then each further smooth."""
        if (penalty := self._fit.penalty) is None:
            return (0.0,) * (len(self.sliders) + len(self._fit.smooths))
        return penalty if isinstance(penalty, tuple) else (penalty,)

    def _with_kind(self, kind: str, old: Parameters) -> Parameters:
        penalty: Any = {"none": None, "reml": "reml", "hand": self._multipliers}[kind]
        if kind == "hand" and not any(penalty):
            middles = [10.0 ** round(np.mean(ends)) for ends in self._ranges]
            penalty = (*middles, *penalty[len(middles) :])
        return self._with(old, penalty, sliding=False)

    def _slide(self, place: int, power: float, final: bool) -> None:
        penalty = swapped(self._multipliers, place, float(f"{10**power:.3g}"))
        self._edit(partial(self._with, penalty=penalty, sliding=not final), final=final)

    def _with(self, old: Parameters, penalty: Any, sliding: bool) -> Parameters:
        held = by_hand(old, old.knots or knotted(self._fit).knots)
        return replace(held, penalty=penalty, sliding=sliding)


def _stiffest(fit: Fit) -> list[int]:
    """For each margin, the power of ten at which the penalty outweighs all the rows."""
    rows = sample(fit.rows)
    weights = fit.family.working(rows, linear_predictor(fit, rows))[1]
    total = max(float(np.nansum(weights)) * fit.n_rows / len(rows), 1e-100)
    sides = np.log10([np.ptp(margin.bounds) for margin in fit.margins])
    return [round(math.log10(total) + 4 * side - sides.sum()) for side in sides.tolist()]
