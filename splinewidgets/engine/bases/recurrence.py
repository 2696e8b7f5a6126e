"""The Cox–de Boor recurrence, for the two jobs that scipy's evaluators do not do.

It works on differences from a nearby origin, which keeps digits far from zero, and it takes a
different argument at each level, which gives the weights of knot insertion.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints


def extended_knots(breaks: Floats, degree: int, periodic: bool) -> Floats:
    """The knots and both ends, with `degree` more each side: repeated ends, or wrapped knots."""
    places = np.arange(-degree, len(breaks) + degree)
    if not periodic:
        return breaks.take(places, mode="clip")
    turns, within = np.divmod(places, len(breaks) - 1)
    vector = breaks[within] + turns * (breaks[-1] - breaks[0])
    vector[degree : len(breaks) + degree] = breaks
    return vector


def knot_windows(knot_vector: Floats, degree: int, spans: Ints) -> Floats:
    """The 2·degree knots that shape the pieces on the intervals starting at `spans`."""
    return knot_vector[spans[..., None] + np.arange(1 - degree, degree + 1)]


def blossoms(windows: Floats, arguments: Floats) -> Floats:
    """The polar forms of the degree + 1 B-splines that live on an interval.

    `windows` is (..., 2·degree) and `arguments` (..., degree), with as many axes. With all
    arguments equal to x, the result is the B-splines' values at x.
    """
    degree = windows.shape[-1] // 2
    # numpy is quick only along a long last axis, so the work is done transposed.
    windows, arguments = np.ascontiguousarray(windows.T), arguments.T
    values = np.ones((1, *np.broadcast_shapes(windows.shape[1:], arguments.shape[1:])))
    for level in range(1, degree + 1):
        left, right = windows[degree - level : degree], windows[degree : degree + level]
        argument = np.ascontiguousarray(arguments[level - 1])
        shares = np.divide(values, right - left, out=values)
        values = np.zeros((level + 1, *shares.shape[1:]))
        np.multiply(right - argument, shares, out=values[:-1])
        shares *= argument - left
        values[1:] += shares
    return np.ascontiguousarray(values.T)


def piece_values(
    knot_vector: Floats, degree: int, spans: Ints, origins: Floats, offsets: Floats
) -> Floats:
    """B-spline values, (intervals, points, degree + 1), at `origins[:, None] + offsets`."""
    windows = knot_windows(knot_vector, degree, spans) - origins[:, None]
    return blossoms(
        windows[:, None, :], np.broadcast_to(offsets[..., None], (*offsets.shape, degree))
    )


def tangents(knot_vector: Floats, degree: int, beyond: Floats) -> Floats:
    """What the outer degree + 1 B-splines gain along their tangents, so far beyond repeated ends.

    Negative distances lie below the domain. The result has one more axis, for the B-splines.
    """
    slopes = np.zeros((2, degree + 1))
    if degree:
        slopes[0, :2] = np.array([-degree, degree]) / (knot_vector[degree + 1] - knot_vector[0])
        slopes[1, -2:] = np.array([-degree, degree]) / (knot_vector[-1] - knot_vector[-degree - 2])
    return beyond[..., None] * slopes[(beyond > 0).astype(np.intp)]


def tangent_design(knot_vector: Floats, degree: int, beyond: Floats) -> sparse.csr_array:
    """`tangents` as a (points, B-splines) matrix."""
    count = len(knot_vector) - degree - 1
    columns = np.where(beyond > 0, count - degree - 1, 0)[:, None] + np.arange(degree + 1)
    return banded_rows(tangents(knot_vector, degree, beyond), columns, count)


def banded_rows(values: Floats, columns: Ints, width: int) -> sparse.csr_array:
    """A sparse matrix with the same number of entries in every row."""
    per_row = values.shape[-1]
    starts = np.arange(0, values.size + 1, per_row)
    entries = np.broadcast_to(columns, values.shape).ravel()
    return sparse.csr_array((values.ravel(), entries, starts), shape=(len(starts) - 1, width))


def banded_gram(values: Floats, firsts: Ints, size: int) -> sparse.csr_array:
    """AᵀA, where each interval's `values` are rows of A whose columns start at its `firsts`."""
    order = values.shape[-1]
    products, bands = values.mT @ values, np.zeros((size, 2 * order - 1))
    for row in range(order):
        bands[firsts + row, order - 1 - row : 2 * order - 1 - row] += products[:, row]
    stored = bands != 0
    columns = np.arange(size)[:, None] + np.arange(1 - order, order)
    starts = np.append(0, stored.sum(axis=1).cumsum())
    return sparse.csr_array((bands[stored], columns[stored], starts), shape=(size, size))


def _differences(knot_vector: Floats, degree: int, order: int) -> tuple[Floats, int, list[Floats]]:
    """A derivative's knots and degree, and the factors on each round of differences."""
    factors = []
    for _ in range(min(order, degree)):
        knot_vector = knot_vector[1:-1]
        widths = knot_vector[degree:] - knot_vector[:-degree]
        factors.append(np.divide(degree, widths, out=np.zeros_like(widths), where=widths > 0))
        degree -= 1
    return knot_vector, degree, factors


def differentiate(
    knot_vector: Floats, degree: int, order: int
) -> tuple[Floats, int, sparse.csr_array]:
    """The knots and degree of a derivative, and the map to its coefficients.

    Unlike `BSpline.derivative`, this passes knots where the spline is not differentiable.
    """
    count = len(knot_vector) - degree - 1
    bands = np.full((count, 1), float(order <= degree))
    knot_vector, degree, factors = _differences(knot_vector, degree, order)
    for factor in factors:
        bands = factor[:, None] * (
            np.pad(bands[1:], ((0, 0), (1, 0))) - np.pad(bands[:-1], ((0, 0), (0, 1)))
        )
    columns = np.arange(len(bands))[:, None] + np.arange(bands.shape[1])
    return knot_vector, degree, banded_rows(bands, columns, count)


gauss_legendre = cache(np.polynomial.legendre.leggauss)


@dataclass(frozen=True)
class Quadrature:
    """A derivative at Gauss–Legendre nodes, weighted so that its squares sum to its ∫ f²."""

    factors: list[Floats]
    values: Floats
    places: Ints

    @classmethod
    def of(cls, knot_vector: Floats, degree: int, order: int) -> "Quadrature":
        """The rule for the derivative of that order."""
        vector, lowered, factors = _differences(knot_vector, degree, order)
        spans = np.arange(lowered, len(vector) - lowered - 1)
        spans = spans[vector[spans + 1] > vector[spans]]
        half_widths = (vector[spans + 1] - vector[spans])[:, None] / 2
        nodes, weights = gauss_legendre(lowered + 1)
        values = piece_values(vector, lowered, spans, vector[spans], half_widths * (nodes + 1))
        values *= np.sqrt(half_widths * weights)[..., None] * (order <= degree)
        return cls(factors, values, spans[:, None] + np.arange(-lowered, 1))

    def __call__(self, coef: Floats) -> Floats:
        """The weighted values for coefficients along the last axis."""
        for factor in self.factors:
            coef = factor * (coef[..., 1:] - coef[..., :-1])
        values = self.values @ coef[..., self.places, None]
        return values.reshape(*coef.shape[:-1], -1)
