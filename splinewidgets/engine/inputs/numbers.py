"""Numbers of any dtype and shape, as float64 with NaN for what is missing."""

from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import shown, shown_column
from splinewidgets.engine.inputs.tables import as_array, as_frame, is_table

# Sums of squares must not overflow.
_LARGEST = 1e140


def read_numbers(values: Any, name: str) -> Floats:
    """A float64 copy of `values`. Infinity, dates and text that spells no number are refused."""
    if is_table(values):
        frame = as_frame(values)
        if not all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in frame.dtypes):
            columns = [read_numbers(cells, shown_column(key)) for key, cells in frame.items()]
            return np.column_stack(columns)
        values = frame
    array = as_array(values, name)
    if array.dtype.kind in "biuf":
        numbers = np.array(array, dtype=np.float64, order="C")
    elif array.dtype.kind in "OUST":
        cells = array.astype(object).ravel()
        numbers = np.full(cells.shape, np.nan)
        present = np.flatnonzero(~pd.isna(cells)).tolist()
        numbers[present] = [_to_float(cells[position], position, name) for position in present]
        numbers = numbers.reshape(array.shape)
    else:
        raise TypeError(f"{name} must hold real numbers, not {array.dtype} values")
    if max(map(abs, extremes(numbers)), default=0.0) > _LARGEST:
        position = int(np.argmax(np.abs(numbers) > _LARGEST))
        size = "infinite" if np.isinf(numbers.flat[position]) else f"beyond {_LARGEST:g}"
        raise ValueError(
            f"{name} is {size} at position {position}; "
            "correct the value, or set it to NaN to mark it missing"
        )
    return numbers


def extremes(numbers: Floats) -> Floats:
    """The least and the greatest of the numbers that are not missing, or an empty array."""
    ends = np.array([pick.reduce(numbers, None, initial=np.nan) for pick in (np.fmin, np.fmax)])
    return ends[~np.isnan(ends)]


def _to_float(cell: Any, position: int, name: str) -> float:
    if isinstance(cell, str) and not cell.strip():
        return np.nan
    try:
        # float() would read numpy's dates and complex numbers as something they are not.
        if not isinstance(cell, np.datetime64 | np.timedelta64 | np.complexfloating):
            return float(cell)
    except (TypeError, ValueError, OverflowError):
        pass
    message = f"{name} holds {shown(cell)} at position {position}, which is not a number"
    if isinstance(cell, str):
        message += (
            ". Correct it, or read the file with pandas' decimal=, thousands= or na_values=; "
            "convert dates with pandas.to_datetime(..., format=...)"
        )
    raise ValueError(message)
