"""What the package itself needs of a fit. `Fit` is its face for users."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.bases.turning import slope_sign_changes
from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.engine.inputs.points import margin_index
from splinewidgets.engine.regression.data.description import Description
from splinewidgets.engine.regression.data.new_rows import typical_terms
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families import FAMILIES, Family
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.solvers.estimate import Estimate


@dataclass(frozen=True, eq=False, repr=False)
class FitCore:
    """An estimate on a basis. One from a file has no `model`, and so no rows."""

    basis: BSplineBasis | TensorBasis
    estimate: Estimate
    description: Description
    model: Model | None = None

    @property
    def family(self) -> Family:
        return FAMILIES[self.description.family]

    @cached_property
    def spline(self) -> Spline:
        coef = self.estimate.coef[: self.basis.n_basis]
        return Spline(self.basis, coef.reshape(self.basis.shape))

    @property
    def typical_shift(self) -> float:
        """What typical covariates add to the spline, and so to its control points."""
        return float(typical_terms(self.description) @ self._covariate_coef)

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

    def adjusted(self, rows: Rows) -> Floats:
        """The partial residuals of any rows, such as a sample to draw."""
        eta = self.linear_predictor(rows)
        working = (rows.y - self.family.inverse(eta)) / self.family.variance(eta)
        return self.spline.at(rows.x) + self.typical_shift + working

    def quantile_knots(self, margin: int | str, count: int) -> Floats:
        """The numbers at which `n_knots=count` would place a margin's knots."""
        place = margin_index(margin, self.spline.axes)
        return self.require_model().rows.quantile_knots(place, whole_number(count, "n_knots"))

    def without_rows(self) -> "FitCore":
        """All that can be known of the fit once its data are gone."""
        return replace(self, model=None)

    def on_rows(self, rows: Rows, basis: BSplineBasis | TensorBasis | None = None) -> "FitCore":
        """The same model on a resample from `rows.take`."""
        model = Model(rows, self.family, self.require_model().fitter)
        basis = basis or self.basis
        description = replace(
            self.description, n_rows=len(rows), n_missing=0, n_weightless=0, ranges=rows.ranges
        )
        return FitCore(basis, model.estimate(basis.margins), description, model)

    @property
    def wiggle(self) -> float:
        return math.nan if self.estimate.null_space.size else self.spline.wiggle

    @property
    def sign_changes(self) -> int | None:
        if len(self.basis.margins) > 1 or self.estimate.null_space.size:
            return None
        return slope_sign_changes(self.basis.margins[0], self.spline.coef)

    @property
    def rse(self) -> float:
        spare_rows = self.description.n_rows - self.estimate.rank
        return math.sqrt(self.estimate.rss / spare_rows) if spare_rows else math.nan

    @property
    def aic(self) -> float:
        return 2 * (self.estimate.rank + self.estimate.n_variances) - 2 * self.estimate.loglik

    @property
    def bic(self) -> float:
        return (
            math.log(self.description.n_rows) * (self.estimate.rank + self.estimate.n_variances)
            - 2 * self.estimate.loglik
        )
