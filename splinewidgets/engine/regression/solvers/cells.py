"""Rows compressed cell by cell, which is the only step of least squares that reads them.

Between neighbouring seams a spline is one polynomial, so the rows of such a cell can be replaced
by the small triangle of their QR factorisation on Chebyshev polynomials. The triangle does not
depend on any other knot. It therefore survives a drag elsewhere, and serves every model whose
knots are a subset.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, within_limit
from splinewidgets.engine.regression.solvers.triangles import (
    Columns,
    Piece,
    block_rows,
    compress_cells,
    compress_run,
    converted,
    interpolation,
    merge,
    stacked,
)

# Up to here, comparing unsorted rows with every knot is quicker than bisecting.
_MOST_KNOTS_COMPARED = 16
# Triangles with fewer values than this between them cost less to carry than to merge.
_VALUES_WORTH_MERGING = 100_000

#: Pieces of sorted rows, by their first row and the row after their last.
Runs = dict[tuple[int, int], Piece]


@dataclass(frozen=True)
class Cells:
    """For each cell with rows: their least x and extent per margin, and their triangle."""

    origins: Floats
    extents: Floats
    triangles: Floats

    @classmethod
    def of(cls, pieces: Iterable[Piece]) -> "Cells":
        origins, extents, triangles = zip(*pieces, strict=True)
        return cls(np.array(origins), np.array(extents), stacked(triangles))

    def on_basis(self, margins: Sequence[BSplineBasis]) -> tuple[Floats, Ints]:
        """The triangles' polynomial columns as B-splines, and which B-spline each one is."""
        columns = np.zeros((len(self.triangles), 1), dtype=np.intp)
        changes = []
        for place, margin in enumerate(margins):
            nodes, to_chebyshev = interpolation(margin.degree)
            at_nodes, functions = margin.pieces(
                self.origins[:, place], self.extents[:, place, None] * nodes
            )
            changes.append(to_chebyshev @ at_nodes)
            columns = columns[:, :, None] * margin.n_basis + functions[:, None, :]
            columns = columns.reshape(len(columns), -1)
        return converted(self.triangles, changes), columns

    def merged(self, margins: Sequence[BSplineBasis]) -> "Cells":
        """The same rows for margins that have lost knots, in fewer cells if that saves work."""
        if self.triangles.size < _VALUES_WORTH_MERGING:
            return self
        degrees = tuple(margin.degree for margin in margins)
        places = [_intervals(each.seams, self.origins[:, i]) for i, each in enumerate(margins)]
        pieces = map(Piece, self.origins, self.extents, self.triangles)
        together = defaultdict(list)
        for place, piece in zip(np.transpose(places).tolist(), pieces, strict=True):
            together[tuple(place)].append(piece)
        return Cells.of(merge(each, degrees) for each in together.values())


class Compressor:
    """Compresses one problem, reading again only what the previous call did not have.

    A curve's cell is merged from runs that end at fixed rows, so moving a knot reads only the runs
    where it was and where it is. The result does not depend on earlier calls.
    """

    def __init__(self, problem: Columns) -> None:
        self._problem = problem
        self._known: dict[tuple[int, ...], dict[Hashable, tuple[Piece, Runs]]] = {}
        self._last: tuple[tuple[BSplineBasis, ...], Cells] | None = None

    def __call__(self, margins: tuple[BSplineBasis, ...]) -> Cells:
        last = self._last
        if last is None or last[0] != margins:
            self._last = last = margins, self._gather(margins)
        return last[1]

    def _gather(self, margins: Sequence[BSplineBasis]) -> Cells:
        degrees = tuple(margin.degree for margin in margins)
        occupied = dict(occupied_cells(self._problem.x, margins))
        width = math.prod(degree + 1 for degree in degrees) + len(self._problem.centres)
        advice = "use fewer knots, margins or covariates, or a lower degree"
        within_limit(len(occupied) * width**2, MAX_DENSE_CELLS // 4, "working values", advice)
        known, step = self._known.get(degrees, {}), block_rows(width)
        new = {edges: rows for edges, rows in occupied.items() if edges not in known}
        if len(margins) == 1:
            spare = Runs()
            for gone in known.keys() - occupied.keys():
                spare |= known[gone][1]
            read = [self._merged(rows, degrees[0], spare, step) for rows in new.values()]
        else:
            pieces = compress_cells(self._problem, new.values(), degrees, step)
            read = [(piece, Runs()) for piece in pieces]
        known = known | dict(zip(new, read, strict=True))
        cells = {edges: known[edges] for edges in occupied}
        self._known = {degrees: cells}
        return Cells.of(piece for piece, _ in cells.values())

    def _merged(self, rows: slice, degree: int, spare: Runs, step: int) -> tuple[Piece, Runs]:
        cuts = range((rows.start // step + 1) * step, rows.stop, step)
        runs = {
            ends: spare.get(ends) or compress_run(self._problem, slice(*ends), degree)
            for ends in pairwise([rows.start, *cuts, rows.stop])
        }
        return merge(list(runs.values()), (degree,)), runs


def occupied_cells(x: Floats, margins: Sequence[BSplineBasis]) -> Iterator[tuple[Hashable, Any]]:
    """The rows of each cell that has any, after edges that settle which rows those are.

    A curve's rows are a slice, and a net's are listed.
    """
    if len(margins) == 1:
        starts = np.searchsorted(x[:, 0], margins[0].seams).tolist()
        yield from (((a, b), slice(a, b)) for a, b in pairwise([0, *starts, len(x)]) if a < b)
        return
    breaks = [np.concatenate([[-np.inf], margin.seams, [np.inf]]) for margin in margins]
    shape = [len(each) - 1 for each in breaks]
    places = [_intervals(each[1:-1], x[:, i]) for i, each in enumerate(breaks)]
    # The narrowest type lets numpy sort by radix.
    cells = np.ravel_multi_index(places, shape).astype(np.min_scalar_type(math.prod(shape)))
    order = np.argsort(cells, kind="stable")
    stops = np.flatnonzero(np.diff(cells[order], append=-1)) + 1
    sides = []
    for each, place in zip(breaks, places, strict=True):
        occupied = place[order[stops - 1]]
        sides += [each[occupied], each[occupied + 1]]
    boxes = np.transpose(sides).tolist()
    for box, (start, stop) in zip(boxes, pairwise([0, *stops.tolist()]), strict=True):
        yield tuple(box), order[start:stop]


def _intervals(knots: Floats, x: Floats) -> Ints:
    """How many knots lie at or below each x."""
    if len(knots) > _MOST_KNOTS_COMPARED:
        return np.searchsorted(knots, x, side="right")
    below = np.ascontiguousarray(x) >= knots[:, None]
    return below.view(np.uint8).sum(axis=0, dtype=np.uint8).astype(np.intp)
