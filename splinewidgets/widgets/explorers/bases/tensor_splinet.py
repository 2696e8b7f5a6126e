"""The playground of a tensor splinet."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.bases.tensor_splinet import read_function, tensor_splinet_scenes
from splinewidgets.widgets.controls import NumberField
from splinewidgets.widgets.explorers.bases.margins import (
    MarginControls,
    Margins,
    margins_of,
    with_margins,
)
from splinewidgets.widgets.explorers.bases.script import basis_script
from splinewidgets.widgets.explorers.core.explorer import Explorer
from splinewidgets.widgets.explorers.core.frame import Frame, panel
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.plots import ChartPlot, Pointer


@dataclass(frozen=True)
class Parameters(Margins):
    function: tuple[int, ...]


class TensorSplinetPlayground(Explorer[Parameters, TensorBasis]):
    """One function of a tensor splinet, and its two factors. A click picks the largest there.

    Parameters
    ----------
    value : TensorBasis
    **options
        The keywords of `update`: `knots` or `n_knots`, `degree`, `boundary` and `function`, each
        for both margins or as a pair.

    Examples
    --------
    >>> import splinewidgets as sw
    >>> side = sw.Splinet([1, 2, 3], domain=(0, 4))
    >>> explorer = sw.explore(sw.TensorBasis(side, side), n_knots=[2, 5])
    >>> explorer.result.shape
    (6, 9)
    >>> explorer.close()
    """

    kind = "tensor splinet"

    def __init__(self, value: TensorBasis, **options: Any) -> None:
        self._like = value
        start = Parameters(**margins_of(value), function=read_function(value, None))
        super().__init__(self._revise(start, **options))

    def _revise(self, parameters: Parameters, /, **changes: Any) -> Parameters:
        parameters = with_margins(parameters, self._like, changes)
        basis = parameters.basis(self._like)
        kept = np.minimum(parameters.function, np.subtract(basis.shape, 1))
        changes["function"] = read_function(basis, changes.get("function", list(kept)))
        return self._replaced(parameters, changes)

    def _compute(
        self, parameters: Parameters, previous: Snapshot[Any, Any] | None, progress: Progress
    ) -> TensorBasis:
        return parameters.basis(self._like)

    def _build(self) -> Frame:
        self.controls = MarginControls(self._like, self._bind, self._revise)
        hint = "Which of this margin's functions is in the product"
        self._numbers = [NumberField(each.axis.name, 0, hint=hint) for each in self._like.margins]
        for place, field in enumerate(self._numbers):
            self._bind(field, partial(self._with_function, place))
        heights = {"product": 480, "margin 0": 180, "margin 1": 180}
        self.plots = {name: ChartPlot(height=height) for name, height in heights.items()}
        product, first, second = self.plots.values()
        product.on_drag(self.controls.lines.drag)
        product.on_click(self._pick)
        side = panel(first, self.controls.sliders[0], second, self.controls.sliders[1], width=1.8)
        menus = {"Model": self.controls.menu}
        return Frame(tools=self._numbers, menus=menus, main=panel(product), sides=[side])

    def _with_function(self, place: int, old: Parameters, index: int) -> Parameters:
        pair = [index if at == place else each for at, each in enumerate(old.function)]
        return self._revise(old, function=pair)

    def _pick(self, pointer: Pointer) -> None:
        pairs = zip(self.outcome.margins, (pointer.y, pointer.x), strict=True)
        sizes = (abs(each.design(np.clip([at], *each.bounds))).toarray() for each, at in pairs)
        function = tuple(int(each.argmax()) for each in sizes)
        self._edit(lambda old: replace(old, function=function))

    def _render(self, dragging: bool) -> None:
        self.controls.show(self.parameters)
        for field, index in zip(self._numbers, self.parameters.function, strict=True):
            field.value = index
        for name, chart in self._scenes().items():
            self.plots[name].show(chart, hold=dragging)

    def _scenes(self) -> Mapping[str, Chart]:
        return tensor_splinet_scenes(self.outcome, self.parameters.function)

    def _scripts(self) -> Mapping[str, str]:
        return {"Python": basis_script(self.outcome)}

    def _title(self) -> str:
        return "A tensor splinet"

    def _facts(self) -> Mapping[str, str]:
        return {"Functions": self.outcome.facts()["functions"], "Try:": "click the picture"}
