"""Kinds of data that trip spline fits, each with its right result."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw

pytestmark = pytest.mark.filterwarnings("error")


def test_tied_x():
    x = [0] * 14 + [1, 2, 3, 5, 8, 13]
    fit = sw.fit(x, np.sqrt(x), n_knots=3)
    assert fit.knots.tolist() == [2, 3, 5]
    assert fit.rank == 7


def test_unsorted_repeated_x():
    x, noise = np.array([3, 1, 2, 5, 4, 1, 3, 5, 2, 4]), np.repeat([0.5, -0.5], 5)
    fit = sw.fit(x, x**2 + noise, knots=[3])
    assert_allclose([fit.predict(2.5), fit.rss], [6.25, 2.5])
    assert_allclose(fit.residuals, noise)


def test_gap_in_the_data():
    x = np.concatenate([np.linspace(0, 2, 11), np.linspace(8, 10, 11)])
    with pytest.warns(sw.GapWarning, match="x from 3 to 7 .no rows between 2 and 8") as caught:
        fit = sw.fit(x, np.sin(x), knots=[3, 4, 5, 6, 7])
    assert len(caught) == 1
    assert (fit.rank, fit.coef.size) == (8, 9)
    halves = [np.polyval(np.polyfit(half, np.sin(half), 3), half) for half in np.split(x, 2)]
    assert_allclose(fit.fitted, np.concatenate(halves), atol=1e-10)
    assert_allclose(fit.rss, np.sum((np.sin(x) - np.concatenate(halves)) ** 2))
    for values in (fit.predict([1, 3.1, 5, 9]), fit.standard_error([1, 3.1, 5, 9])):
        assert np.isnan(values).tolist() == [False, True, True, False]
    path = sw.reduce_knots(fit)
    assert_allclose(path[4].rss, fit.rss)
    assert len(path.summary()) == 6
    assert sw.fit(x, np.sin(x), knots=[4, 6]).rank == 6


def test_empty_corner():
    points = np.array([(u, v) for u in range(21) for v in range(21) if min(u, v) <= 10]) / 20
    with pytest.warns(sw.GapWarning, match="x1 from 0.5 to 1 and x2 from 0.5 to 1"):
        fit = sw.fit(points, points.sum(axis=1), knots=[[0.5], [0.5]])
    assert (fit.rank, fit.coef.size) == (24, 25)
    assert_allclose(fit.predict([[0.2, 0.9], [0.8, 0.8]]), [1.1, np.nan])
    assert sw.reduce_knots(fit)[0].rank == 16


def test_outside_the_domain():
    fit = sw.fit(range(7), np.arange(7) ** 2, knots=[3])
    with pytest.raises(ValueError, match=r'\[0, 6\].*"constant", "linear" or "nan"'):
        fit.predict(8)
    for rule, expected in {"constant": 36, "linear": 60, "nan": np.nan}.items():
        assert_allclose(fit.predict([8, 2], extrapolate=rule), [expected, 4])
        assert_allclose(fit.spline(8, extrapolate=rule), expected)


@pytest.mark.parametrize("missing", [np.nan, None, pd.NA, pd.NaT, np.ma.masked, ""], ids=repr)
def test_missing_rows(missing):
    x, y = list(range(12)), [2 * value + 1 for value in range(12)]
    x[3] = y[8] = missing
    for degree in range(4):
        fit = sw.fit(x, y, degree=degree)
        assert (fit.n_rows, fit.n_dropped) == (10, 2)
        assert np.flatnonzero(np.isnan(fit.residuals)).tolist() == [3, 8]
    assert_allclose(fit.predict(6.5), 14)
    assert "2 dropped" in repr(fit)
    assert "Dropped 2 rows with missing values." in fit.notes


def test_infinity_is_refused():
    with pytest.raises(ValueError, match="'y' is infinite at position 2"):
        sw.fit(range(5), [0, 1, np.inf, 3, 4])


@pytest.mark.parametrize("name", ["constant", "copy", "far_line", "one_level", "twice_age"])
def test_redundant_covariate(name):
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.uniform(size=(50, 3)), columns=["x", "y", "age"])
    data = data.assign(constant=0.1, copy=data.x, far_line=1e4 + 1e3 * data.x, one_level="a")
    data["twice_age"] = 2 * data.age
    with pytest.raises(ValueError, match=f"Covariate '{name}'"):
        sw.fit("x", "y", data=data, n_knots=2, covariates=["age", name])


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_dates(unit, zone):
    dates = pd.date_range("2025-03-03", periods=9, freq="7D", tz=zone)
    fit = sw.fit(dates, range(9), n_knots=1)
    when = pd.DatetimeIndex(["2025-03-13 12:00"], tz=zone).as_unit(unit)
    assert_allclose(fit.predict(when), 1.5)
    assert_allclose(fit.predict(np.datetime64("2025-03-13T12:00", unit)), 1.5)
    assert fit.knots.tolist() == [dates[4]]
    assert sw.knot_influence(fit)["knot"].tolist() == [dates[4]]
    assert sw.reduce_knots(fit).summary()["next_knot"][1] == dates[4]
    assert fit.spline.control_net["x"][0] == dates[0]
    with pytest.raises(TypeError, match="holds numbers, but the axis 'x' is in dates"):
        fit.predict(20160)


@pytest.mark.parametrize(("shift", "scale", "lift"), [(1.8e9, 1, 0), (0, 1, 1e9), (0, 1e-9, 0)])
def test_large_offset_or_tiny_scale(shift, scale, lift):
    random = np.random.default_rng(0)
    x = random.uniform(0, 100, 500)
    y = np.sin(x / 8) + random.normal(0, 0.1, 500)
    plain = sw.reduce_knots(sw.fit(x, y, n_knots=15)).summary()
    moved = sw.reduce_knots(sw.fit(x * scale + shift, y + lift, n_knots=15)).summary()
    assert_allclose((moved["next_knot"][1:] - shift) / scale, plain["next_knot"][1:], atol=1e-5)
    assert_allclose(moved["rss"], plain["rss"], rtol=1e-6)


def test_a_covariate_far_from_zero():
    x, z, y = np.random.default_rng(0).uniform(size=(3, 200))
    near, far = (sw.fit(x, y, covariates=z + shift, n_knots=2) for shift in (0, 1e9))
    assert_allclose(far.interval(x, z + 1e9), near.interval(x, z), atol=1e-6)


@pytest.mark.parametrize("factor", [1, 1000])
def test_weights(factor):
    y, weights = [0, 0, 0, 0, 0, 6], factor * np.array([1, 1, 1, 1, 1, 4])
    assert_allclose(sw.fit(range(6), y, degree=1, weights=weights).coef, [-16 / 9, 44 / 9])
    extra = sw.fit([*range(6), 99], [*y, 5], degree=1, weights=[*weights, 0])
    assert_allclose(extra.coef, [-16 / 9, 44 / 9])
    assert extra.n_rows == 6
    with pytest.raises(ValueError, match="negative weight"):
        sw.fit(range(6), y, weights=-weights)


def test_descending_axis():
    x = np.linspace(1800, 1000, 81)
    down, up = (sw.fit(each, np.sin(each / 90), n_knots=5) for each in (x, x[::-1]))
    assert_allclose(down.coef, up.coef)
    assert_allclose(down.fitted, up.fitted[::-1])


@pytest.mark.parametrize("role", ["x", "y", "weights", "covariates"])
@pytest.mark.parametrize("text", ["1,5", "n/a"])
def test_text_in_a_number_column(role, text):
    data = pd.DataFrame({"a": range(6), "b": range(6), "dose": ["1", "2", text, "4", "?", "6"]})
    with pytest.raises(ValueError, match=f"'dose' holds '{text}'"):
        sw.fit(**{"x": "a", "y": "b", role: "dose"}, data=data)


def test_a_misspelt_column():
    with pytest.raises(ValueError, match="no column 'dsoe'; did you mean 'dose'"):
        sw.fit("dsoe", "y", data={"dose": [1, 2], "y": [1, 2]})


def test_exact_fit():
    fit = sw.fit(range(20), [7] * 20, n_knots=4)
    assert (fit.rss, fit.rse, fit.sign_changes) == (0, 0, 0)
    assert "undefined" in fit.notes[0]
    assert "BIC: undefined" in repr(fit)
    assert sw.knot_influence(fit)["p_value"].isna().all()
    path = sw.reduce_knots(fit)
    assert [path.choose(rule) for rule in ("elbow", "aic", "bic", "cv")] == [0, 0, 0, 0]


def test_an_interpolating_model_is_not_chosen_for_being_exact():
    y = np.random.default_rng(0).normal(size=10)
    path = sw.reduce_knots(sw.fit(range(10), y, n_knots=6))
    assert np.isnan(path[6].rse)
    assert path.choose("bic") < 6


def test_markup_in_a_name():
    name = '<img src=x> "a" $b$'
    fit = sw.fit(name, "y", data={name: range(9), "y": np.sin(range(9))})
    assert name in repr(fit)
    assert "<img" not in fit._repr_html_()


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: sw.fit(range(100), range(100), n_knots=10**6),
        lambda: sw.fit(range(100), range(100), n_knots=10**12),
        lambda: sw.fit(np.arange(300).reshape(100, 3), range(100), n_knots=996),
        lambda: sw.fit(np.arange(3000).reshape(100, 30), range(100)),
        lambda: sw.TensorBasis(*[sw.BSplineBasis(range(1, 997), domain=(0, 997))] * 3),
        lambda: sw.fit(range(900), range(900), covariates=[f"id{n}" for n in range(900)]),
    ],
)
def test_absurd_size(attempt):
    sw.fit(range(9), range(9))  # Imports must not count towards the peak.
    tracemalloc.start()
    with pytest.raises(ValueError, match="above the limit of"):
        attempt()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6
