"""The same table gives the same fit however it is held."""

import datetime as dt
import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw

X = [5, 1, 9, 3, 7, 2, 8, 4, 6, 0, 11, 10]
Y = [3.5, 1.0, 2.25, 4.0, 0.5, 2.0, 1.5, 5.0, 2.5, 0.0, 6.0, 3.0]
ARM = ["b", "a", "c"] * 4
CLEAN = sw.fit(np.array(X, dtype=float), np.array(Y), n_knots=1)

HOLDERS = {
    "tuple": tuple,
    "uint8": lambda x: np.array(x, dtype=np.uint8),
    "float16": lambda x: np.array(x, dtype=np.float16),
    "big-endian": lambda x: np.array(x, dtype=">f4"),
    "long double": lambda x: np.array(x, dtype=np.longdouble),
    "object": lambda x: np.array(x, dtype=object),
    "text": lambda x: [f" {value} " for value in x],
    "numpy text": lambda x: np.array(x).astype(str),
    "full-width text": lambda x: [f"{value}．０" for value in x],
    "decimal": lambda x: [Decimal(value) for value in x],
    "column": lambda x: np.array(x)[:, None],
    "masked": np.ma.array,
    "nullable": lambda x: pd.array(x, dtype="Int64"),
    "categorical": lambda x: pd.Series(x, dtype=pd.CategoricalDtype(range(20, -1, -1))),
    "repeated index": lambda x: pd.Series(x, index=["k"] * len(x)),
    "index": pd.Index,
    "frame": pd.DataFrame,
    "polars": pl.Series,
    "polars frame": lambda x: pl.DataFrame({"x": x}),
    "durations": lambda x: pd.to_timedelta(x, unit="h"),
    "python durations": lambda x: [dt.timedelta(minutes=value) for value in x],
    "durations as text": lambda x: pd.to_timedelta(np.multiply(x, 7), unit="h").astype(str),
    "python dates": lambda x: [dt.date(2025, 1, 1 + value) for value in x],
    "iso text": lambda x: [f"2025-01-{1 + value:02}" for value in x],
    "periods": lambda x: pd.PeriodIndex([f"2025-01-{1 + value:02}" for value in x], freq="D"),
    "numpy days": lambda x: np.array(x, dtype="datetime64[D]"),
    "polars dates": lambda x: pl.Series([dt.date(2025, 1, 1 + value) for value in x]),
    "across a clock change": lambda x: (
        pd.Timestamp("2025-03-29 20:00", tz="Europe/Oslo") + pd.to_timedelta(x, unit="h")
    ),
    "offsets as text": lambda x: HOLDERS["across a clock change"](x).astype(str),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_any_holder_of_x(holder):
    x = HOLDERS[holder](X)
    fit = sw.fit(x, Y, n_knots=1)
    assert_allclose(fit.fitted, CLEAN.fitted, atol=1e-8)
    assert_allclose(fit.predict(x), CLEAN.fitted, atol=1e-8)
    assert sw.fit(x, Y, knots=fit.knots).basis == fit.basis


def test_polars_keeps_zones_nulls_and_level_order():
    times = pl.Series([dt.datetime(2025, 1, 1, hour) for hour in X]).dt.replace_time_zone("EET")
    arm = pl.Series([*ARM[:-1], None], dtype=pl.Enum(["c", "b", "a"]))
    fit = sw.fit("t", "y", data=pl.DataFrame({"t": times, "y": Y, "arm": arm}), covariates="arm")
    assert fit.basis.domain[0].isoformat() == "2025-01-01T00:00:00+02:00"
    assert (fit.typical_covariates, fit.n_dropped) == ({"arm": "c"}, 1)


def test_masked_cells_are_missing():
    fit = sw.fit(np.ma.masked_equal([*X, -999], -999), [*Y, 1.0], n_knots=1)
    assert_allclose(fit.coef, CLEAN.coef)


def test_an_index_can_be_named_and_labels_the_results():
    data = pd.DataFrame({"y": Y}, index=pd.Index(X, name="day"))
    table = sw.fit("day", "y", data=data, n_knots=1).to_frame()
    assert table.index.equals(data.index)
    assert_allclose(table["fitted"], CLEAN.fitted)


def test_series_in_different_orders_are_not_paired_by_guess():
    x, y = pd.Series(X), pd.Series(Y)
    with pytest.raises(ValueError, match="different orders"):
        sw.fit(x.sort_values(), y)
    with pytest.raises(ValueError, match="other labels"):
        sw.fit(x.drop(4), y.drop(3))
    with pytest.raises(ValueError, match="different orders"):
        sw.fit("x", y, data=x.sort_values().to_frame("x"))


def test_the_callers_data_and_the_result_are_independent():
    data = pd.DataFrame({"x": np.arange(12.0), "y": Y, "w": np.ones(12), "z": np.sin(X)})
    arrays = {name: data[name].to_numpy(copy=True) for name in data}
    fit = sw.fit(arrays["x"], arrays["y"], weights=arrays["w"], covariates=arrays["z"], n_knots=2)
    for name, array in arrays.items():
        assert array.tolist() == data[name].tolist()
        array[:] = 1.0
    expected = sw.fit("x", "y", data=data, covariates="z", n_knots=2)
    assert_allclose(fit.residuals, expected.residuals)
    assert_allclose(sw.reduce_knots(fit)[0].rss, sw.reduce_knots(expected)[0].rss)


def test_levels_and_new_rows():
    data = pd.DataFrame({"x": X, "y": Y, "arm": ARM})
    untidy = data.assign(arm=[" b", "a ", "c", *ARM[3:]])
    fit = sw.fit("x", "y", data=untidy, covariates="arm", reference={"arm": "c"})
    assert fit.coefficients().index[:2].tolist() == ["arm: a vs c", "arm: b vs c"]
    assert_allclose(fit.predict(data), sw.fit("x", "y", data=data, covariates="arm").fitted)
    assert_allclose(fit.predict(X, {"arm": "c"}), fit.predict(X, "typical"))
    assert np.isnan(fit.predict([1, 2], {"arm": ["a", None]})).tolist() == [False, True]
    with pytest.raises(ValueError, match="'d', which the fit has not seen"):
        fit.predict(1, {"arm": "d"})
    with pytest.raises(ValueError, match="has the covariates 'arm'"):
        fit.predict(1)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["1", "2", "3"] * 4, "whole numbers as text"),
        (["Male", "male", "F"] * 4, "only in case"),
        (["drug", "drug.", "none"] * 4, "how they are typed"),
        (["caf\u00e9", "cafe\u0301", "tea"] * 4, "how they are typed"),
        (["NA", "EU", "AS"] * 4, "the text 'NA'"),
    ],
)
def test_an_ambiguous_covariate_is_not_guessed(values, message):
    with pytest.raises(ValueError, match=message):
        sw.fit(X, Y, covariates=values)
    assert sw.fit(X, Y, covariates=pd.Categorical(values)).rank == 6


@pytest.mark.parametrize("stray", ["<LOD", "52 kg"])
def test_amounts_with_text_among_them_are_not_levels(stray):
    values = [*(f"{n}.5" for n in range(20)), *[stray] * 40]
    with pytest.raises(ValueError, match=f"'lab' holds '{stray}'"):
        sw.fit(range(60), range(60), covariates={"lab": values})


def test_subject_ids_are_neither_split_nor_merged():
    with pytest.raises(ValueError, match="7 and '7'"):
        sw.fit(X, Y, groups=[7, "7", 8] * 4)
    long_ids = pl.Series([None, *(2**60 + n % 3 for n in range(11))])
    assert sw.fit(X, Y, cluster=long_ids)._core.description.n_clusters == 3
    assert sw.fit(X, Y, covariates=pl.Series(["0", "1", "2"] * 4, dtype=pl.Categorical)).rank == 6


def test_new_rows_are_read_as_the_fitted_ones_were():
    data = pd.DataFrame({"x": X, "y": Y, "z": np.sin(X)})
    fit = sw.fit("x", "y", data=data.set_index("x"), covariates="z")
    assert_allclose(fit.predict(data.set_index("x")), fit.fitted)
    assert_allclose(fit.predict({"x": 5, "z": np.sin(5)}), fit.fitted[0])
    with pytest.raises(ValueError, match="different orders"):
        fit.predict(data.x, data[["z"]][::-1])
    with pytest.raises(ValueError, match="no column 'x'"):
        sw.fit("x", "y", data=data).predict(data[["z"]])


def test_a_repeated_hour_is_not_guessed():
    fit = sw.fit(pd.date_range("2024-10-26", periods=12, freq="6h", tz="Europe/Berlin"), Y)
    with pytest.raises(ValueError, match="clock change"):
        fit.predict("2024-10-27 02:30")
    assert np.isfinite(fit.predict("2024-10-27 02:30+01:00"))


TABLE = pd.DataFrame({"date": HOLDERS["iso text"](X), "y": Y, "arm": ARM})


def fit_table(data):
    return sw.fit("date", "y", data=data, covariates="arm", n_knots=1)


def test_tables_from_csv_and_xlsx(tmp_path):
    TABLE.assign(date=pd.to_datetime(TABLE.date)).to_excel(tmp_path / "a.xlsx", index=False)
    text = TABLE.to_csv(index=False)
    tables = [
        pd.read_excel(tmp_path / "a.xlsx"),
        pd.read_csv(io.StringIO(text + ",,\n,,\n")),
        pd.read_csv(io.StringIO(text), dtype=str),
        pd.read_csv(io.StringIO(text), dtype_backend="numpy_nullable"),
        pl.read_csv(io.StringIO(text), try_parse_dates=True),
    ]
    for table in tables:
        assert_allclose(fit_table(table).coef, fit_table(TABLE).coef)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.to_csv(index=False, sep=";"), "sep=';'"),
        (TABLE.to_csv(index=False, decimal=","), "'y' holds '3,5'.*decimal="),
        (TABLE.to_csv(index=False) + "Total,31.25,\n", "'date' holds 'Total'"),
        (TABLE.to_csv(index=False).replace("2025-01-", "1/2/20"), "'date' holds.*to_datetime"),
        (TABLE.to_csv(index=False).replace(",y,", ", Y ,"), "did you mean ' Y '"),
        ("My study,,\n" + TABLE.to_csv(index=False), "header row"),
    ],
    ids=["semicolons", "decimal commas", "total row", "slashed dates", "padded name", "title"],
)
def test_a_misread_file_names_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        fit_table(pd.read_csv(io.StringIO(text)))
