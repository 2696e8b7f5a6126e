"""The search on one margin: many local descents, whose best stretches are spliced together."""

from collections import deque
from collections.abc import Generator, Iterator
from itertools import count as forever

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.ends import ENDS
from splinewidgets.engine.knots.optimize.moves import losses, promising_places, resize, shrink
from splinewidgets.engine.knots.optimize.polish import descend
from splinewidgets.engine.knots.optimize.problem import Problem, Trial
from splinewidgets.engine.knots.optimize.splice import splice
from splinewidgets.engine.knots.optimize.steps import best_steps
from splinewidgets.engine.knots.optimize.support import Support

# Multiples of these, modulo 1, cover the unit cube evenly: variety without randomness.
_STRIDES = np.array([0.6180339887, 0.7548776662, 0.5698402910])
_DONORS = 40
# A dense start may add this many coefficients, however large the model.
_MOST_EXTRA_COEFFICIENTS = 600

#: Yields once per unit of work, and returns what it found.
_Work = Generator[None, None, Trial]


def search(problem: Problem, start: Floats, steps: int) -> Iterator[Floats]:
    """The best knots so far, as many as `start`, once per Newton step or the like.

    After descending from `start`, about `steps` more go into looking for better minima.
    """
    if problem.degree == 0:
        yield from _search_steps(problem, start)
        return
    state = _Search(problem, start)
    for _ in state.finish(1e-4, 20):
        yield state.best.knots
    for _, _ in zip(range(steps), state.explore(), strict=False):
        yield state.best.knots
    for _ in state.finish(1e-8, 60):
        yield state.best.knots
    yield state.best.knots


def _search_steps(problem: Problem, start: Floats) -> Iterator[Floats]:
    work = best_steps(problem, len(start))
    try:
        while True:
            next(work)
            yield start
    except StopIteration as done:
        yield start if done.value is None else done.value


class _Search:
    def __init__(self, problem: Problem, start: Floats) -> None:
        self._problem, self._count = problem, len(start)
        self._support = Support(problem, self._count)
        self.best = resize(self._at(start), self._count)
        if not self._support.holds(self.best):
            self.best = Trial(problem, problem.spacing.even(self._count))
        self._donors: deque[Trial] = deque(maxlen=_DONORS)
        self._spliced: set[bytes] = set()
        extra = _MOST_EXTRA_COEFFICIENTS // problem.weight.shape[1]
        self._most = min(problem.spacing.capacity, self._count + max(extra, 1))
        needed = ENDS[problem.boundary].min_knots(problem.degree)
        self._fewest = max(len(problem.spacing.fixed), needed)

    def finish(self, tolerance: float, steps: int) -> Iterator[None]:
        """Take the best trial to the bottom of its valley."""
        start = self.best
        for better in descend(start, tolerance, steps):
            if not self._support.holds(better):
                return
            self.best = better
            yield

    def explore(self) -> Iterator[None]:
        """Try one kind of move after another, until the fit is exact."""
        dense = Trial(self._problem, self._problem.spacing.even(self._dense_count(4)))
        yield from self._thin(dense, 1 + self._count // 4)
        yield from self._splice()
        for turn in forever():
            if self.best.rss <= self._problem.precision:
                return
            size, first, second = turn * _STRIDES % 1
            many = 1 + int(size * self._count / 4)
            skips = [int(share**2 * self._count) for share in (first, second)]
            yield from self._thin(self._add(self.best, many, skips[0]), many)
            fewer = yield from self._settle(self._drop(self.best, many, skips[0]), 6)
            yield from self._settle(resize(fewer, self._count))
            swapped = self._add(self._drop(self.best, many, skips[0]), many, skips[1])
            yield from self._settle(resize(swapped, self._count))
            yield from self._thin(self._subdivided(1.5 + 2.5 * first, second), many)
            yield from self._splice()

    def _at(self, knots: Floats) -> Trial:
        return Trial(self._problem, self._problem.spacing.spread(knots))

    def _dense_count(self, factor: float) -> int:
        return min(int(factor * self._count) + 3, self._most)

    def _settle(self, start: Trial, steps: int = 12) -> _Work:
        """Descend roughly, and further if that beats the best."""
        path = [start]
        yield
        for better in descend(start, 3e-3 / self._count, steps):
            path.append(better)
            yield
        trial = next(filter(self._support.holds, reversed(path)), None)
        if trial is None:
            return path[-1]
        if len(trial.knots) == self._count and trial.beats(self.best, 1e-5):
            self.best = trial
            yield from self.finish(1e-5, 30)
            trial = self.best
        self._donors.append(trial)
        return trial

    def _thin(self, trial: Trial, spare: int) -> Iterator[None]:
        """Drop knots to the count, letting the last `spare` ones move before they compete."""
        trial = yield from self._settle(shrink(trial, self._count + spare), 6)
        yield from self._settle(resize(trial, self._count))

    def _subdivided(self, factor: float, phase: float) -> Trial:
        """More knots, dense where the best trial's are."""
        breaks, count = np.concatenate([[0.0], self.best.knots, [1.0]]), self._dense_count(factor)
        places = (np.arange(count) + 0.05 + 0.9 * phase) / count * (len(breaks) - 1)
        return self._at(np.interp(places, np.arange(len(breaks)), breaks))

    def _add(self, trial: Trial, many: int, skip: int) -> Trial:
        places = np.roll(promising_places(trial), -skip)
        chosen = _far_apart(np.searchsorted(trial.knots, places), many)
        return self._at(np.append(trial.knots, places[chosen]))

    def _drop(self, trial: Trial, many: int, skip: int) -> Trial:
        rises = losses(trial)
        order = np.roll(np.argsort(rises)[: np.isfinite(rises).sum()], -skip)
        chosen = _far_apart(order, min(many, len(rises) - self._fewest))
        return self._at(np.delete(trial.knots, order[chosen]))

    def _splice(self) -> Iterator[None]:
        for closeness in (0.3, 0.1):
            while True:
                host = self.best
                knots, gain = splice(host, self._donors, closeness)
                key = self._problem.spacing.rank(knots).round().tobytes()
                if gain <= 1e-4 * abs(host.rss) or key in self._spliced:
                    break
                self._spliced.add(key)
                yield from self._settle(resize(self._at(knots), self._count))
                if self.best is host:
                    break


def _far_apart(positions: Ints, many: int) -> list[int]:
    """The first `many` entries that are not neighbours, and so hardly affect each other."""
    chosen: list[int] = []
    for index, position in enumerate(positions):
        if len(chosen) < many and all(abs(position - positions[other]) > 2 for other in chosen):
            chosen.append(index)
    return chosen
