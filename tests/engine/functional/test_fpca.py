import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw

SLOPES = np.array([-3.0, -1, 1, 3])
T = np.linspace(0, 1, 201)
BASIS = sw.Splinet([0.2, 0.4, 0.5, 0.6, 0.8], domain=(0, 1))


def waves(seed=0, count=40):
    modes = np.array([np.sin(2 * np.pi * T), np.cos(2 * np.pi * T), np.sin(4 * np.pi * T)])
    return T + np.random.default_rng(seed).normal(size=(count, 3)) * [4, 2, 1] @ modes


@pytest.mark.parametrize("t", [np.linspace(0, 4, 41), np.linspace(4, 0, 401), 4 * T**2])
@pytest.mark.parametrize("kind", [sw.BSplineBasis, sw.Splinet])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_scale_does_not_depend_on_the_grid(t, kind, offset):
    result = sw.fpca(sw.Curves(t, offset + 5 + np.outer(SLOPES, t)), kind([1, 3], domain=(0, 4)))
    assert_allclose(result.eigenvalues, [1280 / 9], rtol=1e-7)
    assert_allclose(result.scores[:, 0], SLOPES * np.sqrt(64 / 3), rtol=1e-7)
    assert_allclose(result.mean, offset + 5, rtol=1e-13)
    assert_allclose(result.components[0], t / np.sqrt(64 / 3), atol=1e-6)


def test_matches_the_covariance_operator_on_a_fine_grid():
    result = sw.fpca(sw.Curves(T, waves()), BASIS)
    fine = (np.arange(1000) + 0.5) / 1000
    expected = np.linalg.eigvalsh(np.cov(result.projection(fine).T) / 1000)[::-1]
    assert result.n_components == 3
    assert_allclose(result.eigenvalues, expected[:3], rtol=1e-5)
    assert_allclose(np.cov(result.scores.T), np.diag(result.eigenvalues), atol=1e-12)
    values = np.array([function(fine) for function in result.eigenfunctions])
    assert_allclose(values @ values.T / 1000, np.eye(3), atol=1e-5)


def test_only_the_span_matters_and_row_order_does_not():
    values, order = waves(), np.random.default_rng(1).permutation(40)
    first = sw.fpca(sw.Curves(T, values), BASIS)
    second = sw.fpca(sw.Curves(T, values[order]), BASIS.bsplines)
    assert_allclose(second.components, first.components, atol=1e-10)
    assert_allclose(second.scores, first.scores[order], atol=1e-10)


def test_an_antisymmetric_component_keeps_its_sign_while_a_knot_moves():
    curves = sw.Curves(T, np.outer(SLOPES, np.sin(2 * np.pi * T)))
    for knot in np.linspace(0.45, 0.55, 11):
        result = sw.fpca(curves, sw.Splinet([0.25, knot, 0.75], domain=(0, 1)))
        assert result.eigenfunctions[0](0.75) > 1


def test_reconstruction_error_is_the_variance_left_out():
    result = sw.fpca(sw.Curves(T, waves()), BASIS)
    assert_allclose(result.reconstruct(), result.projection.fitted, atol=1e-11)
    assert_allclose(result.reconstruct(0), np.tile(result.mean, (40, 1)))
    squares = np.trapezoid((result.reconstruct(1) - result.projection.fitted) ** 2, T)
    assert squares.sum() / 39 == pytest.approx(result.eigenvalues[1:].sum(), rel=1e-3)


def test_new_curves_get_back_the_scores_that_made_them():
    result = sw.fpca(sw.Curves(T, waves()), BASIS.bsplines)
    t = T[::3]
    assert_allclose(
        result.transform(sw.Curves(t, result.synthesize([2, -1])(t))), [[2, -1, 0]], atol=1e-11
    )


def test_samples_have_the_fitted_variances():
    result = sw.fpca(sw.Curves(T, waves()), BASIS)
    scores = result.transform(result.sample(4000, n_components=2, rng=1))
    assert_allclose(scores.var(axis=0), [*result.eigenvalues[:2], 0], rtol=0.08, atol=1e-20)
    assert_allclose(result.sample(2, rng=3).values, result.sample(2, rng=3).values)


def test_flipping_changes_no_curve():
    result = sw.fpca(sw.Curves(T, waves()), BASIS)
    flipped = result.flip(1)
    assert flipped.opposed_to(result).tolist() == [1]
    assert_allclose(flipped.reconstruct(), result.reconstruct())


def test_frames_are_labelled_and_shares_count_the_components_left_out():
    days = pd.date_range("2025-01-01", periods=201, name="day")
    curves = sw.Curves(days, waves(), ids=np.arange(40) + 100, labels={"arm": ["a", "b"] * 20})
    basis = sw.FourierBasis(7, domain=curves.domain)
    result = sw.fpca(curves, basis, n_components=2)
    assert result.to_frame().loc[101].tolist() == ["b", *result.scores[1]]
    assert result.components_frame().index.tolist() == days.tolist()
    assert_allclose(result.summary()["explained"], sw.fpca(curves, basis).explained[:2])
    assert result.sample(1).domain == curves.domain


def test_identical_curves_have_no_variance():
    result = sw.fpca(sw.Curves(T, [T, T]), BASIS)
    assert_allclose([result.eigenvalues, result.explained * result.total_variance], 0, atol=1e-28)


def test_impossible_requests_are_explained():
    with pytest.raises(ValueError, match="at least two curves"):
        sw.fpca(sw.Curves(T, T), BASIS)
    with pytest.raises(ValueError, match="at most 9"):
        sw.fpca(sw.Curves(T, waves()), BASIS, n_components=10)
    with pytest.raises(TypeError, match="has its basis"):
        sw.fpca(sw.project(sw.Curves(T, waves()), BASIS), BASIS)
    with pytest.raises(ValueError, match="as a share"):
        sw.fpca(sw.Curves(T, waves()), BASIS, n_components=2.0)


def test_a_curve_that_stops_early_cannot_become_the_first_component():
    values = waves() + np.random.default_rng(1).normal(size=(40, 201))
    cubic = sw.BSplineBasis(domain=(0, 1))
    complete = sw.fpca(sw.Curves(T, values), cubic)
    values[7, 12:] = np.nan
    result = sw.fpca(sw.Curves(T, values), cubic)
    assert (result.projection.notes, np.flatnonzero(result.projection.borrowed)) == ((), [7])
    assert_allclose(result.eigenvalues[:2], complete.eigenvalues[:2], rtol=0.05)


@pytest.mark.parametrize(("share", "count"), [(0.3, 1), (0.9, 2), (0.999, 3), (1 - 1e-16, 3)])
def test_a_share_keeps_the_fewest_components_that_reach_it(share, count):
    assert sw.fpca(sw.Curves(T, waves()), BASIS, n_components=share).n_components == count


def test_lost_is_what_the_basis_leaves_of_the_variation_without_the_noise():
    lines, clean = sw.BSplineBasis(degree=1, domain=(0, 1)), waves(count=200)
    residuals = sw.project(sw.Curves(T, clean), lines).residuals
    expected = residuals.var(axis=0).sum() / clean.var(axis=0).sum()
    noisy = sw.Curves(T, clean + 2 * np.random.default_rng(1).normal(size=clean.shape))
    result = sw.fpca(noisy, lines)
    assert result.lost == pytest.approx(expected, abs=0.015)
    assert f"lost by the basis: {result.lost:.1%}" in repr(result)
    generous = sw.fpca(noisy, sw.FourierBasis(21, domain=(0, 1)))
    assert generous.lost == 0
    assert generous.noise_variance == pytest.approx(4, rel=0.02)
