"""Curves as they come: the default basis, gaps and sparse visits. It takes about a minute."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import splinewidgets as sw
from benchmarks.harness import Table, at_most, dataset, duration, growth, seconds, verdict
from splinewidgets.engine.arrays import Floats

_KNOTS = 25
_COLUMNS = ("Measure", "Data", "Ours", "Target", "Met")
_METHOD = (
    "Every call uses the default basis. The targets for hidden samples are the errors of the R "
    "package refund. An explorer's opening is timed in the kernel, once the package is imported."
)


def tables() -> Iterator[Table]:
    yield from _missing_cells()
    yield from _growth()
    yield _heavy_noise()
    yield from map(_coverage, (50, 300))
    data = real_curves()
    yield from (_shares(name, data[name]) for name in ("truck", "wine", "gasoline"))
    for measure, name, error, target in [
        ("RMSE at each subject's hidden last visit", "cd4", last_visit_error(data["cd4"]), 0.538),
        ("RMSE at 10 hidden positions", "dti_rcst", hidden_start_error(data["dti_rcst"]), 0.060),
    ]:
        yield _row(measure, name, f"{error:.3f}", f"at most {target:.3f}", error <= target)
    for name, curves in data.items():
        (taken,) = seconds(partial(_open, curves), rounds=3)
        yield _row("Opening the explorer", name, duration(taken), "at most 2 s", taken <= 2)


def real_curves() -> dict[str, sw.Curves]:
    """The third-party data sets, and Tecator."""
    cd4 = pd.read_csv(dataset("cd4.csv")).assign(log=lambda table: np.log(table["count"]))
    wide = ("wine", "gasoline", "dti_rcst", "growth")
    return {
        "truck": sw.Curves.from_columns(pd.read_csv(dataset("truck.csv")), "Time"),
        **{name: sw.Curves.from_wide(pd.read_csv(dataset(f"{name}.csv"))) for name in wide},
        "cd4": sw.Curves.from_long(cd4, "id", "month", "log"),
        "Tecator": sw.Curves.from_wide(sw.datasets.tecator(), id="sample"),
    }


def plain_shares(curves: sw.Curves) -> Floats:
    """The shares of variance in PCA of the samples themselves."""
    squares = np.linalg.svd(curves.values - curves.mean(), compute_uv=False) ** 2
    return squares / squares.sum()


def last_visit_error(curves: sw.Curves) -> float:
    """Hide the last sample of every curve that has three or more, and predict it."""
    values, rows = curves.values.copy(), np.flatnonzero(curves.n_samples >= 3)
    values[rows, -1 - np.isnan(values[rows, ::-1]).argmin(axis=1)] = np.nan
    return _hidden_error(curves, values)


def hidden_start_error(curves: sw.Curves) -> float:
    """Hide the first ten samples of every fourth complete curve, and predict them."""
    values = curves.values.copy()
    values[np.flatnonzero(curves.n_samples == len(curves.t))[::4], :10] = np.nan
    return _hidden_error(curves, values)


def _hidden_error(curves: sw.Curves, shown: Floats) -> float:
    misses = sw.fpca(sw.Curves(curves.t, shown)).reconstruct() - curves.values
    return float(np.sqrt(np.nanmean(misses[np.isnan(shown)] ** 2)))


def _row(measure: str, data: str, ours: str, target: str, met: bool) -> Table:
    row = (measure, data, ours, target, verdict(met))
    return Table("Curves under the defaults", _COLUMNS, [row], _METHOD)


def _shares(name: str, curves: sw.Curves) -> Table:
    result, plain = sw.fpca(curves), 100 * plain_shares(curves)[:4]
    ours = 100 * result.explained[:4]
    text, peer = (", ".join(f"{share:.1f}" for share in each) for each in (ours, plain))
    return _row(
        "First four shares, %",
        name,
        f"{text} on {len(result.knots)} knots, which lose {100 * result.lost:.2f}",
        f"within 1.5 of plain PCA's {peer}",
        bool(np.abs(ours - plain).max() <= 1.5),
    )


def _smooth(count: int, n_points: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    t = np.linspace(0, 1, n_points)
    modes = [np.ones(n_points), np.cos(np.pi * t), 0.5 * np.sin(2 * np.pi * t)]
    return t, 2 * np.sin(3 * t) + rng.normal(size=(count, 3)) @ modes


def _visits(count: int, seed: int = 0) -> tuple[Floats, Floats, Floats]:
    """A grid, smooth curves, and from one to seven noisy samples of each."""
    rng = np.random.default_rng(seed)
    t, paths = _smooth(count, 101, rng)
    seen = rng.random(paths.shape).argsort(axis=1) < rng.integers(1, 8, (count, 1))
    return t, paths, np.where(seen, rng.normal(paths, 0.3), np.nan)


def _heavy_noise() -> Table:
    counts = []
    for rng in map(np.random.default_rng, range(5)):
        t, paths = _smooth(100, 200, rng)
        counts.append(len(sw.default_basis(sw.Curves(t, rng.normal(paths, 2.5))).knots))
    data = "100 smooth curves in noise of twice their SD"
    return _row("Most knots in 5 draws", data, str(max(counts)), "at most 5", max(counts) <= 5)


def _coverage(count: int) -> Table:
    covered = []
    for seed in range(10):
        t, paths, values = _visits(count, seed)
        lower, upper = sw.fpca(sw.Curves(t, values)).bands()
        covered.append((lower < paths) & (paths < upper))
    share, data = float(np.mean(covered)), f"10 draws of {count} curves with 1 to 7 visits"
    return _row("Coverage of 95 % bands", data, f"{share:.3f}", "at least 0.90", share >= 0.9)


def _open(curves: sw.Curves) -> None:
    # A fresh copy, since what is learned of a sample of curves is remembered.
    sw.explore(curves.take(slice(None))).close()


def _walks(n_curves: int, n_points: int, missing: float) -> tuple[Floats, Floats]:
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n_curves, n_points)).cumsum(axis=1)
    return np.linspace(0, 1, n_points), np.where(rng.random(values.shape) < missing, np.nan, values)


def _knots(t: Floats, values: Floats) -> Floats:
    return sw.select_knots(sw.Curves(t, values), max_knots=_KNOTS, validation=None).train_amse


def _fpca(t: Floats, values: Floats) -> Floats:
    basis = sw.Splinet(np.linspace(0, 1, _KNOTS + 2)[1:-1], domain=(0, 1))
    return sw.fpca(sw.Curves(t, values), basis, n_components=5).eigenvalues


def _default(t: Floats, values: Floats) -> Floats:
    return sw.fpca(sw.Curves(t, values), n_components=3).eigenvalues


def _missing_cells() -> Iterator[Table]:
    gapped, complete = _walks(2_000, 1_000, 0.02), _walks(2_000, 1_000, 0)
    for name, work, target in [("25 data-driven knots", _knots, 6), ("FPCA", _fpca, 25)]:
        assert_allclose(work(*gapped)[:5], work(*complete)[:5], rtol=0.01)
        ours, theirs = seconds(partial(work, *gapped), partial(work, *complete))
        label = f"{name}; 2,000 curves × 1,000 points with 2 % missing"
        yield at_most(label, "ours on complete curves", ours, theirs, target)


def _growth() -> Iterator[Table]:
    for name, work, missing in [
        ("25 data-driven knots, 2 % missing", _knots, 0.02),
        ("FPCA, 2 % missing", _fpca, 0.02),
        ("FPCA on the default basis", _default, 0),
    ]:
        small = partial(work, *_walks(500, 500, missing))
        for size in [(5_000, 500), (500, 5_000)]:
            larger = "{:,} curves × {:,} points".format(*size)
            yield growth(name, larger, small, partial(work, *_walks(*size, missing)), rounds=3)
    small, large = (partial(_default, *_visits(count)[::2]) for count in (2_000, 20_000))
    yield growth("FPCA of sparse curves", "20,000 curves of 1 to 7 visits", small, large, rounds=3)
