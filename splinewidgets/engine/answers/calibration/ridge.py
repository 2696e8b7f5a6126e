"""Ridge regression on local averages, with the penalty under which the outcome is likeliest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from splinewidgets.engine.answers.calibration.averages import averaging, widths
from splinewidgets.engine.answers.calibration.sample import Sample
from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.penalised.coordinates import Coordinates, Minimum
from splinewidgets.engine.penalised.irls import Dense, irls
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.penalised.scan import Scan

#: The penalties tried, as multiples of the largest eigenvalue of the averages' cross-products.
_PENALTIES = np.logspace(2, -14, 161)
#: The prior precision of the constant and of each covariate, per standard deviation. On the logit
#: scale it keeps finite the coefficient of a level in which all outcomes are alike.
_VAGUE, _VAGUE_LOGIT = 1e-12, 1 / 25
#: Penalties are no longer tried once the loss is this far above its least.
_HOPELESS = 8.0
_SETTLED = 1e-3
#: As a share of the largest, an eigenvalue that stands in for 0.
_UNSEEN = 1e-40


class RidgeReml(NamedTuple):
    """How well a basis accounts for the outcome, by least squares."""

    basis: BSplineBasis
    #: −2 log of the restricted likelihood, up to a constant that all bases share.
    loss: float
    penalty: float
    #: Each average's squared weight, in units of the prior variance.
    used: Floats
    #: How far the data determine each weight, from 0 to 1. It is what `used` would be by chance.
    determined: Floats


@dataclass(frozen=True, eq=False)
class Ridge:
    """A fitted model. Its columns are a constant, the covariates' terms and the local averages."""

    basis: BSplineBasis
    centre: Floats
    coef: Floats
    #: Times its transpose, the posterior covariance of `coef`.
    root: Floats
    #: The standard deviation of the outcome about its mean; 0 for a yes or no.
    scale: float
    edf: float

    def link(self, grid: Floats, values: Floats, terms: Floats) -> tuple[Floats, Floats]:
        """The linear predictor of some curves, and its variance."""
        columns = _columns(self.basis, grid, values, terms) - self.centre
        return columns @ self.coef, np.sum((columns @ self.root) ** 2, axis=1)

    @property
    def spline_coef(self) -> Floats:
        """The coefficient function, on `basis`."""
        return self.coef[-self.basis.n_basis :] / widths(self.basis)

    def weights(self, grid: Floats) -> Floats:
        """What each sample of a whole curve on `grid` adds to the linear predictor."""
        return averaging(self.basis, grid) @ self.coef[-self.basis.n_basis :]

    def function(self, numbers: Floats) -> tuple[Floats, Floats]:
        """The coefficient function at some numbers, and its variance."""
        design = self.basis.design(numbers)
        root = self.root[-self.basis.n_basis :] / widths(self.basis)[:, None]
        return design @ self.spline_coef, np.sum((design @ root) ** 2, axis=1)


def weigh(sample: Sample, basis: BSplineBasis) -> RidgeReml:
    """The best penalty for a basis, and what it achieves. One decomposition serves all."""
    values, y = sample.adjusted
    left, singular, right = np.linalg.svd(values @ averaging(basis, sample.grid), False)
    along = left.T @ y
    unit = singular[0] ** 2 or 1.0
    rss = np.sum((y - left @ along) ** 2) + np.finfo(float).tiny
    scan = Scan.unpenalised(unit / (singular**2 + _UNSEEN * unit), along**2, rss, sample.df_resid)
    logs = np.log(_PENALTIES)
    losses = scan.criterion(logs) - np.log(scan.penalty).sum() + _log_prior(_PENALTIES)
    best = losses.argmin()
    penalty = unit * _PENALTIES[best]
    coef = right.T @ (singular * along / (singular**2 + penalty))
    used = coef**2 * penalty * sample.df_resid / scan.deviances(logs[best])
    return RidgeReml(basis, losses[best], penalty, used, scan.variances(logs[best]) @ right**2)


def _log_prior(penalty: Floats) -> Floats:
    """Times −2. A weak signal would otherwise be shrunk to nothing, with a band of no width."""
    return np.log1p(penalty)


def fit_ridge(sample: Sample, basis: BSplineBasis) -> Ridge:
    """The model on given knots."""
    columns = _columns(basis, sample.grid, sample.values, sample.terms)
    centre = np.append(0, np.average(columns[:, 1:], axis=0, weights=sample.weights))
    spreads = np.append(1, sample.terms.std(axis=0))
    fit = _logistic if sample.binary else _least_squares
    best, scale = fit(sample, basis, columns - centre, spreads + (spreads == 0))
    return Ridge(basis, centre, best.place, best.root * (scale or 1.0), scale, best.edf)


def _columns(basis: BSplineBasis, grid: Floats, values: Floats, terms: Floats) -> Floats:
    return np.column_stack([np.ones(len(values)), terms, values @ averaging(basis, grid)])


def _least_squares(
    sample: Sample, basis: BSplineBasis, columns: Floats, spreads: Floats
) -> tuple[Minimum, float]:
    prior = np.append(_VAGUE * spreads**2, np.full(basis.n_basis, weigh(sample, basis).penalty))
    level = np.average(sample.y, weights=sample.weights)
    quadratic = Quadratic.of_rows(columns, sample.y - level, sample.weights)
    best = Coordinates.ridge(prior).minimum(quadratic, (1.0,))
    residuals = sample.y - level - columns @ best.place
    squares = sample.weights @ residuals**2 + best.penalty(best.place)
    best.place[0] += level
    return best, float(np.sqrt(squares / sample.df_resid) or np.finfo(float).eps)


def _logistic(
    sample: Sample, basis: BSplineBasis, columns: Floats, spreads: Floats
) -> tuple[Minimum, float]:
    """Down the penalties, each fit starting from the last, by Laplace's approximation."""

    def deviance(eta: Floats) -> float:
        return float(2 * sample.weights @ np.logaddexp(0, (1 - 2 * sample.y) * eta))

    def working(eta: Floats) -> tuple[Floats, Floats]:
        variances = np.maximum(expit(eta) * expit(-eta), 1e-12)
        return sample.weights * (sample.y - expit(eta)), sample.weights * variances

    likelihood = Dense(columns, deviance, working)
    averages = columns[:, len(spreads) :] * np.sqrt(sample.weights / 4)[:, None]
    unit = np.linalg.norm(averages, 2) ** 2 or 1.0
    coef, tried = np.zeros(columns.shape[1]), list[tuple[float, Minimum]]()
    for penalty in _PENALTIES[::5]:
        prior = np.append(_VAGUE_LOGIT * spreads**2, np.full(basis.n_basis, penalty * unit))
        best, _, eta = irls(likelihood, Coordinates.ridge(prior), coef, columns @ coef, _SETTLED)
        coef, volume = best.place, best.log_det - np.log(prior).sum()
        tried.append((deviance(eta) + best.penalty(coef) + volume + _log_prior(penalty), best))
        least, chosen = min(tried, key=lambda each: each[0])
        if tried[-1][0] > least + _HOPELESS:
            break
    return chosen, 0.0
