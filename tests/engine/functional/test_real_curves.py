"""The defaults on third-party data, beside plain PCA and the R packages refund and fda."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw
from benchmarks.curves import hidden_start_error, last_visit_error, plain_shares, real_curves


@pytest.fixture(scope="module")
def data(datasets):
    return real_curves()


@pytest.mark.parametrize("name", ["truck", "wine", "gasoline"])
def test_the_default_basis_keeps_the_shares_of_plain_pca(data, name):
    result = sw.fpca(data[name])
    assert_allclose(result.explained[:4], plain_shares(data[name])[:4], atol=0.015)
    assert result.lost < 0.01


def test_a_small_basis_says_how_much_it_lost(data):
    truck = data["truck"]
    result = sw.fpca(truck, sw.Splinet(sw.select_knots(truck)[12], domain=truck.domain))
    assert result.lost == pytest.approx(0.47, abs=0.01)


def test_a_blank_start_in_one_spectrum_changes_next_to_nothing(data):
    values = data["wine"].values.copy()
    values[0, :10] = np.nan
    complete, result = sw.fpca(data["wine"]), sw.fpca(sw.Curves(data["wine"].t, values))
    assert_allclose(result.explained[:4], complete.explained[:4], atol=0.002)
    spread = np.sqrt(complete.eigenvalues[:4])
    assert_allclose(result.scores[:, :4] / spread, complete.scores[:, :4] / spread, atol=0.05)


def test_tract_profiles_are_not_extrapolated(data):
    result = sw.fpca(data["dti_rcst"])
    assert result.eigenvalues[0] == pytest.approx(0.090, rel=0.05)
    assert 0.15 < result.reconstruct().min() < result.reconstruct().max() < 1.2
    assert hidden_start_error(data["dti_rcst"]) <= 0.060


def test_a_few_counts_per_subject_give_several_components(data):
    shares = sw.fpca(data["cd4"]).explained
    assert shares[0] == pytest.approx(0.82, abs=0.02)
    assert shares[1] > 0.08
    assert last_visit_error(data["cd4"]) <= 0.538


def test_children_grow_at_age_one(data):
    velocities = sw.project(data["growth"])(1, derivative=1)
    first_quarter = np.diff(data["growth"].values[:, :2]) / 0.25
    assert velocities.min() > 0
    assert velocities.mean() == pytest.approx(first_quarter.mean(), rel=0.15)


def test_optimising_moves_knots_that_sparse_visits_hold_in_place(data):
    basis = sw.Splinet([30, 33, 36, 39], domain=data["cd4"].domain)
    assert sw.optimize_knots(sw.project(data["cd4"], basis)).amse <= 21_415
