"""Tables and columns from any library, as pandas objects."""

from collections.abc import Hashable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.inputs.arguments import shown

#: Floats hold every whole number below this.
EXACT_INTEGERS = 2**53


def is_table(values: object) -> bool:
    """Whether `values` has named columns."""
    if isinstance(values, np.ndarray):
        return values.dtype.names is not None
    return isinstance(values, pd.DataFrame | Mapping) or _is_polars(values, "DataFrame")


def as_frame(data: Any) -> pd.DataFrame:
    """A pandas or polars DataFrame, a dict of columns or a record array as a pandas DataFrame."""
    if isinstance(data, pd.DataFrame):
        return data
    if not is_table(data):
        raise TypeError(
            f"data must be a DataFrame or a dict of columns, not a {type(data).__name__}"
        )
    if isinstance(data, Mapping):
        check_aligned(data)
        single = {name for name, values in data.items() if pd.api.types.is_scalar(values)}
        columns = {name: _cells(data[name], str(name)) for name in data if name not in single}
        length = max(map(len, columns.values()), default=1)
        columns = {
            name: pd.Series([data[name]] * length) if name in single else columns[name]
            for name in data
        }
    else:
        names = data.dtype.names if isinstance(data, np.ndarray) else data.columns
        columns = {name: _cells(data[name], name) for name in names}
    check_lengths({str(name): len(series) for name, series in columns.items()})
    return pd.DataFrame({name: series.reset_index(drop=True) for name, series in columns.items()})


def _cells(values: Any, name: str) -> pd.Series:
    """A table's column. One with an array in each row is no fault until it is used."""
    if isinstance(values, np.ndarray) and values.ndim > 1 and values.size != len(values):
        return pd.Series(list(values), dtype=object)
    return as_series(values, name)


def with_text_headers(data: Any) -> pd.DataFrame:
    """A table whose columns go by the text names that axes and covariates keep."""
    frame = as_frame(data)
    return frame.set_axis([str(name) for name in frame.columns], axis=1)


def column(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    """The one column, or else the index level, called `name`."""
    if not pd.api.types.is_hashable(name) or (isinstance(name, float) and np.isinf(name)):
        raise TypeError(f"Expected the name of a column, not {shown(name)}")
    if name not in frame.columns:
        if name is not None and name in frame.index.names:
            level = frame.index.get_level_values(frame.index.names.index(name))
            return pd.Series(level, index=frame.index)
        spelled = [label for label in frame.columns if isinstance(name, str) and str(label) == name]
        if len(spelled) == 1:
            return column(frame, spelled[0])
        raise ValueError(f"There is no column {shown(name)}; {_nearest_hint(frame, name)}")
    found = frame[name]
    if isinstance(found, pd.DataFrame):
        raise ValueError(f"{found.shape[1]} columns are called {shown(name)}; rename all but one")
    return found


def _nearest_hint(frame: pd.DataFrame, name: Hashable) -> str:
    names = {str(label).strip().lower(): label for label in frame.columns}
    nearest = get_close_matches(str(name).strip().lower(), names, n=1, cutoff=0.5)
    if nearest and len(names) > 1:
        return f"did you mean {shown(names[nearest[0]])}?"
    listed = ", ".join(map(shown, frame.columns[:8])) + ", ..." * (len(names) > 8)
    return f"the table has {listed}{misread_file(list(names))}"


def misread_file(headers: list[str]) -> str:
    """What to add to a message, if these headers show that a file was read wrongly."""
    if len(headers) == 1 and (marks := [mark for mark in ";\t|," if mark in headers[0]]):
        return f". Its separator was not split; read the file with sep={marks[0]!r}"
    if len(headers) == 1 or any(header.startswith("unnamed: ") for header in headers[1:]):
        return ". If lines lie above the file's header row, pass over them with skiprows="
    return ""


def as_array(values: Any, name: str) -> np.ndarray:
    """`values` as a plain array of any shape. A masked cell becomes a missing value."""
    if isinstance(values, Mapping | set | frozenset):
        raise TypeError(f"{name} must be a list, array or column, not a {type(values).__name__}")
    if _is_polars(values, "DataFrame"):
        values = as_frame(values)
    if isinstance(values, np.ma.MaskedArray):
        if values.dtype.kind in "mM":
            return values.filled(values.dtype.type("NaT"))
        is_float = values.dtype.kind in "bf" or (values.dtype.kind in "iu" and not _is_long(values))
        plain = np.array(values.data, dtype=float if is_float else object)
        plain[np.ma.getmaskarray(values)] = np.nan
        return plain
    if isinstance(values, list | tuple) and any(map(np.ma.isMaskedArray, values)):
        values = [as_array(item, name) for item in values]
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths") from None
    if array.dtype.kind in "US" and not isinstance(values, np.ndarray):
        # numpy would spell a NaN among strings as the text "nan".
        return np.asarray(values, dtype=object)
    is_converted = isinstance(values, list | tuple) or pd.api.types.is_integer_dtype(values)
    if array.dtype.kind == "f" and is_converted and _is_long(array):
        # Beside a missing value, long ids would be rounded to floats.
        return np.asarray(values.astype(object) if is_column(values) else values, dtype=object)
    return array


def _is_long(numbers: np.ndarray) -> bool:
    return bool(np.any(np.abs(numbers.astype(float)) >= EXACT_INTEGERS))


def as_series(values: Any, name: str) -> pd.Series:
    """One column of values, keeping its categories and time zone."""
    if isinstance(values, pd.Series):
        return values.astype(float) if values.dtype == np.float16 else values
    if isinstance(values, pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(values)
    if _is_polars(values, "Series"):
        return _from_polars(values)
    if is_table(values):
        frame = as_frame(values)
        if frame.shape[1] == 1:
            return frame.iloc[:, 0]
        raise ValueError(f"{name} must be one column, not a table of {frame.shape[1]}")
    array = as_array(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        found = "a single value" if array.ndim == 0 else f"an array of shape {array.shape}"
        raise ValueError(f"{name} must be one column of values, not {found}")
    if array.dtype.kind == "S":
        array = array.astype(str)
    # pandas can neither index nor count half and extended floats.
    dtype = float if array.dtype.char in "eg" else array.dtype.newbyteorder("=")
    has_integers = array.dtype == object and "integer" in pd.api.types.infer_dtype(array)
    if has_integers and any(isinstance(cell, int) and abs(cell) > 1e308 for cell in array):
        raise ValueError(f"{name} holds a whole number that is too large for a float")
    return pd.Series(array.astype(dtype, copy=False), copy=False)


def is_column(values: object) -> bool:
    """Whether `values` is a one-dimensional container of pandas or polars."""
    pandas_types = pd.Series | pd.Index | pd.api.extensions.ExtensionArray
    return isinstance(values, pandas_types) or _is_polars(values, "Series")


def name_of(values: object, default: str) -> str:
    """The name that a column carries, if any."""
    name = getattr(values, "name", None) if is_column(values) else None
    return default if name is None or name == "" else str(name)


def check_lengths(lengths: Mapping[str, int]) -> None:
    """Refuse columns of different lengths."""
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise ValueError(f"The columns differ in length: {listed}")


def check_aligned(columns: Mapping[Any, object] | Iterable[tuple[Any, object]]) -> None:
    """Refuse pandas objects whose pairing by position and by index would differ."""
    pairs = columns.items() if isinstance(columns, Mapping) else columns
    indexes = [
        (name, values.index)
        for name, values in pairs
        if isinstance(values, pd.Series | pd.DataFrame)
    ]
    for name, index in indexes[1:]:
        first_name, first = indexes[0]
        if len(index) == len(first) and not index.equals(first) and index.isin(first).any():
            raise ValueError(
                f"The indexes of {first_name} and {name} differ: they hold other labels, or the "
                "same in different orders. Put both in one DataFrame to pair them by label, or "
                "pass arrays to pair them by position"
            )


def _is_polars(values: object, kind: str) -> bool:
    return type(values).__module__.startswith("polars") and type(values).__name__ == kind


def _from_polars(values: Any) -> pd.Series:
    # Series.to_pandas would make pyarrow a dependency.
    if values.dtype.is_nested() or type(values.dtype).__name__.endswith("Int128"):
        return pd.Series(values.to_list(), name=values.name, dtype=object)
    if values.dtype.is_integer() and values.null_count():
        # numpy would make floats, in which long ids collide.
        return pd.Series(values.to_list(), name=values.name, dtype=type(values.dtype).__name__)
    series = pd.Series(values.to_numpy(), name=values.name)
    if zone := getattr(values.dtype, "time_zone", None):
        return series.dt.tz_localize("UTC").dt.tz_convert(zone)
    if type(values.dtype).__name__ == "Enum":
        return series.astype(pd.CategoricalDtype(values.dtype.categories.to_list()))
    return series.astype("category") if type(values.dtype).__name__ == "Categorical" else series
