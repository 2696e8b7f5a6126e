"""Where a spline's control points stand, and where to sample its surface."""

from functools import lru_cache

import numpy as np

from splinewidgets.engine.arrays import Floats, frozen
from splinewidgets.engine.bases.bspline import BSplineBasis

_SHEET_POINTS = 36
_MOST_SHEET_POINTS = 64


def polygon_vertices(basis: BSplineBasis, coef: Floats) -> tuple[Floats, Floats]:
    """A control polygon from left to right. It goes on to zero ends, or round periodic ones."""
    x = basis.greville_values
    if basis.periodic:
        order, period = np.argsort(x, kind="stable"), basis.bounds[1] - basis.bounds[0]
        around = np.r_[order[-1], order, order[0]]
        return x[around] + np.r_[-period, np.zeros(len(x)), period], coef[around]
    if not basis.has_constants:
        every = BSplineBasis(basis.knot_values, degree=basis.degree, domain=basis.bounds)
        return every.greville_values, np.pad(coef, basis.degree)
    return x, coef


@lru_cache(maxsize=8)  # In a drag only one margin changes.
def sheet_grid(margin: BSplineBasis) -> Floats:
    """Points along one margin of a surface, with both sides of each crease if there is room."""
    knots, repeats = np.unique(margin.knot_values, return_counts=True)
    creases = knots[repeats >= margin.degree]
    if 2 * len(creases) > _SHEET_POINTS:
        creases = creases[:0]
    wanted = max(_SHEET_POINTS, 3 * margin.n_basis)
    even = np.linspace(*margin.bounds, min(wanted, _MOST_SHEET_POINTS - 2 * len(creases)))
    before = creases - 1e-5 * (margin.bounds[1] - margin.bounds[0])
    return frozen(np.unique(np.concatenate([even, before.clip(margin.bounds[0]), creases])))
