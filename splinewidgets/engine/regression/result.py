"""A fitted regression spline."""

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
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.inputs.points import read_points
from splinewidgets.engine.inputs.tables import is_table
from splinewidgets.engine.regression import inference, reporting
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.data.new_rows import new_noise, new_offset
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.placement import on_axes
from splinewidgets.engine.regression.solvers.estimate import UNDETERMINED
from splinewidgets.engine.summary import Summarised


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Summarised):
    """A spline fitted by `fit`. One loaded from a file has no rows.

    Standard errors and intervals are conditional on the knots: they do not allow for the knots
    having been chosen from the same data.
    """

    _core: FitCore

    def facts(self) -> Mapping[str, str]:
        return reporting.facts(self._core)

    # The spline

    @property
    def basis(self) -> BSplineBasis | TensorBasis:
        """The spline's basis."""
        return self._core.basis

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
        return self._core.estimate.coef[: self.basis.n_basis].reshape(self.basis.shape)

    @property
    def spline(self) -> Spline:
        """The spline alone, on the link scale: covariates at zero and at their reference levels."""
        return self._core.spline

    @cached_property
    def determined(self) -> Bools:
        """Which of `coef` the data decide. The others hold harmless stand-ins."""
        loose = np.abs(self._core.estimate.null_space[: self.basis.n_basis]).max(
            axis=1, initial=0.0
        )
        return frozen((loose <= UNDETERMINED).reshape(self.basis.shape))

    # The model and its statistics

    @property
    def family(self) -> Family:
        """The response's distribution: `.name`, `.link` and `.inverse`."""
        return self._core.family

    @property
    def response(self) -> str:
        """The name of y."""
        return self._core.description.response

    @property
    def n_rows(self) -> int:
        """The number of rows used."""
        return self._core.description.n_rows

    @property
    def n_dropped(self) -> int:
        """The number of rows left out for a missing value or a weight of 0."""
        return self._core.description.n_dropped

    @property
    def rank(self) -> int:
        """How many coefficients the data determine, covariates' included."""
        return self._core.estimate.rank

    @property
    def rss(self) -> float:
        """The weighted sum of squared residuals."""
        return self._core.estimate.rss

    @property
    def deviance(self) -> float:
        """The RSS for least squares, −2·loglik for a random intercept, else the family's."""
        return self._core.estimate.deviance

    @property
    def loglik(self) -> float:
        """The maximised log-likelihood, infinite for an exact Gaussian fit."""
        return self._core.estimate.loglik

    @property
    def wiggle(self) -> float:
        """∫ f″², or NaN if the data leave a gap."""
        return self._core.wiggle

    @property
    def sign_changes(self) -> int | None:
        """How often a curve's slope changes sign. None for a net, or if the data leave a gap."""
        return self._core.sign_changes

    @property
    def rse(self) -> float:
        """√(RSS / (rows − rank)), or NaN if no row is spare."""
        return self._core.rse

    @property
    def aic(self) -> float:
        """Akaike's criterion. As in R, variances count as parameters; knot positions do not."""
        return self._core.aic

    @property
    def bic(self) -> float:
        """Schwarz's criterion, with the parameters of `aic` and the number of rows."""
        return self._core.bic

    @property
    def covariance(self) -> Floats:
        """The covariance of `coef.ravel()` followed by the covariates' coefficients."""
        return self._core.estimate.covariance_root @ self._core.estimate.covariance_root.T

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What the user should know about this fit: gaps, dropped rows, undefined statistics."""
        return reporting.notes(self._core)

    def summary(self) -> pd.Series:
        """The fit's statistics, by name."""
        return pd.Series(reporting.summary(self._core), name=self.response, dtype=object)

    def coefficients(self, level: float = 0.95) -> pd.DataFrame:
        """Each coefficient with its standard error, interval and p-value; covariates come first."""
        names = [f"spline{list(place)}" for place in np.ndindex(self.basis.shape)]
        table = inference.each_coefficient(self._core).table(self._core.estimate, level)
        return table.set_axis(pd.Index(self._core.description.terms + names, name="term"))

    # New points

    @property
    def typical_covariates(self) -> dict[str, Any]:
        """Each numeric covariate's mean and each categorical one's reference level."""
        return {
            covariate.name: covariate.typical for covariate in self._core.description.covariates
        }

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
        rows, shape = inference.at_new_rows(self._core, x, covariates, extrapolate)
        eta = rows.values(self._core.estimate)
        eta += new_offset(self._core.description, x, offset, len(eta))
        return self._on_scale(eta, scale).reshape(shape)[()]

    def standard_error(self, x: Any, covariates: Any = None, *, extrapolate: str = "raise") -> Any:
        """The standard error of the mean on the link scale; without covariates, of `spline(x)`."""
        if covariates is None and not is_table(x):
            points, shape = read_points(x, self.spline.axes)
            rows = inference.spline_alone(self._core, points, extrapolate)
        else:
            rows, shape = inference.at_new_rows(self._core, x, covariates, extrapolate)
        return rows.errors(self._core.estimate).reshape(shape)[()]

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
        rows, _ = inference.at_new_rows(self._core, x, covariates, extrapolate)
        eta, errors = rows.values(self._core.estimate), rows.errors(self._core.estimate)
        eta += new_offset(self._core.description, x, offset, len(eta))
        if one_of(kind, "kind", ("confidence", "prediction")) == "prediction":
            errors = np.hypot(
                errors, new_noise(self._core.description, self._core.estimate, x, weights, len(eta))
            )
        table = inference.estimate_table(eta, errors, self._core.estimate, level)
        table = table[["estimate", "lower", "upper"]].copy()
        table[:] = self._on_scale(table.to_numpy(), scale)
        return table.set_axis(x.index) if isinstance(x, pd.DataFrame | pd.Series) else table

    def difference(
        self, start: Any, end: Any, *, level: float = 0.95, extrapolate: str = "raise"
    ) -> pd.DataFrame:
        """f(end) − f(start) on the link scale, covariates held still, with its interval."""
        return inference.differences(self._core, start, end, extrapolate).table(
            self._core.estimate, level
        )

    def _on_scale(self, eta: Floats, scale: str) -> Floats:
        is_link = one_of(scale, "scale", ("response", "link")) == "link"
        return eta if is_link else self.family.inverse(eta)

    # The rows

    @cached_property
    def fitted(self) -> Floats:
        """The mean of each row in the order of the input; NaN for a dropped row."""
        model = self._core.require_model()
        return model.in_input_order(self.family.inverse(self._core.linear_predictor(model.rows)))

    @cached_property
    def residuals(self) -> Floats:
        """y − `fitted`."""
        model = self._core.require_model()
        return frozen(model.in_input_order(model.rows.y) - self.fitted)

    def to_frame(self) -> pd.DataFrame:
        """Fitted values and residuals, with the index of the input."""
        columns = {"fitted": self.fitted, "residual": self.residuals}
        return pd.DataFrame(columns, index=self._core.require_model().index)

    # Other fits to the same data

    def refit(self, basis: BSplineBasis | TensorBasis) -> "Fit":
        """The same model on another basis. Least squares reads only the intervals that changed."""
        model = self._core.require_model()
        basis = on_axes(basis, [margin.axis for margin in self.margins])
        for margin, (low, high) in zip(basis.margins, model.rows.ranges, strict=True):
            if low < margin.bounds[0] or high > margin.bounds[1]:
                raise ValueError(f"The domain {margin.domain_text} does not cover the data")
        return Fit(replace(self._core, basis=basis, estimate=model.estimate(basis.margins)))
