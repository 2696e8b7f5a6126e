"""Where orthogonalised functions live, found from the order of the work and not from rounding."""

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis


def merged_supports(bsplines: BSplineBasis, ranks: Ints, merged: Ints) -> Floats:
    """The support of each B-spline j once made orthogonal to all with `ranks <= merged[j]`.

    It grows through those B-splines as far as a wall: a breakpoint that none of them crosses.
    The breakpoints are counted round a circle. Unless the basis is periodic, 0 is always a wall.
    """
    count = len(bsplines.breakpoints) - 1
    starts, ends = _support_breakpoints(bsplines)
    first_crossed = np.full(count, np.inf)
    for step in range(1, bsplines.degree + 1):
        crosses = starts + step < ends
        np.minimum.at(first_crossed, (starts[crosses] + step) % count, ranks[crosses])
    for rank in np.unique(merged):
        chosen = merged == rank
        walls = np.flatnonzero(first_crossed > rank)
        # The outermost two are never true walls; reaching one covers the circle.
        walls = np.r_[
            -2 * count, walls - count, walls, walls + count, (bsplines.degree + 3) * count
        ]
        starts[chosen] = walls[np.searchsorted(walls, starts[chosen], side="right") - 1]
        ends[chosen] = walls[np.searchsorted(walls, ends[chosen])]
    whole = ends - starts >= count
    ends = np.where(whole, count, ends - starts + starts % count)
    starts = np.where(whole, 0, starts % count)
    low, high = bsplines.bounds
    twice = np.r_[bsplines.breakpoints, bsplines.breakpoints[1:] + (high - low)]
    return twice[np.column_stack([starts, ends])]


def _support_breakpoints(bsplines: BSplineBasis) -> tuple[Ints, Ints]:
    """Each B-spline's first and last breakpoint, counting on past the end if it wraps."""
    breakpoints, degree = bsplines.breakpoints, bsplines.degree
    count = len(breakpoints) - 1
    of_knot = np.r_[0, np.searchsorted(breakpoints, bsplines.knot_values)]
    first = np.arange(bsplines.n_basis) - (degree if bsplines.boundary == "free" else 0)
    turns, last = np.divmod(first + degree + 1, len(of_knot))
    ends = turns * count + of_knot[last]
    return of_knot[np.maximum(first, 0)], ends if bsplines.periodic else np.minimum(ends, count)
