"""The controls of the basis and the penalty, which the curves and FPCA explorers share."""

from collections.abc import Callable
from typing import Any

from splinewidgets.engine.functional.penalty import can_bend
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.views.functional.curves import is_descending
from splinewidgets.widgets.controls import (
    Choice,
    Control,
    KnotSlider,
    NumberField,
    OrderSelector,
    ValueSlider,
)
from splinewidgets.widgets.explorers.bases.controls import ends_choice, knot_count_field, revising
from splinewidgets.widgets.explorers.core.frame import set_visible
from splinewidgets.widgets.explorers.curves.basis import Form, Template
from splinewidgets.widgets.explorers.curves.preparing import Preparation, StepControls

_PENALTIES = {"none": "None", "reml": "From the data", "slider": "By slider"}


class FormControls:
    """The knot slider, and `menus` for the Model menu.

    `bind` and `revise` are those of the explorer. Without `editable`, all stay hidden.
    """

    def __init__(
        self,
        first: Projection,
        template: Template,
        bind: Callable[[Control, Any], None],
        revise: Callable[..., Any],
        editable: bool = True,
    ) -> None:
        self._shown, self._revise, self._editable = first, revise, editable
        self.slider = KnotSlider(
            domain=first.basis.bounds, axis=first.axis, descending=is_descending(first.t_values)
        )
        period = "Period" if first.axis.kind == "number" else "Period, days"
        self.menus: dict[str, Any] = {
            "degree": OrderSelector(),
            "boundary": ends_choice(),
            "period": NumberField(period, 1.0, hint="After how long the curves repeat"),
            "n_knots": knot_count_field(),
        }
        for name, menu in self.menus.items():
            bind(menu, revising(revise, name))
        self.menus["penalty"] = Choice("Penalty", _PENALTIES, hint="Hold back the curves' bends")
        self.menus["edf"] = ValueSlider(
            "Functions", 1, (0, 1), hint="How many functions the penalty leaves in effect"
        )
        bind(self.menus["penalty"], self._choose_penalty)
        bind(self.menus["edf"], self._leave_functions)
        bounds = template.curves(Preparation()).bounds if editable else first.basis.bounds
        self._steps = StepControls(first.axis, bounds, bind, revise)
        self.menus |= self._steps.menus
        bind(self.slider, lambda old, _: revise(old, knots=self.slider.knots))

    def show(self, form: Form, projection: Projection) -> None:
        self._shown, basis, menus = projection, projection.basis, self.menus
        with self.slider.hold_sync():
            self.slider.bounds = basis.bounds
            self.slider.show(value=form.knots, max_repeats=form.degree + 1)
        kind = "none" if form.penalty is None else "reml" if form.penalty == "reml" else "slider"
        period = float(f"{basis.bounds[1] - basis.bounds[0]:.12g}")
        values = form.degree, form.boundary, period, len(form.knots), kind, round(projection.edf, 1)
        menus["edf"].bounds = (min(2, basis.n_basis - 1), basis.n_basis)
        wanted = {
            "period": form.boundary == "periodic",
            "penalty": can_bend(basis),
            "edf": kind != "none",
        }
        for menu, value in zip(menus.values(), values, strict=False):
            menu.value = value
        self._steps.show(form)
        for name, menu in menus.items():
            set_visible(menu, self._editable and wanted.get(name, True))
        set_visible(self.slider, self._editable)

    def _choose_penalty(self, old: Form, kind: str) -> Form:
        if kind != "slider":
            return self._revise(old, penalty=None if kind == "none" else kind)
        if self._shown.penalty:
            return self._revise(old, penalty=self._shown.penalty)
        return self._leave_functions(old, 0.8 * self._shown.edf)

    def _leave_functions(self, old: Form, edf: float) -> Form:
        return self._revise(old, penalty=float(f"{self._shown.shrinkage.with_edf(edf):.4g}"))
