"""How far fits lie from the smooth of their rows, and which of them is close enough.

With m and s the smooth's values and standard errors, and f a fit's, the best has the least

    edf · mean((f − m)² / s²) + 2 · knots + what it pays for leaving the band.

This is Mallows's Cₚ with the smooth in place of y. docs/reference/methods.md has the details.
"""

import math
from collections.abc import Sequence

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.tensor import tensor_design
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.inference.combinations import Combinations, at_points, of_level

_MOST_POINTS = 1000
# Differences below this share of the curve's range count for little, however exact the data.
_UNSEEN = 2e-4
# What a knot must gain. Beyond `_FAR`, no fit is close, and the price rises with the distance.
_PRICE, _FAR = 2.0, 60.0
# A model may leave the band at this share of the rows. Each 1% more is as bad as one more knot.
_OUTSIDE, _STRAYING = 0.08, 200.0


class Yardstick:
    """The smooth at some points on its term's factors, with a weight for each.

    Weights are inverse variances, scaled so that the smooth's own error is about as large as its
    degrees of freedom. The level of the curve is left out, since every set of knots can match it.
    """

    def __init__(self, smooth: FitCore, points: Floats) -> None:
        design, size = tensor_design(smooth.term.factors, points), smooth.term.size
        self.points, self.values = points, design @ smooth.estimate.coef[:size]
        loadings = np.nan_to_num(design @ smooth.estimate.covariance_root[:size])
        least = (_UNSEEN * np.ptp(self.values)) ** 2 + (1e-12 * np.abs(self.values).max()) ** 2
        least += 1e-200
        loadings -= np.average(loadings, axis=0, weights=1 / (np.sum(loadings**2, axis=1) + least))
        variances = np.sum(loadings**2, axis=1)
        variances += 0.3 * np.median(variances) + least
        self._leeway = np.ptp(self.values) / 4 + 10 * np.sqrt(np.median(variances))
        self.edf = smooth.spline_edf
        self.weights = self.edf / len(points) / variances

    @classmethod
    def of(cls, smooth: FitCore) -> "Yardstick":
        """On the smooth's `spread_points`."""
        return cls(smooth, spread_points(smooth))

    def curve(self, fit: FitCore) -> Floats:
        """A fit's term at the points."""
        return tensor_design(fit.term.factors, self.points) @ fit.estimate.coef[: fit.term.size]

    def distance(self, fit: FitCore) -> float:
        """The weighted sum of squared differences; infinite if the fit leaves a gap or is wild."""
        design = tensor_design(fit.term.factors, self.points)
        if not fit.estimate.determines(design).all():
            return math.inf
        gaps = design @ fit.estimate.coef[: fit.term.size] - self.values
        gaps -= np.average(gaps, weights=self.weights)
        reached = self.values + gaps
        beyond = reached - reached.clip(self.values.min(), self.values.max())
        return float(self.weights @ gaps**2) if np.abs(beyond).max() <= self._leeway else math.inf


def straying(fits: Sequence[FitCore], smooth: FitCore) -> Floats:
    """What each curve pays for leaving the smooth's 95% band at too many rows."""
    if smooth.density is None:
        return np.zeros(len(fits))
    (places, _, shares), levels = smooth.density, range(len(smooth.formula.levels))

    def rows(fit: FitCore) -> list[Combinations]:
        by_level = [of_level(fit, places[:, None], level, "linear") for level in levels]
        return by_level or [at_points(fit, places[:, None], fit.formula.typical, "linear")]

    def values(fit: FitCore) -> Floats:
        return np.array([each.values(fit.estimate) for each in rows(fit)])

    centres = values(smooth)
    reach = 2 * np.array([each.errors(smooth.estimate) for each in rows(smooth)])
    reach += _UNSEEN * np.ptp(centres) + 1e-12 * np.abs(centres)
    outside = np.array([np.mean((np.abs(values(fit) - centres) > reach) @ shares) for fit in fits])
    return _STRAYING * np.maximum(outside - _OUTSIDE, 0)


def spread_points(smooth: FitCore) -> Floats:
    """Points all over the range of x, closer where the smooth has more knots. They need no rows."""
    term, ranges = smooth.term, smooth.description.ranges
    count = round(_MOST_POINTS ** (1 / len(ranges)))
    sides = [np.arange(float(len(term.levels)))] * term.lead
    for margin, (low, high) in zip(term.margins, ranges, strict=True):
        breaks = np.unique(margin.breakpoints.clip(low, high))
        places = np.linspace(0, len(breaks) - 1, min(count, 4 * len(breaks) + 8))
        sides.append(np.interp(places, np.arange(len(breaks)), breaks))
    return np.stack(np.meshgrid(*sides, indexing="ij"), axis=-1).reshape(-1, len(sides))


def closest(fits: Sequence[FitCore]) -> int:
    """Which of nested fits, smallest first, is nearest to their smooth for its number of knots."""
    for place, fit in enumerate(fits):
        if fit.estimate.loglik == math.inf and fit.estimate.df:
            return place  # It is exact, with rows to spare.
    yardstick = Yardstick.of(fits[-1].smooth)
    distances = np.array([yardstick.distance(fit) for fit in fits])
    if np.isinf(distances).all():  # The band can still tell them apart.
        distances[:] = 0
    return best_value(distances + straying(fits, fits[-1].smooth))


def best_value(distances: Floats) -> int:
    """The place of the least distance, once each further knot is paid for."""
    price = _PRICE * max(1.0, distances.min() / _FAR)
    return int(np.argmin(distances + price * np.arange(len(distances))))
