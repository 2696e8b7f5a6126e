"""Linear combinations of a fit's coefficients: values, differences and derivatives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.bases.extrapolation import extended_design
from splinewidgets.engine.bases.tensor import derivative_orders
from splinewidgets.engine.inputs.points import read_points
from splinewidgets.engine.inputs.tables import check_aligned
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.data.new_rows import new_terms
from splinewidgets.engine.regression.solvers.estimate import Estimate

_VALUES_PER_CHUNK = 4_000_000


@dataclass(frozen=True)
class Combinations:
    """A row of B-splines each, and a row of the columns that follow them."""

    splines: sparse.csr_array
    covariates: Floats
    defined: Bools

    def __sub__(self, other: "Combinations") -> "Combinations":
        return Combinations(
            self.splines - other.splines,
            self.covariates - other.covariates,
            self.defined & other.defined,
        )

    def take(self, rows: Ints | slice) -> "Combinations":
        return Combinations(self.splines[rows], self.covariates[rows], self.defined[rows])

    def times(self, matrix: Floats) -> Floats:
        """The combinations of each column of a matrix that has a row per coefficient."""
        n_splines = self.splines.shape[1]
        products = self.splines @ matrix[:n_splines]
        if len(matrix) > n_splines:
            products += self.covariates @ matrix[n_splines:]
        return products

    def values(self, estimate: Estimate) -> Floats:
        """Their estimates, NaN where the data decide nothing."""
        return self._each(estimate, estimate.coef[:, None], lambda products: products[:, 0])

    def errors(self, estimate: Estimate) -> Floats:
        """Their standard errors, NaN where the data decide nothing."""
        return self._each(
            estimate, estimate.covariance_root, lambda products: np.linalg.norm(products, axis=1)
        )

    def _each(
        self, estimate: Estimate, matrix: Floats, finish: Callable[[Floats], Floats]
    ) -> Floats:
        step = _VALUES_PER_CHUNK // max(matrix.shape[1], estimate.null_space.shape[1], 1)
        results = np.empty(len(self.defined))
        for start in range(0, len(results), step):
            rows = slice(start, start + step)
            part = self if len(results) <= step else self.take(rows)
            known = part.defined & estimate.determines(part.splines)
            results[rows] = np.where(known, finish(part.times(matrix)), np.nan)
        return results


def at_points(
    fit: FitCore, x: Floats, values: Floats, extrapolate: str, derivative: Any = 0
) -> Combinations:
    """The linear predictor or a derivative, at numbers and coded covariates, with no offset."""
    values = np.atleast_2d(values)
    if len(values) not in (1, len(x)):
        raise ValueError(f"covariates has {len(values):,} rows, but x has {len(x):,}")
    orders = derivative_orders(derivative, len(fit.basis.margins))
    columns = fit.formula.columns(values, extrapolate) * (not any(orders))
    points = fit.formula.points(x, np.broadcast_to(values, (len(x), values.shape[1])))
    orders = [0] * fit.term.lead + orders
    design, defined = extended_design(fit.term.factors, points, orders, extrapolate)
    return Combinations(design, np.broadcast_to(columns, (len(x), columns.shape[1])), defined)


def curve(fit: FitCore, points: Floats) -> tuple[Floats, Floats]:
    """Link-scale values and conditional standard errors, for typical covariates and no offset."""
    points = np.reshape(points, (-1, len(fit.basis.margins)))
    rows = at_points(fit, points, fit.formula.typical, "nan")
    return rows.values(fit.estimate), rows.errors(fit.estimate)


def read_new_rows(fit: FitCore, x: Any, covariates: Any) -> tuple[Floats, Floats, tuple[int, ...]]:
    """Users' new rows as points and coded covariates, and the shape that results should take."""
    check_aligned({"x": x, "covariates": covariates})
    about = fit.description
    points, shape = read_points(
        x, fit.spline.axes, by_name="x" in about.arguments.columns or bool(about.home)
    )
    return points, new_terms(fit.description, x, covariates, len(points)), shape


def spline_alone(fit: FitCore, points: Floats, extrapolate: str) -> Combinations:
    """`fit.spline` at numbers."""
    rows = at_points(fit, points, fit.formula.typical, extrapolate)
    return Combinations(rows.splines, np.zeros_like(rows.covariates), rows.defined)


def differences(fit: FitCore, start: Any, end: Any, extrapolate: str) -> Combinations:
    """The spline at `end` less the spline at `start`."""
    if fit.formula.by is not None:
        raise ValueError(
            f"Each level of {fit.formula.by} has its own curve; take one first, as in "
            f"fit.group({fit.formula.levels[0]!r})"
        )
    ends = [read_points(x, fit.spline.axes)[0] for x in (start, end)]
    if len(ends[0]) != len(ends[1]) and 1 not in map(len, ends):
        raise ValueError("start and end must hold as many points, or one of them a single one")
    first, second = (spline_alone(fit, each, extrapolate) for each in np.broadcast_arrays(*ends))
    return second - first


def of_level(fit: FitCore, points: Floats, place: int, extrapolate: str) -> Combinations:
    """The linear predictor at numbers, for one level of `by` and typical covariates."""
    values = fit.formula.typical.copy()
    values[fit.formula.places[str(fit.formula.by)]] = np.arange(1, len(fit.formula.levels)) == place
    return at_points(fit, points, values, extrapolate)


def coefficients(fit: FitCore, places: Ints) -> Combinations:
    """Some coefficients, one by one."""
    picks, size = sparse.eye_array(len(fit.estimate.coef), format="csr")[places], fit.term.size
    return Combinations(
        picks[:, :size], picks[:, size:].toarray(), np.ones(len(places), dtype=bool)
    )
