"""Rows with a way to fit them: everything about a regression except its basis."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, frozen
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import spans_constants
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.inputs.limits import (
    MAX_COEFFICIENTS_PER_ROW,
    MAX_FITTED_COEFFICIENTS,
    within_limit,
)
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families import GAUSSIAN, Family
from splinewidgets.engine.regression.solvers.cells import Cells, Compressor
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import UNDETERMINED, Estimate, gaussian_loglik
from splinewidgets.engine.regression.solvers.generalised import fit_generalised
from splinewidgets.engine.regression.solvers.least_squares import Solution, solve
from splinewidgets.engine.regression.solvers.mixed import fit_random_intercept
from splinewidgets.engine.regression.solvers.plugin import Fitter, fit_with
from splinewidgets.engine.regression.solvers.sandwich import with_robust_covariance
from splinewidgets.engine.regression.solvers.triangles import Columns
from splinewidgets.engine.summary import counted
from splinewidgets.engine.threads import one_blas_thread

Margins = tuple[BSplineBasis, ...]
_WORTH_THREADS = 1000
_EPSILON = float(np.finfo(float).eps)


def check_size(n_coefficients: int, n_rows: int) -> None:
    """Refuse a model too large to fit, or so far beyond its data that it must be a mistake."""
    advice = "use fewer knots or margins"
    within_limit(n_coefficients, MAX_FITTED_COEFFICIENTS, "coefficients", advice)
    limit = max(100, MAX_COEFFICIENTS_PER_ROW * n_rows)
    within_limit(n_coefficients, limit, f"coefficients on {counted(n_rows, 'row')}", advice)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Estimates coefficients on any basis that covers its rows.

    `covariates` is for naming a redundant one. A resample leaves it empty, because a rare level
    may then be absent through no fault of the user's. `index` labels the rows of the input.
    """

    rows: Rows
    family: Family
    fitter: Fitter | None = None
    covariates: tuple[Covariate, ...] = ()
    index: pd.Index | None = None
    _compressors: dict[bool, Compressor] = field(default_factory=dict, init=False)

    def cells(self, margins: Margins) -> Cells:
        """The compressed rows, which serve these margins and any with a subset of their knots."""
        centred = spans_constants(margins)
        if centred not in self._compressors:
            self._compressors[centred] = Compressor(self._problem(centred))
        return self._compressors[centred](margins)

    def estimate(self, margins: Margins, cells: Cells | None = None) -> Estimate:
        """Fit on `margins`. With `cells` from a finer basis, least squares reads no rows."""
        size = math.prod(margin.n_basis for margin in margins)
        check_size(size, len(self.rows))
        with one_blas_thread(size < _WORTH_THREADS):
            return self._estimate(margins, cells or self.cells(margins))

    def in_input_order(self, values: Floats) -> Floats:
        """A value for each of `rows`, put where that row stood in the input; NaN if dropped."""
        if self.rows.positions is None or self.index is None:
            return frozen(values)
        spread = np.full(len(self.index), np.nan)
        spread[self.rows.positions] = values
        return frozen(spread)

    def _estimate(self, margins: Margins, cells: Cells) -> Estimate:
        solution = solve(cells, margins)
        terms = tuple(term for covariate in self.covariates for term in covariate.terms)
        design = Design(self.rows, margins, self._problem(spans_constants(margins)), terms)
        self._refuse_redundant(solution.null_space)
        if self.fitter is not None:
            estimate = fit_with(self.fitter, design, self.family, solution.null_space)
        elif self.family is not GAUSSIAN:
            estimate = fit_generalised(design, self.family)
        else:
            estimate = self._gaussian(solution)
            if self.rows.groups is not None:
                estimate = fit_random_intercept(design, self.rows.groups, estimate)
        if self.rows.clusters is not None:
            estimate = with_robust_covariance(design, self.family, self.rows.clusters, estimate)
        return _uncentred(estimate, design.problem.centres)

    def _problem(self, centred: bool) -> Columns:
        centres = self._centres if centred else np.zeros_like(self._centres)
        return Columns(self.rows.x, self.rows.covariates, self._target, self.rows.weights, centres)

    @cached_property
    def _target(self) -> Floats:
        return self.rows.y if self.rows.offset is None else self.rows.y - self.rows.offset

    @cached_property
    def _centres(self) -> Floats:
        """Typical values, whose removal keeps the digits of data far from zero."""
        # A median is one of the values, so that a constant column becomes exactly zero.
        sample = slice(None, None, len(self.rows) // 101 + 1)
        values = np.column_stack([self.rows.covariates[sample], self._target[sample]])
        centres = np.sort(values, axis=0)[len(values) // 2]
        if self.family is not GAUSSIAN or self.fitter is not None:
            centres[-1] = 0.0
        return centres

    @cached_property
    def _log_weights(self) -> float:
        return 0.0 if self.rows.weights is None else float(np.log(self.rows.weights).sum())

    @cached_property
    def rounding(self) -> float:
        """The size of the residuals that rounding alone can leave."""
        low, high = float(self._target.min()), float(self._target.max())
        return _EPSILON * (max(-low, high) + 16 * (high - low))

    @cached_property
    def _rounding_rss(self) -> float:
        total = len(self.rows) if self.rows.weights is None else float(self.rows.weights.sum())
        return total * self.rounding**2

    def _gaussian(self, solution: Solution) -> Estimate:
        spare_rows = len(self.rows) - solution.root.shape[1]
        rss = solution.rss if spare_rows and solution.rss > self._rounding_rss else 0.0
        return Estimate(
            solution.coef,
            solution.root,
            solution.null_space,
            scale=math.sqrt(rss / spare_rows) if spare_rows else math.nan,
            rss=rss,
            deviance=rss,
            loglik=gaussian_loglik(rss, len(self.rows), self._log_weights),
            n_variances=1,
            df=spare_rows,
        )

    def _refuse_redundant(self, null_space: Floats) -> None:
        if not (self.covariates and null_space.size):
            return
        owners = [covariate.name for covariate in self.covariates for _ in covariate.terms]
        spreads = np.ptp(self.rows.covariates, axis=0)
        shares = np.abs(null_space[-len(owners) :]).max(axis=1)
        redundant = np.where(spreads > 0, shares * spreads > UNDETERMINED, shares > 0)
        names = list(dict.fromkeys(np.array(owners)[redundant].tolist()))
        if names:
            others = "".join(f" and {shown(name)}" for name in names[:-1])
            raise ValueError(
                f"Covariate {shown(names[-1])} is redundant: it is constant, or it follows from "
                f"the spline{others}. Remove it"
            )


def _uncentred(estimate: Estimate, centres: Floats) -> Estimate:
    """Move the centring into the spline, whose functions sum to one."""
    n_basis = len(estimate.coef) - len(centres) + 1

    def shifted(array: Floats) -> Floats:
        if len(centres) == 1:
            return array
        return np.concatenate([array[:n_basis] - centres[:-1] @ array[n_basis:], array[n_basis:]])

    coef = shifted(estimate.coef).copy()
    coef[:n_basis] += centres[-1]
    robust_root = None if estimate.robust_root is None else shifted(estimate.robust_root)
    return replace(estimate, coef=coef, root=shifted(estimate.root), robust_root=robust_root)
