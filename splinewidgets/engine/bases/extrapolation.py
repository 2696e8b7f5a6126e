"""Design matrices at users' points, which may be missing or outside the domain."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.tensor import derivative_orders, row_products
from splinewidgets.engine.inputs.arguments import one_of

EXTRAPOLATIONS = ("raise", "constant", "linear", "nan")
_ADVICE = 'to evaluate there, pass extrapolate="constant", "linear" or "nan"'


def extended_design(
    margins: Sequence[Basis], points: Floats, derivative: Any, extrapolate: str
) -> tuple[sparse.csr_array, Bools]:
    """The design at `points`, and which of its rows stand for a defined value."""
    how = one_of(extrapolate, "extrapolate", EXTRAPOLATIONS)
    defined = ~np.isnan(points.sum(axis=1))
    designs = []
    for margin, numbers, order in zip(
        margins, points.T, derivative_orders(derivative, len(margins)), strict=True
    ):
        if how == "raise":
            margin.check_inside(numbers, _ADVICE)
        numbers = margin.wrap(np.nan_to_num(numbers, nan=margin.bounds[0]))
        nearest = numbers if margin.endless else np.clip(numbers, *margin.bounds)
        designs.append(_continued(margin, nearest, numbers - nearest, order, how == "linear"))
        if how == "nan":
            defined &= ~margin.outside(numbers)
    return row_products(designs), defined


def _continued(
    margin: Basis, nearest: Floats, beyond: Floats, order: int, linear: bool
) -> sparse.csr_array:
    """Continue each function past the ends as a constant or along its tangent."""
    design = margin.design(nearest, order)
    if not beyond.any():
        return design
    if order > int(linear):
        return sparse.csr_array(sparse.diags_array((beyond == 0).astype(float)) @ design)
    if linear and order == 0:
        return sparse.csr_array(design + sparse.diags_array(beyond) @ margin.design(nearest, 1))
    return design
