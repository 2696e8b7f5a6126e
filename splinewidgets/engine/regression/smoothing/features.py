"""What a penalty on roughness would blur or leave as noise: jumps, kinks and cycles.

A feature is a few more columns: 1(x ≥ c), |x − c|, or a sine and a cosine and their products with
x. Their coefficients are a priori as large as y varies. Of m places or frequencies, each has the
prior chance 0.05 / m, and a feature stays if its Bayes factor makes up for that.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import median_filter

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.regression.solvers.design import summing

# The prior chance of one more jump or kink anywhere, and of one more cycle of any length.
_CHANCE = 0.05
_FEWEST_BESIDE = 4
# A line that varies as much as y rises by so many SDs over the domain.
_SLOPE = 12**0.5
# A cycle repeats at least so often, has so many sites in each repeat, and gets so many knots there.
_FEWEST_CYCLES, _MOST_CYCLES, _SITES_PER_CYCLE, _KNOTS_PER_CYCLE = 4, 64, 3, 10
_OVERSAMPLING, _NEIGHBOURS = 4, 21


@dataclass(frozen=True)
class Jump:
    """A step. `cost` is −log of its prior."""

    place: float
    cost: float = field(compare=False)
    size = 1

    @classmethod
    def likeliest(cls, basis: BSplineBasis, x: Floats, sums: Floats) -> list["Jump"]:
        """Between two of sorted x, given each one's `sums` as in `_gains`."""
        inner, before = slice(_FEWEST_BESIDE - 1, -_FEWEST_BESIDE), sums.cumsum(axis=0)
        if not (basis.has_constants and len(x[inner])):
            return []
        best = inner.start + int(np.argmax(_gains(before, before[:, 0])[inner]))
        place = float(basis.axis.snap((x[best] + x[best + 1]) / 2))
        return [cls(place, math.log(len(x) / _CHANCE))] if x[best] < place else []

    def columns(self, basis: BSplineBasis, x: Floats) -> Floats:
        # Less a ramp, a step also suits periodic ends.
        return ((x >= self.place) - _shares(basis, x))[:, None]

    def knots(self, basis: BSplineBasis) -> Floats:
        """Those that B-splines need to follow it."""
        return np.full(basis.degree + 1, self.place)

    def density(self, basis: BSplineBasis) -> Floats:
        """A place for each knot that a regression spline would spend on it."""
        return np.array([self.place])


@dataclass(frozen=True)
class Kink(Jump):
    """A step in the slope."""

    @classmethod
    def likeliest(cls, basis: BSplineBasis, x: Floats, sums: Floats) -> list[Jump]:
        inner, shares = slice(_FEWEST_BESIDE, -_FEWEST_BESIDE), _shares(basis, x)
        if not (basis.has_constants and len(x[inner])) or basis.periodic:
            return []
        moments = [(sums * shares[:, None] ** power).cumsum(axis=0) for power in range(3)]
        information = (shares**2 * moments[0].T - 2 * shares * moments[1].T + moments[2].T)[0]
        gains = _gains((shares[:, None] * moments[0] - moments[1])[inner], information[inner])
        return [cls(float(basis.axis.snap(x[inner][np.argmax(gains)])), math.log(len(x) / _CHANCE))]

    def columns(self, basis: BSplineBasis, x: Floats) -> Floats:
        return _SLOPE * np.abs(x - self.place)[:, None] / np.ptp(basis.bounds)

    def knots(self, basis: BSplineBasis) -> Floats:
        return np.full(basis.degree, self.place)


@dataclass(frozen=True)
class Cycle:
    """A sine that repeats `count` times over the domain. Its amplitude and phase may drift."""

    count: float
    cost: float = field(compare=False)
    size = 4

    @classmethod
    def likeliest(cls, basis: BSplineBasis, x: Floats, sums: Floats) -> list["Cycle"]:
        """The peak of the scores' periodogram that stands highest above its neighbourhood."""
        # Half of the domain lies in gaps that are no longer than this, and must show the cycle.
        gaps = np.sort(np.diff(_shares(basis, x), prepend=0, append=1))
        most = int(
            min(_MOST_CYCLES, 1 / (_SITES_PER_CYCLE * gaps[np.searchsorted(gaps.cumsum(), 0.5)]))
        )
        if basis.boundary != "free" or most <= _FEWEST_CYCLES:
            return []
        length = 8 * _MOST_CYCLES
        bins = summing(np.round(_shares(basis, x) * length).astype(np.intp), np.ones(len(x))) @ sums
        counts = np.arange(_FEWEST_CYCLES * _OVERSAMPLING, most * _OVERSAMPLING + 1)
        power = _gains(np.fft.rfft(bins, length * _OVERSAMPLING, axis=0)[counts], sums[:, 0].sum())
        usual = median_filter(power, _NEIGHBOURS * _OVERSAMPLING + 1, mode="reflect")
        best = counts[np.argmax(power / np.maximum(usual, 1e-300))] / _OVERSAMPLING
        return [cls(float(best), math.log(most / _CHANCE))]

    def columns(self, basis: BSplineBasis, x: Floats) -> Floats:
        shares = _shares(basis, x)[:, None] - 0.5
        waves = np.cos(2 * np.pi * self.count * shares + [0, np.pi / 2])
        return np.hstack([waves, waves * shares])

    def knots(self, basis: BSplineBasis) -> Floats:
        # Powers of two, so that the knots of several cycles are those of the quickest.
        cells = 2 ** math.ceil(math.log2(_KNOTS_PER_CYCLE * self.count / 2**0.5))
        return basis.axis.snap(even_knots(basis.bounds, cells - 1))

    def density(self, basis: BSplineBasis) -> Floats:
        return even_knots(basis.bounds, round(2 * self.count))


Feature = Jump | Kink | Cycle
KINDS = Cycle, Jump, Kink


def _gains(sums: np.ndarray, information: Floats) -> Floats:
    """Score statistics. `sums` are of the weights, the scores and the whitened design, in turn."""
    squares = np.abs(sums) ** 2
    return squares[:, 1] / np.maximum(information - squares[:, 2:].sum(axis=1), 1e-9 * information)


def _shares(basis: BSplineBasis, x: Floats) -> Floats:
    return (x - basis.bounds[0]) / np.ptp(basis.bounds)
