"""Zoom along x, which charts and knot sliders over the same domain share."""

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakSet

import numpy as np

from splinewidgets.scenes.scale import Scale

#: The part of a scale that is in sight, as shares of it.
Window = tuple[float, float]
WHOLE: Window = (0.0, 1.0)


class Zoomable:
    """A widget with an x scale, of which it may show a part. Zooming changes no model."""

    def __init__(self) -> None:
        self._windows: dict[object, Window] = {}
        self._peers: WeakSet[Zoomable] = WeakSet([self])

    @property
    def zoom(self) -> tuple[float, float] | None:
        """The stretch of x in sight, in plain numbers, or None for all of it. It can be set."""
        scale = self._across()
        if scale is None or self._window(scale) == WHOLE:
            return None
        part = self._in_sight(scale)
        return min(part.low, part.high), max(part.low, part.high)

    @zoom.setter
    def zoom(self, stretch: tuple[float, float] | None) -> None:
        if (scale := self._across()) is None or scale.axis is None:
            raise ValueError("Only a chart along a domain, as from Scale.along, can be zoomed")
        shares = WHOLE if stretch is None else np.sort(scale.to_shares(stretch)).clip(0, 1).tolist()
        if len(shares) != 2 or not shares[0] < shares[1]:
            raise ValueError(f"zoom must be two ends of a stretch of the domain, not {stretch!r}")
        self._zoom_to(shares)

    def zoom_with(self, *others: "Zoomable") -> None:
        """Zoom and pan together with others, whenever they are along the same domain.

        Parameters
        ----------
        *others : ChartPlot or KnotSlider
        """
        for other in {peer for each in others for peer in each._peers} - set(self._peers):
            other._windows, other._peers = self._windows, self._peers
            self._peers.add(other)
            other._show_zoom()

    def _across(self) -> Scale | None:
        """The whole x scale, if there is one yet."""
        return None

    def _show_zoom(self) -> None:
        """Follow the zoom."""

    def _window(self, scale: Scale) -> Window:
        return _mirrored(self._windows.get(_domain(scale), WHOLE), scale)

    def _in_sight(self, scale: Scale) -> Scale:
        if (window := self._window(scale)) == WHOLE:
            return scale
        low, high = scale.from_shares(window).tolist()
        return replace(scale, low=low, high=high)

    def _zoom_to(self, window: Sequence[float]) -> None:
        if scale := self._across():
            self._windows[_domain(scale)] = _mirrored(window, scale)
            for peer in list(self._peers):
                peer._show_zoom()


def _domain(scale: Scale) -> object:
    return scale.axis and scale.axis.name, *sorted((scale.low, scale.high))


def _mirrored(window: Sequence[float], scale: Scale) -> Window:
    """From a window on screen to one on the rising scale, or back."""
    start, stop = map(float, window)
    return (start, stop) if scale.low < scale.high else (1 - stop, 1 - start)
