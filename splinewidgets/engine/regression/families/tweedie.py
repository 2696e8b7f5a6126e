"""Amounts that may be exactly 0, such as rainfall: a Poisson number of gamma pieces.

The variance is φ · mean^p, with 1 < p < 2. `theta` is (p, φ), by maximum likelihood. The density is
the series of Dunn and Smyth (2005, Stat. Comput. 15, 267–280).
"""

import math
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import gammainc, gammaln, logsumexp, softmax

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.base import Family, RCall, Working, maximised
from splinewidgets.engine.regression.families.links import LOG

_POWERS = 1.01, 1.99
# The series is summed over so many terms on each side of its largest, at so many values of y.
_TERMS, _NODES = 20, 100
# A mean may underflow in a run of zeros.
_LOG_RANGE = 60.0


class Tweedie(Family):
    name = "tweedie"
    label = "Tweedie, for amounts with zeros"
    link = LOG
    r_call = RCall("gam", ("family = tw()", 'method = "ML"'), "tw()", "mgcv", has_loglik=False)
    has_scale = True
    ratio_name = "ratio of means"
    allowed = "numbers of 0 or more"
    separated = "amounts of 0"
    parameter_names = ("power",)
    effort = 20

    @property
    def power(self) -> float:
        return self.theta[0] if self.theta else 1.5

    @property
    def loss_unit(self) -> float:
        return 1 / self.theta[1]

    def allows(self, y: Floats) -> Bools:
        return (y >= 0) & np.isfinite(y)

    def suits(self, y: Floats) -> bool:
        return super().suits(y) and not y.all()

    def start(self, rows: Rows) -> Floats:
        if not rows.y.any():
            raise ValueError("y is 0 in every row, so there is no mean to estimate")
        return super().start(rows)

    def deviance(self, rows: Rows, eta: Floats) -> float:
        p, y = self.power, rows.y
        with np.errstate(over="ignore", invalid="ignore"):
            losses = _kernel(y, eta, p) + y ** (2 - p) / ((1 - p) * (2 - p))
            return 2 * float(rows.weights_or_ones @ losses)

    def loglik(self, rows: Rows, deviance: float) -> float:
        p, scale = self.theta
        saturated = rows.weights_or_ones @ rows.y ** (2 - p) / ((1 - p) * (2 - p))
        return _log_series(rows, p, scale) + float(saturated - deviance / 2) / scale

    def loss(self, rows: Rows, deviance: float) -> float:
        return -2 * self.loglik(rows, deviance)

    def working(self, rows: Rows, eta: Floats) -> Working:
        mean = self.inverse(np.maximum(eta, eta.max() - _LOG_RANGE))
        gains = rows.weights_or_ones * mean ** (1 - self.power)
        return Working(gains * (rows.y - mean), gains * mean)

    def tail_areas(self, rows: Rows, eta: Floats, scales: Floats) -> tuple[Floats, Floats]:
        p, mean, scales = self.power, self.inverse(eta), scales / rows.own_weights
        rates = (mean ** (2 - p) / (scales * (2 - p)))[:, None]
        stride = np.floor(np.sqrt(rates) / 2) + 1
        counts = np.maximum(np.round(rates) - _TERMS * stride, 0) + stride * np.arange(2 * _TERMS)
        chances = softmax(counts * np.log(rates) - gammaln(counts + 1), axis=1)
        sizes = (rows.y / (scales * (p - 1) * mean ** (p - 1)))[:, None]
        parts = np.where(counts > 0, gammainc(counts * (2 - p) / (p - 1), sizes), 1.0)
        below = np.vecdot(chances, parts)
        return below * (rows.y > 0), below

    def tuned(self, rows: Rows, eta: Floats) -> Self:
        # φ is sought as a squared coefficient of variation, which has no units and ignores p.
        typical, weights = float(rows.y.mean()), rows.weights_or_ones
        p, scale = self.theta or (1.5, weights.mean() * typical**0.5)

        def theta(found: Floats) -> tuple[float, float]:
            return float(found[0]), float(
                weights.mean() * np.exp(found[1]) * typical ** (2 - found[0])
            )

        def loglik(found: Floats) -> float:
            p, scale = theta(found)
            return (
                _log_series(rows, p, scale) - float(weights @ _kernel(rows.y, eta, p)) / scale
            ) / len(rows)

        start = [p, math.log(scale / weights.mean() / typical ** (2 - p))]
        return replace(self, theta=theta(maximised(loglik, start, [_POWERS, (-16.0, 16.0)])))


def _kernel(y: Floats, eta: Floats, p: float) -> Floats:
    """The part of −φ log density that depends on the mean."""
    with np.errstate(over="ignore", invalid="ignore"):
        pulled = np.where(y > 0, y * np.exp((1 - p) * eta), 0.0)
        return pulled / (p - 1) + np.exp((2 - p) * eta) / (2 - p)


def _log_series(rows: Rows, p: float, scale: float) -> float:
    """The rest of the log-likelihood. Each row's share is a function of its `peaks` alone.

    That is Wright's function, but scipy's is off by up to 40% near p = 1.
    """
    positive, shape = rows.y > 0, (2 - p) / (p - 1)
    logs = np.log(rows.y[positive])
    # The logarithm of the likeliest number of pieces.
    peaks = (2 - p) * logs + np.log(rows.weights_or_ones[positive] / (scale * (2 - p)))
    is_many = len(peaks) > _NODES and np.ptp(peaks) > 1e-6
    nodes = (np.linspace(peaks.min(), peaks.max(), _NODES) if is_many else peaks)[:, None]
    # Wide bells of terms are summed as well by every few of them.
    stride = np.floor(np.sqrt(np.exp(nodes) / (1 + shape)) / 2) + 1
    first = np.maximum(np.round(np.exp(nodes)) - _TERMS * stride, 1)
    counts = first + stride * np.arange(2 * _TERMS + 1)
    terms = counts * ((1 + shape) * nodes + shape * math.log(shape))
    terms += np.log(stride) - gammaln(counts + 1) - gammaln(shape * counts)
    excess = logsumexp(terms - (1 + shape) * np.exp(nodes), axis=1)
    excess = CubicSpline(nodes[:, 0], excess)(peaks) if is_many else excess
    return float(np.sum(excess + (1 + shape) * np.exp(peaks) - logs))
