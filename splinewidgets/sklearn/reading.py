"""Users' containers, read by the input layer into what scikit-learn validates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from splinewidgets.engine.inputs.arguments import shown_column
from splinewidgets.engine.inputs.axis import Axis, read_coordinate
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.inputs.tables import as_array, as_frame, is_column, is_table


def as_numbers(values: Any, name: str) -> Any:
    """Floats with NaN for what is missing. A table keeps its headers."""
    if (frame := _cells(values, name)) is not None:
        return pd.DataFrame(read_numbers(frame, name), columns=frame.columns)
    is_read = is_column(values) or np.ma.isMaskedArray(values)
    return read_numbers(values, name) if is_read else values


def as_coordinates(X: Any, axes: Sequence[Axis] = ()) -> tuple[Any, list[Axis]]:
    """As `as_numbers`, with dates and durations too, and the columns' axes if any may be times.

    New rows are put on the `axes` of the fitted ones.
    """
    if (frame := _cells(X, "X")) is None:
        if not any(axis.is_time for axis in axes) or np.ndim(X) != 2:
            return as_numbers(X, "X"), []
        frame = pd.DataFrame(X)
    numbers, found = np.empty(frame.shape), []
    for place, (name, cells) in enumerate(frame.items()):
        if len(axes) == frame.shape[1]:
            numbers[:, place] = axes[place].to_numbers(cells, shown_column(name))
        else:
            numbers[:, place], axis = read_coordinate(cells, shown_column(name))
            found.append(axis)
    return pd.DataFrame(numbers, columns=frame.columns), found


def _cells(values: Any, name: str) -> pd.DataFrame | None:
    """A table, or a matrix of text or times. All else is for scikit-learn to accept or refuse."""
    if issparse(values):
        return None
    if is_table(values):
        return as_frame(values)
    if (array := as_array(values, name)).ndim != 2:
        return None
    is_cells = array.dtype.kind == "O" and all(map(pd.api.types.is_scalar, array.flat))
    return pd.DataFrame(array) if is_cells or array.dtype.kind in "mMU" else None
