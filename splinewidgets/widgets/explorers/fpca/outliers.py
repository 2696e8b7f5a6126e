"""Leaving curves out of the FPCA explorer's analysis."""

from collections.abc import Callable
from typing import Any

import numpy as np

from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.summary import counted
from splinewidgets.widgets.controls import Action, Toolbar
from splinewidgets.widgets.explorers.core.frame import set_visible
from splinewidgets.widgets.explorers.core.source import packed
from splinewidgets.widgets.explorers.fpca.state import Analyses, Parameters

_MOST_NAMED = 12


class OutlierControls:
    """`bar` leaves curves out and puts them back.

    `edit` and `revise` are those of the explorer.
    """

    def __init__(
        self,
        analyses: Analyses,
        edit: Callable[[Callable[[Parameters], Parameters]], None],
        revise: Callable[..., Any],
    ) -> None:
        self._analyses, self._revise = analyses, revise
        self.bar = Toolbar(
            leave=Action(
                "Leave out",
                lambda: edit(self._leaving),
                hint="Click a point, and then repeat the analysis without its curve",
            ),
            back=Action(
                "Put back",
                lambda: edit(lambda old: revise(old, left_out=())),
                hint="Bring back every curve that was left out",
            ),
        )

    def show(self, parameters: Parameters, result: FPCA) -> None:
        has_curves = result.projection.curves is not None
        set_visible(self.bar, has_curves and bool(parameters.outliers or parameters.left_out))
        self.bar.disabled = ["leave"] * (parameters.curve is None) + ["back"] * (
            not parameters.left_out
        )

    def notes(self, parameters: Parameters) -> list[str]:
        rows = parameters.left_out
        names = ", ".join(map(self._analyses.roster.name, rows[:_MOST_NAMED]))
        more = " …" if len(rows) > _MOST_NAMED else "."
        return [f"{counted(len(rows), 'curve')} left out of the components: {names}{more}"] * bool(
            rows
        )

    def _leaving(self, old: Parameters) -> Parameters:
        if old.curve is None:  # The second click of a double one comes before the button is off.
            return old
        row = self._analyses.kept(old)[old.curve]
        return self._revise(old, left_out=np.append(old.left_out, row).astype(int))


def kept_source(parameters: Parameters) -> tuple[str, str]:
    """The lines of a script that leave curves out, and the name of those that stay."""
    if not parameters.left_out:
        return "", "curves"
    rows = packed("left_out = [", map(str, parameters.left_out), "]")
    kept = "kept = curves.take([row for row in range(len(curves)) if row not in left_out])"
    return f"{rows}\n{kept}\n", "kept"
