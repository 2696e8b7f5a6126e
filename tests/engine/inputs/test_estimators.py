"""The scikit-learn estimators read data as every other function does."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw

DAYS = pd.date_range("2025-01-01", periods=200, unit="s")
HOLDERS = {
    "pandas": lambda days: pd.DataFrame({"day": days}),
    "polars": lambda days: pl.DataFrame({"day": days.as_unit("ms").to_numpy()}),
    "numpy": lambda days: days.to_numpy()[:, None],
    "objects": lambda days: days.astype(object).to_numpy()[:, None],
    "text": lambda days: pd.DataFrame({"day": days.astype(str)}),
}


@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
def test_dates_are_dates_in_every_resolution(hold):
    model = sw.SplineRegressor(n_knots=1).fit(hold(DAYS), np.arange(200))
    for unit in ("s", "us", "ns"):
        assert_allclose(model.predict(hold(DAYS[10:11].as_unit(unit))), 10)
    assert DAYS[0] < model.knots_[0] < DAYS[-1]


def test_numbers_do_not_pass_for_the_dates_of_the_fit():
    model = sw.SplineRegressor(n_knots=0).fit(HOLDERS["numpy"](DAYS), np.arange(200))
    with pytest.raises(TypeError, match=r"holds numbers, but the axis .* is in dates"):
        model.predict([[20_100.0]])


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"day": DAYS.where(DAYS[3] != DAYS)}),
        np.ma.masked_equal(np.arange(200.0)[:, None], 3),
    ],
    ids=["NaT", "masked"],
)
def test_every_missing_value_counts_as_nan(X):
    with pytest.raises(ValueError, match="contains NaN"):
        sw.SplineRegressor().fit(X, np.arange(200))


def test_a_feature_may_be_called_y():
    X = pd.DataFrame(np.random.default_rng(0).random((60, 3)), columns=["x", "y", "z"])
    y = X.to_numpy() @ [1, 2, 3]
    assert_allclose(sw.SplineRegressor(n_knots=0).fit(X, y).predict(X), y)
    with pytest.raises(ValueError, match="'y' is the response"):
        sw.SplineRegressor(n_knots=0).fit(X, X["y"])


def test_many_spline_features_keep_to_400_coefficients():
    X = np.random.default_rng(0).random((1000, 9))
    model = sw.SplineRegressor([0, 1, 2, 3, 4], n_knots=0).fit(X, X.sum(axis=1))
    assert model.fit_.basis.n_basis == 3**5
    with pytest.raises(ValueError, match="limit of 400"):
        sw.SplineRegressor(list(range(9))).fit(X, X.sum(axis=1))


def test_a_bad_cell_is_named_with_its_column():
    with pytest.raises(ValueError, match="Column 'dose' holds '1,5'"):
        sw.SplineRegressor().fit(pd.DataFrame({"dose": ["1", "1,5", "2"]}), [1, 2, 3])


def test_masked_samples_of_curves_are_missing():
    clean = np.outer([1, 2, 4], np.linspace(0, 1, 21))
    holed = np.ma.masked_equal(np.where(np.eye(3, 21, 5), -9999, clean), -9999)
    model = sw.CurveTransformer(n_knots=1)
    assert_allclose(model.inverse_transform(model.fit_transform(holed)), clean, atol=1e-9)
