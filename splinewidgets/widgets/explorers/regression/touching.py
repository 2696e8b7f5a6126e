"""The pointer on a curve's rows: a hover names one, and a click or a lasso leaves some out."""

from collections.abc import Callable
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Bools, Ints
from splinewidgets.engine.regression.result import Fit
from splinewidgets.views.regression.rows import Marks, row_facts
from splinewidgets.widgets.plots import ChartPlot, Pointer

_MOST_FACTS = 7


class Touching:
    """`leave_out` is called with all the positions that should then be left out."""

    def __init__(self, plot: ChartPlot, leave_out: Callable[[list[int]], None]) -> None:
        self._plot, self._leave_out = plot, leave_out
        self._shown: tuple[Fit, Callable[[], Marks]] | None = None
        plot.on_hover(self._hover)
        plot.on_click(self._click)
        plot.on_lasso(self._lasso)

    def show(self, fit: Fit, marks: Callable[[], Marks] | None) -> None:
        """Without `marks`, no row is drawn by itself."""
        self._shown = marks and (fit, marks)
        self._plot.can_lasso = marks is not None
        self._plot.name_point({})

    def _under(self, pointer: Pointer) -> Ints:
        """The row under the pointer, with any others that lie just where it does."""
        if self._shown is None or pointer.phase == "leave" or pointer.layer is not None:
            return np.empty(0, dtype=np.intp)
        marks = self._shown[1]()
        return marks.places[self._plot.under(pointer, marks.x, marks.y)]

    def _hover(self, pointer: Pointer) -> None:
        places, facts = self._under(pointer), dict[str, Any]()
        if self._shown and len(places):
            fit = self._shown[0]
            facts = dict(list(row_facts(fit, int(places[0])).items())[:_MOST_FACTS])
            facts["Row"] += f", and {len(places) - 1:,} more" * (len(places) > 1)
            facts["Click to"] = "put back" if np.isin(places, fit.left_out).all() else "leave out"
        self._plot.name_point(facts)

    def _click(self, pointer: Pointer) -> None:
        self._toggle(self._under(pointer))

    def _lasso(self, encloses: Callable[..., Bools]) -> None:
        if self._shown:
            marks = self._shown[1]()
            self._toggle(marks.places[encloses(marks.x, marks.y)])

    def _toggle(self, places: Ints) -> None:
        """Rows come back only if all of them were left out."""
        if self._shown and len(places):
            old, new = set(self._shown[0].left_out), set(places.tolist())
            self._leave_out(sorted(old - new if new <= old else old | new))
