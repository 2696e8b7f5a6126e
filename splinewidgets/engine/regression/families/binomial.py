"""Yes or no, or the share of successes in a known number of trials."""

import numpy as np
from scipy.special import betainc, expit, gammaln, logit, xlogy

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.base import LEAST_VARIANCE, Counting, RCall, Working
from splinewidgets.engine.regression.families.links import LOGIT

_MOST_LOGIT = 700.0
# Longer temporary arrays come from fresh memory, which costs more than their arithmetic.
_CACHED_ROWS = 8192


class Binomial(Counting):
    name = "binomial"
    label = "Binomial, for yes or no"
    link = LOGIT
    r_call = RCall("glm", ("family = binomial",), "binomial")
    is_canonical = True
    ratio_name = "odds ratio"
    allowed = "0 or 1, or shares with the numbers of trials as weights"
    outcome = "y"

    def allows(self, y: Floats) -> Bools:
        return (y >= 0) & (y <= 1)

    def suits(self, y: Floats) -> bool:
        return bool(np.isin(y, (0, 1)).all())

    def losses(self, rows: Rows, eta: Floats) -> Floats:
        # Every part is positive, so a row that is predicted almost surely keeps its digits.
        losses = np.log1p(np.exp(-np.abs(eta))) + ((eta > 0) - rows.y) * eta
        return 2 * rows.weights_or_ones * losses

    def deviance(self, rows: Rows, eta: Floats) -> float:
        y, weights = _shares(rows)
        entropy = weights @ (xlogy(y, y) + xlogy(1 - y, 1 - y))
        return max(super().deviance(rows, eta) + 2 * float(entropy), 0.0)

    def loglik(self, rows: Rows, deviance: float) -> float:
        y, weights = _shares(rows)
        hits, misses = weights * y, weights * (1 - y)
        ways = gammaln(weights + 1) - gammaln(hits + 1) - gammaln(misses + 1)
        return float(np.sum(ways + xlogy(hits, y) + xlogy(misses, 1 - y))) - deviance / 2

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def working(self, rows: Rows, eta: Floats) -> Working:
        found = np.empty((2, len(eta)))
        for start in range(0, len(eta), _CACHED_ROWS):
            part = slice(start, start + _CACHED_ROWS)
            # One exponential serves the mean and the variance, and neither tail loses its digits.
            odds = np.exp(np.minimum(-eta[part], _MOST_LOGIT))
            y, mean = rows.y[part], 1 / (1 + odds)
            rest = odds * mean
            found[0, part] = y * rest - (1 - y) * mean
            found[1, part] = np.maximum(mean * rest, LEAST_VARIANCE)
        return Working(*(found if rows.weights is None else rows.weights * found))

    def residuals(self, rows: Rows, eta: Floats) -> Floats:
        return self.working(rows, eta).scores / rows.weights_or_ones

    def tail_areas(self, rows: Rows, eta: Floats, scales: Floats) -> tuple[Floats, Floats]:
        # Weights that come with nothing but yes or no count rows, and not trials.
        trials = np.round(rows.own_weights) if len(_shares(rows)[0]) else 1.0
        hits = np.round(rows.y * trials)
        below, at_most = (betainc(trials - k, k + 1, expit(-eta)) for k in (hits - 1, hits))
        return np.where(hits > 0, below, 0.0), np.where(hits < trials, at_most, 1.0)

    def start(self, rows: Rows) -> Floats:
        return logit((rows.weights_or_ones * rows.y + 0.5) / (rows.weights_or_ones + 1))

    def n_events(self, rows: Rows) -> float:
        return min(int(np.count_nonzero(rows.y)), int(np.count_nonzero(1 - rows.y)))

    def dispersion(self, rows: Rows, eta: Floats, df_resid: float) -> float | None:
        # Single trials cannot be overdispersed.
        return super().dispersion(rows, eta, df_resid) if len(_shares(rows)[0]) else None


def _shares(rows: Rows) -> tuple[Floats, Floats]:
    """The y and the trials of rows that hold both outcomes."""
    mixed = (rows.y > 0) & (rows.y < 1)
    return rows.y[mixed], rows.weights_or_ones[mixed]
