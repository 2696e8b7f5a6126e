"""A term's rows gathered at their distinct places, so that its basis is evaluated once at each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.subjects import renumbered

#: Trend and noise can be told apart only if the rows hold so many stretches of noise.
STRETCHES = 10


@dataclass(frozen=True, eq=False)
class Sites:
    """Each row's site; and each site's coordinates and level. They are in order, by level."""

    codes: Ints
    points: Floats
    levels: Ints

    @classmethod
    def of(cls, x: Floats, levels: Ints | None = None, most: int | None = None) -> "Sites":
        """Beyond `most` distinct values of a margin, neighbours share a site at their mean.

        This is the discretisation of Wood, Li, Shaddick and Augustin (2017, JASA 112, 1199–1210).
        """
        codes = np.zeros(len(x), dtype=np.intp) if levels is None else levels
        for values in x.T:
            edges = np.unique(values)
            if most is not None and len(edges) > most:
                even = np.linspace(edges[0], edges[-1], most // 2, endpoint=False)
                edges = np.union1d(edges[:: 2 * len(edges) // most + 1], even)
            codes = renumbered(codes * len(edges) + np.searchsorted(edges[1:], values, "right"))
        member = np.empty(codes.max() + 1, dtype=np.intp)
        member[codes] = np.arange(len(x))
        # Measured from a member, tied values give back exactly their own.
        shifts = [np.bincount(codes, values - values[member][codes]) for values in x.T]
        points = x[member] + np.transpose(shifts) / np.bincount(codes)[:, None]
        return cls(codes, points, 0 * member if levels is None else levels[member])

    def __len__(self) -> int:
        return len(self.points)

    @property
    def is_tied(self) -> bool:
        """Whether more rows share a site than chance and rounding would bring about."""
        return len(self) < 0.75 * len(self.codes)

    @cached_property
    def counts(self) -> Floats:
        """The rows at each site."""
        return np.bincount(self.codes).astype(float)

    @cached_property
    def gaps(self) -> Floats:
        """From each of a curve's sites to the next; infinite where a new level starts."""
        return np.where(np.diff(self.levels), np.inf, np.diff(self.points[:, 0]))

    @cached_property
    def spans(self) -> tuple[float, float]:
        """A curve's usual gap, and the usual length of a stretch. A thin tail sways neither."""
        x = np.unique(self.points)
        count = max(len(x) // STRETCHES, 1)
        gap = float(np.median(x[count:] - x[:-count])) / count
        return gap * len(x) * (self.levels[-1] + 1) / len(self), gap * len(x) / STRETCHES
