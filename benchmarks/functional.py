"""Knots, projection and FPCA: beside ruptures and scikit-fda, and at ten times the size."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import ruptures
import skfda
from numpy.testing import assert_allclose, assert_array_equal
from skfda.preprocessing.dim_reduction import FPCA

import splinewidgets as sw
from benchmarks.harness import Table, against_peer, dataset, growth, seconds
from splinewidgets.engine.arrays import Floats

_KNOTS = 25
_COMPONENTS = 5
_TRUCK_SHAPE = (100, 681)


def tables() -> Iterator[Table]:
    yield _fpca_beside_scikit_fda()
    yield from _growth()
    yield _knots_beside_ruptures()


def _walks(n_curves: int, n_points: int) -> tuple[Floats, Floats]:
    steps = np.random.default_rng(0).normal(size=(n_curves, n_points))
    return np.linspace(0, 1, n_points), steps.cumsum(axis=1)


def _fpca(t: Floats, values: Floats) -> sw.FPCA:
    basis = sw.Splinet(np.linspace(0, 1, _KNOTS + 2)[1:-1], domain=(0, 1))
    return sw.fpca(sw.Curves(t, values), basis, n_components=_COMPONENTS)


def _knots(t: Floats, values: Floats) -> sw.KnotPath:
    return sw.select_knots(sw.Curves(t, values), max_knots=_KNOTS, validation=None)


def _fpca_beside_scikit_fda() -> Table:
    t, values = _walks(5_000, 2_000)

    def peer() -> Floats:
        basis = skfda.representation.basis.BSplineBasis((0, 1), n_basis=_KNOTS + 4)
        return FPCA(_COMPONENTS).fit_transform(skfda.FDataGrid(values, t).to_basis(basis))

    assert_allclose(np.abs(_fpca(t, values).scores), np.abs(peer()), atol=1e-6)
    ours, theirs = seconds(partial(_fpca, t, values), peer)
    work = "Projection and FPCA; 5,000 curves × 2,000 points, 29 functions"
    return against_peer(work, "scikit-fda", ours, theirs, target=5)


def _knots_beside_ruptures() -> Table:
    table = pd.read_csv(dataset("truck.csv"))
    signal = np.ascontiguousarray(table.drop(columns="Time"))
    # ruptures counts samples equally, as we do on an even grid. The file's times are rounded.
    t, values = np.arange(len(signal), dtype=float), signal.T.copy()

    def peer() -> list[int]:
        return ruptures.Binseg("l2", jump=1).fit(signal).predict(_KNOTS)

    assert_array_equal(_knots(t, values)[_KNOTS] + 0.5, peer()[:-1])
    ours, theirs = seconds(partial(_knots, t, values), peer, rounds=15)
    work = "25 data-driven knots on truck.csv"
    return against_peer(work, '`ruptures.Binseg("l2", jump=1)`', ours, theirs, target=50)


def _growth() -> Iterator[Table]:
    for name, work, (n_curves, n_points) in [
        ("25 data-driven knots", _knots, _TRUCK_SHAPE),
        ("25 data-driven knots", _knots, (1_000, 2_000)),
        ("Projection and FPCA", _fpca, (5_000, 2_000)),
    ]:
        small = partial(work, *_walks(n_curves, n_points))
        for size in [(10 * n_curves, n_points), (n_curves, 10 * n_points)]:
            larger = "{:,} curves × {:,} points".format(*size)
            yield growth(name, larger, small, partial(work, *_walks(*size)))
