"""The places where a smooth's knots may lie, and the cubic pieces between them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.interpolate import BPoly

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.bases.recurrence import gauss_legendre

MOST_CELLS = 320
# So much of the grid is spread evenly, and the rest follows the rows.
_EVEN_SHARE = 0.3
# The narrowest first cell as a share of the middle half of x, and the narrowest of all.
_FIRST_GAP = 1 / 300
_LEAST_GAP = 1e-6
# Values within this share of the range tell a curve no more than one of them would.
_TIED = 1e-5
_NODES, _NODE_WEIGHTS = (gauss_legendre(4)[0] + 1) / 2, gauss_legendre(4)[1] / 2
_AT_NODES = BPoly(np.eye(4)[:, None, :], [0, 1])(_NODES)
_FROM_NODES = np.linalg.inv(_AT_NODES).astype(float)


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells between `breaks`, which include the ends of `outline`'s domain.

    `shares` rises from 0 to 1 along the breaks: it is the prior distribution of a knot.
    Functions are held on `pieces`, whose cubics need not join, so that steps and kinks fit too.
    """

    outline: BSplineBasis
    breaks: Floats
    shares: Floats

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

    def split(self, cells: Bools, x: Floats, parts: int) -> "Grid":
        """The grid with some cells cut midway between their rows; itself if none can be."""
        edges = np.searchsorted(x, self.breaks)
        steps = np.linspace(0, 1, parts + 1)[1:-1]
        rows = (edges[:-1, None] + steps * np.diff(edges)[:, None])[cells].astype(int)
        after = np.unique(np.searchsorted(x, x[rows.clip(max=len(x) - 1)], side="right"))
        after = after[after < len(x)]
        sites = (x[after - 1] + x[after]) / 2
        # A gap between two rows that already holds a break gains nothing from another.
        is_new = np.searchsorted(self.breaks, x[after - 1], "right") == np.searchsorted(
            self.breaks, x[after]
        )
        sites, room = sites[is_new], MOST_CELLS - len(self)
        if len(sites) > room:
            sites = sites[np.linspace(0, len(sites) - 1, room).astype(int)]
        breaks = _joined(self.outline, self.breaks, sites, 0.0)
        if len(breaks) == len(self.breaks):
            return self
        return replace(self, breaks=breaks, shares=np.interp(breaks, self.breaks, self.shares))

    @cached_property
    def unit(self) -> Floats:
        """The breaks on a scale from 0 to 1, which keeps the digits of x far from zero."""
        return (self.breaks - self.breaks[0]) / np.ptp(self.breaks)

    @cached_property
    def nodes(self) -> Floats:
        """Four points in each cell, on the `unit` scale. Values there settle a function."""
        return (self.unit[:-1, None] + np.diff(self.unit)[:, None] * _NODES).ravel()

    @cached_property
    def node_weights(self) -> Floats:
        """Weights with which a sum over the nodes integrates the square of a function."""
        return np.outer(np.diff(self.unit), _NODE_WEIGHTS).ravel()

    @cached_property
    def pieces(self) -> BSplineBasis:
        """Four functions for each cell."""
        knots = self.breaks[1:-1].repeat(4)
        return BSplineBasis(knots, domain=self.outline.bounds, axis=self.outline.axis)

    def basis(self, repeats: Ints | int = 1) -> BSplineBasis:
        """The cubic splines with a knot, or several, at each inner break."""
        knots, outline = self.breaks[1:-1].repeat(repeats), self.outline
        return BSplineBasis(
            knots, domain=outline.bounds, boundary=outline.boundary, axis=outline.axis
        )

    def unit_basis(self, repeats: Ints | int = 1) -> BSplineBasis:
        """The same as `basis`, on the `unit` scale."""
        knots = self.unit[1:-1].repeat(repeats)
        return BSplineBasis(knots, domain=(0, 1), boundary=self.outline.boundary)

    def through(self, values: Floats) -> Floats:
        """The coefficients on `pieces` of functions with these values, a row per node."""
        return _by_cell(_FROM_NODES, values)

    def at_nodes(self, coef: Floats) -> Floats:
        """The reverse of `through`."""
        return _by_cell(_AT_NODES, coef)

    def carried(self, coef: Floats, finer: "Grid") -> Floats:
        """A function's coefficients on a grid that was split from this one."""
        return finer.through(BPoly(coef.reshape(-1, 4).T, self.unit)(finer.nodes))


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


def _by_cell(matrix: Floats, rows: Floats) -> Floats:
    return (matrix @ rows.reshape(len(rows) // 4, 4, -1)).reshape(rows.shape)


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
