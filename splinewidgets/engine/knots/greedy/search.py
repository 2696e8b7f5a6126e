"""The greedy search for the steps that a sample of curves has in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats, Progress
from splinewidgets.engine.functional.storage.sparse import CompactBlock
from splinewidgets.engine.functional.storage.streams import Stream

#: Gains this close count as a tie, so that rounding and the block size never pick the knot.
_TIE = 1 - 1e-10

#: The grid positions from `start` up to `stop`, and the knots or ends on either side.
Interval = tuple[int, int, float, float]


class _Options(NamedTuple):
    """The gain of each allowed split of an interval, and the largest."""

    best: float
    interval: Interval
    gains: Floats


@dataclass(frozen=True)
class Search:
    """The limits of a greedy search. Coordinates are in the engine's numbers."""

    max_knots: int
    min_samples: int
    min_spacing: float
    start: tuple[float, ...]

    def run(
        self, blocks: Stream[CompactBlock], grid: Floats, progress: Progress | None = None
    ) -> Floats:
        """The knots in the order they were added, starting knots first."""
        knots = list(self.start)
        ends = [grid[0], *sorted(knots), grid[-1]]
        edges = [0, *np.searchsorted(grid, ends[1:-1]).tolist(), len(grid)]
        intervals = [(*a, *b) for a, b in zip(pairwise(edges), pairwise(ends), strict=True)]
        known = self._options(blocks, grid, intervals)
        gains = [known[interval].best for interval in intervals]
        floor = _rounding_floor(blocks, len(grid))
        while len(knots) < self.max_knots and (best := max(gains)) > floor:
            index = next(i for i, gain in enumerate(gains) if gain >= best * _TIE)
            halves = self._halves(known.pop(intervals[index]), grid)
            knots.append(halves[0][-1])
            if progress:
                progress(len(knots), self.max_knots)
            if len(knots) == self.max_knots:
                break
            if halves[0] not in known:
                ahead = [] if blocks.in_memory else self._likely(known, grid, len(knots))
                known |= self._options(blocks, grid, halves + ahead)
            intervals[index : index + 1] = halves
            gains[index : index + 1] = known[halves[0]].best, known[halves[1]].best
        return np.array(knots, dtype=float)

    def _options(
        self, blocks: Stream[CompactBlock], grid: Floats, intervals: Sequence[Interval]
    ) -> dict[Interval, _Options]:
        """Search several intervals in one pass over the data."""
        least, options, searched = self.min_samples, {}, []
        for interval in intervals:
            if interval[1] - interval[0] >= 2 * least:
                searched.append(interval)
            else:
                options[interval] = _Options(0.0, interval, np.empty(0))
        if searched:
            gains, end = blocks.total(partial(_gains, searched)), 0
            for interval in searched:
                start, end = end, end + interval[1] - interval[0] - 1
                # A view would keep the gains of the whole pass alive.
                allowed = gains[start + least - 1 : end - least + 1].copy()
                if self.min_spacing:
                    allowed *= self._has_room(interval, grid)
                options[interval] = _Options(allowed.max(), interval, allowed)
        return options

    def _has_room(self, interval: Interval, grid: Floats) -> Bools:
        start, stop, low, high = interval
        first, last = start + self.min_samples, stop - self.min_samples
        knots = (grid[first - 1 : last] + grid[first : last + 1]) / 2
        slack = 4 * np.spacing(max(abs(low), abs(high)))
        return np.minimum(knots - low, high - knots) >= self.min_spacing - slack

    def _halves(self, options: _Options, grid: Floats) -> list[Interval]:
        """The intervals on either side of the best split."""
        start, stop, low, high = options.interval
        tied = options.gains >= options.best * _TIE
        split = start + self.min_samples + _middle_of_first_run(tied)
        knot = (grid[split - 1] + grid[split]) / 2
        return [(start, split, low, knot), (split, stop, knot, high)]

    def _likely(self, known: dict[Interval, _Options], grid: Floats, placed: int) -> list[Interval]:
        """The halves that later steps will most likely ask for.

        When a pass must load the data, it serves them too. Passes then number about the depth of
        the tree of splits instead of the number of knots.
        """
        ranked = sorted(known.values(), key=attrgetter("best"), reverse=True)
        pairs = [self._halves(options, grid) for options in ranked if options.best > 0]
        waiting = [pair for pair in pairs if pair[0] not in known]
        return [half for pair in waiting[: self.max_knots - placed] for half in pair]


def _gains(intervals: Sequence[Interval], block: CompactBlock) -> Floats:
    return np.concatenate([block.gains(start, stop) for start, stop, _, _ in intervals])


def _middle_of_first_run(tied: Bools) -> int:
    """The gain is flat across positions without training samples; the middle is the safest."""
    first = int(tied.argmax())
    length = int(tied[first:].argmin()) or len(tied) - first
    return first + (length - 1) // 2


def _rounding_floor(blocks: Stream[CompactBlock], n_points: int) -> float:
    """The gain that rounding in the cumulative sums can give a constant stretch."""
    energy = float(blocks.total(_energy)[0])
    return energy * (4 * n_points * float(np.finfo(float).eps)) ** 2


def _energy(block: CompactBlock) -> Floats:
    return block.squares.sum(keepdims=True)
