"""The best knots for degree 0, exactly, by dynamic programming."""

from collections.abc import Generator

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.knots.optimize.problem import Problem, explained


def best_steps(problem: Problem, count: int) -> Generator[None, None, Floats | None]:
    """Return `count` knots midway between sites, or None if they do not fit; yield while working.

    Covariates keep their present effects.
    """
    spacing = problem.spacing
    n, free = len(spacing.x), count - len(spacing.fixed)
    weights, moments = (
        np.cumsum(np.concatenate([np.zeros_like(array[:1]), array]), axis=0)
        for array in (problem.weight, problem.moments[0])
    )
    # Cut i lies before site i. The two ends and the protected knots are cuts already.
    forced = np.zeros(n + 1, dtype=bool)
    forced[[0, *np.searchsorted(spacing.x, spacing.fixed), n]] = True
    padded = np.pad(spacing.ranks, 1, mode="reflect", reflect_type="odd")
    ranks = (padded[1:] + padded[:-1]) / 2

    # best[i, k] is the most that can be explained before cut i with k free cuts up to it.
    best = np.full((n + 1, free + 2), -np.inf)
    came_from = np.zeros(best.shape, dtype=np.intp)
    best[0, 0], first = 0.0, 0
    for end in range(1, n + 1):
        stop = int(np.searchsorted(ranks, ranks[end] - 1 + 1e-9))
        starts = slice(first, max(stop, first + int(forced[end])))
        if starts.stop > first:
            gains = explained(weights[end] - weights[starts], moments[end] - moments[starts])
            totals = best[starts, :-1] + gains[:, None]
            counts = slice(0, -1) if forced[end] else slice(1, None)
            best[end, counts], came_from[end, counts] = totals.max(0), first + totals.argmax(0)
        first = end if forced[end] else first
        if end % 50 == 0:
            yield
    if best[n, free] == -np.inf:
        return None
    knots, end = list(spacing.fixed), n
    while end:
        end, free = came_from[end, free], free - (not forced[end])
        if not forced[end]:
            knots.append((spacing.x[end - 1] + spacing.x[end]) / 2)
    return np.sort(knots)
