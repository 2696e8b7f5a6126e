"""Where a curve turns."""

import math

import numpy as np
from scipy.interpolate import BSpline, PPoly

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis

# Slopes this small, beside the curve's rise over its domain, are rounding.
_FLAT = 1e-9


def slope_sign_changes(basis: BSplineBasis, coef: Floats) -> int:
    """How often the first derivative changes sign, from its roots. Steps stand in at degree 0."""
    floor = _FLAT * np.ptp(coef) + 8 * np.finfo(float).eps * np.abs(coef).max()
    slopes = np.diff(coef) if basis.degree == 0 else _slopes_between_roots(basis, coef)
    signs = np.sign(slopes[np.abs(slopes) > floor])
    return int(np.count_nonzero(np.diff(signs)))


def _slopes_between_roots(basis: BSplineBasis, coef: Floats) -> Floats:
    low, high = basis.bounds
    values = basis.ties.unfold(coef)
    curve = BSpline.construct_fast(
        (basis.knot_vector - low) / (high - low), values - values[0], basis.degree
    )
    breaks = (basis.breakpoints - low) / (high - low)
    powers = [curve(breaks[:-1], n + 1) / math.factorial(n) for n in range(basis.degree)]
    slope = PPoly.construct_fast(np.array(powers[::-1]), breaks, extrapolate=False)
    roots = slope.roots(discontinuity=False)
    edges = np.sort(np.concatenate([breaks, roots[~np.isnan(roots)]]))
    return slope((edges[1:] + edges[:-1]) / 2)
