"""The splines on a trial set of knots, and how that space changes when a knot moves or arrives.

A knot at t contributes the truncated power (x − t)₊ᵈ. Its coefficient is the knot's *jump*. Every
search formula is stated in truncated powers and computed in B-splines, which keeps the digits.
"""

from functools import cached_property

import numpy as np
from scipy.interpolate import BSpline

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.ends import ENDS, Boundary
from splinewidgets.engine.bases.recurrence import extended_knots, tangent_design


class Space:
    """Splines on [0, 1] with the given interior knots, seen at the sites `x`.

    "Raw" arrays run over the B-splines before the boundary condition ties or drops any.
    """

    def __init__(self, x: Floats, knots: Floats, degree: int, boundary: Boundary) -> None:
        self.x, self.knots, self.degree, self.boundary = x, knots, degree, boundary
        breaks = np.concatenate([[0.0], knots, [1.0]])
        self._vector = extended_knots(breaks, degree, ENDS[boundary].periodic)
        self._ties = ENDS[boundary].ties(self._vector, degree)
        self._size = len(knots) + degree + 1
        nearest = x.clip(0, 1)
        self._raw = BSpline.construct_fast(self._vector, np.eye(self._size), degree)(nearest)
        if ENDS[boundary].straight:
            self._raw += tangent_design(self._vector, degree, x - nearest).toarray()
        self.design = self._ties.fold(self._raw)

    @cached_property
    def _raw_jumps(self) -> Floats:
        """Each B-spline is a divided difference of truncated powers; these are its weights."""
        order, vector = self.degree + 1, self._vector
        rows = np.arange(len(self.knots))[:, None]
        splines = rows + np.arange(order + 1)
        distances = self.knots[:, None, None] - vector[splines[:, :, None] + np.arange(order + 1)]
        # The knot's distance to itself is left out. Repeated knots are protected, so unused.
        distances[distances == 0] = 1
        widths = vector[splines + order] - vector[splines]
        jumps = np.zeros((len(self.knots), self._size))
        jumps[rows, splines] = (-1) ** order * widths / distances.prod(axis=2)
        return jumps

    @cached_property
    def jumps(self) -> Floats:
        """The (knots, basis) matrix that takes coefficients to jumps."""
        return self._ties.fold(self._raw_jumps)

    def powers(self, places: Floats, derivative: int = 0) -> Floats:
        """Truncated powers at `places`, or their derivatives in the place, as (sites, places).

        A spline is subtracted from each, so that it is local and meets the boundary condition.
        """
        left, right = self._sides(places, derivative)
        return np.where(self.x[:, None] >= places, self._raw @ right, self._raw @ left)

    def jumps_of_slopes(self, places: Floats) -> Floats:
        """The jumps of what `powers(places, 1)` added, as (knots, places)."""
        left, right = self._sides(places, 1)
        beyond = self.knots[:, None] > places
        return np.where(beyond, self._raw_jumps @ right, self._raw_jumps @ left)

    def _sides(self, places: Floats, derivative: int) -> tuple[Floats, Floats]:
        """Raw coefficients of the local powers, left and right of their places."""
        degree = self.degree
        first = np.searchsorted(self.knots, places, side="right")
        splines = first + np.arange(degree + 1)[:, None]
        # Marsden's identity gives the coefficients of (x − t)ᵈ as products of knots less t.
        products = np.zeros((derivative + 1, *splines.shape))
        products[0] = 1
        orders = np.arange(1, derivative + 1)[:, None, None]
        for offset in range(1, degree + 1):
            lower = orders * products[:-1]
            products *= self._vector[splines + offset] - places
            products[1:] -= lower
        left, right = np.zeros((2, self._size, len(places)))
        columns, half = np.arange(len(places)), (degree + 1) // 2
        right[splines[:half], columns] = products[-1, :half]
        left[splines[half:], columns] = -products[-1, half:]
        mend = self._ties.correction(left, right)
        return left + mend, right + mend
