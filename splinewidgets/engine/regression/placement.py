"""The basis of a new fit: the user's own, or one placed on the data."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from splinewidgets.engine.bases.basis import read_domain
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import TensorBasis, join_margins, on_axis
from splinewidgets.engine.inputs.arguments import shown_column, whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.limits import MAX_DEGREE
from splinewidgets.engine.inputs.points import lists_per_margin, per_margin
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.model import check_size


def on_axes(basis: Any, axes: Sequence[Axis]) -> BSplineBasis | TensorBasis:
    """The user's basis with the data's names."""
    if not isinstance(basis, BSplineBasis | TensorBasis):
        advice = "pass its .bsplines" if hasattr(basis, "bsplines") else "for knots, use knots="
        raise TypeError(
            f"basis must be a BSplineBasis or a TensorBasis, not {type(basis).__name__}; {advice}"
        )
    if len(basis.margins) != len(axes):
        raise ValueError(f"The basis has {len(basis.margins)} margin(s), but x has {len(axes)}")
    return join_margins([on_axis(*pair) for pair in zip(basis.margins, axes, strict=True)])


def place_basis(
    rows: Rows,
    axes: Sequence[Axis],
    *,
    n_knots: Any,
    knots: Any,
    degree: Any,
    domain: Any,
    boundary: Any,
) -> BSplineBasis | TensorBasis:
    """A basis on `knots`, or on `n_knots` quantiles. Each option is one for all, or per margin."""
    count = len(axes)
    if n_knots is not None and knots is not None:
        raise ValueError("Give knots or n_knots, not both")
    degrees = [
        whole_number(d, "degree", most=MAX_DEGREE) for d in per_margin(degree, count, "degree")
    ]
    boundaries = per_margin(boundary, count, "boundary")
    domains = domains_of(domain, rows, axes)
    if knots is None:
        counts = [
            (d if ends == "zero" else 0) if n is None else whole_number(n, "n_knots")
            for n, d, ends in zip(
                per_margin(n_knots, count, "n_knots"), degrees, boundaries, strict=True
            )
        ]
        check_size(math.prod(n + d + 1 for n, d in zip(counts, degrees, strict=True)), len(rows))
        values = [rows.quantile_knots(place, n) for place, n in enumerate(counts)]
    else:
        lists = lists_per_margin(knots, count, "knots")
        values = [axis.to_numbers(each, "knots") for axis, each in zip(axes, lists, strict=True)]
    return join_margins(
        [
            BSplineBasis(each, degree=d, domain=ends, boundary=kind, axis=axis)
            for each, d, ends, kind, axis in zip(
                values, degrees, domains, boundaries, axes, strict=True
            )
        ]
    )


def domains_of(domain: Any, rows: Rows, axes: Sequence[Axis]) -> list[tuple[float, float]]:
    """Each margin's ends as numbers: the user's, or else the range of the data."""
    if domain is not None:
        is_one_pair = len(axes) == 1 or not np.iterable(domain) or not any(map(np.ndim, domain))
        pairs = [domain] * len(axes) if is_one_pair else per_margin(domain, len(axes), "domain")
        return [
            read_domain(axis.to_numbers(pair, "domain"), axis)[0]
            for axis, pair in zip(axes, pairs, strict=True)
        ]
    for axis, (low, high) in zip(axes, rows.ranges, strict=True):
        if low == high:
            raise ValueError(
                f"{shown_column(axis.name)} has the one value {axis.format(low)}; "
                "a spline needs at least two"
            )
    return list(rows.ranges)
