"""Knot insertion on full knot vectors, before the ends tie or drop any B-spline."""

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.recurrence import banded_rows, blossoms, knot_windows


def refinement(coarse: Floats, fine: Floats, degree: int, firsts: Ints) -> sparse.csr_array:
    """The map from coefficients on `coarse` to those of the B-splines `firsts` of `fine`."""
    inner = coarse[degree + 1 : len(coarse) - degree - 1]
    spans = degree + np.searchsorted(inner, fine[firsts], side="right")
    weights = blossoms(
        knot_windows(coarse, degree, spans), fine[firsts[:, None] + np.arange(1, degree + 1)]
    )
    places = spans[:, None] + np.arange(-degree, 1)
    return banded_rows(weights, places, len(coarse) - degree - 1)


def jump_weights(vector: Floats, degree: int) -> tuple[Floats, Ints]:
    """For each interior knot, degree + 2 weights and the B-splines that they belong to.

    The weighted sum is zero for any coefficients that came from inserting that knot.
    """
    count = len(vector) - 2 * (degree + 1)
    places = np.arange(count)[:, None] + np.arange(degree + 2)
    inner, knots = places[:, 1:-1], vector[places[:, -1:]]
    left, right = vector[inner], vector[inner + degree + 1]
    weights = np.tile((-1.0) ** np.arange(degree + 2), (count, 1))
    weights[:, 2:] *= np.cumprod((knots - left) / (right - left), axis=1)
    weights[:, :-2] *= np.cumprod(((right - knots) / (right - left))[:, ::-1], axis=1)[:, ::-1]
    return weights, places
