"""Values and standard errors at new points."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtr, stdtrit

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.bases.extrapolation import extended_design
from splinewidgets.engine.inputs.arguments import real_number, shown
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.inputs.points import read_points
from splinewidgets.engine.inputs.tables import (
    as_frame,
    check_aligned,
    column,
    is_table,
    with_text_headers,
)
from splinewidgets.engine.inputs.variables import named_columns
from splinewidgets.engine.regression.description import Description
from splinewidgets.engine.regression.estimate import Estimate

if TYPE_CHECKING:
    from splinewidgets.engine.regression.result import Fit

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


def at_points(
    fit: "Fit", points: Floats, covariates: Floats, derivative: Any = 0, extrapolate: str = "raise"
) -> Combinations:
    """The linear predictor at numbers, without any offset."""
    design, defined = extended_design(fit.margins, points, derivative, extrapolate)
    if covariates.ndim == 2 and len(covariates) not in (1, len(points)):
        raise ValueError(f"covariates has {len(covariates):,} rows, but x has {len(points):,}")
    return Combinations(
        design, np.broadcast_to(covariates, (len(points), covariates.shape[-1])), defined
    )


def typical_terms(description: Description) -> Floats:
    """The covariate terms at their means and reference levels."""
    return np.array([each.mean for each in description.covariates for _ in each.terms])


def new_rows(
    fit: "Fit", x: Any, covariates: Any, extrapolate: str
) -> tuple[Combinations, tuple[int, ...]]:
    """The linear predictor for users' new rows, and the shape that results should take."""
    check_aligned({"x": x, "covariates": covariates})
    by_name = "x" in fit.arguments.columns
    points, shape = read_points(x, fit.spline.axes, by_name=by_name)
    return at_points(
        fit, points, _new_terms(fit.description, x, covariates, len(points)), 0, extrapolate
    ), shape


def _new_terms(description: Description, x: Any, covariates: Any, n_rows: int) -> Floats:
    coding = description.covariates
    names = [covariate.name for covariate in coding]
    if not coding and covariates is not None:
        raise ValueError("The fit has no covariates")
    if not coding or (isinstance(covariates, str) and covariates == "typical"):
        return typical_terms(description)
    if covariates is None and not is_table(x):
        raise ValueError(
            f"The fit has the covariates {', '.join(map(shown, names))}. Pass a table with their "
            'columns, or covariates={name: value}, or covariates="typical" for means and '
            "reference levels; fit.spline(x) gives the spline alone"
        )
    source = x if covariates is None else covariates
    if is_table(source):
        frame = with_text_headers(source)
        columns = [column(frame, name) for name in names]
    else:
        columns = [series for _, series in named_columns(source, "covariates", n_rows)]
    if len(columns) != len(coding):
        raise ValueError(f"covariates has {len(columns)} columns, but the fit has {len(coding)}")
    return np.hstack([each.encode(cells) for each, cells in zip(coding, columns, strict=True)])


def new_offset(fit: "Fit", x: Any, offset: Any, n_rows: int) -> Floats:
    """The offset of new rows."""
    return _new_column(fit, "offset", x, offset, n_rows, 0.0)


def new_noise(fit: "Fit", x: Any, weights: Any, n_rows: int) -> Floats:
    """The standard deviation of new rows about their mean, each from a new group."""
    if fit.description.family != "gaussian" or fit.description.fitter:
        raise ValueError("Prediction intervals need a built-in Gaussian model")
    values = _new_column(fit, "weights", x, weights, n_rows, 1.0)
    if np.any(values <= 0):
        raise ValueError("A prediction interval needs weights above 0")
    return np.hypot(fit.estimate.scale / np.sqrt(values), fit.estimate.group_sd or 0.0)


def _new_column(fit: "Fit", role: str, x: Any, given: Any, n_rows: int, neutral: float) -> Floats:
    """Values for new rows: those given, or else the column of their table that the fit used."""
    name = fit.arguments.columns.get(role)
    if given is None and name is not None and is_table(x) and name in as_frame(x).columns:
        given = column(as_frame(x), name).to_numpy()
    if given is None and (name is not None or role in fit.arguments.arrays):
        raise ValueError(
            f"The fit has {'an offset' if role == 'offset' else role}; pass {role}= for the new "
            f"rows, or {role}={neutral:g} for one unit"
        )
    check_aligned({"x": x, role: given})
    values = read_numbers(neutral if given is None else given, role).ravel()
    if len(values) not in (1, n_rows):
        raise ValueError(f"{role} has {len(values):,} values, but x has {n_rows:,} rows")
    return values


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
