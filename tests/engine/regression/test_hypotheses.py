"""Seeded simulations of the tests' size and power."""

import numpy as np
import pytest
from scipy.stats import binom

import splinewidgets as sw

N = 160
SUBJECTS = np.arange(N) // 4


def outcomes(kind, eta, x, random):
    """A response whose link-scale mean is `eta`, and the options that fit it."""
    noise = random.normal(size=N)
    match kind:
        case "uneven noise":
            return eta + noise * (0.2 + x / x.mean()), {}
        case "subjects with their own slopes":
            own = random.normal(size=(2, 40))[:, SUBJECTS]
            return eta + own[0] + own[1] * x + noise, {"groups": SUBJECTS}
        case "binomial":
            return random.logistic(size=N) < eta - 1, {"family": "binomial"}
        case "overdispersed":
            return random.poisson(np.exp(1 + eta) * random.gamma(3, 1 / 3, N)), {
                "family": "poisson"
            }
        case "cox":
            return random.exponential(np.exp(-eta)), {"family": "cox", "event": noise < 0.5}
    return eta + noise, {}


def rejections(kind, curve, test, repeats):
    random, count = np.random.default_rng(0), 0
    for _ in range(repeats):
        x = random.gamma(3, 0.3, N)
        y, options = outcomes(kind, curve(x), x, random)
        count += sw.fit(x, y, degree=1, chosen=True, **options).tests().p_value[test] < 0.05
    return count


KINDS = [
    "plain",
    "uneven noise",
    "subjects with their own slopes",
    "binomial",
    "overdispersed",
    "cox",
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_a_straight_line_is_called_curved_one_time_in_twenty(kind):
    low, high = binom.interval(0.99, 150, 0.05)
    assert low <= rejections(kind, lambda x: 0.3 * x, "nonlinear", 150) <= high


@pytest.mark.slow
def test_a_straight_hazard_of_clusters_is_seldom_called_curved():
    random, count = np.random.default_rng(0), 0
    options = {"family": "cox", "event": np.ones(N), "cluster": SUBJECTS, "chosen": True}
    for _ in range(300):
        x, frailty = random.random(40)[SUBJECTS], random.exponential(size=40)[SUBJECTS]
        time = np.where(random.random(N) < 0.8, frailty, random.exponential(size=N)) * np.exp(-x)
        count += sw.fit(x, time, degree=1, **options).tests().p_value["nonlinear"] < 0.05
    assert 0.02 < count / 300 < 0.11  # Forty subjects are few for a Cox model.


def test_no_association_is_found_one_time_in_twenty():
    low, high = binom.interval(0.99, 200, 0.05)
    assert low <= rejections("plain", np.zeros_like, "overall", 200) <= high


@pytest.mark.parametrize("curve", [lambda x: 2 * np.abs(x - 1), lambda x: np.sin(12 * x)])
def test_bends_and_waves_are_found(curve):
    assert rejections("plain", curve, "nonlinear", 20) >= 19


def test_a_search_changes_only_the_conditional_tests():
    random = np.random.default_rng(3)
    x = np.linspace(0, 1, 100)
    start = sw.fit(x, x + random.normal(size=100), degree=1, n_knots=1)
    best = sw.optimize_knots(start)
    assert best.tests().equals(start.refit(chosen=True).tests())
    assert best.tests(conditional=True).p_value["nonlinear"] < start.tests().p_value["nonlinear"]


def test_a_line_has_no_bend_to_test():
    x = np.arange(20.0)
    assert sw.fit(x, np.sin(x), degree=1).tests().p_value.isna().tolist() == [False, True]


@pytest.mark.parametrize("n", [4, 5])
def test_a_few_rows_of_noise_are_seldom_called_curved(n):
    noises = np.random.default_rng(0).normal(size=(40, n))
    found = np.array([sw.smooth(np.arange(n), y).tests().p_value for y in noises])
    assert not np.any(found < 1e-6)
    assert np.mean(found < 0.05) < 0.15
