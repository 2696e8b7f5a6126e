import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import make_smoothing_spline

import splinewidgets as sw

T = np.linspace(0, 10, 60)
FINE = sw.BSplineBasis(np.linspace(0, 10, 32)[1:-1], domain=(0, 10))


def noisy(count=30, t=T):
    rng = np.random.default_rng(0)
    clean = np.sin(t + rng.uniform(0, 6, (count, 1))) + rng.normal(size=(count, 1))
    return clean, clean + rng.normal(0, 0.3, clean.shape)


@pytest.mark.parametrize("penalty", [1e-3, 2, 1e4])
@pytest.mark.parametrize("kind", [sw.BSplineBasis, sw.Splinet])
def test_a_knot_at_every_sample_gives_the_smoothing_spline(penalty, kind):
    t = 10 * (T / 10) ** 1.3
    values = noisy(3, t)[1]
    values[1, [9, 30]] = np.nan
    projection = sw.project(sw.Curves(t, values), kind(t[1:-1], domain=(0, 10)), penalty)
    for row in np.flatnonzero(~projection.borrowed):
        own = ~np.isnan(values[row])
        weights = np.gradient(t[own]) / np.gradient(t[own]).mean()
        expected = make_smoothing_spline(t[own], values[row, own], weights, penalty)(t)
        assert_allclose(projection.fitted[row], expected, atol=1e-6)
        misses = (expected - values[row])[own]
        assert projection.errors[row] == pytest.approx(np.mean(weights * misses**2), rel=1e-4)
    assert not projection.borrowed[0]


def test_a_huge_penalty_leaves_straight_lines():
    values = noisy()[1]
    projection = sw.project(sw.Curves(T, values), FINE, 1e18)
    lines = np.polynomial.polynomial.polyval(T, np.polynomial.polynomial.polyfit(T, values.T, 1))
    assert_allclose(projection.fitted, lines, atol=1e-8)
    assert projection.edf == pytest.approx(2)


def test_reml_matches_mgcv_on_one_curve():
    # gam(y ~ s(t, bs = "cr", k = 60), method = "REML"): the sum of its edf.
    y = np.sin(T) + 0.3 * np.sin(T**2 * 37)
    projection = sw.project(sw.Curves(T, y), sw.BSplineBasis(T[1:-1], domain=(0, 10)), "reml")
    assert projection.edf == pytest.approx(11.412, abs=0.01)


@pytest.mark.parametrize("basis", [FINE, sw.FourierBasis(35, domain=(0, 4 * np.pi - 2))])
def test_the_chosen_penalty_is_near_the_best_one(basis):
    clean, values = noisy()
    curves = sw.Curves(T, values)

    def error(penalty):
        return np.mean((sw.project(curves, basis, penalty).fitted - clean) ** 2)

    assert error("reml") < 1.25 * min(map(error, np.logspace(-4, 2, 13))) < error(None)


def test_a_curve_with_a_gap_is_as_smooth_as_the_others():
    values = noisy()[1]
    complete = sw.fpca(sw.Curves(T, values), FINE, penalty=0.5).projection
    values[3, 45:] = np.nan
    projection = sw.project(sw.Curves(T, values), FINE, 0.5)
    assert np.flatnonzero(projection.borrowed).tolist() == [3]
    assert_allclose(projection.fitted[3, :40], complete.fitted[3, :40], atol=0.06)
    assert projection.spline(3).wiggle < 1.5 * complete.spline(3).wiggle


@pytest.mark.parametrize(
    ("basis", "penalty", "message"),
    [(FINE, -1, "zero or more"), (FINE, "gcv", "'reml'"), (FINE.with_degree(1), 1, "degree 2")],
)
def test_a_bad_penalty_is_explained(basis, penalty, message):
    with pytest.raises(ValueError, match=message):
        sw.project(sw.Curves(T, T), basis, penalty)
