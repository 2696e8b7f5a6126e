"""The greedy search for the steps that a sample of curves has in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Floats, Progress
from splinewidgets.engine.functional.blocks import Block
from splinewidgets.engine.functional.streams import Stream

#: Gains this close count as a tie, so that rounding and the block size never pick the knot.
_TIE = 1 - 1e-10

#: The grid positions from `start` up to `stop`, and the knots or ends on either side.
Interval = tuple[int, int, float, float]


class _Split(NamedTuple):
    gain: float
    knot: float
    halves: tuple[Interval, ...]


_NO_SPLIT = _Split(0.0, np.nan, ())


@dataclass(frozen=True)
class Search:
    """The limits of a greedy search. Coordinates are in the engine's numbers."""

    max_knots: int
    min_samples: int
    min_spacing: float
    start: tuple[float, ...]

    def run(self, blocks: Stream[Block], grid: Floats, progress: Progress | None = None) -> Floats:
        """The knots in the order they were added, starting knots first."""
        knots = list(self.start)
        ends = [grid.item(0), *sorted(knots), grid.item(-1)]
        edges = [0, *np.searchsorted(grid, ends[1:-1]).tolist(), len(grid)]
        intervals = [(*a, *b) for a, b in zip(pairwise(edges), pairwise(ends), strict=True)]
        known = self._best_splits(blocks, grid, intervals)
        gains = [known[interval].gain for interval in intervals]
        floor = _rounding_floor(blocks, len(grid))
        while len(knots) < self.max_knots and (best := max(gains)) > floor:
            index = next(i for i, gain in enumerate(gains) if gain >= best * _TIE)
            split = known[intervals[index]]
            knots.append(split.knot)
            if progress:
                progress(len(knots), self.max_knots)
            if len(knots) < self.max_knots and split.halves[0] not in known:
                ahead = [] if blocks.in_memory else _likely(known, self.max_knots - len(knots))
                known |= self._best_splits(blocks, grid, [*split.halves, *ahead])
            intervals[index : index + 1] = split.halves
            gains[index : index + 1] = [known.get(half, _NO_SPLIT).gain for half in split.halves]
        return np.array(knots, dtype=float)

    def _best_splits(
        self, blocks: Stream[Block], grid: Floats, intervals: Sequence[Interval]
    ) -> dict[Interval, _Split]:
        """Search several intervals in one pass over the data."""
        splits, wide = dict.fromkeys(intervals, _NO_SPLIT), 2 * self.min_samples
        if searched := [each for each in splits if each[1] - each[0] >= wide]:
            gains, end = blocks.total(partial(_gains, searched)), 0
            for interval in searched:
                start, end = end, end + interval[1] - interval[0] - 1
                allowed = gains[start + self.min_samples - 1 : end - self.min_samples + 1]
                splits[interval] = self._best_split(interval, allowed, grid)
        return splits

    def _best_split(self, interval: Interval, gains: Floats, grid: Floats) -> _Split:
        start, stop, low, high = interval
        first, last = start + self.min_samples, stop - self.min_samples
        if self.min_spacing:
            knots = (grid[first - 1 : last] + grid[first : last + 1]) / 2
            slack = 4 * np.spacing(max(abs(low), abs(high)))
            gains = gains * (np.minimum(knots - low, high - knots) >= self.min_spacing - slack)
        index = _middle_of_first_peak(gains)
        split = first + index
        knot = (grid.item(split - 1) + grid.item(split)) / 2
        halves = ((start, split, low, knot), (split, stop, knot, high))
        return _Split(gains.item(index), knot, halves)


def _gains(intervals: Sequence[Interval], block: Block) -> Floats:
    return np.concatenate([block.gains(start, stop) for start, stop, _, _ in intervals])


def _middle_of_first_peak(gains: Floats) -> int:
    """The gain is flat across positions without training samples; the middle is the safest."""
    top = int(gains.argmax())
    peak = gains.item(top)
    tied = gains >= min(peak * _TIE, peak)
    if np.count_nonzero(tied) == 1:
        return top
    first = int(tied.argmax())
    length = int(tied[first:].argmin()) or len(tied) - first
    return first + (length - 1) // 2


def _likely(known: dict[Interval, _Split], count: int) -> list[Interval]:
    """The halves that later steps will most likely ask for.

    When a pass must load the data, it serves them too. Passes then number about the depth of the
    tree of splits instead of the number of knots.
    """
    waiting = [split for split in known.values() if split.halves and split.halves[0] not in known]
    return [half for split in sorted(waiting, reverse=True)[:count] for half in split.halves]


def _rounding_floor(blocks: Stream[Block], n_points: int) -> float:
    """The gain that rounding in the cumulative sums can give a constant stretch."""
    energy = float(blocks.total(_energy)[0])
    return energy * (4 * n_points * float(np.finfo(float).eps)) ** 2


def _energy(block: Block) -> Floats:
    return block.squares.sum(keepdims=True)
