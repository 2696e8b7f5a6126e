import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import splinewidgets as sw

T = np.linspace(0, 1, 200)


def bands(count=40, t=T, width=0.012, seed=0):
    """Spectra: narrow bands that vary, and one that does not, on a slope."""
    peaks = np.exp(-(((t - np.array([[0.2], [0.45], [0.5], [0.85]])) / width) ** 2))
    heights = np.random.default_rng(seed).normal(size=(count, 4)) * [3, 2, 1, 0] + 10
    return heights @ peaks + 5 * t


def plain_shares(values):
    squares = np.linalg.svd(values - values.mean(axis=0), compute_uv=False) ** 2
    return squares / squares.sum()


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_narrow_bands_and_the_mean_are_kept_with_few_knots(degree):
    values = bands()
    basis = sw.default_basis(sw.Curves(T, values), degree=degree)
    new = sw.project(sw.Curves(T, bands(seed=1)), basis)
    assert new.residuals.var(axis=0).sum() < 0.01 * values.var(axis=0).sum()
    assert new.residuals.mean(axis=0).std() < 0.02 * values.mean(axis=0).std()
    assert (basis.degree, len(basis.knots) < 45) == (degree, True)
    assert_allclose(
        sw.fpca(sw.Curves(T, values), basis).explained[:3], plain_shares(values)[:3], atol=0.01
    )


def test_a_band_narrower_than_the_first_knots_is_found_on_a_long_grid():
    t = np.linspace(0, 1, 5000)
    result = sw.fpca(sw.Curves(t, bands(4, t, width=0.001)))
    assert result.lost < 0.01
    assert len(result.knots) < 60


@pytest.mark.parametrize("count", [1, 3, 100])
@pytest.mark.parametrize("missing", [0, 0.2])
def test_smooth_curves_in_heavy_noise_get_few_knots(count, missing):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(count, 2)) @ [np.sin(2 * np.pi * T), T]
    values += rng.normal(size=values.shape) * (0.5 + 2 * T)
    values[rng.uniform(size=values.shape) < missing] = np.nan
    assert len(sw.default_basis(sw.Curves(T, values)).knots) <= 4


def test_missing_cells_do_not_pass_for_bends_in_the_mean():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(50, 2)) @ [np.sin(2 * np.pi * T), T] + 3 * T
    values[rng.uniform(size=values.shape) < 0.3] = np.nan
    assert len(sw.default_basis(sw.Curves(T, values)).knots) <= 8


def test_dense_curves_on_their_own_grids():
    rng = np.random.default_rng(0)
    times = np.sort(rng.uniform(size=(30, 150)))
    values = rng.normal(size=(30, 1)) * np.exp(-(((times - 0.7) / 0.05) ** 2))
    result = sw.fpca(sw.Curves(times, values + rng.normal(0, 0.01, times.shape)))
    assert result.explained[0] > 0.99
    assert result.lost < 0.01
    assert np.abs(result.knots - 0.7).max() < 0.2


def test_every_way_in_has_the_same_default():
    curves = sw.Curves.from_wide(sw.datasets.tecator(), id="sample")
    basis = sw.default_basis(curves)
    assert sw.project(curves).basis == sw.fpca(curves).basis == basis
    assert sw.CurveTransformer().fit(curves).basis_ == basis
    assert_array_equal(sw.default_basis(curves.take(slice(None, None, -1))).knots, basis.knots)
    assert sw.CurveTransformer(n_components=10).fit_transform(curves).shape == (215, 10)
    assert sw.fpca(curves, n_components=12).n_components == 12


def test_months_have_a_period_of_twelve():
    months = np.arange(1, 13)
    values = np.outer([1, 2, 3], np.sin(2 * np.pi * months / 12))
    basis = sw.default_basis(sw.Curves(months, values), boundary="periodic")
    assert basis.domain == (1, 13)
    assert sw.project(sw.Curves(months, values), basis).amse < 1e-3 * values.var()
    given = sw.CurveTransformer(months, boundary="periodic", domain=(0.5, 12.5)).fit(values)
    assert given.basis_.domain == (0.5, 12.5)


@pytest.mark.slow
@settings(max_examples=60)
@given(
    seed=st.integers(0, 999),
    shape=st.tuples(st.integers(1, 8), st.sampled_from([2, 3, 5, 9, 30])),
    degree=st.integers(0, 4),
    boundary=st.sampled_from(["free", "periodic"]),
    missing=st.sampled_from([0, 0.2, 0.7]),
    dated=st.booleans(),
)
def test_any_small_sample_gets_a_tame_projection(seed, shape, degree, boundary, missing, dated):
    rng = np.random.default_rng(seed)
    t, values = rng.uniform(1, 3, shape[1]).cumsum(), rng.normal(size=shape).cumsum(axis=1)
    holes = rng.uniform(size=shape) < missing
    holes[np.arange(shape[0]), rng.integers(shape[1], size=shape[0])] = False
    values[holes] = np.nan
    curves = sw.Curves(pd.to_datetime(t.round(), unit="D") if dated else t, values)
    projection = sw.project(curves, sw.default_basis(curves, degree=degree, boundary=boundary))
    assert np.abs(projection.fitted).max() < 4 * np.nanmax(np.abs(values))
    assert 0 <= projection.lost <= 1
