"""Shapes, as conditions on the control polygon. A spline shares its polygon's shape."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.inputs.points import per_margin

#: The derivative that each shape holds to a sign.
SHAPES = {"increasing": (1, 1), "decreasing": (1, -1), "convex": (2, 1), "concave": (2, -1)}


def read_shapes(shape: Any, margins: Sequence[BSplineBasis]) -> tuple[str | None, ...]:
    """A shape or None for each margin, or nothing if there is no shape at all."""
    shapes = per_margin(shape, len(margins), "shape")
    for each in shapes:
        if each is not None:
            words = each.split() if isinstance(each, str) and each.strip() else [each]
            orders = [SHAPES[one_of(word, "shape", SHAPES)][0] for word in words]
            if len(set(orders)) < len(orders):
                raise ValueError(f"No curve is {' and '.join(words)}")
    return tuple(shapes) if any(shapes) else ()


def shape_rows(margin: BSplineBasis, shape: str) -> Floats:
    """A matrix A, with A @ coef ≥ 0 when the polygon has the shape: a row per side or corner."""
    if margin.periodic:
        raise ValueError(f"A periodic curve cannot be {shape}; drop shape= or the periodic ends")
    points, knots, degree = margin.ties.matrix.toarray(), margin.knot_vector, margin.degree
    rises, blocks = np.diff(points, axis=0), []
    for order, sign in map(SHAPES.__getitem__, shape.split()):
        if order == 1:
            blocks.append(sign * rises)
            continue
        runs = knots[degree + 1 : -1] - knots[1 : -degree - 1]
        if not (degree and runs.all()):
            raise ValueError(f"A curve with jumps cannot be {shape}; raise the degree")
        blocks.append(sign * np.diff(rises * (runs.min() / runs)[:, None], axis=0))
    rows = np.vstack(blocks)
    lengths = np.linalg.norm(rows, axis=1)
    # Some ends hold a corner straight by themselves.
    return rows[lengths > 1e-13] / lengths[lengths > 1e-13, None]
