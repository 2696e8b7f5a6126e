"""The penalties that suit one quadratic, and the posterior that allows for their uncertainty.

Each component's level of log λ is integrated out numerically. The rest of log λ is set at its mode,
and its uncertainty is added by the delta method (Wood, Pya and Säfken 2016, JASA 111, 1548–1563).
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.penalised.coordinates import Coordinates, Penalty
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.penalised.reml import RemlFit, posterior_mode
from splinewidgets.engine.penalised.sandwich import square_root
from splinewidgets.engine.penalised.scan import Scan
from splinewidgets.engine.regression.smoothing.component import Component
from splinewidgets.engine.regression.smoothing.matrix import SiteMatrix
from splinewidgets.engine.regression.terms.formula import slices

#: Changes in the level of log λ.
LEVELS = np.arange(-24.0, 24.0, 0.5)
# The prior of each level at which the curve has stopped changing, as it nears a line.
_STRAIGHT = 1e-3
# Between two rows, a curve leaves its chord by about so many times the variance of y.
_WANDERING = 4.0


def log_posterior(scan: Scan, others: Floats | float = 0.0) -> Floats:
    """Of the `LEVELS`, unnormalised. The prior is flat in the edf, plus the `others`' chances."""
    prior = np.abs(np.gradient(scan.edf(LEVELS))) + _STRAIGHT
    prior += others * prior.sum()
    return np.log(prior) - (scan.criterion(LEVELS) - scan.criterion(np.zeros(()))) / 2


class Posterior(NamedTuple):
    """Coefficients, a root of their covariance, and the directions that nothing decides."""

    coef: Floats
    root: Floats
    null_space: Floats
    edf: float


@dataclass(frozen=True, eq=False)
class Priors:
    """All the components' priors, as the rows of one penalty. `spread` is the variance of y."""

    matrix: SiteMatrix
    spread: float

    @cached_property
    def penalty(self) -> Penalty:
        size, roots = self.matrix.size, []
        for component, place in zip(self.matrix.components, self.matrix.places, strict=True):
            rows = component.roughness.rows
            root = np.zeros((len(rows) + component.n_featured, size))
            root[: len(rows), place.start : place.start + rows.shape[1]] = rows
            root[len(rows) :, place.start + rows.shape[1] : place.stop] = np.eye(
                component.n_featured
            )
            roots.append(root)
        free = [component.free for component in self.matrix.components]
        return Penalty(roots, None, free=block_diag(*free, np.eye(size - self.matrix.n_splines)))

    @cached_property
    def bent(self) -> list[tuple[slice, int]]:
        """For each component, its rows of roughness and how many directions they bend."""
        rows = slices([len(root) for root in self.penalty.roots])
        return [
            (slice(own.start, own.stop - each.n_featured), each.n_splines - each.free.shape[1])
            for own, each in zip(rows, self.matrix.components, strict=True)
        ]

    @cached_property
    def loadings(self) -> Floats:
        components = self.matrix.components
        return block_diag(
            *(
                np.pad(each.roughness.loadings, ((0, each.n_featured), (0, 0)))
                for each in components
            )
        )

    def offsets(self, levels: Floats) -> Floats:
        """The rows' log weights at these levels. A feature is a priori as large as y varies."""
        return np.concatenate(
            [
                np.append(level + each.roughness.offsets, [-np.log(self.spread)] * each.n_featured)
                for each, level in zip(self.matrix.components, levels, strict=True)
            ]
        )

    def across_gaps(self, quadratic: Quadratic) -> Quadratic:
        """With a weak prior that keeps each curve near its chords, where no row holds it."""
        gram, matrix = np.zeros_like(quadratic.gram), self.matrix
        for each, place, (block, span) in zip(
            matrix.components, matrix.places, matrix.located(), strict=True
        ):
            if each.is_curve and span.stop > span.start:
                rows = each.departures(block.sites.points[span, 0])
                splines = slice(place.start, place.start + each.n_splines)
                gram[splines, splines] = rows.T @ rows / (_WANDERING * self.spread)
        pull = gram @ quadratic.centre
        loss = quadratic.loss + float(pull @ quadratic.centre)
        return Quadratic(quadratic.centre, loss, quadratic.score - pull, quadratic.gram + gram)


@dataclass(frozen=True, eq=False)
class Tuned:
    """The fit at the best penalties, whose `amounts` have this posterior `precision`."""

    priors: Priors
    fit: RemlFit
    levels: Floats
    amounts: Floats
    precision: Floats

    @classmethod
    def of(cls, priors: Priors, quadratic: Quadratic, n_rows: int | None, adapts: bool) -> "Tuned":
        """With `n_rows` the scale is unknown. Unless it `adapts`, only the levels are sought."""
        matrix, whole = priors.matrix, priors.across_gaps(quadratic)
        coordinates = Coordinates.of(quadratic.gram, matrix.n_splines, priors.penalty)
        df = None if n_rows is None else max(n_rows - coordinates.n_free, 1e-9)
        fit = RemlFit(coordinates, _within(coordinates, whole), (), df)
        # Relative to its rows' total weight, a level is a bandwidth, whatever the noise's scale.
        totals = np.log([whole.gram.diagonal()[place].sum() + 1e-300 for place in matrix.places])
        levels = totals + [each.level for each in matrix.components]
        start = np.concatenate([each.last_amounts for each in matrix.components])
        edges = np.cumsum([len(root) for root in coordinates.roots])[:-1]

        def at(levels: Floats) -> RemlFit:
            logs = priors.offsets(levels) + priors.loadings @ start
            return replace(fit, weights=np.split(np.exp(logs), edges))

        first = at(levels)
        # REML may have several modes, so each level starts at its posterior median.
        medians = levels + [
            LEVELS[np.searchsorted(softmax(log_posterior(first.scan(*own)[0])).cumsum(), 0.5)]
            if own[1]
            else 0.0
            for own in priors.bent
        ]
        if not (adapts and len(start)):
            return cls(priors, at(medians), medians - totals, start, np.eye(len(start)))
        fit, found, precision = posterior_mode(fit, priors.offsets(medians), priors.loadings, start)
        return cls(priors, fit, medians - totals, found, precision)

    @property
    def coef(self) -> Floats:
        return self.fit.coordinates.coef(self.fit.minimum)

    @cached_property
    def root(self) -> Floats:
        """Of the coefficients' covariance at these penalties, for a scale of 1."""
        return self.fit.coordinates.directions @ self.fit.minimum.root

    @property
    def log_evidence(self) -> float:
        """The marginal likelihood, by Laplace's approximation over the penalties."""
        volume = np.linalg.slogdet(self.precision)[1]
        return float(-(self.fit.criterion + self.amounts @ self.amounts + volume) / 2)

    @cached_property
    def components(self) -> list[Component]:
        """With these penalties as their next start."""
        pairs = zip(
            self.priors.matrix.components, self.levels, self._own_amounts, self.edfs, strict=True
        )
        variances = np.linalg.inv(self.precision).diagonal().astype(float)
        return [
            each.tuned(level, self.amounts[own], variances[own], float(edfs.sum()))
            for each, level, own, edfs in pairs
        ]

    @cached_property
    def edfs(self) -> list[Floats]:
        """For each component, what each row of its roughness spends."""
        return [self.fit.learned.diagonal()[rows].clip(0) for rows, _ in self.priors.bent]

    def refitted(self, quadratic: Quadratic) -> RemlFit:
        """The fit to residuals that are not Winsorised, and so have a larger scale.

        If Winsorising took only noise, the penalties should rise with the scale. If it took as
        much of the signal, as from a skewed y, they should stay. They go half way.
        """
        within = _within(self.fit.coordinates, self.priors.across_gaps(quadratic))
        fit = replace(self.fit, quadratic=within)
        return replace(fit, weights=[w * (fit.scale / self.fit.scale) ** 0.5 for w in fit.weights])

    def posterior(self, fit: RemlFit, meat: Floats | None = None) -> Posterior:
        """For a `refitted` fit. A sandwich's `meat` replaces the model's variance of the scores."""
        best, size = fit.minimum, fit.coordinates.size
        shift, edf, scales, parts = np.zeros(size), best.edf, [], []
        for own, weights in self._chances_of_levels():
            scan, eigenvectors = fit.scan(*own)
            at_level = scan.deviances(LEVELS) / fit.df if fit.df else np.ones(len(LEVELS))
            shifts = scan.shifts(LEVELS)
            mean = weights @ shifts
            between = eigenvectors @ ((shifts - mean).T * np.sqrt(weights))
            parts.append((eigenvectors, (weights * at_level) @ scan.variances(LEVELS), between))
            shift, edf = (
                shift + eigenvectors @ mean,
                edf + weights @ scan.edf(LEVELS) - scan.information.sum(),
            )
            scales.append(weights @ at_level)
        scale = np.mean(scales) if scales else fit.scale
        middle = scale * np.eye(size) if meat is None else meat + best.shrinkage
        for eigenvectors, variances, between in parts:
            middle += (eigenvectors * (variances - scale)) @ eigenvectors.T + between @ between.T
        shapes = np.delete(
            np.arange(len(self.amounts)),
            [own.start for own in self._own_amounts if own.stop > own.start],
        )
        moves = fit.spreads.T @ (fit.deviations[:, None] * self.priors.loadings[:, shapes])
        middle += moves @ np.linalg.solve(self.precision[np.ix_(shapes, shapes)], moves.T)
        root = fit.coordinates.directions @ best.root
        coef = fit.coordinates.coef(best) + root @ shift
        return Posterior(coef, root @ square_root(middle), fit.coordinates.null_space, float(edf))

    def _chances_of_levels(self) -> Iterator[tuple[tuple[slice, int], Floats]]:
        """For each component that can bend, the posterior of the `LEVELS`.

        A curve of a term with `by` may well be as smooth as the others, so a small group is not
        taken to be straight for lack of rows. One with features is not like them, and stands alone.
        """
        logs, bent = np.log(self.fit.coordinates.by_row(self.fit.weights)), self.priors.bent
        matrix, alike = self.priors.matrix, defaultdict[object, list[tuple[slice, int]]](list)
        for place, (each, (block, _)) in enumerate(
            zip(matrix.components, matrix.located(), strict=True)
        ):
            if bent[place][1]:
                alike[place if each.features else block.term.names].append(bent[place])
        for curves in alike.values():
            scans = [self.fit.scan(*own)[0] for own in curves]
            grids = [LEVELS + logs[rows].mean() for rows, _ in curves]
            alone = [softmax(log_posterior(scan)) for scan in scans]
            for place, (own, scan) in enumerate(zip(curves, scans, strict=True)):
                others = [np.interp(grids[place], *each) for each in zip(grids, alone, strict=True)]
                shared = np.delete(others, place, axis=0).sum(axis=0) / max(len(curves) - 1, 1)
                yield own, softmax(log_posterior(scan, shared))

    @property
    def _own_amounts(self) -> list[slice]:
        return slices([each.roughness.loadings.shape[1] for each in self.priors.matrix.components])


def _within(coordinates: Coordinates, quadratic: Quadratic) -> Quadratic:
    return quadratic.along(coordinates.directions, coordinates.place(quadratic.centre))
