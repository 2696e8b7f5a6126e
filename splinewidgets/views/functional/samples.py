"""The samples of curves as lines that break where samples are missing."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import binary_dilation

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.scenes.scene import Layer, Points
from splinewidgets.scenes.thinning import RisingLines, stacked, thinned

_MAX_DOTS = 160
#: A layer keeps so many vertices for zooming in on. Longer curves keep their peaks.
_MOST_VERTICES = 3_000_000
#: A step is a gap if it is so many times the curve's usual one, and those on either side of it.
_USUAL_STEPS, _NEIGHBOURING_STEPS = 10, 4
#: A curve with no more samples is a few visits. They are marked, and always joined.
_FEW_VISITS = 12


def sampled_lines(curves: Curves, rows: Ints) -> tuple[Floats, Floats]:
    """The samples of some curves in order, a row each, with NaN in gaps and at the end."""
    columns = _MOST_VERTICES // (4 * len(rows))
    return stacked([thinned(x, y, columns) for x, y in _lines(curves, rows)])


def unsampled(curves: Curves, row: int) -> Floats:
    """The starts and stops of the stretches that a curve lacks, unless it is a few visits."""
    if not _FEW_VISITS < curves.n_samples[row] < len(curves.grid):
        return np.empty((2, 0))
    positions = curves.take([row]).store.samples()[1]
    t, gaps = curves.grid[positions], _gaps(curves.grid, positions)
    starts, stops = (
        np.append(t[gaps], [curves.grid[0], t[-1]]),
        np.append(t[gaps + 1], [t[0], curves.grid[-1]]),
    )
    # A single step is bridged as well as any other.
    return np.array([starts, stops])[:, stops - starts > 2.5 * np.median(np.diff(t))]


def needs_markers(y: Floats) -> bool:
    """Whether lines alone would hide where the samples are."""
    drawn = np.pad(np.isfinite(y), [(0, 0), (1, 1)])
    lone = drawn[:, 1:-1] & ~drawn[:, :-2] & ~drawn[:, 2:]
    return bool(np.median(drawn.sum(axis=1)) < _FEW_VISITS or lone.sum() > 0.05 * drawn.sum())


def samples_layer(x: Floats, y: Floats) -> Layer:
    """One curve's samples: dots if they can be told apart, or else a line."""
    if len(x) <= _MAX_DOTS:
        size = 6.5 if len(x) <= _FEW_VISITS else 4.5
        return Points(x, y, role="data", size=size, label="Data")
    return RisingLines(x, y, role="data", width=1.3, label="Data")


def _lines(curves: Curves, rows: Ints) -> Iterator[tuple[Floats, Floats]]:
    if curves.store.zeros:
        for row in rows:
            y = curves.take([row]).store.dense()[0]
            kept = binary_dilation(y != 0)  # A run of zeros needs only its ends.
            kept[[0, -1]] = True
            yield curves.grid[kept], y[kept]
        return
    owners, positions, values = curves.take(rows).store.samples()
    cuts = np.searchsorted(owners, np.arange(1, len(rows)))
    for places, y in zip(np.split(positions, cuts), np.split(values, cuts), strict=True):
        breaks = _gaps(curves.grid, places) + 1
        yield np.insert(curves.grid[places], breaks, np.nan), np.insert(y, breaks, np.nan)


def _gaps(grid: Floats, positions: Ints) -> Ints:
    """The samples after which a curve skips points that it would usually have."""
    if len(positions) < 2:
        return np.arange(0)
    skips, steps = np.diff(positions) > 1, np.diff(grid[positions])
    follows_grid = skips.mean() <= 0.5 or len(positions) > 0.6 * len(grid)
    beside = np.maximum(np.append(steps[1:], 0), np.append(0, steps[:-1]))
    wide = (steps > _USUAL_STEPS * np.median(steps)) & (steps > _NEIGHBOURING_STEPS * beside)
    return np.flatnonzero((skips & follows_grid) | (wide & (len(positions) > _FEW_VISITS)))
