"""A random intercept for counts and yes/no data, by the marginal likelihood.

Each group's effect is σz, with z standard normal, and is integrated out by adaptive Gauss–Hermite
quadrature (Liu and Pierce 1994, Biometrika 81, 624–629). The curvature is the posterior mean of the
rows' own, less the posterior variance of their scores (Louis 1982, JRSS B 44, 226–233). So `eta`
describes a typical subject, whose effect is 0, and not the mean over subjects.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import logsumexp, softmax

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.base import Counting, Family, Working
from splinewidgets.engine.regression.solvers.design import Matrix
from splinewidgets.engine.regression.solvers.estimate import Estimate

N_NODES = 9
_NODES, _WEIGHTS = hermegauss(N_NODES)
_MOST_STEPS, _SETTLED = 50, 1e-6
# A smaller σ is none, and at a larger one no subject's outcome ever varies.
_LEAST_SD, _MOST_SD = 1e-4, 20.0


@dataclass(frozen=True, eq=False)
class Intercepts:
    """The posterior of the groups' z, given `eta` and σ. `guess` is near its modes."""

    family: Counting
    rows: Rows
    eta: Floats
    sd: float = 1.0
    guess: Floats | float = 0.0

    @property
    def _groups(self) -> Ints:
        assert self.rows.groups is not None
        return self.rows.groups

    def _summed(self, values: Floats) -> Floats:
        return np.bincount(self._groups, values).astype(float)

    @cached_property
    def _peaks(self) -> tuple[Floats, Floats]:
        """Each group's mode and curvature."""
        modes, sd = self.guess + np.zeros(self._groups.max() + 1), self.sd
        for _ in range(_MOST_STEPS):
            working = self.family.working(self.rows, self.eta + sd * modes[self._groups])
            curvatures = 1 + sd**2 * self._summed(working.weights)
            steps = (sd * self._summed(working.scores) - modes) / curvatures
            modes = modes + steps / np.maximum(sd * np.abs(steps), 1)
            if np.abs(steps).max() < _SETTLED:
                break
        return modes, curvatures

    @cached_property
    def _nodes(self) -> Floats:
        """Values of z, as (nodes, groups)."""
        return self._peaks[0] + _NODES[:, None] / np.sqrt(self._peaks[1])

    @cached_property
    def _etas(self) -> Floats:
        return self.eta + self.sd * self._nodes[:, self._groups]

    @cached_property
    def _logs(self) -> Floats:
        """Each node's share of its group's likelihood."""
        losses = np.array(
            [self._summed(self.family.losses(self.rows, each)) for each in self._etas]
        )
        rule = np.log(_WEIGHTS / _WEIGHTS.sum()) + _NODES**2 / 2
        return rule[:, None] - (losses + self._nodes**2 + np.log(self._peaks[1])) / 2

    @cached_property
    def _chances(self) -> Floats:
        return softmax(self._logs, axis=0)

    @property
    def deviance(self) -> float:
        """From the same saturated model as the family's own."""
        rest = (
            self.family.deviance(self.rows, self.eta)
            - self.family.losses(self.rows, self.eta).sum()
        )
        return float(rest - 2 * logsumexp(self._logs, axis=0).sum())

    @cached_property
    def _by_node(self) -> Working:
        return Working(*np.stack([self.family.working(self.rows, e) for e in self._etas], axis=1))

    @cached_property
    def working(self) -> Working:
        """The posterior means of the rows' scores and weights."""
        chances = self._chances[:, self._groups]
        return Working(*(np.sum(chances * each, axis=0) for each in self._by_node))

    @property
    def effects(self) -> Floats:
        """The posterior mean of each row's effect."""
        return self.sd * np.sum(self._chances * self._nodes, axis=0)[self._groups]

    @cached_property
    def _in_sd(self) -> tuple[float, float, Floats]:
        """The log-likelihood's slope and curvature in σ, and each row's mixed curvature."""
        (scores, weights), chances, z = self._by_node, self._chances, self._nodes
        own = z * [self._summed(each) for each in scores]
        means = np.sum(chances * own, axis=0)
        curvature = chances * (z**2 * [self._summed(each) for each in weights] - (own - means) ** 2)
        mixed = (chances * z)[:, self._groups] * weights
        mixed -= (chances * (own - means))[:, self._groups] * scores
        return float(means.sum()), float(curvature.sum()), mixed.sum(axis=0)

    def information(self, design: Matrix) -> Floats:
        """The curvature in the coefficients, with σ following them."""
        gram, spreads = design.gram(self.working.weights), np.sqrt(self._chances)[:, self._groups]
        for each in spreads * (self._by_node.scores - self.working.scores):
            sums = design.sums_by(self._groups, each).toarray()
            gram -= sums.T @ sums
        _, curvature, mixed = self._in_sd
        if curvature <= 0 or not _LEAST_SD < self.sd < _MOST_SD:
            return gram
        shared = design.correlate(mixed)
        return gram - np.outer(shared, shared) / curvature

    def at(self, eta: Floats) -> "Intercepts":
        return self if eta is self.eta else replace(self, eta=eta, guess=self._peaks[0])

    def tuned(self) -> "Intercepts":
        """With the best σ for this `eta`, after a step of EM for the family's own parameter."""
        now = self
        if self.family.parameter_names:
            copies = Rows(
                np.zeros((self._etas.size, 1)),
                np.tile(self.rows.y, N_NODES),
                np.empty((self._etas.size, 0)),
                (self._chances[:, self._groups] * self.rows.weights_or_ones).ravel(),
            )
            family = self.family.tuned(copies, self._etas.ravel())
            now = replace(self, family=family, guess=self._peaks[0])
        for _ in range(_MOST_STEPS):
            slope, curvature, _ = now._in_sd
            step = slope / curvature if curvature > 0 else np.sign(slope) * np.inf
            sd = float(
                np.clip(now.sd + step, now.sd / 5, 2 * now.sd + 0.1).clip(_LEAST_SD, _MOST_SD)
            )
            if not abs(sd - now.sd) > _SETTLED:
                break
            now = replace(now, sd=sd, guess=now._peaks[0] * now.sd / sd)
        return now

    @property
    def figures(self) -> dict[str, float | None]:
        """Those of an `Estimate` that the effects change."""
        loglik = self.family.loglik(self.rows, self.deviance)
        return {
            "deviance": -2 * loglik,
            "loglik": loglik,
            "group_sd": self.sd * (self.sd > _LEAST_SD),
            "n_variances": 1 + len(self.family.parameter_names),
            "dispersion": None,
        }


def linearised(family: Family, rows: Rows, eta: Floats, estimate: Estimate | None) -> Working:
    """Working values that hold any random effects of `estimate`, as least squares' own do.

    Taking the effects out of them, as `less_effects` does, leaves the marginal likelihood's scores.
    """
    if estimate is None or not estimate.group_sd or not isinstance(family, Counting):
        return family.working(rows, eta)
    found = Intercepts(family, rows, eta, estimate.group_sd)
    scores, weights = found.working
    return Working(scores + weights * found.effects, weights)
