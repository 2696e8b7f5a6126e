"""The samples of curves as lines that break where samples are missing."""

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.scenes.scene import Layer, Lines, Points

_MAX_DOTS = 160
#: A longer curve is drawn by the extremes in each of so many runs of samples, which keeps peaks.
_RUNS = 600
#: A step is a gap if it is so many times the curve's usual one, and those on either side of it.
_USUAL_STEPS, _NEIGHBOURING_STEPS = 10, 4
#: A curve with no more samples is a few visits. They are marked, and always joined.
_FEW_VISITS = 12


def sampled_lines(curves: Curves, rows: Ints) -> tuple[Floats, Floats]:
    """The samples of some curves in order, a row each, with NaN in gaps and at the end."""
    owners, positions, values = curves.take(rows).store.samples()
    cuts = np.searchsorted(owners, np.arange(1, len(rows)))
    lines = [
        thinned(curves.grid[places], y, _gaps(curves.grid, places))
        for places, y in zip(np.split(positions, cuts), np.split(values, cuts), strict=True)
    ]
    padded = np.full((2, len(rows), max(len(x) for x, _ in lines)), np.nan)
    for index, line in enumerate(lines):
        padded[:, index, : len(line[0])] = line
    return padded[0], padded[1]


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
    return Lines(x, y, role="data", width=1.3, label="Data")


def thinned(x: Floats, y: Floats, gaps: Ints | None = None) -> tuple[Floats, Floats]:
    """As many vertices as can be seen, with NaN after each of the samples `gaps`."""
    kept, gaps = np.arange(len(x)), np.arange(0) if gaps is None else gaps
    if len(x) > 2 * _RUNS:
        size = -(-len(x) // _RUNS)
        runs = np.pad(y, (0, -len(y) % size), mode="edge").reshape(-1, size)
        extremes = np.array([runs.argmin(axis=1), runs.argmax(axis=1)]) + kept[::size]
        gaps = gaps[x[gaps + 1] - x[gaps] > (x[-1] - x[0]) / _RUNS]
        kept = np.union1d(extremes, [0, len(x) - 1, *gaps, *(gaps + 1)])
    breaks = np.searchsorted(kept, gaps) + 1
    return np.insert(x[kept], breaks, np.nan), np.insert(y[kept], breaks, np.nan)


def _gaps(grid: Floats, positions: Ints) -> Ints:
    """The samples after which a curve skips points that it would usually have."""
    if len(positions) < 2:
        return np.arange(0)
    skips, steps = np.diff(positions) > 1, np.diff(grid[positions])
    follows_grid = skips.mean() <= 0.5 or len(positions) > 0.6 * len(grid)
    beside = np.maximum(np.append(steps[1:], 0), np.append(0, steps[:-1]))
    wide = (steps > _USUAL_STEPS * np.median(steps)) & (steps > _NEIGHBOURING_STEPS * beside)
    return np.flatnonzero((skips & follows_grid) | (wide & (len(positions) > _FEW_VISITS)))
