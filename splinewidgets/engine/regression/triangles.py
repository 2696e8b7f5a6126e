"""Rows replaced by the triangle of their QR factorisation on local Chebyshev polynomials."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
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


def compress(problem: Columns, rows: slice | Ints, degrees: tuple[int, ...]) -> Piece:
    """Read some rows. A slice stands for sorted rows of one margin."""
    if isinstance(rows, slice):
        x = problem.x[rows].T
        origin, extent = x[0, :1], x[0, -1:] - x[0, :1]
    else:
        x = np.array([values[rows] for values in problem.x.T])
        origin = x.min(axis=1)
        extent = x.max(axis=1) - origin
    covariates, target = problem.covariates[rows], problem.target[rows]
    roots = None if problem.weights is None else np.sqrt(problem.weights[rows])
    n_products = math.prod(degree + 1 for degree in degrees)
    width = n_products + len(problem.centres)
    step = block_rows(width)
    triangles = []
    for start in range(0, len(target), step):
        part = slice(start, start + step)
        block = np.empty((width, len(target[part])))
        _fill_chebyshev(block[:n_products], x[:, part], origin, extent, degrees)
        np.subtract(covariates[part].T, problem.centres[:-1, None], out=block[n_products:-1])
        np.subtract(target[part], problem.centres[-1], out=block[-1])
        if roots is not None:
            block *= roots[part]
        triangles.append(_triangle(block.T))
    return Piece(
        origin, extent, triangles[0] if len(triangles) == 1 else _triangle(np.vstack(triangles))
    )


def merge(pieces: Sequence[Piece], degree: int) -> Piece:
    """The piece for consecutive runs of sorted rows, from theirs."""
    if len(pieces) == 1:
        return pieces[0]
    origins, extents, triangles = zip(*pieces, strict=True)
    starts, lengths = np.array(origins) - origins[0], np.array(extents)
    extent = starts[-1] + lengths[-1]
    nodes, to_chebyshev = interpolation(degree)
    # The polynomials of the whole range, in terms of those of each run.
    at_nodes = np.empty((degree + 1, len(pieces) * len(nodes)))
    _fill_chebyshev(
        at_nodes, (starts + lengths * nodes).reshape(1, -1), starts[0], extent, (degree,)
    )
    changes = to_chebyshev @ at_nodes.T.reshape(len(pieces), len(nodes), -1)
    rows = stacked(triangles)
    rows[..., : degree + 1] = rows[..., : degree + 1] @ changes
    return Piece(origins[0], extent, _triangle(rows.reshape(-1, rows.shape[-1])))


def stacked(triangles: Sequence[Floats]) -> Floats:
    """Triangles in one array. Those of fewer rows than columns are padded with zeros."""
    stack = np.zeros((len(triangles), max(map(len, triangles)), triangles[0].shape[1]))
    for slot, triangle in zip(stack, triangles, strict=True):
        slot[: len(triangle)] = triangle
    return stack


def block_rows(width: int) -> int:
    """How many rows of so many columns to factorise at once."""
    return max(_VALUES_PER_BLOCK // width, 8 * width)


def _fill_chebyshev(
    out: Floats, x: Floats, origin: Floats, extent: Floats, degrees: tuple[int, ...]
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
def interpolation(degree: int) -> tuple[Floats, Floats]:
    """Nodes in [0, 1], and the map from a polynomial's values there to Chebyshev coefficients."""
    nodes = chebyshev.chebpts1(degree + 1)
    return (nodes + 1) / 2, np.linalg.inv(chebyshev.chebvander(nodes, degree)).astype(float)
