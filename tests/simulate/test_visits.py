import numpy as np
import pytest
import statsmodels.api as sm

from splinewidgets import simulate


def design(study):
    data = study.data
    return np.c_[study.spline.basis(data["years"]), data["age"] - 55, data["arm"] == "treated"]


def truth(study):
    return np.r_[study.spline.coef, study.effects["age"], study.effects["arm"]]


def test_the_stated_truth_leaves_only_the_noise():
    study = simulate.repeated_visits(2000, dropout=False)
    noise = study.data["marker"] - design(study) @ truth(study)
    noise -= study.intercepts[study.data["subject"]]
    assert len(noise) == 2000 * 14
    assert noise.mean() == pytest.approx(0, abs=0.005)
    assert noise.std() == pytest.approx(study.noise_sd, rel=0.02)
    assert study.intercepts.std() == pytest.approx(study.subject_sd, rel=0.05)


def test_dropout_misleads_least_squares_but_not_a_mixed_model():
    study = simulate.repeated_visits()
    marker, columns = study.data["marker"].to_numpy(), design(study)
    mixed = sm.MixedLM(marker, columns, study.data["subject"]).fit(reml=False)
    plain = sm.OLS(marker, columns).fit()
    assert np.abs((mixed.fe_params - truth(study)) / mixed.bse_fe).max() < 3.5
    assert plain.params[6] < truth(study)[6] - 0.4


def test_visits_run_forward_from_a_baseline():
    visits = simulate.repeated_visits().data.groupby("subject")["years"]
    assert len(visits) == 300
    assert (visits.first() == 0).all()
    assert visits.is_monotonic_increasing.all()
