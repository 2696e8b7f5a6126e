"""The way from one set of knots to another, paced for the eye."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from splinewidgets.engine.knots.models.base import Knots, Knotted, as_knots

_FRAME_SECONDS = 0.04
_LONGEST_GLIDE_SECONDS = 0.8
_DOMAINS_PER_SECOND = 0.25


def glide(start: Knotted[Any], end: Knotted[Any], fixed: Knots) -> Iterator[Knots]:
    """Knots between those of two models. `fixed` knots stay put.

    The clock sets the positions, so slow refits get fewer frames, not a longer wait.
    """
    legs, farthest = [], 0.0
    for old, new, kept in zip(start.margins, end.margins, fixed, strict=True):
        stays, _, places = np.intersect1d(kept, new.knot_values, return_indices=True)
        first = np.delete(old.knot_values, np.searchsorted(old.knot_values, stays))
        shift = np.delete(new.knot_values, places) - first
        legs.append((stays, first, shift))
        farthest = max(farthest, np.abs(shift).max(initial=0.0) / np.ptp(new.bounds))
    seconds = min(farthest / _DOMAINS_PER_SECOND, _LONGEST_GLIDE_SECONDS)
    began = time.monotonic()
    while (elapsed := time.monotonic() - began + _FRAME_SECONDS) < seconds:
        share = np.sin(np.pi / 2 * elapsed / seconds)
        yield as_knots(np.append(stays, first + share * shift) for stays, first, shift in legs)
        time.sleep(_FRAME_SECONDS)
