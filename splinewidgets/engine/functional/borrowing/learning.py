"""Learning a population from curves, by expectation–maximisation.

The work is on waves: unit functions that run from slow to fast. Two weak priors settle what the
samples leave open. The mean is a random walk, so it bridges a stretch that no curve covers by a
line. The covariance has an inverse-Wishart prior, as rough as the curves but with independent
waves, so it has full rank however few the curves are, and chance correlations are damped.
"""

from typing import NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Floats, Progress
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.functional.borrowing.population import Population
from splinewidgets.engine.functional.borrowing.sufficient import SufficientStatistics
from splinewidgets.engine.functional.quadrature import nearest_constant, probes, unit_functions

_LEAST_PRIOR_DF = 5
#: Every wave may vary by so many times the noise in a complete curve's coefficient. A curve's own
#: samples then prevail where it has them, even if it is unlike all the others.
_SLACK = 4
#: The mean's prior variance, as a multiple of the variance of all samples.
_VAGUE = 10
#: A variance below this share of what it is added to would be lost to rounding.
_DIGITS = 1e-12
_MOST_ROUNDS = 40
#: A round that lowers the deviance by less is the last.
_SETTLED = 0.05


class Known(NamedTuple):
    """Curves that decide their own coefficients, their AMSE, and their usual number of samples."""

    coef: Floats
    amse: float
    n_samples: float


class _State(NamedTuple):
    """The parameters after a step, and what the curves gave under those before it."""

    parameters: Floats
    deviance: float
    mean: Floats
    precision: Floats
    moments: Floats


def learn(
    basis: Basis,
    statistics: SufficientStatistics | None,
    known: Known | None = None,
    progress: Progress | None = None,
    with_slack: bool = True,
) -> Population:
    """The likeliest population, given some curves' samples and other curves' coefficients."""
    waves, walk = _waves(basis)
    problem = _Problem(waves, walk, nearest_constant(basis), statistics, known)
    state = problem.step(problem.start)
    for done in range(_MOST_ROUNDS):
        if progress:
            progress(done, _MOST_ROUNDS)
        before, state = state, _leap(problem, state)
        if before.deviance - state.deviance < _SETTLED:
            break
    root, noise = problem.unpack(state.parameters)
    last = problem.step(state.parameters)
    slack = _SLACK * noise / known.n_samples if known and with_slack else 0.0
    # A new curve differs from the estimated mean by the error of that, too.
    mean_root = np.linalg.inv(np.linalg.cholesky(last.precision)).T
    parts = np.hstack([root, mean_root, np.sqrt(slack) * np.eye(len(root))])
    root = np.asarray(np.linalg.qr(parts.T, mode="r")).T
    mean = problem.level + problem.scale * waves @ last.mean
    return Population(mean, problem.scale * waves @ root, problem.scale**2 * noise)


def _leap(problem: "_Problem", state: _State) -> _State:
    """Two steps, and a leap along them if that does better (Varadhan and Roland's SQUAREM)."""
    first = problem.step(state.parameters)
    second = problem.step(first.parameters)
    pace = first.parameters - state.parameters
    bend = second.parameters - first.parameters - pace
    length = np.clip(np.linalg.norm(pace) / (np.linalg.norm(bend) + 1e-300), 1, 30)
    while length > 1.2:
        leapt = problem.step(state.parameters + 2 * length * pace + length**2 * bend)
        if leapt.deviance < second.deviance:
            return leapt
        length /= 3
    return second


def _waves(basis: Basis) -> tuple[Floats, Floats]:
    """The waves as columns of coefficients, and the variance of each in a random walk."""
    functions, (points, shares) = unit_functions(basis), probes(basis)
    apart = np.abs(points[:, None] - points) / (basis.bounds[1] - basis.bounds[0])
    weighted = basis.design(points) @ functions * shares[:, None]
    kernel = np.exp(-(np.sin(np.pi * apart) / np.pi if basis.periodic else apart))
    # Curves often differ by a level, so that is a wave of its own.
    walk, ones = weighted.T @ kernel @ weighted, weighted.sum(axis=0)
    level = np.outer(ones, ones) / (ones @ ones)
    rest = np.eye(len(walk)) - level
    variances, turns = np.linalg.eigh(level @ walk @ level + rest @ walk @ rest)
    return functions @ turns[:, ::-1], np.maximum(variances[::-1], 1e-12)


class _Problem:
    """The samples on the waves, less their level and over their spread between curves.

    Known curves make one last row of statistics: that of their mean, counted once for each, with
    their `scatter` about it. The parameters are a root of the covariance, then the noise's log SD.
    """

    def __init__(
        self,
        waves: Floats,
        walk: Floats,
        constant: Floats,
        statistics: SufficientStatistics | None,
        known: Known | None,
    ) -> None:
        size = self._size = len(walk)
        parts = (
            [] if statistics is None else [statistics._replace(factors=statistics.factors @ waves)]
        )
        self._counts, scatter = np.ones(len(parts[0].values) if parts else 0), np.zeros(waves.shape)
        if known is not None:
            root, n_samples = np.sqrt(known.n_samples), np.array([max(known.n_samples, size)])
            values = root * np.linalg.solve(waves, known.coef.T)
            mean = values.mean(axis=1)
            scatter = (values - mean[:, None]) @ (values.T - mean)
            factors = root * np.eye(size)[None]
            parts.append(
                SufficientStatistics(factors, mean[None], known.amse * n_samples, n_samples)
            )
            self._counts = np.append(self._counts, len(known.coef))
        factors, values, residuals, n_samples = SufficientStatistics.joined(parts)
        self._factors, self._n_samples = factors, self._counts @ n_samples
        residual = self._counts @ residuals

        def variance(misses: Floats) -> float:
            squares = self._counts @ np.vecdot(misses, misses) + residual + np.trace(scatter)
            return float(squares / self._n_samples)

        ones = factors @ np.linalg.solve(waves, constant)
        level = self._counts @ np.vecdot(ones, values) / (self._counts @ np.vecdot(ones, ones))
        self.level, values = level * constant, values - level * ones
        total = variance(values) + (1e-14 * level) ** 2 or 1.0
        pooled = self._mean(factors, values, 1e-6 / walk)[0]
        self.scale = np.sqrt(max(variance(values - factors @ pooled), 1e-12 * total))
        self._values, self._vagueness = values / self.scale, self.scale**2 / (_VAGUE * total * walk)
        self._residual, self._scatter = residual / self.scale**2, scatter / self.scale**2

        self._least_noise = _DIGITS * max(n_samples.max(), 100)
        spare = self._counts @ np.maximum(n_samples - size, 0)
        noise = (self._residual + 0.25) / (spare + 1)
        # Under a random walk, the curves show how much of each wave they have.
        self._prior_variances, self._prior_df = walk, float(_LEAST_PRIOR_DF)
        moments = self.step(_pack(np.diag(walk), noise)).moments + 1e-2 * np.diag(walk**2)
        self._prior_variances, self._prior_df = (
            np.diag(moments),
            _best_prior_df(moments, self._counts.sum()),
        )
        self.start = _pack(np.diag(self._prior_variances), noise)

    def unpack(self, parameters: Floats) -> tuple[Floats, float]:
        noise = float(np.exp(2 * min(parameters[-1], 10)))
        return parameters[:-1].reshape(self._size, -1), max(noise, self._least_noise)

    def step(self, parameters: Floats) -> _State:
        """The best mean for these parameters, and then their expected values."""
        (root, noise), counts, size = self.unpack(parameters), self._counts, self._size
        loadings = self._factors @ root
        lower = np.linalg.cholesky(loadings @ loadings.mT + noise * np.eye(size))
        whitening = np.linalg.inv(lower)
        factors, values = whitening @ self._factors, np.vecdot(whitening, self._values[:, None])
        mean, precision = self._mean(factors, values, self._vagueness)
        misses, loadings = values - factors @ mean, factors @ root
        # The mean is integrated out, as in REML, so its error counts beside the misses.
        mean_root = np.linalg.cholesky(precision)
        slips = factors @ np.linalg.inv(mean_root).T
        scatter = whitening[-1] @ self._scatter @ whitening[-1].T

        scores = np.vecdot(loadings.mT, misses[:, None])
        moments = (scores.T * counts) @ scores + loadings[-1].T @ scatter @ loadings[-1]
        unknown = counts.sum() * np.eye(size) - self._summed(loadings)
        unknown += self._summed(slips.mT @ loadings)
        covariance = root @ (moments + unknown) @ root.T
        covariance += self._prior_df * np.diag(self._prior_variances)
        covariance /= counts.sum() + self._prior_df

        errors = np.vecdot(whitening.mT, misses[:, None])
        error = counts @ (np.vecdot(errors, errors) - np.square(whitening).sum(axis=(1, 2)))
        error += np.trace(self._summed(slips.mT @ whitening))
        error += np.sum(whitening[-1] * (scatter @ whitening[-1]))
        expected = self._residual + noise * (counts.sum() * size + noise * error)

        logs = 2 * np.log(np.diagonal(lower, axis1=1, axis2=2)).sum(axis=1)
        deviance = counts @ (logs + np.vecdot(misses, misses)) + np.trace(scatter)
        deviance += (self._n_samples - counts.sum() * size) * np.log(noise) + self._residual / noise
        deviance += 2 * np.log(np.diag(mean_root)).sum()
        prior = 2 * np.linalg.slogdet(root)[1] + np.sum(
            np.linalg.inv(root) ** 2 * self._prior_variances
        )
        deviance += self._prior_df * prior + mean**2 @ self._vagueness
        moments = root @ moments @ root.T / counts.sum()
        return _State(
            _pack(covariance, expected / self._n_samples), deviance, mean, precision, moments
        )

    def _mean(self, factors: Floats, values: Floats, prior: Floats) -> tuple[Floats, Floats]:
        products = self._counts @ np.vecdot(factors.mT, values[:, None])
        precision = _definite(self._summed(factors) + np.diag(prior))
        return np.linalg.solve(precision, products), precision

    def _summed(self, factors: Floats) -> Floats:
        """The sum of FᵀF over the curves."""
        stacked = (factors * np.sqrt(self._counts)[:, None, None]).reshape(-1, self._size)
        return stacked.T @ stacked


def _best_prior_df(moments: Floats, count: float) -> float:
    """The prior's degrees of freedom that leave the least error in the waves' correlations."""
    squares = (moments**2 / np.outer(*[np.diag(moments)] * 2))[np.triu_indices(len(moments), 1)]
    chance = np.sum((1 - squares) ** 2) / count
    share = min(chance / (squares.sum() + 1e-300), 0.5)
    return float(max(count * share / (1 - share), _LEAST_PRIOR_DF))


def _definite(matrix: Floats) -> Floats:
    """A matrix that is positive definite in theory, made so in spite of rounding."""
    return matrix + 1e-2 * _DIGITS * np.trace(matrix) * np.eye(len(matrix))


def _pack(covariance: Floats, noise: float) -> Floats:
    return np.append(np.linalg.cholesky(_definite(covariance)), np.log(max(noise, _DIGITS)) / 2)
