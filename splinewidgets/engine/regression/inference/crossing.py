"""Where a curve takes a given value.

The limits of a crossing are the nearest x at which the band no longer holds that value, as in
Fieller's theorem (1954, JRSS B 16, 175–185).
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis

_POINTS, _PER_PIECE = 400, 12


def crossings(
    margin: BSplineBasis, observed: tuple[float, float], band: Callable[[Floats], Floats]
) -> pd.DataFrame:
    """`band` gives the curve, its lower and its upper limit at some x, each less the value."""
    breaks = np.union1d(margin.breakpoints, observed)
    places = np.linspace(0, len(breaks) - 1, _PER_PIECE * (len(breaks) - 1) + 1)
    x = np.interp(places, np.arange(len(breaks)), breaks)
    x = np.union1d(x, np.linspace(breaks[0], breaks[-1], _POINTS))
    curve, lower, upper = band(x).T
    is_outside = (lower > 0) | (upper < 0)

    def root(column: int, one: float, other: float) -> float:
        def gap(at: float) -> float:
            return float(band(np.array([at]))[0, column])

        if not gap(one) * gap(other) < 0:  # An exact fit has no band to leave.
            return other
        return float(brentq(gap, one, other, xtol=1e-12 * np.ptp(breaks)))

    def limit(found: float, side: int) -> float:
        beyond = np.flatnonzero(is_outside & (side * (x - found) > 0))[::side]
        if not len(beyond):
            return float(x[-1 if side > 0 else 0])
        out = beyond[0]
        inside = found if side * (x[out - side] - found) < 0 else x[out - side]
        return root(1 if lower[out] > 0 else 2, x[out], inside)

    # A curve that only touches the value, or runs along it, has one sign on both sides.
    signed = np.flatnonzero(curve != 0)
    turns = np.flatnonzero(curve[signed[:-1]] * curve[signed[1:]] < 0)
    roots = [root(0, x[signed[at]], x[signed[at + 1]]) for at in turns]
    numbers = np.reshape([(each, limit(each, -1), limit(each, 1)) for each in roots], (-1, 3))
    names = "estimate", "lower", "upper"
    table = pd.DataFrame(dict(zip(names, map(margin.axis.to_user, numbers.T), strict=True)))
    table["direction"] = np.where(curve[signed[turns]] < 0, "rising", "falling")
    return table.rename_axis("crossing")
