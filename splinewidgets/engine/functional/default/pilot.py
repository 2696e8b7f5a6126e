"""A sample of the curves as a full table: their mean, their differences, and the white noise."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, special
from scipy.interpolate import PchipInterpolator

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.bases.bspline import even_knots
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.storage.blocks import spacing_weights
from splinewidgets.engine.functional.storage.grids import is_shared, strays
from splinewidgets.engine.subjects import some_rows

#: Of more curves than hold this many samples, a fixed random draw makes the pilot.
_MOST_SAMPLES, _FEWEST_CURVES = 2**21, 50
#: On a grid of its own, a curve needs so many samples to be read between them.
_DENSE = 40
#: Differences of this order leave little of a smooth curve, and all of the noise.
_ORDER = 4
#: A narrow peak is not noise, so the noise is a running median over so many points.
_WINDOW = 15


@dataclass(frozen=True, eq=False)
class Pilot:
    """`deviations` from the `mean`, a row for each of `rows`, filled in where not `sampled`."""

    rows: Ints
    grid: Floats
    mean: Floats
    deviations: Floats
    #: None if the curves have grids of their own, and every value is interpolated.
    sampled: Bools | None
    #: The variance of the noise at each point.
    noise: Floats
    #: From how many differences it was estimated.
    n_differences: int
    #: How many times more of the noise looks smooth, because of what was filled in.
    blur: float

    @property
    def weights(self) -> Floats:
        return spacing_weights(self.grid)

    @property
    def variation(self) -> float:
        """The variance between curves, noise aside, averaged over the grid."""
        variances = np.square(self.deviations).sum(axis=0) / max(len(self.rows) - 1, 1)
        return max(float((variances - self.noise / self.blur**0.5) @ self.weights), 0.0)


_pilots: WeakKeyDictionary[Curves, Pilot | None] = WeakKeyDictionary()


def pilot_of(curves: Curves) -> Pilot | None:
    """The pilot, made once; or None for sparse curves, which no table can stand for."""
    if curves not in _pilots:
        _pilots[curves] = _pilot(curves)
    return _pilots[curves]


def _pilot(curves: Curves) -> Pilot | None:
    rows = some_rows(len(curves), max(int(_MOST_SAMPLES / curves.store.row_size), _FEWEST_CURVES))
    owners, positions, values = curves.take(rows).store.samples()
    sizes, counts = np.bincount(owners, minlength=len(rows)), np.bincount(positions)
    rows, owners = rows[sizes > 0], (np.cumsum(sizes > 0) - 1)[owners]
    if np.count_nonzero(counts) < 2:
        return None
    if is_shared(counts, len(rows)):
        table = np.full((len(rows), len(counts)), np.nan)
        table[owners, positions] = values
        common = np.flatnonzero(counts)[~strays(counts[counts > 0])]
        kept = ~np.isnan(table[:, common]).all(axis=1)
        return _on_shared_grid(rows[kept], curves.grid[common], table[np.ix_(kept, common)])
    if np.median(sizes) < _DENSE:
        return None
    cuts = np.flatnonzero(np.diff(owners)) + 1
    return _on_own_grids(rows, np.split(curves.grid[positions], cuts), np.split(values, cuts))


def _on_shared_grid(rows: Ints, grid: Floats, table: Floats) -> Pilot:
    sampled = ~np.isnan(table)
    differences = np.ma.masked_invalid(divided_differences(grid, table))
    degrees = differences.count(axis=0)
    if (
        3 * (degrees - 1).clip(0).sum() > degrees.sum()
    ):  # What the curves have in common is not noise.
        differences, degrees = differences - differences.mean(axis=0), (degrees - 1).clip(0)
    noise = noise_variances(np.square(differences.filled(0)).sum(axis=0), degrees)
    blur = float(sampled.mean() ** -2)
    return Pilot(rows, grid, *_centred(grid, table), sampled, noise, int(degrees.sum()), blur)


def _on_own_grids(rows: Ints, grids: list[Floats], curves: list[Floats]) -> Pilot:
    every = np.concatenate(grids)
    # The very ends are left out, since only one curve reaches each.
    grid = np.unique(np.quantile(every, even_knots((0, 1), int(np.median(list(map(len, grids)))))))
    table = np.full((len(rows), len(grid)), np.nan)
    for row, (t, values) in enumerate(zip(grids, curves, strict=True)):
        table[row, min(grid.searchsorted(t[0]), len(grid) - 1)] = values[0]
        table[row, max(grid.searchsorted(t[-1], "right") - 1, 0)] = values[-1]
        if len(t) > 1:
            inside = (grid >= t[0]) & (grid <= t[-1])
            table[row, inside] = PchipInterpolator(t, values)(grid[inside])
    squares = np.concatenate(
        [divided_differences(*each) ** 2 for each in zip(grids, curves, strict=True)]
    )
    held, known = ~np.isnan(table).all(axis=0), ~np.isnan(squares)
    grid, table = grid[held], table[:, held]
    places = grid.searchsorted(every[known]).clip(max=len(grid) - 1)
    counts = np.bincount(places, minlength=len(grid))
    noise = noise_variances(np.bincount(places, squares[known], len(grid)).astype(float), counts)
    return Pilot(rows, grid, *_centred(grid, table), None, noise, int(known.sum()), 2.0)


def _centred(grid: Floats, table: Floats) -> tuple[Floats, Floats]:
    """The mean, and the deviations from it, which carry on across each curve's gaps."""
    gaps = np.isnan(table)
    if not gaps.any():
        return (mean := table.mean(axis=0)), table - mean
    # The plain mean steps where curves of another level drop out, so allow for each one's level.
    mean = np.nanmean(table, axis=0)
    for _ in range(2):
        mean = np.nanmean(table - np.nanmean(table - mean, axis=1, keepdims=True), axis=0)
    deviations = table - mean
    # What steps remain are shared out a little more each time that the gaps are filled.
    for _ in range(4):
        for row in np.flatnonzero(gaps.any(axis=1)):
            gap, values = gaps[row], deviations[row]
            values[gap] = np.interp(grid[gap], grid[~gap], values[~gap])
        shift = deviations.mean(axis=0)
        mean, deviations = mean + shift, deviations - shift
    return mean, deviations


def divided_differences(grid: Floats, values: Floats) -> Floats:
    """Divided differences about each point, scaled to have the variance of the noise."""
    found = np.full(values.shape, np.nan)
    if len(grid) <= _ORDER:
        return found
    windows = sliding_window_view(grid, _ORDER + 1)
    apart = (windows[:, :, None] - windows[:, None]) / np.ptp(windows, axis=1)[:, None, None]
    weights = 1 / (apart + np.eye(_ORDER + 1)).prod(axis=2)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    differences = np.einsum("...ij,ij->...i", sliding_window_view(values, _ORDER + 1, -1), weights)
    found[..., _ORDER // 2 : -_ORDER // 2] = differences
    return found


def noise_variances(sums: Floats, degrees: Ints) -> Floats:
    """The variance at each point, from sums of squared differences and their degrees of freedom."""
    if not len(known := np.flatnonzero(degrees)):
        return np.zeros(len(degrees))
    # Each is scaled so that its median, and not its mean, is the variance.
    variances = sums[known] / special.chdtri(degrees[known], 0.5)
    window = min(max(_WINDOW, int(200 / np.median(degrees[known]))), len(known)) | 1
    medians = ndimage.median_filter(variances, window, mode="mirror")
    return np.interp(np.arange(len(degrees)), known, medians)
