"""The error of piecewise-constant approximations after each knot of a sequence.

One pass gives every step: the moments on the finest intervals add up to those of all coarser ones.
"""

from bisect import bisect
from dataclasses import dataclass

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.functional.storage.blocks import Block, Moments, ratio
from splinewidgets.engine.functional.storage.sparse import CompactBlock
from splinewidgets.engine.functional.storage.streams import Stream


@dataclass(frozen=True)
class Steps:
    """Knots on a grid. Step k splits `edges[low[k]]` … `edges[high[k]]` at `edges[middle[k]]`."""

    edges: Ints
    low: Ints
    middle: Ints
    high: Ints

    @classmethod
    def of(cls, knots: Floats, grid: Floats) -> "Steps":
        order = knots.argsort(kind="stable")
        edges = np.concatenate([[0], grid.searchsorted(knots[order]), [len(grid)]])
        placed, steps = [0, len(knots) + 1], []
        for edge in (order.argsort() + 1).tolist():
            place = bisect(placed, edge)
            placed.insert(place, edge)
            steps += placed[place - 1 : place + 2]
        return cls(edges, *np.array(steps, dtype=np.intp).reshape(-1, 3).T)

    def amse(self, blocks: Stream[CompactBlock]) -> Floats:
        """The AMSE with 0, 1, 2 … knots, each curve taken about its own interval means."""
        sums = blocks.total(self._own_errors)
        if not sums[0]:
            raise ValueError(
                "One side of the split holds only curves with no samples; "
                "leave them out with curves.take(curves.n_samples > 0)"
            )
        return sums[1:] / sums[0]

    def prediction_amse(self, pairs: Stream[tuple[Block, Block]]) -> Floats:
        """The AMSE of the second block of each pair about the interval means of the first."""
        sums = pairs.total(self._prediction_errors)
        if not sums[0]:
            raise ValueError(
                "The curves have too few samples to hold any out. Pass validation=None."
            )
        return sums[1:] / sums[0]

    def _own_errors(self, block: CompactBlock) -> Floats:
        moments = block.moments(self.edges)
        count, drops = moments.weights.any(axis=1).sum(), self._drops(moments).sum(axis=1)
        # Adding up from the finest steps keeps the digits of a nearly exact fit.
        errors = np.concatenate([[moments.errors.sum()], drops[::-1]]).cumsum()
        return np.concatenate([[count], errors[::-1]])

    def _prediction_errors(self, pair: tuple[Block, Block]) -> Floats:
        training, held = (block.moments(self.edges) for block in pair)
        sums = training.weights * training.means
        predicted = np.zeros(sums.shape)
        misses = np.zeros(sums.shape[1])

        def predict(part: slice) -> None:
            # A curve with no training sample here keeps the mean of the interval that was split.
            weight = training.weights[:, part].sum(axis=1, keepdims=True)
            mean = ratio(sums[:, part].sum(axis=1, keepdims=True), weight)
            np.copyto(predicted[:, part], mean, where=weight > 0)
            squares = (held.means[:, part] - predicted[:, part]) ** 2
            misses[part] = (held.weights[:, part] * squares).sum(axis=0)

        predict(slice(None))
        errors = [misses.sum()]
        for low, middle, high in zip(self.low, self.middle, self.high, strict=True):
            predict(slice(low, middle))
            predict(slice(middle, high))
            errors.append(misses.sum())
        return np.array([held.weights.any(axis=1).sum(), *(held.errors.sum() + np.array(errors))])

    def _drops(self, moments: Moments) -> Floats:
        """How much each step lowers each curve's squared error, with a row per step."""
        weights, sums = self._sides(moments.weights), self._sides(moments.weights * moments.means)
        (left, right), means = weights, ratio(sums, weights)
        return ratio(left * right, left + right) * (means[0] - means[1]) ** 2

    def _sides(self, cells: Floats) -> Floats:
        """Totals over the two intervals that each step makes: (side, step, curve)."""
        running = np.zeros((len(self.edges), len(cells)))
        np.add.accumulate(cells.T, out=running[1:])
        at_edges = running.take([self.low, self.middle, self.high], axis=0)
        return at_edges[1:] - at_edges[:-1]
