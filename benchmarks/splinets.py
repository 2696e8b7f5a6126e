"""How the cost of a dyadic splinet grows with its knots."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

import splinewidgets as sw
from benchmarks.harness import Table, at_most, growth, seconds

TARGET = 15


def tables() -> Iterator[Table]:
    builds = {count: _builder(count) for count in (1_000, 10_000, 100_000)}
    for build in builds.values():
        _check_orthonormal(build())
    small, large = seconds(builds[1_000], builds[10_000], rounds=15)
    yield at_most("A cubic splinet on 10,000 knots", "ours on 1,000", large, small, TARGET)
    yield growth("A cubic splinet", "100,000 knots", builds[10_000], builds[100_000])


def _builder(count: int) -> partial[sw.Splinet]:
    knots = np.sort(np.random.default_rng(0).random(count))
    return partial(sw.Splinet, knots, domain=(0, 1))


def _check_orthonormal(splinet: sw.Splinet) -> None:
    error = abs(splinet.sparse_gram() - sparse.eye_array(splinet.n_basis)).max()
    if not error < 1e-10:
        raise AssertionError(f"{splinet!r} is off orthonormal by {error:.1e}")
