"""The one model of the noise, and what it makes of a likelihood's scores and curvature.

With D the family's variances times the noise's own, and R its correlation, V = D^½ R D^½. Working
residuals r then have the score XᵀV⁻¹r and the curvature XᵀV⁻¹X (Liang and Zeger 1986, Biometrika
73, 13–22).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.data.sites import Sites
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.families.base import Working
from splinewidgets.engine.regression.noise.correlation import Correlation, Series
from splinewidgets.engine.regression.noise.variance import VarianceFunction
from splinewidgets.engine.regression.solvers.design import Matrix
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.regression.solvers.mixed import whitened_effects
from splinewidgets.engine.regression.terms.base import Variables

#: The normal scores at which the noise's quantiles are kept.
SCORES = np.linspace(-3, 3, 25)
# The normal shape counts as so many residuals.
_PRIOR_ROWS = 20
# Weights are trimmed: a stretch that looks quiet may only have missed its rare large values.
_LEAST_SHARE = 0.03


@dataclass(frozen=True, eq=False)
class Noise:
    """What a smooth found. It holds no rows."""

    #: For a family with a scale.
    variance: VarianceFunction | None = None
    #: For counts, the a and b of `overdispersion`.
    overdispersion: tuple[float, float] = (0.0, 0.0)
    correlation: Correlation | None = None
    #: How far the standardised residuals' quantiles lie from `SCORES`.
    skews: Floats | None = None
    #: If no y is negative, the chance that a new one is; otherwise 1.
    negative: float = 1.0
    #: What a degree of freedom costs, over what a fit with fixed knots believes.
    design_effect: float = 1.0
    #: How much more a searched knot costs, since a search is drawn to the noisiest rows.
    search_effect: float = 1.0

    def variances(
        self, rows: Rows, variables: Variables, eta: Floats, weights: Floats
    ) -> tuple[Floats, Floats | float]:
        """What each row's working `weights` must be divided by, and the share due to trimming."""
        if self.variance is None:
            extra, growth = self.overdispersion
            return 1 + extra + growth * weights / rows.sampling_or_one, 0.0
        true = self.variance(variables, eta)
        trimmed = np.maximum(true, _LEAST_SHARE * true.mean())
        return trimmed, 1 - true / trimmed if true.min() < trimmed.min() else 0.0

    def quantile(self, score: float) -> float:
        """How far the noise's quantile lies from this one of normal noise."""
        return 0.0 if self.skews is None else float(np.interp(score, SCORES, self.skews))

    def at_level(self, name: str, place: int) -> "Noise":
        """For rows that all have one level of a variable."""
        return replace(self, variance=self.variance and self.variance.at_level(name, place))


def skews_of(residuals: Floats) -> Floats:
    """`Noise.skews`, from standardised residuals. Beyond the last of them the shift stays."""
    count = len(residuals)
    scores = SCORES.clip(*ndtri(np.array([1, count]) / (count + 1)))
    return (np.quantile(residuals, ndtr(scores), method="weibull") - scores) * (
        count / (count + _PRIOR_ROWS)
    )


@dataclass(frozen=True, eq=False)
class Whitened:
    """The likelihood at `eta` under some noise, as in generalised estimating equations.

    `variances` divide the working weights. `effects` is a fit whose random effects the groups have.
    """

    design: Matrix
    family: Family
    eta: Floats
    plain: Working
    variances: Floats | float = 1.0
    series: Series | None = None
    effects: Estimate | None = None
    #: The share of the `variances` that trimming added. The loss expects that much white noise.
    padding: Floats | float = 0.0

    @cached_property
    def weights(self) -> Floats:
        return self.plain.weights / self.variances

    @cached_property
    def residuals(self) -> Floats:
        """The working residuals."""
        return self.plain.scores / self.plain.weights

    @cached_property
    def loadings(self) -> sparse.csr_array | None:
        """The groups' `whitened_effects`."""
        if self.effects is None:
            return None
        return whitened_effects(replace(self.design.rows, weights=self.weights), self.effects)

    def solve(self, residuals: Floats) -> Floats:
        """Each row's score: the inverse of the working covariance times some residuals."""
        if self.series is not None:
            roots = np.sqrt(self.weights)
            return roots * self.series.solve(roots * residuals)
        scores, loadings = self.weights * residuals, self.loadings
        return scores if loadings is None else scores - loadings @ (residuals @ loadings)

    @cached_property
    def independent_gram(self) -> Floats:
        """The curvature if rows shared no noise."""
        if self.family.is_relative:  # Its rows all have one variance.
            return self.family.information(self.design, self.eta, self.plain) / np.mean(
                self.variances
            )
        return self.design.gram(self.weights)

    @cached_property
    def gram(self) -> Floats:
        if self.series is not None:
            sums = self.design.sums_by(self.series.sites.codes, np.sqrt(self.weights))
            return self.series.products(self.independent_gram, sums.toarray())
        if self.loadings is None:
            return self.independent_gram
        groups, count = self.design.rows.groups, self.loadings.indptr[1]
        assert groups is not None
        sums = sparse.vstack(
            [self.design.sums_by(groups, each) for each in self.loadings.data.reshape(-1, count).T]
        )
        return self.independent_gram - (sums.T @ sums).toarray()

    def quadratic(self, centre: Floats, residuals: Floats | None = None) -> Quadratic:
        """About the coefficients that give `eta`, for its own residuals or others."""
        residuals = self.residuals if residuals is None else residuals
        scores = self.solve(residuals)
        loss = float(scores @ residuals) + self.padded(self.series)
        return Quadratic(centre, loss, self.design.correlate(scores), self.gram)

    def padded(self, series: Series | None) -> float:
        """What white noise of the `padding`'s variance would add to the loss."""
        weights = series.diagonal if series is not None and np.any(self.padding) else 1.0
        return float(np.sum(self.padding * weights))

    def products(self, directions: Floats, residuals: Floats) -> Floats:
        """Of the standardised design along some directions and, last, of some residuals."""
        scores = self.weights * residuals
        gradient = (self.design.correlate(scores) @ directions)[None]
        gram = directions.T @ self.independent_gram @ directions
        return np.block([[gram, gradient.T], [gradient, scores @ residuals]])

    def sums(self, sites: Sites, directions: Floats, residuals: Floats) -> Floats:
        """Each site's sums of the same columns."""
        roots = np.sqrt(self.weights)
        sums = self.design.sums_by(sites.codes, roots) @ directions
        return np.column_stack([sums, np.bincount(sites.codes, roots * residuals)])
