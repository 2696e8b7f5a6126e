"""The default fits beside R's mgcv: error, coverage, held-out deviance and time."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

import splinewidgets as sw
from benchmarks.accuracy import cases, checks, mgcv
from benchmarks.harness import Table, against_peer, duration, seconds, verdict
from splinewidgets.engine.knots.opening import opening_start

MODELS = ("Smooth", "Opening model")
# For each of the models: the error's geometric mean and its worst, the width, and the deviance.
TARGETS = ((0.9, 1.4, 1.2, 1.05), (1.5, 3.0, 1.4, 1.15))
NET_DEVIANCE = 1.2


def defaults(x: Any, y: Any, **options: Any) -> tuple[sw.Fit, sw.Fit]:
    """`sw.smooth` and the model that `sw.explore` opens on, without finding the smooth twice."""
    path = sw.reduce_knots(opening_start(x, y, **options))
    return sw.Fit(path[-1]._core.smooth), path[path.choose()]


def on_truths(truths: Mapping[str, Any], seeds: Iterable[int], peer: pd.DataFrame) -> pd.DataFrame:
    """By model and truth: the coverage, and the error and width as shares of the peer's."""
    rows = []
    for name, seed in ((name, seed) for seed in seeds for name in truths):
        x, y, truth = cases.draw(name, seed, truths)
        for model, fit in zip(MODELS, defaults(x, y), strict=True):
            estimate, lower, upper = fit.interval(x).to_numpy().T
            error = np.mean((estimate - truth) ** 2) / peer.loc[name, "mse"]
            width = np.mean(upper - lower) / peer.loc[name, "width"]
            rows.append((model, name, error, np.mean((lower <= truth) & (truth <= upper)), width))
    table = pd.DataFrame(rows, columns=["model", "truth", "error", "coverage", "width"])
    return table.groupby(["model", "truth"], sort=False).mean()


def on_tables(tables: Mapping[str, Any], peer: Mapping[str, float]) -> pd.DataFrame:
    """By table, each model's held-out mean deviance as a share of the peer's."""
    shares = {}
    for name, (_, _, columns, _, family) in tables.items():
        data, x = cases.load(name, tables), ["x1", "x2"][: len(columns)]
        means = np.empty((len(MODELS), len(data)))
        for fold, held in data.groupby("fold"):
            fits = defaults(x, "y", data=data[data["fold"] != fold], family=family)
            means[:, held.index] = [fit.predict(held, extrapolate="linear") for fit in fits]
        shares[name] = [cases.mean_deviance(data["y"], each, family) / peer[name] for each in means]
    return pd.DataFrame(shares, index=list(MODELS)).T


def headline(truths: pd.DataFrame, held_out: pd.DataFrame) -> Table:
    is_net = held_out.index.isin([name for name, each in cases.TABLES.items() if len(each[2]) > 1])
    columns = []
    for model, (mean, worst, width, deviance) in zip(MODELS, TARGETS, strict=True):
        error, coverage, widths = truths.loc[model].to_numpy().T
        cells = [
            (gmean(error), 0, mean),
            (error.max(), 0, worst),
            (coverage.mean(), 0.93, 0.98),
            (coverage.min(), 0.9, 1),
            (gmean(widths), 0, width),
            (held_out[model][~is_net].max(), 0, deviance),
            (held_out[model][is_net].max(), 0, NET_DEVIANCE),
        ]
        figures = [f"{value:.2f}" for value, _, _ in cells]
        goals = [f"{low:g} to {high:g}" if low else f"at most {high:g}" for _, low, high in cells]
        columns += [figures, goals, [verdict(low <= value <= high) for value, low, high in cells]]
    measures = ["Error, geometric mean", "Error, worst", "Coverage, mean", "Coverage, least"]
    measures += ["Width, geometric mean", "Held-out deviance, worst curve", "The same, net"]
    return Table(
        "Accuracy of the default fits",
        ["Measure", *(cell for model in MODELS for cell in (model, "Target", "Met"))],
        list(zip(measures, *columns, strict=True)),
        "Error, width and deviance are shares of mgcv's. The problems are in "
        "`benchmarks/accuracy/cases.py`: eight functions with 20 samples each, beside "
        '`s(x, k = 40, bs = "ad")`, and eight real tables in five folds, beside `s(x)`. All of '
        "mgcv's fits are by REML. The opening model's limits surround its own estimate.",
    )


def by_truth(title: str, ours: pd.DataFrame, peer: pd.DataFrame, method: str = "") -> Table:
    smooth, opening = (ours.loc[model] for model in MODELS)
    parts = [
        smooth["error"],
        opening["error"],
        smooth["coverage"],
        peer["coverage"],
        smooth["width"],
    ]
    columns = ["Truth", "Smooth's error", "Opening model's", "Coverage", "mgcv's", "Width"]
    rows = [[name, *(f"{part[name]:.2f}" for part in parts)] for name in smooth.index]
    return Table(title, columns, rows, method)


def by_table(title: str, shares: pd.DataFrame) -> Table:
    rows = [[str(name), *(f"{each:.2f}" for each in row)] for name, row in shares.iterrows()]
    return Table(title, ["Table", *MODELS], rows)


def other_noise() -> Table:
    rows = []
    for noise in checks.NOISES:
        covered = []
        for seed in cases.SEEDS:
            rng = np.random.default_rng(seed)
            x = rng.random(400)
            truth = np.sin(5 * x)
            y, options = noise(rng, x, truth)
            offset = {"offset": 0.0} if "offset" in options else {}
            band = sw.smooth(x, y, **options).interval(x, scale="link", **offset)
            covered.append(np.mean((band["lower"] <= truth) & (truth <= band["upper"])))
        rows.append([noise.__name__.replace("_", " ").capitalize(), f"{np.mean(covered):.2f}"])
    method = "sin(5x) on the link scale, with 400 rows and 20 samples. Subjects differ in shape."
    return Table("Coverage of the 95 % band under other noise", ["Data", "Coverage"], rows, method)


def times() -> Iterator[Table]:
    draws = [cases.draw(name, seed)[:2] for name in cases.TRUTHS for seed in range(3)]
    start = time.perf_counter()
    for x, y in draws:
        sw.smooth(x, y)
    ours = (time.perf_counter() - start) / len(draws)
    theirs = mgcv.adaptive(cases.TRUTHS, range(3))["seconds"].mean()
    yield against_peer(
        "`sw.smooth`; mean over eight truths", "mgcv's adaptive smooth", ours, theirs, 1
    )

    def opening(x: Any, y: Any) -> float:
        return seconds(lambda: sw.explore(x, y).close(), rounds=3)[0]

    rng = np.random.default_rng(0)
    x = rng.random(10**6)
    large = opening(x, np.sin(9 * x**2) + rng.normal(size=len(x)))
    slowest = max(opening(*draw) for draw in draws[::3])
    timed = [("The slowest of the eight truths", slowest, 1.5), ("10⁶ rows", large, 3)]
    yield Table(
        "Opening a regression explorer",
        ["Data", "`sw.explore(x, y)`", "Target", "Met"],
        [
            [name, duration(took), duration(most), verdict(took <= most)]
            for name, took, most in timed
        ],
        "The kernel's time, up to the first picture being sent.",
    )


def tables() -> Iterator[Table]:
    recorded = json.loads(Path(__file__).with_name("mgcv.json").read_text(encoding="utf-8"))
    peer = pd.DataFrame(recorded["truths"]).T
    truths, held_out = (
        on_truths(cases.TRUTHS, cases.SEEDS, peer),
        on_tables(cases.TABLES, recorded["tables"]),
    )
    yield headline(truths, held_out)
    yield by_truth("Accuracy on each function", truths, peer)
    yield by_table("Held-out deviance on each table, as a share of mgcv's", held_out)
    yield other_noise()
    yield from times()
    peer = mgcv.adaptive(checks.TRUTHS, checks.SEEDS)
    method = "A second set, from `benchmarks/accuracy/checks.py`, with 10 samples each."
    yield by_truth(
        "Accuracy on other functions", on_truths(checks.TRUTHS, checks.SEEDS, peer), peer, method
    )
    theirs = {name: mgcv.held_out(name, checks.TABLES) for name in checks.TABLES}
    yield by_table("Held-out deviance on other tables", on_tables(checks.TABLES, theirs))
