"""One round of a smooth: a fit so far, and the noise that it leaves.

Penalties and noise are learned from Winsorised residuals (Oh, Nychka and Lee 2007, Biometrika 94,
893–904), so that no lone value buys a spike or weighs itself down.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.penalised.irls import trusted_share
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.penalised.sandwich import design_effect
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.data.sites import STRETCHES, Sites
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.families.base import Locating
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.noise.correlation import Series
from splinewidgets.engine.regression.noise.model import Noise, Whitened
from splinewidgets.engine.regression.noise.subjects import corrected_meat
from splinewidgets.engine.regression.noise.variance import (
    fit_variance,
    overdispersion,
    tails_of,
    winsorised,
)
from splinewidgets.engine.regression.smoothing.component import Component
from splinewidgets.engine.regression.smoothing.features import Feature
from splinewidgets.engine.regression.smoothing.matrix import SiteMatrix
from splinewidgets.engine.regression.smoothing.serial import Search
from splinewidgets.engine.regression.smoothing.tuning import Priors, Tuned
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError, Estimate
from splinewidgets.engine.regression.solvers.marginal import linearised
from splinewidgets.engine.regression.terms.base import Variables
from splinewidgets.engine.regression.terms.formula import Formula, slices
from splinewidgets.engine.subjects import count_subjects, some_rows

# With squared residuals below this share of y's variance, there is no noise left to describe.
_NOISELESS = 1e-8
# So many rows show the noise well enough.
_MOST_ROWS = 10_000
# Subjects' scores are few, and must not make the noise seem far less than the rows show.
_LEAST_DESIGN_EFFECT = 0.05
# No row's spread is taken to be less than this share of the usual one.
_LEAST_SPREAD = 0.05


@dataclass(frozen=True, eq=False)
class Problem:
    """What no round changes. `level` is taken off y, and `centres` off the linear columns."""

    model: Model
    variables: Variables
    level: float
    centres: Floats
    #: Whether the rows can show more variance than their family gives them.
    can_be_noisier: bool
    #: The sites of each spline in one variable.
    curves: Mapping[str, Sites]

    @cached_property
    def sample(self) -> Ints:
        return some_rows(len(self.model.rows), _MOST_ROWS)

    @cached_property
    def sampled_variables(self) -> Variables:
        return {name: each[self.sample] for name, each in self.variables.items()}

    @cached_property
    def candidates(self) -> list[Sites]:
        """Those of the `curves` along which the noise might be correlated."""
        model, curves = self.model, self.curves
        if not model.correlation or model.rows.subjects is not None or model.family.is_relative:
            return []
        if model.correlation == "ar1":
            times = model.rows.times[:, None]
            return [
                own for name, own in curves.items() if np.array_equal(self.variables[name], times)
            ]
        return [own for own in curves.values() if len(np.unique(own.points)) > STRETCHES + 2]

    @property
    def is_tied(self) -> bool:
        return any(each.is_tied for each in self.candidates)


@dataclass(frozen=True, eq=False)
class Round:
    """A fit so far, with its noise. `start`, if given, stands in for its linear predictor."""

    problem: Problem
    matrix: SiteMatrix
    coef: Floats
    family: Family
    noise: Noise
    series: Series | None = None
    effects: Estimate | None = None
    #: By how much the subjects' scores vary more than the rest of the noise says.
    design_effect: float = 1.0
    #: Each row's share of its variance that fitting has left in its residual.
    left: Floats | float = 1.0
    start: Floats | None = None
    #: Whether the variance function heeds only the tails that Winsorising leaves.
    cuts_tails: bool = False
    #: Each component's place with a feature that has been tried, and whether it had that already.
    tried: set[tuple[int, Feature, bool]] = field(default_factory=set)

    @cached_property
    def eta(self) -> Floats:
        eta, offset = self.problem.level + self.matrix.times(self.coef), self.matrix.rows.offset
        return eta if offset is None else eta + offset

    @cached_property
    def near(self) -> Whitened:
        rows, eta = self.matrix.rows, self.eta if self.start is None else self.start
        plain = linearised(self.family, rows, eta, self.effects)
        variances, padding = self.noise.variances(rows, self.problem.variables, eta, plain.weights)
        variances = variances * self.design_effect
        return Whitened(
            self.matrix, self.family, eta, plain, variances, self.series, self.effects, padding
        )

    @cached_property
    def residuals(self) -> Floats:
        """The working response less `eta`."""
        residuals = self.near.residuals
        return residuals if self.start is None else residuals + self.start - self.eta

    @cached_property
    def units(self) -> Floats:
        """The SD of each of the `own` residuals."""
        near, sampling = self.near, self.matrix.rows.sampling
        weights = near.weights * self.design_effect / (1.0 if sampling is None else sampling)
        return np.sqrt(self.left / weights)

    @cached_property
    def own(self) -> Floats:
        """The residuals less their groups' effects."""
        near = self.near
        return self.residuals if self.effects is None else near.solve(self.residuals) / near.weights

    @cached_property
    def outlying(self) -> Floats | float:
        """What Winsorising takes off each residual."""
        if not self.family.has_scale or self.start is not None:
            return 0.0
        standard = self.own / self.units
        return (standard - winsorised(standard, float(np.mean(self.near.padding)))) * self.units

    @property
    def standardised(self) -> Floats:
        """A sample of the `own` residuals over their SDs, which here are not trimmed."""
        sample, variance = self.problem.sample, self.noise.variance
        standard = self.own[sample] / self.units[sample]
        if variance is None:
            return standard
        used = np.broadcast_to(self.near.variances, len(self.eta))[sample] / self.design_effect
        true = variance(self.problem.sampled_variables, self.eta[sample])
        return standard * np.sqrt(used / true)

    @property
    def tails(self) -> float:
        return tails_of(self.standardised**2)

    @cached_property
    def is_exact(self) -> bool:
        """Whether only rounding is left in the residuals."""
        return bool(np.abs(self.residuals).max() ** 2 <= self.matrix.rows.rounding_rss)

    @cached_property
    def is_noiseless(self) -> bool:
        """Copies of a row leave no residual either, and yet share their noise."""
        is_faint = np.mean(self.residuals**2) < _NOISELESS * self.spread
        return bool(is_faint or self.is_exact) and not self.problem.is_tied

    @cached_property
    def quadratic(self) -> Quadratic:
        return self.near.quadratic(self.coef, self.residuals - self.outlying)

    @cached_property
    def spread(self) -> float:
        """The variance of the working response."""
        rows, sample = self.matrix.rows, self.problem.sample
        offset = 0.0 if rows.offset is None else rows.offset[sample]
        values = self.eta[sample] + self.residuals[sample] - offset
        spread = float(np.cov(values, aweights=self.near.plain.weights[sample], ddof=0))
        return spread + rows.rounding_rss / len(rows) + 1e-100

    def tuned(self, adapts: bool = True) -> Tuned:
        rows = self.matrix.rows
        is_unknown = self.series is not None or (self.family.has_scale and rows.subjects is None)
        n_rows = (self.series.n_rows if self.series else len(rows)) if is_unknown else None
        return Tuned.of(Priors(self.matrix, self.spread), self.quadratic, n_rows, adapts)

    def on(self, components: Sequence[Component]) -> "Round":
        """The same fit on other components, but for any features that they lack."""
        old, parts = self.matrix, []
        for before, after, place in zip(old.components, components, old.places, strict=True):
            splines, sizes = np.split(self.coef[place], [before.n_splines])
            known = dict(
                zip(before.features, slices([f.size for f in before.features]), strict=True)
            )
            parts.append(replace(before, features=()).carried(splines, after))
            parts += [sizes[known[f]] if f in known else np.zeros(f.size) for f in after.features]
        coef = np.concatenate([*parts, self.coef[old.n_splines :]])
        return replace(self, matrix=old.with_components(components), coef=coef)

    def moved(self, tuned: Tuned, is_whole: bool = False) -> "Round":
        """At a tuned fit, or part of the way if the expansion cannot be trusted so far.

        If it `is_whole`, the fit is to the residuals as they are, and not Winsorised.
        """
        step = tuned.coef - self.coef
        if is_whole and np.any(self.outlying):
            gradient = self.matrix.correlate(self.near.solve(np.asarray(self.outlying)))
            step += tuned.root @ (gradient @ tuned.root)
        if not self.family.is_squares and self.start is None:
            size = np.abs(self.matrix.times(step)).max() / self.family.unit(self.matrix.rows)
            step *= trusted_share(size)
        matrix = self.matrix.with_components(tuned.components)
        moved = replace(self, matrix=matrix, coef=self.coef + step, start=None)
        left = np.ones(len(moved.eta))
        if self.problem.can_be_noisier:
            sample, near = self.problem.sample, self.near
            spreads = np.sum((self.matrix.at_rows(sample) @ tuned.root) ** 2, axis=1)
            left[sample] -= near.weights[sample] * self.design_effect * spreads
            if near.loadings is not None:
                left *= 1 - near.loadings.power(2).sum(axis=1) / near.weights
        family = self.family if self.effects else self.family.tuned(matrix.rows, moved.eta)
        return replace(moved, family=family, left=left.clip(0.05))

    def with_noise(self, tuned: Tuned, is_first: bool) -> "Round":
        """With the noise that this fit leaves. The first is too stiff to show its correlation."""
        rows, found = self.matrix.rows, self
        if self.problem.can_be_noisier:
            found = replace(found, noise=self._variance())
        if rows.groups is not None:
            weighted = replace(rows, weights=found.near.weights) if self.family.is_squares else rows
            effects = random_effects(self.problem.model, weighted, self.eta)
            family = replace(self.family, theta=effects.theta) if effects else self.family
            found = replace(found, effects=effects, family=family)
        if self.series is not None and not is_first:
            series, log_odds = Search(tuned, found.near, found.left_by(tuned)).best(
                [self.series.sites]
            )
            is_kept = log_odds > 0 or self.problem.model.correlation == "ar1"
            found = replace(found, series=series if is_kept else None)
        if rows.subjects is None:
            return found
        meat = corrected_meat(found.near, tuned.root, found.residuals - found.outlying)[0]
        expected = tuned.root.T @ found.near.gram @ tuned.root
        effect = self.design_effect * design_effect(meat, tuned.fit.minimum.shrinkage, expected)
        least = _LEAST_DESIGN_EFFECT if self.family.has_scale else 1.0
        return replace(found, design_effect=max(effect, least))

    def left_by(self, tuned: Tuned) -> Floats:
        """The Winsorised residuals of a fit on the same components."""
        return self.residuals - self.outlying + self.matrix.times(self.coef - tuned.coef)

    def located(self, model: Model) -> "Round":
        """From least squares to the first round of a `Locating` family, with each row's spread."""
        family, rows = model.family, model.rows
        assert isinstance(family, Locating)
        variance = self._variance(is_robust=True).variance
        assert variance is not None
        spreads = np.sqrt(variance(self.problem.variables, self.eta))
        spreads = np.maximum(spreads / np.median(spreads), _LEAST_SPREAD)
        rows = replace(rows, spreads=spreads)
        start = family.about(rows, self.eta)
        problem = replace(self.problem, model=model, can_be_noisier=False)
        matrix, family = replace(self.matrix, rows=rows), family.tuned(rows, start)
        return Round(
            problem,
            matrix,
            self.coef,
            family,
            Noise(),
            design_effect=max(self.design_effect, 1.0),
            start=start,
        )

    def _variance(self, is_robust: bool = False) -> Noise:
        rows, sample, near = self.matrix.rows, self.problem.sample, self.near
        standard = self.own[sample] / self.units[sample]
        left = np.broadcast_to(self.left, len(rows))[sample]
        squares = (
            standard**2 * np.broadcast_to(near.variances, len(rows))[sample] / self.design_effect
        )
        if not self.family.has_scale:
            weights = near.plain.weights / rows.sampling_or_one
            return Noise(overdispersion=overdispersion(squares, weights[sample]))
        squares += rows.rounding_rss / len(rows) * self.family.is_squares + 1e-100
        if self.series is not None:
            left = left / (1 + (self.series.redundancy - 1) * len(sample) / len(rows))
        elif rows.groups is None and rows.clusters is not None:
            left = left / max(len(sample) / count_subjects(rows.clusters), 1.0)
        variables = self.problem.sampled_variables
        axes = [margin.axis for block in self.matrix.blocks for margin in block.term.margins]
        numbers = [(axis, variables[axis.name][:, 0]) for axis in axes]
        named = self.problem.model.formula.named
        categories = {name: variables[name] for name, each in named.items() if each.levels}
        tails = "ignored" if is_robust else "cut" if self.cuts_tails else "whole"
        return Noise(fit_variance(squares, left, numbers, self.eta[sample], categories, tails))


def random_effects(model: Model, rows: Rows, eta: Floats) -> Estimate | None:
    """The fit of the groups' effects to what `eta` leaves; None if together they fit exactly."""
    about = replace(rows, offset=eta, covariates=rows.covariates[:, :0], clusters=None)
    constant = tuple(BSplineBasis(degree=0, domain=ends) for ends in rows.ranges)
    try:
        return Model(about, model.family, Formula(), slopes=model.slopes).estimate(constant)
    except ConvergenceError:
        return None
