"""Whatever ids and labels `save` accepts, `load` returns equal."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from dateutil import tz
from hypothesis import given, settings
from hypothesis import strategies as st

import splinewidgets as sw

BASIS = sw.BSplineBasis(degree=1, domain=(0, 1))


def projection_with(column):
    ids = column if pd.api.types.is_hashable(column.iloc[0]) else None
    curves = sw.Curves([0, 1], np.ones((len(column), 2)), ids=ids, labels={"label": column})
    return sw.project(curves, BASIS)


def cells(column):
    return [None if pd.isna(cell) is True else cell for cell in column]


def assert_comes_back(projection, file):
    sw.save(projection, file)
    found, wanted = sw.load(file).to_frame(), projection.to_frame()
    assert cells(found["label"]) == cells(wanted["label"])
    assert cells(found.index) == cells(wanted.index)


def arrow(values, kind=None):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values, kind)))


COLUMNS = {
    "arrow decimal": arrow([Decimal("1.10"), None]),
    "arrow dictionary": arrow(["a", "b", None], pa.dictionary(pa.int8(), pa.string())),
    "arrow list": arrow([[1, 2], []]),
    "arrow struct": arrow([{"a": 1}, {"a": 2}]),
    "arrow date": arrow([dt.date(2025, 1, 1), None]),
    "arrow zoned": arrow([0, None], pa.timestamp("ms", "Europe/Oslo")),
    "float16": pd.Series([0.1, 2], dtype="float16"),
    "sparse": pd.Series([0, 1.5], dtype=pd.SparseDtype(float, 0.0)),
    "before standard time": pd.Series(pd.date_range("1850", periods=2, tz="America/New_York")),
    "dateutil": pd.Series(pd.date_range("2025", periods=2, tz=tz.gettz("Europe/Oslo"))),
}


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_unusual_columns_come_back(column, tmp_path):
    assert_comes_back(projection_with(column), tmp_path / "model.json")


ZONES = st.sampled_from([None, dt.UTC, tz.gettz("Asia/Kolkata")]) | st.timezones()
SCALARS = [
    *(st.booleans(), st.integers(), st.floats(), st.text(), st.binary(), st.uuids()),
    *(st.decimals(allow_nan=False), st.dates(), st.times(timezones=ZONES), st.fractions()),
    st.datetimes(dt.datetime(1700, 1, 1), dt.datetime(2200, 1, 1), timezones=ZONES),
    st.timedeltas(dt.timedelta(-9999), dt.timedelta(9999)),
    st.builds(
        pd.Period, st.dates(dt.date(1900, 1, 1), dt.date(2100, 1, 1)), st.sampled_from("DWMQ")
    ),
    st.tuples(st.integers(), st.text()),
]
HOLDERS = [
    pd.Series,
    lambda values: pd.Series(values, dtype=object),
    lambda values: pd.Series(values, dtype="category"),
    lambda values: pd.Series(values).convert_dtypes(),
    arrow,
]


@settings(max_examples=120)
@given(
    st.sampled_from([*SCALARS, st.one_of(SCALARS)]).flatmap(
        lambda kind: st.lists(kind | st.none(), min_size=1, max_size=3)
    ),
    st.sampled_from(HOLDERS),
)
def test_whatever_is_saved_comes_back(tmp_path_factory, values, hold):
    try:
        column = hold(values)
    except (ArithmeticError, NotImplementedError, TypeError, ValueError):
        column = pd.Series(values, dtype=object)
    file, projection = tmp_path_factory.mktemp("labels") / "model.json", projection_with(column)
    try:
        sw.save(projection, file)
    except (TypeError, ValueError) as error:
        assert str(error).startswith("Cannot save")  # noqa: PT017 (only some are refused)
        assert not file.exists()
    else:
        assert_comes_back(projection, file)
