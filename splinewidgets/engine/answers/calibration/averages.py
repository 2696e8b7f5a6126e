"""Curves as their local averages, one under each B-spline.

A calibration shrinks the weights of these averages alike. Where knots are close there are more of
them, so the coefficient function may be both larger and quicker there.
"""

from typing import Any

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.recurrence import gauss_legendre
from splinewidgets.engine.bases.tensor import TensorBasis


def widths(basis: BSplineBasis | TensorBasis) -> Floats:
    """The mean length of the intervals under each function, which makes its integral an average."""
    if isinstance(basis, TensorBasis):
        return np.outer(*map(widths, basis.margins)).ravel()
    supports = basis.supports()
    intervals = np.diff(np.searchsorted(basis.breakpoints, supports), axis=1)
    return (np.diff(supports, axis=1) / intervals).ravel()


def averaging(basis: BSplineBasis | TensorBasis, grid: Any) -> sparse.csr_array:
    """The (points, functions) map from samples, joined by straight lines, to local averages.

    The grid of images is their `Cells`.
    """
    if isinstance(basis, TensorBasis):
        pairs = zip(basis.margins, grid.numbers, strict=True)
        sides = (averaging(m, np.sort(at))[at.argsort().argsort()] for m, at in pairs)
        return sparse.csr_array(sparse.kron(next(sides), next(sides)))[grid.present.ravel()]
    edges = np.union1d(grid, basis.knot_values)
    nodes, shares = gauss_legendre(basis.degree // 2 + 2)
    halves = np.diff(edges)[:, None] / 2
    points, weights = (edges[:-1, None] + halves * (nodes + 1)).ravel(), (halves * shares).ravel()
    left = (np.searchsorted(grid, edges[:-1], "right") - 1).repeat(len(nodes))
    right_share = (points - grid[left]) / np.diff(grid)[left]
    joining = sparse.csc_array(
        (
            np.column_stack([weights * (1 - right_share), weights * right_share]).ravel(),
            np.column_stack([left, left + 1]).ravel(),
            np.arange(0, 2 * len(points) + 1, 2),
        ),
        shape=(len(grid), len(points)),
    )
    design = basis.design(points)
    design.data /= widths(basis)[design.indices]
    return sparse.csr_array(joining @ design)
