import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import splinewidgets as sw

T = np.linspace(0, 1, 100)
BASIS = sw.Splinet([0.1, 0.3, 0.5, 0.7], domain=(0, 1))


def truth(scores, t):
    modes = np.array([np.ones_like(t), np.cos(np.pi * t), 0.5 * np.sin(2 * np.pi * t)])
    return 2 * np.sin(3 * t) + scores @ modes


def visits(count, seed=0, noise=0.3):
    """One to seven noisy samples of each curve, and the curves' scores."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(count, 3))
    times = [np.sort(rng.choice(T, rng.integers(1, 8), replace=False)) for _ in scores]
    pairs = zip(scores, times, strict=True)
    return sw.Curves(times, [truth(s, t) + rng.normal(0, noise, len(t)) for s, t in pairs]), scores


def table(count=60, noise=0.05):
    rng = np.random.default_rng(0)
    return truth(rng.normal(size=(count, 3)), T) + rng.normal(0, noise, (count, len(T)))


@pytest.mark.slow
def test_lines_with_few_visits_get_a_mixed_models_predictions():
    rng = np.random.default_rng(0)
    who, t = np.repeat(np.arange(150), 6), rng.uniform(0, 1, 900)
    levels, slopes = rng.normal(size=(2, 150))
    y = 5 + levels[who] + (2 + slopes[who]) * t + rng.normal(0, 0.4, 900)
    peer = sm.MixedLM(y, sm.add_constant(t), who, sm.add_constant(t)).fit(reml=False)
    curves = sw.Curves.from_long({"who": who, "t": t, "y": y}, "who", "t", "y")
    ours = sw.project(curves, sw.BSplineBasis(degree=1, domain=curves.domain))
    misses = ours(t)[who, np.arange(900)] - peer.fittedvalues
    assert np.sqrt(np.mean(misses**2)) < 0.02
    assert ours.noise_variance == pytest.approx(peer.scale, rel=0.03)


def test_sparse_curves_give_their_components_their_noise_and_bands_that_cover():
    curves, scores = visits(300)
    result = sw.fpca(curves)
    paths = truth(scores, curves.t)
    expected = sw.fpca(sw.Curves(curves.t, paths), BASIS).eigenvalues
    assert_allclose(result.eigenvalues[:2], expected[:2], rtol=0.15)
    assert result.noise_variance == pytest.approx(0.09, rel=0.2)
    lower, upper = result.bands()
    covered = (lower < paths) & (paths < upper)
    assert 0.92 < covered.mean() < 0.98
    assert covered[curves.n_samples == 1].mean() > 0.9
    widths = (upper - lower).mean(axis=1)
    assert widths[curves.n_samples == 1].mean() > 1.5 * widths[curves.n_samples == 7].mean()


def test_bands_of_complete_curves_are_those_of_least_squares():
    values = table()
    projection = sw.project(sw.Curves(T, values), BASIS)
    peer = sm.OLS(values[3], BASIS(T)).fit()
    expected = peer.normalized_cov_params * projection.noise_variance
    assert_allclose(projection.covariance([3])[0], expected, atol=1e-12)
    assert projection.noise_variance == pytest.approx(0.05**2, rel=0.1)


def test_a_gap_leaves_the_analysis_of_the_complete_data_and_the_other_curves_alone():
    values = table()
    complete = sw.fpca(sw.Curves(T, values), BASIS)
    values[5, :15] = np.nan
    result = sw.fpca(sw.Curves(T, values), BASIS)
    assert np.flatnonzero(result.projection.borrowed).tolist() == [5]
    assert_allclose(result.explained[:3], complete.explained[:3], atol=1e-3)
    assert_allclose(result.scores[:, :3], complete.scores[:, :3], atol=0.02)
    others = np.arange(60) != 5
    assert_allclose(result.projection.coef[others], complete.projection.coef[others], atol=1e-12)


def test_a_curve_unlike_the_rest_keeps_its_own_shape_where_it_has_samples():
    values = table()
    bump = np.exp(-(((T - 0.6) / 0.1) ** 2))
    basis = sw.BSplineBasis(np.linspace(0, 1, 18)[1:-1], domain=(0, 1))
    plain = values[5].copy()
    values[5] = np.where(T < 0.15, np.nan, plain + bump)
    assert (sw.project(sw.Curves(T, values), basis).fitted[5] - plain)[60] > 0.8


def test_new_curves_borrow_from_the_old_and_not_from_each_other(tmp_path):
    result = sw.fpca(sw.Curves(T, table(200)), BASIS, n_components=2)
    new, scores = visits(40, seed=1, noise=0.05)
    found = result.transform(new)
    assert_allclose(result.transform(new.take([7]))[0], found[7], atol=1e-12)
    expected = result.transform(sw.Curves(T, truth(scores, T)))
    assert np.abs(found - expected)[new.n_samples > 4].max() < 0.3
    sw.save(result, tmp_path / "fpca.json")
    assert_allclose(sw.load(tmp_path / "fpca.json").transform(new), found, atol=1e-12)


def test_what_was_borrowed_is_saved(tmp_path):
    curves, _ = visits(60)
    projection = sw.project(curves, BASIS)
    sw.save(projection, tmp_path / "projection.json")
    loaded = sw.load(tmp_path / "projection.json")
    assert (loaded.lost, loaded.noise_variance) == (projection.lost, projection.noise_variance)
    assert_allclose(sw.fpca(loaded).eigenvalues, sw.fpca(projection).eigenvalues)
    assert_allclose(loaded.transform(curves).coef, projection.coef, atol=1e-9)


def test_a_stretch_that_no_curve_covers_is_bridged():
    values = table()
    values[:, 30:70] = np.nan
    basis = sw.BSplineBasis(np.linspace(0, 1, 22)[1:-1], domain=(0, 1))
    fitted = sw.project(sw.Curves(T, values), basis).fitted
    assert np.nanmin(values) - 0.2 < fitted.min() < fitted.max() < np.nanmax(values) + 0.2
    assert np.nanstd(fitted - values) < 0.06


@settings(max_examples=10)
@given(
    seed=st.integers(0, 99), scale=st.sampled_from([1e-9, 1, 1e9]), level=st.sampled_from([0, 1e6])
)
def test_units_and_the_order_of_rows_change_nothing(seed, scale, level):
    curves, _ = visits(30, seed)
    plain = sw.project(curves, BASIS)
    moved = sw.project(sw.Curves(curves.t, scale * (curves.values[::-1] + level)), BASIS)
    assert_allclose(moved.fitted[::-1] / scale - level, plain.fitted, atol=1e-4)


@pytest.mark.parametrize("values", [[[3, 3, 3, None]], [[0, None, 0, None], [None, 0, None, 0]]])
def test_flat_curves_stay_flat(values):
    curves = sw.Curves(pd.date_range("2025-01-01", periods=4), values)
    assert_allclose(sw.project(curves).fitted, values[0][0], atol=1e-6)


def test_sparse_curves_go_through_scikit_learns_cross_validation():
    rng = np.random.default_rng(0)
    slopes, times = rng.normal(size=90), np.sort(rng.uniform(size=(90, 4)))
    curves = sw.Curves(times, slopes[:, None] * times + rng.normal(0, 0.05, times.shape))
    pipeline = make_pipeline(sw.CurveTransformer(n_components=0.9), LinearRegression())
    assert cross_val_score(pipeline, curves, slopes, cv=3, error_score="raise").min() > 0.95


def test_two_flat_curves_on_staggered_grids_keep_their_levels():
    curves = sw.Curves([[0, 1, 2], [0.1, 1.1, 2.1]], [[0, 0, 0], [10, 10, 10]])
    assert_allclose(sw.project(curves).fitted, [[0] * 6, [10] * 6], atol=0.01)


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_the_default_basis_does_not_depend_on_the_units(scale):
    for curves in (visits(60)[0], sw.Curves(T, table())):
        scaled = sw.Curves(curves.t, scale * curves.values)
        assert sw.default_basis(scaled) == sw.default_basis(curves)


def test_a_penalty_on_sparse_curves_is_mild_if_chosen_and_counts_as_loss_if_not():
    curves, scores = visits(200)
    paths = truth(scores, curves.t)
    plain, chosen = (sw.project(curves, BASIS, penalty).fitted for penalty in (None, "reml"))
    assert np.mean((chosen - paths) ** 2) < 1.03 * np.mean((plain - paths) ** 2)
    assert sw.project(curves, BASIS, 1e9).lost > 0.015
