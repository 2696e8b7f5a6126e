"""Which knots a reduction may drop, and in what order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats, Progress
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import replace_margin
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, within_limit
from splinewidgets.engine.inputs.points import lists_per_margin, margin_index
from splinewidgets.engine.knots.reduction.influence import influences, probe_points, wald_tests
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError
from splinewidgets.engine.regression.solvers.gaussian import Compressed

CRITERIA = ("influence", "rss")
# Scores this close are a tie that rounding must not decide.
_TIE = 1e-10
_LAST = 1e300


@dataclass(frozen=True)
class Pruning:
    """Which knots may go, and what picks the next. `keep` holds numbers for each margin."""

    margins: tuple[int, ...]
    keep: tuple[tuple[float, ...], ...]
    probes: int | tuple[tuple[float, ...], ...]
    criterion: str

    def removable(self, place: int, margin: BSplineBasis) -> Bools:
        """Which of a margin's knots the next step may take."""
        is_open = place in self.margins and len(margin.knot_values) > margin.min_knots
        if not (is_open and self.keep[place]):
            return np.full(len(margin.knot_values), is_open)
        return ~np.isin(margin.knot_values, self.keep[place])

    def count(self, fit: Fit) -> int:
        """How many of a fit's knots are reducible: on a chosen margin, and not protected."""
        kept = {place: set(self.keep[place]) for place in self.margins}
        return sum(
            knot not in kept[place]
            for place in self.margins
            for knot in fit.margins[place].knot_values.tolist()
        )

    def n_steps(self, place: int, margin: BSplineBasis) -> int:
        """How many knots a margin will lose."""
        spare = len(margin.knot_values) - margin.min_knots
        return min(int(self.removable(place, margin).sum()), spare)

    def scores(self, fit: Fit) -> list[Floats]:
        """What each knot is worth, an array per margin."""
        if self.criterion == "influence":
            if isinstance(self.probes, int):
                return influences(fit, self.probes)
            pairs = zip(fit.margins, self.probes, strict=True)
            return influences(fit, [margin.axis.to_user(numbers) for margin, numbers in pairs])
        root = fit._core.estimate.root
        return [wald_tests(fit, place, root)[:, 0] for place in range(len(fit.margins))]

    def next_to_go(self, fit: Fit, known: list[Floats] | None = None) -> tuple[int, int] | None:
        """The margin and position of the least valuable removable knot, the first on a tie.

        `known` is the fit's `scores`, if the caller already has them.
        """
        masks = [self.removable(*pair) for pair in enumerate(fit.margins)]
        allowed = np.concatenate(masks)
        if not allowed.any():
            return None
        scores = np.where(allowed, np.concatenate(known or self.scores(fit)), np.inf)
        position = int(np.argmax(allowed & (scores <= scores.min() * (1 + _TIE))))
        place = 0
        while position >= len(masks[place]):
            position -= len(masks[place])
            place += 1
        return place, position

    def reduce(self, fit: Fit, progress: Progress | None = None) -> tuple[Fit, ...]:
        """Every model from the smallest to `fit`."""
        model, total = fit._core.require_model(), self._checked_length(fit)
        compressed = model.compressed(fit.margins) if model.family.is_squares else None
        fit = fit if fit.chosen else Fit(fit._core.described(chosen=True))
        fits = [fit]
        for done in range(total):
            if progress:
                progress(done, total)
            fits.append(self._next_smaller(fits[-1], compressed))
            if compressed is not None:
                compressed = compressed.merged(fits[-1]._core.term.factors)
        if progress:
            progress(total, total)
        return tuple(reversed(fits))

    def _next_smaller(self, fit: Fit, compressed: Compressed | None) -> Fit:
        """Near separation, rounding can leave one model without a maximum; the next best serves."""
        scores = self.scores(fit)
        while True:
            place, position = self.next_to_go(fit, scores) or (0, 0)
            margin = fit.margins[place]
            coarser = margin.with_knots(np.delete(margin.knot_values, position))
            try:
                return Fit(
                    fit._core.coarsened(replace_margin(fit.basis, place, coarser), compressed)
                )
            except ConvergenceError:
                if not scores[place][position] < _LAST:
                    raise
                scores[place][position] = _LAST

    def _checked_length(self, fit: Fit) -> int:
        """The number of steps, if their covariances can all be held whatever the order."""
        steps = np.array([self.n_steps(*pair) for pair in enumerate(fit.margins)])
        shape, total, held = np.array(fit.basis.shape), int(steps.sum()), 0
        for _ in range(total):
            held += (int(shape.prod()) * (len(fit._core.term.levels) or 1)) ** 2
            widest = np.argmax(shape * (steps > 0))
            shape[widest] -= 1
            steps[widest] -= 1
        within_limit(held, MAX_DENSE_CELLS, "covariance values", "start from fewer knots")
        return total


def read_pruning(fit: Fit, margins: Any, keep: Any, probes: Any, criterion: str) -> Pruning:
    """The user's options, checked against the fit."""
    axes = [margin.axis for margin in fit.margins]
    if margins is None:
        margins = range(len(axes))
    elif isinstance(margins, str) or not np.iterable(margins):
        margins = [margins]
    points = probe_points(fit, probes)
    if isinstance(probes, list | tuple | np.ndarray):
        probes = tuple(tuple(numbers.tolist()) for numbers in points)
    else:
        probes = int(probes)
    return Pruning(
        tuple(sorted({margin_index(margin, axes) for margin in margins})),
        protected_knots(fit.margins, keep),
        probes,
        one_of(criterion, "criterion", CRITERIA),
    )


def protected_knots(margins: Sequence[BSplineBasis], keep: Any) -> tuple[tuple[float, ...], ...]:
    """The knots that `keep` names, as exact numbers for each margin."""
    if isinstance(keep, dict):
        axes = [margin.axis for margin in margins]
        by_place = {margin_index(margin, axes): values for margin, values in keep.items()}
        lists = [by_place.get(place, ()) for place in range(len(margins))]
    else:
        lists = lists_per_margin(keep, len(margins), "keep")
    return tuple(
        tuple(
            float(margin.knot_values[margin.find_knot(number)])
            for number in margin.axis.to_numbers(values, "keep").ravel()
        )
        for margin, values in zip(margins, lists, strict=True)
    )
