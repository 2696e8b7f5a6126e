import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.duration.hazard_regression import PHReg

import splinewidgets as sw

OPTIONS = {"family": "cox", "event": "event", "covariates": "age", "knots": [3, 6]}


@pytest.fixture(scope="module")
def cohort():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"x": random.uniform(0, 10, 400), "age": random.normal(60, 8, 400)})
    hazard = np.exp(np.sin(data.x / 2) + 0.03 * (data.age - 60))
    return data.assign(
        time=np.ceil(10 * random.exponential(1 / hazard)),
        event=(random.uniform(size=400) < 0.7).astype(int),
        site=random.integers(3, size=400),
        family=random.integers(80, size=400),
        weight=random.uniform(0.5, 2, 400),
    )


def test_tied_times_in_strata_match_statsmodels(cohort):
    fit = sw.fit("x", "time", data=cohort, strata="site", **OPTIONS)
    design = np.column_stack([fit.basis(cohort)[:, 1:], cohort.age])
    peer = PHReg(cohort.time, design, cohort.event, strata=cohort.site, ties="efron").fit()
    assert_allclose(fit.loglik, peer.llf)
    assert_allclose(fit.coef[1:] - fit.coef[0], peer.params[:-1], atol=1e-6)
    assert_allclose(fit.coefficients().standard_error["age"], peer.bse[-1], rtol=1e-6)
    assert_allclose(fit.bic, -2 * peer.llf + 6 * np.log(cohort.event.sum()))
    assert_allclose(np.log(fit.fitted).mean(), 0, atol=1e-9)
    assert fit.determined.all()


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R, with its survival package")
def test_weights_and_clusters_match_r(cohort, tmp_path):
    fit = sw.fit(
        "x", "time", data=cohort, strata="site", weights="weight", cluster="family", **OPTIONS
    )
    cohort.to_csv(tmp_path / "cohort.csv")
    script = """library(survival)
    m <- coxph(Surv(time, event) ~ age + splines::bs(x, knots = c(3, 6)) + strata(site),
               read.csv("cohort.csv"), weights = weight / mean(weight), cluster = family)
    cat(format(c(m$loglik[2], coef(m)[1], sqrt(vcov(m)[1, 1]), residuals(m)), digits = 12))"""
    (tmp_path / "cox.R").write_text(script)
    printed = subprocess.run(["Rscript", "cox.R"], cwd=tmp_path, capture_output=True, check=True)
    age = fit.coefficients().loc["age"]
    found = [fit.loglik, age.estimate, age.standard_error, *fit.residuals]
    assert_allclose(found, np.array(printed.stdout.split(), dtype=float), rtol=1e-6, atol=1e-7)


def test_it_is_reduced_optimised_and_smoothed(cohort):
    options = {"data": cohort, "family": "cox", "event": "event"}
    path = sw.reduce_knots(sw.fit("x", "time", n_knots=6, boundary="natural", **options))
    assert np.all(np.diff(path.summary().loglik) > -1e-9)
    assert path.choose("cv", folds=3) > 0
    assert sw.optimize_knots(path[2], effort=0.2).loglik > path[2].loglik
    x = np.array([1.0, 3.0, 8.0])
    for fit in (path[2], sw.smooth("x", "time", **options)):
        table, truth = fit.ratio(x, reference=5, level=0.999), np.exp(np.sin(x / 2) - np.sin(2.5))
        assert np.all((table.lower < truth) & (truth < table.upper))
        assert table.upper[2] < 1 < table.estimate[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"event": None}, "needs event="),
        ({"event": "site"}, r"holds 2.*data\['site'\] == 2"),
        ({"event": pd.Categorical(["dead", "survived"] * 200)}, "which of its categories"),
        ({"event": np.zeros(400)}, "No row has an event"),
        ({"strata": "site", "covariates": "site"}, "'site' is redundant"),
        ({"groups": "family"}, "cluster="),
        ({"family": "poisson"}, 'event= is for family="cox"'),
        ({"covariates": "event"}, "Separation.*'event'"),
    ],
)
def test_what_cannot_work_is_named(cohort, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sw.fit("x", "time", data=cohort, **OPTIONS | options)


def test_a_smooth_is_relative_to_the_average_row_wherever_a_covariate_has_its_zero():
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 200))
    time, options = rng.exponential(np.exp(-x - z / 2)), {"family": "cox", "event": np.ones(200)}
    near, far = (sw.smooth(x, time, covariates=z + shift, **options) for shift in (0, 60))
    assert np.log(far.fitted).mean() == pytest.approx(0, abs=1e-8)
    np.testing.assert_allclose(far.interval(x, z + 60), near.interval(x, z), rtol=1e-4)
