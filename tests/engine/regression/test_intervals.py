import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.stats import binom

import splinewidgets as sw

X = np.linspace(0, 10, 120)
Y = np.sin(X) + np.random.default_rng(0).normal(0, 0.3, 120)
LIMITS = ["lower", "upper"]


def test_the_limits_of_chosen_knots_surround_their_estimate_and_reach_the_smooths(tmp_path):
    smooth, path = sw.smooth(X, Y), sw.reduce_knots(sw.fit(X, Y, n_knots=8))
    sw.save(path, tmp_path / "path.json")
    copied = sw.fit(X, Y, knots=path[3].knots, chosen=True)
    dragged = path[3].refit(path[3].basis.with_knots([1, 2]))
    for fit in (path[3], sw.load(tmp_path / "path.json")[3], copied, dragged):
        band, errors = (
            fit.interval(X),
            np.hypot(smooth.standard_error(X), fit.predict(X) - smooth.predict(X)),
        )
        multiple = (smooth.interval(X).upper - smooth.predict(X)) / smooth.standard_error(X)
        assert_allclose(band.estimate, fit.predict(X))
        assert_allclose(
            [band.upper - band.estimate, band.estimate - band.lower], [multiple * errors] * 2
        )
        assert_allclose(fit.standard_error(X), errors)
        own, theirs = fit.difference(1, X), smooth.difference(1, X)
        assert_allclose(
            own.standard_error, np.hypot(theirs.standard_error, own.estimate - theirs.estimate)
        )
        assert fit.tests().equals(smooth.tests())
    textbook = sm.OLS(Y, path[3].basis(X)).fit().get_prediction().conf_int()
    assert_allclose(path[3].interval(X, conditional=True)[LIMITS], textbook)
    assert_allclose(sw.fit(X, Y, knots=path[3].knots).interval(X)[LIMITS], textbook)


@pytest.mark.parametrize("order", [1, 2])
def test_a_derivatives_interval_is_that_of_its_contrast(order):
    fit = sw.fit(X, Y, n_knots=5)
    peer = sm.OLS(Y, fit.basis(X)).fit().t_test(fit.basis([2, 6], derivative=order))
    assert_allclose(fit.interval([2, 6], derivative=order)[LIMITS], peer.conf_int())


def test_a_simultaneous_band_holds_the_whole_curve_nineteen_times_in_twenty():
    truth = sw.fit(X, np.sin(X), n_knots=6)
    random, grid, held = np.random.default_rng(0), X[::3], np.zeros(2)
    for _ in range(150):
        fit = sw.fit(X, truth.fitted + random.normal(size=120), truth.basis)
        for place, simultaneous in enumerate((False, True)):
            band = fit.interval(grid, simultaneous=simultaneous)
            held[place] += np.all(
                (band.lower < truth.fitted[::3]) & (truth.fitted[::3] < band.upper)
            )
    low, high = binom.interval(0.99, 150, 0.95)
    assert held[0] < low <= held[1] <= high


def test_a_gaussian_fit_has_no_ratio():
    with pytest.raises(ValueError, match=r"use fit\.difference"):
        sw.fit(X, Y).ratio(3, reference=5)


def test_the_smooth_does_not_soar_across_a_wide_gap():
    x = np.append(np.linspace(0, 1, 60), 8)
    y = np.append(np.sin(6 * x[:-1]), 0) + np.random.default_rng(0).normal(0, 0.02, 61)
    smooth = sw.smooth(x, y)
    band = smooth.interval([4, 5, 6])
    assert band.estimate.abs().max() < 1
    assert np.all((band.lower < -1) & (band.upper > 1))
    assert_allclose(smooth.residuals @ smooth.residuals, smooth.rss)
