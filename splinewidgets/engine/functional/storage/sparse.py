"""Complete curves that are mostly zeros, worked on through their stored values alone."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints, entry_rows
from splinewidgets.engine.functional.storage.blocks import Block, Moments, ratio, restarting_cumsum

#: A gain below this share of the squares that it is the difference of is rounding.
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class SparseBlock:
    """Curve i is `table[i] - shift`. `gains` and `moments` are as for other blocks."""

    rows: Ints
    weights: Floats
    table: sparse.csr_array
    shift: Floats

    def times(self, matrix: Any) -> Floats:
        """The curves times a sparse matrix with a row per point."""
        return (self.table @ matrix).toarray() - self.shift @ matrix

    def mixed(self, amounts: Floats) -> Floats:
        """The (points, mixtures) sums of the curves, in these (curves, mixtures) amounts."""
        sums = self.table.T @ amounts
        return sums - np.outer(self.shift, amounts.sum(axis=0)) if self.shift.any() else sums

    @cached_property
    def energies(self) -> Floats:
        """Each curve's weighted sum of squares."""
        weighted = self.weights * self.shift
        cross = self.table @ weighted if weighted.any() else 0.0
        return self._squared() @ self.weights - 2 * cross + self.shift @ weighted

    @cached_property
    def squares(self) -> Floats:
        """The weighted squares, summed over the curves at each position."""
        shifted = self.shift * (len(self.rows) * self.shift - 2 * self._sums)
        return self.weights * (self._squared().sum(axis=0) + shifted)

    def gains(self, start: int, stop: int) -> Floats:
        piece, weights = self._by_point[:, start:stop].tocsr(), self.weights[start:stop]
        owners, values = entry_rows(piece), piece.data * weights[piece.indices]
        before, totals = weights.cumsum(), np.bincount(owners, values, len(self.rows))
        left = before / before[-1]

        def running(terms: Floats) -> Floats:
            return np.bincount(piece.indices, terms, len(weights)).cumsum()

        def contrast(curve: Floats) -> Floats:
            sums = np.cumsum(curve[start:stop] * weights)
            return sums - left * sums[-1]

        # The sum over the curves of (running sum − left × total)², which changes only at entries.
        sums = restarting_cumsum(values, np.diff(owners, prepend=-1) > 0)
        norms, shift = running((2 * sums - values) * values), contrast(self.shift)
        strays = norms - 2 * left * running(values * totals[owners]) + left**2 * (totals @ totals)
        strays += shift * (len(self.rows) * shift - 2 * contrast(self._sums))
        strays[strays < _ROUNDING * norms] = 0
        return strays[:-1] / (before * (1 - left))[:-1]

    def moments(self, edges: Ints) -> Moments:
        size, count = len(self.weights), len(edges) - 1
        intervals = np.arange(count).repeat(np.diff(edges))
        cells = sparse.csr_array((self.weights, intervals, np.arange(size + 1)), (size, count))
        weights, sums = np.bincount(intervals, self.weights, count).astype(float), self.times(cells)
        means = ratio(sums, weights)
        errors = np.bincount(intervals, self.squares, count) - (sums * means).sum(axis=0)
        return Moments(weights[None].repeat(len(means), axis=0), means, errors.clip(0))

    def unweighted(self) -> "SparseBlock":
        """The same samples, each counting one."""
        return replace(self, weights=np.ones(len(self.weights)))

    def _squared(self) -> sparse.csr_array:
        table = self.table
        return sparse.csr_array((table.data**2, table.indices, table.indptr), table.shape)

    @cached_property
    def _sums(self) -> Floats:
        return self.table.sum(axis=0)

    @cached_property
    def _by_point(self) -> sparse.csc_array:
        return self.table.tocsc()


#: A block that has `squares`, `gains` and `moments`.
CompactBlock = Block | SparseBlock
