"""From the regression explorer's parameters to its fit and its path."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from splinewidgets.engine.arrays import Floats, Progress
from splinewidgets.engine.bases.tensor import join_margins
from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.models.base import Knots
from splinewidgets.engine.knots.reduction.path import ReductionPath
from splinewidgets.engine.knots.reduction.pruning import Pruning, read_pruning
from splinewidgets.engine.regression.drafts import Drafts, needs_drafts
from splinewidgets.engine.regression.result import Fit
from splinewidgets.views.regression.reduction import ErrorCurve
from splinewidgets.widgets.explorers.regression.parameters import (
    Layout,
    Parameters,
    check,
    path_start,
    refitted,
)


class Reduction:
    """A path with what is slow to find out about it, kept for as long as the path stands."""

    def __init__(self, path: ReductionPath, note: str = "") -> None:
        self.path, self.note = path, note
        self.source = Layout.of(path[-1]), path.pruning
        #: The table of `cross_validate`, once it has been asked for.
        self.held_out: pd.DataFrame | None = None
        self._suggestions: dict[str, int] = {}

    @cached_property
    def errors(self) -> ErrorCurve:
        return ErrorCurve(self.path)

    def cross_validate(self, progress: Progress) -> pd.DataFrame:
        if self.held_out is None:
            self.held_out = self.path.cross_validate(progress=progress)
        return self.held_out

    def suggestion(self, rule: str, progress: Progress) -> int:
        if rule == "cv":
            return self.path.counts[self.cross_validate(progress)["error"].to_numpy().argmin()]
        if rule not in self._suggestions:
            self._suggestions[rule] = self.path.choose(rule)
        return self._suggestions[rule]

    def step_of(self, layout: Layout) -> int | None:
        """The count of the model on the path that has these knots, if one does."""
        if layout._replace(knots=()) != self.source[0]._replace(knots=()):
            return None
        spare = sum(map(len, self.source[0].knots)) - sum(map(len, layout.knots))
        count = self.path.counts[-1] - spare
        on_path = count in self.path.counts and Layout.of(self.path[count]) == layout
        return count if on_path else None


@dataclass(frozen=True)
class Outcome:
    """The fit on screen, and its `step` on the path; None if it is off the path."""

    fit: Fit
    step: int | None
    suggested: int
    reduction: Reduction
    #: The path's pruning with the knots that are protected on screen.
    pruning: Pruning
    #: What the last edit gave up.
    note: str = ""
    #: What made `fit`, if that is a draft in mid-drag.
    drafts: Drafts | None = None

    @cached_property
    def scores(self) -> list[Floats]:
        """What each knot on screen is worth, an array per margin."""
        return self.pruning.scores(self.fit)

    @cached_property
    def weakest(self) -> tuple[int, int] | None:
        """The margin and the position of the knot that would go next."""
        return self.pruning.next_to_go(self.fit, self.scores)


def compute(
    first: Fit,
    shown: Fit,
    parameters: Parameters,
    known: Reduction | None,
    progress: Progress,
    drafts: Drafts | None = None,
) -> Outcome:
    """The outcome for the rows of `first`. The other arguments are reused where they serve."""
    check(parameters, first)
    shown = drafts.exact if drafts else shown
    if Layout.of(shown).model != Layout.of(first).model:
        shown = first
    reduction = (
        known if known and parameters.sliding else _reduction(first, parameters, known, progress)
    )
    suggested = reduction.suggestion(parameters.rule, progress)
    if parameters.metric == "cv":
        reduction.cross_validate(progress)
    if parameters.knots is None:
        fit = reduction.path[suggested if parameters.step is None else parameters.step]
        step, drafts = reduction.step_of(Layout.of(fit)), None
    else:
        layout = Layout.under(parameters, parameters.knots)
        step = reduction.step_of(layout)
        is_drag = parameters.sliding and layout == Layout.of(shown)._replace(knots=layout.knots)
        if is_drag and needs_drafts(shown):
            drafts = drafts or Drafts(shown)
            margins = [
                old.with_knots(new) for old, new in zip(shown.margins, layout.knots, strict=True)
            ]
            fit = drafts.on(join_margins(margins))
        else:
            fit, drafts = refitted(shown, layout) if step is None else reduction.path[step], None
    return Outcome(
        fit.refit(chosen=parameters.chosen),
        step,
        suggested,
        reduction,
        replace(reduction.path.pruning, keep=parameters.keep),
        drafts=drafts,
    )


def _reduction(
    first: Fit, parameters: Parameters, known: Reduction | None, progress: Progress
) -> Reduction:
    layout = Layout.under(parameters, path_start(parameters))
    margins, probes, criterion = parameters.margins, parameters.probes, parameters.criterion
    if known and known.source == (
        layout,
        Pruning(margins, parameters.start_keep, probes, criterion),
    ):
        return known
    fit = refitted(first, layout)
    points = probes if isinstance(probes, int) else knotted(fit).in_user_units(probes)
    pruning = read_pruning(
        fit, margins, knotted(fit).in_user_units(parameters.start_keep), points, criterion
    )
    try:
        return Reduction(ReductionPath(pruning.reduce(fit, progress), pruning))
    except ValueError as error:
        return Reduction(ReductionPath((fit,), pruning), f"These knots cannot be reduced: {error}.")


def greedy_knots(
    first: Fit, parameters: Parameters, shown: Outcome, progress: Progress
) -> Knots | None:
    """As many knots as are on screen, by a reduction that owes nothing to them."""
    count = sum(knotted(shown.fit).counts)
    if sum(map(len, parameters.grid)) <= count:
        return knotted(shown.fit).greedy(progress)
    bare = replace(parameters, start=parameters.grid, start_keep=((),) * len(first.margins))
    path = _reduction(first, bare, shown.reduction, progress).path
    return next((knotted(fit).knots for fit in path if sum(knotted(fit).counts) == count), None)


def lost_protection(old: Outcome, new: Outcome) -> str:
    """A note on protected knots that went when another model was put on screen."""
    if old.fit.terms != new.fit.terms:  # A term that waits keeps its protection.
        return ""
    before, after = knotted(old.fit).knots, knotted(new.fit).knots
    lost = [
        margin.axis.brief(knot, margin.bounds)
        for place, margin in enumerate(old.fit.margins)
        # Neither a drag nor the removal of the knot itself needs a word.
        if len(new.pruning.keep[place]) < len(old.pruning.keep[place])
        and not set(after[place]) <= set(before[place])
        for knot in old.pruning.keep[place]
        if knot not in after[place]
    ]
    return f"This model lacks the protected knot at {', '.join(lost)}; Undo goes back." * bool(lost)
