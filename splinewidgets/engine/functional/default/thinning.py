"""Dropping the knots of a fine basis one by one, always the one that is missed least.

A spline lacks a knot when one linear function of its coefficients, its jump there, is zero. So
after one projection on the fine basis, all the work is on small matrices.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis

_FEW = 24


class Thinning(NamedTuple):
    """The knots, the last dropped first; and for each, the function that dropping it removed.

    The functions are rows of coefficients on the fine basis, and orthonormal over the samples.
    """

    knots: Floats
    functions: Floats


@dataclass(frozen=True, eq=False)
class FineBasis:
    """B-splines, and their inner products over the samples."""

    basis: BSplineBasis
    gram: Floats

    def thin(self, products: Floats, fewest: int) -> Thinning:
        """Drop all but `fewest` knots, for the columns that have these products with the basis."""
        if products.shape[1] > len(products):
            products = np.asarray(np.linalg.qr(products.T, mode="r")).T
        basis, knots, functions = self.basis, [], [np.empty((0, len(products)))]
        # The jumps that are left lose digits as knots go, so work them out afresh at each half.
        while (count := len(basis.knot_values)) > fewest:
            refinement = basis.refinement(self.basis)
            root = linalg.cholesky(refinement.T @ (refinement.T @ self.gram).T)
            whitening = linalg.solve_triangular(root, np.eye(len(root)))
            units = refinement @ whitening
            steps = count - (max(count // 2, fewest) if count > _FEW else fewest)
            dropped, directions = _drop(basis.jumps() @ whitening, units.T @ products, steps)
            knots += basis.knot_values[dropped].tolist()
            functions.append(directions @ units.T)
            basis = basis.with_knots(np.delete(basis.knot_values, dropped))
        return Thinning(np.append(basis.knot_values, knots[::-1]), np.vstack(functions)[::-1])


def _drop(jumps: Floats, coordinates: Floats, steps: int) -> tuple[list[int], Floats]:
    """The knots to drop, in order, and the direction that each removes."""
    dropped: list[int] = []
    directions, amounts = np.empty((steps, len(coordinates))), jumps @ coordinates
    for direction in directions:
        lengths = np.vecdot(jumps, jumps)
        costs = np.vecdot(amounts, amounts) / np.maximum(lengths, 1e-300)
        costs[dropped] = np.inf
        dropped.append(knot := int(costs.argmin()))
        direction[:] = jumps[knot] / np.sqrt(lengths[knot])
        overlaps = (jumps @ direction)[:, None]
        jumps -= overlaps * direction
        amounts -= overlaps * (direction @ coordinates)
    return dropped, directions
