"""A spline as scipy's own object, which behaves outside the domain as the spline does."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.interpolate import BSpline, NdBSpline

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.recurrence import tangent_design
from splinewidgets.engine.bases.tensor import TensorBasis, along


def to_scipy(basis: BSplineBasis | TensorBasis, coef: Floats) -> BSpline | NdBSpline:
    """A `BSpline` or an `NdBSpline`. It is NaN beyond free and zero ends."""
    vectors = []
    for place, margin in enumerate(basis.margins):
        coef, vector = along(margin.ties.matrix, coef, place), margin.knot_vector.copy()
        if margin.ends.straight and margin.degree:
            vector, coef = _with_lines(margin, coef, place)
        vectors.append(vector)
    if isinstance(basis, TensorBasis):
        return _Net(vectors, coef, basis.margins)
    return BSpline(vectors[0], coef, basis.degree, "periodic" if basis.periodic else basis.endless)


def _with_lines(margin: BSplineBasis, coef: Floats, place: int) -> tuple[Floats, Floats]:
    """Add a straight piece at each end, since scipy goes on with its outermost polynomials."""
    (low, high), degree, vector = margin.bounds, margin.degree, margin.knot_vector
    steps = np.arange(1, degree + 1) * (high - low) / degree
    rises = along(tangent_design(vector, degree, np.append(-steps[::-1], steps)), coef, place)
    below, above = np.split(rises, 2, axis=place)
    parts = [coef.take([0], place) + below, coef, coef.take([-1], place) + above]
    outer = np.ones(degree + 1)
    wider = np.concatenate([outer * (2 * low - high), vector[1:-1], outer * (2 * high - low)])
    return wider, np.concatenate(parts, axis=place)


class _Net(NdBSpline):
    """scipy has one rule for all margins outside the domain, and cannot wrap."""

    def __init__(self, vectors: list[Floats], coef: Floats, margins: Sequence[BSplineBasis]):
        super().__init__(tuple(vectors), coef, tuple(margin.degree for margin in margins))
        self._margins = margins

    def __call__(self, xi: Any, *, nu: Any = None, extrapolate: Any = None) -> Any:
        points = np.array(xi, dtype=float)
        outside = np.zeros(points.shape[:-1], dtype=bool)
        for numbers, margin in zip(np.moveaxis(points[None], -1, 0), self._margins, strict=True):
            numbers[...] = margin.wrap(numbers)
            if not (margin.endless or extrapolate):
                outside |= numbers[0] != numbers[0].clip(*margin.bounds)
        return np.where(outside, np.nan, super().__call__(points, nu=nu, extrapolate=True))
