"""Ridge regression on local averages, with the penalty under which the outcome is likeliest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.special import expit

from splinewidgets.engine.answers.calibration.averages import averaging, widths
from splinewidgets.engine.answers.calibration.sample import Sample
from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis

#: The penalties tried, as multiples of the largest eigenvalue of the averages' cross-products.
_PENALTIES = np.logspace(2, -14, 161)
#: The prior precision of the constant and of each covariate, per standard deviation. On the logit
#: scale it keeps finite the coefficient of a level in which all outcomes are alike.
_VAGUE, _VAGUE_LOGIT = 1e-12, 1 / 25
#: Penalties are no longer tried once the loss is this far above its least.
_HOPELESS = 8.0
_NEWTON_STEPS = 50


class Evidence(NamedTuple):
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


def weigh(sample: Sample, basis: BSplineBasis) -> Evidence:
    """The best penalty for a basis, and what it achieves. One decomposition serves all."""
    values, y = sample.adjusted
    left, singular, right = np.linalg.svd(values @ averaging(basis, sample.grid), False)
    along = left.T @ y
    penalties = (singular[0] ** 2 or 1.0) * _PENALTIES
    shrunk = penalties[:, None] / (singular**2 + penalties[:, None])
    squares = np.sum((y - left @ along) ** 2) + shrunk @ along**2 + np.finfo(float).tiny
    losses = sample.freedom * np.log(squares) - np.log(shrunk).sum(axis=1) + _doubt(_PENALTIES)
    best = losses.argmin()
    coef = right.T @ (singular * along / (singular**2 + penalties[best]))
    used = coef**2 * penalties[best] * sample.freedom / squares[best]
    return Evidence(basis, losses[best], penalties[best], used, (1 - shrunk[best]) @ right**2)


def _doubt(penalty: Floats) -> Floats:
    # A weak signal would otherwise be shrunk to nothing, with a band of no width.
    return np.log1p(penalty)


def fit_ridge(sample: Sample, basis: BSplineBasis) -> Ridge:
    """The model on given knots."""
    columns = _columns(basis, sample.grid, sample.values, sample.terms)
    centre = np.append(0, np.average(columns[:, 1:], axis=0, weights=sample.weights))
    spreads = np.append(1, sample.terms.std(axis=0))
    fit = _logistic if sample.binary else _least_squares
    coef, triangle, prior, scale = fit(sample, basis, columns - centre, spreads + (spreads == 0))
    root = linalg.solve_triangular(triangle, np.eye(len(coef)))
    edf = len(coef) - prior @ np.sum(root**2, axis=1)
    return Ridge(basis, centre, coef, root * (scale or 1.0), scale, float(edf))


def _columns(basis: BSplineBasis, grid: Floats, values: Floats, terms: Floats) -> Floats:
    return np.column_stack([np.ones(len(values)), terms, values @ averaging(basis, grid)])


#: The coefficients, the triangular root of their precision, that of their prior, and the scale.
_Solved = tuple[Floats, Floats, Floats, float]


def _solve(columns: Floats, y: Floats, weights: Floats, prior: Floats) -> tuple[Floats, Floats]:
    """Penalised least squares by QR, since spectra are too collinear for normal equations."""
    rows = np.column_stack([columns, y]) * np.sqrt(weights)[:, None]
    rows = np.vstack([rows, np.diag(np.sqrt(np.append(prior, 0)))])
    whole = np.asarray(np.linalg.qr(rows, "r"))
    return linalg.solve_triangular(whole[:-1, :-1], whole[:-1, -1]), whole[:-1, :-1]


def _least_squares(
    sample: Sample, basis: BSplineBasis, columns: Floats, spreads: Floats
) -> _Solved:
    prior = np.append(_VAGUE * spreads**2, np.full(basis.n_basis, weigh(sample, basis).penalty))
    level = np.average(sample.y, weights=sample.weights)
    coef, triangle = _solve(columns, sample.y - level, sample.weights, prior)
    squares = sample.weights @ (sample.y - level - columns @ coef) ** 2 + prior @ coef**2
    coef[0] += level
    return coef, triangle, prior, float(np.sqrt(squares / sample.freedom) or np.finfo(float).eps)


def _logistic(sample: Sample, basis: BSplineBasis, columns: Floats, spreads: Floats) -> _Solved:
    """Down the penalties, each fit starting from the last, by Laplace's approximation."""
    averages = columns[:, len(spreads) :] * np.sqrt(sample.weights / 4)[:, None]
    unit = np.linalg.norm(averages, 2) ** 2 or 1.0
    coef, tried = np.zeros(columns.shape[1]), []
    for penalty in _PENALTIES[::5]:
        prior = np.append(_VAGUE_LOGIT * spreads**2, np.full(basis.n_basis, penalty * unit))
        coef, triangle, deviance = _newton(sample, columns, prior, coef)
        volume = np.sum(np.log(np.diag(triangle) ** 2 / prior))
        tried.append((deviance + volume + _doubt(penalty), coef, triangle, prior))
        least, *best = min(tried, key=lambda each: each[0])
        if tried[-1][0] > least + _HOPELESS:
            break
    return best[0], best[1], best[2], 0.0


def _newton(
    sample: Sample, columns: Floats, prior: Floats, coef: Floats
) -> tuple[Floats, Floats, float]:
    def deviance(coef: Floats) -> float:
        against = (1 - 2 * sample.y) * (columns @ coef)
        return float(2 * sample.weights @ np.logaddexp(0, against) + prior @ coef**2)

    now = deviance(coef)
    for _ in range(_NEWTON_STEPS):
        eta = columns @ coef
        variance = np.maximum(expit(eta) * expit(-eta), 1e-12)
        working = eta + (sample.y - expit(eta)) / variance
        aim, triangle = _solve(columns, working, sample.weights * variance, prior)
        while (after := deviance(aim)) > now + 1e-9:
            aim = (aim + coef) / 2
        coef, gain, now = aim, now - after, after
        if gain < 1e-6:
            break
    return coef, triangle, now
