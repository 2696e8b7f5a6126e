"""Linear combinations of a fit's coefficients, with their standard errors and intervals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtr, stdtrit

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.bases.extrapolation import extended_design
from splinewidgets.engine.inputs.arguments import real_number
from splinewidgets.engine.inputs.points import read_points
from splinewidgets.engine.inputs.tables import check_aligned
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.data.new_rows import new_terms, typical_terms
from splinewidgets.engine.regression.solvers.estimate import Estimate

_VALUES_PER_CHUNK = 4_000_000


@dataclass(frozen=True)
class Combinations:
    """Linear combinations of coefficients: a row of B-splines and one of covariates each."""

    splines: sparse.csr_array
    covariates: Floats
    defined: Bools

    def values(self, estimate: Estimate) -> Floats:
        """Their estimates, NaN where the data decide nothing."""
        return self._each(estimate, estimate.coef[:, None], lambda products: products[:, 0])

    def errors(self, estimate: Estimate) -> Floats:
        """Their standard errors, NaN where the data decide nothing."""
        return self._each(
            estimate, estimate.covariance_root, lambda products: np.linalg.norm(products, axis=1)
        )

    def table(self, estimate: Estimate, level: float) -> pd.DataFrame:
        """Their `estimate_table`."""
        return estimate_table(self.values(estimate), self.errors(estimate), estimate, level)

    def _each(self, estimate: Estimate, matrix: Floats, finish: Any) -> Floats:
        n_rows, n_basis = self.splines.shape
        step = _VALUES_PER_CHUNK // max(matrix.shape[1], estimate.null_space.shape[1], 1)
        results = np.empty(n_rows)
        for start in range(0, n_rows, step):
            part = slice(start, start + step)
            splines = self.splines if n_rows <= step else self.splines[part]
            products = splines @ matrix[:n_basis]
            if len(matrix) > n_basis:
                products += self.covariates[part] @ matrix[n_basis:]
            known = self.defined[part] & estimate.determines(splines)
            results[part] = np.where(known, finish(products), np.nan)
        return results


def at_points(fit: FitCore, points: Floats, covariates: Floats, extrapolate: str) -> Combinations:
    """The linear predictor at numbers, without any offset."""
    design, defined = extended_design(fit.basis.margins, points, 0, extrapolate)
    if covariates.ndim == 2 and len(covariates) not in (1, len(points)):
        raise ValueError(f"covariates has {len(covariates):,} rows, but x has {len(points):,}")
    return Combinations(
        design, np.broadcast_to(covariates, (len(points), covariates.shape[-1])), defined
    )


def curve(fit: FitCore, points: Floats) -> tuple[Floats, Floats]:
    """Link-scale values and standard errors at numbers, for typical covariates, no offset."""
    points = np.reshape(points, (-1, len(fit.basis.margins)))
    rows = at_points(fit, points, typical_terms(fit.description), "nan")
    return rows.values(fit.estimate), rows.errors(fit.estimate)


def at_new_rows(
    fit: FitCore, x: Any, covariates: Any, extrapolate: str
) -> tuple[Combinations, tuple[int, ...]]:
    """The linear predictor for users' new rows, and the shape that results should take."""
    check_aligned({"x": x, "covariates": covariates})
    points, shape = read_points(
        x, fit.spline.axes, by_name="x" in fit.description.arguments.columns
    )
    terms = new_terms(fit.description, x, covariates, len(points))
    return at_points(fit, points, terms, extrapolate), shape


def spline_alone(fit: FitCore, points: Floats, extrapolate: str) -> Combinations:
    """The spline at numbers, with every covariate term at zero."""
    return at_points(fit, points, np.zeros(len(fit.description.terms)), extrapolate)


def differences(fit: FitCore, start: Any, end: Any, extrapolate: str) -> Combinations:
    """The spline at `end` less the spline at `start`."""
    ends = [read_points(x, fit.spline.axes)[0] for x in (start, end)]
    if len(ends[0]) != len(ends[1]) and 1 not in map(len, ends):
        raise ValueError("start and end must hold as many points, or one of them a single one")
    first, second = (spline_alone(fit, each, extrapolate) for each in np.broadcast_arrays(*ends))
    return Combinations(
        second.splines - first.splines, first.covariates, first.defined & second.defined
    )


def each_coefficient(fit: FitCore) -> Combinations:
    """The coefficients one by one, the covariates' first."""
    n_basis, size = fit.basis.n_basis, len(fit.estimate.coef)
    picks = sparse.eye_array(size, format="csr")[np.roll(np.arange(size), size - n_basis)]
    return Combinations(picks[:, :n_basis], picks[:, n_basis:].toarray(), np.ones(size, dtype=bool))


def critical_value(estimate: Estimate, level: float) -> float:
    """How many standard errors a two-sided interval spans on each side."""
    return float(stdtrit(estimate.df, (1 + real_number(level, "level", above=0, below=1)) / 2))


def estimate_table(
    values: Floats, errors: Floats, estimate: Estimate, level: float
) -> pd.DataFrame:
    """Estimates with their standard errors, intervals and two-sided p-values against zero."""
    reach = critical_value(estimate, level) * errors
    statistics = np.abs(values) / np.where(errors > 0, errors, np.nan)
    table = pd.DataFrame(
        {
            "estimate": values,
            "standard_error": errors,
            "lower": values - reach,
            "upper": values + reach,
            "p_value": 2 * stdtr(estimate.df, -statistics),
        }
    )
    table.attrs["note"] = "Intervals and p-values are conditional on the chosen knots."
    return table
