"""Integrals of a basis's functions over its domain."""

import numpy as np
from scipy import linalg

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.basis import Basis


def gram_root(basis: Basis) -> Floats:
    """The upper triangle R with RᵀR the Gram matrix: R @ coef are orthonormal coordinates."""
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
