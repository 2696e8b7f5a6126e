"""The choice of a basis and a penalty: the likeliest pair that cross-validation does not refute.

The restricted likelihood (REML) is the steadier guide, but it trusts the prior, under which every
large variation of the curves should show in the outcome. Baselines that do not show then count
against all small penalties, and on few curves it gives up a faint band beneath them. Generalised
cross-validation (GCV; Golub, Heath and Wahba) needs no prior, and rules such a choice out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from splinewidgets.engine.answers.calibration.averages import averaging
from splinewidgets.engine.answers.calibration.sample import Sample
from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.penalised.scan import DEVIANCE_ROUNDING, Scan

#: The penalties tried, as multiples of the largest eigenvalue of the averages' cross-products.
PENALTIES = np.logspace(2, -14, 161)
#: What GCV charges for a degree of freedom. At 1 it overfits small samples (Kim and Gu).
EDF_COST = 1.4
#: A model is refuted if it predicts worse than the best by this, in −2 log likelihood.
_REFUTED = 8.0
#: As a share of the largest, an eigenvalue that stands in for 0.
_UNSEEN = 1e-40
_TINY = np.finfo(float).tiny


class Choice(NamedTuple):
    """A basis at its best penalty."""

    basis: BSplineBasis
    loss: float
    penalty: float
    #: Each average's squared weight, in units of the prior variance.
    used: Floats
    #: How far the data determine each weight, from 0 to 1. It is what `used` would be by chance.
    determined: Floats


@dataclass(frozen=True, eq=False)
class RidgePath:
    """How well a basis accounts for the targets by least squares, at each of `PENALTIES`."""

    basis: BSplineBasis
    #: −2 log of the restricted likelihood, up to a constant that all bases share.
    losses: Floats
    #: GCV, on the same scale.
    errors: Floats
    #: Each target's residual variance.
    variances: Floats
    #: The singular values and right vectors of the averages, and the targets along the left ones.
    singular: Floats
    right: Floats
    along: Floats

    def choice(self, least_error: float) -> Choice:
        losses = unrefuted(self.losses, self.errors, least_error)
        best, squares = losses.argmin(), self.singular**2
        penalty = (squares[0] or 1.0) * PENALTIES[best]
        coef = (self.along.T * self.singular / (squares + penalty)) @ self.right
        used = np.mean(coef**2, axis=0) * penalty / self.variances[best]
        determined = squares / (squares + penalty) @ self.right**2
        return Choice(self.basis, losses[best], penalty, used, determined)


def weigh(sample: Sample, basis: BSplineBasis, cost: float = 0.0) -> RidgePath:
    """One decomposition serves all penalties. `cost` is −2 log of the basis's prior."""
    (values, y), df, logs = sample.adjusted, sample.df_resid, np.log(PENALTIES)
    left, singular, right = np.linalg.svd(values @ averaging(basis, sample.grid), False)
    along, unit = left.T @ y, singular[0] ** 2 or 1.0
    misses = y - left @ along
    squares, rss = np.sum(along**2, axis=1), np.sum(misses**2) + _TINY
    scan = Scan.unpenalised(unit / (singular**2 + _UNSEEN * unit), squares, rss, df)
    # The scores of k classes are k − 1 outcomes. They share the penalty, and have any covariance.
    count = max(np.linalg.matrix_rank(y), 1)

    def log_det(shares: Floats) -> Floats:
        """Of the targets' products, given the share of each direction's that is left."""
        products = misses.T @ misses + (along.T * shares[:, None]) @ along
        values = np.linalg.eigvalsh(products)[:, -count:]
        return np.log(values.clip(DEVIANCE_ROUNDING * values[:, -1:] + _TINY)).sum(axis=1)

    left_over = scan.variances(logs) * PENALTIES[:, None] * scan.penalty
    spare = np.maximum(1 - EDF_COST * scan.edf(logs) / df, _UNSEEN)
    losses = df * log_det(left_over) - count * np.log(left_over).sum(axis=1) + log_prior(PENALTIES)
    errors = df * (log_det(left_over**2) - 2 * count * np.log(spare))
    variances = scan.deviances(logs) / (df * y.shape[1])
    return RidgePath(basis, losses + cost, errors, variances, singular, right, along)


def ranked(paths: Sequence[RidgePath]) -> list[Choice]:
    """The bases that are not refuted, the likeliest first."""
    least = min(path.errors.min() for path in paths)
    choices = (path.choice(least) for path in paths)
    return sorted((each for each in choices if each.loss < np.inf), key=lambda each: each.loss)


def unrefuted(losses: Floats, errors: Floats, least_error: float) -> Floats:
    """The losses, made infinite where the errors of prediction are clearly above the least."""
    return np.where(errors <= least_error + _REFUTED, losses, np.inf)


def log_prior(penalty: Floats) -> Floats:
    """Times −2. A weak signal would otherwise be shrunk to nothing, with a band of no width."""
    return np.log1p(penalty)
