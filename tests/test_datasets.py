import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

from splinewidgets import datasets

SHAPES = {
    "andes": (181, 2),
    "co2": (2284, 2),
    "doctor_visits": (20190, 4),
    "hawaii": (1849, 3),
    "sea_temperature": (732, 3),
    "tecator": (215, 104),
    "unemployment": (203, 2),
    "vignette_surface": (10000, 3),
}


@pytest.mark.parametrize("name", sorted(set(datasets.__all__) - {"credit"}))
def test_each_table_is_new_and_carries_its_credit(name):
    load = getattr(datasets, name)
    table = load()
    assert table.shape == SHAPES[name]
    assert table.attrs["credit"] == datasets.credit(name)
    assert "Source:" in datasets.credit(name)
    assert "Terms:" in datasets.credit(name)
    del table[table.columns[0]]
    assert load().shape == SHAPES[name]


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="'tecator'"):
        datasets.credit("Tecator")


@pytest.mark.parametrize(
    ("name", "column", "source", "source_column"),
    [
        ("co2", "co2", "co2", "co2"),
        ("unemployment", "rate", "macrodata", "unemp"),
        ("doctor_visits", "visits", "randhie", "mdvis"),
        ("doctor_visits", "disease", "randhie", "disea"),
    ],
)
def test_values_are_those_of_statsmodels(name, column, source, source_column):
    expected = getattr(sm.datasets, source).load_pandas().data[source_column]
    assert_allclose(getattr(datasets, name)()[column], expected)


def test_sea_temperatures_are_those_of_statsmodels():
    wide = datasets.sea_temperature().pivot(index="year", columns="month", values="temperature")
    assert_allclose(wide.reset_index(), sm.datasets.elnino.load_pandas().data)


def test_dates_are_dates():
    dates = datasets.unemployment()["date"]
    assert_array_equal(dates, pd.date_range("1959-01-01", "2009-07-01", freq="QS"))
    assert datasets.co2()["date"][0] == pd.Timestamp("1958-03-29")
    assert datasets.co2()["co2"].isna().sum() == 59


def test_the_relief_lies_where_the_map_has_it():
    hawaii, andes = datasets.hawaii(), datasets.andes()
    summit = hawaii.loc[hawaii["elevation"].idxmax()]
    assert_allclose([summit["longitude"], summit["latitude"]], [-155.55, 19.65], atol=0.3)
    assert andes["longitude"][andes["elevation"].idxmin()] == pytest.approx(-71.3, abs=0.2)


def test_tecator_has_its_known_values_and_its_note():
    table = datasets.tecator()
    assert table.iloc[0, :6].tolist() == [1, 60.5, 22.5, 16.7, 2.61776, 2.61814]
    assert_allclose(table.columns[4:].astype(float), np.linspace(850, 1050, 100), atol=0.005)
    assert table.iloc[:, 4:].duplicated().sum() == 22
    assert "permission note is attached" in table.attrs["credit"]


def test_the_vignette_surface_has_the_values_from_r(reference):
    table, expected = datasets.vignette_surface(), reference("vignette_surface")
    assert_allclose(table["x1"][:100], expected["x1"], rtol=1e-12)
    assert_allclose(table["x2"][::100], expected["x2"], rtol=1e-12)
