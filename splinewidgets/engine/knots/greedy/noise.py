"""A test, on held-out data, of whether each knot fits more than white noise.

The knots were chosen without that data. Under white noise, a step lowers its sum of squares by
σ²χ² with a degree of freedom per curve, and what is left after the step estimates σ²
independently, so their ratio is exactly F. Samples count equally here, because white noise is no
quieter where they are far apart.
"""

from functools import partial

import numpy as np
from scipy.special import fdtrc

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.functional.storage.blocks import ratio
from splinewidgets.engine.functional.storage.sparse import CompactBlock
from splinewidgets.engine.functional.storage.streams import Stream
from splinewidgets.engine.knots.greedy.scoring import Steps

#: A sum of squares below this share of the total is rounding.
_NEGLIGIBLE = 1e-14


def p_values(steps: Steps, held_out: Stream[CompactBlock], searched: Ints | None = None) -> Floats:
    """For each step, the chance that white noise alone lowers the held-out error as much.

    `searched` lists the grid positions that the search saw, if it did not see all. Between two of
    them it could not place a jump, so samples there are left out once a knot falls among them.
    One on the wrong side of a true jump would pass for signal at every later knot nearby.
    """
    stops, starts = steps.edges.copy(), steps.edges.copy()
    if searched is not None:
        following = np.searchsorted(searched, steps.edges[1:-1])
        stops[1:-1] = np.append(0, searched + 1)[following]
        starts[1:-1] = np.append(searched, steps.edges[-1])[following]
    cuts = np.union1d(starts, stops)
    statistics = partial(_statistics, steps, cuts, *np.searchsorted(cuts, [starts, stops]))
    drops, dfs, errors, error_dfs = held_out.total(statistics)
    error, error_df = np.cumsum(errors)[1:], np.cumsum(error_dfs)[1:]
    testable = (dfs[1:] > 0) & (error_df > 0)
    variance = np.maximum(ratio(error, error_df), _NEGLIGIBLE * errors[0])
    found = fdtrc(dfs[1:], error_df, ratio(ratio(drops, dfs)[1:], variance))
    return np.where(testable, found, 1.0)


def _statistics(steps: Steps, cuts: Ints, starts: Ints, stops: Ints, block: CompactBlock) -> Floats:
    """Rows of each step's drop and its degrees of freedom, then its change to the error's.

    Column 0 stands for no knots, and holds the error itself.
    """
    counts, means, within = block.unweighted().moments(cuts)
    running = np.zeros((2, len(counts), len(cuts)))
    np.cumsum([counts, counts * means], axis=2, out=running[:, :, 1:])
    squares = np.append(0, np.cumsum(within + (counts * means**2).sum(axis=0)))

    def between(low: Ints, high: Ints) -> tuple[Floats, Floats, Floats]:
        first, last = starts[low], np.maximum(stops[high], starts[low])
        count, total = running[:, :, last] - running[:, :, first]
        mean = ratio(total, count)
        error = squares[last] - squares[first] - (total * mean).sum(axis=0)
        return count, mean, np.array([error, np.maximum(count - 1, 0).sum(axis=0)])

    left, left_mean, left_error = between(steps.low, steps.middle)
    right, right_mean, right_error = between(steps.middle, steps.high)
    parent_error = between(np.append(0, steps.low), np.append(-1, steps.high))[2]
    drops = ratio(left * right, left + right) * (left_mean - right_mean) ** 2
    gained = [drops.sum(axis=0), np.count_nonzero(left * right, axis=0)]
    changes = np.vstack([gained, left_error + right_error - parent_error[:, 1:]])
    return np.column_stack([[0, 0, *parent_error[:, 0]], changes])
