"""Response distributions with their canonical links."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, gammaln, logit, xlogy

from splinewidgets.engine.arrays import Bools, Floats


@dataclass(frozen=True)
class Family:
    """A distribution of y. `eta` is the mean on the link scale."""

    name: str
    link_name: str
    link: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    #: Of eta: the variance of y, which is also the slope of the inverse link.
    variance: Callable[[Floats], Floats]
    #: Of (y, eta): each row's share of the deviance.
    unit_deviance: Callable[[Floats, Floats], Floats]
    allows: Callable[[Floats], Bools]
    allowed: str

    def __reduce__(self) -> str:
        # Copies and pickles refer to the constants below, which are compared by identity.
        return self.name.upper()


def _same(values: Floats) -> Floats:
    return values


def _exp(eta: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(eta)


def _poisson_deviance(y: Floats, eta: Floats) -> Floats:
    # In terms of log(mean / y), so that large counts do not cancel.
    ratio = eta - np.log(np.where(y > 0, y, 1.0))
    with np.errstate(over="ignore", invalid="ignore"):
        return 2 * np.where(y > 0, y * (np.expm1(ratio) - ratio), np.exp(eta))


def _binomial_deviance(y: Floats, eta: Floats) -> Floats:
    loss = y * np.logaddexp(0, -eta) + (1 - y) * np.logaddexp(0, eta)
    return 2 * (loss + xlogy(y, y) + xlogy(1 - y, 1 - y))


GAUSSIAN = Family(
    "gaussian", "identity", _same, _same, np.ones_like, lambda y, eta: (y - eta) ** 2,
    np.isfinite, "finite numbers",
)  # fmt: skip
POISSON = Family(
    "poisson", "log", np.log, _exp, _exp, _poisson_deviance,
    lambda y: (y >= 0) & (y < 1e18), "counts from 0 to 1e18",
)  # fmt: skip
BINOMIAL = Family(
    "binomial", "logit", logit, expit, lambda eta: expit(eta) * expit(-eta), _binomial_deviance,
    lambda y: (y >= 0) & (y <= 1), "0 or 1, or shares with the numbers of trials as weights",
)  # fmt: skip
FAMILIES = {family.name: family for family in (GAUSSIAN, POISSON, BINOMIAL)}


def saturated_loglik(family: Family, y: Floats, weights: Floats) -> float:
    """The Poisson or binomial log-likelihood of a model that fits every row exactly."""
    if family is POISSON:
        return float(weights @ (xlogy(y, y) - y - gammaln(y + 1)))
    hits, misses = weights * y, weights * (1 - y)
    ways = gammaln(weights + 1) - gammaln(hits + 1) - gammaln(misses + 1)
    return float(np.sum(ways + xlogy(hits, y) + xlogy(misses, 1 - y)))
