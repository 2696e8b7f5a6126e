"""Generalised, mixed, robust and plugged-in fits, against statsmodels."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import splinewidgets as sw


@pytest.fixture(scope="module")
def study():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.uniform(0, 10, (600, 2)), columns=["u", "v"])
    data["id"] = random.integers(40, size=600)
    data["age"] = random.normal(50, 8, 600)
    data["log_time"] = np.log(random.uniform(1, 4, 600))
    data["trials"] = random.integers(1, 9, 600)
    eta = (
        np.sin(data.u) + 0.05 * data.v + 0.02 * (data.age - 50) + random.normal(0, 0.4, 40)[data.id]
    )
    data["y"] = eta + random.normal(0, 0.3, 600)
    data["count"] = random.poisson(np.exp(eta + data.log_time))
    data["share"] = random.binomial(data.trials, 1 / (1 + np.exp(-eta))) / data.trials
    return data


def design_of(fit, data):
    return np.column_stack([fit.basis(data), data.age])


MARGINS = pytest.mark.parametrize("x", ["u", ["u", "v"]], ids=["curve", "net"])


@MARGINS
def test_poisson_with_an_offset(study, x):
    options = {"family": "poisson", "offset": "log_time", "covariates": "age"}
    fit = sw.reduce_knots(sw.fit(x, "count", data=study, n_knots=3, **options))[2]
    family, offset = sm.families.Poisson(), study.log_time
    peer = sm.GLM(study["count"], design_of(fit, study), family, offset=offset).fit(tol=1e-12)
    assert_allclose([fit.loglik, fit.deviance, fit.aic], [peer.llf, peer.deviance, peer.aic])
    assert_allclose(fit.covariance, peer.cov_params(), rtol=1e-5, atol=1e-9)
    assert_allclose(fit.predict(study), peer.mu, rtol=1e-8)
    assert_allclose(fit.fitted, peer.mu, rtol=1e-8)
    expected = peer.get_prediction(design_of(fit, study), offset=offset).conf_int()
    assert_allclose(fit.interval(study, conditional=True)[["lower", "upper"]], expected, rtol=1e-6)
    with pytest.raises(ValueError, match="has an offset"):
        fit.predict(study.drop(columns="log_time"))


@MARGINS
def test_binomial_shares_with_trials(study, x):
    options = {"family": "binomial", "weights": "trials", "covariates": "age"}
    fit = sw.fit(x, "share", data=study, n_knots=2, **options)
    outcomes = np.column_stack([study.share, 1 - study.share]) * study.trials.to_numpy()[:, None]
    peer = sm.GLM(outcomes, design_of(fit, study), sm.families.Binomial()).fit(tol=1e-12)
    assert_allclose([fit.loglik, fit.deviance], [peer.llf, peer.deviance])
    assert_allclose(fit._core.estimate.coef, peer.params, atol=1e-7)


def assert_matches_mixedlm(fit, y, design, groups):
    peer = sm.MixedLM(np.asarray(y), design, np.asarray(groups)).fit(reml=False, method="powell")
    assert_allclose(fit.loglik, peer.llf, atol=1e-3)
    assert fit.loglik >= peer.llf - 1e-6
    assert_allclose(fit._core.estimate.coef, peer.fe_params, atol=1e-4)
    assert_allclose(fit.summary()["group_sd"] ** 2, peer.cov_re[0, 0], rtol=1e-3)
    assert_allclose(np.sqrt(fit.covariance.diagonal()), peer.bse_fe, rtol=1e-2)


@MARGINS
def test_random_intercept(study, x):
    start = sw.fit(x, "y", data=study, n_knots=3, covariates="age", groups="id")
    fit = sw.reduce_knots(start)[2]
    assert_matches_mixedlm(fit, study.y, design_of(fit, study), study.id)


def test_weighted_random_intercept_is_generalised_least_squares(study):
    fit = sw.fit("u", "y", data=study, n_knots=4, covariates="age", groups="id", weights="trials")
    summary, ids = fit.summary(), study.id.to_numpy()
    covariance = summary["group_sd"] ** 2 * (ids[:, None] == ids)
    covariance += np.diag(summary["within_group_sd"] ** 2 / study.trials)
    peer = sm.GLS(study.y, design_of(fit, study), sigma=covariance).fit()
    assert_allclose(fit._core.estimate.coef, peer.params)
    assert_allclose(fit.loglik, peer.llf)


def test_groups_that_do_not_differ_give_least_squares():
    x, y = np.tile(np.arange(10.0), 6), np.tile(np.sin(np.arange(10.0)), 6)
    fit = sw.fit(x, y, groups=np.repeat(range(6), 10))
    assert fit.summary()["group_sd"] == 0
    assert_allclose(fit.loglik, sw.fit(x, y).loglik)


def test_spdg_with_covariates_and_a_random_intercept(datasets):
    data = pd.read_csv(datasets / "spdg.csv.gz").eval("y = log10(pdg)")
    covariates = ["age", "ttm", "ethnicity", "bmi"]
    path = sw.reduce_knots(
        sw.fit("day", "y", data=data, n_knots=50, covariates=covariates, groups="id")
    )
    levels = pd.get_dummies(data.ethnicity, drop_first=True)
    for count in (0, 4, 50):
        design = np.column_stack(
            [path[count].basis(data.day), data.age, data.ttm, levels, data.bmi]
        )
        assert_matches_mixedlm(path[count], data.y, design, data.id)


@pytest.mark.parametrize(("y", "family"), [("y", "Gaussian"), ("count", "Poisson")])
def test_cluster_robust_errors(study, y, family):
    fit = sw.fit(
        "u", y, data=study, n_knots=4, covariates="age", family=family.lower(), cluster="id"
    )
    model = sm.GLM(study[y], design_of(fit, study), getattr(sm.families, family)())
    peer = model.fit(tol=1e-12, cov_type="cluster", cov_kwds={"groups": study.id})
    assert_allclose(fit.covariance, peer.cov_params(), rtol=1e-6)


def gee(design, y, *, weights, offset, groups):
    family, structure = sm.families.Poisson(), sm.cov_struct.Exchangeable()
    result = sm.GEE(y, design, groups, family=family, cov_struct=structure, offset=offset).fit()
    return result.params, result.cov_params(), None


def test_a_plugged_in_gee_reduces(study):
    options = {"family": "poisson", "groups": "id", "offset": "log_time", "covariates": "age"}
    path = sw.reduce_knots(sw.fit("u", "count", data=study, n_knots=4, fitter=gee, **options))
    arguments = {"weights": None, "offset": study.log_time, "groups": study.id}
    coef, covariance, _ = gee(design_of(path[2], study), study["count"], **arguments)
    assert_allclose(path[2]._core.estimate.coef, coef, atol=1e-5)
    assert_allclose(path[2].covariance, covariance, atol=1e-5)
    with pytest.raises(ValueError, match="no log-likelihood"):
        path.choose("bic")


def test_a_fitter_gets_a_design_of_full_rank_across_a_gap(study):
    def ordinary(design, y, **_):
        assert np.linalg.matrix_rank(design) == design.shape[1] == 8
        result = sm.OLS(y, design).fit()
        return result.params, result.cov_params(), result.llf

    options = {"data": study.query("u < 2 or u > 8"), "knots": [3, 4, 5, 6, 7]}
    with pytest.warns(sw.GapWarning):
        plugged, built_in = (sw.fit("u", "y", fitter=each, **options) for each in (ordinary, None))
    assert_allclose(plugged.standard_error([1, 5, 9]), built_in.standard_error([1, 5, 9]))


def test_a_fitter_that_fails_is_not_a_fit(study):
    def broken(design, y, **_):
        return np.full(design.shape[1], np.nan), np.eye(design.shape[1]), 0.0

    with pytest.raises(sw.ConvergenceError, match="not finite"):
        sw.fit("u", "y", data=study, fitter=broken)


@pytest.mark.parametrize("n", [40, 20_000])
def test_separation_is_refused(n):
    random = np.random.default_rng(0)
    x = np.linspace(0, 10, n)
    coin = random.integers(2, size=n)
    with pytest.raises(sw.ConvergenceError, match="Separation"):
        sw.fit(x, x > 5, family="binomial", degree=1)
    with pytest.raises(sw.ConvergenceError, match=r"Separation.* x from 0 to [12]"):
        sw.fit(x, (coin + 1) * (x > 3), family="poisson", knots=[2, 5], degree=1)
    exposed = np.arange(n) % 7 == 0
    with pytest.raises(sw.ConvergenceError, match="perfectly from 'covariate'"):
        sw.fit(x, coin | exposed, family="binomial", covariates=exposed, degree=1)


def test_steep_but_overlapping_outcomes_fit():
    x = np.linspace(-50, 50, 2000)
    y = np.random.default_rng(0).uniform(size=len(x)) < 1 / (1 + np.exp(-2 * x))
    fit = sw.fit(x, y, family="binomial", degree=1)
    assert_allclose(fit.loglik, sm.Logit(y, sm.add_constant(x)).fit(disp=False).llf)


def test_no_variation_within_groups_is_not_a_fit(study):
    with pytest.raises(sw.ConvergenceError, match="no variation within"):
        sw.fit(study.u, np.sin(study.id), groups=study.id)


@pytest.mark.parametrize("penalty", [None, "reml"])
@pytest.mark.parametrize("slopes", [False, True])
def test_grouped_rows_without_noise_are_fitted_exactly(penalty, slopes):
    rng = np.random.default_rng(0)
    for size in [8, 30] * 10:
        x, groups = rng.normal(size=size), np.arange(size) % 3
        fit = sw.fit(x, 2 * x, n_knots=1, penalty=penalty, groups=groups, slopes=slopes)
        assert_allclose(fit.predict(x), 2 * x, atol=1e-12)
        assert fit.summary()["group_sd"] == 0


def test_overdispersion_is_noted(datasets):
    fit = sw.fit(
        "date", "cases", data=pd.read_csv(datasets / "covid.csv"), n_knots=30, family="poisson"
    )
    assert "too narrow" in fit.notes[0]
    assert isinstance(sw.reduce_knots(fit)[5].knots, pd.DatetimeIndex)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "poisson"}, "needs counts"),
        ({"family": "binomial"}, "0 or 1"),
        ({"family": "weibull"}, "one of"),
        ({"family": "student_t", "groups": "id"}, "cluster="),
        ({"groups": "u"}, "more than one row"),
        ({"groups": "id", "cluster": "trials"}, "within one cluster"),
        ({"covariates": ["y"]}, "is the response"),
        ({"knots": [5], "n_knots": 1}, "not both"),
        ({"basis": sw.BSplineBasis(domain=(0, 10)), "degree": 2}, "already sets degree"),
    ],
)
def test_an_impossible_model_names_the_cause(study, options, message):
    with pytest.raises(ValueError, match=message):
        sw.fit(**{"x": "u", "y": "y", "data": study, **options})


def test_a_fit_can_go_to_another_process(study):
    fit = sw.fit("u", "y", data=study, n_knots=3, groups="id")
    assert (
        sw.reduce_knots(pickle.loads(pickle.dumps(fit)))[0].loglik == sw.reduce_knots(fit)[0].loglik
    )
