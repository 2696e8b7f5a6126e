import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import isotonic_regression, lsq_linear

import splinewidgets as sw
from tests.strategies import seeds

SIGNS = {"increasing": (1, 1), "decreasing": (1, -1), "convex": (2, 1), "concave": (2, -1)}


@given(seeds, st.sampled_from(["gaussian", "binomial"]))
def test_a_step_per_x_is_isotonic_regression(seed, family):
    random = np.random.default_rng(seed)
    y, w = random.uniform(0.1, 0.9, 15), random.uniform(1, 9, 15)
    options = {"knots": np.arange(14) + 0.5, "degree": 0, "weights": w, "family": family}
    fit = sw.fit(np.arange(15), y, shape="increasing", **options)
    truth = isotonic_regression(y, weights=w)
    assert_allclose(fit.fitted, truth.x, atol=1e-7)
    assert_allclose(fit.edf, len(truth.blocks) - 1)


@given(
    seeds,
    st.sampled_from([*SIGNS, "increasing concave"]),
    st.integers(1, 4),
    st.sampled_from(["free", "natural"]),
    st.sampled_from([None, "reml"]),
)
def test_the_curve_has_the_shape_everywhere(seed, shape, degree, boundary, penalty):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 10, 60)
    y = np.sin(x + seed) + random.normal(0, 0.3, 60)
    fit = sw.fit(x, y, n_knots=5, degree=degree, boundary=boundary, shape=shape, penalty=penalty)
    values = fit.predict(np.linspace(x.min(), x.max(), 300))
    for order, sign in map(SIGNS.get, shape.split()):
        assert (sign * np.diff(values, order)).min() > -1e-9


def test_it_is_the_best_rising_polygon():
    random = np.random.default_rng(0)
    x = np.linspace(0, 10, 100)
    y = x / 3 + np.sin(x) + random.normal(0, 0.2, 100)
    fit = sw.fit(x, y, n_knots=9, shape="increasing")
    bounds = ([-np.inf] + [0] * 12, np.inf)
    peer = lsq_linear(fit.basis(x) @ np.tri(13), y, bounds, method="bvls")
    assert_allclose(fit.coef, peer.x.cumsum(), atol=1e-8)
    assert_allclose(fit.refit(shape=None).coef, sw.fit(x, y, n_knots=9).coef)
    for other in (
        *sw.reduce_knots(fit),
        sw.optimize_knots(fit, effort=0.1),
        sw.smooth(x, y, shape="increasing"),
    ):
        assert np.diff(other.predict(x)).min() > -1e-9


def test_a_gap_does_not_bend_it():
    x = np.r_[np.linspace(0, 2, 11), np.linspace(8, 10, 11)]
    with pytest.warns(sw.GapWarning):
        fit = sw.fit(x, x**2, knots=[3, 4, 5, 6, 7], shape="convex")
    assert_allclose(fit.fitted, x**2, atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape": "rising"}, "one of"),
        ({"shape": "convex concave"}, "No curve is"),
        ({"shape": "convex", "degree": 0}, "with jumps"),
        ({"shape": "increasing", "boundary": "periodic", "domain": (0, 20)}, "periodic curve"),
    ],
)
def test_what_cannot_work_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        sw.fit(np.arange(20), np.arange(20), n_knots=3, **options)
