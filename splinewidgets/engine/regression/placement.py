"""The basis of a new fit: the user's own, or one placed on the data."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.basis import read_domain
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.bases.ends import ENDS
from splinewidgets.engine.bases.tensor import TensorBasis, join_margins, on_axis
from splinewidgets.engine.inputs.arguments import one_of, shown_column, whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.limits import MAX_DEGREE
from splinewidgets.engine.inputs.points import lists_per_margin, per_margin
from splinewidgets.engine.regression.data.rows import distinct_values
from splinewidgets.engine.regression.model import check_size

PLACEMENTS = ("rows", "distinct", "even", "harrell")
# With the two ends, these are the five knots that R's rms takes by default.
_HARRELL_KNOTS = 3
# This share of the rows on one value is a pile.
_PILE = 0.05


def on_axes(basis: Any, axes: Sequence[Axis]) -> BSplineBasis | TensorBasis:
    """The user's basis with the data's names."""
    if not isinstance(basis, BSplineBasis | TensorBasis):
        advice = "pass its .bsplines" if hasattr(basis, "bsplines") else "for knots, use knots="
        raise TypeError(
            f"basis must be a BSplineBasis or a TensorBasis, not {type(basis).__name__}; {advice}"
        )
    if isinstance(basis, TensorBasis) and basis.bsplines is not basis:
        raise TypeError("A regression needs B-splines on every margin; pass basis.bsplines")
    if len(basis.margins) != len(axes):
        raise ValueError(f"The basis has {len(basis.margins)} margin(s), but x has {len(axes)}")
    return join_margins([on_axis(*pair) for pair in zip(basis.margins, axes, strict=True)])


def place_basis(
    columns: Sequence[Floats],
    axes: Sequence[Axis],
    *,
    n_knots: Any = None,
    knots: Any = None,
    degree: Any = 3,
    domain: Any = None,
    boundary: Any = "free",
    placement: str = "rows",
) -> BSplineBasis | TensorBasis:
    """A basis for the sorted x of each margin. Most options are one for all, or one per margin."""
    count = len(axes)
    if n_knots is not None and knots is not None:
        raise ValueError("Give knots or n_knots, not both")
    degrees = [
        whole_number(d, "degree", most=MAX_DEGREE) for d in per_margin(degree, count, "degree")
    ]
    kinds = [one_of(each, "boundary", ENDS) for each in per_margin(boundary, count, "boundary")]
    if domain is None and "periodic" in kinds:
        raise ValueError("Periodic ends need the period: pass domain=, such as (0, 360)")
    usual = _HARRELL_KNOTS * (one_of(placement, "placement", PLACEMENTS) == "harrell")
    counts = [
        max(ENDS[kind].min_knots(d), usual) if n is None else whole_number(n, "n_knots")
        for n, d, kind in zip(per_margin(n_knots, count, "n_knots"), degrees, kinds, strict=True)
    ]
    check_size(math.prod(n + d + 1 for n, d in zip(counts, degrees, strict=True)), len(columns[0]))
    lists = [None] * count if knots is None else lists_per_margin(knots, count, "knots")
    margins = []
    for x, axis, d, kind, n, ends, given in zip(
        columns, axes, degrees, kinds, counts, _domains(domain, columns, axes), lists, strict=True
    ):
        if given is None and domain is None and (placement, kind) == ("harrell", "natural"):
            outer = _harrell(x, n)[[0, -1]]
            ends = tuple(outer) if outer[0] < outer[1] else ends
        fewest = even_knots(ends, ENDS[kind].min_knots(d))
        outline = BSplineBasis(fewest, degree=d, domain=ends, boundary=kind, axis=axis)
        margins.append(
            outline.with_knots(
                placed_knots(x, outline, n, placement)
                if given is None
                else axis.to_numbers(given, "knots")
            )
        )
    return join_margins(margins)


def placed_knots(x: Floats, margin: BSplineBasis, count: int, placement: str) -> Floats:
    """So many knots for sorted x, by one of the `PLACEMENTS`, as numbers."""
    if not count:
        return np.empty(0)
    if margin.periodic:
        x = np.sort(margin.wrap(x))
    if placement == "even":
        knots = even_knots(margin.bounds, count)
    else:
        low, high = max(x[0], margin.bounds[0]), min(x[-1], margin.bounds[1])
        inner = x[np.searchsorted(x, low, side="right") : np.searchsorted(x, high)]
        distinct = distinct_values(inner)
        if count > len(distinct):
            raise ValueError(
                f"{count:,} knots is above the limit of {len(distinct):,} for these data, "
                "the number of distinct x values between the smallest and the largest"
            )
        if placement == "distinct":
            knots = _quantiles(distinct, count)
        else:
            wanted = (
                _harrell(x, count)[1:-1] if placement == "harrell" else _quantiles(inner, count)
            )
            knots = _apart(np.clip(wanted, inner[0], inner[-1]), distinct)
    return knots


def _quantiles(ordered: Floats, count: int) -> Floats:
    # numpy.quantile would sort the values again.
    below, remainder = np.divmod(np.arange(1, count + 1) * (len(ordered) - 1), count + 1)
    above = np.minimum(below + 1, len(ordered) - 1)
    return ordered[below] + remainder / (count + 1) * (ordered[above] - ordered[below])


def _harrell(x: Floats, count: int) -> Floats:
    """Harrell's percentiles for so many interior knots, with the two outer ones.

    As in R's rms, a pile of rows at an end is set aside, and the next value is the outer knot.
    """
    values, counts = np.unique(x, return_counts=True)
    shares = counts / len(x)
    is_piled = (count > 0) & (
        (shares[[0, -1]] >= _PILE)
        & (len(values) > count + 4)
        & (shares[1:-1].max(initial=0) < _PILE)
    )
    aside = np.array([counts[:2].sum(), counts[-2:].sum()]) * is_piled
    inner = x[aside[0] : len(x) - aside[1]]
    tail = 0.1 if count < 2 else 0.05 if count < 5 else 0.025
    percentiles = np.linspace(tail, 1 - tail, count + 2 - is_piled.sum())
    percentiles[0] = 0.5 if is_piled.any() and len(percentiles) < 3 else tail
    knots = np.quantile(inner, percentiles)
    knots = np.concatenate(
        [values[1:2][: int(is_piled[0])], knots, values[-2:-1][: int(is_piled[1])]]
    )
    if 10 < len(inner) < 100:
        knots[[0, -1]] = np.where(is_piled, knots[[0, -1]], inner[[4, -5]])
    return knots


def _apart(knots: Floats, distinct: Floats) -> Floats:
    """The nearest knots with a value of x in every interval, where ties have stacked some."""
    if np.all(np.diff(np.searchsorted(distinct, knots)) > 0):
        return knots
    places, steps = np.arange(len(distinct)), np.arange(len(knots))
    slack = isotonic_regression(np.interp(knots, distinct, places) - steps).x
    return distinct[
        np.clip(np.floor(slack + 0.5), 0, len(distinct) - len(knots)).astype(int) + steps
    ]


def _domains(domain: Any, columns: Sequence[Floats], axes: Sequence[Axis]) -> list[Any]:
    """Each margin's ends as numbers: the user's, or else the range of the data."""
    if domain is not None:
        is_one_pair = len(axes) == 1 or not np.iterable(domain) or not any(map(np.ndim, domain))
        pairs = [domain] * len(axes) if is_one_pair else per_margin(domain, len(axes), "domain")
        return [
            read_domain(axis.to_numbers(pair, "domain"), axis)[0]
            for axis, pair in zip(axes, pairs, strict=True)
        ]
    for axis, x in zip(axes, columns, strict=True):
        if x[0] == x[-1]:
            raise ValueError(
                f"{shown_column(axis.name)} has the one value {axis.format(x[0])}; "
                "a spline needs at least two"
            )
    return [(float(x[0]), float(x[-1])) for x in columns]
