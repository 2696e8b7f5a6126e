"""No term of a model is the main one."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw


def table(truth, n=600, sd=0.3, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.random((n, 3)), columns=["a", "b", "c"])
    data["arm"] = rng.choice(["p", "q"], n)
    data["true"] = truth(data)
    return data.assign(y=data["true"] + rng.normal(0, sd, n))


def error(fit, data):
    return np.mean((fit.fitted - data["true"]) ** 2)


@pytest.mark.parametrize("detail", [lambda a: np.sin(24 * np.pi * a), lambda a: np.sin(40 * a**2)])
def test_the_smooth_is_the_same_whichever_term_is_x(detail):
    data = table(lambda d: detail(d.a) + d.b)
    one, other = (sw.smooth(x, "y", data=data, smooths=[z]) for x, z in ("ab", "ba"))
    assert error(one, data) < 0.1**2
    assert_allclose(one.fitted, other.fitted, atol=0.005)
    assert_allclose(one.standard_error(data), other.standard_error(data), rtol=0.05)
    assert_allclose(one.term("b").interval(data), one.interval(data), atol=1e-8)


def test_a_column_of_noise_costs_a_step_almost_nothing():
    errors = np.zeros(2)
    for seed in range(4):
        data = table(lambda d: np.sin(3 * d.a) + 2 * (d.a > 0.4), seed=seed)
        errors += [error(sw.smooth("a", "y", data=data, smooths=s), data) for s in (None, ["b"])]
    # Its line and a faint bend spend about two degrees of freedom.
    assert errors[1] / 4 < errors[0] / 4 + 3 * 0.3**2 / 600


@pytest.mark.parametrize("levels", [4, pytest.param(50, marks=pytest.mark.slow)])
def test_each_level_gets_the_detail_that_it_needs(levels):
    rng = np.random.default_rng(0)
    level, x = np.arange(levels).repeat(100), rng.random(100 * levels)
    truth = np.sin(23 * x) * (level == 0)
    smooth = sw.smooth(x, truth + rng.normal(0, 0.3, len(x)), by=level)
    band = smooth.interval(x, {"by": level})
    errors, covered = (smooth.fitted - truth) ** 2, band.lower.lt(truth) & band.upper.gt(truth)
    assert errors[level == 0].mean() < 0.03
    assert errors[level > 0].mean() < 0.004
    assert covered[level == 0].mean() > 0.8 < 0.9 < covered[level > 0].mean()


MODELS = {
    "by": {"x": "a", "by": "arm"},
    "shape": {"x": "a", "shape": "increasing"},
    "slopes": {"x": "a", "groups": np.arange(600) % 30, "slopes": True},
    "net": {"x": ["a", "c"]},
    "zero ends": {"x": "a", "boundary": "zero", "n_knots": 5},
    "penalty": {"x": "a", "penalty": [1e-3, 10]},
    "correlation": {"x": "a", "correlation": "ar1"},
}


@pytest.mark.parametrize("name", MODELS)
def test_turning_to_a_term_changes_only_what_is_looked_at(name, tmp_path):
    data = table(lambda d: d.a * (1 + (d.arm == "p")) + np.sin(6 * d.b))
    fit = sw.fit(y="y", data=data, smooths=["b"], **{"n_knots": 2} | MODELS[name])
    turned = fit.term("b")
    sw.save(turned, tmp_path / "turned.json")
    for other in (turned, turned.refit(), turned.term("a"), sw.load(tmp_path / "turned.json")):
        assert_allclose(other.interval(data), fit.interval(data), atol=2e-4)
        assert other.aic == pytest.approx(fit.aic, abs=1e-3)
    assert len(sw.reduce_knots(turned)) == len(turned.knots) + 1


def test_a_further_curve_takes_a_shape():
    data = table(lambda d: d.a + np.sin(3 * d.b))
    options = {"data": data, "smooths": {"b": {"shape": "increasing"}}}
    for fit in (sw.fit("a", "y", **options), sw.smooth("a", "y", **options)):
        assert np.diff(fit.term("b").coef).min() > -1e-8


def test_renaming_the_levels_changes_no_test():
    rng = np.random.default_rng(0)
    level, x = np.arange(6).repeat(60), rng.random(360)
    y = 0.6 * np.sin(7 * x) * (level == 0) + rng.normal(0, 0.5, 360)
    first, last = (
        sw.smooth(x, y, by=np.array([name, *"bcdef"])[level]).tests().p_value for name in "az"
    )
    assert_allclose(first, last, rtol=0.02)
