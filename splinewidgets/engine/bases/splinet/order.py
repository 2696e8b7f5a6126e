"""The order in which each method finishes its functions, which is all that tells them apart."""

from typing import Literal

import numpy as np

from splinewidgets.engine.arrays import Ints
from splinewidgets.engine.bases.bspline import BSplineBasis

Method = Literal["dyadic", "gram_schmidt", "two_sided"]
METHODS: tuple[Method, ...] = ("dyadic", "gram_schmidt", "two_sided")


def finishing_order(bsplines: BSplineBasis, method: Method) -> tuple[Ints, Ints]:
    """Each function's level, from 1, and a rank that also orders the pairs within a tuplet."""
    size, degree, inside = bsplines.n_basis, bsplines.degree, n_unwrapped(bsplines)
    levels, turns = np.ones(size, dtype=np.intp), np.zeros(size, dtype=np.intp)
    if degree > 0 and method == "gram_schmidt":
        levels += np.arange(size)
    elif degree > 0:
        if method == "two_sided":
            levels[:inside] += outside_in(inside)
        else:
            tuplet, member = np.divmod(np.arange(inside) + dyadic_net(inside, degree)[1], degree)
            levels[:inside] += np.bitwise_count(tuplet & ~(tuplet + 1))  # trailing ones
            turns[:inside] = outside_in(degree)[member]
        levels[inside:] += levels[:inside].max(initial=0)
        turns[inside:] = outside_in(size - inside)
    return levels, levels * (degree + 1) + turns


def n_unwrapped(bsplines: BSplineBasis) -> int:
    """The number of functions that do not cross the ends."""
    return max(bsplines.n_basis - bsplines.degree, 0) if bsplines.periodic else bsplines.n_basis


def dyadic_net(size: int, degree: int) -> tuple[int, int]:
    """The levels of the least full net with room for `size`, and its empty slots on the left."""
    n_levels = max(-(-size // degree), 1).bit_length()
    return n_levels, ((2**n_levels - 1) * degree - size) // 2


def outside_in(size: int) -> Ints:
    """How far each of so many places is from the nearer end."""
    return np.minimum(np.arange(size), np.arange(size)[::-1])
