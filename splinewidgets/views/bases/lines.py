"""Many functions as few lines: each is sampled once, and drawn on its support only."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats, Ints, runs
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.inputs.limits import within_limit
from splinewidgets.scenes.palette import SERIES, Role
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Lines, Rules, Spans

MAX_DRAWN_FUNCTIONS = 1_000
_MAX_KNOT_RULES = 40
# How far a row reaches below and above its number. Splinets dip less than they rise.
_BELOW, ABOVE = 0.4, 0.6


@dataclass(frozen=True, eq=False)
class Sampled:
    """`count` functions at some of the points `x`, listed by function and then from the left.

    Entry i is the value of `functions[i]` at `x[points[i]]`.
    """

    x: Floats
    count: int
    functions: Ints
    points: Ints
    values: Floats
    # The entries that are needed to draw the functions, if not all.
    needed: Bools | slice = field(default_factory=lambda: slice(None))

    @classmethod
    def of(cls, x: Floats, table: Floats) -> Self:
        """All but the NaN of a table with a row per function."""
        functions, points = np.nonzero(~np.isnan(table))
        return cls(x, len(table), functions, points, table[functions, points])

    def row(self, function: int) -> Floats:
        """One function at all of `x`, with NaN off its support."""
        own, row = self.functions == function, np.full(len(self.x), np.nan)
        row[self.points[own]] = self.values[own]
        return row

    def times(self, factors: Floats) -> Self:
        """Each function multiplied by its own factor."""
        return replace(self, values=self.values * factors[self.functions])

    def lines(self, chosen: Bools | None = None, /, **look: Any) -> Lines:
        """The chosen functions, joined with gaps into one line per colour."""
        drawn = np.arange(len(self.values))[self.needed]
        drawn = drawn if chosen is None else drawn[chosen[self.functions[drawn]]]
        colours = self.functions[drawn] % (1 if "role" in look else len(SERIES))
        order = np.argsort(colours.astype(np.uint8), kind="stable")
        drawn, colours = drawn[order], colours[order]
        # The last entry of a piece takes two places, of which the second stays a gap.
        room = 2 - self._joined[drawn]
        lengths = np.bincount(colours, room, minlength=1).astype(np.intp)
        places = np.cumsum(room) - room - (np.cumsum(lengths) - lengths)[colours]
        x, y = np.full((2, len(lengths), max(lengths.max(), 2)), np.nan)
        x[colours, places], y[colours, places] = self.x[self.points[drawn]], self.values[drawn]
        width = float(np.interp(self.count, [12, 150], [2.0, 1.0]))
        return replace(Lines(x, y, role=range(len(lengths)), width=width), **look)

    def in_rows(self, rows: Ints, *, above: float = _BELOW, alike: bool = False) -> Self:
        """Each function about its row's number, scaled to fill the row; all by one if `alike`."""
        reach = np.full(self.count, 1e-300)
        np.maximum.at(reach, self.functions, np.maximum(self.values / above, -self.values / _BELOW))
        heights = 0.95 * self.values / (reach.max() if alike else reach[self.functions])
        # A tail too flat to see needs only its ends.
        flat = np.abs(heights) < 2e-3
        flat_step = self._joined[:-1] & flat[:-1] & flat[1:]
        needed = np.ones(len(flat), dtype=bool)
        needed[1:-1] = ~(flat_step[:-1] & flat_step[1:])
        return replace(self, values=heights + rows[self.functions], needed=needed)

    def distances(self, x: float, y: float) -> Floats:
        """How far each function passes above or below a point; infinite off its support."""
        here, distances = self.points == np.abs(self.x - x).argmin(), np.full(self.count, np.inf)
        distances[self.functions[here]] = np.abs(self.values[here] - y)
        return distances

    @property
    def _joined(self) -> Bools:
        """Whether each entry's line goes on to the next entry."""
        cells = self.functions * (len(self.x) + 1) + self.points
        return np.append(cells[1:] - cells[:-1] == 1, False)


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
    interval, steps = runs(counts)
    x = starts[interval] + steps / (counts - 1)[interval] * (stops - starts)[interval]
    return np.minimum(x, stops[interval])


def value_grid(basis: BSplineBasis) -> Floats:
    """The `grid` for values alone, which need both sides only of a knot where they jump."""
    knots, repeats = np.unique(basis.knot_values, return_counts=True)
    x = grid(basis)
    return np.delete(x, np.searchsorted(x, knots[repeats <= basis.degree]) - 1)


def on_supports(basis: Basis, x: Floats, table: Floats, supports: Floats) -> Sampled:
    """Each row of `table` on its support, with the points where it drops to zero."""
    (starts, ends), (low, high) = supports.T, basis.bounds
    first = np.searchsorted(x, np.nextafter(starts, -np.inf))
    stop = np.searchsorted(x, ends, side="right")
    # A support that wraps round has a piece from the left end too. The period rounds its end.
    wrapped_end = ends - (high - low) + 4 * np.spacing(abs(low) + abs(high))
    wrapped = np.minimum(np.searchsorted(x, wrapped_end, side="right"), first) * (ends > high)
    functions, steps = runs(wrapped + stop - first)
    points = np.where(steps < wrapped[functions], steps, steps + (first - wrapped)[functions])
    return Sampled(x, len(table), functions, points, table[functions, points])


def sample(basis: Basis, derivative: int = 0) -> Sampled:
    """Every function of a basis, or a derivative of each."""
    check_drawable(basis)
    x = grid(basis)
    values = basis.design(x, derivative).T.toarray()
    if isinstance(basis, BSplineBasis):
        return on_supports(basis, x, values, basis.supports())
    return Sampled.of(x, values)


def row_scale(label: str, names: list[str]) -> Scale:
    """The upright scale for `Sampled.in_rows`, with a name for each row from the bottom."""
    return Scale(label, -_BELOW, len(names) - 1 + ABOVE, names=tuple(enumerate(names)))


def domain_scale(basis: Basis) -> Scale:
    """The scale along a basis's domain."""
    return Scale.along(basis.axis, basis.bounds)


def knot_rules(basis: BSplineBasis) -> Rules:
    """A faint line at each knot, or a tick if so many lines would hide the functions."""
    knots = basis.breakpoints[1:-1]
    if len(knots) > _MAX_KNOT_RULES:
        return Rules(knots, dash="solid", length=0.03)
    return Rules(knots, dash="dotted", opacity=0.7)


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
