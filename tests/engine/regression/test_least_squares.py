"""Least-squares fits and their reduction, against dense solvers and theorems."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.interpolate import make_lsq_spline

import splinewidgets as sw
from splinewidgets.engine.regression.solvers import cells, least_squares, triangles
from tests.strategies import bases, seeds

pytestmark = pytest.mark.filterwarnings("ignore::splinewidgets.GapWarning")


def sample(n=400, margins=1, seed=0):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 10, (n, margins))
    return x, np.sin(x).sum(axis=1) + random.normal(0, 0.2, n)


@given(
    st.lists(bases(most_knots=4, highest_degree=3), min_size=1, max_size=3), seeds, st.booleans()
)
def test_any_design_matches_the_dense_solution(margins, seed, on_a_lattice):
    basis = sw.TensorBasis(*margins)
    x, y = sample(300, len(margins), seed)
    x = x.round() if on_a_lattice else x
    weights = np.random.default_rng(seed).uniform(0.5, 2, len(y))
    fit = sw.fit(x, y, basis, weights=weights)
    design, target = basis(x) * np.sqrt(weights)[:, None], y * np.sqrt(weights)
    # Between these cut-offs, the rank is a matter of convention.
    loose, strict = (np.linalg.lstsq(design, target, rcond=cut) for cut in (1e-13, 1e-7))
    least, most = (np.sum((target - design @ found[0]) ** 2) for found in (loose, strict))
    assert strict[2] <= fit.rank <= loose[2]
    assert least * (1 - 1e-6) - 1e-9 <= fit.rss <= most * (1 + 1e-6) + 1e-9
    assert_allclose(weights @ fit.residuals**2, fit.rss, rtol=1e-5, atol=1e-9)
    assert not np.isnan(fit.predict(x)).any()


def test_statistics_and_intervals_match_statsmodels():
    x, y = sample()
    random = np.random.default_rng(1)
    data = pd.DataFrame({"x": x[:, 0], "y": y, "age": random.normal(50, 9, len(y))})
    data = data.assign(arm=random.choice(["b", "a", "c"], len(y)), w=random.uniform(1, 3, len(y)))
    fit = sw.fit("x", "y", data=data, n_knots=6, covariates=["age", "arm"], weights="w")
    design = np.column_stack([fit.basis(data.x), data.age, data.arm == "b", data.arm == "c"])
    peer = sm.WLS(y, design, weights=data.w.to_numpy()).fit()
    assert_allclose([fit.rss, fit.rse**2, fit.loglik], [peer.ssr, peer.scale, peer.llf])
    assert_allclose([fit.aic - 2, fit.bic - np.log(len(y))], [peer.aic, peer.bic])
    assert_allclose(fit.covariance, peer.cov_params(), atol=1e-12)
    table = fit.coefficients(level=0.9)
    assert table.index[:4].tolist() == ["age", "arm: b vs a", "arm: c vs a", "spline[0]"]
    expected = np.column_stack([peer.params, peer.bse, peer.conf_int(0.1), peer.pvalues])
    assert_allclose(table, np.roll(expected, 3, axis=0), rtol=1e-7)
    new = peer.get_prediction(design[:5], weights=data.w.to_numpy()[:5])
    assert_allclose(fit.interval(data[:5])[["lower", "upper"]], new.conf_int())
    wide = fit.interval(data[:5], kind="prediction")
    assert_allclose(wide[["lower", "upper"]], new.conf_int(obs=True))
    contrast = peer.t_test(np.append(fit.basis(8) - fit.basis(1), [0, 0, 0]))
    assert_allclose(fit.difference(1, 8)[["lower", "upper"]], contrast.conf_int())


def test_a_near_exact_fit_keeps_its_digits():
    x = np.linspace(0, 10, 5000)
    noise = np.random.default_rng(0).normal(size=len(x))
    path = sw.reduce_knots(sw.fit(x, x**3 + 1e-8 * noise, n_knots=12))
    for fit in path:
        assert_allclose(fit.rss, 1e-16 * sw.fit(x, noise, fit.basis).rss, rtol=1e-5)


@pytest.mark.parametrize("margins", [1, 2])
@pytest.mark.parametrize("with_gap", [False, True])
def test_chisq_is_the_rise_in_rss_and_the_rss_criterion_takes_the_least(margins, with_gap):
    x, y = sample(900, margins)
    kept = ~np.all(x > 4, axis=1) if with_gap else slice(None)
    fit = sw.fit(x[kept], y[kept], knots=[[2, 3, 5, 8]] * margins, degree=2, domain=(0, 10))
    table = sw.knot_influence(fit)
    smaller = [fit.spline.remove_knot(row.knot, row.margin).basis for row in table.itertuples()]
    rises = np.array([fit.refit(basis).rss for basis in smaller]) - fit.rss
    assert_allclose(table["chisq"] * fit.rse**2, rises, rtol=1e-6, atol=1e-9)
    assert_allclose(sw.reduce_knots(fit, criterion="rss")[-2].rss, fit.rss + rises.min())


@given(bases(), st.sampled_from(["influence", "rss"]))
def test_every_step_is_the_direct_fit_and_errors_never_fall(basis, criterion):
    x, y = sample()
    path = sw.reduce_knots(sw.fit(x, y, basis), criterion=criterion)
    assert path.counts == range(basis.min_knots, len(basis.knots) + 1)
    assert_allclose([fit.rss for fit in path], [sw.fit(x, y, fit.basis).rss for fit in path])
    assert np.all(np.diff(path.summary()["rss"]) <= 1e-9)


@pytest.mark.parametrize("boundary", ["free", "periodic", "natural"])
@pytest.mark.parametrize("layout", ["full", "empty corner", "lattice", "far and near exact"])
def test_a_path_on_merged_cells_is_the_direct_fits(monkeypatch, layout, boundary):
    monkeypatch.setattr(cells, "_VALUES_WORTH_MERGING", 0)
    x, y = sample(1500, 3)
    offset = 1.7e9 if layout == "far and near exact" else 0
    if layout == "empty corner":
        x[:, 0] *= np.where(x[:, 1] > 5, 0.5, 1)
    elif layout == "lattice":
        x = x // 3 * 3
    elif offset:
        y = x[:, 2] + 1e-6 * y
    domain, knots = (offset, offset + 10), offset + np.array([2, 5, 5, 8])
    basis = sw.TensorBasis(
        sw.BSplineBasis(knots, domain=domain, boundary=boundary),
        sw.BSplineBasis(knots, domain=domain, degree=2),
        sw.BSplineBasis(knots[:2], domain=domain, degree=1),
    )
    x += offset
    for fit in sw.reduce_knots(sw.fit(x, y, basis)):
        design = fit.basis(x)
        coef, _, rank, _ = np.linalg.lstsq(design, y, rcond=1e-10)
        assert fit.rank == rank
        assert_allclose(fit.rss, np.sum((y - design @ coef) ** 2), rtol=1e-6)
        assert_allclose(fit.fitted, design @ coef, atol=1e-7)


def test_a_path_inverts_only_for_the_covariances_that_are_read(monkeypatch):
    orders, invert = [], least_squares.dtrtri
    monkeypatch.setattr(
        least_squares, "dtrtri", lambda a, **options: orders.append(len(a)) or invert(a, **options)
    )
    x, y = sample(2000, 2)
    path = sw.reduce_knots(sw.fit(x, y, n_knots=3))
    path.summary()
    estimate = pickle.loads(pickle.dumps(path[2]._core.estimate))
    assert not orders
    design = path[2].basis(x)
    assert_allclose(estimate.root @ estimate.root.T, np.linalg.inv(design.T @ design), atol=1e-8)
    assert orders == [design.shape[1]]
    assert not estimate.root.flags.writeable


def test_margins_and_protected_knots():
    fit = sw.fit(*sample(900, 2), knots=[[2, 5, 7], [3, 6]])
    path = sw.reduce_knots(fit, margins="x2")
    assert [knots.tolist() for knots in path[0].knots] == [[2, 5, 7], []]
    path = sw.reduce_knots(fit, keep={0: [5]})
    assert path.counts == range(5)
    assert [knots.tolist() for knots in path[0].knots] == [[5], []]
    with pytest.raises(ValueError, match="not a knot of x1; the nearest is 5"):
        sw.reduce_knots(fit, keep=[[5.2], []])
    with pytest.raises(IndexError, match="0 to 4 knots"):
        path[5]


@pytest.fixture
def rows_read(monkeypatch):
    counts, read = [], triangles._block

    def counting(problem, rows, *rest):
        counts.append(len(problem.target[rows]))
        return read(problem, rows, *rest)

    monkeypatch.setattr(triangles, "_block", counting)
    return counts


def test_a_whole_path_reads_the_rows_once(rows_read):
    sw.reduce_knots(sw.fit(*sample(), n_knots=20)).summary()
    assert sum(rows_read) == 400


def test_moving_a_knot_reads_two_intervals(rows_read):
    x, y = sample()
    fit = sw.fit(x, y, knots=range(1, 10))
    rows_read.clear()
    moved = fit.refit(fit.basis.with_knots([1, 2, 3, 4, 5.4, 6, 7, 8, 9]))
    assert sum(rows_read) == np.sum((x >= 4) & (x < 6))
    assert moved.rss == sw.fit(x, y, moved.basis).rss


@pytest.mark.parametrize("degree", [0, 1, 3, 5])
@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_moving_a_knot_among_many_rows_reads_only_those_near_it(rows_read, degree, offset):
    x, y = sample(300_000)
    rising = np.argsort(x[:, 0])
    x, y = np.where(x < 1, 0, x)[rising, 0] + offset, y[rising]  # The ties fill whole runs.
    fit = sw.fit(x, y, knots=np.array([3, 5, 7]) + offset, degree=degree)
    rows_read.clear()
    moved = fit.refit(fit.basis.with_knots(np.array([3, 5.6, 7]) + offset))
    assert sum(rows_read) < np.sum((x >= 3 + offset) & (x < 7 + offset)) / 3
    assert moved.rss == sw.fit(x, y, moved.basis).rss
    truth = make_lsq_spline(x - offset, y, moved.basis.knot_vector - offset, k=degree)
    assert_allclose(moved.coef, truth.c, atol=1e-11)


def test_moving_a_knot_of_a_net_reads_two_strips_of_large_and_small_cells(rows_read):
    x, y = sample(20_000, 2)
    weights = 1 + x[:, 0]
    fit = sw.fit(x, y, knots=[[0.5, 1, 7, 9], [0.3, 0.6, 2, 9]], weights=weights)
    rows_read.clear()
    first, second = fit.margins
    moved = fit.refit(sw.TensorBasis(first.with_knots([0.5, 1.4, 7, 9]), second))
    assert sum(rows_read) == np.sum((x[:, 0] >= 0.5) & (x[:, 0] < 7))
    assert moved.rss == sw.fit(x, y, moved.basis, weights=weights).rss
    roots = np.sqrt(weights)
    truth = np.linalg.lstsq(roots[:, None] * moved.basis(x), roots * y)[0]
    assert_allclose(moved.coef.ravel(), truth, atol=1e-9)


@pytest.mark.parametrize("count", [3, 20])
def test_a_net_refitted_on_a_wider_domain_equals_a_dense_solution(count):
    x, y = sample(2000, 2)
    x[:100, 0] = 10  # At the end of one domain, and on a knot of the other.
    knots, other = np.linspace(0, 10, count + 2)[1:-1], sw.BSplineBasis([5], domain=(0, 10))
    narrow = sw.BSplineBasis(knots, degree=0, domain=(0, 10))
    wide = sw.TensorBasis(sw.BSplineBasis([*knots, 10], degree=0, domain=(0, 11)), other)
    fit = sw.fit(x, y, sw.TensorBasis(narrow, other)).refit(wide)
    assert_allclose(fit.coef.ravel(), np.linalg.lstsq(wide(x), y)[0], atol=1e-9)


def test_sign_changes_count_the_turns():
    x = np.linspace(0, 10, 500)
    assert sw.fit(x, np.sin(x), n_knots=12).sign_changes == 3
    assert sw.fit(x, np.abs(x - 4), knots=[4], degree=1).sign_changes == 1
    assert sw.fit(x, (x - 5) ** 3, n_knots=3).sign_changes == 0
    assert sw.fit(x, np.sin(x), n_knots=12, degree=0).sign_changes == 3


def test_periodic_ends_wrap_the_rows():
    x, y = sample()
    options = {"n_knots": 5, "boundary": "periodic", "domain": (0, 10)}
    turns = np.random.default_rng(0).integers(-2, 3, x.shape)
    assert_allclose(sw.fit(x + 10 * turns, y, **options).fitted, sw.fit(x, y, **options).fitted)
    with pytest.raises(ValueError, match="need the period"):
        sw.fit(x, y, boundary="periodic")


def test_wind_speed_by_direction_is_periodic(datasets):
    wind = pd.read_csv(datasets / "wind.csv")
    fit = sw.fit("WD10M", "WS10M", data=wind, n_knots=12, boundary="periodic", domain=(0, 360))
    for step in sw.reduce_knots(fit):
        assert_allclose(step.spline(0, 1), step.spline(360, 1), atol=1e-12)
        assert_allclose(step.rss, sm.OLS(wind.WS10M, step.basis(wind.WD10M)).fit().ssr)


def test_cross_validation_finds_true_knots_and_none_in_noise():
    x = np.linspace(0, 10, 300)
    truth = np.abs(x - 3) - np.abs(x - 7)
    counts = []
    for seed in range(10):
        noise = np.random.default_rng(seed).normal(0, 0.1, len(x))
        fits = [sw.fit(x, y, knots=range(1, 10), degree=1) for y in (noise, truth + noise)]
        counts.append([sw.reduce_knots(fit).choose("cv") for fit in fits])
    assert np.median(counts, axis=0).tolist() == [0, 2]


def test_cross_validation_keeps_a_subject_in_one_fold():
    random = np.random.default_rng(0)
    x, y = np.repeat(np.linspace(0, 10, 60), 10), np.repeat(random.normal(size=60), 10)
    y += random.normal(0, 0.01, len(y))
    with warnings.catch_warnings(action="error"):
        by_row = sw.reduce_knots(sw.fit(x, y, n_knots=15, degree=1, correlation=None))
        unasked = sw.reduce_knots(sw.fit(x, y, n_knots=15, degree=1))
        by_subject = sw.reduce_knots(sw.fit(x, y, n_knots=15, degree=1, cluster=x))
    assert by_row.choose("cv") > 5
    assert by_subject.choose("cv") <= 2 >= unasked.choose("cv")


def test_progress_can_stop_a_path():
    seen = []

    def progress(done, total):
        seen.append((done, total))
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sw.reduce_knots(sw.fit(*sample(), n_knots=6), progress=progress)
    assert seen == [(0, 6), (1, 6), (2, 6)]
