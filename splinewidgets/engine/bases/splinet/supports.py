"""Where orthogonalised functions live, found from the order of the work and not from rounding."""

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.splinet.order import Method, finishing_order


def total_support(bsplines: BSplineBasis, method: Method) -> float:
    """The sum of a splinet's support lengths, without building it."""
    ranks = finishing_order(bsplines, method)[1]
    return float(np.diff(as_numbers(bsplines, reaches(bsplines, ranks, ranks))).sum())


def as_numbers(bsplines: BSplineBasis, places: Ints) -> Floats:
    """The breakpoints at these places, which may count on into a second period."""
    (low, high), breakpoints = bsplines.bounds, bsplines.breakpoints
    return np.append(breakpoints, breakpoints[1:] + (high - low))[places]


def reaches(bsplines: BSplineBasis, ranks: Ints, merged: Ints) -> Ints:
    """The first and last breakpoint of B-spline j, made orthogonal to all `ranks <= merged[j]`.

    It grows through those B-splines as far as a wall: a breakpoint that none of them crosses.
    The breakpoints are counted round a circle. Unless the basis is periodic, 0 is always a wall.
    """
    count = len(bsplines.breakpoints) - 1
    starts, ends = _support_breakpoints(bsplines)
    first_crossed = np.full(count, np.inf)
    for step in range(1, bsplines.degree + 1):
        crosses = starts + step < ends
        np.minimum.at(first_crossed, (starts[crosses] + step) % count, ranks[crosses])
    starts -= _distances_to_wall(first_crossed, starts, merged, direction=-1)
    ends += _distances_to_wall(first_crossed, ends, merged, direction=1)
    whole = ends - starts >= count
    ends = np.where(whole, count, ends - starts + starts % count)
    starts = np.where(whole, 0, starts % count)
    return np.column_stack([starts, ends])


def _distances_to_wall(first_crossed: Floats, places: Ints, merged: Ints, direction: int) -> Ints:
    """Advance from all places at once, in strides that halve. With no wall, go right round."""
    count = len(first_crossed)
    latest = {1: first_crossed}
    while (stride := max(latest)) * 2 <= count:
        onward = latest[stride].take(np.arange(count) + direction * stride, mode="wrap")
        latest[2 * stride] = np.maximum(latest[stride], onward)
    distances = np.zeros_like(places)
    for stride in reversed(latest):
        distances += stride * (latest[stride][(places + direction * distances) % count] <= merged)
    return distances


def _support_breakpoints(bsplines: BSplineBasis) -> tuple[Ints, Ints]:
    """Each B-spline's first and last breakpoint, counting on past the end if it wraps."""
    breakpoints, degree = bsplines.breakpoints, bsplines.degree
    count = len(breakpoints) - 1
    of_knot = np.r_[0, np.searchsorted(breakpoints, bsplines.knot_values)]
    first = np.arange(bsplines.n_basis) - degree + bsplines.ends.lost(degree)[0]
    turns, last = np.divmod(first + degree + 1, len(of_knot))
    ends = turns * count + of_knot[last]
    return of_knot[np.maximum(first, 0)], ends if bsplines.periodic else np.minimum(ends, count)
