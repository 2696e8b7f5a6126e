"""Combine the best stretches of several trials.

A spline is local, so where two trials share a knot, one can continue as the other. The error of
such a splice is close to the sum of its parts' errors, which makes the best one a knapsack problem.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.knots.optimize.problem import Trial

#: The host's knot where a stretch ends, the knots that replace those up to it, the change in RSS.
_Stretch = tuple[int, Floats, float]

_MOST_BORROWED = 6


def _stretches(host: Trial, donor: Trial, closeness: float) -> Iterator[tuple[int, _Stretch]]:
    """The donor's stretches between knots it shares with the host, by the knot they start at."""
    own, other = (np.concatenate([[0.0], each.knots, [1.0]]) for each in (host, donor))
    nearest = np.abs(own[:, None] - other).argmin(axis=1)
    reach = np.minimum(_elbow_room(own), _elbow_room(other)[nearest])
    shared = np.flatnonzero(np.abs(own - other[nearest]) <= closeness * reach)
    excess = np.append(0.0, donor.running_loss - host.running_loss)
    excess = excess[np.append(np.searchsorted(host.problem.spacing.x, own[:-1]), -1)]
    for start, end in pairwise(shared.tolist()):
        if end - start > 1 or nearest[end] - nearest[start] > 1:
            knots = other[nearest[start] + 1 : nearest[end] + 1]
            yield start, (end, knots, excess[end] - excess[start])


def _elbow_room(breaks: Floats) -> Floats:
    widths = np.diff(breaks)
    return np.minimum(np.append(widths[0], widths), np.append(widths, widths[-1]))


def splice(host: Trial, donors: Iterable[Trial], closeness: float) -> tuple[Floats, float]:
    """As many knots as the host's, with stretches taken from donors, and the likely gain.

    Two knots count as shared when closer than `closeness` of the intervals beside them.
    """
    own = np.concatenate([[0.0], host.knots, [1.0]])
    offers: dict[int, list[_Stretch]] = defaultdict(list)
    for start in range(len(own) - 1):
        offers[start].append((start + 1, own[start + 1 : start + 2], 0.0))
    for donor in donors:
        for start, stretch in _stretches(host, donor, closeness):
            offers[start].append(stretch)

    # For each of the host's knots: the best way to get there, by the knots borrowed on the way.
    best: list[dict[int, tuple[float, tuple[Floats, ...]]]] = [{} for _ in own]
    best[0][0] = (0.0, ())
    for start, arrivals in enumerate(best[:-1]):
        for end, knots, change in offers[start]:
            for borrowed, (total, parts) in arrivals.items():
                owed = borrowed + len(knots) - (end - start)
                if (
                    abs(owed) <= _MOST_BORROWED
                    and total + change < best[end].get(owed, (np.inf,))[0]
                ):
                    best[end][owed] = (total + change, (*parts, knots))
    total, parts = best[-1][0]
    return np.concatenate(parts)[:-1], -total
