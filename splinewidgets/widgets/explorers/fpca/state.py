"""What the FPCA explorer holds, and the pure function from its parameters to its outcome."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints, Progress
from splinewidgets.engine.functional.curve_index import CurveIndex
from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.functional.projection import Projection, project
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.views.functional.colours import colour_options
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.curves.basis import FORM_NAMES, Form, Template, form_of
from splinewidgets.widgets.explorers.fpca.components import analysed, make_plain

_BASIS_KEYWORDS = {*FORM_NAMES, "n_knots"}


@dataclass(frozen=True)
class Parameters(Form):
    """Components and curves count from 0. `scores` are None while they are those of `curve`.

    `flipped` lists the components whose sign is against the usual rule. It is None from a change of
    basis until the new components have been matched to those on screen. `left_out` counts rows
    among all the curves, and `curve`, which is None until one is picked,
    among those that are kept.
    """

    n_components: int | None = None
    flipped: tuple[int, ...] | None = ()
    rank: int = 2
    component: int = 0
    pair: tuple[int, int] = (0, 1)
    colour_by: str | None = None
    curve: int | None = None
    scores: tuple[float, ...] | None = None
    outliers: bool = False
    left_out: tuple[int, ...] = ()

    @property
    def drawn(self) -> int:
        """The row of the curve that is drawn."""
        return self.curve or 0


class Analyses:
    """The FPCA of one sample of curves on any basis that the explorer asks for.

    It is not `editable` on a Fourier basis, which has no knots, or without curves to project again.
    """

    def __init__(self, roster: CurveIndex, template: Template, editable: bool = True) -> None:
        self.roster, self.template, self.editable = roster, template, editable
        self.outliers = lru_cache(2)(FPCA.outliers)
        self.colours = colour_options(roster)

    def revise(self, parameters: Parameters, changes: dict[str, Any]) -> Parameters:
        """Apply the changes to the basis, in users' units, and make the others plain values."""
        if _BASIS_KEYWORDS & changes.keys():
            self.check_editable()
            parameters = on_basis(parameters, form_of(self.template.revised(parameters, changes)))
        if "left_out" in changes:
            parameters = self._leaving_out(parameters, changes.pop("left_out"))
        make_plain(changes, ("n_components", "rank", "component", "curve"), ("pair", "flipped"))
        if changes.get("scores") is not None:
            changes.setdefault("rank", max(parameters.rank, len(changes["scores"])))
        return replace(parameters, scores=None) if "curve" in changes else parameters

    def kept(self, parameters: Parameters) -> Ints:
        """The rows that are not left out."""
        return np.setdiff1d(np.arange(len(self.roster.ids)), parameters.left_out)

    def _leaving_out(self, old: Parameters, rows: Any) -> Parameters:
        """The picked curve stays picked, unless it is left out."""
        last, listed = len(self.roster.ids) - 1, np.ravel(rows)
        listed = np.flatnonzero(listed) if listed.dtype == bool and len(listed) > last else listed
        left_out = tuple(sorted({whole_number(row, "left_out", most=last) for row in listed}))
        if left_out == old.left_out:
            return old
        kept = self.kept(new := replace(old, left_out=left_out, flipped=None))
        if len(kept) < 2:
            raise ValueError("FPCA needs at least two curves")
        row = None if old.curve is None else self.kept(old)[old.curve]
        return replace(new, curve=kept.tolist().index(row) if row in kept.tolist() else None)

    def compute(
        self,
        parameters: Parameters,
        whole: Projection,
        previous: Snapshot[Parameters, FPCA] | None = None,
        progress: Progress | None = None,
    ) -> FPCA:
        """The analysis, given the projection of all the curves on the parameters' basis."""
        self._check(parameters)
        if previous and _decisive(previous.parameters) == _decisive(parameters):
            result = previous.outcome
        else:
            result = self._analysis(parameters, whole, progress)
        if parameters.outliers:
            self.outliers(result)
        return result

    def _analysis(
        self, parameters: Parameters, projection: Projection, progress: Progress | None
    ) -> FPCA:
        if parameters.left_out:
            curves = projection.require_curves().take(self.kept(parameters))
            projection = project(curves, projection.basis, parameters.penalty, progress=progress)
        _ = projection.lost  # It is measured here, where slow work belongs.
        return analysed(projection, parameters)

    def _check(self, parameters: Parameters) -> None:
        whole_number(parameters.rank, "rank", least=1)
        for row in parameters.left_out:
            whole_number(row, "left_out", most=len(self.roster.ids) - 1)
        whole_number(parameters.drawn, "curve", most=len(self.kept(parameters)) - 1)
        if not isinstance(parameters.outliers, bool):
            raise TypeError("outliers must be True or False")
        if len(parameters.pair) != 2:
            raise ValueError("pair must be two components, such as (0, 1)")
        for component in (parameters.component, *parameters.pair):
            whole_number(component, "A component")
        if parameters.colour_by is not None:
            one_of(parameters.colour_by, "colour_by", self.colours)
        if parameters.scores is not None and not np.isfinite(parameters.scores).all():
            raise ValueError("scores has a missing value")

    def check_editable(self) -> None:
        if not self.editable:
            raise ValueError(
                "This FPCA's basis cannot be edited: that needs a spline basis, and the curves"
            )


def on_basis(parameters: Parameters, form: Mapping[str, Any]) -> Parameters:
    """The parameters on another basis, with the signs yet to be matched."""
    return parameters if form == form_of(parameters) else replace(parameters, **form, flipped=None)


def matched(snapshot: Snapshot[Parameters, FPCA], shown: FPCA | None) -> Snapshot[Parameters, FPCA]:
    """A snapshot whose signs, if they were yet to be matched, agree with those that are shown."""
    parameters, result = snapshot.parameters, snapshot.outcome
    if parameters.flipped is not None:
        return snapshot
    opposed = () if shown is None else tuple(result.opposed_to(shown).tolist())
    return Snapshot(replace(parameters, flipped=opposed), result.flip(*opposed))


def within(parameters: Parameters, result: FPCA) -> Parameters:
    """The parameters as far as there are components. Wishes for more return with a larger basis."""
    last = result.n_components - 1
    first, second = (min(index, last) for index in parameters.pair)
    return replace(
        parameters,
        rank=min(parameters.rank, last + 1),
        component=min(parameters.component, last),
        pair=(first, second),
    )


def shown_scores(parameters: Parameters, result: FPCA) -> Floats:
    """A score for each component: the first `rank` of those set by hand, or of the curve's."""
    scores = np.zeros(result.n_components)
    given = parameters.scores
    known = (result.scores[parameters.drawn] if given is None else given)[: parameters.rank]
    scores[: len(known)] = known[: len(scores)]
    return scores


def _decisive(parameters: Parameters) -> tuple[object, ...]:
    return form_of(parameters), parameters.n_components, parameters.flipped, parameters.left_out
