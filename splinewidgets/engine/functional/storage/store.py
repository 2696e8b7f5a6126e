"""Where the values of curves live, and how they are read block by block."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from splinewidgets.engine.arrays import Floats, Ints, entry_rows
from splinewidgets.engine.functional.storage.blocks import (
    CACHE_CELLS,
    Block,
    FullBlock,
    GappedBlock,
    RaggedBlock,
    spacing_weights,
)
from splinewidgets.engine.functional.storage.sparse import CompactBlock, SparseBlock
from splinewidgets.engine.functional.storage.streams import DaskStream, LocalStream, Stream
from splinewidgets.engine.inputs.numbers import LARGEST, too_large

_RAGGED_BLOCK_CURVES = 2**16
#: With more of its cells missing, a block is quicker to work on as a list of samples.
_GAPPED_SHARE = 0.7
#: In a search, at least so many curves share the work on the grid.
_SEARCH_BLOCK_CURVES = 1000


def is_dask_array(values: object) -> bool:
    return hasattr(values, "__dask_graph__") and hasattr(values, "numblocks")


def is_out_of_core(values: object) -> bool:
    """Whether the values are read where they lie instead of being copied."""
    # A copy of a memory map keeps the class, but has no file.
    return (isinstance(values, np.memmap) and values.mode is not None) or is_dask_array(values)


@dataclass(frozen=True, eq=False)
class Store:
    """Some rows of a table with a curve per row.

    `table` is an array with NaN for missing cells, a memory map, a Dask array, or a sparse array
    whose stored entries are the samples; with `zeros`, its other entries are samples of 0.
    `columns` lists its columns in the order of `grid`.
    `shift` is subtracted from every curve as it is read: one number, or one per grid position.
    """

    table: Any
    rows: Ints
    grid: Floats
    columns: Ints | slice
    shift: Floats | float = 0.0
    zeros: bool = False

    def take(self, rows: Ints) -> "Store":
        return replace(self, rows=self.rows[rows])

    def blocks(self) -> Stream[Block]:
        """The curves in order."""
        return self.pieces().then(self._reader())

    def pieces(self) -> Stream[tuple[Ints, Any]]:
        """Rows of the table as they are stored, after their places among the curves."""
        if is_dask_array(self.table):
            return DaskStream(self._dask_pieces(), _checked_piece)
        size = _RAGGED_BLOCK_CURVES if self.is_listed else _block_curves(len(self.grid))
        return self._local_pieces(_batches(np.arange(len(self.rows)), size))

    def compact_blocks(self) -> Stream[CompactBlock]:
        """As `blocks`, which writes out the zeros of a sparse table, but without them."""
        if not self.zeros:
            return self.blocks()
        return LocalStream([lambda: self._sparse_block], in_memory=True)

    def search_blocks(self) -> Stream[CompactBlock]:
        """The curves in any order, for work that visits each block many times.

        In memory, complete curves go in few large blocks, which a missing cell would slow down.
        """
        size = _block_curves(len(self.grid))
        if len(self.rows) <= size or issparse(self.table) or is_out_of_core(self.table):
            return self.compact_blocks()
        gapped = np.isnan(self.table @ np.ones(len(self.grid)))[self.rows]
        complete = _batches((~gapped).nonzero()[0], max(8 * size, _SEARCH_BLOCK_CURVES))
        pieces = self._local_pieces(complete + _batches(gapped.nonzero()[0], size))
        return pieces.then(self._reader())

    def dense(self) -> Floats:
        """A copy of all the values in the order of `grid`, with NaN where there is no sample."""
        if not self.is_listed:
            table = self.table[self.rows].toarray() if self.zeros else self.table[self.rows]
            if is_out_of_core(self.table):
                table = table.compute() if is_dask_array(table) else table
                table = _checked(table, np.arange(len(table)))
            return _dense(table, self.columns, self.shift)
        values = np.full((len(self.rows), len(self.grid)), np.nan)
        owners, positions, samples = self.samples()
        values[owners, positions] = samples
        return values

    def samples(self) -> tuple[Ints, Ints, Floats]:
        """Every sample's curve, grid position and value."""
        return (
            _listed(self.table[self.rows], self.shift) if self.is_listed else _present(self.dense())
        )

    @property
    def row_size(self) -> float:
        """How many values are stored for a curve, on average."""
        return max(self.table.nnz / self.table.shape[0], 1) if self.is_listed else len(self.grid)

    @property
    def is_listed(self) -> bool:
        """Whether the table lists the samples."""
        return isinstance(self.table, csr_array) and not self.zeros

    @cached_property
    def _sparse_block(self) -> SparseBlock:
        is_whole = np.array_equal(self.rows, np.arange(self.table.shape[0]))
        table, shift = self.table if is_whole else self.table[self.rows], self.shift + 0 * self.grid
        return SparseBlock(np.arange(len(self.rows)), spacing_weights(self.grid), table, shift)

    def _reader(self) -> Callable[[tuple[Ints, Any]], Block]:
        return partial(_read_block, self.grid, spacing_weights(self.grid), self.columns, self.shift)

    def _local_pieces(self, batches: list[Ints]) -> Stream[tuple[Ints, Any]]:
        outside = is_out_of_core(self.table)
        read = _checked_piece if outside else _written_out if self.zeros else _piece
        makers = [partial(read, self.table, self.rows[places], places) for places in batches]
        return LocalStream(makers, read is _piece)

    def _dask_pieces(self) -> list[tuple[Any, Ints, Ints]]:
        table = self.table if self.table.numblocks[1] == 1 else self.table.rechunk(("auto", -1))
        starts = np.cumsum([0, *table.chunks[0]])
        order = np.argsort(self.rows, kind="stable")
        spans = pairwise(np.searchsorted(self.rows[order], starts))
        return [
            (chunk, self.rows[order[low:high]] - start, order[low:high])
            for chunk, start, (low, high) in zip(
                table.to_delayed().ravel(), starts[:-1], spans, strict=True
            )
            if high > low
        ]


def _block_curves(n_points: int) -> int:
    """Long curves overflow the cache anyway, and go by dozens to share the work on the grid."""
    return max(CACHE_CELLS // n_points, min(32, 32 * CACHE_CELLS // n_points), 1)


def _batches(places: Ints, size: int) -> list[Ints]:
    return [places[start : start + size] for start in range(0, len(places), size)]


def _piece(table: Any, rows: Ints, places: Ints) -> tuple[Ints, Any]:
    """Some rows of a table, after their places among the curves."""
    consecutive = (rows[1:] - rows[:-1] == 1).all()
    return places, table[rows[0] : rows[-1] + 1] if consecutive else table[rows]


def _written_out(table: csr_array, rows: Ints, places: Ints) -> tuple[Ints, Floats]:
    return places, table[rows].toarray()


def _checked_piece(table: Any, rows: Ints, places: Ints) -> tuple[Ints, Floats]:
    return places, _checked(_piece(table, rows, places)[1], places)


def _checked(table: Any, places: Ints) -> Floats:
    """Values from outside memory, held to the rules that others meet as they are copied."""
    values: Floats = np.asarray(np.ma.filled(np.asanyarray(table, dtype=float), np.nan))
    # The sum of squares clears most blocks in one fast pass.
    if not np.vdot(values, values) < LARGEST**2 and (large := np.abs(values) > LARGEST).any():
        name = f"The curve in row {places[large.any(axis=1)][0]}"
        raise ValueError(too_large(name, values[large][0], "somewhere"))
    return values


def _read_block(
    grid: Floats,
    weights: Floats,
    columns: Ints | slice,
    shift: Floats | float,
    piece: tuple[Ints, Any],
) -> Block:
    rows, table = piece
    if isinstance(table, csr_array):
        return RaggedBlock.of(rows, *_listed(table, shift), grid)
    values = _dense(table, columns, shift)
    levels = values @ weights
    if np.isfinite(levels).all():
        return FullBlock(rows, weights, levels, values)
    missing = np.isnan(values)
    if missing.mean() < _GAPPED_SHARE and missing.sum(axis=1).max() <= len(grid) - 2:
        return GappedBlock.of(rows, values, missing, grid)
    return RaggedBlock.of(rows, *_present(values), grid)


def _dense(table: Floats, columns: Ints | slice, shift: Floats | float) -> Floats:
    values = table[:, columns]
    return values - shift if np.ndim(shift) else values


def _present(values: Floats) -> tuple[Ints, Ints, Floats]:
    owners, positions = np.nonzero(~np.isnan(values))
    return owners, positions, values[owners, positions]


def _listed(table: csr_array, shift: Floats | float) -> tuple[Ints, Ints, Floats]:
    owners = entry_rows(table)
    positions = table.indices.astype(np.intp)
    return owners, positions, table.data - np.broadcast_to(shift, table.shape[1])[positions]
