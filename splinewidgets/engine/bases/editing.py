"""Changes made to a spline by hand, each of which keeps as much of its shape as it can."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.recurrence import gauss_legendre
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.tensor import along, join_margins


def on_bsplines(spline: Spline) -> Spline:
    """The same function with B-splines for its basis, so that it has control points."""
    if all(isinstance(margin, BSplineBasis) for margin in spline.basis.margins):
        return spline
    return Spline(*spline.basis.to_bsplines(spline.coef))


def bspline_margins(spline: Spline) -> tuple[BSplineBasis, ...]:
    """The margins of a spline that is known to be on B-splines."""
    return tuple(margin for margin in spline.basis.margins if isinstance(margin, BSplineBasis))


def with_margin(spline: Spline, place: int, margin: BSplineBasis) -> Spline:
    """Carry a spline over to other B-splines on one margin.

    When knots only move, the coefficients stay. Otherwise the result is the nearest function in
    the new span, which is the same function if knots were only added.
    """
    margins = list(bspline_margins(spline))
    old, margins[place] = margins[place], margin
    if (old.degree, old.boundary, old.n_basis) == (margin.degree, margin.boundary, margin.n_basis):
        return Spline(join_margins(margins), spline.coef)
    return Spline(join_margins(margins), along(_projection(old, margin), spline.coef, place))


def knots_beyond(knots: Iterable[float], others: Iterable[float]) -> tuple[float, ...]:
    """The `knots` that are not among `others`, counting repeats.

    >>> knots_beyond([1, 2, 2, 3], [2, 3, 4])
    (1, 2)
    """
    return tuple(sorted((Counter(knots) - Counter(others)).elements()))


def without_knots(spline: Spline, place: int, knots: Iterable[float]) -> Spline:
    """The nearest spline that lacks these knots on one margin."""
    margin = bspline_margins(spline)[place]
    return with_margin(spline, place, margin.with_knots(knots_beyond(margin.knot_values, knots)))


def coarsened(spline: Spline, place: int, knot: int) -> tuple[Spline, Spline]:
    """The spline without the knot at a position, and that with the knot restored."""
    at = bspline_margins(spline)[place].knots[knot]
    coarse = spline.remove_knot(at, place)
    return coarse, coarse.insert_knot(at, place)


def _projection(old: BSplineBasis, new: BSplineBasis) -> Floats:
    """The map from old coefficients to those of the nearest new spline in ∫ (f − g)²."""
    breakpoints = np.union1d(old.breakpoints, new.breakpoints)
    nodes, weights = gauss_legendre(max(old.degree, new.degree) + 1)
    half_widths = np.diff(breakpoints)[:, None] / 2
    offsets = half_widths * (nodes + 1)
    old_values, old_columns = old.pieces(breakpoints[:-1], offsets)
    new_values, new_columns = new.pieces(breakpoints[:-1], offsets)
    products = np.einsum("ip,ipa,ipb->iab", half_widths * weights, new_values, old_values)
    overlaps = np.zeros((new.n_basis, old.n_basis))
    np.add.at(overlaps, (new_columns[:, :, None], old_columns[:, None, :]), products)
    gram = new.gram()
    scale = np.diag(gram)[:, None] ** -0.5
    return scale * np.linalg.solve(scale * gram * scale.T, scale * overlaps)


def section(spline: Spline, held: Mapping[int, float]) -> Spline:
    """The spline with some margins held at numbers; itself if none is."""
    if not held:
        return spline
    return spline.slice({place: spline.axes[place].to_user(at) for place, at in held.items()})


def with_control_point(
    spline: Spline, held: Mapping[int, float], index: int, height: float
) -> Spline:
    """Put a control point of a section at `height`, by the least change to the whole net.

    `index` counts through the section's coefficients in C order.
    """
    current = section(spline, held).coef
    change = np.zeros(current.shape)
    change.flat[index] = 1.0
    for place in sorted(held):
        weights = spline.basis.margins[place].design(np.array([held[place]])).toarray()[0]
        if not weights.any():
            raise ValueError("With zero ends, every spline is zero on this slice; move it inwards")
        change = np.moveaxis(np.multiply.outer(weights / (weights @ weights), change), 0, place)
    # In this order, a curve's control point lands on `height` exactly.
    return Spline(spline.basis, spline.coef - current.flat[index] * change + height * change)
