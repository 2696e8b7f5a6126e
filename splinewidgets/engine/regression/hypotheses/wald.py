"""Wald and F tests, which hold for knots that were fixed in advance."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space
from scipy.special import chdtrc, fdtrc

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.regression.solvers.estimate import UNDETERMINED, Estimate
from splinewidgets.engine.regression.terms.spline import SplineTerm


class Null(NamedTuple):
    """A hypothesis: the degree of the curve that all levels share, and of their differences."""

    shared: float
    apart: int


FLAT, STRAIGHT, ALIKE, PARALLEL = Null(0, 0), Null(1, 1), Null(math.inf, -1), Null(math.inf, 0)
#: Those of `Fit.tests`, by name.
HYPOTHESES = {"overall": FLAT, "nonlinear": STRAIGHT}


@dataclass(frozen=True)
class Test:
    """Its figures are NaN where there is nothing to test."""

    method: str
    statistic: float = math.nan
    df: float = math.nan
    p_value: float = math.nan


def wald(values: Floats, spread: Floats, loose: Floats) -> tuple[float, int]:
    """The statistic and its degrees of freedom, for values with covariance spread · spreadᵀ."""
    size = np.linalg.norm(loose, 2) if loose.size else 0.0
    if size > UNDETERMINED:
        # What a gap can absorb costs nothing, so only the decided combinations are tested.
        decided = null_space(loose.T, rcond=UNDETERMINED / size).T
        values, spread = decided @ values, decided @ spread
    if len(values) == 1:
        variance = float(spread[0] @ spread[0])
        return (values[0] ** 2 / variance, 1) if variance else (0.0, 0)
    whitened, _, rank, _ = np.linalg.lstsq(spread, values)
    return float(whitened @ whitened), int(rank)


def polynomials(margin: BSplineBasis, degree: int) -> Floats:
    """The coefficients of the constant, and for degree 1 of x, as far as the basis spans them."""
    if not margin.has_constants:
        return np.empty((margin.n_basis, 0))
    shares = (margin.greville_values - margin.bounds[0]) / np.ptp(margin.bounds)
    return np.vander(shares, 1 + (degree and margin.degree and not margin.periodic))


def wald_test(values: Floats, spread: Floats, loose: Floats, df_resid: float) -> Test:
    """That some values are all 0: by F where the variance is estimated, and by χ² otherwise."""
    method, is_known = "F" if math.isfinite(df_resid) else "Wald", np.isfinite(spread).all()
    statistic, df = wald(values, spread, loose) if is_known and spread.any() else (0.0, 0)
    if not df:
        return Test(method)
    if method == "F":
        return Test(method, statistic / df, df, float(fdtrc(df, df_resid, statistic / df)))
    return Test(method, statistic, df, float(chdtrc(df, statistic)))


def spline_test(term: SplineTerm, place: slice, estimate: Estimate, null: Null) -> Test:
    """For the term whose coefficients have this place."""
    sides = [polynomials(margin, max(null.apart, 0)) for margin in term.margins]
    allowed = term.product(sides)[:, : None if null.apart >= 0 else 0]
    if math.isinf(null.shared):
        shared = np.tile(np.eye(term.n_functions // len(term.levels)), (len(term.levels), 1))
        allowed = np.hstack([shared, allowed])
    is_nested = null != STRAIGHT or all(each.shape[1] == 2 for each in sides)
    contrasts = null_space(allowed.T).T * is_nested
    parts = estimate.coef, estimate.covariance_root, estimate.null_space
    values, spread, loose = (contrasts @ term.on_functions(each[place]) for each in parts)
    return wald_test(values, spread, loose, estimate.df)


def shape_tests(term: SplineTerm, estimate: Estimate) -> tuple[Test, ...]:
    """A test of each of the `HYPOTHESES`, for the term in focus."""
    return tuple(
        spline_test(term, slice(term.size), estimate, null) for null in HYPOTHESES.values()
    )
