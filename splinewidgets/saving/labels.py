"""Users' ids, labels and category levels: the pandas and standard values that JSON lacks."""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import pandas as pd

from splinewidgets.engine.inputs.times import zone_name


class Label(NamedTuple):
    """A class, the way to its parts by name, and the way back."""

    kind: type
    parts: Callable[[Any], dict[str, Any]]
    build: Callable[..., Any]


def _as_text(kind: type, parse: Callable[[str], Any], show: Callable[[Any], str] = str) -> Label:
    return Label(kind, lambda value: {"text": show(value)}, lambda text: parse(text))


def _timestamp_parts(value: dt.datetime) -> dict[str, Any]:
    stamp = pd.Timestamp(value)
    # pandas cannot read back an offset with seconds, as zones had before standard time.
    text = (stamp.tz_convert("UTC") if stamp.tz else stamp).isoformat()
    return {"text": text, "timezone": zone_name(pd.DatetimeIndex([stamp])), "unit": stamp.unit}


def _timestamp(text: str, timezone: str | None, unit: Any) -> pd.Timestamp:
    stamp = pd.Timestamp(text).as_unit(unit)
    return stamp.tz_convert(timezone) if timezone else stamp


def _timedelta_parts(value: dt.timedelta) -> dict[str, Any]:
    return {"text": str(pd.Timedelta(value)), "unit": pd.Timedelta(value).unit}


def _column_parts(column: pd.Index) -> dict[str, Any]:
    dtype: Any = column.dtype
    if isinstance(dtype, pd.DatetimeTZDtype):
        dtype = f"datetime64[{dtype.unit}, {zone_name(pd.DatetimeIndex(column))}]"
    elif isinstance(dtype, pd.ArrowDtype | pd.SparseDtype) and not _is_readable(str(dtype)):
        dtype = "object"
    return {"name": column.name, "dtype": str(dtype), "values": tuple(column)}


def _is_readable(dtype: str) -> bool:
    try:
        pd.api.types.pandas_dtype(dtype)
    except (NotImplementedError, TypeError):
        return False
    return True


def _column(name: Any, dtype: str, values: tuple[Any, ...]) -> pd.Index:
    return pd.Index(list(values), dtype=dtype, name=name, tupleize_cols=False)


def _categorical_parts(column: Any) -> dict[str, Any]:
    coding = {"categories": column.categories, "ordered": column.ordered}
    return {"name": column.name, "codes": tuple(column.codes.tolist()), **coding}


def _categorical(name: Any, codes: Any, categories: pd.Index, ordered: bool) -> pd.Index:
    return pd.CategoricalIndex(pd.Categorical.from_codes(codes, categories, ordered), name=name)


def _table_parts(table: pd.DataFrame) -> dict[str, Any]:
    # An index cannot hold half floats.
    columns = tuple(
        pd.Index(cells, dtype="float32" if cells.dtype == "float16" else cells.dtype)
        for _, cells in table.items()
    )
    return {"n_rows": len(table), "headers": table.columns.to_flat_index(), "columns": columns}


def _table(n_rows: int, headers: pd.Index, columns: tuple[pd.Index, ...]) -> pd.DataFrame:
    cells = {place: pd.Series(each, dtype=each.dtype) for place, each in enumerate(columns)}
    return pd.DataFrame(cells, index=pd.RangeIndex(n_rows)).set_axis(headers, axis=1)


def _attributes(names: str) -> Callable[[Any], dict[str, Any]]:
    return lambda value: {name: getattr(value, name) for name in names.split()}


#: By the name each has in a file. A subclass comes before its base.
LABELS = {
    "NA": Label(type(pd.NA), _attributes(""), lambda: pd.NA),
    "NaT": Label(type(pd.NaT), _attributes(""), lambda: pd.NaT),
    "timestamp": Label(dt.datetime, _timestamp_parts, _timestamp),
    "timedelta": Label(
        dt.timedelta, _timedelta_parts, lambda text, unit: pd.Timedelta(text).as_unit(unit)
    ),
    "date": _as_text(dt.date, dt.date.fromisoformat),
    "time": _as_text(dt.time, dt.time.fromisoformat),
    "decimal": _as_text(Decimal, Decimal),
    "uuid": _as_text(UUID, UUID),
    "bytes": _as_text(bytes, bytes.fromhex, bytes.hex),
    "period": Label(
        pd.Period,
        _attributes("ordinal freqstr"),
        lambda ordinal, freqstr: pd.Period(ordinal=ordinal, freq=freqstr),
    ),
    "interval": Label(pd.Interval, _attributes("left right closed"), pd.Interval),
    "range": Label(pd.RangeIndex, _attributes("start stop step name"), pd.RangeIndex),
    "categorical": Label(pd.CategoricalIndex, _categorical_parts, _categorical),
    "column": Label(pd.Index, _column_parts, _column),
    "table": Label(pd.DataFrame, _table_parts, _table),
}
