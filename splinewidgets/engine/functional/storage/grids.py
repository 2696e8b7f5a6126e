"""Curves on grids of their own: the union of the grids, and sums along it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.functional.storage.blocks import Block, ratio

#: Coordinates differ by rounding if they are this share of a step apart, or as near as float32
#: can tell; provided that all other points stand well apart, which times drawn at random do not.
_ROUNDING, _APART = 2e-3, 20


def union_of_grids(owners: Ints, numbers: Floats) -> tuple[Floats, Ints]:
    """The ascending grid, and each sample's place in it. Rounded copies of a point are one."""
    grid, positions, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    order = np.lexsort((positions, owners))
    steps = np.diff(numbers[order])[np.diff(owners[order]) == 0]
    if not len(steps):
        return grid, positions
    gaps, single = np.diff(grid), np.finfo(np.float32).eps * np.abs(grid[1:])
    close = gaps <= np.clip(single, _ROUNDING * steps.min(), steps.min() / _APART)
    if not close.any() or close.all():
        return grid, positions
    points = np.append(0, np.cumsum(~close))
    widest = np.bincount(points[1:], gaps * close).max()
    if gaps[~close].min() < max(_APART * widest, steps.min() / _APART):
        return grid, positions
    # Of each point's copies keep one with all its digits, and then the commonest.
    with np.errstate(over="ignore"):
        ranked = np.lexsort((-counts, grid.astype(np.float32) == grid, points))
    return grid[ranked[np.append(True, ~close)]], points[positions]


def strays(counts: Ints | Floats) -> Bools:
    """The points that few curves sample, though many sample points close by on both sides.

    `counts` holds the number of samples at each point of the grid.
    """
    windows = sliding_window_view(np.pad(counts, 2, mode="reflect"), 5)
    beside = np.minimum(windows[:, :2].max(axis=1), windows[:, 3:].max(axis=1))
    return (counts > 0) & (4 * counts <= beside)


def is_shared(counts: Ints | Floats, n_curves: int) -> bool:
    """Whether most sampled points are sampled by most curves, and hardly any is a stray."""
    counts = counts[counts > 0]
    return bool(
        len(counts) and np.mean(2 * counts > n_curves) > 0.5 and strays(counts).mean() < 0.1
    )


def joined_sums(grid: Floats, block: Block) -> Floats:
    """At each point, the sum and the number of the curves that reach it.

    A curve is the line through each two neighbouring samples, and goes on for half a step.
    """
    samples, t = block.ragged(), grid - grid[0]
    x, y, joined = t[samples.positions], samples.values, np.diff(samples.owners, append=-1) == 0
    widths = np.diff(x, append=0) * joined
    slopes = ratio(np.diff(y, append=0), widths)
    first, last = ~np.roll(joined, 1), ~np.roll(joined, -1)
    starts = t.searchsorted(x - first * widths / 2)
    stops = np.where(
        last, t.searchsorted(x + 1.5 * widths, "right"), np.roll(samples.positions, -1)
    )
    stops = np.where(joined, stops, np.where(first, starts + 1, starts))

    def running(values: Floats) -> Floats:
        changes = np.bincount(starts, values, len(t) + 1) - np.bincount(stops, values, len(t) + 1)
        return np.cumsum(changes[:-1])

    return np.array([running(y - slopes * x) + running(slopes) * t, running(np.ones(len(x)))])
