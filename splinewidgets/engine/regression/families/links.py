"""Links between the mean of y and the linear predictor `eta`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from splinewidgets.engine.arrays import Floats


@dataclass(frozen=True)
class Link:
    """Called with a mean, it gives `eta`. `slope` is the derivative of `inverse`."""

    name: str
    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]

    def __call__(self, mean: Floats) -> Floats:
        return self.forward(mean)


def _exp(eta: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(eta)


def _logistic_density(eta: Floats) -> Floats:
    return expit(eta) * expit(-eta)


IDENTITY = Link("identity", np.positive, np.positive, np.ones_like)
LOG = Link("log", np.log, _exp, _exp)
LOGIT = Link("logit", logit, expit, _logistic_density)
