"""What the package itself needs of a fit. `Fit` is its face for users."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from splinewidgets.engine.arrays import Floats, Frozen
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.tensor import TensorBasis, join_margins
from splinewidgets.engine.bases.turning import slope_sign_changes
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.points import margin_index
from splinewidgets.engine.regression.data.description import Description
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families import FAMILIES, Family
from splinewidgets.engine.regression.hypotheses.anova import term_tests
from splinewidgets.engine.regression.hypotheses.hazards import proportional_hazards
from splinewidgets.engine.regression.hypotheses.score import adaptive_test, fixed_test
from splinewidgets.engine.regression.hypotheses.wald import HYPOTHESES, Null, Test, shape_tests
from splinewidgets.engine.regression.model import MANY_ROWS, Model
from splinewidgets.engine.regression.noise.correlation import Correlation
from splinewidgets.engine.regression.noise.model import Noise
from splinewidgets.engine.regression.options import check_change
from splinewidgets.engine.regression.placement import placed_knots
from splinewidgets.engine.regression.smoothing.smoother import Smoothing, smoothing
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.regression.solvers.gaussian import Compressed
from splinewidgets.engine.regression.terms.formula import Formula
from splinewidgets.engine.regression.terms.spline import SplineTerm

# A linear predictor with a wider range gives some rows too little weight to start from.
_WIDEST_START = 20.0


@dataclass(frozen=True, eq=False)
class Findings:
    """What intervals and tests need from the rows, kept when the rows are not."""

    smooth: "FitCore | None" = None
    tests: tuple[Test, ...] | None = None
    terms: Mapping[str, Test] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class FitCore(Frozen):
    """An estimate on a basis. One from a file has no `model`, and so no rows.

    Only a smooth has `densities`, a `noise` and `edfs`; see `Smoothing`.
    """

    basis: BSplineBasis | TensorBasis
    estimate: Estimate
    description: Description
    model: Model | None = None
    kept: Findings = Findings()
    densities: Mapping[str, Floats] = field(default_factory=dict)
    noise: Noise | None = None
    edfs: Mapping[str, float] = field(default_factory=dict)
    #: The `centiles`, where they cannot be found from the rows.
    kept_centiles: tuple["FitCore", ...] = ()

    @property
    def density(self) -> Floats | None:
        """Of a curve: places along x, the expected knots at each, and its share of the rows."""
        return self.densities.get(self.basis.margins[0].axis.name)

    @cached_property
    def family(self) -> Family:
        return replace(FAMILIES[self.description.family], theta=self.estimate.theta)

    @property
    def formula(self) -> Formula:
        return self.description.formula

    @cached_property
    def term(self) -> SplineTerm:
        return self.formula.spline(self.basis.margins)

    @cached_property
    def spline(self) -> Spline:
        """With `by`, the curve of the reference level."""
        coef = self.estimate.coef[: self.basis.n_basis]
        return Spline(self.basis, coef.reshape(self.basis.shape))

    @cached_property
    def typical_shift(self) -> float:
        """What typical covariates add to the spline, and so to its control points."""
        columns = self.formula.columns(self.formula.typical[None])[0]
        return float(columns @ self.estimate.coef[self.term.size :])

    def holding(self, held: tuple[tuple[str, float], ...]) -> "FitCore":
        """The same fit, with other covariate values for typical ones; see `Formula.held`."""
        return self.described(formula=replace(self.formula, held=held))

    # What the data support

    @cached_property
    def smooth(self) -> "FitCore":
        """The smooth of the same rows. All refits share the work."""
        if self.kept.smooth is not None:
            return self.kept.smooth.holding(self.formula.held)
        model, margins = self.require_model(), self.basis.margins
        # Every move of a drag asks, so the key is made without building a basis.
        key = (
            "smooth",
            self.formula.outlines(margins),
            model.correlation,
            model.family.name,
            self.description.middle,
        )

        def find() -> FitCore:
            if key not in model.shared:
                model.shared[key] = self.from_smoothing(smoothing(model, margins))
            return model.shared[key].looking_at(margins[0].axis.name)

        found = model.remembered(key, find).described(quantiles=self.description.quantiles)
        return found.holding(self.formula.held)

    def from_smoothing(self, found: Smoothing) -> "FitCore":
        """What the smoother found for this fit's model, as a fit."""
        formula, basis = found.model.formula, join_margins(found.margins)
        about = replace(self.description, formula=formula, penalty="reml", chosen=False)
        return FitCore(
            basis,
            found.estimate,
            about,
            found.model,
            Findings(),
            found.densities,
            found.noise,
            found.edfs,
        )

    @property
    def is_smooth(self) -> bool:
        return self.noise is not None

    @property
    def support(self) -> "FitCore":
        """The fit that gives the intervals: the smooth if the knots were chosen, or else this."""
        return self.smooth if self.description.chosen else self

    @property
    def correlation(self) -> Correlation | None:
        """That of the `support`."""
        support = self.support
        if support.estimate.correlation is not None:
            return Correlation(self.along, *support.estimate.correlation)
        return support.noise.correlation if support.noise else None

    @property
    def along(self) -> Axis:
        """The axis of the first x that was passed."""
        home = self.description.home
        return self.formula.named[home[0]].axis if home else self.basis.margins[0].axis

    @cached_property
    def tests(self) -> tuple[Test, ...]:
        """Wald's, unless the data shaped the model or its sandwich rests on subjects.

        A Cox model has one more, of proportional hazards.
        """
        if self.model is None:
            return self.kept.tests or shape_tests(self.term, self.estimate)
        if self.description.is_adaptive or self.description.n_clusters:
            tests = tuple(map(self.score_test, HYPOTHESES.values()))
        else:
            tests = shape_tests(self.term, self.estimate)
        return (*tests, self.support.hazards_test) if self.family.is_relative else tests

    def score_test(self, null: Null) -> Test:
        """For the term in focus."""
        if not self.description.is_adaptive:
            return fixed_test(self.require_model(), self.basis.margins, null)
        smooth = self.smooth
        model, coef = smooth.require_model(), smooth.estimate.coef
        return adaptive_test(model, smooth.basis.margins, coef, smooth.noise, null)

    @cached_property
    def hazards_test(self) -> Test:
        """On all columns. A spline that the data have shaped counts as one: its fitted values."""
        model, margins, coef = self.require_model(), self.basis.margins, self.estimate.coef
        picks = [
            coef[place, None]
            if isinstance(term, SplineTerm) and self.description.is_adaptive
            else np.eye(term.size)
            for term, place in self.formula.terms(margins).items()
        ]
        columns = model.design(margins).times(block_diag(*picks))
        return proportional_hazards(model.rows, self.linear_predictor(model.rows), columns)

    @cached_property
    def term_tests(self) -> Mapping[str, Test]:
        """For each row of `Fit.anova`."""
        return term_tests(self)

    @cached_property
    def findings(self) -> Findings:
        about = self.description
        if self.model is None or not (about.is_adaptive or about.n_clusters or about.n_events):
            return self.kept
        smooth = None
        if about.chosen:
            smooth = replace(self.smooth, model=None, kept_centiles=self.smooth.saved_centiles)
        return Findings(smooth, self.tests, self.term_tests)

    def without_rows(self) -> "FitCore":
        """All that can be known of the fit once its data are gone."""
        return replace(self, model=None, kept=self.findings, kept_centiles=self.saved_centiles)

    # Several quantiles

    @property
    def has_centiles(self) -> bool:
        return len(self.description.quantiles) > 1

    @cached_property
    def centiles(self) -> tuple["FitCore", ...]:
        """The same model at each of several quantiles; or nothing."""
        return tuple(map(self.at_quantile, self.description.quantiles * self.has_centiles))

    @property
    def saved_centiles(self) -> tuple["FitCore", ...]:
        """The `centiles` without rows. Their smooths are kept once, in that of this fit."""
        return tuple(
            replace(each, model=None, kept=replace(each.findings, smooth=None))
            for each in self.centiles
        )

    def at_quantile(self, level: float) -> "FitCore":
        """The same model at one quantile."""
        about = self.description
        if about.quantiles == (level,):
            return self
        if self.kept_centiles and level in about.quantiles:
            kept = self.kept_centiles[about.quantiles.index(level)].holding(self.formula.held)
            smooth = self.kept.smooth and self.kept.smooth.at_quantile(level)
            return replace(kept, kept=replace(kept.kept, smooth=smooth)).described(
                chosen=about.chosen
            )
        if level == about.middle:
            return replace(self.described(quantiles=(level,)), kept_centiles=())
        other = self.with_family(about.family, (level,))
        return other.smooth if self.is_smooth else other.refit(self.basis)

    def of_level(self, place: int) -> "FitCore":
        """One level's curve, as a fit without `by` and without rows."""
        size, count = self.basis.n_basis, len(self.estimate.coef)
        wanted = np.r_[place * size : (place + 1) * size, self.term.size : count]
        estimate = self.estimate.mapped(lambda coef: coef[wanted])
        covariates = tuple(each for each in self.formula.covariates if each.name != self.formula.by)
        about = replace(
            self.description, formula=replace(self.formula, covariates=covariates, by=None)
        )
        kept = Findings(self.smooth.of_level(place) if about.chosen else None)
        noise = self.noise and self.noise.at_level(str(self.formula.by), place)
        centiles = tuple(each.of_level(place) for each in self.centiles)
        alone = replace(self, estimate=estimate, description=about, model=None, kept=kept)
        return replace(alone, noise=noise, edfs={}, kept_centiles=centiles)

    def looking_at(self, name: str) -> "FitCore":
        """The same fit with the spline in this variable in focus."""
        home, own = self.description.home, self.term.names
        if one_of(name, "name", [*own, *(each.axis.name for each in self.formula.smooths)]) in own:
            return self
        if home and name not in home:  # By way of x, so that the terms' order has no history.
            return self.looking_at(home[0]).looking_at(name)
        if clashes := set(own) & self.formula.named.keys():
            raise ValueError(f"x and a covariate are both called {clashes.pop()!r}; rename one")
        margins, about = self.basis.margins, self.description
        model, wanted = replace(self.require_model(), formula=self.formula).looking_at(
            margins, name
        )
        estimate = self.estimate.mapped(
            lambda coef: model.formula.assembled(wanted, self.formula.by_term(margins, coef))
        )
        before = [each.axis.name for each in (*margins, *self.formula.smooths)]
        order = [before.index(each.axis.name) for each in (*wanted, *model.formula.smooths)]

        def reordered(each: Any) -> Any:
            return tuple(each[at] for at in order) if each and isinstance(each, tuple) else each

        about = replace(
            about, formula=model.formula, ranges=model.all_rows.ranges, home=() if home else own
        )
        return replace(
            self,
            basis=join_margins(wanted),
            estimate=replace(
                estimate, multipliers=reordered(estimate.multipliers), edf=self.estimate.edf
            ),
            description=replace(about, penalty=reordered(about.penalty)),
            model=model,
            kept_centiles=(),
        )

    @property
    def at_home(self) -> "FitCore":
        """With the x that was passed in focus."""
        return self.looking_at(self.description.home[0]) if self.description.home else self

    # The rows

    @property
    def rows(self) -> Rows | None:
        """The rows used, as numbers."""
        return None if self.model is None else self.model.rows

    def require_model(self) -> Model:
        """The model, or an error if this fit came from a file."""
        if self.model is None:
            raise ValueError(
                "This fit holds none of the data, as no saved fit and no group's does; "
                "fit it again with sw.fit(x, y, old.basis)"
            )
        return self.model

    def linear_predictor(self, rows: Rows) -> Floats:
        """The link-scale mean of any rows in this fit's coding."""
        return self.formula.linear_predictor(self.basis.margins, self.estimate.coef, rows)

    def quantile_knots(self, margin: int | str, count: int, placement: str | None = None) -> Floats:
        """Where `n_knots=count` would place a margin's knots, on whole days for daily data."""
        place = margin_index(margin, self.spline.axes)
        x, count = self.require_model().rows.ordered[place], whole_number(count, "n_knots")
        placement = placement or self.description.placement
        basis = self.basis.margins[place]
        return basis.axis.on_whole_days(placed_knots(x, basis, count, placement), x, basis.degree)

    # Other fits to the same data

    def described(self, **changes: Any) -> "FitCore":
        """With another description, such as `chosen=True`. The estimate stays."""
        about = replace(self.description, **changes)
        return self if about == self.description else replace(self, description=about)

    def refit(self, basis: BSplineBasis | TensorBasis) -> "FitCore":
        """The same model and penalty on another basis."""
        model = self.require_model()
        estimate = model.estimate(basis.margins, self.description.penalty)
        return FitCore(basis, estimate, self.description, model)

    def coarsened(
        self, basis: BSplineBasis | TensorBasis, compressed: Compressed | None
    ) -> "FitCore":
        """`refit` on a subset of the knots, with what that saves."""
        model, start = self.require_model(), None
        if compressed is None and len(model.rows) > MANY_ROWS:
            design = model.design(self.basis.margins)
            eta = design.linear_predictor(design.centred(self.estimate.coef))
            start = eta if np.ptp(eta) < _WIDEST_START * model.family.unit(model.rows) else None
        estimate = model.estimate(basis.margins, self.description.penalty, compressed, start)
        return FitCore(basis, estimate, self.description, model)

    def with_formula(self, formula: Formula) -> "FitCore":
        """With another shape or other bases for the smooths; `refit` then finds the estimate."""
        if formula == self.formula:
            return self
        model = replace(self.require_model(), formula=formula)
        return replace(self.described(formula=formula), model=model)

    def with_family(self, name: str, quantiles: tuple[float, ...]) -> "FitCore":
        """With these for the options `family` and `quantile`; `refit` then finds the estimate."""
        if (name, quantiles) == (self.description.family, self.description.quantiles):
            return self
        about = replace(self.description, family=name, quantiles=quantiles)
        model = self.require_model().with_family(about.distribution)
        check_change(self.description, model)
        return replace(self, description=about, model=model, kept_centiles=())

    @property
    def x_scale(self) -> tuple[str, ...]:
        """The option of that name, for the x that was passed."""
        axes = [self.formula.named[name].axis for name in self.description.home] or self.spline.axes
        return tuple("log" if axis.kind == "log" else "linear" for axis in axes)

    def on_rows(self, rows: Rows) -> "FitCore":
        """The same model on a resample from `rows.take`."""
        about = self.described(
            n_rows=len(rows), n_missing=0, n_weightless=0, ranges=rows.ranges, left_out=()
        )
        return replace(about, model=self.require_model().on_rows(rows)).refit(self.basis)

    # Statistics

    @property
    def wiggle(self) -> float:
        curves = self._curves()
        return sum(curve.wiggle for curve in curves) if curves else math.nan

    @property
    def sign_changes(self) -> int | None:
        if len(self.basis.margins) > 1 or not (curves := self._curves()):
            return None
        return sum(slope_sign_changes(self.basis.margins[0], curve.coef) for curve in curves)

    def _curves(self) -> list[Spline]:
        """The spline of each level, or none if the data leave a gap."""
        if self.estimate.null_space.size:
            return []
        coef = self.estimate.coef[: self.term.size].reshape(-1, *self.basis.shape)
        return [self.spline, *(Spline(self.basis, each) for each in coef[1:])]

    @property
    def spline_edf(self) -> float:
        """Roughly what the focus spends of a smooth's edf."""
        if self.density is not None:
            return (float(self.density[1].sum()) + 2) * (len(self.term.levels) or 1)
        others = sum(float(each[1].sum()) + 1 for each in self.densities.values())
        return max(self.estimate.model_df - self.formula.n_linear - others, 1.0)

    @property
    def rse(self) -> float:
        df_resid = self.description.n_rows - self.estimate.model_df
        return math.sqrt(self.estimate.rss / df_resid) if df_resid > 0 else math.nan

    @property
    def aic(self) -> float:
        return self._criterion(2)

    @property
    def bic(self) -> float:
        return self._criterion(math.log(self.description.n_events or self.description.n_rows))

    def _criterion(self, price: float) -> float:
        estimate = self.estimate
        return price * (estimate.model_df + estimate.n_variances) - 2 * estimate.loglik
