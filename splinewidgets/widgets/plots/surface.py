"""A live 3-D plot. WebGL draws the bodies, and SVG the axes and traces, in the theme's colours."""

from collections.abc import Mapping
from typing import Any

import traitlets

from splinewidgets.scenes.geometry import colours, in_box
from splinewidgets.scenes.palette import HEIGHT_RAMP
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Net, Sheet, Surface, Trace
from splinewidgets.widgets.frontend import bundle
from splinewidgets.widgets.plots.plot import (
    Companion,
    Plot,
    Pointer,
    Solid,
    header_state,
    held,
    packed,
    themed,
    tick_state,
)


class _SurfaceCompanion(Companion):
    _esm = bundle("plots/surface.js")
    renderer_id = traitlets.Unicode().tag(sync=True)
    axes = traitlets.List(traitlets.Dict()).tag(sync=True)
    colour_bar = traitlets.Dict(None, allow_none=True).tag(sync=True)
    traces = traitlets.List(traitlets.Dict()).tag(sync=True)
    # The vertices of each net that answers the pointer.
    handles = traitlets.List(traitlets.Dict()).tag(sync=True)


class SurfacePlot(Plot):
    """A live 3-D plot, as wide as its container.

    Drag to orbit, Ctrl + wheel to zoom, double-click to go back. Pointer events come from the
    vertices of draggable nets.

    Parameters
    ----------
    surface : views.Surface, optional
        The first scene to show.
    height : int, default 380
        In pixels.

    Attributes
    ----------
    scene : views.Surface or None
        The scene on screen.

    Examples
    --------
    >>> from splinewidgets.views import Scale, Sheet, Surface
    >>> unit, saddle = Scale("", 0, 1), Sheet([0, 1], [0, 1], [[0, 1], [1, 0]])
    >>> plot = SurfacePlot(Surface(unit, unit, unit, {"saddle": saddle}, view=(30, 45)))
    >>> [round(angle) for angle in plot.view]
    [30, 45]
    >>> plot.close()
    """

    def __init__(self, surface: Surface | None = None, *, height: int = 380) -> None:
        # pythreejs is slow to load, and flat charts do without it.
        from splinewidgets.widgets.plots.three import Stage

        self.scene: Surface | None = None
        self._stage = Stage()
        companion = _SurfaceCompanion(renderer_id=self._stage.renderer.model_id)
        super().__init__(companion, self._stage.renderer, height)
        self.add_class("sw-spatial")
        if surface is not None:
            self.show(surface)

    @property
    def view(self) -> tuple[float, float]:
        """The elevation and azimuth that the user has turned to, for `Surface(view=...)`."""
        return self._stage.view

    def show(self, surface: Surface, *, hold: bool = False) -> None:
        """Draw a scene, sending only the layers that changed.

        Parameters
        ----------
        surface : views.Surface
            Give it new arrays: one that was changed in place counts as unchanged.
        hold : bool, default False
            Keep the z limits on screen, as during a drag.
        """
        if not isinstance(surface, Surface):
            raise TypeError(f"A SurfacePlot shows a Surface, not a {type(surface).__name__}.")
        shown = self.scene
        surface = held(surface, shown, "z") if hold else surface
        is_still = shown and (_scales(shown), shown.colours) == (_scales(surface), surface.colours)
        drawn = shown.layers if shown and is_still else {}
        bodies, traces = _sort_layers(surface)
        changed = {
            name: layer for name, layer in bodies.items() if not layer.same_as(drawn.get(name))
        }
        self._stage.show(surface, changed, list(bodies))
        if shown is None or shown.view != surface.view:
            self._stage.look_from(surface.view)
        with self._companion.hold_sync():
            self._companion.header = header_state(surface)
            if not is_still:
                self._companion.axes = [tick_state(scale, 5) for scale in _scales(surface)]
            self._companion.colour_bar = colour_bar(surface)
            self._companion.traces = traces
            self._companion.handles = [
                {"layer": name, "points": packed(in_box(layer, surface))}
                for name, layer in bodies.items()
                if isinstance(layer, Net) and layer.draggable
            ]
        self.scene = surface

    def _handle(self, message: Mapping[str, Any]) -> None:
        if self.scene is None:
            return
        if message["event"] == "home":
            self._stage.look_from(self.scene.view)
            return
        scales = zip(_scales(self.scene), message["at"], strict=True)
        x, y, z = (float(scale.from_shares(share)) for scale, share in scales)
        self._emit(Pointer(message["event"], x, y, z, message["layer"], message["index"]))


def _scales(surface: Surface) -> tuple[Scale, Scale, Scale]:
    return surface.x, surface.y, surface.z


def _sort_layers(surface: Surface) -> tuple[dict[str, Solid], list[dict[str, Any]]]:
    bodies: dict[str, Solid] = {}
    traces = []
    for name, layer in surface.layers.items():
        if isinstance(layer, Solid):
            bodies[name] = layer
        elif isinstance(layer, Trace):
            look = {"colour": themed(colours(layer)[0]), "width": layer.width}
            traces.append(
                look | {"opacity": layer.opacity, "points": packed(in_box(layer, surface))}
            )
        else:
            raise TypeError(f"A Surface cannot hold a {type(layer).__name__}; put it in a Chart.")
    return bodies, traces


def colour_bar(surface: Surface) -> dict[str, Any] | None:
    """The ticks and colours of the bar beside a surface, if it has a sheet."""
    if not any(isinstance(layer, Sheet) for layer in surface.layers.values()):
        return None
    return tick_state(surface.colours or surface.z, 5) | {"ramp": HEIGHT_RAMP}
