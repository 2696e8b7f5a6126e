import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import signal, stats

from splinewidgets import simulate
from splinewidgets.simulate import crossings
from splinewidgets.simulate.vehicle import CELL, SIGNALS

BEFORE, AFTER = 60, 120


def test_the_kernels_solve_newtons_equations():
    ms, ks, cs, mt, kt, ct = 3400, 270_000, 6000, 350, 950_000, 300
    vehicle = simulate.QuarterVehicle(speed=10)
    kernels = vehicle.kernels()
    # The state is the body's height and speed, then the wheel's; the inputs are the road's.
    on_body = np.array([-ks, -cs, ks, cs])
    on_wheel = -on_body - [0, 0, kt, ct]
    motion = [[0, 1, 0, 0], on_body / ms, [0, 0, 0, 1], on_wheel / mt]
    forcing = [[0, 0], [0, 0], [0, 0], [kt / mt, ct / mt]]
    system = (motion, forcing, [[0, 0, 1, 0], [1, 0, 0, 0], on_body], np.zeros((3, 2)))
    road = np.c_[kernels["road"], 10 * vehicle.kernels(derivative=1)["road"]]
    finer = signal.resample(road, 10 * len(road))
    solved = signal.lsim(system, finer, np.arange(len(finer)) * CELL / 100)[1][::10]
    expected = kernels[["wheel", "body", "force"]].to_numpy()
    assert_allclose(solved / abs(expected).max(0), expected / abs(expected).max(0), atol=1e-3)


@pytest.mark.parametrize("bad", [{"speed": 0}, {"body_mass": -1}, {"suspension_damping": 1}])
def test_an_impossible_vehicle_is_refused(bad):
    with pytest.raises(ValueError, match=r"speed|body_mass"):
        simulate.QuarterVehicle(**bad)


@pytest.mark.parametrize(("road", "kurtosis"), [("gaussian", 3), ("laplace", 5)])
def test_roads_have_unit_variance_and_their_kurtosis(road, kurtosis):
    journeys = simulate.drive(road=road, window=(0, 100_000))
    for name in SIGNALS:
        assert getattr(journeys, name).values.var() == pytest.approx(1, abs=0.06)
    found = stats.kurtosis(journeys.road.values[0], fisher=False)
    assert found == pytest.approx(kurtosis, rel=0.07)


def test_the_gaussian_model_is_the_papers_equation_9():
    count, level = 4000, 4.5
    journeys = simulate.slepian(count, window=(-3, 6))
    kernel, slopes = (simulate.QuarterVehicle().kernels(order)["wheel"] for order in (0, 1))
    scale = np.linalg.norm(slopes) / np.linalg.norm(kernel)
    lags = np.array([-60, -20, -4, 3, 10, 40, 120])
    middle = len(kernel) - 1
    r = np.correlate(kernel, kernel, "full") / np.sum(kernel**2)
    dr = (np.correlate(slopes, kernel, "full") / np.sum(kernel**2) / scale)[middle + lags]
    rayleigh = journeys.slopes / scale
    delta = journeys.wheel.values[:, 60 + lags] - level * r[middle + lags] + np.outer(rayleigh, dr)
    covariance = r[middle + lags - lags[:, None]] - np.outer(*[r[middle + lags]] * 2)
    covariance -= np.outer(dr, dr)
    white = np.linalg.solve(np.linalg.cholesky(covariance), delta.T)
    assert stats.kstest(rayleigh, "rayleigh").pvalue > 0.001
    assert np.abs(white.mean(axis=1)).max() < 4 / np.sqrt(count)
    assert_allclose(np.cov(white), np.eye(len(lags)), atol=0.08)
    assert np.abs(np.corrcoef(rayleigh, white)[0, 1:]).max() < 4 / np.sqrt(count)


def cut_windows(journeys, crossing, level):
    """Every signal around each upcrossing, which is placed by linear interpolation."""
    path = getattr(journeys, crossing).values[0]
    starts = np.flatnonzero((path[:-1] < level) & (path[1:] >= level))
    starts = starts[(starts >= BEFORE) & (starts < len(path) - AFTER - 1)]
    places = starts + (level - path[starts]) / (path[starts + 1] - path[starts])
    grid = places[:, None] + np.arange(-BEFORE, AFTER + 1)
    cells = np.arange(len(path))
    return {name: np.interp(grid, cells, getattr(journeys, name).values[0]) for name in SIGNALS}


def largest_discrepancy(windows, model):
    """The largest z score over the first two moments of each signal at several lags."""
    lags = BEFORE + np.array([-60, -20, -6, 6, 20, 60, 120])
    scores = []
    for name in SIGNALS:
        for power in (1, 2):
            cut = windows[name][:, lags] ** power
            drawn = getattr(model, name).values[:, lags] ** power
            # Neighbouring windows overlap, so their error comes from the means of long runs.
            runs = np.array([run.mean(axis=0) for run in np.array_split(cut, 50)])
            error = np.hypot(stats.sem(runs), stats.sem(drawn))
            scores.append((cut.mean(axis=0) - drawn.mean(axis=0)) / error)
    return np.abs(scores).max()


@pytest.mark.parametrize(
    ("road", "other", "crossing"),
    [
        ("gaussian", "laplace", "wheel"),
        ("laplace", "gaussian", "wheel"),
        ("laplace", "gaussian", "body"),
    ],
)
def test_slepian_models_match_windows_cut_from_a_long_drive(road, other, crossing):
    windows = cut_windows(simulate.drive(road=road, window=(0, 100_000)), crossing, 2)
    options = {"level": 2, "crossing": crossing, "window": (-BEFORE * CELL, AFTER * CELL), "rng": 1}
    assert len(windows["force"]) > 1500
    assert largest_discrepancy(windows, simulate.slepian(1500, road=road, **options)) < 4
    assert largest_discrepancy(windows, simulate.slepian(300, road=other, **options)) > 5


def test_variances_at_a_high_crossing_follow_rices_formula():
    """With three cells, the prior weighted by the crossing rate can be averaged directly."""
    value, slope = np.array([0.8, 0.6, 0.0]), np.array([0.3, -0.4, 1.0])
    shape, level, random = 0.5, 5.0, np.random.default_rng(0)
    prior = random.gamma(shape, 1 / shape, (1_000_000, 3))
    spread, cross = prior @ value**2, prior @ (value * slope)
    left = np.sqrt(np.maximum(prior @ slope**2 - cross**2 / spread, 0))
    slopes = level * cross / spread + left * random.standard_normal(len(prior))
    weights = stats.norm.pdf(level, scale=np.sqrt(spread)) * np.maximum(slopes, 0)
    drawn = crossings.variances_at_crossing(20_000, shape, value, slope, level, random)
    assert_allclose(drawn.mean(axis=0), weights @ prior / weights.sum(), rtol=0.04)
    drawn_slopes = crossings.noise_at_crossing(drawn, value, slope, level, random)[1]
    assert drawn_slopes.mean() == pytest.approx(weights @ slopes / weights.sum(), rel=0.03)


@pytest.mark.parametrize("crossing", SIGNALS)
@pytest.mark.parametrize(("road", "level"), [("gaussian", 4.5), ("laplace", 7)])
def test_every_curve_rises_through_the_papers_level(road, level, crossing):
    journeys = simulate.slepian(10, road=road, crossing=crossing)
    curves = getattr(journeys, crossing)
    assert (curves.t[0], curves.t[140], curves.t[-1]) == pytest.approx((-7, 0, 26))
    assert_allclose(curves.values[:, 140], level)
    near = curves.values[:, 138:143] @ [1, -8, 0, 8, -1] / (12 * CELL)
    assert_allclose(near, journeys.slopes, rtol=0.05, atol=0.05)
    assert (journeys.slopes > 0).all()
    rebuilt = np.convolve(journeys.noise[0], journeys.kernels[crossing], "valid")
    assert_allclose(rebuilt, curves.values[0], atol=1e-10)


@settings(max_examples=20)
@given(
    road=st.sampled_from(["gaussian", "laplace"]),
    crossing=st.sampled_from(SIGNALS),
    level=st.floats(0.5, 20),
    speed=st.floats(0.1, 40),
    before=st.integers(0, 20),
)
def test_any_vehicle_crosses_any_level_at_zero(road, crossing, level, speed, before):
    options = {"road": road, "crossing": crossing, "level": level, "window": (-before * CELL, 0.1)}
    journeys = simulate.slepian(2, vehicle=simulate.QuarterVehicle(speed=speed), **options)
    assert_allclose(getattr(journeys, crossing).values[:, before], level)
    assert (journeys.slopes > 0).all()
