"""Calibrations with default settings, beside scikit-learn's PLS on the same held-out curves."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GroupKFold

import splinewidgets as sw
from benchmarks.harness import Table, dataset, verdict
from splinewidgets.engine.arrays import Floats, Ints

_REPEATS = 3
_FOLDS = 10
_INNER_FOLDS = 5
_MOST_COMPONENTS = 20
_EACH, _MEAN = 1.05, 1.0
_COLUMNS = ("Outcome", "Curves", "`sw.regress`", "PLS", "Ratio", "Target", "Met")
_METHOD = (
    f"The RMSE of held-out predictions over {_REPEATS} repeats of {_FOLDS}-fold cross-validation, "
    "with exact copies of a spectrum kept in one fold. Both methods see only the training folds. "
    f"PLS is scikit-learn's, with from 1 to {_MOST_COMPONENTS} components and with or without "
    f"scaling, as {_INNER_FOLDS}-fold cross-validation within them finds best."
)


def tables() -> Iterator[Table]:
    problems = {
        "Tecator fat": (sw.datasets.tecator(), "fat"),
        "Gasoline octane": (pd.read_csv(dataset("gasoline.csv")), "octane"),
        "Wine alcohol": (pd.read_csv(dataset("wine.csv")), "alcohol"),
    }
    rows, ratios = [], []
    for name, (table, label) in problems.items():
        ours, theirs = _errors(sw.Curves.from_wide(table), label)
        ratios.append(ours / theirs)
        sizes = (f"{len(table)}", f"{ours:.3g}", f"{theirs:.3g}")
        rows.append((name, *sizes, *_judged(ratios[-1], _EACH)))
    rows.append(("Geometric mean", "", "", "", *_judged(np.exp(np.log(ratios).mean()), _MEAN)))
    yield Table("Calibration", _COLUMNS, rows, _METHOD)


def _judged(ratio: float, target: float) -> tuple[str, str, str]:
    return f"{ratio:.2f}", f"at most {target:.2f}", verdict(ratio <= target)


def _errors(curves: sw.Curves, label: str) -> Floats:
    values, y = curves.values, curves.labels[label].to_numpy()
    copies = np.unique(values, axis=0, return_inverse=True)[1]
    misses = []
    for repeat in range(_REPEATS):
        for train, test in GroupKFold(_FOLDS, shuffle=True, random_state=repeat).split(
            y, y, copies
        ):
            # Its own folds only measure its error, and change no prediction.
            ours = sw.regress(curves.take(train), label, folds=2).predict(curves.take(test))
            theirs = tuned_pls(values[train], y[train], copies[train]).predict(values[test])
            misses.append([ours, theirs] - y[test])
    return np.sqrt(np.mean(np.hstack(misses) ** 2, axis=1))


def tuned_pls(values: Floats, y: Floats, copies: Ints) -> PLSRegression:
    """PLS with the components and the scaling that cross-validation finds best."""
    most = min(_MOST_COMPONENTS, 3 * len(y) // 4 - 2)
    squares = np.zeros((2, most))
    for train, test in GroupKFold(_INNER_FOLDS, shuffle=True, random_state=0).split(y, y, copies):
        for scale in (False, True):
            # Components are nested, so one fit gives the predictions with any number of them.
            pls = PLSRegression(most, scale=scale).fit(values[train], y[train])
            unit = y[train].std(ddof=1) if scale else 1.0
            path = y[train].mean() + unit * np.cumsum(
                pls.transform(values[test]) * pls.y_loadings_, 1
            )
            np.testing.assert_allclose(path[:, -1], pls.predict(values[test]), atol=1e-6)
            squares[int(scale)] += np.sum((path - y[test, None]) ** 2, axis=0)
    scaled, fewer = np.unravel_index(squares.argmin(), squares.shape)
    return PLSRegression(int(fewer) + 1, scale=bool(scaled)).fit(values, y)
