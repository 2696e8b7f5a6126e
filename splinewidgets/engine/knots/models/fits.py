"""A regression as the search sees it."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import starmap
from typing import Self

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints, Progress
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import (
    join_margins,
    spans_constants,
    tensor_design,
)
from splinewidgets.engine.knots.models.base import Knots, Knotted, as_knots
from splinewidgets.engine.knots.optimize.problem import Problem
from splinewidgets.engine.knots.optimize.sites import Plan, bin_starts, spacing_for, to_unit
from splinewidgets.engine.knots.reduction.reduce import reduce_knots
from splinewidgets.engine.knots.resampling import independent_units, resampled_rows
from splinewidgets.engine.regression.inference.combinations import curve
from splinewidgets.engine.regression.reporting import family_name
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.marginal import linearised
from splinewidgets.engine.regression.solvers.mixed import less_effects, whitened_effects

_LEAST_REDUCTION_START = 30
_MOST_GROUP_DIRECTIONS = 60
# Knots that fence in a run of zeros send the link there towards infinity, with its standard error.
_MOST_LINK_ERROR = 3.0


class KnottedFit(Knotted[Fit]):
    """A fit, whose loss is that of its own likelihood."""

    def __init__(self, model: Fit) -> None:
        self.model, self.margins = model, model.margins
        self._rows, about = model._core.require_model().rows, model._core.description
        self.samples = self._rows.distinct
        has_likelihood = about.fitter and not math.isnan(model.loglik)
        self.loss = -2 * model.loglik if has_likelihood else model.deviance
        self.loss_name = "RSS" if about.is_least_squares else "Deviance"
        if about.penalty is not None:  # Knots could lower the deviance by evading the penalty.
            self.loss, self.loss_name = (self.loss if math.isnan(model.aic) else model.aic), "AIC"
        self.is_quadratic = self.loss_name == "RSS" and not about.formula.is_shaped
        is_likelihood = about.n_groups or about.fitter or about.n_events or model.family.theta
        is_likelihood = is_likelihood or about.correlation == "ar1"
        self.has_zero = not is_likelihood and about.penalty is None
        self.refit_cost = (
            len(self._rows)
            * 4 ** len(self.margins)
            / (3e4 if self.is_quadratic else 2e3 / model._core.require_model().effort)
        )
        #: The fit that a search began from, which sets how loose its refits may be.
        self._origin: KnottedFit | None = None

    @cached_property
    def _units(self) -> tuple[str, Ints | None]:
        return independent_units(self.model._core)

    @property
    def unit(self) -> str:  # type: ignore[override]
        return self._units[0]

    def refit(self, knots: Knots) -> Self:
        margins = list(map(BSplineBasis.with_knots, self.margins, knots))
        other = type(self)(self.model.refit(join_margins(margins), chosen=True))
        other._origin = self._origin or self
        return other

    def resampled(self, generator: np.random.Generator) -> Self | None:
        rows = resampled_rows(self._rows, self._units[1], generator)
        pairs = zip(self.margins, rows.distinct, strict=True)
        # Knots that cannot move would pass for stable ones.
        if any(len(values) <= each.n_basis for each, values in pairs if len(each.knot_values)):
            return None
        try:
            return type(self)(Fit(self.model._core.on_rows(rows)))
        except ValueError:
            return None

    def placed(self, place: int, count: int, placement: str) -> Floats:
        """The knots that `n_knots=count` gives one margin."""
        return self.model._core.quantile_knots(place, count, placement)

    def greedy(self, progress: Progress | None = None) -> Knots:
        wanted = sum(self.counts)
        most = [
            min(max(4 * count, _LEAST_REDUCTION_START) // len(self.margins), len(values) // 3)
            for count, values in zip(self.counts, self.samples, strict=True)
        ]
        while True:
            counts = np.maximum(most, self.counts).tolist()
            try:
                dense = self.refit(
                    as_knots(starmap(self.model._core.quantile_knots, enumerate(counts)))
                )
                return KnottedFit(reduce_knots(dense.model, progress=progress)[wanted]).knots
            except ValueError:  # The data cannot carry so fine a start.
                if sum(counts) == wanted:
                    raise
                most = [2 * count // 3 for count in most]

    def traits(self) -> dict[str, str]:
        penalty = self.model._core.description.penalty
        text = ", ".join(f"{each:.3g}" for each in penalty) if isinstance(penalty, tuple) else None
        noise = "independent" if self.model._core.estimate.correlation is None else "AR 1"
        return super().traits() | {
            "Penalty": text or ("REML" if penalty else "none"),
            "Noise": noise,
            "Scale of x": " × ".join(self.model._core.x_scale),
            "Left out": f"{len(self.model.left_out):,}",
            "Family": family_name(self.model._core.description),
        }

    def scores(self) -> dict[str, float]:
        fit = self.model
        error = (
            {"RSE": fit.rse}
            if fit._core.description.is_least_squares
            else {"Deviance": fit.deviance}
        )
        return error | {"BIC": fit.bic}

    def _is_as_sound(self, other: Self) -> bool:
        most = max(_MOST_LINK_ERROR, 2 * (self._origin or self)._link_error)
        return other.model.rank >= self.model.rank and other._link_error <= most

    @cached_property
    def _link_error(self) -> float:
        """The largest standard error of a Poisson or binomial spline among a spread of its rows."""
        if self.model.family.has_scale:
            return 0.0
        x = self._rows.x
        errors = curve(self.model._core, x[:: len(x) // 5000 + 1])[1]
        return float(np.nanmax(errors, initial=0.0)) / self.model.family.unit(self._rows)

    def problem(self, plan: Plan) -> Problem:
        rows, margin = self._rows, self.margins[plan.place]
        q = self.model._core.term.size // margin.n_basis
        x, distinct = rows.x[:, plan.place], rows.distinct[plan.place]
        starts = bin_starts(distinct, margin.knot_values, plan.n_sites(margin, q))
        sites, n = np.searchsorted(distinct[starts], x, side="right") - 1, len(starts)
        counts = np.bincount(sites)
        centres = distinct[starts] + np.bincount(sites, x - distinct[starts][sites]) / counts
        # A strip of a net has q coefficients, so it takes q rows to make a sample.
        samples = np.diff(starts, append=len(distinct)).astype(float)
        # Scattered rows cover a strip less evenly than a line of a grid, so more are needed.
        spare = np.clip(len(rows) / (2 * q * margin.n_basis), 1, 4)
        samples = np.where(counts >= q * samples, samples, counts / (q * spare))

        weights, scores = self._working_values()
        others = self._other_margins(plan.place)
        by_site = sparse.csr_array(
            (
                others.data,
                others.indices + q * np.repeat(sites, np.diff(others.indptr)),
                others.indptr,
            ),
            shape=(len(rows), n * q),
        ).T
        covariates = self._covariates()
        weighted = weights[:, None] * covariates
        problem = Problem(
            spacing_for(margin, plan, to_unit(margin, centres), samples),
            margin.degree,
            margin.boundary,
            weight=(by_site @ (sparse.diags_array(weights) @ others)).toarray().reshape(n, q, q),
            reference=self._reference(plan.place, centres),
            residual=(by_site @ scores).reshape(n, q, 1),
            covariates=(by_site @ weighted).reshape(n, q, -1),
            covariate_gram=covariates.T @ weighted,
            covariate_residual=covariates.T @ scores[:, None],
        )
        if rows.groups is None or not self.model._core.estimate.group_sd:
            return problem
        return self._with_effects(problem, plan.place, by_site, covariates, weights)

    def _working_values(self) -> tuple[Floats, Floats]:
        """Each row's weight, and its weighted residual, as in a step of Fisher scoring."""
        rows, core = self._rows, self.model._core
        working = linearised(core.family, rows, core.linear_predictor(rows), core.estimate)
        least = 1e-10 * np.minimum(rows.weights_or_ones, working.weights.max())
        return np.maximum(working.weights, least), less_effects(working, rows, core.estimate)

    def _other_margins(self, place: int) -> sparse.csr_array:
        core, rows = self.model._core, self._rows
        others = np.delete(np.arange(len(core.term.factors)), core.term.lead + place)
        if not len(others):
            return sparse.csr_array(np.ones((len(rows), 1)))
        points = core.formula.points(rows.x, rows.covariates)[:, others]
        return tensor_design([core.term.factors[other] for other in others], points)

    def _covariates(self) -> Floats:
        """The covariates, centred where the spline allows it, and of size one."""
        covariates = self.model._core.formula.columns(self._rows.covariates)
        if spans_constants(self.margins):
            covariates = covariates - covariates.mean(axis=0)
        sizes = np.abs(covariates).max(axis=0)
        return covariates[:, sizes > 0] / sizes[sizes > 0]

    def _reference(self, place: int, centres: Floats) -> Floats:
        term, coef = self.model._core.term, self.model._core.estimate.coef
        coef = np.moveaxis(coef[: term.size].reshape(term.sizes), term.lead + place, 0)
        if spans_constants(self.margins):
            coef = coef - np.median(coef)
        return (self.margins[place].design(centres) @ coef.reshape(len(coef), -1))[:, :, None]

    def _with_effects(
        self,
        problem: Problem,
        place: int,
        by_site: sparse.csc_array,
        covariates: Floats,
        weights: Floats,
    ) -> Problem:
        """Let the random effects follow the knots, as a few more covariates.

        When the spline changes, the effects change by shrunken group means of that change.
        The group means of a fine spline basis therefore span nearly all that is needed.
        """
        (n, q, p), members = (
            problem.covariates.shape,
            whitened_effects(replace(self._rows, weights=weights), self.model._core.estimate),
        )
        site_sums, covariate_sums = by_site @ members, np.asarray(members.T @ covariates)

        margin = self.margins[place]
        knots = np.append(to_unit(margin, margin.knot_values), problem.spacing.place(
            np.linspace(0, problem.spacing.ranks[-1], 22)[1:-1]
        ))  # fmt: skip
        fine = BSplineBasis(np.unique(knots), degree=margin.degree, domain=(0, 1))
        splines = sparse.kron(fine.design(problem.spacing.x), sparse.eye_array(q))
        changes = np.hstack([(site_sums.T @ splines).toarray(), covariate_sums])
        changes /= np.maximum(np.linalg.norm(changes, axis=0), 1e-300)
        directions = np.linalg.svd(changes, full_matrices=False)[0][:, : _MOST_GROUP_DIRECTIONS + p]

        added, mixed = directions.shape[1], directions.T @ covariate_sums
        return replace(
            problem,
            covariates=np.dstack(
                [problem.covariates, (site_sums @ directions).reshape(n, q, added)]
            ),
            covariate_gram=np.block([[problem.covariate_gram, mixed.T], [mixed, np.eye(added)]]),
            covariate_residual=np.vstack([problem.covariate_residual, np.zeros((added, 1))]),
        )
