"""A fitted regression spline."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Bools, Floats, frozen
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.bases.turning import slope_sign_changes
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.inputs.points import margin_index, read_points
from splinewidgets.engine.inputs.tables import is_table
from splinewidgets.engine.inputs.variables import Arguments
from splinewidgets.engine.regression import inference, reporting
from splinewidgets.engine.regression.data.description import Description
from splinewidgets.engine.regression.data.new_rows import new_noise, new_offset, typical_terms
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families import FAMILIES, Family
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.placement import on_axes
from splinewidgets.engine.regression.solvers.estimate import UNDETERMINED, Estimate
from splinewidgets.engine.summary import Summarised


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Summarised):
    """A spline fitted by `fit`. One loaded from a file has no `model`, and so no rows.

    Standard errors and intervals are conditional on the knots: they do not allow for the knots
    having been chosen from the same data.
    """

    basis: BSplineBasis | TensorBasis
    estimate: Estimate
    description: Description
    model: Model | None = None

    def facts(self) -> Mapping[str, str]:
        return reporting.facts(self)

    # The spline

    @property
    def margins(self) -> tuple[BSplineBasis, ...]:
        """The basis of each margin."""
        return self.basis.margins

    @property
    def knots(self) -> Any:
        """The interior knots: an array, or a tuple of them for a net."""
        return self.basis.knots

    @property
    def degree(self) -> int | tuple[int, ...]:
        """The degree, or a tuple of them for a net."""
        return self.basis.degree

    @property
    def coef(self) -> Floats:
        """The spline's coefficients, with an axis per margin."""
        return self.estimate.coef[: self.basis.n_basis].reshape(self.basis.shape)

    @cached_property
    def spline(self) -> Spline:
        """The spline alone, on the link scale: covariates at zero and at their reference levels."""
        return Spline(self.basis, self.coef)

    @cached_property
    def determined(self) -> Bools:
        """Which of `coef` the data decide. The others hold harmless stand-ins."""
        loose = np.abs(self.estimate.null_space[: self.basis.n_basis]).max(axis=1, initial=0.0)
        return frozen((loose <= UNDETERMINED).reshape(self.basis.shape))

    @property
    def wiggle(self) -> float:
        """∫ f″², or NaN if the data leave a gap."""
        return math.nan if self.estimate.null_space.size else self.spline.wiggle

    @property
    def sign_changes(self) -> int | None:
        """How often a curve's slope changes sign. None for a net, or if the data leave a gap."""
        if len(self.margins) > 1 or self.estimate.null_space.size:
            return None
        return slope_sign_changes(self.margins[0], self.coef)

    # The model and its statistics

    @property
    def family(self) -> Family:
        """The response's distribution: `.name`, `.link` and `.inverse`."""
        return FAMILIES[self.description.family]

    @property
    def response(self) -> str:
        """The name of y."""
        return self.description.response

    @property
    def arguments(self) -> Arguments:
        """How the variables were passed."""
        return self.description.arguments

    @property
    def n_rows(self) -> int:
        """The number of rows used."""
        return self.description.n_rows

    @property
    def n_dropped(self) -> int:
        """The number of rows left out for a missing value or a weight of 0."""
        return self.description.n_missing + self.description.n_weightless

    @property
    def rank(self) -> int:
        """How many coefficients the data determine, covariates' included."""
        return self.estimate.rank

    @property
    def rss(self) -> float:
        """The weighted sum of squared residuals."""
        return self.estimate.rss

    @property
    def rse(self) -> float:
        """√(RSS / (rows − rank)), or NaN if no row is spare."""
        spare_rows = self.n_rows - self.rank
        return math.sqrt(self.rss / spare_rows) if spare_rows else math.nan

    @property
    def deviance(self) -> float:
        """The RSS for least squares, −2·loglik for a random intercept, else the family's."""
        return self.estimate.deviance

    @property
    def loglik(self) -> float:
        """The maximised log-likelihood, infinite for an exact Gaussian fit."""
        return self.estimate.loglik

    @property
    def aic(self) -> float:
        """Akaike's criterion. As in R, variances count as parameters; knot positions do not."""
        return 2 * (self.rank + self.estimate.n_variances) - 2 * self.loglik

    @property
    def bic(self) -> float:
        """Schwarz's criterion, with the parameters of `aic` and the number of rows."""
        return math.log(self.n_rows) * (self.rank + self.estimate.n_variances) - 2 * self.loglik

    @property
    def covariance(self) -> Floats:
        """The covariance of `coef.ravel()` followed by the covariates' coefficients."""
        return self.estimate.covariance_root @ self.estimate.covariance_root.T

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What the user should know about this fit: gaps, dropped rows, undefined statistics."""
        return reporting.notes(self)

    def summary(self) -> pd.Series:
        """The fit's statistics, by name."""
        return pd.Series(reporting.summary(self), name=self.response, dtype=object)

    def coefficients(self, level: float = 0.95) -> pd.DataFrame:
        """Each coefficient with its standard error, interval and p-value; covariates come first."""
        names = [f"spline{list(place)}" for place in np.ndindex(self.basis.shape)]
        table = self._table(inference.each_coefficient(self), level)
        return table.set_axis(pd.Index(self.description.terms + names, name="term"))

    # New points

    @property
    def typical_covariates(self) -> dict[str, Any]:
        """Each numeric covariate's mean and each categorical one's reference level."""
        return {covariate.name: covariate.typical for covariate in self.description.covariates}

    def predict(
        self,
        x: Any,
        covariates: Any = None,
        *,
        offset: Any = None,
        scale: str = "response",
        extrapolate: str = "raise",
    ) -> Any:
        """The mean at x, on the "response" or "link" scale; NaN where the data decide nothing.

        `x` may be a table that also holds the covariates. Otherwise `covariates` is a table, a
        dict of values, or "typical". Outside the domain, `extrapolate` is "raise", "constant",
        "linear" or "nan". With a random intercept, this is the mean over groups.
        """
        rows, shape = inference.at_new_rows(self, x, covariates, extrapolate)
        eta = rows.values(self.estimate)
        eta += new_offset(self, x, offset, len(eta))
        return self._on_scale(eta, scale).reshape(shape)[()]

    def standard_error(self, x: Any, covariates: Any = None, *, extrapolate: str = "raise") -> Any:
        """The standard error of the mean on the link scale; without covariates, of `spline(x)`."""
        if covariates is None and not is_table(x):
            points, shape = read_points(x, self.spline.axes)
            rows = inference.spline_alone(self, points, extrapolate)
        else:
            rows, shape = inference.at_new_rows(self, x, covariates, extrapolate)
        return rows.errors(self.estimate).reshape(shape)[()]

    def interval(
        self,
        x: Any,
        covariates: Any = None,
        *,
        level: float = 0.95,
        kind: str = "confidence",
        weights: Any = None,
        offset: Any = None,
        scale: str = "response",
        extrapolate: str = "raise",
    ) -> pd.DataFrame:
        """`predict` with `lower` and `upper` limits, conditional on the knots.

        A "confidence" interval is for the mean. A "prediction" interval, for Gaussian models, is
        for one new row from a new group; a weighted fit needs the new rows' `weights`.
        """
        rows, _ = inference.at_new_rows(self, x, covariates, extrapolate)
        eta, errors = rows.values(self.estimate), rows.errors(self.estimate)
        eta += new_offset(self, x, offset, len(eta))
        if one_of(kind, "kind", ("confidence", "prediction")) == "prediction":
            errors = np.hypot(errors, new_noise(self, x, weights, len(eta)))
        table = inference.estimate_table(eta, errors, self.estimate, level)
        table = table[["estimate", "lower", "upper"]].copy()
        table[:] = self._on_scale(table.to_numpy(), scale)
        return table.set_axis(x.index) if isinstance(x, pd.DataFrame | pd.Series) else table

    def difference(
        self, start: Any, end: Any, *, level: float = 0.95, extrapolate: str = "raise"
    ) -> pd.DataFrame:
        """f(end) − f(start) on the link scale, covariates held still, with its interval."""
        return self._table(inference.differences(self, start, end, extrapolate), level)

    def curve(self, points: Floats) -> tuple[Floats, Floats]:
        """Link-scale values and standard errors at numbers, for typical covariates, no offset."""
        points = np.reshape(points, (-1, len(self.margins)))
        rows = inference.at_points(self, points, typical_terms(self.description), "nan")
        return rows.values(self.estimate), rows.errors(self.estimate)

    @property
    def typical_shift(self) -> float:
        """What typical covariates add to the spline, and so to its control points."""
        return float(typical_terms(self.description) @ self._covariate_coef)

    def critical_value(self, level: float = 0.95) -> float:
        """How many standard errors an interval spans on each side."""
        return inference.critical_value(self.estimate, level)

    def _table(self, rows: inference.Combinations, level: float) -> pd.DataFrame:
        estimate = self.estimate
        return inference.estimate_table(
            rows.values(estimate), rows.errors(estimate), estimate, level
        )

    def _on_scale(self, eta: Floats, scale: str) -> Floats:
        is_link = one_of(scale, "scale", ("response", "link")) == "link"
        return eta if is_link else self.family.inverse(eta)

    # The rows

    @property
    def rows(self) -> Rows | None:
        """The rows used, as numbers."""
        return None if self.model is None else self.model.rows

    def require_model(self) -> Model:
        """The model, or an error if this fit came from a file."""
        if self.model is None:
            raise ValueError(
                "A saved fit holds none of the data; fit it again with sw.fit(x, y, saved.basis)"
            )
        return self.model

    @property
    def _covariate_coef(self) -> Floats:
        return self.estimate.coef[self.basis.n_basis :]

    def linear_predictor(self, rows: Rows) -> Floats:
        """The link-scale mean of any rows in this fit's coding."""
        eta = self.spline.at(rows.x) + rows.covariates @ self._covariate_coef
        return eta if rows.offset is None else eta + rows.offset

    @cached_property
    def fitted(self) -> Floats:
        """The mean of each row in the order of the input; NaN for a dropped row."""
        model = self.require_model()
        return model.in_input_order(self.family.inverse(self.linear_predictor(model.rows)))

    @cached_property
    def residuals(self) -> Floats:
        """y − `fitted`."""
        model = self.require_model()
        return frozen(model.in_input_order(model.rows.y) - self.fitted)

    def adjusted(self, rows: Rows) -> Floats:
        """The partial residuals of any rows, such as a sample to draw."""
        eta = self.linear_predictor(rows)
        working = (rows.y - self.family.inverse(eta)) / self.family.variance(eta)
        return self.spline.at(rows.x) + self.typical_shift + working

    def to_frame(self) -> pd.DataFrame:
        """Fitted values and residuals, with the index of the input."""
        columns = {"fitted": self.fitted, "residual": self.residuals}
        return pd.DataFrame(columns, index=self.require_model().index)

    # Other fits to the same data

    def quantile_knots(self, margin: int | str, count: int) -> Floats:
        """The numbers at which `n_knots=count` would place a margin's knots."""
        place = margin_index(margin, self.spline.axes)
        return self.require_model().rows.quantile_knots(place, whole_number(count, "n_knots"))

    def refit(self, basis: BSplineBasis | TensorBasis) -> "Fit":
        """The same model on another basis. Least squares reads only the intervals that changed."""
        model = self.require_model()
        basis = on_axes(basis, [margin.axis for margin in self.margins])
        for margin, (low, high) in zip(basis.margins, model.rows.ranges, strict=True):
            if low < margin.bounds[0] or high > margin.bounds[1]:
                raise ValueError(f"The domain {margin.domain_text} does not cover the data")
        return replace(self, basis=basis, estimate=model.estimate(basis.margins))

    def on_rows(self, rows: Rows, basis: BSplineBasis | TensorBasis | None = None) -> "Fit":
        """The same model on a resample from `rows.take`."""
        model = Model(rows, self.family, self.require_model().fitter)
        basis = basis or self.basis
        description = replace(
            self.description, n_rows=len(rows), n_missing=0, n_weightless=0, ranges=rows.ranges
        )
        return Fit(basis, model.estimate(basis.margins), description, model)
