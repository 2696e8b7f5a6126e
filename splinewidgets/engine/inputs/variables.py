"""From a regression's arguments, which are column names or arrays, to named columns."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.inputs.tables import (
    as_array,
    as_frame,
    as_series,
    check_aligned,
    check_lengths,
    column,
    is_column,
    is_table,
    name_of,
)

_MANY_COLUMNS = ("x", "covariates", "smooths")


@dataclass(frozen=True)
class Arguments:
    """How the variables were passed, so that exported code can pass them the same way.

    `columns` maps an argument to its column name in `data`, or to a list of names. `arrays` lists
    the arguments that were passed as values.
    """

    columns: Mapping[str, Any]
    arrays: tuple[str, ...]


def find_variables(
    given: Mapping[str, Any], data: Any
) -> tuple[dict[str, list[tuple[str, pd.Series]]], Arguments]:
    """The (name, column) pairs behind each argument that is not None."""
    frame = None if data is None else as_frame(data)
    for role in ("x", "y"):
        if given[role] is None:
            raise TypeError(f"{role} is missing; pass values, or a column name with data=")
    given = {role: value for role, value in given.items() if value is not None}
    variables: dict[str, list[tuple[str, pd.Series]]] = {}
    by_name = {}
    for role in sorted(given, key=lambda role: role != "y"):
        names = _column_names(given[role], frame)
        if names is None:
            n_rows = len(variables["y"][0][1]) if "y" in variables else 0
            variables[role] = named_columns(given[role], role, n_rows)
        elif frame is None:
            raise TypeError(f"{role} is the name {shown(names[0])}, so pass its table as data=")
        else:
            variables[role] = [(str(name), column(frame, name)) for name in names]
            by_name[role] = names if isinstance(given[role], list | tuple | pd.Index) else names[0]
        _check_names(role, [name for name, _ in variables[role]])
    everything = [pair for pairs in variables.values() for pair in pairs]
    check_lengths({name: len(series) for name, series in everything})
    check_aligned(_with_own_index(given, data if by_name else None))
    return variables, Arguments(by_name, tuple(role for role in given if role not in by_name))


def named_columns(values: Any, role: str, n_rows: int) -> list[tuple[str, pd.Series]]:
    """Values as columns, named after their table or else after their role."""
    if role not in _MANY_COLUMNS or is_column(values):
        series = as_series(values, role)
        return [(name_of(series, role), series)]
    if is_table(values):
        return [(str(name), series) for name, series in as_frame(values).items()]
    if _is_list_of_columns(values, n_rows):
        parts = list(values)
    else:
        array = as_array(values, role)
        parts = list(array.T) if array.ndim == 2 else [array]
    stem = role.removesuffix("s")
    names = [stem] if len(parts) == 1 else [f"{stem}{i}" for i in range(1, len(parts) + 1)]
    return [
        (name_of(part, name), as_series(part, name))
        for part, name in zip(parts, names, strict=True)
    ]


def _is_list_of_columns(values: Any, n_rows: int) -> bool:
    if not isinstance(values, list | tuple):
        return False
    if all(map(is_column, values)):
        return True
    return len(values) != n_rows and all(np.shape(part) == (n_rows,) for part in values)


def _column_names(value: Any, frame: pd.DataFrame | None) -> list[Any] | None:
    """The names that `value` spells, or None if it holds data."""
    if isinstance(value, str) or (frame is not None and isinstance(value, int | float | np.number)):
        return [value]
    if frame is None or not isinstance(value, list | tuple | pd.Index) or not len(value):
        return None
    if len(value) == len(frame):
        is_names = all(isinstance(name, str) and name in frame.columns for name in value)
    else:
        is_names = all(
            isinstance(name, str) or (isinstance(name, Hashable) and name in frame.columns)
            for name in value
        )
    return list(value) if is_names else None


def _check_names(role: str, names: list[str]) -> None:
    if role not in _MANY_COLUMNS and len(names) != 1:
        raise ValueError(f"{role} must be one column, not {len(names)}")
    if role == "x" and not names:
        raise ValueError("x is empty: it has no rows or no columns")
    repeated = [name for name in names if names.count(name) > 1]
    if repeated:
        raise ValueError(f"{role} has two columns called {shown(repeated[0])}")


def _with_own_index(given: Mapping[str, Any], data: Any) -> list[tuple[str, object]]:
    """The arguments as the user holds them, since an array has no index to disagree with."""
    return [
        (role, item)
        for role, value in {"data": data, **given}.items()
        for item in (value if isinstance(value, list | tuple) else [value])
        if isinstance(item, pd.Series | pd.DataFrame)
    ]
