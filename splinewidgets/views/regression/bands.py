"""The 95% band of a curve: round the curve itself, or in an explorer round the smooth."""

from collections.abc import Collection, Mapping

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.regression.partial import Estimates, Limits, along
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Band, Lines
from splinewidgets.views.regression.reach import grid_of

#: A curve that leaves the band by less than this share of the chart's height is not marked.
_UNSEEN = 0.004


def estimates(
    fit: Fit, margin: int, held: Mapping[int, float], limits: Limits, order: int = 0
) -> Estimates:
    """At the points that draw a margin."""
    return along(fit, grid_of(fit, margin), margin, held, limits, order)


class Smooths:
    """The estimates of the smooth behind a fit. Refits share it, so the last are kept."""

    def __init__(self) -> None:
        self._last: dict[int, tuple[object, Estimates]] = {}

    def __call__(
        self,
        fit: Fit,
        margin: int,
        held: Mapping[int, float],
        order: int = 0,
        simultaneous: bool = False,
    ) -> Estimates:
        smooth, limits = fit.smooth, Limits("own", simultaneous)
        key = smooth.coef.tobytes(), smooth.description.formula.held, margin, held, limits
        if order not in self._last or self._last[order][0] != key:
            self._last[order] = key, estimates(smooth, margin, held, limits, order)
        return self._last[order][1]


def with_implied_band(show: Collection[str]) -> tuple[str, ...]:
    """The parts to draw: asking for a simultaneous band asks for the band."""
    return (*show, "band") if "simultaneous" in show else tuple(show)


def band_label(simultaneous: bool, is_still: bool) -> str:
    """A band's key in a legend."""
    return "Smooth's " * is_still + "95% band" + ", simultaneous" * simultaneous


def leaving(x: Floats, y: Floats, band: Band, up: Scale) -> Lines:
    """The stretches of a curve that lie outside a band."""
    low, high = (
        np.interp(x, np.asarray(band.x), up.to_shares(edge)) for edge in (band.low, band.high)
    )
    heights = up.to_shares(y)
    outside = (heights < low - _UNSEEN) | (heights > high + _UNSEEN)
    label = "Leaves the band" * bool(np.any(outside[1:] & outside[:-1]))
    return Lines(x, np.where(outside, y, np.nan), role="warning", width=2.5, label=label)
