"""How far along x a fit is drawn. Rows may lie beyond natural ends, whose places are knots too."""

from dataclasses import replace

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Rules
from splinewidgets.views.bases.lines import grid, knot_rules

# Room for an outer knot that stands on the outermost row.
_PAD = 0.02
_TAIL_POINTS = 40


def reach_scale(margin: BSplineBasis, observed: tuple[float, float]) -> Scale:
    """The domain; or for natural ends the rows, which keep still while the outer knots move."""
    if not margin.ends.straight:
        return Scale.along(margin.axis, margin.bounds)
    (low, high), (least, most) = margin.bounds, observed
    pad = _PAD * (most - least or high - low)
    start = least - pad if low > least - pad else low - pad
    stop = most + pad if high < most + pad else high + pad
    start, stop = margin.axis.snap([start, stop])
    return Scale.along(margin.axis, (start, stop))


def scale_of(fit: Fit, place: int) -> Scale:
    """The `reach_scale` of a fit's margin."""
    return reach_scale(fit.margins[place], fit.ranges[place])


def grid_of(fit: Fit, place: int) -> Floats:
    """The `reach_grid` of a fit's margin."""
    return reach_grid(fit.margins[place], fit.ranges[place])


def reach_grid(margin: BSplineBasis, observed: tuple[float, float]) -> Floats:
    """Points that draw a curve over its domain and its rows."""
    (low, high), (least, most) = margin.bounds, observed
    below = np.linspace(least, low, _TAIL_POINTS * (least < low), endpoint=False)
    above = np.linspace(high, most, _TAIL_POINTS * (most > high))
    return np.concatenate([below, grid(margin), above])


def all_knots(margin: BSplineBasis) -> Floats:
    """The knots that can be dragged: the interior ones, and natural ends."""
    return np.sort(np.append(margin.knot_values, margin.bounds if margin.ends.straight else ()))


def every_knot(margin: BSplineBasis) -> Rules:
    """`knot_rules`, with the outer knots of natural ends."""
    rules = knot_rules(margin)
    is_crowded = len(margin.knot_values) and not np.size(rules.at)
    return rules if is_crowded else replace(rules, at=np.unique(all_knots(margin)))
