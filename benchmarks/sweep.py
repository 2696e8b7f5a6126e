"""Time the public calls, and each explorer's opening and drag, once on small and large inputs.

`python -m benchmarks.sweep [word ...]` runs the cases that hold a word. It looks for gaps, has no
peers and writes no table. A call is stopped after a few seconds.
"""

import signal
import sys
import tempfile
import time
import warnings
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

import splinewidgets as sw
from benchmarks.harness import duration
from splinewidgets.widgets.frontend import tree

LIMIT = 5  # Seconds.
#: Rows; curves and their samples; knots of a basis.
SIZES = {"small": (60, 12, 30, 3), "large": (200_000, 2000, 400, 150)}
#: Run in order. One that has `name =` leaves its value for later ones, whatever the words.
CALLS = """
fit = sw.fit('dose', 'y', data=d, n_knots=k // 5 + 2, covariates=['age'])
net = sw.fit(['dose', 'age'], 'y', data=d, n_knots=k // 30)
path = sw.reduce_knots(fit)
sw.smooth('day', 'y', data=d)
sw.smooth('dose', 'count', data=d, family='poisson', by='arm')
sw.fit('dose', 'y', data=d, n_knots=4, shape='increasing')
sw.fit('dose', 'y', data=d, n_knots=4, groups='subject')
sw.knot_influence(fit), fit.predict(d), fit.to_frame()
fit.summary(), fit.coefficients(), fit.tests(), fit.interval(d)
path.choose(), path.summary()
path.cross_validate()
sw.reduce_knots(net)
sw.optimize_knots(fit)
sw.knot_stability(fit)
sw.save(path, file), sw.load(file)
sw.plot(fit).savefig(file, format='png')
sw.SplineRegressor().fit(d[['dose']], d.y)
basis = sw.default_basis(c)
projection = sw.project(c, basis)
analysis = sw.fpca(c, basis)
knot_path = sw.select_knots(c)
calibration = sw.regress(c, outcome)
knot_path.cross_validate()
analysis.outliers(), analysis.transform(c), analysis.sample(100)
calibration.rivals(), calibration.interval(c)
sw.compare_groups(c, outcome > 0)
sw.optimize_knots(sw.project(c, sw.BSplineBasis(knots[:10], domain=(0, 1))))
sw.CurveTransformer().fit_transform(c.values)
sw.plot(analysis).savefig(file, format='png')
"""
EXPLORERS = """
sw.explore('dose', 'y', data=d)
sw.explore('day', 'y', data=d, n_knots=4, by='arm', covariates=['age'])
sw.explore('dose', 'count', data=d, n_knots=4, family='poisson')
sw.explore('dose', 'y', data=d, n_knots=4, smooths=['age'])
sw.explore(['dose', 'age'], 'y', data=d, n_knots=2)
sw.challenge('dose', 'y', data=d, n_knots=3)
sw.explore(c)
sw.explore(analysis)
sw.explore(calibration)
sw.explore(b)
sw.explore(sw.TensorBasis(*[sw.BSplineBasis(knots[::8], domain=(0, 1))] * 2))
sw.explore(sw.Splinet(knots, domain=(0, 1)))
sw.explore(sw.FourierBasis(2 * k + 1, domain=(0, 1)))
"""


def inputs(rows: int, n_curves: int, samples: int, k: int) -> dict[str, Any]:
    """Skewed x, dates, levels and subjects; curves on an uneven grid."""
    rng = np.random.default_rng(1)
    d = pd.DataFrame({"dose": rng.gamma(2, size=rows), "age": rng.uniform(20, 80, rows)})
    d["day"] = pd.Timestamp("2020") + pd.to_timedelta(300 * d.dose, "D")
    d["arm"], d["subject"] = rng.choice(list("abc"), rows), np.arange(rows) // 5
    d["y"] = np.log1p(d.dose) + np.sin(d.age / 15) + rng.normal(0, 0.4, rows)
    d["count"] = rng.poisson(1 + d.dose)
    t, scores = np.linspace(0, 1, samples) ** 1.5, rng.normal(size=(n_curves, 4))
    values = scores @ np.sin(np.outer([2, 5, 9, 17], t)) + rng.normal(0, 0.1, (n_curves, samples))
    knots = np.linspace(0, 1, k + 2)[1:-1]
    given = {"c": sw.Curves(t, values), "b": sw.BSplineBasis(knots, domain=(0, 1))}
    return given | {
        "sw": sw,
        "d": d,
        "k": k,
        "knots": knots,
        "outcome": scores[:, 1] + values[:, 3],
    }


def timed(code: str, names: dict[str, Any]) -> str:
    """The time that a statement takes, or what stopped it."""
    start = time.perf_counter()
    signal.alarm(LIMIT * (3 if " = " in code else 1))
    try:
        exec(code, names)
    except KeyboardInterrupt:
        return f"over {time.perf_counter() - start:.0f} s"
    except (NameError, ValueError) as error:
        return f"refused ({str(error)[:40]})"
    finally:
        signal.alarm(0)
    return duration(time.perf_counter() - start)


def dragged(explorer: Any) -> str:
    """The kernel's time for a move of the first knot slider, and for the end of the drag."""
    sliders = (each for each in tree(explorer.widget) if isinstance(each, sw.KnotSlider))
    if (slider := next((each for each in sliders if each.value), None)) is None:
        return "no knots"
    (first, *rest), times = slider.value, []
    for move in (1, 2, 3, 4, 4):
        start = time.perf_counter()
        slider.edit([first - move * (first - slider.bounds[0]) / 50, *rest], final=len(times) == 4)
        times.append(time.perf_counter() - start)
    return f"move {duration(median(times[:-1]))}, release {duration(times[-1])}"


def main(words: list[str]) -> None:
    """Print a line for each case."""
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder:
        scopes = [inputs(*size) | {"file": f"{folder}/file"} for size in SIZES.values()]
        print(*SIZES, "call", sep=" | ")
        for code in f"{CALLS.strip()}{EXPLORERS.rstrip()}".splitlines():
            if words and " = " not in code and not any(word in code for word in words):
                continue
            is_explorer = code in EXPLORERS.splitlines()
            results = []
            for names in scopes:
                results.append(timed(f"e = {code}" if is_explorer else code, names))
                if explorer := names.pop("e", None):
                    results[-1] += f"; {dragged(explorer)}"
                    explorer.close()
            print(*results, code, sep=" | ", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
