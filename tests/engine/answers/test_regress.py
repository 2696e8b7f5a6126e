import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import BayesianRidge, RidgeCV

import splinewidgets as sw
from splinewidgets.engine.answers.calibration.averages import averaging
from splinewidgets.engine.answers.calibration.pls import pls_path

T = np.linspace(0, 1, 40)
KNOTS = np.linspace(0, 1, 10)[1:-1]
SHAPES = {"wave": np.sin(6 * T), "peak": np.exp(-(((T - 0.6) / 0.05) ** 2) / 2)}


def draw(rng, count, shape="wave", noise=0.3):
    values = rng.normal(size=(count, len(T))).cumsum(axis=1)
    signal = np.trapezoid(values * SHAPES[shape], T)
    return values, signal + noise * rng.normal(size=count)


def with_gaps(rng, values, length):
    starts = rng.integers(len(T) - length + 1, size=(len(values), 1))
    places = np.arange(len(T))
    return np.where((places >= starts) & (places < starts + length), np.nan, values)


def test_predictions_are_the_integral_of_the_coefficient_function():
    rng = np.random.default_rng(0)
    values, y = draw(rng, 50)
    t, age = T**1.5, rng.normal(50, 9, 50)
    curves = sw.Curves(t[::-1], values[:, ::-1], labels={"age": age})
    model = sw.regress(curves, y + age / 10, covariates="age", knots=[0.2, 0.21, 0.7])
    fine = np.linspace(0, 1, 20_001)
    integrals = [np.trapezoid(np.interp(fine, t, row) * model.spline(fine), fine) for row in values]
    intercept, slope = model.coefficients()["estimate"]
    assert_allclose(model.predict(curves), intercept + slope * age + integrals, atol=1e-6)
    lower, upper = model.coefficients().loc["age", ["lower", "upper"]]
    assert lower < 0.1 < upper < lower + 0.03


def test_it_agrees_with_bayesian_ridge_on_the_local_averages():
    values, y = draw(np.random.default_rng(1), 400)
    model = sw.regress(sw.Curves(T, values), y, knots=KNOTS)
    averages = values @ averaging(model.basis, T)
    peer = BayesianRidge(tol=1e-9).fit(averages, y)
    assert_allclose(model.predict(sw.Curves(T, values)), peer.predict(averages), atol=0.005)


def test_a_yes_or_no_agrees_with_logistic_regression_when_data_abound():
    rng = np.random.default_rng(2)
    values = rng.normal(size=(1500, len(T))).cumsum(axis=1)
    ill = rng.random(1500) < expit(np.trapezoid(values * (2 - 3 * T), T))
    curves = sw.Curves(T, values, labels={"state": np.where(ill, "sick", "healthy")})
    model = sw.regress(curves, "state", knots=[], degree=1, folds=2)
    peer = sm.Logit(ill, sm.add_constant(values @ averaging(model.basis, T))).fit(disp=False)
    assert model.classes == ("healthy", "sick")
    assert_allclose(
        model.interval(curves), peer.get_prediction().summary_frame().iloc[:, [0, 2, 3]], atol=0.01
    )


def test_classes_that_part_cleanly_get_finite_chances():
    values, y = draw(np.random.default_rng(3), 40, noise=0)
    curves = sw.Curves(T, values + np.outer(y > 0, 20 * SHAPES["wave"]))
    model = sw.regress(curves, y > 0)
    assert model.summary()["misclassified"] == 0
    assert np.isfinite(model.coefficient_function()).all(axis=None)


def test_pls_equals_scikit_learns():
    values, y = draw(np.random.default_rng(4), 30)
    path = pls_path(values - values.mean(axis=0), y - y.mean(), 8)
    for count in (1, 3, 8):
        peer = PLSRegression(count, scale=False).fit(values, y)
        assert_allclose(path[:, count], peer.coef_.ravel(), atol=1e-10)


def test_knots_gather_where_the_curves_matter_and_beat_the_rivals():
    values, y = draw(np.random.default_rng(5), 120, "peak", noise=0.01)
    model = sw.regress(sw.Curves(T, values), y)
    assert np.mean(np.abs(model.knots - 0.6) < 0.15) > 0.5
    assert model.cv_error < model.rivals().min()
    assert model.rivals()["No curves"] == pytest.approx(y.std(), rel=0.03)


def test_a_fold_is_predicted_by_a_search_that_never_saw_it():
    values, y = draw(np.random.default_rng(6), 45, "peak", noise=0.02)
    curves = sw.Curves(T, values)
    model = sw.regress(curves, y, folds=3)
    held = model._study.folds == 0
    apart = sw.regress(curves.take(~held), y[~held], folds=2)
    assert not np.array_equal(apart.knots, model.knots)
    assert_allclose(model.held_out[held], apart.predict(curves.take(held)))


@pytest.mark.parametrize("told_by", ["groups", "ids", "header", "copies"])
def test_replicates_do_not_make_noise_look_predictable(told_by):
    rng = np.random.default_rng(7)
    values, y = (
        part.repeat(3, axis=0) for part in (rng.normal(size=(20, 40)), rng.normal(size=20))
    )
    values += 0.01 * rng.normal(size=values.shape) * (told_by != "copies")
    owners = np.arange(60) // 3
    naming = {"ids": {"ids": owners}, "header": {"labels": {"Sample ID": owners}}}
    curves = sw.Curves(T, values, **naming.get(told_by, {}))
    model = sw.regress(curves, y, groups=owners if told_by == "groups" else None, n_knots=30)
    assert model.n_subjects == 20
    assert model.cv_error > 0.8 * y.std()


def test_exact_copies_change_nothing():
    values, y = draw(np.random.default_rng(8), 30)
    curves, rows = sw.Curves(T, values), [*range(30), 0, 0, 7]
    once = sw.regress(curves, y, knots=KNOTS)
    again = sw.regress(sw.Curves(T, values[rows]), y[rows], knots=KNOTS)
    assert_allclose(again.coefficient_function(), once.coefficient_function(), atol=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_bands_and_intervals_cover(shape):
    rng, bands, intervals = np.random.default_rng(9), [], []
    for _ in range(25):
        values, y = draw(rng, 280, shape, noise=0.1)
        model = sw.regress(sw.Curves(T, values[:80]), y[:80], folds=2)
        band, limits = model.coefficient_function(), model.interval(sw.Curves(T, values[80:]))
        bands.append((band["lower"] <= SHAPES[shape]) & (SHAPES[shape] <= band["upper"]))
        intervals.append((limits["lower"] <= y[80:]) & (y[80:] <= limits["upper"]))
    assert np.mean(bands) >= 0.93
    assert 0.94 <= np.mean(intervals) <= 0.98


def test_a_gap_widens_an_interval_where_it_matters_and_it_still_covers():
    values, y = draw(np.random.default_rng(10), 700, "peak", noise=0.02)
    model = sw.regress(sw.Curves(T, values[:200]), y[:200], folds=3)
    widths = {}
    for name, gap in {"none": T < 0, "far": T < 0.2, "on": np.abs(T - 0.6) < 0.12}.items():
        limits = model.interval(sw.Curves(T, np.where(gap, np.nan, values[200:])))
        assert np.mean((limits["lower"] <= y[200:]) & (y[200:] <= limits["upper"])) > 0.91
        widths[name] = np.mean(limits["upper"] - limits["lower"])
    assert widths["far"] < 1.1 * widths["none"] < widths["on"] / 3


def test_it_learns_from_curves_that_all_have_gaps():
    rng = np.random.default_rng(11)
    values, y = draw(rng, 500)
    whole = sw.regress(sw.Curves(T, values[:150]), y[:150], folds=3)
    gappy = sw.regress(sw.Curves(T, with_gaps(rng, values[:150], 8)), y[:150], folds=3)
    new = sw.Curves(T, values[150:])
    errors = [np.std(model.predict(new) - y[150:]) for model in (whole, gappy)]
    assert errors[1] < 1.1 * errors[0]


def test_it_learns_from_a_few_visits_at_each_subjects_own_times():
    rng = np.random.default_rng(12)
    levels, slopes = rng.normal(size=(2, 400))
    times = [np.r_[0, 1], *(np.sort(rng.random(rng.integers(1, 7))) for _ in range(399))]
    samples = [
        a + b * (4 * t - 2) + rng.normal(0, 0.2, len(t))
        for a, b, t in zip(levels, slopes, times, strict=True)
    ]
    curves, y = sw.Curves(times, samples), slopes + rng.normal(0, 0.2, 400)
    model = sw.regress(curves.take(slice(200)), y[:200], folds=3)
    limits = model.interval(curves.take(slice(200, None)))
    assert np.std(limits["estimate"] - y[200:]) < 0.55
    assert np.mean((limits["lower"] <= y[200:]) & (y[200:] <= limits["upper"])) > 0.91
    widths, counts = limits["upper"] - limits["lower"], curves.n_samples[200:]
    assert widths[counts == 1].mean() > 2 * widths[counts == 6].mean()


@settings(max_examples=8)
@given(st.integers(-6, 6), st.integers(-6, 6), st.integers(-3, 3), st.sampled_from([0, 1e4]))
def test_units_and_offsets_change_nothing(of_values, of_y, of_t, offset):
    values, y = draw(np.random.default_rng(13), 25)
    plain = sw.regress(sw.Curves(T, values), y, n_knots=6, folds=2)
    curves = sw.Curves((T + offset) * 10.0**of_t, (values + offset) * 10.0**of_values)
    scaled = sw.regress(curves, (y + offset) * 10.0**of_y, n_knots=6, folds=2)
    assert_allclose(scaled.held_out / 10.0**of_y - offset, plain.held_out, atol=1e-5)


def test_dates_categories_and_missing_outcomes():
    values, y = draw(np.random.default_rng(14), 40)
    days, farm = pd.date_range("2024-01-01", periods=len(T)), np.tile(["a", "b"], 20)
    y = np.where(np.arange(40) < 3, np.nan, y + 5 * (farm == "b"))
    curves = sw.Curves(days, values, labels={"farm": farm, "yield": y})
    model = sw.regress(curves, "yield", covariates=["farm"], knots=["2024-01-15"])
    assert "Left out 3 curves without 'yield'" in repr(model)
    assert list(model.coefficient_function().index) == list(days)
    assert model.to_frame().index.tolist() == list(range(3, 40))
    on = [model.predict(curves, {"farm": name}) for name in "ab"]
    assert_allclose(on[1] - on[0], 5, atol=0.3)
    assert_allclose(model.predict(curves), np.where(farm == "a", *on))
    with pytest.raises(ValueError, match="needs the covariate 'farm'"):
        model.predict(sw.Curves(days, values))
    with pytest.raises(TypeError, match="holds numbers"):
        model.predict(sw.Curves(T, values), {"farm": "a"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": "fatt"}, "no column 'fatt'"),
        ({"y": [1.0, 2.0]}, "length 2, but there are 12 curves"),
        ({"y": [3.0] * 12}, "the same for every curve"),
        ({"y": list("abc") * 4, "family": "binomial"}, "3 values, but a yes or no has two"),
        ({"y": ["1.5", "n.d.", *map(str, range(10))]}, "'n.d.'"),
        ({"y": [True] + [False] * 11}, "True for only 1 subject"),
        ({"y": pd.Series(np.arange(12.0))[::-1]}, "not in the order of the curves"),
        ({"groups": np.arange(12) % 3}, "at least 6 subjects"),
        ({"covariates": "fat"}, "cannot also be a covariate"),
        (
            {"covariates": {"a": np.arange(12), "b": 2 * np.arange(12)}},
            "'b' is constant, or follows",
        ),
        ({"knots": [0.5], "n_knots": 3}, "not both"),
        ({"knots": [2]}, "not strictly inside"),
    ],
)
def test_bad_arguments_are_named(options, message):
    values, y = draw(np.random.default_rng(15), 12)
    with pytest.raises(ValueError, match=message):
        sw.regress(sw.Curves(T, values, labels={"fat": y}), **{"y": "fat", **options})


def test_a_gap_in_one_wine_spectrum_leaves_the_calibration_alone(datasets):
    whole = sw.Curves.from_wide(pd.read_csv(datasets / "wine.csv"))
    values = whole.values.copy()
    values[5, :10] = np.nan
    gappy = sw.Curves(whole.t, values, labels=whole.labels)
    models = [sw.regress(curves, "alcohol", folds=2) for curves in (whole, gappy)]
    assert_allclose(models[1].predict(gappy), models[0].predict(whole), atol=0.03)


def faint_band(seed, count):
    rng, t, orders = np.random.default_rng(seed), np.linspace(0, 1, 300), np.arange(8)[:, None]
    y = rng.normal(size=count)
    baselines = rng.normal(size=(count, 8)) @ (np.cos(np.pi * orders * t) * 0.4**orders)
    band = 0.003 * np.outer(rng.normal(y, 0.4), np.exp(-(((t - 0.6) / 0.02) ** 2) / 2))
    return sw.Curves(t, rng.normal(baselines + band, 2e-4)), y


@pytest.mark.parametrize("seed", range(3))
def test_a_faint_band_under_baselines_is_learned_from_few_spectra_as_ridge_learns_it(seed):
    curves, y = faint_band(seed, 540)
    known, new = curves.take(slice(40)), curves.take(slice(40, None))
    peer = RidgeCV(np.logspace(-10, 2, 25)).fit(known.values, y[:40]).predict(new.values)
    ours = sw.regress(known, y[:40], folds=2).predict(new)
    assert np.std(ours - y[40:]) < 1.1 * np.std(peer - y[40:]) < 0.55


def test_a_faint_band_also_tells_a_yes_from_a_no():
    curves, y = faint_band(0, 540)
    model = sw.regress(curves.take(slice(40)), y[:40] > 0, folds=2)
    assert np.mean((model.predict(curves.take(slice(40, None))) > 0.5) == (y[40:] > 0)) > 0.75
