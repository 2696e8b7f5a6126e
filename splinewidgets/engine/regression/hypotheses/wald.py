"""Wald and F tests, which hold for knots that were fixed in advance."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space
from scipy.special import chdtrc, fdtrc

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.regression.solvers.estimate import UNDETERMINED, Estimate
from splinewidgets.engine.regression.terms.spline import SplineTerm

#: Each test's name, and the degree of the polynomials that its null hypothesis allows.
HYPOTHESES = {"overall": 0, "nonlinear": 1}


@dataclass(frozen=True)
class Test:
    """A test of one of the `HYPOTHESES`. Its figures are NaN where there is nothing to test."""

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


def shape_tests(term: SplineTerm, estimate: Estimate) -> tuple[Test, ...]:
    """F tests where the variance is estimated, and χ² tests otherwise."""
    method, size = "F" if math.isfinite(estimate.df) else "Wald", term.size
    tests = []
    for degree in HYPOTHESES.values():
        allowed = [polynomials(margin, degree) for margin in term.margins]
        contrasts = null_space(term.product(allowed).T).T
        spread = contrasts @ estimate.covariance_root[:size]
        is_nested = not degree or all(each.shape[1] == 2 for each in allowed)
        if not (is_nested and spread.any() and np.isfinite(spread).all()):
            tests.append(Test(method))
            continue
        loose = contrasts @ estimate.null_space[:size]
        statistic, df = wald(contrasts @ estimate.coef[:size], spread, loose)
        if not df:
            tests.append(Test(method))
        elif method == "F":
            p_value = float(fdtrc(df, estimate.df, statistic / df))
            tests.append(Test(method, statistic / df, df, p_value))
        else:
            tests.append(Test(method, statistic, df, float(chdtrc(df, statistic))))
    return tuple(tests)
