"""The three ways in which tables hold curves: wide, long, and a curve per column."""

import re
from collections.abc import Hashable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.inputs.axis import read_coordinate
from splinewidgets.engine.inputs.tables import column, misread_file

_COORDINATE_NAMES = ("t", "x", "time", "date", "wavelength", "wavenumber")
_UNNAMED = re.compile(r"(Unnamed: \d+)?")
_DECIMAL_COMMA = re.compile(r"\s*-?\d+,\d+\s*")
#: pandas renames the second of two equal headers by adding ".1".
_RENAMED_TWIN = re.compile(r"(.+)\.\d+")


def wide_columns(frame: pd.DataFrame, t: Any, names: Any, id: Hashable) -> tuple[Ints, Any]:
    """The positions of the columns that hold samples, and their coordinates."""
    headers = frame.columns
    if headers.empty:
        raise ValueError("The table has no columns")
    if isinstance(headers, pd.MultiIndex):
        raise ValueError("The table has more than one header row; keep one with droplevel")
    if len(headers) == 1 and "sep=" in (advice := misread_file([str(headers[0])])):
        raise ValueError(f"The table has only one column{advice}")
    if names is not None:
        chosen = column_positions(frame, names)
    else:
        chosen = np.flatnonzero([header != id and _is_coordinate(header) for header in headers])
        _refuse_disguised(headers.delete(chosen), headers[chosen])
    if t is not None:
        return (chosen if len(chosen) else _number_columns(frame, id, np.size(t))), t
    # Whole numbers from 0 that are not text are what pandas makes up for a table without headers.
    counted = headers.name is None and all(
        isinstance(header, Integral) and header == place
        for place, header in enumerate(headers[chosen])
    )
    if counted or not len(chosen) or not all(map(_is_coordinate, headers[chosen])):
        found = ", ".join(map(shown, headers[:4]))
        raise ValueError(
            f"The column headers ({found} …) do not say where the samples lie. Pass t=, the "
            "coordinate of each column, or use Curves.from_long or Curves.from_columns"
        )
    return chosen, pd.Series(headers[chosen])


def column_positions(frame: pd.DataFrame, names: Any) -> Ints:
    """Where the named columns are."""
    if isinstance(names, str) or not np.iterable(names):
        names = [names]
    return np.array([frame.columns.get_loc(column(frame, n).name) for n in names], dtype=np.intp)


def id_column(frame: pd.DataFrame) -> Hashable:
    """The column called id, in any case, if there is one."""
    return next((name for name in frame.columns if str(name).strip().lower() == "id"), None)


def row_ids(frame: pd.DataFrame) -> pd.Index | None:
    """The table's index, unless it only counts the rows."""
    counts = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    return None if counts else frame.index


def without_empty_rows(frame: pd.DataFrame, id: Hashable) -> pd.DataFrame:
    """A table less its blank lines. A row that has a name in the index is none."""
    is_named = not pd.api.types.is_integer_dtype(frame.index) or frame.index.name is not None
    empty = frame.isna().all(axis=1).to_numpy() & (frame.index.isna() if is_named else True)
    if not empty.any() or empty.all():
        return frame
    kept, id = frame[~empty], id_column(frame) if id is None else id
    # The blanks made whole numbers floats, which would read badly as ids.
    if id in kept.columns and kept[id].dtype == float and (kept[id] % 1 == 0).all():
        kept = kept.astype({id: int})
    return kept.reset_index(drop=True) if row_ids(frame) is None else kept


def repeated_axes(frame: pd.DataFrame, t: Hashable) -> pd.Series | None:
    """If the header `t` comes again, each column's axis: the last such header up to it."""
    twins = (_RENAMED_TWIN.fullmatch(str(header)) for header in frame.columns)
    is_axis = np.array([bool(twin and twin[1] == t) for twin in twins], dtype=bool)
    if not is_axis.any():
        return None
    axes = pd.Series(frame.columns, frame.columns).where(is_axis | (frame.columns == t))
    # An export may put each axis after its curve instead.
    return axes.bfill().ffill() if is_axis[-1] else axes.ffill().bfill()


def without_file_debris(table: pd.DataFrame) -> pd.DataFrame:
    """A table less the unnamed columns that a saved index or a trailing separator leaves."""
    debris = [
        name
        for name, values in table.items()
        if _UNNAMED.fullmatch(str(name))
        and (values.isna().all() or (values.dtype.kind in "iu" and values.is_unique))
    ]
    return table.drop(columns=debris)


def header_notes(labels: pd.DataFrame, t: Floats) -> tuple[str, ...]:
    """A warning if the headers may not be coordinates: out of order, or merely counting."""
    if 0 < (np.diff(t) > 0).sum() < len(t) - 1:
        return (
            "The columns' coordinates are out of order. If the file has no header row, read it "
            "with header=None and pass t=.",
        )
    if len(labels) > 2 and t[0] in (0, 1) and (np.diff(t) == 1).all():
        for name, values in labels.items():
            if str(name).strip().lower() in _COORDINATE_NAMES and values.is_monotonic_increasing:
                return (
                    "Each row was read as a curve. If each column is one, use "
                    f"Curves.from_columns(table, {shown(name)}).",
                )
    return ()


def constant_columns(frame: pd.DataFrame, owners: Ints, skipped: list[Hashable]) -> pd.DataFrame:
    """A row per curve of the columns that hold one value for each. Blank cells do not count."""
    groups = frame.drop(columns=skipped, errors="ignore").reset_index(drop=True).groupby(owners)
    return groups.first().loc[:, (groups.nunique() <= 1).all().to_numpy()]


def _is_coordinate(header: Hashable) -> bool:
    if isinstance(header, bool) or (isinstance(header, str) and "_" in header):
        return False
    if isinstance(header, str) and re.fullmatch(r"\s*-?\d+\.?\d*\s*", header):
        return True  # The common case, without the cost of a full reading for each of thousands.
    try:
        return bool(np.isfinite(read_coordinate([header], "header")[0]).all())
    except (TypeError, ValueError):
        return False


def _refuse_disguised(labels: pd.Index, samples: pd.Index) -> None:
    """A column of samples must not slip into the labels because its header is misspelt."""
    for header in map(str, labels):
        if _DECIMAL_COMMA.fullmatch(header):
            raise ValueError(
                f"The header {shown(header)} has a decimal comma; replace it with a point, as in "
                "frame.columns.str.replace(',', '.')"
            )
    # Among headers that are whole numbers, "410.1" is a second "410" and no coordinate.
    whole = [str(header).isdigit() for header in samples]
    strays = samples[np.logical_not(whole)] if 2 * sum(whole) > len(whole) else samples[:0]
    for header in [*map(str, labels), *(h for h in map(str, strays) if h.endswith(".1"))]:
        if (twin := _RENAMED_TWIN.fullmatch(header)) and twin[1] in samples:
            raise ValueError(
                f"The header {shown(twin[1])} appears twice (pandas renamed one {shown(header)}); "
                "average the two columns or keep one, or list the columns in columns="
            )


def _number_columns(frame: pd.DataFrame, id: Hashable, count: int) -> Ints:
    numeric = np.array([kind.kind in "iuf" and name != id for name, kind in frame.dtypes.items()])
    if numeric.sum() != count:
        others = ", ".join(map(shown, frame.columns[~numeric][:5]))
        raise ValueError(
            f"t has {count:,} values, but the table has {numeric.sum():,} columns of numbers"
            f"{f' (not {others})' if others else ''}; list those that hold samples in columns="
        )
    return np.flatnonzero(numeric)
