"""How good optimised knots are: on real data, beside FITPACK, and against known truths."""

import time
import warnings
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.interpolate import generate_knots
from scipy.optimize import minimize

import splinewidgets as sw
from benchmarks.harness import Table, dataset, duration, verdict
from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.functional.projection import least_amse

DENSE_START = 4
DRAWS = 10
MOST_SECONDS = 5


def doppler(x: Floats) -> Floats:
    return 4 * np.sqrt(x * (1 - x)) * np.sin(2.1 * np.pi / (x + 0.15))


#: By name: the true function, the rows, the noise and the knot count.
SIMULATIONS: dict[str, tuple[Callable[[Floats], Floats], int, float, int]] = {
    "Doppler": (doppler, 500, 0.2, 16),
    "Narrow peak": (lambda x: np.sin(4 * x - 2) + 2 * np.exp(-480 * (x - 0.5) ** 2), 200, 0.2, 5),
    "Jump": (lambda x: np.sin(4 * x) + 2 * (x > 0.4), 300, 0.2, 6),
    "Plain sine": (lambda x: np.sin(8 * x), 200, 0.2, 6),
}


def even_basis(x: Floats, count: int) -> sw.BSplineBasis:
    return sw.BSplineBasis(np.linspace(x[0], x[-1], count + 2)[1:-1], domain=(x[0], x[-1]))


def fitpack_knots(x: Floats, y: Floats, count: int) -> Floats:
    """FITPACK's cubic knots, stopped at `count`. It lowers its error target until it gets there."""
    *_, vector = generate_knots(x, y, k=3, s=1e-12 * np.var(y), nest=count + 8)
    if len(vector) != count + 8:
        raise AssertionError(f"FITPACK placed {len(vector) - 8} knots, not {count}")
    return vector[4:-4]


def reduced_knots(curves: sw.Curves, count: int) -> Floats:
    """Control polygon reduction from a dense start. Many curves add their influences."""
    x, basis = curves.grid, even_basis(curves.grid, DENSE_START * count)
    if len(curves) == 1:
        return sw.reduce_knots(sw.fit(x, curves.values[0], basis))[count].knots
    while len(basis.knot_values) > count:
        influence = np.sum((sw.project(curves, basis).coef @ basis.jumps().T) ** 2, axis=0)
        basis = basis.with_knots(np.delete(basis.knot_values, influence.argmin()))
    return basis.knot_values


def data_driven_knots(curves: sw.Curves, count: int) -> Floats:
    return sw.select_knots(curves, max_knots=count, validation=None)[count]


def real_cases() -> Iterator[tuple[str, sw.Curves, int, float]]:
    truck = sw.Curves.from_columns(pd.read_csv(dataset("truck.csv")), "Time")
    yield "Truck, mean curve", sw.Curves(truck.t, [truck.mean()]), 10, 0.040
    yield "Truck, centred curves", truck.centered(), 25, 0.705
    yield "Wine spectra", sw.Curves.from_wide(pd.read_csv(dataset("wine.csv"))), 30, 0.034
    cases = pd.read_csv(dataset("covid.csv"))["cases"].to_numpy(float)
    yield "Covid cases, least squares", sw.Curves(np.arange(len(cases)), [cases]), 20, 0.21


def real_row(name: str, curves: sw.Curves, count: int, limit: float) -> list[str]:
    x, even, single = curves.grid, even_basis(curves.grid, count), len(curves) == 1
    model = sw.fit(x, curves.values[0], even) if single else sw.project(curves, even)
    start = time.perf_counter()
    best = sw.optimize_knots(model).knots
    taken = time.perf_counter() - start

    def share(knots: Floats) -> float:
        return least_amse(curves, even.with_knots(knots)) / least_amse(curves, even)

    return [
        name,
        str(count),
        f"{share(data_driven_knots(curves, count)):.3f}",
        f"{share(reduced_knots(curves, count)):.3f}",
        f"{share(fitpack_knots(x, curves.values[0], count)):.3f}" if single else "one curve only",
        f"**{share(best):.4f}**",
        f"{limit:.3f}",
        duration(taken),
        verdict(share(best) <= limit and taken < MOST_SECONDS),
    ]


def simulated(name: str, seed: int) -> tuple[Floats, Floats]:
    truth, n_rows, noise, _ = SIMULATIONS[name]
    rng = np.random.default_rng(seed)
    x = np.sort(rng.random(n_rows))
    return x, truth(x) + rng.normal(0, noise, n_rows)


def true_errors(name: str, seed: int) -> list[float]:
    """Each method's mean squared distance from the true function, equal spacing first."""
    (truth, _, _, count), (x, y) = SIMULATIONS[name], simulated(name, seed)
    even, curve = sw.fit(x, y, even_basis(x, count)), sw.Curves(x, [y])
    knots = [
        data_driven_knots(curve, count),
        reduced_knots(curve, count),
        fitpack_knots(x, y, count),
    ]
    fits = [even, *(even.refit(even.basis.with_knots(each)) for each in knots)]
    grid = np.linspace(x[0], x[-1], 2000)
    return [
        np.mean((fit.spline(grid) - truth(grid)) ** 2) for fit in (*fits, sw.optimize_knots(even))
    ]


def truth_row(name: str) -> list[str]:
    errors = np.array([true_errors(name, seed) for seed in range(DRAWS)])
    shares = errors[:, 1:] / errors[:, :1]
    medians = [f"{share:.3f}" for share in np.median(shares, axis=0)]
    return [name, str(SIMULATIONS[name][3]), *medians, f"{shares[:, -1].max():.3f}"]


def multistart_row(name: str, starts: int = 20) -> list[str]:
    count, (x, y) = SIMULATIONS[name][3], simulated(name, 0)
    even = sw.fit(x, y, even_basis(x, count))

    def knots_of(log_widths: Floats) -> Floats:
        """Any numbers give knots with a sample between each pair, as the optimiser's have."""
        shares = np.cumsum(np.exp(log_widths))[:-1] / np.exp(log_widths).sum()
        ranks = 2 + np.arange(count) + shares * (len(x) - 4 - count)
        return np.interp(ranks, np.arange(len(x)), x)

    def rss(log_widths: Floats) -> float:
        design = even.basis.with_knots(knots_of(log_widths)).design(x).toarray()
        return float(np.sum((y - design @ np.linalg.lstsq(design, y)[0]) ** 2))

    clock = [time.perf_counter()]
    ours = sw.optimize_knots(even).rss
    clock.append(time.perf_counter())
    guesses = np.random.default_rng(0).normal(size=(starts, count + 1))
    bounds = [(-12, 12)] * (count + 1)
    theirs = min(minimize(rss, guess, bounds=bounds).fun for guess in guesses)
    times = map(duration, np.diff([*clock, time.perf_counter()]))
    return [name, str(count), f"{ours / even.rss:.4f}", f"{theirs / even.rss:.4f}", *times]


def tables() -> Iterator[Table]:
    methods = ("Data-driven", "Reduction", "FITPACK", "Optimised")
    with warnings.catch_warnings():
        # The dense start of a reduction may leave a gap, which its first steps close.
        warnings.simplefilter("ignore", sw.GapWarning)
        truths = [truth_row(name) for name in SIMULATIONS]
    yield Table(
        "Knots against the true function",
        ("Truth", "Knots", *methods, "Optimised, worst draw"),
        truths,
        "Mean squared distance from the noiseless function, as a share of that with equally spaced "
        f"knots; medians of {DRAWS} noisy draws at random x. Above 1, equal spacing is better.",
    )
    yield Table(
        "Knots beside a multistart",
        ("Truth", "Knots", "Optimised", "Multistart", "Our time", "Its time"),
        [multistart_row(name) for name in SIMULATIONS],
        "RSS as a share of that with equally spaced knots. The multistart is the best of 20 runs "
        "of scipy's L-BFGS-B from random knots.",
    )
    yield Table(
        "Knots on real data",
        ("Data", "Knots", *methods, "At most", "Time", "Met"),
        [real_row(*case) for case in real_cases()],
        "Error as a share of that with equally spaced knots; cubic, free ends. Optimisation starts "
        f"from equal spacing and must take under {MOST_SECONDS} s. Reduction starts from "
        f"{DENSE_START} times the knots, and adds the influences of many curves. FITPACK is "
        "`scipy.interpolate.generate_knots`, stopped at the same count.",
    )
