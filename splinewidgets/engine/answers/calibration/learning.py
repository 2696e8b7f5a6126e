"""Knots learned for an outcome."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.special import softmax

from splinewidgets.engine.answers.calibration.penalties import Choice, RidgePath, ranked, weigh
from splinewidgets.engine.answers.calibration.ridge import Ridge, fit_ridge
from splinewidgets.engine.answers.calibration.sample import Sample
from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots

_COUNTS = (0, 2, 4, 7, 11, 16, 24, 34, 48, 68, 96)
_ROUNDS = 3
#: After each round this share of the knots is spread evenly, so that no stretch is given up.
_EVEN_SHARE = 0.2
#: What moved knots must gain over even ones, in −2 log likelihood: odds of twenty to one.
_COST_OF_MOVING = 6.0
#: Beyond some count, more knots change the likelihood little, and only crowd the picture.
_COST_PER_KNOT = 0.2
_RUNNERS_UP = 12
_PROBES = 1001


def knot_counts(template: BSplineBasis, grid: Floats) -> list[int]:
    """The numbers of knots to try: from none to about a function for each sample."""
    return [count for count in _COUNTS if count <= max(len(grid) - template.degree - 1, 0)]


def even_basis(sample: Sample, template: BSplineBasis, counts: Sequence[int]) -> BSplineBasis:
    """The likeliest basis with equally spaced knots."""
    return ranked(_placed(sample, template, counts, np.ones(_PROBES)))[0].basis


def search(sample: Sample, template: BSplineBasis, counts: Sequence[int]) -> list[Choice]:
    """The bases that were tried and not refuted, the likeliest first.

    Round by round, knots gather where the weights are larger than chance makes them. A yes or no
    is taken as 0 or 1 here: least squares then finds the discriminant, which matters in the same
    places as the logistic model does.
    """
    probes, density = np.linspace(*template.bounds, _PROBES), np.ones(_PROBES)
    tried = latest = _placed(sample, template, counts, density)
    for _ in range(_ROUNDS):
        best = ranked(latest)[0]
        design = best.basis.design(probes)
        density = density * np.sqrt((design @ best.used + 1e-9) / (design @ best.determined + 1e-9))
        density = (1 - _EVEN_SHARE) * density / density.mean() + _EVEN_SHARE
        latest = _placed(sample, template, counts, density, _COST_OF_MOVING)
        tried = tried + latest
    return ranked(tried)


def search_variance(sample: Sample, chosen: Ridge, tried: Sequence[Choice]) -> Floats:
    """What it adds to the variance of β, at even probes, that other knots might have won.

    Classes have a row each.
    """
    probes, rivals = np.linspace(*chosen.basis.bounds, _PROBES), tried[:_RUNNERS_UP]

    def function(ridge: Ridge) -> Floats:
        return np.stack([part.function(probes) for part in ridge.parts()], axis=1).squeeze()

    own, own_variance = function(chosen)
    functions = [function(fit_ridge(sample, each.basis)) for each in rivals]
    squares = [variance + (values - own) ** 2 for values, variance in functions]
    weights = softmax([-each.loss / 2 for each in rivals])
    return np.maximum(np.tensordot(weights, squares, 1) - own_variance, 0)


def _placed(
    sample: Sample,
    template: BSplineBasis,
    counts: Sequence[int],
    density: Floats,
    cost: float = 0.0,
) -> list[RidgePath]:
    """A basis for each count, with knots that cut `density` into equal areas."""
    (low, high), areas = template.bounds, cumulative_trapezoid(density, initial=0)
    decimals, tried = 11 - math.floor(math.log10(high - low)), []
    for count in counts:
        # Whole ten-thousandths of the domain read well, and are the same in any units.
        shares = np.interp(even_knots((0, areas[-1]), count), areas, np.linspace(0, 1, _PROBES))
        knots = (low + (high - low) * shares.round(4)).round(decimals)
        knots = np.unique(knots[(knots > low) & (knots < high)])
        tried.append(weigh(sample, template.with_knots(knots), cost + _COST_PER_KNOT * count))
    return tried
