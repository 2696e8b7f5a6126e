"""Fits, reductions and drags beside scipy and statsmodels."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.interpolate import LSQBivariateSpline, make_lsq_spline
from scipy.linalg import cholesky

import splinewidgets as sw
from benchmarks.harness import PEER_COLUMNS, Table, against_peer, dataset, growth, seconds
from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.threads import one_blas_thread


def curve(n_rows: int) -> tuple[Floats, Floats]:
    """Sorted rows, which scipy requires."""
    random = np.random.default_rng(0)
    x = np.sort(random.uniform(0, 10, n_rows))
    return x, np.sin(x * x / 4) + random.normal(0, 0.3, n_rows)


def scatter(n_rows: int, margins: int) -> tuple[Floats, Floats]:
    random = np.random.default_rng(0)
    x = random.uniform(size=(n_rows, margins))
    return x, np.sin(9 * x[:, 0] * x[:, -1]) + x[:, 1] + random.normal(0, 0.1, n_rows)


def whole_path(x: Floats, y: Floats, n_knots: int) -> pd.DataFrame:
    return sw.reduce_knots(sw.fit(x, y, n_knots=n_knots)).summary()


def polygon_path() -> Iterator[Table]:
    x, y = curve(10**6)
    fit = sw.fit(x, y, n_knots=50)
    vector = fit.basis.knot_vector.copy()
    assert_allclose(fit.coef, make_lsq_spline(x, y, vector).c, atol=1e-9)
    work, peer = "Fit, 50-knot reduction and summary; 10⁶ rows", "one `make_lsq_spline` fit"
    times = seconds(lambda: whole_path(x, y, 50), lambda: make_lsq_spline(x, y, vector))
    yield against_peer(work, peer, *times, target=2)

    order = np.random.default_rng(1).permutation(len(x))
    x, y = x[order], y[order]

    def sort_and_fit() -> object:
        rising = np.argsort(x)
        return make_lsq_spline(x[rising], y[rising], vector)

    ours, theirs = seconds(lambda: whole_path(x, y, 50), sort_and_fit)
    yield untargeted("The same on shuffled rows", "a sort and that fit", ours, theirs)


def net_path() -> Table:
    x, y = scatter(10**5, 2)
    fit = sw.fit(x, y, n_knots=10)

    def peer() -> Floats:
        return LSQBivariateSpline(*x.T, y, *fit.knots, bbox=np.ravel(fit.basis.domain)).get_coeffs()

    assert_allclose(fit.coef.ravel(), peer(), atol=1e-8)
    times = seconds(lambda: whole_path(x, y, 10), peer)
    work = "Fit, reduction and summary of a cubic net with 10 + 10 knots; 10⁵ scattered rows"
    return against_peer(work, "one `LSQBivariateSpline` fit", *times, target=3)


def dragging(explorer: "sw.widgets.explorers.explorer.Explorer") -> Callable[[], None]:
    """A function that moves the middle knot to a new place each time."""
    knots, steps = explorer.result.knots.copy(), itertools.count(1)
    home, room = knots[25], knots[26] - knots[25]

    def move() -> None:
        knots[25] = home + room * (next(steps) * 0.618 % 1) / 2
        explorer.update(knots=knots)

    return move


def drag() -> Table:
    x, y = curve(10**6)
    explorer = sw.explore(sw.fit(x, y, n_knots=50))

    def peer() -> Floats:
        return make_lsq_spline(x, y, explorer.result.basis.knot_vector.copy(), method="norm-eq").c

    times = seconds(dragging(explorer), peer, rounds=31)
    assert_allclose(explorer.result.coef, peer(), atol=1e-9)
    explorer.close()
    work = "`explorer.update` moving one of 50 knots; 10⁶ rows"
    return against_peer(work, '`make_lsq_spline(method="norm-eq")`', *times, target=8)


def scaling() -> Iterator[Table]:
    small, large = curve(10**6), curve(10**7)
    yield growth(
        "Fit, 50-knot reduction and summary",
        "10⁷ rows",
        lambda: whole_path(*small, 50),
        lambda: whole_path(*large, 50),
    )
    explorers = [sw.explore(sw.fit(*rows, n_knots=50)) for rows in (small, large)]
    yield growth("`explorer.update`", "10⁷ rows", *map(dragging, explorers), rounds=15)
    for explorer in explorers:
        explorer.close()
    few, many = scatter(10**5, 2), scatter(10**6, 2)
    yield growth(
        "Fit, reduction and summary of the 10 + 10 net",
        "10⁶ rows",
        lambda: whole_path(*few, 10),
        lambda: whole_path(*many, 10),
    )


def large_net_path() -> Table:
    x, y = scatter(10**5, 3)
    square = np.eye(3375) + 1
    with one_blas_thread():
        ours, theirs = seconds(lambda: whole_path(x, y, 11), lambda: cholesky(square), rounds=3)
    work = "Fit, reduction and summary of a three-margin net of 3,375 coefficients; 10⁵ rows"
    peer = "twelve dense Cholesky factorisations of that order"
    method = (
        "The three-margin net and its peer run on one BLAS thread. Twelve factorisations take a "
        "third as long as that path does with unmerged cells and a dense solver at each step."
    )
    return replace(against_peer(work, peer, ours, 12 * theirs, target=1), method=method)


def mixed_path() -> Table:
    data = pd.read_csv(dataset("spdg.csv.gz")).eval("y = log10(pdg)")
    options = {"covariates": ["age", "ttm", "ethnicity", "bmi"], "groups": "id", "n_knots": 50}

    def ours() -> "sw.ReductionPath":
        return sw.reduce_knots(sw.fit("day", "y", data=data, **options))

    path = ours()
    fits = [path[count] for count in (0, 12, 25, 38, 50)]
    columns = [data.age, data.ttm, pd.get_dummies(data.ethnicity, drop_first=True), data.bmi]
    designs = [np.column_stack([fit.basis(data.day), *columns]) for fit in fits]

    def peer() -> list[float]:
        return [sm.MixedLM(data.y, design, data.id).fit(reml=False).llf for design in designs]

    assert_allclose([fit.loglik for fit in fits], peer(), atol=1e-2)
    work = "Random-intercept fit with four covariates and its 50-knot reduction; spdg, 24,628 rows"
    table = against_peer(work, "five `MixedLM` fits", *seconds(ours, peer, rounds=3), target=1)
    return replace(
        table, method="The MixedLM fits are the path's models with 0, 12, 25, 38 and 50 knots."
    )


def untargeted(work: str, peer: str, ours: float, theirs: float) -> Table:
    (row,) = against_peer(work, peer, ours, theirs, target=1).rows
    return Table("Beside peers", PEER_COLUMNS, [(*row[:5], "", "")])


def tables() -> Iterator[Table]:
    yield from polygon_path()
    yield net_path()
    yield large_net_path()
    yield drag()
    yield from scaling()
    yield mixed_path()
