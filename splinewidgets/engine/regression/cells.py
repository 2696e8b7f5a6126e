"""Rows compressed cell by cell, which is the only step of least squares that reads them.

Between neighbouring knots a spline is one polynomial, so the rows of such a cell can be replaced
by the small triangle of their QR factorisation on Chebyshev polynomials. The triangle does not
depend on any other knot. It therefore survives a drag elsewhere, and serves every model whose
knots are a subset.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev
from scipy.linalg.lapack import dgeqrf

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, within_limit

# Keeps the block under factorisation in the processor's cache.
_VALUES_PER_BLOCK = 32_768


@dataclass(frozen=True)
class Columns:
    """A weighted least-squares problem. `centres` is subtracted from the covariates and target."""

    x: Floats
    covariates: Floats
    target: Floats
    weights: Floats | None
    centres: Floats


@dataclass(frozen=True)
class Cells:
    """For each cell with rows: their least x and extent per margin, and their triangle."""

    origins: Floats
    extents: Floats
    triangles: Floats

    def on_basis(self, margins: Sequence[BSplineBasis]) -> tuple[Floats, Ints]:
        """The triangles' polynomial columns as B-splines, and which B-spline each one is."""
        n_cells, height, _ = self.triangles.shape
        width = math.prod(margin.degree + 1 for margin in margins)
        values = self.triangles[..., :width]
        columns = np.zeros((n_cells, 1), dtype=np.intp)
        for place, margin in enumerate(margins):
            nodes, to_chebyshev = _interpolation(margin.degree)
            at_nodes, functions = margin.pieces(
                self.origins[:, place], self.extents[:, place, None] * nodes
            )
            # Each round converts the leading margin and moves it last, which restores the order.
            leading = values.reshape(n_cells, height, len(nodes), -1).swapaxes(2, 3)
            values = leading.reshape(n_cells, -1, len(nodes)) @ (to_chebyshev @ at_nodes)
            columns = columns[:, :, None] * margin.n_basis + functions[:, None, :]
            columns = columns.reshape(n_cells, -1)
        return values.reshape(n_cells, height, width), columns


class Compressor:
    """Compresses one problem, reading again only the cells that the previous call did not have."""

    def __init__(self, problem: Columns) -> None:
        self._problem = problem
        self._known: dict[tuple[Hashable, Hashable], tuple[Floats, Floats, Floats]] = {}
        self._last: tuple[tuple[BSplineBasis, ...], Cells] | None = None

    def __call__(self, margins: tuple[BSplineBasis, ...]) -> Cells:
        last = self._last
        if last is None or last[0] != margins:
            self._last = last = margins, self._gather(margins)
        return last[1]

    def _gather(self, margins: Sequence[BSplineBasis]) -> Cells:
        degrees = tuple(margin.degree for margin in margins)
        kind: Hashable = (degrees, tuple(margin.bounds for margin in margins))
        occupied = list(_occupied_cells(self._problem.x, margins))
        width = math.prod(degree + 1 for degree in degrees) + len(self._problem.centres)
        advice = "use fewer knots, margins or covariates, or a lower degree"
        within_limit(len(occupied) * width**2, MAX_DENSE_CELLS // 4, "working values", advice)
        known = self._known
        self._known = cells = {
            (kind, edges): known.get((kind, edges)) or _compress(self._problem, rows, degrees)
            for edges, rows in occupied
        }
        origins, extents, triangles = zip(*cells.values(), strict=True)
        stacked = np.zeros((len(cells), max(map(len, triangles)), width))
        for slot, triangle in zip(stacked, triangles, strict=True):
            slot[: len(triangle)] = triangle
        return Cells(np.array(origins), np.array(extents), stacked)


def _occupied_cells(
    x: Floats, margins: Sequence[BSplineBasis]
) -> Iterator[tuple[Hashable, slice | Ints]]:
    """The edges and the rows of each cell that has any."""
    if len(margins) == 1:
        edges = margins[0].breakpoints.tolist()
        starts = [0, *np.searchsorted(x[:, 0], edges[1:-1]).tolist(), len(x)]
        for cell in np.flatnonzero(np.diff(starts)).tolist():
            yield (edges[cell], edges[cell + 1]), slice(starts[cell], starts[cell + 1])
        return
    breaks = [margin.breakpoints for margin in margins]
    shape = [len(each) - 1 for each in breaks]
    places = [np.searchsorted(each[1:-1], x[:, i], side="right") for i, each in enumerate(breaks)]
    # The narrowest type lets numpy sort by radix.
    cells = np.ravel_multi_index(places, shape).astype(np.min_scalar_type(math.prod(shape)))
    order = np.argsort(cells, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(cells[order])) + 1):
        corners = zip(breaks, (place[rows[0]] for place in places), strict=True)
        yield tuple(edge for each, i in corners for edge in each[i : i + 2].tolist()), rows


def _compress(
    problem: Columns, rows: slice | Ints, degrees: tuple[int, ...]
) -> tuple[Floats, Floats, Floats]:
    x = [values[rows] for values in problem.x.T]
    if isinstance(rows, slice):
        origin, extent = x[0][:1], x[0][-1:] - x[0][:1]
    else:
        origin, extent = np.array([each.min() for each in x]), np.array(list(map(np.ptp, x)))
    covariates, target = problem.covariates[rows], problem.target[rows]
    roots = None if problem.weights is None else np.sqrt(problem.weights[rows])
    n_products = math.prod(degree + 1 for degree in degrees)
    width = n_products + len(problem.centres)
    step = max(_VALUES_PER_BLOCK // width, 8 * width)
    triangles = []
    for start in range(0, len(target), step):
        part = slice(start, start + step)
        block = np.empty((width, len(target[part])))
        _fill_chebyshev(block[:n_products], [each[part] for each in x], origin, extent, degrees)
        np.subtract(covariates[part].T, problem.centres[:-1, None], out=block[n_products:-1])
        np.subtract(target[part], problem.centres[-1], out=block[-1])
        if roots is not None:
            block *= roots[part]
        triangles.append(_triangle(block.T))
    return origin, extent, triangles[0] if len(triangles) == 1 else _triangle(np.vstack(triangles))


def _fill_chebyshev(
    out: Floats, x: list[Floats], origin: Floats, extent: Floats, degrees: tuple[int, ...]
) -> None:
    """Write the products of Chebyshev polynomials on the rows' own range, in C order."""
    out[0] = 1.0
    filled = 1
    for place in reversed(range(len(x))):
        doubled = x[place] - origin[place]
        doubled *= 4 / (extent[place] or 1.0)
        doubled -= 2
        terms = out[: filled * (degrees[place] + 1)].reshape(degrees[place] + 1, filled, -1)
        for power in range(1, len(terms)):
            np.multiply(terms[power - 1], doubled, out=terms[power])
            if power == 1:
                terms[1] *= 0.5
            else:
                terms[power] -= terms[power - 2]
        filled *= len(terms)


def _triangle(block: Floats) -> Floats:
    factored = dgeqrf(block, overwrite_a=True, lwork=64 * block.shape[1])[0][: block.shape[1]]
    return factored * _upper_mask(block.shape[1])[: len(factored)]


@cache
def _upper_mask(width: int) -> Floats:
    return np.triu(np.ones((width, width)))


@cache
def _interpolation(degree: int) -> tuple[Floats, Floats]:
    """Nodes in [0, 1], and the map from a polynomial's values there to Chebyshev coefficients."""
    nodes = chebyshev.chebpts1(degree + 1)
    return (nodes + 1) / 2, np.linalg.inv(chebyshev.chebvander(nodes, degree)).astype(float)
