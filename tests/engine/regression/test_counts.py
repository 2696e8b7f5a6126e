"""Counts and yes/no outcomes."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import splinewidgets as sw


def test_the_negative_binomial_matches_statsmodels():
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, 500)
    y = random.negative_binomial(0.7, 0.7 / (0.7 + np.exp(1 + np.sin(x))))
    fit = sw.fit(x, y, n_knots=3, family="negative_binomial")
    peer = sm.NegativeBinomial(y, fit.basis(x)).fit(disp=False, gtol=1e-9, maxiter=500)
    assert_allclose([fit.loglik, fit.aic], [peer.llf, peer.aic])
    assert_allclose([*fit.coef, 1 / fit.summary()["theta"]], peer.params, atol=1e-5)
    assert np.all(np.diff(sw.reduce_knots(fit).summary().deviance) < 0)


def test_counts_that_are_not_overdispersed_give_the_poisson_fit():
    x = np.linspace(0, 10, 200)
    y = np.random.default_rng(0).binomial(10, 0.2 + 0.05 * x)
    fits = [sw.fit(x, y, family=family) for family in ("negative_binomial", "poisson")]
    assert_allclose(fits[0].fitted, fits[1].fitted, rtol=1e-4)


@pytest.mark.parametrize("seed", [*range(5), 9, 53])
def test_a_logit_that_fits_reduces_to_no_knots(seed):
    random = np.random.default_rng(seed)
    x = random.lognormal(0, 0.4, 180)
    y = random.uniform(size=180) < 1 / (1 + np.exp(2 * x - 1))
    for count in range(20, 0, -1):
        try:
            start = sw.fit(x, y, n_knots=count, family="binomial")
            break
        except sw.ConvergenceError:
            continue
    path = sw.reduce_knots(start)
    assert_allclose(path[0].loglik, sm.Logit(y, path[0].basis(x)).fit(disp=False).llf)


def test_person_time_is_not_called_overdispersed():
    random = np.random.default_rng(0)
    x, times = random.uniform(size=2000), random.exponential(size=2000)
    offset = np.log(np.minimum(times, 1))
    assert sw.fit(x, times < 1, family="poisson", offset=offset).notes == ()


@pytest.mark.parametrize(
    ("words", "event"),
    [(["No", "Yes"], "Yes"), (pd.Categorical(["well", "ill"], ["well", "ill"]), "ill")],
)
def test_an_outcome_in_words(words, event):
    x, y = np.arange(40.0), np.arange(40) % 3 // 2
    fit = sw.fit(x, pd.Series(words).take(y).reset_index(drop=True), family="binomial")
    assert_allclose(fit.coef, sw.fit(x, y, family="binomial").coef)
    assert fit.summary()["event"] == event
    assert f"y = {event}" in repr(fit)
