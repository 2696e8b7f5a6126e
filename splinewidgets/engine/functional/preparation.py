"""The steps that prepare spectra. Each treats a curve by itself, so no fold learns from another."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.interpolate import PchipInterpolator

from splinewidgets.engine.arrays import Floats, frozen
from splinewidgets.engine.functional.storage.blocks import batches
from splinewidgets.engine.functional.storage.store import Store, is_out_of_core
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, MAX_FILLED_CELLS, within_limit

#: The name of a method of `Curves`, and then its arguments as numbers.
Step = tuple[Any, ...]

#: A baseline has so many knots along the shortest wave that it follows.
_KNOTS_PER_WAVE = 16
#: Steps of a grid that differ by less than this share are even.
_EVEN = 1e-6


def prepared(store: Store, step: Step) -> Store:
    """The curves after one step. A sample for which it has no result goes missing."""
    name, *arguments = step
    if name == "crop":
        return _cropped(store, *arguments)

    def treat(t: Floats, values: Floats) -> Floats:
        return _TREATMENTS[name](t, values, *arguments)

    count, cells = len(store.rows), len(store.rows) * len(store.grid)
    table: Any
    if store.is_listed:
        table = _one_by_one(store, treat)
    elif store.zeros and name == "derivative":  # Zeros stay zeros, away from the peaks.
        parts = (store.take(rows) for rows in batches(np.arange(count), len(store.grid)))
        table = sparse.vstack([sparse.csr_array(treat(p.grid, p.dense())) for p in parts], "csr")
        return Store(table, np.arange(count), store.grid, slice(None), zeros=True)
    else:
        most = MAX_FILLED_CELLS if store.zeros else MAX_DENSE_CELLS
        within_limit(cells, most, f"values for {name}() to hold in memory", "crop the curves first")
        table = np.array(store.dense())
        whole = ~np.isnan(table).any(axis=1)
        for rows in batches(np.flatnonzero(whole), len(store.grid)):
            table[rows] = treat(store.grid, table[rows])
        for row in np.flatnonzero(~whole):
            if (seen := ~np.isnan(table[row])).any():
                table[row, seen] = treat(store.grid[seen], table[row, seen][None])[0]
        frozen(table)
    return Store(table, np.arange(count), store.grid, slice(None))


def steps_text(steps: Sequence[Step], axis: Axis) -> str:
    """The steps in words."""
    words: dict[str, Callable[..., str]] = {
        "crop": lambda low, high: f"cropped from {axis.format(low)} to {axis.format(high)}",
        "snv": lambda: "SNV",
        "without_baseline": lambda _: "baseline removed",
        "derivative": lambda order, _: f"{'first' if order == 1 else 'second'} derivative",
    }
    return ", ".join(words[name](*arguments) for name, *arguments in steps)


def name_after(step: Step, name: str) -> str:
    """What plots call the values after a step."""
    if step[0] == "derivative":
        return name + "′″"[step[1] - 1]
    return f"{name} (SNV)" if step[0] == "snv" else name


def _cropped(store: Store, low: float, high: float) -> Store:
    kept = slice(store.grid.searchsorted(low), store.grid.searchsorted(high, "right"))
    shift = store.shift[kept] if isinstance(store.shift, np.ndarray) else store.shift
    store = replace(store, grid=store.grid[kept], shift=shift)
    columns = kept if isinstance(store.columns, slice) else store.columns[kept]
    if is_out_of_core(store.table) and not isinstance(columns, slice):
        return replace(store, columns=columns)
    return replace(store, table=store.table[:, columns], columns=slice(None))


def _one_by_one(store: Store, treat: Callable[[Floats, Floats], Floats]) -> sparse.csr_array:
    owners, positions, values = store.samples()
    cuts = np.flatnonzero(np.diff(owners, prepend=-1, append=-1))
    for start, stop in pairwise(cuts):
        values[start:stop] = treat(store.grid[positions[start:stop]], values[None, start:stop])[0]
    kept, shape = ~np.isnan(values), (len(store.rows), len(store.grid))
    starts = np.searchsorted(owners[kept], np.arange(shape[0] + 1))
    return sparse.csr_array((values[kept], positions[kept], starts), shape=shape)


def _snv(t: Floats, values: Floats) -> Floats:
    """The standard normal variate (Barnes, Dhanoa and Lister). A flat curve has none."""
    deviations = values - values.mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.vecdot(deviations, deviations) / max(len(t) - 1, 1))
    return deviations / np.where(np.ptp(values, axis=1), spreads, np.nan)[:, None]


def _without_baseline(t: Floats, values: Floats, width: float) -> Floats:
    """Asymmetrically reweighted penalised least squares (arPLS; Baek and others), on a spline."""
    from pybaselines import Baseline  # It takes a while to import, and few programs need it.
    from pybaselines.utils import ParameterWarning

    if len(t) < 3:
        return np.full(values.shape, np.nan)
    count = round(_KNOTS_PER_WAVE / width)
    # This penalty halves a wave of that width, whatever the number of samples.
    options = {"lam": len(t) / count * (count * width / (2 * np.pi)) ** 4, "num_knots": count + 1}
    fitter, peaks = Baseline(t - t[0]), values - values.min(axis=1, keepdims=True)
    with warnings.catch_warnings():
        # Without noise, arPLS stops once no sample is left below the baseline, and warns of it.
        warnings.simplefilter("ignore", ParameterWarning)
        for curve in peaks:
            if size := curve.max():
                curve -= size * fitter.pspline_arpls(curve / size, **options)[0]
    return peaks


def _derivative(t: Floats, values: Floats, order: int, window: int) -> Floats:
    """Savitzky and Golay's, from quadratics. It starts afresh after a gap wider than its window."""
    from scipy.signal import savgol_filter  # As slow to import.

    found, steps = np.full(values.shape, np.nan), np.diff(t)
    gaps = np.flatnonzero(steps > window * np.median(steps if len(steps) else 0)) + 1
    for start, stop in pairwise([0, *gaps, len(t)]):
        if (count := stop - start) < 3:
            continue
        own, piece = t[start:stop], values[:, start:stop]
        even, step = np.linspace(own[0], own[-1], count, retstep=True)
        if is_uneven := np.abs(own - even).max() > _EVEN * step:
            piece = PchipInterpolator(own, piece, axis=1)(even)
        piece = savgol_filter(piece, min(window, count - 1 + count % 2), 2, order, step)
        found[:, start:stop] = PchipInterpolator(even, piece, axis=1)(own) if is_uneven else piece
    return found


_TREATMENTS: dict[str, Callable[..., Floats]] = {
    "snv": _snv,
    "without_baseline": _without_baseline,
    "derivative": _derivative,
}
