"""Points with a coordinate per margin, and the naming of margins."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.tables import as_array, column, is_table, with_text_headers


def read_points(
    x: Any, axes: Sequence[Axis], *, by_name: bool = False
) -> tuple[Floats, tuple[int, ...]]:
    """Points as a (points, margins) array of numbers, and the shape that results should take.

    A table gives its columns by the axes' names. It gives them by position only if it or the
    axes have no names of their own; `by_name` says that names such as "x" are the user's.
    """
    if is_table(x):
        frame, names = with_text_headers(x), [axis.name for axis in axes]
        is_unnamed = list(frame.columns) == [str(place) for place in range(len(axes))] or (
            not by_name and all(re.fullmatch(r"x\d*", name) for name in names)
        )
        is_named = any(name in frame.columns or name in frame.index.names for name in names)
        if is_unnamed and not is_named and frame.shape[1] == len(axes):
            columns = [cells for _, cells in frame.items()]
        else:
            columns = [column(frame, name) for name in names]
        numbers = [axis.to_numbers(cells) for axis, cells in zip(axes, columns, strict=True)]
        return np.column_stack(numbers), (len(frame),)
    if len(axes) == 1:
        values = axes[0].to_numbers(x)
        is_one_column = values.ndim == 2 and values.shape[1] == 1
        return values.reshape(-1, 1), values.shape[:1] if is_one_column else values.shape
    array = as_array(x, "x")
    if array.ndim == 0 or array.shape[-1] != len(axes):
        raise ValueError(
            f"x must have shape (points, {len(axes)}), a column per margin, not {array.shape}"
        )
    numbers = [axis.to_numbers(array[..., margin].ravel()) for margin, axis in enumerate(axes)]
    return np.column_stack(numbers), array.shape[:-1]


def margin_index(margin: object, axes: Sequence[Axis]) -> int:
    """The position of a margin given by position or by name."""
    if isinstance(margin, str):
        names = [axis.name for axis in axes]
        return names.index(one_of(margin, "margin", names))
    return whole_number(margin, "margin", most=len(axes) - 1)


def per_margin(value: Any, count: int, name: str) -> list[Any]:
    """An option for each margin, from one value for all or a list of `count`."""
    if not isinstance(value, list | tuple | np.ndarray) or getattr(value, "ndim", 1) == 0:
        return [value] * count
    if len(value) != count:
        raise ValueError(f"{name} has {len(value)} entries, but the model has {count} margin(s)")
    return list(value)


def lists_per_margin(value: Any, count: int, name: str) -> list[Any]:
    """A list of values for each margin. One margin's list needs no list around it."""
    if value is None or (isinstance(value, list | tuple) and not value):
        return [()] * count
    nested = isinstance(value, list | tuple | np.ndarray) and all(
        np.ndim(entry) > 0 for entry in (value if getattr(value, "ndim", 1) else [0])
    )
    if count == 1 and not (nested and len(value) == 1):
        return [value]
    if not nested:
        raise ValueError(f"{name} must hold a list of values for each of the {count} margins")
    return per_margin(value, count, name)
