"""What a penalty on roughness explains badly, and would leave to the noise: jumps and cycles.

A feature is a few more columns, whose coefficients are a priori as large as y varies. Each has a
prior chance, shared among all the places or frequencies that it might have had.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import median_filter

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots

# The prior chance of one more jump anywhere, and of one more cycle of any length.
_CHANCE = 0.01
_FEWEST_BESIDE = 4
# A cycle repeats at least so often, has so many sites in each repeat, and gets so many knots there.
_FEWEST_CYCLES, _MOST_CYCLES, _SITES_PER_CYCLE, _KNOTS_PER_CYCLE = 4, 64, 4, 10
_OVERSAMPLING, _NEIGHBOURS = 4, 21


@dataclass(frozen=True)
class Jump:
    """A step. `cost` is −log of its prior."""

    place: float
    cost: float = field(compare=False)
    size = 1

    @classmethod
    def likeliest(cls, basis: BSplineBasis, x: Floats, gains: Floats) -> list["Jump"]:
        """Between two of sorted x, given what a step after each would gain."""
        inner = slice(_FEWEST_BESIDE - 1, -_FEWEST_BESIDE)
        if not (basis.has_constants and len(gains[inner])):
            return []
        best = inner.start + int(np.argmax(gains[inner]))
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
class Cycle:
    """A sine that repeats `count` times over the domain. Its amplitude and phase may drift."""

    count: float
    cost: float = field(compare=False)
    size = 4

    @classmethod
    def likeliest(cls, basis: BSplineBasis, x: Floats, scores: Floats) -> list["Cycle"]:
        """The peak of the scores' periodogram that stands highest above its neighbourhood."""
        most = min(_MOST_CYCLES, len(x) // _SITES_PER_CYCLE)
        if basis.boundary != "free" or most <= _FEWEST_CYCLES:
            return []
        length = 2048  # So many bins hold even the quickest cycle sharply.
        bins = np.bincount(np.round(_shares(basis, x) * length).astype(int), scores)
        counts = np.arange(_FEWEST_CYCLES * _OVERSAMPLING, most * _OVERSAMPLING + 1)
        power = np.abs(np.fft.rfft(bins, length * _OVERSAMPLING)[counts]) ** 2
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


Feature = Jump | Cycle


def _shares(basis: BSplineBasis, x: Floats) -> Floats:
    return (x - basis.bounds[0]) / np.ptp(basis.bounds)
