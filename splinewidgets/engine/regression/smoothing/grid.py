"""The places where a smooth's knots may lie."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.subjects import spread_rows

MOST_CELLS = 320
# So much of the grid is spread evenly, and the rest follows the rows.
_EVEN_SHARE = 0.3
# The narrowest first cell as a share of the middle half of x, and the narrowest of all.
_FIRST_GAP = 1 / 300
_LEAST_GAP = 1e-6
# Values within this share of the range tell a curve no more than one of them would.
_TIED = 1e-5


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells between `breaks`, which include the ends of `outline`'s domain.

    `shares` rises from 0 to 1 along the breaks: mostly with the rank of x, and partly with x.
    """

    outline: BSplineBasis
    breaks: Floats
    shares: Floats
    _derivatives: dict[int, tuple[Floats, Floats]] = field(default_factory=dict, init=False)

    @classmethod
    def on(cls, outline: BSplineBasis, x: Floats, count: int) -> "Grid":
        """About `count` cells for sorted x. Values that are all but tied count as one."""
        low, high = outline.bounds
        values, first, ties = np.unique(x[:: len(x) // 5000 + 1], True, return_counts=True)
        points = np.union1d(values, outline.bounds)
        ranks = np.interp(points, values, first + ties / 2)
        shares = _EVEN_SHARE * (points - low) / (high - low)
        shares += (1 - _EVEN_SHARE) * (ranks - ranks[0]) / (np.ptp(ranks) or 1.0)
        shares /= shares[-1]
        sites = np.interp(np.arange(1, count) / count, shares, points)
        gap = _FIRST_GAP * float(x[3 * len(x) // 4] - x[len(x) // 4])
        breaks = _joined(outline, np.array(outline.bounds), sites, gap)
        return cls(outline, breaks, np.interp(breaks, points, shares))

    def __len__(self) -> int:
        return len(self.breaks) - 1

    def split(self, cells: Bools, x: Floats, room: int) -> "Grid":
        """With at most `room` of some cells halved between two of sorted x; itself if none is."""
        edges = np.searchsorted(x, self.breaks)
        after = ((edges[:-1] + edges[1:]) // 2)[cells & (np.diff(edges) > 1)]
        sites, room = (x[after - 1] + x[after]) / 2, max(min(room, MOST_CELLS - len(self)), 0)
        breaks = _joined(self.outline, self.breaks, sites[spread_rows(len(sites), room)], 0.0)
        if len(breaks) == len(self.breaks):
            return self
        return replace(self, breaks=breaks, shares=np.interp(breaks, self.breaks, self.shares))

    @cached_property
    def basis(self) -> BSplineBasis:
        """The splines with a knot at each inner break."""
        is_enough = len(self) > self.outline.min_knots
        return self.outline.with_knots(self.breaks[1:-1]) if is_enough else self.outline

    def derivative(self, order: int) -> tuple[Floats, Floats]:
        """Some points, and rows whose squares sum to about ∫ (f's derivative)² on a unit domain."""
        basis = self.basis
        if order not in self._derivatives:
            lower = BSplineBasis(
                basis.knot_values, degree=basis.degree - order, domain=basis.bounds
            )
            points, length = lower.greville_values, np.ptp(basis.bounds)
            widths = np.ptp(lower.supports(), axis=1) / (lower.degree + 1) / length
            rows = basis.design(points, order).toarray() * length**order
            # Natural and zero ends hold some derivatives at 0 by themselves.
            kept = np.abs(rows).max(axis=1) * widths**order > 1e-9
            self._derivatives[order] = points[kept], (rows * np.sqrt(widths)[:, None])[kept]
        return self._derivatives[order]

    def crowding(self, points: Floats) -> tuple[Floats, Floats]:
        """At some points: the `shares`, and the centred logarithm of the rows' spacing."""
        spacing = np.log(np.diff(self.breaks) / np.diff(self.shares))
        middles = (self.breaks[1:] + self.breaks[:-1]) / 2
        spacing = np.interp(points, middles, spacing - np.diff(self.shares) @ spacing)
        return np.interp(points, self.breaks, self.shares), spacing


def count_apart(x: Floats) -> int:
    """How many values sorted x has, if those that are all but tied count as one."""
    cells = np.round((x - x[0]) / (_TIED * np.ptp(x) or 1.0))
    return int(np.count_nonzero(np.diff(cells))) + 1


def outline_of(margin: BSplineBasis, observed: tuple[float, float]) -> BSplineBasis:
    """The smallest cubic basis with a margin's ends, for x in the `observed` range."""
    # Natural ends are knots like any other, and may be dragged.
    bounds = observed if margin.boundary == "natural" else margin.bounds
    knots = even_knots(bounds, 3 * (margin.boundary == "zero"))
    return BSplineBasis(knots, domain=bounds, boundary=margin.boundary, axis=margin.axis)


def _joined(outline: BSplineBasis, breaks: Floats, sites: Floats, gap: float) -> Floats:
    """The breaks, with those of the sorted sites that keep their distance."""
    gap = max(gap, _LEAST_GAP * float(np.ptp(breaks)))
    sites = outline.axis.snap(sites)
    after = np.searchsorted(breaks, sites).clip(1, len(breaks) - 1)
    kept = [-np.inf]
    for site in sites[np.minimum(sites - breaks[after - 1], breaks[after] - sites) >= gap]:
        if site - kept[-1] >= gap:
            kept.append(site)
    return np.union1d(breaks, kept[1:])
