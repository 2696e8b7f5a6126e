"""Integrals of a basis's functions over its domain."""

from typing import Any

import numpy as np
from scipy import linalg, sparse

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.inputs.limits import (
    MAX_BORROWING_FUNCTIONS,
    MAX_PROJECTED_FUNCTIONS,
    within_limit,
)


def bsplines_of(basis: Basis) -> BSplineBasis | None:
    """The B-splines with the span of `basis`, if it is a spline basis."""
    if isinstance(basis, Splinet):
        return basis.bsplines
    return basis if isinstance(basis, BSplineBasis) else None


def is_large(basis: Basis) -> bool:
    """Whether these are so many splines that matrices of functions by functions are avoided."""
    return basis.n_basis > MAX_BORROWING_FUNCTIONS and bsplines_of(basis) is not None


def check_dense(basis: Basis) -> None:
    """Refuse work that needs a matrix of functions by functions, if that is too large."""
    advice = "use fewer knots. Only complete curves on splines, with no penalty or bands, take more"
    within_limit(basis.n_basis, MAX_PROJECTED_FUNCTIONS, "functions", advice)


def orthonormal(basis: Basis) -> tuple[Any, Any]:
    """Matrices that take rows of coefficients to orthonormal coordinates, and back."""
    if isinstance(basis, Splinet):
        return (identity := sparse.eye_array(basis.n_basis, format="csr")), identity
    if isinstance(basis, BSplineBasis) and is_large(basis):
        transform = Splinet.from_bsplines(basis).transform
        return basis.sparse_gram() @ transform, transform.T
    root = gram_root(basis)
    return root.T, linalg.solve_triangular(root, np.eye(len(root))).T


def values_at(basis: Basis, coef: Floats, numbers: Floats, derivative: int = 0) -> Floats:
    """A function at unchecked numbers, or one for each row of `coef`."""
    columns = coef.T
    if isinstance(basis, Splinet):  # Its own design has many more entries.
        basis, columns = basis.to_bsplines(columns)
    return (basis.design(numbers, derivative) @ columns).T


def gram_root(basis: Basis) -> Floats:
    """The upper triangle R with RᵀR the Gram matrix: R @ coef are orthonormal coordinates."""
    check_dense(basis)
    return linalg.cholesky(basis.gram())


def unit_functions(basis: Basis) -> Floats:
    """Columns of coefficients of orthogonal functions, each of mean square one."""
    length = basis.bounds[1] - basis.bounds[0]
    return linalg.solve_triangular(gram_root(basis), np.sqrt(length) * np.eye(basis.n_basis))


def nearest_constant(basis: Basis) -> Floats:
    """The coefficients of the function nearest to 1."""
    return linalg.cho_solve((gram_root(basis), False), basis.integrals(*basis.bounds))


def probes(basis: Basis) -> tuple[Floats, Floats]:
    """Gauss's points between the knots, and the share of the domain of each."""
    low, high = basis.bounds
    knots = getattr(basis, "knot_values", np.linspace(low, high, basis.n_basis + 1))
    ends = np.union1d(knots, [low, high])
    nodes, weights = np.polynomial.legendre.leggauss(getattr(basis, "degree", 7) + 1)
    halves = np.diff(ends)[:, None] / 2
    points = ends[:-1, None] + halves * (nodes + 1)
    return points.ravel(), (halves * weights).ravel() / (high - low)
