"""Rows with a way to fit them: everything about a regression except its knots and its penalty."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, frozen
from splinewidgets.engine.bases.tensor import spans_constants
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.inputs.limits import (
    MAX_COEFFICIENTS_PER_ROW,
    MAX_FITTED_COEFFICIENTS,
    MAX_RESTRAINED_COEFFICIENTS,
    within_limit,
)
from splinewidgets.engine.penalised.coordinates import Penalty
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.data.sites import Sites
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.noise.subjects import (
    at_design_effect,
    with_robust_covariance,
)
from splinewidgets.engine.regression.solvers.cells import Cells, Compressor
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import UNDETERMINED, Estimate
from splinewidgets.engine.regression.solvers.gaussian import Compressed, minimise_squares
from splinewidgets.engine.regression.solvers.least_squares import solve
from splinewidgets.engine.regression.solvers.mixed import GroupSums
from splinewidgets.engine.regression.solvers.newton import maximise_likelihood
from splinewidgets.engine.regression.solvers.plugin import Fitter, fit_with, restrained
from splinewidgets.engine.regression.solvers.serial import fit_correlated
from splinewidgets.engine.regression.solvers.triangles import Columns
from splinewidgets.engine.regression.terms.base import Variables
from splinewidgets.engine.regression.terms.formula import Formula
from splinewidgets.engine.regression.terms.spline import Margins
from splinewidgets.engine.summary import counted
from splinewidgets.engine.threads import WORTH_THREADS, one_blas_thread

#: The option `penalty`, once read: none, by REML, or a multiplier for each margin and each smooth.
Smoothness = Literal["reml"] | tuple[float, ...] | None
_Found = TypeVar("_Found")
#: From here on, a pass over the rows costs more than all the rest of a fit.
MANY_ROWS = 20_000


def check_size(n_coefficients: int, n_rows: int) -> None:
    """Refuse a model too large to fit, or so far beyond its data that it must be a mistake."""
    advice = "use fewer knots or margins"
    within_limit(n_coefficients, MAX_FITTED_COEFFICIENTS, "coefficients", advice)
    limit = max(100, MAX_COEFFICIENTS_PER_ROW * n_rows)
    within_limit(n_coefficients, limit, f"coefficients on {counted(n_rows, 'row')}", advice)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Estimates coefficients on any basis that covers its rows.

    `index` labels the rows of the input. A resample has none, and may lack a rare level through no
    fault of the user's, so its redundant covariates are not refused. `correlation` is the option of
    that name. `shared` keeps what does not depend on any term's knots, or on which is in focus.
    """

    rows: Rows
    family: Family
    formula: Formula
    fitter: Fitter | None = None
    slopes: bool = False
    index: pd.Index | None = None
    correlation: str | None = None
    shared: dict[Hashable, Any] = field(default_factory=dict)
    #: The label of each code of the rows' `strata`.
    strata: tuple[Any, ...] = ()
    #: If some rows are left out, those and the `rows` together.
    everyone: Rows | None = None
    _known: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def remembered(self, key: Hashable, find: Callable[[], _Found]) -> _Found:
        """Something that all fits of this model share, found the first time that it is needed."""
        if key not in self._known:
            self._known.setdefault(key, find())
        return self._known[key]

    def on_rows(self, rows: Rows) -> "Model":
        """The same model on a resample, or on reweighted rows."""
        return replace(self, rows=rows, index=None, shared={}, everyone=None)

    @property
    def all_rows(self) -> Rows:
        """With those that are left out."""
        return self.rows if self.everyone is None else self.everyone

    def with_family(self, family: Family) -> "Model":
        """The same rows under another family, or at another quantile."""
        key = "family", family.name, repr(family.theta)
        return self.remembered(key, lambda: replace(self, family=family))

    @property
    def effort(self) -> int:
        """About how many times as long as a logistic one a fit by IRLS takes."""
        return self.family.effort * (1 if self.rows.groups is None else 20)

    def variables(self, margins: Margins) -> Variables:
        """The rows' coded variables, by name."""
        return self.formula.variables(self.rows.covariates, margins, self.rows.x)

    def looking_at(self, margins: Margins, name: str) -> tuple["Model", Margins]:
        """The same model with the spline in this variable in focus, and that spline's margins."""
        means = self.all_rows.x.mean(axis=0).tolist()
        formula, wanted = self.formula.looking_at(margins, name, means)

        def turned(rows: Rows) -> Rows:
            variables = self.formula.variables(rows.covariates, margins, rows.x)
            x = np.hstack([margin.wrap(variables[margin.axis.name]) for margin in wanted])
            values = np.hstack([variables[each.name] for each in formula.covariates])
            return replace(rows, x=x, covariates=values, along=rows.times).in_order()

        everyone = None if self.everyone is None else turned(self.everyone)
        return replace(self, rows=turned(self.rows), formula=formula, everyone=everyone), wanted

    def design(self, margins: Margins) -> Design:
        """The rows on a basis. Nothing is computed until it is asked for."""
        factors = self.formula.spline(margins).factors
        return Design(self.rows, factors, self._problem(margins), self.formula.labels)

    def cells(self, margins: Margins) -> Cells:
        """The compressed rows, which serve these margins and any with a subset of their knots."""
        key = "compressor", spans_constants(margins)
        compressor = self.remembered(key, lambda: Compressor(self._problem(margins)))
        return compressor(self.formula.spline(margins).factors)

    def compressed(self, margins: Margins) -> Compressed:
        """The `cells`, with the sums that random effects need."""
        if self.rows.groups is None or self.fitter is not None:
            return Compressed(self.cells(margins))
        # The last are kept, since a fit is usually followed by its reduction.
        known, sums = self._known.get("group sums", (None, None))
        if known != margins:
            design, origin = self.design(margins), float(self.rows.times.mean())
            sums = GroupSums(design, origin if self.slopes else None, np.zeros(design.size))
            self._known["group sums"] = margins, sums
        return Compressed(self.cells(margins), sums)

    def estimate(
        self,
        margins: Margins,
        penalty: Smoothness | Penalty = None,
        compressed: Compressed | None = None,
        start: Floats | None = None,
    ) -> Estimate:
        """Fit on `margins`.

        With rows `compressed` on a finer basis, least squares reads none. Other families begin at
        the linear predictor `start`, if one is given.
        """
        design, constraints = self.design(margins), None
        check_size(design.n_splines, len(self.rows))
        if penalty is not None or self.formula.is_shaped:
            what = "coefficients under a penalty or a shape"
            within_limit(design.size, MAX_RESTRAINED_COEFFICIENTS, what, "use fewer knots")
        with one_blas_thread(design.size < WORTH_THREADS):
            if penalty is None:
                penalty = Penalty()
            elif not isinstance(penalty, Penalty):
                roots = self.formula.penalties(margins)
                penalty = Penalty(roots, None if penalty == "reml" else penalty)
            if self.formula.is_shaped:
                constraints = self.formula.constraints(margins)

            def solved(dispersion: float) -> Estimate:
                under = replace(penalty, dispersion=dispersion)
                return self._solved(design, margins, under, constraints, compressed, start)

            is_tuned = penalty.multipliers is None and self.is_clustered
            estimate = at_design_effect(solved, self.rows) if is_tuned else solved(1.0)
        return design.uncentred(estimate)

    @property
    def is_clustered(self) -> bool:
        """Whether rows come in clusters that the likelihood knows nothing of."""
        return self.rows.clusters is not None and self.rows.groups is None and self.fitter is None

    def _solved(
        self,
        design: Design,
        margins: Margins,
        penalty: Penalty,
        constraints: Floats | None,
        compressed: Compressed | None,
        start: Floats | None,
    ) -> Estimate:
        if self.fitter is not None:
            cells = compressed.cells if compressed else self.cells(margins)
            null_space = solve(cells, design.margins).null_space
            self._refuse_redundant(design, null_space)
            estimate = fit_with(self.fitter, design, self.family, null_space)
            if penalty.roots or self.formula.is_shaped:
                estimate = restrained(design, self.family, estimate, penalty, constraints)
        elif self.family.is_squares:
            compressed = compressed or self.compressed(margins)
            estimate = minimise_squares(design, compressed, penalty, constraints)
        else:
            estimate = maximise_likelihood(design, self.family, penalty, constraints, start)
        self._refuse_redundant(design, estimate.null_space)
        if self.correlation == "ar1":
            return fit_correlated(design, self.family, self._sites, estimate, penalty, constraints)
        if self.rows.clusters is None:
            return estimate
        estimate = replace(estimate, design_effect=penalty.dispersion)
        return with_robust_covariance(design, self.family, self.rows.clusters, estimate)

    @cached_property
    def _sites(self) -> Sites:
        """Along `times`, with a series for each level of any `by`."""
        by = next(
            filter(None, (t.by for t in (self.formula.spline(()), *self.formula.splines))), None
        )
        levels = (
            None if by is None else by.decode(self.rows.covariates[:, self.formula.places[by.name]])
        )
        return Sites.of(self.rows.times[:, None], levels)

    def in_input_order(self, values: Floats) -> Floats:
        """A value for each of `rows`, put where that row stood in the input; NaN if dropped."""
        if self.rows.positions is None or self.index is None:
            return frozen(values)
        spread = np.full(len(self.index), np.nan)
        spread[self.rows.positions] = values
        return frozen(spread)

    def _problem(self, margins: Margins) -> Columns:
        problem = self._centred_problem
        return (
            problem if spans_constants(margins) else replace(problem, centres=0 * problem.centres)
        )

    @cached_property
    def _centred_problem(self) -> Columns:
        """Typical values are taken off, which keeps the digits of data far from zero."""
        rows = self.rows
        columns = self.formula.columns(rows.covariates)
        # A median is one of the values, so that a constant column becomes exactly zero.
        sample = slice(None, None, len(rows) // 101 + 1)
        values = np.column_stack([columns[sample], rows.target[sample]])
        centres = np.sort(values, axis=0)[len(values) // 2]
        if not self.family.is_squares or self.fitter is not None:
            centres[-1] = 0.0
        points = self.formula.points(rows.x, rows.covariates)
        return Columns(points, columns, rows.target, rows.weights, centres)

    def _refuse_redundant(self, design: Design, null_space: Floats) -> None:
        if self.index is None or not null_space[design.n_splines :].size:
            return
        owners = [term for term in self.formula.others for _ in term.labels]
        spreads = np.ptp(design.problem.covariates, axis=0)
        shares = np.abs(null_space[design.n_splines :]).max(axis=1)
        redundant = np.where(spreads > 0, shares * spreads > UNDETERMINED, shares > UNDETERMINED)
        if terms := list(dict.fromkeys(owners[place] for place in np.flatnonzero(redundant))):
            *others, name = (shown(" × ".join(term.names)) for term in terms)
            rest = "".join(f" and {each}" for each in others)
            raise ValueError(terms[-1].undetermined.format(name=name, others=rest))
