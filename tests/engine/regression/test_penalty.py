import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.interpolate import make_smoothing_spline
from scipy.optimize import minimize

import splinewidgets as sw
from tests.strategies import seeds


def wavy(seed=0, n=200):
    random = np.random.default_rng(seed)
    x = np.sort(random.uniform(0, 10, n))
    return x, np.sin(x) + random.normal(0, 0.3, n)


@given(seeds, st.floats(-6, 4))
def test_a_knot_at_every_x_gives_scipys_smoothing_spline(seed, power):
    random = np.random.default_rng(seed)
    x, y, w = random.uniform(0.1, 1, 20).cumsum(), random.normal(size=20), random.uniform(1, 3, 20)
    fit = sw.fit(x, y, knots=x[1:-1], weights=w, penalty=10**power)
    assert_allclose(fit.fitted, make_smoothing_spline(x, y, w, lam=10**power)(x), atol=1e-6)


def test_the_edf_is_the_trace_of_the_hat_matrix():
    x, y = wavy(n=40)
    hat = [sw.fit(x, unit, n_knots=8, penalty=0.3).fitted @ unit for unit in np.eye(40)]
    fit = sw.fit(x, y, n_knots=8, penalty=0.3)
    assert_allclose(fit.edf, sum(hat))
    assert_allclose(fit.rse**2, fit.rss / (40 - sum(hat)))


@pytest.mark.parametrize("degree", [0, 1, 2, 3, 5])
def test_a_huge_penalty_leaves_the_line(degree):
    x, y = wavy()
    fit = sw.fit(x, y, n_knots=30, placement="even", degree=degree, penalty=1e20)
    assert_allclose(fit.edf, 2, atol=1e-6)
    assert_allclose(fit.fitted, np.polyval(np.polyfit(x, y, 1), x), atol=1e-8 if degree else 0.03)


@pytest.mark.parametrize(("shift", "unit"), [(1.8e9, 1), (0, 1e-9), (0, 1e9)])
def test_reml_does_not_depend_on_units(shift, unit):
    x, y = wavy()
    plain = sw.fit(x, y, n_knots=20, penalty="reml")
    moved = sw.fit(shift + unit * x, shift + unit * y, n_knots=20, penalty="reml")
    assert_allclose(moved.edf, plain.edf, rtol=1e-4)
    assert_allclose(sw.fit(x, y, n_knots=20, penalty=plain.penalty).fitted, plain.fitted, atol=1e-9)


def test_a_nets_multipliers_maximise_the_restricted_likelihood():
    random = np.random.default_rng(0)
    x = random.uniform(size=(300, 2))
    y = np.sin(6 * x[:, 0]) + x[:, 1] ** 2 * 2 + random.normal(0, 0.2, 300)
    fit = sw.fit(x, y, n_knots=3, penalty="reml")
    design, (u, v) = fit.basis(x), fit.margins
    bends = [
        np.kron(u.sparse_gram(2).toarray(), v.gram()),
        np.kron(u.gram(), v.sparse_gram(2).toarray()),
    ]

    def criterion(logs):
        penalty = np.tensordot(np.exp(logs), bends, axes=1)
        curvature = design.T @ design + penalty
        squares = y @ y - y @ design @ np.linalg.solve(curvature, design.T @ y)
        prior = np.log(np.linalg.eigvalsh(penalty)[4:]).sum()
        return 296 * np.log(squares) + np.linalg.slogdet(curvature)[1] - prior

    best = minimize(criterion, [-5.0, -2.0], method="Nelder-Mead")
    assert criterion(np.log(fit.penalty)) < best.fun + 1e-3


def test_with_groups_it_is_penalised_generalised_least_squares():
    x, y = wavy(n=120)
    random = np.random.default_rng(1)
    groups = random.integers(12, size=120)
    y = y + random.normal(size=12)[groups]
    fit = sw.fit(x, y, n_knots=12, groups=groups, penalty="reml")
    ratio = (fit.summary()["group_sd"] / fit.summary()["within_group_sd"]) ** 2
    weighted = np.linalg.solve(np.eye(120) + ratio * (groups[:, None] == groups), fit.basis(x)).T
    curvature = weighted @ fit.basis(x) + fit.penalty * fit.basis.sparse_gram(2).toarray()
    assert_allclose(fit.coef, np.linalg.solve(curvature, weighted @ y), atol=1e-8)
    assert 5 < fit.edf < 12


def test_it_bridges_a_gap_and_a_run_of_zeros():
    x = np.r_[np.linspace(0, 2, 11), np.linspace(8, 10, 11)]
    bridged = sw.fit(x, 2 * x, knots=[3, 4, 5, 6, 7], penalty="reml")
    assert_allclose(bridged.predict([3, 5]), [6, 10])
    x = np.linspace(0, 10, 200)
    counts = np.random.default_rng(0).poisson(4, 200) * (x > 3)
    with pytest.raises(sw.ConvergenceError, match="Separation"):
        sw.fit(x, counts, family="poisson", n_knots=9)
    fit = sw.fit(x, counts, family="poisson", n_knots=9, penalty="reml")
    assert_allclose(fit.predict([1, 7]), [0, 4], atol=0.7)


def test_knots_are_reduced_and_optimised_under_it():
    x, y = wavy()
    path = sw.reduce_knots(sw.fit(x, y, n_knots=10, penalty="reml"))
    assert all(fit.edf < fit.rank for fit in path)
    assert sw.optimize_knots(path[2], effort=0.2).aic < path[2].aic
    assert len(path.cross_validate(folds=2)) == 11


def test_a_fitter_of_least_squares_gets_the_built_in_result():
    def known_variance(design, y, **_):
        covariance = np.linalg.inv(design.T @ design)
        return covariance @ design.T @ y, covariance, None

    options = {"n_knots": 9, "penalty": 2.0, "shape": "decreasing"}
    x, y = wavy()
    plugged = sw.fit(x, y, fitter=known_variance, **options)
    assert_allclose(plugged.coef, sw.fit(x, y, **options).coef, atol=1e-8)


@pytest.mark.parametrize(
    ("penalty", "message"), [(-1, "0 or more"), ("gcv", "reml"), ([1, 2], "2 numbers")]
)
def test_a_bad_penalty_is_named(penalty, message):
    with pytest.raises(ValueError, match=message):
        sw.fit(*wavy(), penalty=penalty)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_reml_takes_copies_in_a_cluster_for_one_row(family):
    rng = np.random.default_rng(0)
    x, rows = rng.random(200), np.arange(200).repeat(10)
    y, options = rng.poisson(9 + 5 * np.sin(5 * x)), {"n_knots": 30, "penalty": "reml"}
    once = sw.fit(x, y, family=family, **options)
    copied = sw.fit(x[rows], y[rows], family=family, cluster=rows, **options)
    assert copied.edf == pytest.approx(once.edf, abs=0.7)
