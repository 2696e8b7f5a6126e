"""A smooth's rounds: expand the likelihood, tune the penalties, learn the noise, refine the bases.

This is Gu's performance iteration (1992, J. Comput. Graph. Stat. 1, 169–179). Penalties and noise
are learned from Winsorised residuals (Oh, Nychka and Lee 2007, Biometrika 94, 893–904), so that no
lone value buys a spike or weighs itself down. The last fit is to y itself, and so is of its mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.penalised.sandwich import design_effect
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.data.sites import Sites
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.noise.correlation import Series
from splinewidgets.engine.regression.noise.model import Noise, Whitened
from splinewidgets.engine.regression.noise.subjects import corrected_meat
from splinewidgets.engine.regression.noise.variance import (
    VarianceFunction,
    fit_variance,
    overdispersion,
)
from splinewidgets.engine.regression.smoothing import refining
from splinewidgets.engine.regression.smoothing.component import Component
from splinewidgets.engine.regression.smoothing.features import Feature
from splinewidgets.engine.regression.smoothing.matrix import SiteMatrix
from splinewidgets.engine.regression.smoothing.serial import STRETCHES, Search
from splinewidgets.engine.regression.smoothing.tuning import Priors, Tuned
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError, Estimate
from splinewidgets.engine.regression.terms.base import Variables
from splinewidgets.engine.regression.terms.formula import Formula, slices
from splinewidgets.engine.subjects import count_subjects, some_rows

_MOST_ROUNDS = 25
# The rounds end when the fit moves by this share of its own variance.
_SETTLED = 0.05
_LONGEST_STEP = 3.0
# Correlation must be this many times as likely as none, since weak correlation changes little.
_ODDS = 3.0
_SPREADING = 1.5
# Residuals are cut at so many SDs, which normal noise passes once in 2,000 rows.
_WINSOR = 3.5
# So many rows show the noise well enough.
_MOST_ROWS = 10_000
# Subjects' scores are few, and must not make the noise seem far less than the rows show.
_LEAST_DESIGN_EFFECT = 0.05


@dataclass(frozen=True, eq=False)
class Problem:
    """What no round changes. `level` is taken off y, and `centres` off the linear columns."""

    model: Model
    variables: Variables
    level: float
    centres: Floats
    #: Whether the rows can show more variance than their family gives them.
    can_be_noisier: bool

    @cached_property
    def sample(self) -> Ints:
        return some_rows(len(self.model.rows), _MOST_ROWS)

    def series_sites(self, matrix: SiteMatrix) -> list[Sites]:
        """Those of the curves along which the noise might be correlated."""
        model = self.model
        if not model.correlation or model.rows.subjects is not None or model.family.is_relative:
            return []
        curves = {b.term.names[0]: b.sites for b in matrix.blocks if len(b.term.margins) == 1}
        if model.correlation == "ar1":
            times = model.rows.times[:, None]
            return [
                own for name, own in curves.items() if np.array_equal(self.variables[name], times)
            ]
        return [own for own in curves.values() if len(np.unique(own.points)) > STRETCHES + 2]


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
    tried: set[tuple[int, Feature]] = field(default_factory=set)

    @cached_property
    def eta(self) -> Floats:
        eta, offset = self.problem.level + self.matrix.times(self.coef), self.matrix.rows.offset
        return eta if offset is None else eta + offset

    @cached_property
    def near(self) -> Whitened:
        rows, eta = self.matrix.rows, self.eta if self.start is None else self.start
        plain = self.family.working(rows, eta)
        variances = self.noise.variances(rows, self.problem.variables, eta, plain.weights)
        variances = variances * self.design_effect
        return Whitened(self.matrix, self.family, eta, plain, variances, self.series, self.effects)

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
        kept = standard = self.own / self.units
        for _ in range(2):  # An outlier swells the first SD.
            limit = _WINSOR * np.sqrt(kept @ kept / len(kept))
            kept = standard.clip(-limit, limit)
        return (standard - kept) * self.units

    @property
    def tails(self) -> float:
        """The relative variance of the squared residuals, which is 2 for normal noise."""
        squares = ((self.own / self.units)[self.problem.sample]) ** 2
        return max(float(np.var(squares / (squares.mean() + 1e-200))), 2.0)

    @property
    def is_exact(self) -> bool:
        """Whether only rounding is left in the residuals."""
        return bool(np.abs(self.residuals).max() ** 2 <= self.matrix.rows.rounding_rss)

    @cached_property
    def quadratic(self) -> Quadratic:
        return self.near.quadratic(self.coef, self.residuals - self.outlying)

    @cached_property
    def spread(self) -> float:
        """The variance of the working response."""
        rows, sample = self.matrix.rows, self.problem.sample
        values = (self.eta + self.residuals - (0.0 if rows.offset is None else rows.offset))[sample]
        spread = np.cov(values, aweights=self.near.plain.weights[sample], ddof=0)
        return float(spread) + rows.rounding_rss / len(rows) + 1e-200

    def tuned(self, adapts: bool = True) -> Tuned:
        rows = self.matrix.rows
        is_unknown = self.series is not None or (self.family.has_scale and rows.subjects is None)
        n_rows = len(rows) if is_unknown else None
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

    def moved(self, tuned: Tuned) -> "Round":
        """At a tuned fit, or part of the way if the expansion cannot be trusted so far."""
        step = tuned.coef - self.coef
        if not self.family.is_squares and self.start is None:
            step /= max(np.abs(self.matrix.times(step)).max() / _LONGEST_STEP, 1)
        matrix = self.matrix.with_components(tuned.components)
        moved = replace(self, matrix=matrix, coef=self.coef + step, start=None)
        left = np.ones(len(moved.eta))
        if self.problem.can_be_noisier:
            sample, near = self.problem.sample, self.near
            spreads = np.sum((self.matrix.at_rows(sample) @ tuned.root) ** 2, axis=1)
            left[sample] -= near.weights[sample] * self.design_effect * spreads
            if near.loadings is not None:
                left *= 1 - near.loadings.power(2).sum(axis=1) / near.weights
        return replace(
            moved, family=self.family.tuned(matrix.rows, moved.eta), left=left.clip(0.05)
        )

    def with_noise(self, tuned: Tuned, is_first: bool) -> "Round":
        """With the noise that this fit leaves. The first is too stiff to show where it changes."""
        rows, found = self.matrix.rows, self
        if self.problem.can_be_noisier:
            found = replace(found, noise=self._variance(is_first))
        if rows.groups is not None:
            weighted = replace(rows, weights=found.near.weights)
            found = replace(found, effects=random_effects(self.problem.model, weighted, self.eta))
        if self.series is not None and not is_first:
            series, log_odds = found.search(tuned).best([self.series.sites])
            is_kept = log_odds > 0 or self.problem.model.correlation == "ar1"
            found = replace(found, series=series if is_kept else None)
        if rows.subjects is None:
            return found
        meat = corrected_meat(found.near, tuned.root, found.residuals - found.outlying)[0]
        expected = tuned.root.T @ found.near.gram @ tuned.root
        effect = self.design_effect * design_effect(meat, tuned.fit.minimum.shrinkage, expected)
        least = _LEAST_DESIGN_EFFECT if self.family.has_scale else 1.0
        return replace(found, design_effect=max(effect, least))

    def search(self, tuned: Tuned) -> Search:
        """For correlation, near a fit that this round has `moved` to."""
        change = self.matrix.times(self.coef - tuned.coef)
        return Search(tuned, self.near, self.residuals - self.outlying + change)

    def _variance(self, is_first: bool) -> Noise:
        rows, sample, near = self.matrix.rows, self.problem.sample, self.near
        standard = ((self.own - self.outlying) / self.units)[sample]
        left = np.broadcast_to(self.left, len(rows))[sample]
        squares = (
            standard**2 * np.broadcast_to(near.variances, len(rows))[sample] / self.design_effect
        )
        if not self.family.has_scale:
            weights = near.plain.weights / (1.0 if rows.sampling is None else rows.sampling)
            return Noise(overdispersion=overdispersion(squares, weights[sample]))
        squares += rows.rounding_rss / len(rows) * self.family.is_squares + 1e-200
        if is_first:
            return Noise(VarianceFunction(float(np.log(np.average(squares, weights=left))) / 2))
        tails = self.tails
        if self.series is not None:
            tails *= 1 + (self.series.redundancy - 1) * len(sample) / len(rows)
        elif rows.groups is None and rows.clusters is not None:
            tails *= max(len(sample) / count_subjects(rows.clusters), 1.0)
        variables = {name: each[sample] for name, each in self.problem.variables.items()}
        axes = [margin.axis for block in self.matrix.blocks for margin in block.term.margins]
        numbers = [(axis, variables[axis.name][:, 0]) for axis in axes]
        named = self.problem.model.formula.named
        categories = {name: variables[name] for name, each in named.items() if each.levels}
        return Noise(fit_variance(squares, left, tails, numbers, self.eta[sample], categories))


def random_effects(model: Model, rows: Rows, eta: Floats) -> Estimate | None:
    """The fit of the groups' effects to what `eta` leaves; None if together they fit exactly."""
    about = replace(rows, offset=eta, covariates=rows.covariates[:, :0], clusters=None)
    constant = tuple(BSplineBasis(degree=0, domain=ends) for ends in rows.ranges)
    try:
        return Model(about, model.family, Formula(), slopes=model.slopes).estimate(constant)
    except ConvergenceError:
        return None


def settled(first: Round) -> tuple[Round, Tuned]:
    """The round at which nothing changes any more, and its fit."""
    candidates, now = first.problem.series_sites(first.matrix), _opened(first)
    is_fresh = now.family.has_scale  # Whether the noise has yet to be learned from an adaptive fit.
    for _ in range(_MOST_ROUNDS):
        tuned = now.tuned()
        if not (is_fresh and now.series):
            now, tuned = _with_features(now, tuned)
        step, finer = tuned.coef - now.coef, refining.refined(tuned)
        change = step @ now.near.gram @ step / tuned.fit.scale
        growth = sum(each.size for each in finer) / now.matrix.n_splines
        is_done = growth == 1 and not is_fresh and change < _SETTLED * tuned.fit.minimum.edf
        moved = now.moved(tuned)
        # A fit that needs more knots nearly everywhere may be following correlated noise.
        if candidates and (is_done or growth > _SPREADING) and not moved.is_exact:
            series, log_odds = moved.search(tuned).best(candidates)
            if log_odds > np.log(_ODDS) or first.problem.model.correlation == "ar1":
                again = replace(first, noise=now.noise, series=series, start=moved.eta, tried=set())
                candidates, now, is_fresh = [], _opened(again), True
                continue
        if is_done:
            return now, tuned
        now, is_fresh = moved.with_noise(tuned, is_first=False), False
        now = now.on(finer) if growth > 1 else now
    return now, now.tuned()


def _opened(now: Round) -> Round:
    tuned = now.tuned(adapts=False)
    return now.moved(tuned).with_noise(tuned, is_first=True)


def _with_features(now: Round, tuned: Tuned) -> tuple[Round, Tuned]:
    """Drop the features that no longer pay their cost, then add those that do."""

    def toggled(place: int, feature: Feature) -> tuple[Round, Tuned]:
        components = list(tuned.components)
        own = components[place].features
        features = tuple(f for f in own if f != feature) if feature in own else (*own, feature)
        components[place] = Component.on(components[place].grids, features)
        other = now.on(components)
        return other, other.tuned()

    for place, feature in list(refining.doubtful(tuned)):
        if (other := toggled(place, feature))[1].log_evidence + feature.cost > tuned.log_evidence:
            now, tuned = other
    while True:
        residuals = now.residuals - now.outlying - now.matrix.times(tuned.coef - now.coef)
        for place, feature in refining.promising(tuned, now.near, residuals):
            if (place, feature) not in now.tried:
                now.tried.add((place, feature))
                if (other := toggled(place, feature))[
                    1
                ].log_evidence > tuned.log_evidence + feature.cost:
                    now, tuned = other
                    break
        else:
            return now, tuned
