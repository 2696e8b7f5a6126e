"""Whether a user's variable holds the data behind a result."""

from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.inputs.tables import as_frame, column, is_table
from splinewidgets.engine.inputs.variables import named_columns
from splinewidgets.engine.regression.result import Fit

#: Beyond so many rows only a regular sample is compared, since this is done after every cell.
_MOST_ROWS = 50_000
#: Other libraries' objects may compute or download when they are looked at.
_PLAIN_LIBRARIES = ("builtins", "numpy", "pandas", "polars")


def recognises(result: Any, role: str, value: Any) -> bool:
    """Whether `value` is what the script of a result calls `data`, `curves`, `x` and so on."""
    if role == "curves":
        held = getattr(getattr(result, "projection", result), "curves", None)
        return isinstance(value, Curves) and value is held
    if not isinstance(result, Fit):
        return False
    if role == "fitter":
        return value is result.fitter
    if type(value).__module__.partition(".")[0] not in _PLAIN_LIBRARIES:
        return False
    try:
        return _is_table_of(result, value) if role == "data" else _is_array_of(result, role, value)
    except (LookupError, TypeError, ValueError):
        return False


def _is_table_of(fit: Fit, value: Any) -> bool:
    if not is_table(value):
        return False
    found = {}
    for role, names in fit.description.arguments.columns.items():
        names = names if isinstance(names, list) else [names]
        table = value if isinstance(value, pd.DataFrame) else {name: value[name] for name in names}
        found[role] = [column(as_frame(table), name) for name in names]
    fit = fit.term()  # The script passes the first x, whichever term is tuned.
    verdicts = [_agree(fit, role, columns) for role, columns in found.items()]
    return True in verdicts and False not in verdicts


def _is_array_of(fit: Fit, role: str, value: Any) -> bool:
    n_rows = fit.n_rows + fit.n_dropped
    if isinstance(value, str | bytes) or len(value) != n_rows:
        return False
    columns = [series for _, series in named_columns(value, role, n_rows)]
    return bool(_agree(fit.term(), role, columns))


def _agree(fit: Fit, role: str, columns: list[pd.Series]) -> bool | None:
    """Whether columns are those of the fit's rows; None if the rows do not hold them as given."""
    rows = fit.rows
    if any(len(series) != fit.n_rows + fit.n_dropped for series in columns):
        return False
    held = getattr(rows, role, getattr(rows, f"{role}s", None))
    if not isinstance(held, np.ndarray) or held.size != len(rows) * len(columns):
        return False if role == "x" else None
    sample = np.arange(0, len(rows), len(rows) // _MOST_ROWS + 1)
    places = sample if rows.positions is None else rows.positions[sample]
    for place, expected in enumerate(held.reshape(len(rows), -1)[sample].T):
        values: Any = columns[place].iloc[places]
        if role == "x":
            values = fit.margins[place].axis.to_numbers(values)
        elif held.dtype.kind != "f" or not pd.api.types.is_numeric_dtype(values):
            values, expected = pd.factorize(values)[0], pd.factorize(expected)[0]
        if not np.array_equal(np.asarray(values, dtype=float), expected):
            return False
    return True
