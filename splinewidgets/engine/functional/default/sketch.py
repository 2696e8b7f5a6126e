"""Long complete curves as a few random mixtures of them all, on the points that matter.

A mixture with centred amounts of norm one varies, on average, as much as the curves do, and so
does what any basis misses of it. Unlike a sample of the curves, it holds a peak that only one has.
"""

from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.default.pilot import divided_differences, noise_variances
from splinewidgets.engine.functional.storage.blocks import FullBlock, spacing_weights
from splinewidgets.engine.functional.storage.sparse import CompactBlock, SparseBlock

_MIXTURES = 24
#: With more points than this, writing out the zeros of a pilot costs more than a sketch.
_LONG = 2**13
#: Where all curves are zero, the points at these distances from the nearest value stand for all.
_DISTANCES = np.unique(np.append(np.arange(10), 1.3 ** np.arange(90)).astype(np.intp))


@dataclass(frozen=True, eq=False)
class Sketch:
    """On some points of the curves' grid, each of which has the `weights` of those near it."""

    count: int
    grid: Floats
    weights: Floats
    #: A column for each mixture, and the mean.
    mixtures: Floats
    mean: Floats
    #: The variance of the noise at each point, and from how many differences it was estimated.
    noise: Floats
    n_differences: int

    def places(self, numbers: Floats) -> Ints:
        """The point at or after each number."""
        return np.searchsorted(self.grid[:-1], numbers)


_sketches: WeakKeyDictionary[Curves, Sketch] = WeakKeyDictionary()


def is_long_and_sparse(curves: Curves) -> bool:
    """Whether only a sketch, and no pilot, is to be made of them."""
    return curves.store.zeros and len(curves.grid) > _LONG


def sketch_of(curves: Curves) -> Sketch:
    """The sketch of complete curves, made once."""
    if curves not in _sketches:
        _sketches[curves] = _sketch(curves)
    return _sketches[curves]


def _sketch(curves: Curves) -> Sketch:
    count = len(curves)
    draws = np.random.default_rng(0).normal(size=(count, min(_MIXTURES, count - 1)))
    amounts = np.linalg.qr(np.column_stack([np.ones(count), draws]))[0]
    amounts[:, 0] = 1 / count
    blocks = curves.store.compact_blocks()
    columns = blocks.total(partial(_mixed, amounts))
    positions = _positions(np.asarray(columns.any(axis=1)))
    grid, columns = curves.grid[positions], columns[positions]
    starts = np.append(0, (positions[1:] + positions[:-1] + 1) // 2)
    weights = np.add.reduceat(spacing_weights(curves.grid), starts)
    mean, mixtures = columns[:, 0], columns[:, 1:] if count > 1 else 0 * columns
    # What the curves have in common is not noise, unless there is only one.
    squares = divided_differences(grid, mixtures.T if count > 1 else mean[None]) ** 2
    degrees = np.sum(~np.isnan(squares), axis=0)
    noise = noise_variances(np.nansum(squares, axis=0), degrees)
    # Where most curves are exactly zero there is no noise, however rough the others' spikes are.
    noise *= 2 * blocks.total(_nonzeros)[positions] > count
    return Sketch(count, grid, weights, mixtures, mean, noise, int(degrees.sum()))


def _mixed(amounts: Floats, block: CompactBlock) -> Floats:
    assert isinstance(block, FullBlock | SparseBlock)
    return block.mixed(amounts[block.rows])


def _nonzeros(block: CompactBlock) -> Floats:
    if isinstance(block, SparseBlock):
        return np.bincount(block.table.indices, minlength=len(block.weights)).astype(float)
    assert isinstance(block, FullBlock)
    return np.sum(block.values != 0, axis=0, dtype=float)


def _positions(has_value: Bools) -> Ints:
    places, anchors = np.arange(len(has_value)), has_value.copy()
    anchors[[0, -1]] = True
    before = np.maximum.accumulate(np.where(anchors, places, 0))
    after = np.minimum.accumulate(np.where(anchors, places, len(places))[::-1])[::-1]
    distances = np.minimum(places - before, after - places)
    return np.flatnonzero(np.isin(distances, _DISTANCES[len(places) > _DISTANCES]))
