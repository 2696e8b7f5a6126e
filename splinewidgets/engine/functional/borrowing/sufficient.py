"""What each curve's samples say about its coefficients, in a form of fixed size."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints, runs
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.storage.blocks import Block, batches


class SufficientStatistics(NamedTuple):
    """Rotated samples: for each curve, `values` = `factors` @ coef + white noise.

    The rotation parts off samples that are noise alone, and `residuals` is their sum of squares.
    """

    factors: Floats
    values: Floats
    residuals: Floats
    n_samples: Floats

    @classmethod
    def of(cls, curves: Curves, basis: Basis) -> "SufficientStatistics":
        """Those of curves that are few enough to hold them all."""
        found = curves.blocks().collect(partial(_listed, basis.design(curves.grid)))
        places, parts = zip(*(part for parts in found for part in parts), strict=True)
        return cls.joined(parts).take(np.argsort(np.concatenate(places)))

    @classmethod
    def joined(cls, parts: Iterable["SufficientStatistics"]) -> "SufficientStatistics":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Ints) -> "SufficientStatistics":
        return SufficientStatistics(*(array[rows] for array in self))


def statistics_in(
    design: sparse.csr_array, block: Block
) -> Iterator[tuple[Ints, SufficientStatistics]]:
    """The statistics of a block's curves, a batch at a time, after their places in the block."""
    samples, size = block.ragged(), design.shape[1]
    counts, values = samples.n_samples, samples.values
    starts = np.cumsum(counts) - counts
    for rows in batches(np.argsort(counts), max(counts.max(), size + 1) * (size + 1)):
        owners, places = runs(counts[rows])
        chosen = starts[rows][owners] + places
        table = np.zeros((len(rows), max(counts[rows].max(), size + 1), size + 1))
        table[owners, places, :-1] = design[samples.positions[chosen]].toarray()
        table[owners, places, -1] = values[chosen]
        triangles = np.asarray(np.linalg.qr(table, mode="r"))
        factors, rotated = triangles[:, :-1, :-1], triangles[:, :, -1]
        yield (
            rows,
            SufficientStatistics(
                factors, rotated[:, :-1], rotated[:, -1] ** 2, counts[rows].astype(float)
            ),
        )


def _listed(design: sparse.csr_array, block: Block) -> list[tuple[Ints, SufficientStatistics]]:
    return [(block.rows[rows], statistics) for rows, statistics in statistics_in(design, block)]
