"""`x_scale`, `left_out`, and the residuals and distances that check a fit."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import splinewidgets as sw
from splinewidgets.engine.regression.diagnostics import (
    autocorrelations,
    cooks_distances,
    quantile_residuals,
)

RNG, N = np.random.default_rng(32), 200
DOSES = pd.DataFrame(
    {"dose": RNG.lognormal(1, 1.5, N), "z": RNG.random(N), "arm": np.resize(["a", "b"], N)},
    index=[f"well {number}" for number in range(N)],
)
DOSES["logged"] = np.log(DOSES.dose)
DOSES["y"] = 5 / (1 + 3 / DOSES.dose) + DOSES.z + RNG.normal(0, 0.3, N)
DOSES["count"] = RNG.poisson(np.exp(DOSES.y / 2))
DOSES["yes"] = RNG.random(N) < DOSES.y / 6
DOSES["subject"] = np.arange(N) // 5
OPTIONS = [
    ("y", {}),
    ("y", {"by": "arm", "covariates": ["z"]}),
    ("y", {"smooths": ["z"], "penalty": "reml"}),
    ("y", {"groups": "subject", "boundary": "natural"}),
    ("y", {"shape": "increasing"}),
    ("count", {"family": "poisson"}),
    ("z", {"family": "cox", "event": "yes"}),
]


@pytest.mark.parametrize(("y", "options"), OPTIONS)
def test_a_log_scale_is_the_fit_on_the_logarithm_in_the_units_of_x(y, options, tmp_path):
    fit = sw.fit("dose", y, data=DOSES, knots=[1, 10], x_scale="log", **options)
    plain = sw.fit("logged", y, data=DOSES, knots=np.log([1, 10]), **options)
    assert list(fit.knots) == [1, 10]
    sw.save(fit, tmp_path / "fit")
    for each in fit, sw.load(tmp_path / "fit"):
        assert_allclose(each.interval(DOSES[:9]), plain.interval(DOSES[:9]), rtol=1e-5)


CHANGES = [
    {"family": "poisson"},
    {"quantile": [0.25, 0.75]},
    {"family": "gaussian", "correlation": "ar1"},
    {"left_out": [0, 5]},
    {"x_scale": "log"},
    {"smooths": {"z": {"knots": [0.4], "shape": "increasing"}}},
]


@pytest.mark.parametrize(("one", "two"), list(product(CHANGES[:4], CHANGES[3:])))
def test_a_refit_is_the_fit_with_those_options_whichever_term_is_in_focus(one, two):
    options = {"data": DOSES, "knots": [1, 10], "smooths": ["z"]}
    first, wanted = (sw.fit("dose", "count", **options | each) for each in ({}, one | two))
    assert_allclose(first.refit(**one).refit(**two).fitted, wanted.fitted, rtol=1e-4, atol=1e-4)
    if "smooths" not in two:
        turned = first.term("z").refit(**one | two).term()
        assert_allclose(turned.fitted, wanted.fitted, rtol=1e-4, atol=1e-4)
    assert first.refit() is first


def test_a_refit_changes_only_the_options_of_a_smooth_that_it_names():
    season = {"boundary": "periodic", "domain": (0, 1), "knots": [0.2, 0.5, 0.7], "degree": 2}
    fit = sw.fit("dose", "y", data=DOSES, smooths={"z": season})
    more = fit.refit(smooths={"z": {"n_knots": 5}}).smooths[0]
    assert (more.boundary, more.domain, more.degree, len(more.knots)) == ("periodic", (0, 1), 2, 5)
    assert fit.refit(smooths={"z": {}}) is fit
    assert_allclose(
        fit.refit(smooths={"z": {"placement": "even"}}).smooths[0].knots, [0.25, 0.5, 0.75]
    )


def test_a_smooth_takes_the_ends_of_its_other_curves_but_not_their_knots():
    smooth, ends = (
        sw.smooth("dose", "y", data=DOSES, smooths=["z"]),
        {"boundary": "natural", "domain": (0.2, 0.8)},
    )
    wanted = sw.smooth("dose", "y", data=DOSES, smooths={"z": ends})
    assert_allclose(smooth.refit(smooths={"z": ends}).fitted, wanted.fitted, rtol=1e-5)
    with pytest.raises(TypeError, match="chooses n_knots itself"):
        sw.smooth("dose", "y", data=DOSES, smooths={"z": {"n_knots": 2}})


@pytest.mark.parametrize("changes", [{"left_out": [1]}, {"x_scale": "log"}, {"family": "poisson"}])
def test_the_refit_of_a_smooth_is_a_smooth(changes):
    found = sw.smooth("dose", "count", data=DOSES).refit(**changes)
    wanted = sw.smooth("dose", "count", data=DOSES, **changes)
    assert isinstance(found, sw.Smooth)
    assert_allclose(found.interval(DOSES), wanted.interval(DOSES), rtol=1e-5)


def test_a_fit_without_its_rows_predicts_alike_and_pickles_none_of_them():
    fit = sw.fit("dose", "y", data=DOSES, n_knots=2, covariates=["z"], chosen=True)
    bare = fit.without_rows()
    assert (fit.has_rows, bare.has_rows) == (True, False)
    assert_allclose(bare.interval(DOSES), fit.interval(DOSES))
    assert_allclose(bare.covariate_coef, fit.coefficients().estimate[:1])
    assert_allclose(fit.rows.y, DOSES.y.iloc[fit.rows.places])
    assert DOSES.y.to_numpy()[7].tobytes() in pickle.dumps(fit.rows)
    assert DOSES.y.to_numpy()[7].tobytes() not in pickle.dumps(bare)


def test_a_smooth_on_a_log_scale_has_slopes_per_unit_of_the_logarithm():
    smooth, at = sw.smooth("dose", "y", data=DOSES, x_scale="log"), np.array([0.5, 3, 20])
    plain = sw.smooth("logged", "y", data=DOSES)
    for order in 0, 1:
        found = smooth.interval(at, derivative=order)
        assert_allclose(found, plain.interval(np.log(at), derivative=order), rtol=1e-4)


def test_a_log_scale_names_what_has_no_logarithm():
    with pytest.raises(ValueError, match="is 0 or less in 1 row"):
        sw.fit(np.arange(20), np.arange(20), x_scale="log")
    with pytest.raises(ValueError, match="on a log scale it must be above 0"):
        sw.fit("dose", "y", data=DOSES, x_scale="log").predict(0)


@pytest.mark.parametrize(("y", "options"), OPTIONS)
def test_leaving_rows_out_is_fitting_without_them(y, options, tmp_path):
    out = np.argsort(np.abs(DOSES.z.to_numpy() - 0.5) + DOSES.logged.abs().to_numpy())[:7]
    fit = sw.fit("logged", y, data=DOSES, knots=[1], left_out=out, **options)
    assert (fit.n_rows, list(fit.left_out)) == (N - 7, sorted(out))
    assert np.isnan(np.asarray(fit.residuals)[out]).all()
    if "smooths" not in options:  # Whose knots lie at the quantiles of all rows.
        plain = sw.fit("logged", y, data=DOSES.drop(DOSES.index[out]), knots=[1], **options)
        assert fit.loglik == pytest.approx(plain.loglik)
    sw.save(fit, tmp_path / "fit")
    assert sw.load(tmp_path / "fit").left_out == fit.left_out


@pytest.mark.parametrize(
    ("left_out", "message"),
    [(DOSES.yes, "flatnonzero"), ([N], "Each position"), (range(N), "Every row is left out")],
)
def test_rows_are_left_out_by_position(left_out, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sw.fit("dose", "y", data=DOSES, left_out=left_out)


@pytest.mark.parametrize(("y", "family"), [("y", "Gaussian"), ("count", "Poisson")])
def test_cooks_distances_are_those_of_statsmodels(y, family):
    fit = sw.fit("logged", y, data=DOSES, knots=[1], family=family.lower())
    other = sm.GLM(DOSES[y], fit.basis(DOSES.logged.to_numpy()), getattr(sm.families, family)())
    expected = other.fit().get_influence().cooks_distance[0][fit._core.rows.places]
    assert_allclose(cooks_distances(fit), expected, rtol=1e-4, atol=1e-9)


def drawn(family, mean, rng):
    return {
        "gaussian": mean + rng.normal(size=len(mean)),
        "poisson": rng.poisson(mean),
        "binomial": rng.random(len(mean)) < mean / (1 + mean),
        "negative_binomial": rng.negative_binomial(2, 2 / (2 + mean)),
        "gamma": rng.gamma(2, mean / 2),
        "tweedie": rng.gamma(rng.poisson(np.sqrt(mean)), np.sqrt(mean)),
        "student_t": mean + rng.standard_t(3, len(mean)),
    }[family]


FAMILIES = ["gaussian", "poisson", "binomial", "negative_binomial", "gamma", "tweedie", "student_t"]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_residuals_of_a_right_model_are_standard_normal(family):
    rng = np.random.default_rng(1)
    x = rng.random(1500)
    fit = sw.fit(x, drawn(family, np.exp(np.sin(5 * x)), rng), n_knots=5, family=family)
    assert stats.kstest(quantile_residuals(fit).values, "norm").pvalue > 0.05


def test_the_residuals_of_a_wrong_model_are_not():
    rng = np.random.default_rng(1)
    x = rng.random(1500)
    y = drawn("negative_binomial", 4 * np.exp(np.sin(9 * x)), rng)
    spread, stiff = (
        quantile_residuals(sw.fit(x, y, n_knots=count, family=family))
        for count, family in [(6, "poisson"), (0, "negative_binomial")]
    )
    assert stats.kstest(spread.values, "norm").pvalue < 1e-6
    assert autocorrelations(stiff, 1)[0][0] > 3 / np.sqrt(len(x))


def test_the_envelope_of_the_autocorrelation_allows_for_the_fit():
    rng, x, outside = np.random.default_rng(2), np.linspace(0, 1, 80), []
    for _ in range(100):
        fit = sw.fit(x, rng.normal(size=80), n_knots=10)
        found, expected = autocorrelations(quantile_residuals(fit), 3)
        outside.append(np.abs(found - expected) > 1.96 / np.sqrt(80))
    assert 0.01 < np.mean(outside) < 0.09
