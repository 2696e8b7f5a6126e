"""Rows replaced by the triangle of their QR factorisation on local Chebyshev polynomials."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from scipy.linalg.lapack import dgeqrf

from splinewidgets.engine.arrays import Floats, Ints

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


class Piece(NamedTuple):
    """Some rows: their least x and extent per margin, and their triangle."""

    origin: Floats
    extent: Floats
    triangle: Floats


def compress_run(problem: Columns, rows: slice, degree: int) -> Piece:
    """Read at most `block_rows` sorted rows of one margin."""
    x = problem.x[rows].T
    origin, extent = x[0, :1], x[0, -1:] - x[0, :1]
    block = _block(problem, rows, _doubled(x - origin, extent), (degree,))
    return Piece(origin, extent, _triangle(block))


def compress_cells(
    problem: Columns, cells: Iterable[Ints], degrees: tuple[int, ...], step: int
) -> Iterator[Piece]:
    """Read the scattered rows of each cell, `step` at a time. Small cells share a block."""
    for batch in _batches(cells, step):
        rows, sizes = np.concatenate(batch), [len(cell) for cell in batch]
        edges = [0, *accumulate(sizes)]
        x = np.array([values[rows] for values in problem.x.T])
        origins = np.minimum.reduceat(x, edges[:-1], axis=1)
        extents = np.maximum.reduceat(x, edges[:-1], axis=1) - origins
        if len(rows) <= step:
            x = _doubled(x - origins.repeat(sizes, axis=1), extents.repeat(sizes, axis=1))
            block = _block(problem, rows, x, degrees)
            triangles = [_triangle(block[start:stop]) for start, stop in pairwise(edges)]
        else:
            x = _doubled(x - origins, extents)
            parts = [slice(start, start + step) for start in range(0, len(rows), step)]
            blocks = (_block(problem, rows[part], x[:, part], degrees) for part in parts)
            triangles = [_triangle(np.vstack(list(map(_triangle, blocks))))]
        yield from map(Piece, origins.T, extents.T, triangles)


def local_polynomials(x: Floats, degrees: tuple[int, ...]) -> tuple[Floats, Floats, Floats]:
    """The least x and the extent of some rows, and the (polynomials, rows) values there."""
    origin = x.min(axis=0)
    extent = x.max(axis=0) - origin
    values = np.empty((math.prod(degree + 1 for degree in degrees), len(x)))
    _fill_chebyshev(values, _doubled(x.T - origin[:, None], extent[:, None]), degrees)
    return origin, extent, values


def _batches(cells: Iterable[Ints], step: int) -> Iterator[list[Ints]]:
    """Cells in order, as many at a time as have `step` rows together, or else one."""
    batch: list[Ints] = []
    room = step
    for cell in cells:
        if batch and len(cell) > room:
            yield batch
            batch, room = [], step
        batch.append(cell)
        room -= len(cell)
    if batch:
        yield batch


def _block(
    problem: Columns, rows: slice | Ints, doubled: Floats, degrees: tuple[int, ...]
) -> Floats:
    """The weighted polynomials, covariates and target at some rows."""
    n_products = math.prod(degree + 1 for degree in degrees)
    block = np.empty((n_products + len(problem.centres), doubled.shape[1]))
    _fill_chebyshev(block[:n_products], doubled, degrees)
    np.subtract(problem.covariates[rows].T, problem.centres[:-1, None], out=block[n_products:-1])
    np.subtract(problem.target[rows], problem.centres[-1], out=block[-1])
    if problem.weights is not None:
        block *= np.sqrt(problem.weights[rows])
    return block.T


def merge(pieces: Sequence[Piece], degrees: tuple[int, ...]) -> Piece:
    """The piece for all the rows of several, from theirs."""
    if len(pieces) == 1:
        return pieces[0]
    origins, extents, triangles = zip(*pieces, strict=True)
    corners, lengths = np.array(origins), np.array(extents)
    origin = corners.min(axis=0)
    starts = corners - origin
    extent = (starts + lengths).max(axis=0)
    changes = []
    for place, degree in enumerate(degrees):
        nodes, to_chebyshev = interpolation(degree)
        # The polynomials of the whole range, in terms of those of each piece.
        at_nodes = np.empty((degree + 1, len(pieces) * len(nodes)))
        offsets = starts[:, place, None] + lengths[:, place, None] * nodes
        _fill_chebyshev(at_nodes, _doubled(offsets.reshape(1, -1), extent[place]), (degree,))
        changes.append(to_chebyshev @ at_nodes.T.reshape(len(pieces), len(nodes), -1))
    rows = stacked(triangles)
    polynomials = converted(rows, changes)
    rows[..., : polynomials.shape[-1]] = polynomials
    # Without the padding, a few rows stay a short triangle.
    return Piece(origin, extent, _triangle(rows[rows.any(axis=-1)]))


def converted(triangles: Floats, changes: Sequence[Floats]) -> Floats:
    """Each triangle's polynomial columns, times the Kronecker product of its matrix per margin."""
    width = math.prod(change.shape[-1] for change in changes)
    values = np.empty((*triangles.shape[:-1], width))
    for few in few_at_a_time(triangles):
        product = changes[-1][few]
        for change in reversed(changes[:-1]):
            pairs = change[few, :, None, :, None] * product[:, None, :, None]
            product = pairs.reshape(len(pairs), change.shape[-1] * product.shape[-1], -1)
        np.matmul(triangles[few, :, :width], product, out=values[few])
    return values


def few_at_a_time(triangles: Floats) -> Iterator[slice]:
    """Runs of stacked triangles whose square products stay in the processor's cache."""
    step = _VALUES_PER_BLOCK // triangles.shape[-1] ** 2 + 1
    return (slice(start, start + step) for start in range(0, len(triangles), step))


def stacked(triangles: Sequence[Floats]) -> Floats:
    """Triangles in one array. Those of fewer rows than columns are padded with zeros."""
    stack = np.zeros((len(triangles), max(map(len, triangles)), triangles[0].shape[1]))
    for slot, triangle in zip(stack, triangles, strict=True):
        slot[: len(triangle)] = triangle
    return stack


def block_rows(width: int) -> int:
    """How many rows of so many columns to factorise at once."""
    return max(_VALUES_PER_BLOCK // width, 8 * width)


def _doubled(offsets: Floats, extents: Floats) -> Floats:
    """Map offsets from 0 to their extents onto -2 to 2 in place, as the recurrence takes them."""
    offsets *= 4 / (extents + (extents == 0))
    offsets -= 2
    return offsets


def _fill_chebyshev(out: Floats, doubled: Floats, degrees: tuple[int, ...]) -> None:
    """Write the products of Chebyshev polynomials of each margin, in C order."""
    out[0] = 1.0
    filled = 1
    for place in reversed(range(len(doubled))):
        terms = out[: filled * (degrees[place] + 1)].reshape(degrees[place] + 1, filled, -1)
        for power in range(1, len(terms)):
            np.multiply(terms[power - 1], doubled[place], out=terms[power])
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
def interpolation(degree: int) -> tuple[Floats, Floats]:
    """Nodes in [0, 1], and the map from a polynomial's values there to Chebyshev coefficients."""
    nodes = chebyshev.chebpts1(degree + 1)
    return (nodes + 1) / 2, np.linalg.inv(chebyshev.chebvander(nodes, degree)).astype(float)
