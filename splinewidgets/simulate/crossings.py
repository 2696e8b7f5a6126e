"""Independent noise, seen from an upcrossing of one of its moving averages.

Each cell of noise is normal with a variance of its own: 1 for a Gaussian moving average, gamma
with mean 1 for a Laplace one. `value` and `slope` are the weights that turn the cells into the
average and its derivative at the crossing. By Rice's formula, a view from a crossing weights
each outcome by its positive slope there.
"""

import numpy as np
from scipy.optimize import elementwise, minimize_scalar
from scipy.special import ndtr

from splinewidgets.engine.arrays import Floats

_ROOT_TWO_PI = np.sqrt(2 * np.pi)
_CELLS_PER_BATCH = 250_000


def noise_at_crossing(
    variances: Floats, value: Floats, slope: Floats, level: float, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """The noise and the slope at an upcrossing of `level`, for each row of `variances`.

    With unit variances the slope is Rayleigh, and the moving average is Slepian's model.
    """
    spread, lean, slope_sd = _regression(variances, value, slope)
    slopes = slope_sd * _size_biased_normal(level * lean / slope_sd, random)
    noise = np.sqrt(variances) * random.standard_normal(variances.shape)
    # Correcting a free draw by its regression on each constraint gives the conditional law.
    noise += variances * value * ((level - noise @ value) / spread)[:, None]
    remainder = variances * (slope - lean[:, None] * value)
    noise += remainder * ((slopes - noise @ slope) / slope_sd**2)[:, None]
    return noise, slopes


def variances_at_crossing(
    count: int,
    shape: float,
    value: Floats,
    slope: Floats,
    level: float,
    random: np.random.Generator,
) -> Floats:
    """`count` exact, independent draws of the gamma variances at an upcrossing of `level`.

    Their law is the gamma prior times the Gaussian crossing rate that they imply. Rejection
    sampling proposes from the prior tilted by exp(tilt² S / 2), where S is the variance of the
    value, and weighted by E T + T, where T is the variance of the slope. Both keep it gamma.
    """
    tilt = _best_tilt(shape, value, slope, level)
    means = _tilted_means(tilt, shape, value)
    shares = means * slope**2
    typical = shares.sum()
    ceiling = _ceiling(tilt, level) / (2 * np.sqrt(typical))
    batch = max(1, _CELLS_PER_BATCH // len(value))
    accepted: list[Floats] = []
    while len(accepted) < count:
        draws = random.standard_gamma(shape, (batch, len(value)))
        # Weighting by T adds one to the shape of a single cell, in half of the proposals.
        cells = random.choice(len(value), batch, p=shares / typical)
        draws[np.arange(batch), cells] += random.exponential(size=batch) * random.choice(2, batch)
        draws *= means / shape
        spread, lean, slope_sd = _regression(draws, value, slope)
        rate = slope_sd * _positive_part(level * lean / slope_sd) / np.sqrt(spread)
        weight = rate * _closeness(spread, tilt, level) / (typical + draws @ slope**2)
        accepted.extend(draws[random.random(batch) * ceiling < weight])
    return np.array(accepted[:count])


def _regression(variances: Floats, value: Floats, slope: Floats) -> tuple[Floats, Floats, Floats]:
    """The value's variance, the slope's regression on it, and the deviation that is left."""
    spread = variances @ value**2
    lean = variances @ (value * slope) / spread
    left = np.einsum("ij,ij->i", variances, (slope - lean[:, None] * value) ** 2)
    return spread, lean, np.sqrt(left)


def _positive_part(mean: Floats, above: Floats | float = 0.0) -> Floats:
    """E[Z; Z > above] for Z normal with variance 1."""
    return np.exp(-((above - mean) ** 2) / 2) / _ROOT_TWO_PI + mean * ndtr(mean - above)


def _size_biased_normal(mean: Floats, random: np.random.Generator) -> Floats:
    """Draws with density in proportion to z · φ(z − mean) on z > 0, by inversion."""
    tails = (1 - random.random(len(mean))) * _positive_part(mean)
    bracket = np.zeros_like(mean), np.maximum(mean, 0) + 12
    return elementwise.find_root(_tail_excess, bracket, args=(mean, tails)).x


def _tail_excess(z: Floats, mean: Floats, tails: Floats) -> Floats:
    return _positive_part(mean, z) - tails


def _tilted_means(tilt: float, shape: float, value: Floats) -> Floats:
    return 1 / (1 - (tilt * value) ** 2 / (2 * shape))


def _closeness(spread: Floats, tilt: float, level: float) -> Floats:
    """The normal density's exponent at `level`, over the tilt; 1 where spread = level / tilt."""
    return np.exp(-((level - tilt * spread) ** 2) / (2 * spread))


def _ceiling(tilt: float, level: float) -> float:
    """A bound on rate · closeness / √T, from rate ≤ √T (level / S + 1 / √(2πS))."""
    powers = np.array([1, 0.5])
    peaks = (np.sqrt(powers**2 + (tilt * level) ** 2) - powers) / tilt**2
    return float(_closeness(peaks, tilt, level) / peaks**powers @ [level, 1 / _ROOT_TWO_PI])


def _best_tilt(shape: float, value: Floats, slope: Floats, level: float) -> float:
    """The tilt that wastes the fewest proposals. Any other would be exact too."""
    steepest = np.sqrt(2 * shape) / np.abs(value).max()

    def log_proposals(tilt: float) -> float:
        means = _tilted_means(tilt, shape, value)
        envelope = _ceiling(tilt, level) * np.sqrt(means @ slope**2)
        return float(shape * np.log(means).sum() - tilt * level + np.log(envelope))

    return float(minimize_scalar(log_proposals, bounds=(0.01 * steepest, 0.999 * steepest)).x)
