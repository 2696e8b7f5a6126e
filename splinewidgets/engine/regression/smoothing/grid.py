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
# The narrowest cell, as a share of the domain.
_LEAST_GAP = 1e-6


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
        """About `count` cells for sorted x."""
        low, high = outline.bounds
        values, first, ties = np.unique(x[:: len(x) // 5000 + 1], True, return_counts=True)
        points = np.union1d(values, outline.bounds)
        ranks = np.interp(points, values, first + ties / 2)
        shares = _EVEN_SHARE * (points - low) / (high - low)
        shares += (1 - _EVEN_SHARE) * (ranks - ranks[0]) / (np.ptp(ranks) or 1.0)
        shares /= shares[-1]
        sites = np.interp(np.arange(1, count) / count, shares, points)
        breaks = _joined(outline, np.array(outline.bounds), sites)
        return cls(outline, breaks, np.interp(breaks, points, shares))

    def __len__(self) -> int:
        return len(self.breaks) - 1

    def split(self, cells: Bools, x: Floats, room: int) -> "Grid":
        """With at most `room` of some cells halved between two of sorted x; itself if none is."""
        edges = np.searchsorted(x, self.breaks)
        after = ((edges[:-1] + edges[1:]) // 2)[cells & (np.diff(edges) > 1)]
        sites, room = (x[after - 1] + x[after]) / 2, min(room, max(MOST_CELLS - len(self), 0))
        breaks = _joined(self.outline, self.breaks, sites[spread_rows(len(sites), room)])
        if len(breaks) == len(self.breaks):
            return self
        return replace(self, breaks=breaks, shares=np.interp(breaks, self.breaks, self.shares))

    def grown(self, factor: float) -> "Grid":
        """With about so many times the functions, spread as before; itself if that adds none."""
        count = len(self) + int((factor - 1) * self.basis.n_basis)
        if count <= len(self) or self.outline.degree < 2:
            return self
        sites = np.interp(np.arange(1, count) / count, self.shares, self.breaks)
        breaks = _joined(self.outline, self.breaks[[0, -1]], sites)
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


def outline_of(margin: BSplineBasis, observed: tuple[float, float]) -> BSplineBasis:
    """The smallest cubic basis with a margin's ends, for x in the `observed` range."""
    # Natural ends are knots like any other, and may be dragged.
    bounds = observed if margin.boundary == "natural" else margin.bounds
    knots = even_knots(bounds, 3 * (margin.boundary == "zero"))
    return BSplineBasis(knots, domain=bounds, boundary=margin.boundary, axis=margin.axis)


def _joined(outline: BSplineBasis, breaks: Floats, sites: Floats) -> Floats:
    """The breaks, with those of the sorted sites that keep their distance."""
    gap = _LEAST_GAP * float(np.ptp(breaks))
    sites = outline.axis.snap(sites)
    after = np.searchsorted(breaks, sites).clip(1, len(breaks) - 1)
    kept = [-np.inf]
    for site in sites[np.minimum(sites - breaks[after - 1], breaks[after] - sites) >= gap]:
        if site - kept[-1] >= gap:
            kept.append(site)
    return np.union1d(breaks, kept[1:])
