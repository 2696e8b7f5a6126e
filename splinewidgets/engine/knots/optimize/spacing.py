"""Where knots may stand, so that the data between them can support them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats, Ints, runs

# Rounding must not leave an interval empty when both of its knots sit on samples.
_APART = 1 + 1e-6


@dataclass(frozen=True)
class Spacing:
    """Measures distance in data rather than in x: neighbours are at least one rank apart.

    `ranks` rises along the sites `x` by one for each stretch with enough data. Movable knots stay
    `inset` ranks inside the ends. `fixed` holds the protected knots, which stand anywhere.
    """

    x: Floats
    ranks: Floats
    inset: float
    fixed: Floats

    def rank(self, places: Floats) -> Floats:
        return np.interp(places, self.x, self.ranks)

    def place(self, ranks: Floats) -> Floats:
        return np.interp(ranks, self.ranks, self.x)

    def movable(self, knots: Floats) -> Bools:
        return ~(knots[:, None] == self.fixed).any(axis=1)

    def _openings(self, knots: Floats) -> tuple[Floats, Floats]:
        """The lowest and the highest rank for another knot in each interval between `knots`."""
        ranks, lowest, highest = self.rank(knots), self.inset, self.ranks[-1] - self.inset
        low = np.maximum(np.append(lowest, ranks + _APART), lowest)
        return low, np.minimum(np.append(ranks - _APART, highest), highest)

    @cached_property
    def _compartments(self) -> tuple[Floats, Floats, Ints]:
        low, high = self._openings(self.fixed)
        return low, high, np.maximum(np.floor((high - low) / _APART).astype(np.intp) + 1, 0)

    @property
    def capacity(self) -> int:
        """The most knots that fit, protected ones included."""
        return int(self._compartments[2].sum()) + len(self.fixed)

    def spread(self, knots: Floats) -> Floats:
        """Nearby knots that keep their distance. Those that fit nowhere near are left out."""
        free = np.sort(knots[self.movable(knots)])
        groups = np.split(self.rank(free), np.searchsorted(free, self.fixed))
        parts = [self.fixed]
        for ranks, low, high, room in zip(groups, *self._compartments, strict=True):
            if len(ranks) > room:
                ranks = ranks[np.linspace(0, len(ranks) - 1, room).astype(np.intp)]
            steps = _APART * np.arange(len(ranks))
            level = ranks - steps
            level = (np.maximum.accumulate(level) + np.minimum.accumulate(level[::-1])[::-1]) / 2
            level = np.clip(level, low, high - _APART * (len(ranks) - 1))
            parts.append(self.place(level + steps))
        return np.sort(np.concatenate(parts))

    def even(self, count: int) -> Floats:
        """`count` knots within the capacity, the movable ones spread evenly over the data."""
        low, high, room = self._compartments
        free = count - len(self.fixed)
        shares = np.diff(np.cumsum(room) * free // max(room.sum(), 1), prepend=0)
        ranks = [
            np.linspace(start - _APART, end + _APART, share + 2)[1:-1]
            for start, end, share in zip(low, high, shares, strict=True)
        ]
        return np.sort(np.append(self.fixed, self.place(np.concatenate(ranks))))

    def vacancies(self, knots: Floats, per_interval: int) -> Floats:
        """Places for one more knot: some in every interval with room, more in the long ones."""
        low, high = self._openings(knots)
        room = np.maximum(high - low, 0)
        counts = per_interval * (1 + len(room) * room / self.ranks[-1]) / 2
        counts = np.where(high >= low, np.minimum(np.ceil(counts), 1 + 2 * room), 0).astype(np.intp)
        interval, within = runs(counts)
        return self.place(low[interval] + room[interval] * (within + 0.5) / counts[interval])

    def limits(self, knots: Floats) -> tuple[Floats, Floats]:
        """The limits on small moves of the knots: `matrix @ moves >= -slack`, by interval."""
        ranks = self.rank(knots)
        ends = np.concatenate(
            [[self.inset - _APART], ranks, [self.ranks[-1] - self.inset + _APART]]
        )
        middle, spare = (ends[1:] + ends[:-1]) / 2, np.maximum(np.diff(ends) - _APART, 0)
        slack = self.place(middle + spare / 2) - self.place(middle - spare / 2)
        matrix = np.diff(np.eye(len(knots) + 2)[:, 1:-1], axis=0)
        # Knots that nearly touch must move in step by rank, which on uneven data is not by x.
        pace = (self.place(ranks + 1e-3) - self.place(ranks - 1e-3)) / 2e-3
        tight = spare < 0.5
        matrix[tight] /= np.maximum(pace, 1e-15)
        slack[tight] = spare[tight]
        return matrix, slack
