"""Numbers of any dtype and shape, as float64 with NaN for what is missing."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import shown, shown_column
from splinewidgets.engine.inputs.causes import number_advice
from splinewidgets.engine.inputs.tables import EXACT_INTEGERS, as_array, as_frame, is_table

# Sums of squares must not overflow.
LARGEST = 1e140
# float() reads the digits of every script, but only ASCII signs.
_SIGNS = str.maketrans("−－．", "--.")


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
        numbers[present] = [_to_float(cells, position, name) for position in present]
        numbers = numbers.reshape(array.shape)
    else:
        raise TypeError(f"{name} must hold real numbers, not {array.dtype} values")
    ends = extremes(numbers)
    size = max(map(abs, ends), default=0.0)
    if size > LARGEST:
        position = int(np.argmax(np.abs(numbers) > LARGEST))
        raise ValueError(too_large(name, numbers.flat[position], f"at position {position}"))
    if size >= EXACT_INTEGERS and array.dtype.kind in "iuO":
        _refuse_rounded(array.ravel(), name)
    return numbers


def too_large(name: str, number: float, where: str) -> str:
    """The message about a number beyond `LARGEST`."""
    size = "infinite" if np.isinf(number) else f"beyond {LARGEST:g}"
    return f"{name} is {size} {where}; correct the value, or set it to NaN to mark it missing"


def _refuse_rounded(cells: np.ndarray, name: str) -> None:
    """Refuse integers that differ by too little for floats of their size to tell."""
    whole = [int(cell) for cell in cells.tolist() if isinstance(cell, Integral)]
    error = max((abs(int(float(each)) - each) for each in whole), default=0)
    if error and 0 < max(whole) - min(whole) < 1e9 * error:
        raise ValueError(
            f"{name} holds whole numbers such as {whole[0]}, whose last digits floats cannot keep. "
            "Subtract an origin first or, if they are times, pass them as dates"
        )


def extremes(numbers: Floats) -> Floats:
    """The least and the greatest of the numbers that are not missing, or an empty array."""
    ends = np.array([pick.reduce(numbers, None, initial=np.nan) for pick in (np.fmin, np.fmax)])
    return ends[~np.isnan(ends)]


def _to_float(cells: np.ndarray, position: int, name: str) -> float:
    cell = cells[position]
    if isinstance(cell, str) and not cell.strip():
        return np.nan
    try:
        # float() would read numpy's dates and complex numbers as something they are not.
        if not isinstance(cell, np.datetime64 | np.timedelta64 | np.complexfloating):
            return float(cell.translate(_SIGNS) if isinstance(cell, str) else cell)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(
        f"{name} holds {shown(cell)} at position {position}, which is not a number"
        f"{number_advice(cell, name, cells)}"
    )
