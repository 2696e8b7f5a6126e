"""Spectra as chemists have them: many narrow peaks, faint bands under baselines, and classes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import StratifiedKFold

import splinewidgets as sw
from benchmarks import mixtures
from benchmarks.calibration import tuned_pls
from benchmarks.harness import Table, dataset, duration, peak_bytes, seconds, verdict
from splinewidgets.engine.arrays import Floats

_SEEDS = range(30)
COLUMNS = ("Measure", "Result", "Target", "Met")
_PEAKS = (
    "`sw.simulate.peaked_spectra` with 200 spectra of 10⁶ points and 2,000 peaks, which stores "
    "9.8 million values. The peer is scikit-learn's `PCA(10)` on the same sparse array; ours finds "
    "the basis and all 199 components. Times and memory include reading the array."
)
_FAINT = (
    "30 seeded problems of `benchmarks/mixtures.py`: 20 to 300 spectra, three kinds of baseline "
    "at 50 to 5,000 times the noise, and a band at 1 to 30 times it. The RMSE on 1,000 new spectra "
    "is a share of that of the better of PLS, tuned as above, and `RidgeCV`. The oracle knows how "
    "the spectra were made, so no method can be expected to pass it."
)
_CLASSES = (
    "The peer is scikit-learn's PCA with LDA, on from 1 to 20 components as 5-fold "
    "cross-validation within the training curves finds best. Simulated problems have 3 to 6 "
    "classes of 8 to 50 spectra, and 1,000 new spectra. The others are cross-validated in 5 folds."
)


def tables() -> Iterator[Table]:
    yield peaks()
    yield faint_bands()
    yield classes()


def peaks() -> Table:
    sample = sw.simulate.peaked_spectra(200, n_points=10**6, n_peaks=2000)
    found, peer = [], PCA(10, random_state=0)

    def ours() -> None:
        found[:] = [sw.fpca(sw.Curves(sample.curves.t, sample.values))]
        _ = found[0].lost

    def opened() -> None:
        sw.explore(sw.Curves(sample.curves.t, sample.values)).close()

    own, theirs, opening = seconds(ours, lambda: peer.fit(sample.values), opened, rounds=3)
    memory, result = peak_bytes(ours), found[0]
    off = np.abs(result.explained[:5] / peer.explained_variance_ratio_[:5] - 1).max()
    rows = [
        (
            f"Lost, on {len(result.knots):,} knots",
            f"{result.lost:.3%}",
            "under 1%",
            result.lost < 0.01,
        ),
        ("First five shares, off PCA's by", f"{off:.3%}", "at most 5%", off <= 0.05),
        (
            f"Time, beside PCA's {duration(theirs)}",
            f"{own / theirs:.1f}×",
            "at most 3×",
            own <= 3 * theirs,
        ),
        ("Peak memory", f"{memory / 1e9:.2f} GB", "under 2 GB", memory < 2e9),
        (
            f"Opening the explorer, beside the FPCA's {duration(own)}",
            f"{opening / own:.1f}×",
            "at most 2×",
            opening <= 2 * own,
        ),
    ]
    return Table("Peaked spectra", COLUMNS, [(*row[:3], verdict(row[3])) for row in rows], _PEAKS)


def faint_bands() -> Table:
    ratios = []
    for seed in _SEEDS:
        (values, y, new, new_y), best = mixtures.calibration(seed)
        model = sw.regress(sw.Curves(mixtures.T, values), y, folds=2)
        predictions = [
            model.predict(sw.Curves(mixtures.T, new)),
            new @ best,
            tuned_pls(values, y, np.arange(len(y))).predict(new),
            RidgeCV(np.logspace(-10, 3, 53)).fit(values, y).predict(new),
        ]
        errors = np.sqrt(np.mean((predictions - new_y) ** 2, axis=1))
        ratios.append(errors[:2] / errors[2:].min())
    (mean, oracle), worst = np.exp(np.log(ratios).mean(axis=0)), np.max(ratios, axis=0)[0]
    rows = [
        ("Geometric mean", f"{mean:.3f}", "at most 0.95", verdict(mean <= 0.95)),
        ("Worst", f"{worst:.3f}", "at most 1.25", verdict(worst <= 1.25)),
        ("The oracle's geometric mean", f"{oracle:.3f}", "", ""),
    ]
    return Table("A faint band under baselines", COLUMNS, rows, _FAINT)


def classes() -> Table:
    problems = {"30 simulated problems": [(mixtures.T, *mixtures.classes(s)) for s in _SEEDS]}
    for name, table, label, count in (
        ("Tecator, quarters of fat", sw.datasets.tecator(), "fat", 4),
        ("Gasoline, thirds of octane", pd.read_csv(dataset("gasoline.csv")), "octane", 3),
        ("Wine, thirds of alcohol", pd.read_csv(dataset("wine.csv")), "alcohol", 3),
    ):
        curves = sw.Curves.from_wide(table)
        values, firsts = np.unique(curves.values, axis=0, return_index=True)
        y = np.asarray(pd.qcut(curves.labels[label].iloc[firsts], count, labels=False))
        folds = StratifiedKFold(5, shuffle=True, random_state=0).split(y, y)
        problems[name] = [(curves.t, values[a], y[a], values[b], y[b]) for a, b in folds]
    rows = []
    for name, splits in problems.items():
        ours, theirs = np.mean([_accuracies(*split) for split in splits], axis=0)
        rows.append((name, f"{ours:.1%}", f"{theirs:.1%}", verdict(ours >= theirs)))
    return Table("Classes", ("Accuracy", "`sw.regress`", "PCA with LDA", "Met"), rows, _CLASSES)


def _accuracies(t: Floats, values: Floats, y: Floats, new: Floats, new_y: Floats) -> Floats:
    model = sw.regress(sw.Curves(t, values), y, family="multinomial", folds=2)
    most = min(20, len(y) // 2)
    right = np.zeros(most)
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(y, y):
        guesses = _lda(values[train], y[train], values[test], range(1, most + 1))
        right += np.sum(guesses == y[test], axis=1)
    theirs = _lda(values, y, new, range(right.argmax() + 1, right.argmax() + 2))[0]
    return np.mean([model.predict(sw.Curves(t, new)), theirs] == new_y, axis=1)


def _lda(values: Floats, y: Floats, new: Floats, counts: range) -> Floats:
    """The new curves' classes, with each of these numbers of components."""
    pca = PCA(counts[-1], svd_solver="full").fit(values)
    known, unknown = pca.transform(values), pca.transform(new)
    fits = (LinearDiscriminantAnalysis().fit(known[:, :count], y) for count in counts)
    return np.array([fit.predict(unknown[:, : fit.n_features_in_]) for fit in fits])
