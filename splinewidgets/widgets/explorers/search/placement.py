"""Degrees and knots as plain values, and the way from one placement to another."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from splinewidgets.engine.bases.bspline import even_knots

#: Numbers for each margin.
Knots = tuple[tuple[float, ...], ...]

_FRAME_SECONDS = 0.04
_LONGEST_GLIDE_SECONDS = 0.8
_DOMAINS_PER_SECOND = 0.25


class Placement(NamedTuple):
    """What tells one spline model of the same data from another."""

    degrees: tuple[int, ...]
    knots: Knots

    @classmethod
    def of(cls, model: Any) -> Self:
        """The placement of a fit or a projection."""
        margins = model.basis.margins
        return cls(
            tuple(margin.degree for margin in margins),
            tuple(tuple(margin.knot_values.tolist()) for margin in margins),
        )

    @property
    def size(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The degrees and the knot counts."""
        return self.degrees, tuple(map(len, self.knots))


def as_knots(lists: Any) -> Knots:
    """Numbers for each margin, as sorted tuples."""
    return tuple(tuple(np.sort(np.asarray(each, dtype=float).ravel()).tolist()) for each in lists)


def in_user_units(model: Any, knots: Knots) -> list[Any]:
    """Numbers for each margin of a model, as its functions take them from users."""
    pairs = zip(model.basis.margins, knots, strict=True)
    return [margin.axis.to_user(numbers) for margin, numbers in pairs]


def equally_spaced(model: Any) -> Placement:
    """As many knots as the model has, at equal steps along each margin."""
    knots = [
        margin.axis.snap(even_knots(margin.bounds, len(margin.knot_values)))
        for margin in model.basis.margins
    ]
    return Placement.of(model)._replace(knots=as_knots(knots))


def glide(start: Any, end: Any, fixed: Knots) -> Iterator[Placement]:
    """Placements between those of two models, paced for the eye. `fixed` knots stay put.

    The clock sets the positions, so slow refits get fewer frames, not a longer wait.
    """
    legs, farthest = [], 0.0
    for old, new, kept in zip(start.basis.margins, end.basis.margins, fixed, strict=True):
        stays, _, places = np.intersect1d(kept, new.knot_values, return_indices=True)
        first = np.delete(old.knot_values, np.searchsorted(old.knot_values, stays))
        shift = np.delete(new.knot_values, places) - first
        legs.append((stays, first, shift))
        farthest = max(farthest, np.abs(shift).max(initial=0.0) / np.ptp(new.bounds))
    seconds = min(farthest / _DOMAINS_PER_SECOND, _LONGEST_GLIDE_SECONDS)
    began, degrees = time.monotonic(), Placement.of(end).degrees
    while (elapsed := time.monotonic() - began + _FRAME_SECONDS) < seconds:
        share = np.sin(np.pi / 2 * elapsed / seconds)
        knots = (np.append(stays, first + share * shift) for stays, first, shift in legs)
        yield Placement(degrees, as_knots(knots))
        time.sleep(_FRAME_SECONDS)
