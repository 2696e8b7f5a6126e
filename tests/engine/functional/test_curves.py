import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import splinewidgets as sw

T = np.array([0.0, 1, 3, 4])
VALUES = np.arange(12.0).reshape(3, 4) ** 2


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda a: a.astype(np.uint8),
        lambda a: a.astype(">f4"),
        np.ma.masked_array,
        lambda a: pd.DataFrame(a).astype("Int64"),
        lambda a: pl.DataFrame(a, orient="row"),
    ],
)
def test_any_container_gives_the_same_values(convert):
    assert_array_equal(sw.Curves(T, convert(VALUES)).values, VALUES)


@pytest.mark.parametrize("missing", [np.nan, None, pd.NA, np.ma.masked])
def test_missing_cells_are_left_out_of_the_mean(missing):
    rows = [[2, 4, 6], [4, missing, 8], [6, 8, missing]]
    if missing is np.ma.masked:
        rows = np.ma.masked_equal([[2, 4, 6], [4, -1, 8], [6, 8, -1]], -1)
    curves = sw.Curves([0, 1, 2], rows)
    assert_allclose(curves.mean(), [4, 6, 7])
    assert curves.n_samples.tolist() == [3, 2, 2]
    assert_allclose(curves.centered().values, [[-2, -2, -1], [0, np.nan, 1], [2, 2, np.nan]])


@pytest.mark.parametrize("order", [[3, 2, 1, 0], [2, 0, 3, 1]])
def test_output_keeps_the_order_of_t(order):
    curves = sw.Curves(T[order], VALUES[:, order])
    assert_array_equal(curves.t, T[order])
    assert_array_equal(curves.values, VALUES[:, order])
    assert_allclose(curves.mean(), VALUES.mean(axis=0)[order])
    assert_allclose(curves.centered().values, (VALUES - VALUES.mean(axis=0))[:, order])
    assert curves.to_long()["t"].tolist() == T[order].tolist() * 3
    assert curves.domain == (0, 4)


def test_later_changes_to_the_inputs_or_outputs_do_not_reach_the_curves():
    t, values, labels = T.copy(), VALUES.copy(), pd.DataFrame({"arm": list("abc")})
    curves = sw.Curves(t, values, labels=labels)
    t[:], values[:], labels["arm"] = 0, 0, "z"
    returned = curves.labels
    returned["arm"] = "y"
    assert_array_equal(curves.t, T)
    assert_array_equal(curves.values, VALUES)
    assert curves.labels["arm"].tolist() == list("abc")
    with pytest.raises(ValueError, match="read-only"):
        curves.values[0, 0] = 1


@pytest.mark.parametrize("library", [pd, pl])
def test_wide_table_keeps_ids_and_labels(library):
    table = {"id": ["007", "008"], "fat": [1.5, 2.5], "950.5": [1, 2], "1000.5": [3, 4]}
    curves = sw.Curves.from_wide(library.DataFrame(table))
    assert curves.t.tolist() == [950.5, 1000.5]
    assert curves.ids.tolist() == ["007", "008"]
    assert curves.labels.to_dict("list") == {"id": ["007", "008"], "fat": [1.5, 2.5]}
    assert curves.to_wide().loc["008"].tolist() == [2.5, 2, 4]


def test_wide_table_with_date_headers_and_its_own_index():
    table = pd.DataFrame(VALUES[:, :2], index=list("abc"), columns=["2025-03-03", "2025-03-10"])
    curves = sw.Curves.from_wide(table)
    assert curves.domain == (pd.Timestamp("2025-03-03"), pd.Timestamp("2025-03-10"))
    assert curves.ids.tolist() == list("abc")


@pytest.mark.parametrize("columns", [list("abcd"), ["nan", "inf", "1_0", "x1"], None])
def test_wide_table_without_coordinates_asks_for_t(columns):
    table = pd.DataFrame(VALUES, columns=columns)
    with pytest.raises(ValueError, match="Pass t="):
        sw.Curves.from_wide(table)
    assert_array_equal(sw.Curves.from_wide(table, T).values, VALUES)


def test_given_t_does_not_guess_which_number_columns_are_labels():
    table = pd.DataFrame(VALUES, columns=list("abcd")).assign(fat=1.0, id=[7, 8, 9])
    with pytest.raises(ValueError, match="columns="):
        sw.Curves.from_wide(table, T)
    assert list(sw.Curves.from_wide(table, T, columns=list("abcd")).labels) == ["fat", "id"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id;950;950,5\na;1;2", "decimal comma"),
        ("id;950.5;950.5;951\na;1;2;3", "appears twice"),
        ("id;950;951\na;1;1,5", r"'951'.*'1,5'"),
    ],
)
def test_faults_of_csv_files_are_named(text, message):
    with pytest.raises(ValueError, match=message):
        sw.Curves.from_wide(pd.read_csv(io.StringIO(text), sep=";"))


VISITS = {
    "who": ["b", "a", "b", "a", "a", "c", None],
    "week": [2.0, 0, 0, 5, 1, 3, 1],
    "level": [0.0, 1, 2, 3, None, 5, 6],
    "arm": ["x", "y", "x", None, "y", "x", "x"],
    "nurse": [1, 2, 3, 4, 5, 6, 7],
}


@pytest.mark.parametrize("library", [pd, pl])
def test_long_table_gives_a_grid_per_curve(library):
    curves = sw.Curves.from_long(library.DataFrame(VISITS), id="who", t="week", value="level")
    nan = np.nan
    assert curves.t.tolist() == [0, 2, 3, 5]
    assert_array_equal(curves.values, [[2, 0, nan, nan], [1, nan, nan, 3], [nan, nan, 5, nan]])
    assert curves.labels.to_dict("list") == {"who": list("bac"), "arm": list("xyx")}
    assert "2 rows" in curves.notes[0]
    assert curves.take([1]).to_long().to_numpy().tolist() == [["a", "y", 0, 1], ["a", "y", 5, 3]]


def test_long_table_round_trips_zoned_dates():
    t = pd.date_range("2025-03-29", periods=4, tz="Europe/Oslo", name="day")
    long = sw.Curves(t, VALUES).to_long()
    curves = sw.Curves.from_long(long.sample(frac=1, random_state=0), "curve", "day", "value")
    assert list(curves.t) == list(t)
    assert_array_equal(curves.values, VALUES[curves.ids])


def test_lists_of_grids():
    curves = sw.Curves([[0, 2], [3, 1, 0]], [[5, 6], [7, 8, 9]])
    assert_array_equal(curves.values, [[5, np.nan, 6, np.nan], [9, 8, np.nan, 7]])


def test_table_with_a_curve_per_column():
    curves = sw.Curves.from_columns({"Time": T, "1": VALUES[0], "2": VALUES[1]}, "Time")
    assert_array_equal(curves.values, VALUES[:2])
    assert (curves.axis.name, curves.ids.tolist()) == ("Time", ["1", "2"])


def test_a_table_that_is_probably_turned_gets_a_note():
    table = {"Time": T, "1": VALUES[0], "2": VALUES[1]}
    assert "from_columns(table, 'Time')" in sw.Curves.from_wide(table).notes[0]


def test_t_may_be_a_table_of_one_column():
    assert_array_equal(sw.Curves(pd.DataFrame({"t": T}), VALUES).t, T)


def test_pandas_objects_in_another_order_are_refused():
    frame, fat = pd.DataFrame(VALUES), pd.Series([1.0, 2, 3])
    curves = sw.Curves(T, frame, labels=fat)
    assert len(curves.take(fat > 1)) == 2
    for misread in [
        lambda: sw.Curves(T, frame, labels=fat[::-1]),
        lambda: sw.Curves(T, frame, ids=fat[::-1]),
        lambda: sw.Curves(pd.Series(T), frame.iloc[0][::-1]),
        lambda: curves.take(fat[::-1] > 1),
        lambda: sw.select_knots(curves, groups=fat[::-1]),
    ]:
        with pytest.raises(ValueError, match="by position"):
            misread()


def test_a_saved_index_is_not_a_curve():
    text = pd.DataFrame({"nm": T, "a": VALUES[0]}).to_csv().replace("\n", ",\n")
    curves = sw.Curves.from_columns(pd.read_csv(io.StringIO(text)), "nm")
    assert curves.ids.tolist() == ["a"]


def test_index_levels_serve_as_columns():
    table = pd.DataFrame(VALUES.T, index=pd.Index(T, name="nm")).rename_axis(columns="jar")
    assert_array_equal(sw.Curves.from_columns(table, "nm").values, VALUES)
    long = table.stack().to_frame("y")
    assert_array_equal(sw.Curves.from_long(long, "jar", "nm", "y").values, VALUES)


def test_headers_that_are_not_coordinates_do_not_pass_silently():
    with pytest.raises(ValueError, match="Pass t="):
        sw.Curves.from_wide(pd.DataFrame(VALUES).assign(fat=1.0))
    with pytest.raises(ValueError, match="'410' appears twice"):
        sw.Curves.from_wide(pd.read_csv(io.StringIO("400,410,410,420\n1,2,3,4")))
    headless = pd.read_csv(io.StringIO("0.3,0.7,0.5\n0.2,0.9,0.4"))
    assert "header=None" in sw.Curves.from_wide(headless).notes[0]
    assert sw.Curves.from_wide({"0": [1], "1": [2], "2": [3]}).t.tolist() == [0, 1, 2]


def test_take_repeats_and_reorders():
    curves = sw.Curves(T, VALUES, ids=list("abc")).take([2, 0, 2]).take(slice(1, None))
    assert_array_equal(curves.values, VALUES[[0, 2]])
    assert curves.ids.tolist() == ["a", "c"]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: sw.Curves(T, VALUES.T), "transpose"),
        (lambda: sw.Curves([0, 1, 1, 2], VALUES), "t = 1 appears more than once"),
        (lambda: sw.Curves([0, None, 1, 2], VALUES), "missing at position 1"),
        (lambda: sw.Curves(T, [0, 1, np.inf, 2]), "infinite"),
        (lambda: sw.project(sw.Curves([0], [1])), "two or more"),
        (lambda: sw.Curves([], []), "two or more"),
        (lambda: sw.Curves(T, np.empty((0, 4))), "no curves"),
        (lambda: sw.Curves(T, VALUES * np.nan), "Every value is missing"),
        (lambda: sw.Curves(T, VALUES, ids=[1]), "ids has length 1"),
        (lambda: sw.Curves([[0, 1], [0, 1]], [[1, 2], [1]]), "Curve 1 has 1 values"),
        (lambda: sw.Curves([[0, 1, 1]], [[1, 2, 3]], ids=["a"]), "'a' has more than one value"),
        (lambda: sw.Curves.from_long(VISITS, "who", "weak", "level"), "did you mean 'week'"),
        (lambda: sw.Curves(T, VALUES).take([3]), "positions below 3"),
        (lambda: sw.Curves(T, VALUES).take([]), "no curve"),
    ],
)
def test_bad_input_is_explained(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_markup_in_a_name_stays_text():
    assert "<img" not in sw.Curves(T, VALUES, t_name="<img src=x>")._repr_html_()


def test_curves_without_labels_have_an_empty_row_each():
    curves = sw.Curves(T, VALUES)
    returned = curves.labels
    returned["arm"] = list("abc")
    assert (curves.labels.shape, curves.take([2, 0]).labels.shape) == ((3, 0), (2, 0))


def test_the_mean_of_staggered_grids_does_not_alternate():
    curves = sw.Curves([[0, 1, 2], [0.1, 1.1, 2.1]], [[0, 0, 0], [10, 10, 10]])
    assert_allclose(curves.mean(), 5)
    assert_allclose(curves.centered().to_long()["value"], [-5] * 3 + [5] * 3)


def test_each_curve_on_its_own_grid_counts_along_its_own_stretch():
    curves = sw.Curves([[0, 2, 4], [0.5, 3.5], [9]], [[0, 2, 4], [11, 17], [7]])
    t = curves.t[:-1]
    assert_allclose(curves.mean(), [*(t + 10 + 2 * t) / 2, 7])


@pytest.mark.parametrize("rounded", [lambda t: t.astype("f4"), lambda t: t.round(3), np.nextafter])
def test_grids_that_differ_by_rounding_are_one(rounded):
    t = np.linspace(1000.1234, 1800.1234, 20)
    copy = rounded(t, 0) if rounded is np.nextafter else rounded(t)
    curves = sw.Curves([copy, t, t], [t * 0, t * 0 + 3, t * 0 + 12])
    assert_array_equal(curves.t, t)
    assert_allclose(curves.mean(), 5)


def test_times_that_are_merely_close_stay_apart():
    seconds = 1.8e9 + np.arange(0, 50, 5)
    assert len(sw.Curves([seconds, seconds + 1], np.ones((2, 10))).t) == 20
    times = np.random.default_rng(0).uniform(size=(300, 3))
    assert len(sw.Curves(times, times).t) == 900


def test_a_visit_on_an_odd_day_makes_no_spike_in_the_mean_and_draws_no_knots():
    times = np.tile(np.arange(30.0), (8, 1))
    times[7, 12] = 12.3
    curves = sw.Curves(times, times + 10 * np.arange(8)[:, None])
    assert curves.mean()[13] == pytest.approx(12.3 + 35)
    assert len(sw.default_basis(curves).knots) == 0
