"""Rounds of the search, each of which must pass the test of a real refit."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import real_number, whole_number
from splinewidgets.engine.inputs.limits import (
    MAX_OPTIMIZED_COEFFICIENTS,
    MAX_OPTIMIZED_KNOTS,
    within_limit,
)
from splinewidgets.engine.knots.models.base import Knotted
from splinewidgets.engine.knots.optimize.problem import Problem, Trial
from splinewidgets.engine.knots.optimize.sites import Plan, from_unit, to_unit
from splinewidgets.engine.knots.optimize.strategy import search
from splinewidgets.engine.knots.reduction.pruning import protected_knots
from splinewidgets.engine.threads import one_blas_thread

# Work is counted in the units of `Problem.step_cost`, never by the clock, so results repeat.
_USUAL_WORK, _MOST_WORK, _WORK_BETWEEN_REPORTS = 1_800, 12_000, 50
_USUAL_STEPS, _FEWEST_STEPS, _STEPS_PER_KNOT = 650, 200, 80
_MOST_ROUNDS, _MOST_SEARCHES = 14, 5


def _steps(cost: float, count: int) -> float:
    """How many Newton steps of this cost a search of `count` knots gets."""
    fewest = min(_FEWEST_STEPS, _MOST_WORK / cost)
    return min(max(_USUAL_WORK / cost, fewest), _USUAL_STEPS, _STEPS_PER_KNOT * count)


class Run:
    """Iterating runs the rounds, and yields the share that is done. `best` is the best so far.

    A round turns the present model into a small least-squares problem for each margin in turn,
    and either searches it widely or polishes. Only a refit with less error replaces `best`,
    or with `slack`, one whose error is at most that share more.
    """

    def __init__(
        self, start: Knotted[Any], keep: Any, min_samples: int, effort: float, slack: float = 0.0
    ) -> None:
        self.best, self._slack = start, slack
        self._effort = real_number(effort, "effort", above=0, below=1e4)
        self._min_samples = whole_number(min_samples, "min_samples", least=1)
        protected = protected_knots(start.margins, keep)
        self._plans = {
            place: Plan(place, protected[place], self._min_samples, fine=False)
            for place, margin in enumerate(start.margins)
            if not np.isin(margin.knot_values, protected[place]).all()
        }
        self._done, self._unsupported = 0.0, False
        advice = "reduce the knots first"
        most = max(len(margin.knot_values) for margin in start.margins)
        within_limit(most, MAX_OPTIMIZED_KNOTS, "knots to optimise", advice)
        within_limit(start.model.basis.n_basis, MAX_OPTIMIZED_COEFFICIENTS, "coefficients", advice)

    def __iter__(self) -> Iterator[float]:
        rounds = self._rounds()
        while True:
            # The limit must not outlast a step, since the caller may never ask for the next.
            with one_blas_thread():
                share = next(rounds, None)
            if share is None:
                return
            yield share

    def _rounds(self) -> Iterator[float]:
        for knots in self.best.other_starts():
            for place, plan in self._plans.items():
                is_alike = len(knots[place]) == self.best.counts[place] and not plan.protected
                if is_alike and plan.min_samples == 1:
                    self._accept(place, to_unit(self.best.margins[place], np.array(knots[place])))
            yield self._done
        # Where the problem depends on the present knots, the first search sees a poor likeness.
        is_fixed = self.best.is_quadratic and len(self._plans) == 1
        pending, searches = [1.0] if is_fixed else [0.5, 0.5], 0
        for _ in range(_MOST_ROUNDS):
            effort = pending.pop() if pending else 0.0
            searches += bool(effort)
            gain, widened = 0.0, False
            for place in list(self._plans):
                gain = max(gain, (yield from self._improve(place, effort)))
                widened |= self._unsupported and self._widen(place)
            if (widened or (not effort and gain > 0.01)) and searches < _MOST_SEARCHES:
                pending = pending or [0.3]
            elif not effort and gain < 1e-6:
                break
        yield 1.0

    def _widen(self, place: int) -> bool:
        """Keep knots three times as far apart, if they fit."""
        wider = replace(self._plans[place], min_samples=3 * self._plans[place].min_samples)
        capacity = self.best.problem(wider).spacing.capacity
        if fits := capacity >= len(self.best.margins[place].knot_values):
            self._plans[place] = wider
        return fits

    def _improve(self, place: int, effort: float) -> Generator[float, None, float]:
        """Search one margin, and return the share of its problem's error that went."""
        problem = self.best.problem(replace(self._plans[place], fine=not effort))
        start, self._unsupported = self._knots(place), False
        if problem.spacing.capacity < len(start):
            if self._min_samples > 1 and self._plans[place].min_samples == self._min_samples:
                raise ValueError(
                    f"{len(start):,} knots do not fit with min_samples={self._min_samples} between "
                    f"them; at most {problem.spacing.capacity:,} do"
                )
            return 0.0
        knots = yield from self._follow(place, problem, effort)
        yield from self._fall_back(place, problem, knots)
        before, after = (Trial(problem, each) for each in (start, self._knots(place)))
        return 1 - after.rss / before.rss if after.beats(before) and before.rss > 0 else 0.0

    def _follow(
        self, place: int, problem: Problem, effort: float
    ) -> Generator[float, None, Floats]:
        """Run a search, refit on what it finds, and return its last knots."""
        tried = knots = start = self._knots(place)
        cost = problem.step_cost(len(start))
        steps = int(_steps(cost, len(start)) * effort * self._effort / len(self._plans) ** 0.5)
        pace = 2 * (effort or 0.05) / len(self._plans) / (steps + 30)
        since_refit = since_report = 0.0
        for knots in search(problem, start, steps):
            self._done += (1 - self._done) * pace
            since_refit, since_report = since_refit + cost, since_report + cost
            # Refits in mid-search only keep a watcher up to date, so may not outweigh the search.
            if knots is not tried and since_refit > 3 * self.best.refit_cost:
                tried, since_refit = knots, 0.0
                since_report += _WORK_BETWEEN_REPORTS * self._accept(place, knots)
            if since_report >= _WORK_BETWEEN_REPORTS:
                since_report = 0.0
                yield self._done
        if knots is not tried:
            self._accept(place, knots)
        return knots

    def _fall_back(self, place: int, problem: Problem, knots: Floats) -> Iterator[float]:
        """If the refit turned down knots that promised much, go part of the way to them."""
        present, unsupported = Trial(problem, self._knots(place)), self._unsupported
        if not Trial(problem, knots).beats(present, 1e-4):
            self._unsupported = False
            return
        for share in (0.5, 0.25, 0.1) if problem.degree else ():
            between = problem.spacing.spread(present.knots + share * (knots - present.knots))
            if len(between) == len(knots) and self._accept(place, between):
                break
            yield self._done
        self._unsupported = unsupported

    def _knots(self, place: int) -> Floats:
        margin = self.best.margins[place]
        return to_unit(margin, margin.knot_values)

    def _accept(self, place: int, knots: Floats) -> bool:
        protected = self._plans[place].protected
        numbers = from_unit(self.best.margins[place], knots, protected)
        rounded = np.where(np.isin(numbers, protected), numbers, self.best.rounded(place, numbers))
        trial = self.best.moved(place, np.sort(rounded))
        self._unsupported = trial is None
        if trial is None or not trial.loss < self.best.loss + self._slack * abs(self.best.loss):
            return False
        self.best = trial
        return True
