import numpy as np
import pandas as pd
import pytest

import splinewidgets as sw
from splinewidgets.engine.knots.resampling import resampled_rows


def kinked(noise, n=150, **options):
    x = np.linspace(0, 10, n)
    y = np.abs(x - 7) + np.random.default_rng(0).normal(0, noise, n)
    return sw.fit(x, y, degree=1, **options)


def test_a_real_knot_is_stable_and_a_spare_one_is_not():
    stability = sw.knot_stability(kinked(0.1, knots=[3, 7]), n_resamples=15)
    spare, real = stability.summary().itertuples()
    assert stability.knot_values[0].shape == (15, 2)
    assert (real.support, real.lower > 6.7, real.upper < 7.3) == (1, True, True)
    assert spare.support < 0.7


def test_the_spread_is_that_of_repeated_experiments():
    x, rng = np.linspace(0, 10, 150), np.random.default_rng(1)
    fits = [
        sw.fit(x, np.abs(x - 7) + rng.normal(0, 0.3, 150), knots=[7], degree=1) for _ in range(30)
    ]
    truth = np.std([sw.optimize_knots(fit, effort=0.02).knots[0] for fit in fits])
    spread = sw.knot_stability(fits[0], n_resamples=30).knot_values[0].std()
    assert 0.5 < spread / truth < 2


def test_rng_decides_the_resamples_and_protected_knots_stay():
    fit = kinked(0.3, knots=[3, 6])
    first, again, other = (
        sw.knot_stability(fit, n_resamples=3, rng=rng, keep=[3]).knot_values[0] for rng in (5, 5, 6)
    )
    assert first.tolist() == again.tolist() != other.tolist()
    assert (first == 3).any(axis=1).all()


def test_subjects_are_drawn_whole_and_a_repeat_counts_as_another():
    subject = np.tile(np.arange(30), 5)
    fit = kinked(0.3, knots=[7], groups=subject, covariates=subject**2.0)
    rows = resampled_rows(fit._core.rows, np.random.default_rng(0))
    origins = pd.Series(rows.covariates[:, 0]).groupby(rows.groups)
    assert origins.size().tolist() == [5] * 30
    assert (origins.nunique() == 1).all()
    assert origins.first().nunique() < 30
    assert sw.knot_stability(fit, n_resamples=2).unit == "subjects"


def test_curves_are_resampled_and_dates_stay_dates():
    dates, days = pd.date_range("2025-01-01", periods=60), np.arange(60)
    rng = np.random.default_rng(0)
    curves = sw.Curves(
        dates, rng.normal(size=(12, 1)) * np.abs(days - 20) + rng.normal(size=(12, 60))
    )
    basis = sw.BSplineBasis([dates[20]], degree=1, domain=curves.domain)
    stability = sw.knot_stability(sw.project(curves, basis), n_resamples=5)
    assert stability.unit == "curves"
    assert (abs(stability.to_frame()["knot"] - dates[20]) < pd.Timedelta("1D")).all()
    with pytest.raises(ValueError, match="One curve cannot be resampled"):
        sw.knot_stability(sw.project(curves.take([0]), basis))


def test_a_net_has_knots_for_each_margin():
    x = np.random.default_rng(0).random((400, 2))
    fit = sw.fit(x, np.abs(x[:, 1] - 0.3) * x[:, 0], n_knots=(0, 1), degree=1)
    stability = sw.knot_stability(fit, n_resamples=2)
    assert [knots.shape for knots in stability.knot_values] == [(2, 0), (2, 1)]
    assert stability.summary()["median"].tolist() == pytest.approx([0.3])


def test_knots_that_cannot_move_do_not_pass_for_stable():
    with pytest.raises(ValueError, match="could support the model"):
        sw.knot_stability(kinked(0.1, n=12, n_knots=8), n_resamples=4)
    with pytest.raises(ValueError, match="no knots"):
        sw.knot_stability(kinked(0.1))


def test_a_step_is_as_loose_as_in_a_plain_bootstrap():
    year, rng = np.arange(1871.0, 1971), np.random.default_rng(0)
    flow = np.where(year < 1899, 1100, 850) + rng.normal(0, 20, 100)
    fit, plain = sw.fit(year, flow, knots=[1898.5], degree=0), []
    for _ in range(2000):  # With so little noise, the step lies midway across the gap.
        drawn = rng.choice(year, 100)
        plain.append((drawn[drawn < 1899].max() + drawn[drawn >= 1899].min()) / 2)
    found = sw.knot_stability(fit, n_resamples=100).summary()
    limits = found.loc[0, ["lower", "upper"]].tolist()
    assert limits == pytest.approx(np.quantile(plain, [0.05, 0.95]), abs=0.55)
