import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import BSpline, make_lsq_spline
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit

import splinewidgets as sw
from splinewidgets.engine.knots.optimize.optimize import improvements

QUICK = {"effort": 0.1}
TRUE_KNOTS = np.array([0.071, 0.118, 0.43, 0.465, 0.87])


def known_spline(degree=3, boundary="free", seed=0):
    basis = sw.BSplineBasis(TRUE_KNOTS, degree=degree, domain=(0, 1), boundary=boundary)
    signs = (-1.0) ** np.arange(basis.n_basis)
    return sw.Spline(basis, signs * np.random.default_rng(seed).uniform(0.5, 2, basis.n_basis))


def noisy_peak(n=200, seed=0):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.random(n))
    return x, np.sin(4 * x) + 2 * np.exp(-300 * (x - 0.7) ** 2) + rng.normal(0, 0.1, n)


def test_recovers_the_knots_of_a_noiseless_scipy_spline():
    x, coef = np.linspace(0, 1, 400), [1, -2, 3, 0.5, -1, 2, -3, 1, 0]
    y = BSpline(np.r_[[0] * 4, TRUE_KNOTS, [1] * 4], coef, 3)(x)
    best = sw.optimize_knots(sw.fit(x, y, knots=np.linspace(0.9, 0.98, 5)))
    np.testing.assert_allclose(best.knots, TRUE_KNOTS, atol=1e-7)


@pytest.mark.parametrize("boundary", ["free", "zero", "periodic"])
@pytest.mark.parametrize("degree", [1, 2, 3, 4])
def test_recovers_knots_at_every_degree_and_boundary(degree, boundary):
    x = np.linspace(0, 1, 300)
    y = known_spline(degree, boundary)(x)
    best = sw.optimize_knots(
        sw.fit(x, y, n_knots=5, degree=degree, boundary=boundary, domain=(0, 1))
    )
    np.testing.assert_allclose(best.knots, TRUE_KNOTS, atol=1e-5)
    assert (best.degree, best.basis.boundary) == (degree, boundary)


def test_recovers_periodic_knots_that_are_fewer_than_the_degree():
    basis = sw.BSplineBasis([0.2, 0.45], degree=4, domain=(0, 1), boundary="periodic")
    x = np.linspace(0, 1, 100)
    fit = sw.fit(x, sw.Spline(basis, [1, -2, 0.5])(x), basis.with_knots([0.6, 0.9]))
    np.testing.assert_allclose(sw.optimize_knots(fit).knots, basis.knots, atol=1e-5)


def test_recovers_knots_from_binned_rows_with_weights_and_a_covariate():
    rng = np.random.default_rng(0)
    x, z = rng.random((2, 50_000))
    y = known_spline()(x) + 3 * z * (x > 0.5)
    fit = sw.fit(x, y, n_knots=5, covariates=z * (x > 0.5), weights=rng.uniform(1, 9, len(x)))
    best = sw.optimize_knots(fit, effort=0.3)
    np.testing.assert_allclose(best.knots, TRUE_KNOTS, atol=1e-5)
    assert best.coefficients()["estimate"].iloc[0] == pytest.approx(3)


def test_recovers_the_knots_of_a_net():
    rng = np.random.default_rng(0)
    margins = [sw.BSplineBasis(k, degree=2, domain=(0, 1)) for k in ([0.15, 0.3], [0.82])]
    truth, x = sw.Spline(sw.TensorBasis(*margins), rng.normal(size=(5, 4))), rng.random((3000, 2))
    start = sw.fit(x, truth(x), n_knots=(2, 1), degree=2, domain=[(0, 1), (0, 1)])
    best = sw.optimize_knots(start, effort=0.3)
    np.testing.assert_allclose(np.concatenate(best.knots), [0.15, 0.3, 0.82], atol=1e-4)


@pytest.mark.parametrize("missing", [0, 0.05])
def test_recovers_the_knots_that_curves_share(missing):
    t = np.linspace(1, 0, 200)
    values = np.array([known_spline(seed=seed)(t) for seed in range(30)])
    values[:, 3:-3][np.random.default_rng(0).random((30, 194)) < missing] = np.nan
    start = sw.project(sw.Curves(t, values), sw.Splinet(np.arange(1, 6) / 6, domain=(0, 1)))
    best = sw.optimize_knots(start, effort=0.3)
    np.testing.assert_allclose(best.knots, TRUE_KNOTS, atol=1e-4)
    assert isinstance(best.basis, sw.Splinet)


@pytest.mark.parametrize("keep", [[], [6.25]])
def test_degree_zero_finds_the_best_of_all_splits(keep):
    rng = np.random.default_rng(3)
    x, y, weights = np.arange(16.0), rng.normal(size=16).cumsum(), rng.uniform(1, 5, 16)
    fit = sw.fit(x, y, knots=[0.5, 1.5, 6.25], degree=0, weights=weights)
    splits = itertools.combinations(np.setdiff1d(x[1:] - 0.5, [6.5] * len(keep)), 3 - len(keep))
    least = min(fit.refit(fit.basis.with_knots([*knots, *keep])).rss for knots in splits)
    assert sw.optimize_knots(fit, keep=keep).rss == pytest.approx(least)


def test_degree_zero_finds_the_exact_step_among_binned_rows():
    x = np.arange(100_000.0)
    best = sw.optimize_knots(sw.fit(x, 1.0 * (x > 31_234) + (x > 77_777), n_knots=2, degree=0))
    assert np.floor(best.knots).tolist() == [31_234, 77_777]


def test_matches_a_multistart_of_scipy_fits():
    x, y = noisy_peak(80)

    def rss(knots):
        knots = np.sort(knots)
        if np.diff(np.searchsorted(x, [x[1], *knots, x[-2]])).min() < 2:
            return 1e3
        spline = make_lsq_spline(x, y, np.r_[[x[0]] * 4, knots, [x[-1]] * 4])
        return np.sum((spline(x) - y) ** 2)

    starts = np.random.default_rng(0).uniform(0.1, 0.9, (12, 3))
    least = min(minimize(rss, start, method="Nelder-Mead").fun for start in starts)
    assert sw.optimize_knots(sw.fit(x, y, n_knots=3), effort=0.5).rss <= least * (1 + 1e-6)


def other_model(kind):
    rng = np.random.default_rng(2)
    subject = np.repeat(np.arange(150), 4)
    # Each subject spans a short stretch, so intercepts can stand in for much of the curve.
    x = rng.random(150)[subject] + 0.1 * rng.random(600)
    eta = 1 - 5 * np.abs(x - 0.35)
    y, options = {
        "poisson": (rng.poisson(np.exp(2 + eta)), {"family": "poisson", "offset": x}),
        "binomial": (1.0 * (rng.random(600) < expit(2 * eta)), {"family": "binomial"}),
        "mixed": (
            eta + rng.normal(size=150)[subject] + rng.normal(0, 0.1, 600),
            {"groups": subject},
        ),
    }[kind]
    return sw.fit(x, y, knots=[0.9], degree=2, covariates=rng.normal(size=600), **options)


@pytest.mark.parametrize("kind", ["poisson", "binomial", "mixed"])
def test_other_models_reach_the_maximum_of_their_own_likelihood(kind):
    fit = other_model(kind)

    def cost(knot):
        return -fit.refit(fit.basis.with_knots([knot])).loglik

    near = min(np.linspace(0.1, 1, 19), key=cost)
    peak = minimize_scalar(cost, bounds=(near - 0.05, near + 0.05), method="bounded")
    assert sw.optimize_knots(fit, **QUICK).loglik >= -peak.fun - 1e-3


def test_a_plugged_in_fitter_without_a_likelihood_lowers_its_deviance():
    def ridge(design, y, **options):
        inverse = np.linalg.inv(design.T @ design + 1e-3 * np.eye(design.shape[1]))
        return inverse @ design.T @ y, inverse, np.nan

    fit = sw.fit(*noisy_peak(), n_knots=4, fitter=ridge)
    assert sw.optimize_knots(fit, **QUICK).deviance < fit.deviance / 3


def test_the_answer_does_not_depend_on_the_start_and_repeats():
    x, y = noisy_peak()
    starts = [np.linspace(0.05, 0.1, 4), [0.3, 0.3, 0.3, 0.95], np.linspace(0.05, 0.1, 4)]
    first, other, again = (sw.optimize_knots(sw.fit(x, y, knots=k), effort=0.4) for k in starts)
    assert other.rss == pytest.approx(first.rss, rel=1e-6)
    assert again.knots.tolist() == first.knots.tolist()


@pytest.mark.parametrize(
    ("shift", "scale", "level", "size"), [(1.8e9, 1e3, 0, 1), (0, 1e-9, 0, 1e-9), (0, 1, 1e9, 1)]
)
def test_offset_and_scale_do_not_matter(shift, scale, level, size):
    x, y = noisy_peak()
    plain = sw.optimize_knots(sw.fit(x, y, n_knots=4), **QUICK)
    moved = sw.optimize_knots(sw.fit(shift + scale * x, level + size * y, n_knots=4), **QUICK)
    np.testing.assert_allclose((moved.knots - shift) / scale, plain.knots, atol=1e-4)


def test_protected_knots_stay_to_the_last_digit_even_when_repeated():
    x, y = noisy_peak()
    fit = sw.fit(7 + 3 * x, y, knots=[7.3, 7.7, 7.7, 8, 8.2, 8.5])
    best = sw.optimize_knots(fit, keep=[7.3, 7.7], **QUICK)
    assert [np.sum(best.knots == knot) for knot in (7.3, 7.7)] == [1, 2]
    assert best.rss < fit.rss / 3
    assert sw.optimize_knots(fit, keep=fit.knots) is fit


def test_dated_knots_stay_dates():
    dates = pd.date_range("2025-01-01", periods=100, tz="Europe/Oslo")
    fit = sw.fit(dates, np.abs(np.arange(100) - 20), n_knots=1, degree=1)
    knot = sw.optimize_knots(fit, **QUICK).knots[0]
    assert knot == pd.Timestamp("2025-01-21", tz="Europe/Oslo")


@pytest.mark.parametrize("degree", [0, 3])
@pytest.mark.parametrize("min_samples", [1, 5])
def test_knots_that_chase_a_step_keep_samples_between_them(degree, min_samples):
    x = np.sort(np.random.default_rng(0).random(120))
    fit = sw.fit(x, (x > 0.4) + 0.01 * np.sin(300 * x), n_knots=6, degree=degree)
    best = sw.optimize_knots(fit, min_samples=min_samples, **QUICK)
    assert best.rss < fit.rss
    assert np.histogram(x, [0, *best.knots, 1])[0].min() >= min_samples


@pytest.mark.parametrize("seed", range(6))
def test_the_curve_does_not_swing_inside_a_gap(seed):
    rng = np.random.default_rng(seed)
    x = np.append(rng.uniform(0, 0.4, 75), rng.uniform(0.6, 1, 75))
    fit = sw.fit(x, np.sin(8 * x) + rng.normal(0, 0.3, 150), n_knots=6)
    inside = np.linspace(0.4, 0.6, 50)
    assert np.abs(sw.optimize_knots(fit, **QUICK).predict(inside) - np.sin(8 * inside)).max() < 5


@pytest.mark.parametrize("seed", range(3))
def test_knots_do_not_fence_in_a_run_of_zeros(seed):
    rng = np.random.default_rng(seed)
    x = rng.random(600)
    y = 1.0 * (rng.random(600) < expit(2 * np.sin(9 * x**2)))
    best = sw.optimize_knots(sw.fit(x, y, n_knots=6, family="binomial"), **QUICK)
    assert np.abs(best.predict(x, scale="link")).max() < 12


@pytest.mark.filterwarnings("ignore::splinewidgets.engine.regression.gaps.GapWarning")
@settings(max_examples=40)
@given(
    x=st.lists(st.integers(0, 40), min_size=6, max_size=40).filter(lambda x: len(set(x)) > 2),
    shares=st.lists(st.integers(1, 99), min_size=1, max_size=7, unique=True),
    degree=st.integers(0, 4),
    boundary=st.sampled_from(["free", "zero", "periodic"]),
    n_kept=st.integers(0, 2),
    noise=st.sampled_from([0, 1]),
)
def test_never_worse_on_small_odd_data(x, shares, degree, boundary, n_kept, noise):
    x = np.array(x) ** 2.0
    knots = x.min() + np.ptp(x) * np.array(shares) / 100
    degree = min(degree, len(knots)) if boundary == "zero" else degree
    y = 7 + noise * np.random.default_rng(len(x)).normal(size=len(x))
    fit = sw.fit(x, y, knots=knots, degree=degree, boundary=boundary, domain=(x.min(), x.max()))
    best = sw.optimize_knots(fit, keep=knots[:n_kept], effort=0.05)
    assert best.rss <= fit.rss
    assert best.rank >= fit.rank
    assert len(best.knots) == len(knots)
    assert np.isin(knots[:n_kept], best.knots).all()


def test_improvements_only_improve_and_end_at_the_answer():
    fit, calls = sw.fit(*noisy_peak(), n_knots=4), []
    errors = [model.rss for model in improvements(fit, **QUICK)]
    best = sw.optimize_knots(fit, progress=lambda *call: calls.append(call), **QUICK)
    assert len(set(errors)) > 3
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] == best.rss
    assert calls == sorted(calls)
    assert calls[-1] == (100, 100)


def test_refusals_name_the_cause():
    x, y = noisy_peak(1200)
    fit, curves = sw.fit(x, y, n_knots=4), sw.Curves(x, [y, -y])
    with pytest.raises(TypeError, match="not ReductionPath"):
        improvements(sw.reduce_knots(fit))
    with pytest.raises(TypeError, match="FourierBasis has no knots"):
        sw.optimize_knots(sw.project(curves, sw.FourierBasis(5, domain=curves.domain)))
    with pytest.raises(ValueError, match="is not a knot"):
        sw.optimize_knots(fit, keep=[0.123])
    with pytest.raises(ValueError, match="4 knots do not fit with min_samples=400"):
        sw.optimize_knots(fit, min_samples=400)
    with pytest.raises(ValueError, match="limit of 500"):
        sw.optimize_knots(sw.fit(x, y, n_knots=501, degree=0))
