import numpy as np
import pytest

import splinewidgets as sw
from splinewidgets.engine.knots.verdict import FIXED, SEARCHED, charged_aic

X = np.linspace(0, 1, 200)
NOISES = {
    "even": lambda rng: (X + rng.normal(0, 0.3, 200), {}),
    "growing": lambda rng: (X + rng.normal(0, 0.05 + 0.7 * X**2), {}),
    "overdispersed": lambda rng: (rng.negative_binomial(2, 0.1, 200), {"family": "poisson"}),
}


@pytest.mark.slow
@pytest.mark.parametrize("noise", NOISES)
def test_knots_that_fit_only_noise_win_the_aic_but_not_the_verdict(noise):
    wins = []
    for seed in range(4):
        y, options = NOISES[noise](np.random.default_rng(seed))
        even = sw.fit(X, y, n_knots=5, **options)
        best = sw.optimize_knots(even, effort=0.1)
        assert best.aic < even.aic
        smooth = sw.smooth(X, y, **options)
        wins.append(charged_aic(best, SEARCHED) < charged_aic(smooth, FIXED))
    assert not any(wins)


def test_fixed_knots_in_even_noise_have_the_textbook_aic():
    fit = sw.fit(X, NOISES["even"](np.random.default_rng(0))[0], n_knots=3)
    assert charged_aic(fit, FIXED) == pytest.approx(fit.aic)
    assert charged_aic(fit, SEARCHED) == pytest.approx(fit.aic + 12)


@pytest.mark.slow
def test_knots_that_find_real_features_win_though_the_noise_changes():
    even = sw.fit("longitude", "elevation", data=sw.datasets.andes(), n_knots=8, placement="even")
    assert charged_aic(sw.optimize_knots(even, effort=0.1), SEARCHED) < charged_aic(even, FIXED)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_copies_of_a_row_in_one_cluster_do_not_pay_for_a_search(family):
    rng = np.random.default_rng(0)
    x = rng.random(150)
    y = rng.poisson(20 * np.exp(x)) if family == "poisson" else x + rng.normal(0, 0.3, 150)
    gaps = []
    for copies in (1, 10):
        rows = np.arange(150).repeat(copies)
        even = sw.fit(x[rows], y[rows], n_knots=5, family=family, cluster=rows)
        gaps.append(charged_aic(sw.optimize_knots(even), SEARCHED) - charged_aic(even, FIXED))
    assert gaps[0] > 2  # More than a tie.
    assert gaps[1] == pytest.approx(gaps[0], rel=0.25)
