"""Long integers, odd columns, words for events, and the cause of each kind of bad cell."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import splinewidgets as sw
from splinewidgets.engine.inputs.events import read_events
from splinewidgets.engine.inputs.labels import read_labels

TICKS = 1_700_000_000_000_000_000 + 100 * np.arange(20)
WITH_A_GAP = {
    "masked": lambda values: np.ma.array(values, mask=np.arange(len(values)) == 0),
    "NaN": lambda values: [np.nan, *values[1:].tolist()],
    "None": lambda values: [None, *values[1:]],
    "nullable": lambda values: pd.array([None, *values[1:].tolist()], dtype="Int64"),
    "polars": lambda values: pl.Series([None, *values[1:].tolist()]),
}


@pytest.mark.parametrize("hold", [np.array, list, *WITH_A_GAP.values()])
def test_integers_that_floats_would_merge_are_refused(hold):
    with pytest.raises(ValueError, match=r"Subtract an origin.*dates"):
        sw.fit(hold(TICKS), np.arange(20), degree=1)


def test_long_integers_that_lie_far_apart_are_numbers():
    assert sw.fit(TICKS + 10**15 * np.arange(20), np.arange(20), degree=1).rss < 1e-20


@pytest.mark.parametrize("hold", WITH_A_GAP.values(), ids=WITH_A_GAP)
def test_long_ids_stay_apart(hold):
    codes, _ = read_labels(hold(10**16 + np.arange(200) // 5), "id")
    assert codes.tolist() == [-1, *(np.arange(1, 200) // 5)]
    x, y = np.random.default_rng(0).random((2, 200))
    long, short = (sw.fit(x, y, cluster=hold(first + np.arange(200) // 5)) for first in (10**16, 0))
    assert_array_equal(long.covariance, short.covariance)


def test_ids_that_floats_may_have_merged_already_are_refused():
    with pytest.raises(ValueError, match="may have merged"):
        sw.fit(range(200), range(200), groups=1e16 + np.arange(200) // 5)


X = np.arange(6.0)
ODD_COLUMNS = {
    "struct": pl.Series([{"a": 1, "b": "c"}] * 6),
    "array": pl.Series([[1, 2]] * 6, dtype=pl.Array(pl.Int8, 2)),
    "list": pl.Series([[1], []] * 3),
    "Int128": pl.Series([2**62 + row for row in range(6)], dtype=pl.Int128),
    "null": pl.Series([None] * 6),
}


@pytest.mark.parametrize(
    "data",
    [
        *(pl.DataFrame({"x": X, "y": 2 * X, "odd": odd}) for odd in ODD_COLUMNS.values()),
        {"x": X, "y": 2 * X, "odd": np.eye(6)},
        np.array([(x, 2 * x, (1, 2)) for x in X], [("x", "f8"), ("y", "f8"), ("odd", "2i1")]),
    ],
    ids=[*ODD_COLUMNS, "matrix", "record"],
)
def test_an_odd_column_matters_only_if_it_is_used(data):
    assert_allclose(sw.fit("x", "y", data=data).predict(data), 2 * X, atol=1e-12)
    with pytest.raises(ValueError, match="'odd'"):
        sw.fit("odd", "y", data=data)


CAUSES = [
    (["1,5"], "decimal=','"),
    (["1,234", "12,5"], "decimal=','"),
    (["1,234", "12,500.5"], "thousands=','"),
    (["1,234"], "decimal=',' or thousands=','"),
    (["1.234,5"], "thousands='.' and decimal=','"),
    (["1 234.5"], "digits are grouped"),
    (["n/a"], "na_values=['n/a']"),
    (["#DIV/0!"], "na_values=['#DIV/0!']"),
    (["-"], "na_values=['-']"),
    (["12%"], "percent sign"),
    (["$1,200.50"], "currency sign"),
    (["52 kg"], "unit"),
    (["<0.5"], "only a limit"),
    (["(3.5)"], "leading minus sign"),
    (["12:30"], "to_timedelta"),
    (["03/01/2024"], "to_datetime"),
    (["Total"], "summary row"),
    (["dose"], "repeats the header"),
    (["# note"], "comment='#'"),
    (["high"], "Correct it"),
]


@pytest.mark.parametrize(("cells", "cure"), CAUSES, ids=[" ".join(cells) for cells, _ in CAUSES])
def test_a_bad_cell_is_given_its_own_cure_alone(cells, cure):
    x = ["1", "2", *cells]
    with pytest.raises(ValueError, match=re.escape(f"'dose' holds '{cells[0]}'")) as caught:
        sw.fit("dose", "y", data={"dose": x, "y": range(len(x))})
    for option in ("decimal=", "thousands=", "na_values=", "to_datetime"):
        assert (option in str(caught.value)) == (option in cure)
    assert cure in str(caught.value)


@pytest.mark.parametrize(
    ("cells", "event"),
    [
        (["No", "Yes", None], "Yes"),
        (["no ", "YES", ""], "YES"),
        (["FALSE", "TRUE", None], "TRUE"),
        (pd.Categorical(["No", "Yes", None], ["Yes", "No"]), "Yes"),
        (pd.Categorical(["well", "ill", None], ["well", "ill"]), "ill"),
        (pd.Categorical([1, 2, None]), "2"),
        (pd.Categorical([0, 1, None], [1, 0]), None),
        (["0", "1", None], None),
        ([False, True, None], None),
    ],
)
def test_words_and_categories_name_their_event(cells, event):
    numbers, found = read_events(pd.Series(cells), "y")
    assert_array_equal(numbers, [0, 1, np.nan])
    assert found == event


@pytest.mark.parametrize("cells", [["well", "ill"], ["Yes", "No", "ill"], ["0", "1", "ill"]])
def test_other_text_names_no_event(cells):
    with pytest.raises(ValueError, match="holds 'ill', but needs 0 and 1"):
        read_events(pd.Series(cells), "y")
