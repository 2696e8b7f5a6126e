"""Users' arrays as a store of curves."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from splinewidgets.engine.arrays import Floats, Ints, frozen
from splinewidgets.engine.functional.curve_index import CurveIndex
from splinewidgets.engine.functional.storage.grids import union_of_grids
from splinewidgets.engine.functional.storage.store import Store, is_out_of_core
from splinewidgets.engine.inputs.axis import Axis, read_coordinate
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.inputs.tables import as_array, as_series, is_table


class Sampled(NamedTuple):
    """Stored curves, their axis, and the grid in the order the user gave it."""

    store: Store
    axis: Axis
    t_values: Floats


def has_grid_per_curve(t: Any) -> bool:
    """Whether `t` holds a list of coordinates for each curve."""
    if len(shape := getattr(t, "shape", ())) > 1:
        return shape[1:] != (1,)
    is_list = isinstance(t, list | tuple | np.ndarray | pd.Series) and getattr(t, "ndim", 1) == 1
    return is_list and len(t) > 0 and np.ndim(next(iter(t))) > 0


def read_shared_grid(t: Any, values: Any, t_name: str) -> Sampled:
    """Curves that share one grid, in any order."""
    numbers, axis = read_coordinate(t, t_name)
    numbers = numbers.ravel() if numbers.ndim == 2 else numbers
    if numbers.ndim != 1:
        raise ValueError(f"{t_name} must list the coordinate of every sample, not one value")
    if np.isnan(numbers).any():
        position = np.isnan(numbers).argmax()
        raise ValueError(f"{t_name} is missing at position {position}; drop it with its values")
    table = _read_table(values, len(numbers), t_name)
    is_rising = (numbers[1:] > numbers[:-1]).all()
    columns = slice(None) if is_rising else np.argsort(numbers, kind="stable")
    grid = _checked_grid(numbers[columns], axis)
    if not is_rising and (repeated := grid[1:][np.diff(grid) == 0]).size:
        raise ValueError(
            f"{t_name} = {axis.format(repeated[0])} appears more than once; "
            "average the repeated samples or keep one"
        )
    if (zeros := isinstance(table, csr_array)) and not is_rising:
        table, columns = table[:, np.asarray(columns)].sorted_indices(), slice(None)
    store = Store(table, np.arange(table.shape[0]), grid, columns, zeros=zeros)
    return Sampled(store, axis, frozen(numbers))


def flatten_grids(t: Any, values: Any, t_name: str) -> tuple[int, Ints, Any, Floats]:
    """A grid per curve as the number of curves, then each sample's curve, coordinate and value."""
    grids, curves = _rows(t, t_name), _rows(values, "values")
    if len(grids) != len(curves):
        raise ValueError(
            f"{t_name} holds {len(grids):,} grids, but values holds {len(curves):,} curves; "
            "give one flat list of coordinates, or one list for each curve"
        )
    curves = [read_numbers(curve, f"Curve {row}") for row, curve in enumerate(curves)]
    grids = [as_series(grid, f"{t_name} of curve {row}") for row, grid in enumerate(grids)]
    for row, (grid, curve) in enumerate(zip(grids, curves, strict=True)):
        if curve.shape != grid.shape:
            raise ValueError(
                f"Curve {row} has {curve.size:,} values, but its {t_name} has {len(grid):,}"
            )
    owners = np.repeat(np.arange(len(curves)), [len(curve) for curve in curves])
    coordinates = pd.concat([grid for grid in grids if len(grid)] or grids, ignore_index=True)
    return len(curves), owners, coordinates, np.concatenate(curves)


def gather_samples(
    roster: CurveIndex, owners: Ints, numbers: Floats, values: Floats, axis: Axis
) -> Sampled:
    """Samples listed one by one, with none missing, on the union of their grids."""
    grid, positions = union_of_grids(owners, numbers)
    grid = _checked_grid(grid, axis)
    order = np.lexsort((positions, owners))
    repeated = (np.diff(owners[order]) == 0) & (np.diff(positions[order]) == 0)
    if repeated.any():
        sample = order[repeated.argmax()]
        raise ValueError(
            f"Curve {roster.name(owners[sample])} has more than one value at {axis.name} = "
            f"{axis.format(numbers[sample])}; average them, or give each replicate its own id"
        )
    shape = (len(roster.ids), len(grid))
    table: Any
    if len(values) == shape[0] * shape[1]:
        table = frozen(values[order].reshape(shape))
    else:
        starts = np.searchsorted(owners[order], np.arange(shape[0] + 1))
        table = csr_array((values[order], positions[order], starts), shape=shape)
    by_curve = np.argsort(owners, kind="stable")
    steps = np.diff(numbers[by_curve])[np.diff(owners[by_curve]) == 0]
    descending = len(steps) > 0 and (steps < 0).all()
    store = Store(table, np.arange(shape[0]), grid, slice(None))
    return Sampled(store, axis, grid[::-1] if descending else grid)


def _rows(table: Any, name: str) -> list[Any]:
    if is_out_of_core(table):
        raise TypeError("Memory-mapped and Dask arrays need one grid shared by all curves")
    if issparse(table):
        raise TypeError("A sparse array needs one grid shared by all curves")
    rows = as_array(table, name) if is_table(table) else table
    if not (listed := list(rows) if np.iterable(rows) else []):
        raise ValueError(f"{name} must hold a list of numbers for each curve")
    return listed


def _read_table(values: Any, n_points: int, t_name: str) -> Any:
    if hasattr(values, "dims"):  # xarray wraps an array of numpy or of Dask.
        values = getattr(values, "data", values)
    table: Any = values
    if issparse(values):
        table = _read_sparse(values)
    elif not is_out_of_core(values):
        table = frozen(read_numbers(values, "values"))
    if table.dtype.kind not in "biuf":
        raise TypeError(f"values must hold real numbers, not {table.dtype} values")
    if any(map(math.isnan, table.shape)):
        raise ValueError("The Dask array's shape is unknown; call compute_chunk_sizes() on it")
    shape = table.shape
    if len(shape) not in (1, 2) or shape[-1] != n_points:
        turn = "; transpose it" if len(shape) == 2 and shape[0] == n_points else ""
        raise ValueError(
            f"values has shape {shape}, but needs a curve per row, with a column for each of "
            f"the {n_points:,} values of {t_name}{turn}"
        )
    if 0 in shape[:-1]:
        raise ValueError("values holds no curves")
    if (
        not (is_out_of_core(table) or issparse(table))
        and table.size
        and np.isnan(table.flat[0])
        and np.isnan(table).all()
    ):
        raise ValueError("Every value is missing, so the curves have no samples")
    return table[None, :] if len(shape) == 1 else table


def _read_sparse(values: Any) -> csr_array:
    """A copy in floats, with each entry once."""
    table = csr_array(values.reshape(1, -1) if values.ndim == 1 else values)
    numbers = read_numbers(table.data, "The sparse array's data")
    if np.isnan(numbers).any():
        raise ValueError("A sparse array cannot mark missing samples with NaN; pass a dense one")
    table = csr_array((numbers, table.indices.copy(), table.indptr.copy()), shape=table.shape)
    table.sum_duplicates()
    table.eliminate_zeros()
    return table


def _checked_grid(grid: Floats, axis: Axis) -> Floats:
    if not len(grid):
        raise ValueError(f"Curves need samples at two or more values of {axis.name}")
    return frozen(grid)
