"""The playground of a Fourier basis, which has weights to drag but no knots."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.fourier import FourierBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.bases.basis import frequencies_chart
from splinewidgets.views.bases.lines import MAX_DRAWN_FUNCTIONS, check_drawable
from splinewidgets.views.bases.spline import coefficients_chart, series_chart
from splinewidgets.widgets.controls import Choice, NumberField
from splinewidgets.widgets.explorers.bases.controls import dragged_to, revising
from splinewidgets.widgets.explorers.bases.script import spline_script
from splinewidgets.widgets.explorers.core.explorer import Explorer
from splinewidgets.widgets.explorers.core.frame import Frame, panel
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.plots import ChartPlot, Pointer

_DERIVATIVES = {0: "None", 1: "1st", 2: "2nd", 3: "3rd"}


@dataclass(frozen=True)
class Parameters:
    """The weights of the first `n_basis` functions. Later ones wait in `coef` until it grows."""

    n_basis: int
    coef: tuple[float, ...]
    derivative: int = 0


class FourierPlayground(Explorer[Parameters, Spline]):
    """Sines and cosines, their weights and their sum.

    The options, and the keywords of `update`, are `n_basis`, `coef` and `derivative`. `result` is
    of the kind that was opened. A bare basis starts with the weights of a square wave.
    """

    kind = "Fourier playground"

    def __init__(self, value: FourierBasis | Spline, **options: Any) -> None:
        self._opened = value
        self._like = value.basis.margins[0] if isinstance(value, Spline) else value
        check_drawable(self._like)
        given = tuple(value.coef.tolist()) if isinstance(value, Spline) else ()
        super().__init__(self._revise(Parameters(self._like.n_basis, given), **options))

    @property
    def spline(self) -> Spline:
        """The sum on screen."""
        return self.outcome

    @property
    def result(self) -> Any:
        return self.outcome if isinstance(self._opened, Spline) else self.outcome.basis

    def _revise(self, parameters: Parameters, /, **changes: Any) -> Parameters:
        if "coef" in changes:
            coef = read_numbers(changes["coef"], "coef")
            if coef.shape != (changes.setdefault("n_basis", coef.size),):
                raise ValueError("coef must be one list, with a weight for each function")
            changes["coef"] = tuple(coef.tolist())
        new = self._replaced(parameters, changes)
        count = whole_number(new.n_basis, "n_basis", least=1, most=MAX_DRAWN_FUNCTIONS)
        added = np.arange(len(new.coef), count)
        square_wave = (added % 4 == 1) * 2 / (added + 1) * (not isinstance(self._opened, Spline))
        derivative = whole_number(new.derivative, "derivative", most=max(_DERIVATIVES))
        return Parameters(count, (*new.coef, *square_wave.round(4).tolist()), derivative)

    def _options(self, parameters: Parameters) -> dict[str, Any]:
        return super()._options(parameters) | {"coef": self.outcome.coef}

    def _compute(
        self,
        parameters: Parameters,
        previous: Snapshot[Parameters, Spline] | None,
        progress: Progress,
    ) -> Spline:
        basis = FourierBasis(parameters.n_basis, domain=self._like.bounds, axis=self._like.axis)
        return Spline(basis, parameters.coef[: basis.n_basis])

    def _build(self) -> Frame:
        self.size = NumberField(
            "Functions",
            self.parameters.n_basis,
            least=1,
            hint="How many sines and cosines are summed",
        )
        self.derivative = Choice("Derivative", _DERIVATIVES, hint="Draw a derivative of the sum")
        self._bind(self.size, revising(self._revise, "n_basis"))
        self._bind(self.derivative, "derivative")
        heights = {"sum": 280, "coefficients": 200, "functions": 482}
        self.plots = {name: ChartPlot(height=height) for name, height in heights.items()}
        self.plots["coefficients"].on_drag(self._drag)
        return Frame(
            tools=[self.size, self.derivative],
            main=panel(self.plots["sum"], self.plots["coefficients"]),
            sides=[panel(self.plots["functions"])],
        )

    def _drag(self, pointer: Pointer) -> None:
        scene, index = self.plots["coefficients"].scene, pointer.index
        if scene and index is not None:
            weight = dragged_to(pointer.y, self.parameters.coef[index], scene.y)
            self._edit(
                lambda old: replace(old, coef=(*old.coef[:index], weight, *old.coef[index + 1 :])),
                final=pointer.phase == "end",
            )

    def _render(self, dragging: bool) -> None:
        self.size.value = self.parameters.n_basis
        for name, chart in self._scenes().items():
            self.plots[name].show(chart, hold=dragging)

    def _scenes(self) -> Mapping[str, Chart]:
        series = self.outcome
        assert isinstance(series.basis, FourierBasis)
        total = series_chart(series, self.parameters.derivative, terms=True)
        return {
            "sum": replace(total, title="The weighted functions and their sum"),
            "coefficients": coefficients_chart(series),
            "functions": frequencies_chart(series.basis),
        }

    def _scripts(self) -> Mapping[str, str]:
        wanted = "spline" if isinstance(self._opened, Spline) else "basis"
        return {"Python": spline_script(self.outcome, wanted)}

    def _title(self) -> str:
        return "A Fourier series"

    def _facts(self) -> Mapping[str, str]:
        return {
            "∫ f², the sum of the squared weights": f"{np.sum(self.outcome.coef**2):.4g}",
            "Try:": "drag a weight",
        }
