"""Many functions as few lines: each is sampled once, and drawn on its support only."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.inputs.limits import within_limit
from splinewidgets.views.palette import SERIES, Role
from splinewidgets.views.scale import Scale
from splinewidgets.views.scene import Lines, Rules, Spans

MAX_DRAWN_FUNCTIONS = 1_000
_MAX_KNOT_RULES = 40
# How far a row reaches below and above its number. Splinets dip less than they rise.
_BELOW, ABOVE = 0.4, 0.6


@dataclass(frozen=True, eq=False)
class Sampled:
    """A row of `values` per function at the points `x`, with NaN off its support."""

    x: Floats
    values: Floats
    # The points that are needed to draw each function, if not all.
    needed: Bools | bool = True

    def lines(self, chosen: Any = slice(None), **look: Any) -> Lines:
        """The chosen functions, joined with gaps into one line per colour."""
        present = ~np.isnan(self.values)
        # The first point off a support is the gap before the next function.
        drawn = (present & self.needed) | (~present & np.roll(present, 1, axis=1))
        drawn = np.pad(drawn, ((0, 0), (0, 1)), constant_values=True)
        functions, points = np.nonzero(drawn[chosen])
        functions = np.arange(len(drawn))[chosen][functions]
        x = np.append(self.x, np.nan)[points]
        y = np.where(np.isnan(x), np.nan, self.values[functions, points % len(self.x)])
        colours = functions % (1 if "role" in look else len(SERIES))
        counts = np.bincount(colours, minlength=1)
        packed = np.full((2, len(counts), max(counts.max(), 2)), np.nan)
        for colour, count in enumerate(counts):
            packed[:, colour, :count] = x[colours == colour], y[colours == colour]
        width = float(np.interp(len(drawn), [12, 150], [2.0, 1.0]))
        return replace(Lines(*packed, role=range(len(counts)), width=width), **look)

    def in_rows(self, rows: Ints, *, above: float = _BELOW, alike: bool = False) -> Self:
        """Each function about its row's number, scaled to fill the row; all by one if `alike`."""
        highest, lowest = np.fmax.reduce(self.values, axis=1), np.fmin.reduce(self.values, axis=1)
        reach = np.fmax(np.fmax(highest / above, -lowest / _BELOW), 1e-300)[:, None]
        heights = 0.95 * self.values / (reach.max() if alike else reach)
        # A tail too flat to see needs only its ends.
        flat = np.pad(np.abs(heights) < 1e-3, ((0, 0), (1, 1)))
        needed = ~(flat[:, :-2] & flat[:, 1:-1] & flat[:, 2:])
        return replace(self, values=heights + rows[:, None], needed=needed)

    def distances(self, x: float, y: float) -> Floats:
        """How far each function passes above or below a point; infinite off its support."""
        heights = self.values[:, np.abs(self.x - x).argmin()]
        return np.where(np.isnan(heights), np.inf, np.abs(heights - y))


def check_drawable(basis: Basis) -> None:
    """Refuse a basis with more functions than a picture has pixels across."""
    within_limit(basis.n_basis, MAX_DRAWN_FUNCTIONS, "functions in a picture", "use fewer")


def grid(basis: Basis, points: int = 300) -> Floats:
    """Points that draw a basis smoothly, with both sides of every knot so that jumps are sharp."""
    if not isinstance(basis, BSplineBasis):
        return np.linspace(*basis.bounds, max(points, 6 * basis.n_basis))
    starts, stops = basis.breakpoints[:-1], np.nextafter(basis.breakpoints[1:], -np.inf)
    shares = (stops - starts) / (basis.bounds[1] - basis.bounds[0])
    counts = np.maximum(shares * points, np.clip(2 * points / len(starts), 3, 8)).astype(np.intp)
    interval = np.repeat(np.arange(len(starts)), counts)
    steps = np.arange(len(interval)) - (np.cumsum(counts) - counts)[interval]
    x = starts[interval] + steps / (counts - 1)[interval] * (stops - starts)[interval]
    return np.minimum(x, stops[interval])


def on_supports(basis: Basis, x: Floats, values: Floats, supports: Floats) -> Sampled:
    """Blank each row of `values` off its support, but for the points where it drops to zero."""
    starts, ends = supports.T[:, :, None]
    inside = (x >= starts) & (x < ends)
    if basis.periodic:
        inside |= x - basis.bounds[0] < ends - basis.bounds[1]
    padded = np.pad(inside, ((0, 0), (1, 1)))
    return Sampled(x, np.where(inside | padded[:, :-2] | padded[:, 2:], values, np.nan))


def sample(basis: Basis, derivative: int = 0) -> Sampled:
    """Every function of a basis, or a derivative of each."""
    check_drawable(basis)
    x = grid(basis)
    values = basis.design(x, derivative).T.toarray()
    if isinstance(basis, BSplineBasis):
        return on_supports(basis, x, values, basis.supports())
    return Sampled(x, values)


def row_scale(label: str, names: list[str]) -> Scale:
    """The upright scale for `Sampled.in_rows`, with a name for each row from the bottom."""
    return Scale(label, -_BELOW, len(names) - 1 + ABOVE, names=tuple(enumerate(names)))


def domain_scale(basis: Basis) -> Scale:
    """The scale along a basis's domain."""
    return Scale.along(basis.axis, basis.bounds)


def knot_rules(basis: BSplineBasis) -> Rules:
    """A faint line at each knot, unless there are so many that they would hide the functions."""
    knots = basis.breakpoints[1:-1]
    return Rules(knots if len(knots) <= _MAX_KNOT_RULES else [], dash="dotted", opacity=0.7)


def support_pieces(basis: Basis, support: Floats) -> Floats:
    """A support's starts, then its stops: two of each if it wraps round the ends."""
    (start, end), (low, high) = support, basis.bounds
    if end <= high:
        return np.array([[start], [end]])
    return np.array([[start, low], [high, min(low + end - high, start)]])


def support_spans(basis: Basis, support: Floats, role: Role) -> Spans:
    """Shading over one function's support."""
    return Spans(*support_pieces(basis, support), role=role, opacity=0.12)


def support_text(basis: Basis, support: Floats) -> str:
    """A support in words."""
    starts, stops = support_pieces(basis, support)
    pieces = zip(map(basis.axis.format, starts), map(basis.axis.format, stops), strict=True)
    return " and ".join(f"{start} to {stop}" for start, stop in pieces)
