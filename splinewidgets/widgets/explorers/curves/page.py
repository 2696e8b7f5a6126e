"""The FPCA page of the curves explorer: another view of the same parameters and history."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.views.functional.fpca import default_rank
from splinewidgets.widgets.controls import Action, Toolbar
from splinewidgets.widgets.explorers.core.explorer import Explorer
from splinewidgets.widgets.explorers.core.frame import Frame
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.curves.basis import FORM_NAMES
from splinewidgets.widgets.explorers.curves.state import Outcome, Parameters
from splinewidgets.widgets.explorers.fpca.explorer import FPCAExplorer
from splinewidgets.widgets.explorers.fpca.state import Analyses
from splinewidgets.widgets.explorers.fpca.state import Parameters as Part

_SHARED = (*FORM_NAMES, "colour_by")
_USUAL = {each.name: each.default for each in fields(Part) if each.name not in _SHARED}


def part_of(parameters: Parameters) -> Part:
    """The parameters as the FPCA page has them."""
    return Part(**{name: getattr(parameters, name) for name in _SHARED}, **dict(parameters.fpca))


def with_part(parameters: Parameters, part: Part, has_rank: bool = True) -> Parameters:
    """The way back from `part_of`. Without a rank, the analysis decides it."""
    own = {name: getattr(part, name) for name in _USUAL if has_rank or name != "rank"}
    return replace(_with_own(parameters, own), **{name: getattr(part, name) for name in _SHARED})


def with_signs(parameters: Parameters, flipped: tuple[int, ...] | None) -> Parameters:
    """The parameters with another `flipped`."""
    return _with_own(parameters, dict(parameters.fpca) | {"flipped": flipped})


def _with_own(parameters: Parameters, own: Mapping[str, Any]) -> Parameters:
    unusual = (name for name in sorted(own) if name == "rank" or own[name] != _USUAL[name])
    return replace(parameters, fpca=tuple((name, own[name]) for name in unusual))


class FPCAPage(FPCAExplorer):
    """Made by `CurvesExplorer.fpca`. An edit, an undo or a `close` is that of both pages."""

    def __init__(self, owner: Explorer[Parameters, Outcome], analyses: Analyses) -> None:
        self._owner, self._analyses, self._machine = owner, analyses, owner._machine
        # Snapshots from before this page was opened have no analysis.
        self._late = lru_cache(2)(analyses.compute)
        _ = self._snapshot  # If there is no FPCA to be had, no widget is made.
        self._open(owner._machine, owner._names, owner._keeper)

    def close(self) -> None:
        """Close both pages."""
        self._keeper.rest_if_stale()
        self._owner.close()

    @property
    def _snapshot(self) -> Snapshot[Part, FPCA]:
        whole = self._machine.snapshot
        analysis = whole.outcome.analysis
        if analysis is None:
            analysis = self._late(part_of(whole.parameters), whole.outcome.projection)
        return Snapshot(_ranked(whole.parameters, analysis), analysis)

    def _lifted(self, change: Callable[[Part], Part]) -> Callable[[Parameters], Parameters]:
        def lifted(old: Parameters) -> Parameters:
            new = change(part := _ranked(old, self.outcome))
            return old if new == part else with_part(old, new)

        return lifted

    def _build(self) -> Frame:
        def back() -> None:
            self._machine.edit(lambda old: replace(old, page="knots"))

        frame, hint = super()._build(), "Back to the curves and their knots"
        self.back = Toolbar(knots=Action("Knots", back, "left", hint))
        return replace(frame, tools=[self.back, *frame.tools])

    def _draw(self, dragging: bool) -> None:
        is_seen = self._owner.parameters.page == "fpca" or self.widget.is_displayed
        if is_seen or not dragging:
            super()._draw(dragging)


def _ranked(parameters: Parameters, analysis: FPCA) -> Part:
    """Until the page is first edited, its rank is the usual one for the analysis."""
    return replace(
        part_of(parameters), rank=dict(parameters.fpca).get("rank", default_rank(analysis))
    )
