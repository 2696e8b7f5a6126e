import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.interpolate import make_lsq_spline
from sklearn.decomposition import PCA

import splinewidgets as sw
from splinewidgets.engine.functional.least_squares import Projector

SAMPLE = sw.simulate.peaked_spectra(30, n_points=12_000, n_peaks=120)
T, DENSE = SAMPLE.curves.t, SAMPLE.values.toarray()
KNOTS = np.linspace(100, 1000, 702)[1:-1]


@pytest.mark.parametrize(("is_sparse", "noise"), [(True, 0), (False, 0), (False, 0.02)])
def test_the_default_keeps_many_narrow_peaks_and_spends_little_between_them(is_sparse, noise):
    values = SAMPLE.values if is_sparse else np.random.default_rng(0).normal(DENSE, noise)
    result = sw.fpca(sw.Curves(T, values))
    missed = np.var(DENSE - sw.project(SAMPLE.curves, result.basis).fitted, axis=0).sum()
    assert max(result.lost, missed / DENSE.var(axis=0).sum()) < 0.01
    assert_allclose(result.explained[:3], PCA().fit(DENSE).explained_variance_ratio_[:3], rtol=0.02)
    far = np.abs(result.knots[:, None] - SAMPLE.centres).min(axis=1) > 18 * (T[1] - T[0])
    assert 512 < len(result.knots) < 12 * len(SAMPLE.centres)
    assert far.mean() < 0.05


def test_a_peak_that_one_curve_has_is_kept():
    values = SAMPLE.values.tolil()
    empty = np.convolve(DENSE[0], np.ones(101), "same").argmin()
    values[17, empty] = 30
    assert sw.project(sw.Curves(T, values)).fitted[17, empty] == pytest.approx(30, rel=0.05)


def test_a_large_basis_gives_scipys_least_squares_and_says_what_it_loses():
    projection = sw.project(SAMPLE.curves, sw.Splinet(KNOTS, domain=(100, 1000)))
    fitted = make_lsq_spline(T, DENSE.T, projection.basis.bsplines.knot_vector)(T).T
    assert_allclose(projection.fitted, fitted, atol=1e-9)
    assert_allclose(projection.errors, np.mean((DENSE - fitted) ** 2, axis=1))
    share = np.var(DENSE - fitted, axis=0).sum() / DENSE.var(axis=0).sum()
    assert projection.lost == pytest.approx(share, rel=0.01)


@pytest.mark.parametrize("boundary", ["free", "natural", "zero", "periodic"])
def test_banded_equations_agree_with_dense_ones_for_any_ends(boundary):
    curves = sw.Curves(T, DENSE[:5] + 3)
    basis = sw.BSplineBasis(KNOTS, domain=(100, 1000.1), boundary=boundary)
    wanted, result = Projector(basis, T).solve(curves), sw.fpca(curves, basis)
    assert_allclose(result.projection.coef, wanted.coef, atol=1e-8)
    products = result.component_coef @ basis.gram() @ result.component_coef.T
    assert_allclose(products, np.eye(4), atol=1e-9)
    assert_allclose(result.transform(curves), result.scores, atol=1e-9)
    assert sw.fpca(SAMPLE.curves, sw.default_basis(SAMPLE.curves, boundary=boundary)).lost < 0.01


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.coo_matrix, sparse.csc_array])
def test_a_sparse_array_is_its_dense_twin(kind):
    t, values = T[:900][::-1] ** 1.2, DENSE[:, :900]
    twins = [
        sw.Curves(t, each, labels={"y": values.sum(axis=1)}) for each in (kind(values), values)
    ]
    basis = sw.BSplineBasis(np.quantile(t, np.linspace(0, 1, 12)[1:-1]), domain=twins[0].domain)
    for ask in (
        lambda c: c.values,
        lambda c: c.take([3, 3, 1]).mean(),
        lambda c: c.to_long()["value"],
        lambda c: c.crop(t[700], t[50]).derivative().values,
        lambda c: c.snv().values,
        lambda c: sw.fpca(c.centered(), basis).scores[:, :3],
        lambda c: sw.project(c.centered(), basis).errors,
        lambda c: sw.project(c, basis, "reml").coef,
        lambda c: sw.select_knots(c, max_knots=12)[12],
        lambda c: sw.select_knots(c.centered(), max_knots=12).validation_amse,
        lambda c: sw.select_knots(c, max_knots=5).p_values,
        lambda c: sw.regress(c, "y", knots=basis.knots, folds=2).held_out,
    ):
        assert_allclose(*map(ask, twins), rtol=1e-6, atol=1e-9)


def test_memory_follows_the_stored_values():
    curves = sw.simulate.peaked_spectra(1000, n_points=100_000, n_peaks=20).curves
    tracemalloc.start()
    try:
        assert sw.fpca(curves, n_components=3).lost < 0.01
        sw.select_knots(curves.centered(), max_knots=5)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * np.prod(curves.shape) / 8


def test_what_needs_dense_matrices_takes_a_modest_basis_or_is_refused():
    assert len(sw.project(SAMPLE.curves.take(slice(3)), penalty=1e-9).knots) <= 512
    large = sw.BSplineBasis(T[2:-2:3], domain=(100, 1000))
    with pytest.raises(ValueError, match="limit of 3,000"):
        sw.project(SAMPLE.curves, large).bands()
    with pytest.raises(ValueError, match="too few samples around m/z = 500"):
        sw.project(SAMPLE.curves, large.with_knots([*KNOTS, *np.linspace(500.01, 500.03, 6)]))
    with pytest.raises(ValueError, match="cannot mark missing"):
        sw.Curves([0, 1], sparse.csr_array([[np.nan, 0]]))
    with pytest.raises(ValueError, match="transpose"):
        sw.Curves(T, SAMPLE.values.T)


def test_spikes_of_one_sample_are_kept():
    values = sparse.random_array((12, len(T)), density=0.005, rng=0)
    missed = values.toarray() - sw.project(sw.Curves(T, values)).fitted
    assert missed.var(axis=0).sum() < 0.01 * values.toarray().var(axis=0).sum()


def test_copies_of_one_spectrum_have_no_variation_to_lose():
    assert sw.project(SAMPLE.curves.take([0, 0, 0])).lost == 0
