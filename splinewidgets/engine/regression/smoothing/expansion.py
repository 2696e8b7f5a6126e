"""The rows as evidence for a curve, near the best estimate so far."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.families.base import Working
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.smoothing.grid import Grid
from splinewidgets.engine.regression.smoothing.noise import Noise, lone_excess
from splinewidgets.engine.regression.smoothing.posterior import KNOWN, Evidence, Posterior
from splinewidgets.engine.regression.smoothing.subjects import Subjects
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.regression.solvers.mixed import whitened_effects

_LEAST_PIVOT = 1e-10
# That of a count whose mean is 4.
_NORMAL_INFORMATION = 4.0
# Subjects' scores are few, and must not make the noise seem far less than the rows show.
_LEAST_DESIGN_EFFECT = 0.05
# Counts that vary more may hide a finer curve, so their variance is estimated along with it.
_SUSPECT_DISPERSION = 3.0


@dataclass(frozen=True, eq=False)
class Expansion:
    """A quadratic in the `design`'s coefficients, which are the grid's pieces and the covariates.

    It is taken at `coef`, which has spent `edf` on the curve. `figures` gives the random effects.
    """

    model: Model
    grid: Grid
    design: Design
    coef: Floats
    edf: float
    figures: Estimate
    #: Whether the rows can show more variance than their family gives them.
    can_be_noisier: bool
    noise: Noise | None = None

    @cached_property
    def eta(self) -> Floats:
        return self.design.linear_predictor(self.coef)

    @cached_property
    def family(self) -> Family:
        family = replace(self.model.family, theta=self.figures.theta)
        return family.tuned(self.model.rows, self.eta)

    @property
    def curve(self) -> Floats:
        """The coefficients of the pieces."""
        return self.coef[: self.design.n_splines]

    @property
    def spare_rows(self) -> float:
        return max(len(self.model.rows) - self.edf - self._n_others, 1.0)

    @cached_property
    def plain(self) -> Working:
        """Each row's score and weight by its family alone."""
        return self.family.working(self.model.rows, self.eta)

    @cached_property
    def working(self) -> Working:
        """Each row's score and weight, given its `noise`."""
        if self.noise is None:
            return self.plain
        return Working(*(each / self.noise.variances for each in self.plain))

    @cached_property
    def subjects(self) -> Subjects | None:
        codes = self.model.rows.subjects
        if codes is None:
            return None
        return Subjects(self.design, self.grid, codes, self.scores, self.working.weights, self.edf)

    @cached_property
    def variance(self) -> float | None:
        """How much the scores vary per unit of weight; None if the fit is to find that out."""
        if self.subjects is not None:
            plain = self._loss / len(self.model.rows)
            least = _LEAST_DESIGN_EFFECT * plain if self.family.is_squares else 1.0
            return max(self.subjects.design_effect(self.gram), least, 1e-200)
        if self.family.is_squares:
            return None
        if not self.can_be_noisier:
            return 1.0
        scores, weights = self.working
        return max(float(scores @ scores / weights.sum()) * len(scores) / self.spare_rows, 1.0)

    @cached_property
    def is_nearly_normal(self) -> bool:
        """Whether each row says so much that the expansion holds for fits that nothing shrinks."""
        if self.family.is_squares:
            return True
        return bool(np.median(self.working.weights) >= _NORMAL_INFORMATION * (self.variance or 1))

    @cached_property
    def gram(self) -> Floats:
        gram = self.design.gram(self.working.weights)
        if self._effects is None:
            return gram
        sums = self._effects.T @ self.design.matrix
        return gram - (sums.T @ sums).toarray()

    @cached_property
    def evidence(self) -> Evidence:
        """The sum of squares in the pieces, with the covariates at their best.

        Lone outliers are left out of its target, so that they have no say in knots or penalties.
        """
        root, n_rows = self._factor[0], len(self.model.rows)
        step = self._whitened(self.scores)
        rest = max(self._loss - float(step @ step + self._other_step @ self._other_step), 0.0)
        rest, step = rest + float(self._outlying @ self._outlying), step - self._outlying
        dof = float(n_rows - self._n_others)
        if self.variance is not None and (self.subjects or self.variance <= _SUSPECT_DISPERSION):
            rest, dof = self.variance * KNOWN, KNOWN
        elif self.variance is not None:
            spare = max(dof - len(step), 0)
            rest = min(max(rest, spare), spare * self.variance)
        spread = np.cov(self._values, aweights=self.working.weights, ddof=0)
        return Evidence(root, root @ self.curve + step, rest, dof, n_rows, float(spread) + 1e-200)

    def with_outliers(self, posterior: Posterior) -> Posterior:
        """A posterior of the `evidence`, with the lone outliers counted in its mean after all."""
        pull = self._outlying @ self.evidence.design @ posterior.root / posterior.variance
        return replace(posterior, mean=posterior.mean + posterior.root @ pull)

    @cached_property
    def _values(self) -> Floats:
        """The curve at each row, plus the row's working residual."""
        return self.design.splines @ self.curve + self.working.scores / self.working.weights

    @cached_property
    def _outlying(self) -> Floats:
        scores, weights = self.working
        excess = lone_excess(scores / weights, self._values, weights)
        return self._whitened(weights * excess * self.is_nearly_normal)

    def _whitened(self, scores: Floats) -> Floats:
        """What these scores of the rows add to the evidence's target."""
        root, pivots = self._factor
        on_pieces, on_others = np.split(self.design.correlate(scores), [self.design.n_splines])
        on_pieces -= self._overlaps.T @ (self._other_root.T @ on_others)
        return solve_triangular(root[:, pivots], on_pieces[pivots], trans="T", check_finite=False)

    def coef_with(self, curve: Floats) -> Floats:
        """All the coefficients, with the covariates' that best suit a curve."""
        step = self._other_root @ (self._other_step - self._overlaps @ (curve - self.curve))
        return np.append(curve, self.coef[len(curve) :] + step)

    def root_with(self, posterior: Posterior) -> Floats:
        """A root of the covariance of all the coefficients."""
        on_others = -self._other_root @ (self._overlaps @ posterior.root)
        own = np.sqrt(posterior.variance) * self._other_root
        return np.block(
            [[posterior.root, np.zeros((len(posterior.root), len(own)))], [on_others, own]]
        )

    @property
    def _n_others(self) -> int:
        return self.design.size - self.design.n_splines

    @cached_property
    def _effects(self) -> sparse.csr_array | None:
        rows = self.model.rows
        return None if rows.groups is None else whitened_effects(rows, self.figures)

    @cached_property
    def scores(self) -> Floats:
        """The rows' scores, less what their groups' effects explain."""
        scores, weights = self.working
        if self._effects is None:
            return scores
        return scores - self._effects @ (self._effects.T @ (scores / weights))

    @cached_property
    def _loss(self) -> float:
        return float(self.scores @ (self.working.scores / self.working.weights))

    @cached_property
    def _other_root(self) -> Floats:
        """The covariates' directions on which the Gram matrix is the identity."""
        size = self.design.n_splines
        return np.linalg.inv(np.linalg.cholesky(self.gram[size:, size:])).T

    @cached_property
    def _overlaps(self) -> Floats:
        size = self.design.n_splines
        return self._other_root.T @ self.gram[size:, :size]

    @cached_property
    def _other_step(self) -> Floats:
        return self.scores @ self.design.others @ self._other_root

    @cached_property
    def _factor(self) -> tuple[Floats, Ints]:
        """A root of what the covariates leave of the Gram matrix, and its triangle's columns."""
        size = self.design.n_splines
        gram = self.gram[:size, :size]
        # A cell's functions share one scale, so that one which barely touches a row stays small.
        lengths = np.sqrt(gram.diagonal().reshape(-1, 4).max(axis=1).clip(0)).repeat(4)
        lengths[lengths == 0] = 1.0
        scaled = (gram - self._overlaps.T @ self._overlaps) / lengths / lengths[:, None]
        factor, pivots, rank, _ = dpstrf(scaled, tol=_LEAST_PIVOT)
        root = np.zeros((rank, size))
        root[:, pivots - 1] = np.triu(factor[:rank])
        return root * lengths, pivots[:rank] - 1
