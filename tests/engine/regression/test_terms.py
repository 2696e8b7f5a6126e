"""Curves by level, further curves, and random slopes."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import splinewidgets as sw


@pytest.fixture(scope="module")
def trial():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.uniform(0, 10, (360, 2)), columns=["x", "z"])
    data["arm"], data["id"] = np.tile([3, 1, 2], 120), np.tile(np.arange(30), 12)
    mean = np.abs(data.x - 6) * data.arm / 4 + np.sin(data.z)
    data["y"] = mean + random.normal(0, 0.2, 360)
    own = random.normal(0, [1, 0.2], (30, 2))[data.id]
    return data.assign(
        marker=data.y + own[:, 0] + own[:, 1] * data.x, n=random.poisson(np.exp(mean / 2))
    )


@pytest.mark.parametrize(("y", "family"), [("y", "gaussian"), ("n", "poisson")])
def test_each_level_has_the_curve_of_its_own_rows(trial, y, family):
    fit = sw.fit("x", y, data=trial, n_knots=2, by="arm", family=family)
    alone = {
        arm: sw.fit("x", y, fit.basis, data=rows, family=family)
        for arm, rows in trial.groupby("arm")
    }
    for arm, own in alone.items():
        assert_allclose(fit.group(arm).coef, own.coef, atol=1e-7)
        assert_allclose(fit.fitted[trial.arm == arm], own.fitted, atol=1e-7)
    table = fit.group_difference([2, 7], 3, 2)
    assert_allclose(table.estimate, alone[3].spline([2, 7]) - alone[2].spline([2, 7]), atol=1e-7)
    if family == "poisson":
        errors = np.hypot(*(alone[arm].standard_error([2, 7]) for arm in (2, 3)))
        assert_allclose(table.standard_error, errors, rtol=1e-5)


def test_levels_share_the_knots_that_a_search_finds(trial):
    options = {"data": trial, "by": "arm", "degree": 1, "smooths": {"z": {"n_knots": 5}}}
    start = sw.fit("x", "y", n_knots=6, **options)
    path, tests = sw.reduce_knots(start, criterion="rss"), sw.knot_influence(start)
    assert_allclose(path[5].rss - start.rss, tests.chisq.min() * start.rse**2)
    assert_allclose(sw.optimize_knots(sw.fit("x", "y", knots=[2], **options)).knots, 6, atol=0.1)
    band = path[1].group(3).interval([3], "typical")
    assert_allclose(band, path[1].interval([3], {"arm": 3, "z": trial.z.mean()}))


def test_a_further_curve_is_least_squares_and_can_become_the_main_one(trial):
    periodic = {"n_knots": 4, "boundary": "periodic", "domain": (0, 2 * np.pi)}
    fit = sw.fit("x", "y", data=trial, n_knots=2, covariates="arm", smooths={"z": periodic})
    other = fit.term("z")
    peer = sm.OLS(
        trial.y, np.column_stack([fit.basis(trial), other.basis(trial)[:, 1:], trial.arm])
    ).fit()
    assert_allclose([fit.fitted, other.fitted, other.term("x").fitted], [peer.fittedvalues] * 3)
    assert_allclose(other.standard_error(trial), peer.get_prediction().se_mean)
    assert_allclose(other.predict(trial), fit.predict(trial))
    assert fit.coefficients().index[[0, 1, -1]].tolist() == ["arm", "spline[0]", "z[4]"]


def test_each_curve_gets_its_own_multiplier(trial):
    y = np.sin(trial.z) + trial.x + np.random.default_rng(1).normal(0, 0.2, 360)
    fit = sw.fit("x", y, data=trial, n_knots=8, smooths={"z": {"n_knots": 8}}, penalty="reml")
    assert fit.penalty[0] > 100 * fit.penalty[1]


def test_random_slopes_match_statsmodels(trial):
    fit = sw.fit("x", "marker", data=trial, n_knots=2, groups="id", slopes=True)
    effects = sm.add_constant(trial.x.to_numpy() - trial.x.mean())
    model = sm.MixedLM(trial.marker.to_numpy(), fit.basis(trial), trial.id.to_numpy(), effects)
    peer, summary = model.fit(reml=False, method="powell"), fit.summary()
    assert peer.llf - 1e-6 <= fit.loglik < peer.llf + 1e-2
    assert_allclose(
        summary[["group_sd", "slope_sd"]].astype(float) ** 2, np.diag(peer.cov_re), rtol=0.02
    )
    reach = np.ptp(fit.interval([5, 9.9], kind="prediction").to_numpy(), axis=1)
    assert reach[1] > 1.2 * reach[0]
    assert sw.optimize_knots(fit, effort=0.2).loglik > fit.loglik


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"smooths": ["x"]}, "enters the model twice"),
        ({"smooths": ["z"], "covariates": "z"}, "enters the model twice"),
        ({"smooths": {"z": {"knot": 3}}}, "option of a smooth"),
        ({"smooths": {"arm": {"knots": [1.5, 2.5]}}}, "do not decide the curve in 'arm'"),
        ({"smooths": {"z": {"domain": (2, 8)}}}, "outside the domain"),
        ({"by": "z"}, "by= is for a few groups"),
        ({"slopes": True}, "needs groups="),
    ],
)
def test_what_cannot_work_is_named(trial, options, message):
    with pytest.raises(ValueError, match=message):
        sw.fit("x", "y", data=trial, **options)
