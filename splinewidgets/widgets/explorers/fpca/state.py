"""What the FPCA explorer holds, and the pure function from its parameters to its outcome."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints, Progress
from splinewidgets.engine.functional.fpca.analysis import FPCA, fpca
from splinewidgets.engine.functional.projection import Projection, project
from splinewidgets.engine.functional.rivals import bsplines_of
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.views.functional.colours import colour_options
from splinewidgets.views.functional.fpca import default_rank
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.curves.basis import FORM_NAMES, Form, Template, form_of

_BASIS_KEYWORDS = {*FORM_NAMES, "n_knots"}


@dataclass(frozen=True)
class Parameters(Form):
    """Components and curves count from 0. `scores` are None while they are those of `curve`.

    `flipped` lists the components whose sign is against the usual rule. It is None from a change of
    basis until the new components have been matched to those on screen. `left_out` counts rows
    among all the curves, and `curve` among those that are kept.
    """

    n_components: int | None = None
    flipped: tuple[int, ...] | None = ()
    rank: int = 2
    component: int = 0
    pair: tuple[int, int] = (0, 1)
    colour_by: str | None = None
    curve: int = 0
    scores: tuple[float, ...] | None = None
    outliers: bool = False
    left_out: tuple[int, ...] = ()


class Analyses:
    """The FPCA of one sample of curves on any basis that the explorer asks for."""

    def __init__(self, first: FPCA, template: Template, form: Mapping[str, Any]) -> None:
        projection, plain = first.projection, fpca(first.projection)
        self.template = template
        #: The opening projection, which has all the curves.
        self.whole = projection
        self.outliers = lru_cache(2)(FPCA.outliers)
        #: A Fourier basis has no knots, and a loaded FPCA has no curves to project again.
        self.editable = bsplines_of(first.basis) is not None and projection.curves is not None
        self.colours = colour_options(projection.roster)
        self.start = Parameters(
            **form,
            n_components=None if first.n_components == plain.n_components else first.n_components,
            flipped=tuple(first.opposed_to(plain).tolist()),
            rank=default_rank(first),
        )
        self.offer(form, projection)

    def offer(self, form: Mapping[str, Any], projection: Projection) -> None:
        """Take a projection that was made elsewhere, so as not to make it again."""
        self._latest = form, projection

    def revise(self, parameters: Parameters, changes: dict[str, Any]) -> Parameters:
        """Apply the changes to the basis, in users' units, and make the others plain values."""
        if _BASIS_KEYWORDS & changes.keys():
            self._check_editable()
            parameters = on_basis(parameters, form_of(self.template.revised(parameters, changes)))
        if "left_out" in changes:
            parameters = self._leaving_out(parameters, changes.pop("left_out"))
        for name in ("n_components", "rank", "component", "curve"):
            if changes.get(name) is not None:
                changes[name] = whole_number(changes[name], name)
        for name in ("pair", "flipped"):
            if changes.get(name) is not None:
                changes[name] = tuple(whole_number(i, name) for i in np.ravel(changes[name]))
        if changes.get("scores") is not None:
            changes["scores"] = tuple(read_numbers(changes["scores"], "scores").ravel().tolist())
            changes.setdefault("rank", max(parameters.rank, len(changes["scores"])))
        return replace(parameters, scores=None) if "curve" in changes else parameters

    def kept(self, parameters: Parameters) -> Ints:
        """The rows that are not left out."""
        return np.setdiff1d(np.arange(len(self.whole.coef)), parameters.left_out)

    def _leaving_out(self, old: Parameters, rows: Any) -> Parameters:
        """The picked curve stays picked, or else its neighbour is."""
        last, listed = len(self.whole.coef) - 1, np.ravel(rows)
        listed = np.flatnonzero(listed) if listed.dtype == bool and len(listed) > last else listed
        left_out = tuple(sorted({whole_number(row, "left_out", most=last) for row in listed}))
        if left_out == old.left_out:
            return old
        kept = self.kept(new := replace(old, left_out=left_out, flipped=None))
        if len(kept) < 2:
            raise ValueError("FPCA needs at least two curves")
        curve = min(int(np.searchsorted(kept, self.kept(old)[old.curve])), len(kept) - 1)
        return replace(new, curve=curve)

    def compute(
        self,
        parameters: Parameters,
        previous: Snapshot[Parameters, FPCA] | None,
        progress: Progress,
    ) -> FPCA:
        result = self._analysis(parameters, previous, progress)
        if parameters.outliers:
            self.outliers(result)
        return result

    def _analysis(
        self,
        parameters: Parameters,
        previous: Snapshot[Parameters, FPCA] | None,
        progress: Progress,
    ) -> FPCA:
        self._check(parameters)
        if previous and _decisive(previous.parameters) == _decisive(parameters):
            return previous.outcome
        form, projection = self._latest
        if form != form_of(parameters):
            self._check_editable()
            projection = self.template.project(projection.require_curves(), parameters, progress)
            self.offer(form_of(parameters), projection)
        if parameters.left_out:
            curves = projection.require_curves().take(self.kept(parameters))
            projection = project(curves, projection.basis, parameters.penalty, progress=progress)
        _ = projection.lost  # It is measured here, where slow work belongs.
        most = min(len(projection.coef) - 1, projection.basis.n_basis)
        count = parameters.n_components and min(parameters.n_components, most)
        result = fpca(projection, n_components=count)
        return result.flip(*flips(parameters, result))

    def _check(self, parameters: Parameters) -> None:
        whole_number(parameters.rank, "rank", least=1)
        whole_number(parameters.curve, "curve", most=len(self.kept(parameters)) - 1)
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

    def _check_editable(self) -> None:
        if not self.editable:
            raise ValueError(
                "This FPCA's basis cannot be edited: that needs a spline basis, and the curves"
            )


def on_basis(parameters: Parameters, form: Mapping[str, Any]) -> Parameters:
    """The parameters on another basis, with the signs yet to be matched."""
    return parameters if form == form_of(parameters) else replace(parameters, **form, flipped=None)


def flips(parameters: Parameters, result: FPCA) -> list[int]:
    """The flipped components that exist."""
    return [index for index in parameters.flipped or () if index < result.n_components]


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
    known = (result.scores[parameters.curve] if given is None else given)[: parameters.rank]
    scores[: len(known)] = known[: len(scores)]
    return scores


def _decisive(parameters: Parameters) -> tuple[object, ...]:
    return form_of(parameters), parameters.n_components, parameters.flipped, parameters.left_out
