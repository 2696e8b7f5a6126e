"""What flat and 3-D plots share: a header, pointer callbacks and a clean end."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import ipywidgets
import traitlets

from splinewidgets.engine.arrays import Floats
from splinewidgets.scenes.geometry import legend
from splinewidgets.scenes.palette import INK
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Dots, Net, Scene, Sheet
from splinewidgets.scenes.ticks import ticks
from splinewidgets.widgets.frontend import bundle, close_tree
from splinewidgets.widgets.part import Part

Phase = Literal["click", "hover", "leave", "start", "move", "end"]
#: The layers that WebGL draws.
Solid = Sheet | Net | Dots


@dataclass(frozen=True)
class Pointer:
    """Where the pointer is, in the scene's numbers, and the item under it, if any.

    During a drag the position is where the dragged point would go.
    """

    phase: Phase
    x: float
    y: float
    z: float | None = None
    layer: str | None = None
    index: int | None = None


Listener = Callable[[Pointer], object]


def themed(colour: str) -> str:
    """A palette colour for CSS, in which ink follows the notebook's theme."""
    return "var(--sw-ink)" if colour == INK else colour


def packed(shares: Floats) -> bytes:
    """Shares of scales as float32, with wild ones kept within what a browser can draw."""
    return shares.clip(-1e3, 1e3).astype("<f4").tobytes()


def header_state(scene: Scene) -> dict[str, Any]:
    """A scene's title and the keys of its legend."""
    keys = [key._replace(colour=themed(key.colour))._asdict() for key in legend(scene)]
    return {"title": scene.title, "keys": keys}


def tick_state(scale: Scale, count: int) -> dict[str, Any]:
    """A scale's title, and the shares and texts of about `count` ticks."""
    marks = ticks(scale, count)
    shares = scale.to_shares(marks.positions).tolist()
    return {"label": marks.label, "shares": shares, "texts": list(marks.texts)}


class Companion(Part):
    """The part of a plot that its drawing library lacks. It shares the plot's CSS grid."""

    _css = bundle("styles/plots.css")
    header = traitlets.Dict().tag(sync=True)
    # Which pointer events are worth a message: any of "click", "hover" and "drag".
    listening = traitlets.List(traitlets.Unicode()).tag(sync=True)
    handler: Callable[[Mapping[str, Any]], None]

    def _take(self, message: Mapping[str, Any]) -> None:
        self.handler(message)


class Plot(ipywidgets.Box):
    """A box of fixed height and flexible width, holding a drawing and its companion."""

    def __init__(self, companion: Companion, drawing: ipywidgets.Widget, height: int) -> None:
        self._companion, self.height = companion, height
        self._listeners: dict[str, list[Listener]] = {"click": [], "hover": [], "drag": []}
        # In an explorer, plots share out the height that there is in proportion to their own.
        layout = {"width": "100%", "height": f"{height}px", "flex": f"{height} 1 auto"}
        super().__init__([companion, drawing], layout=layout)
        self.add_class("sw-plot")
        companion.handler = self._handle

    def on_click(self, listener: Listener) -> None:
        """Call a function after each click or tap. On a surface, only a draggable net has them.

        Parameters
        ----------
        listener : callable
            Called with a pointer, which has `phase`, `x`, `y` and, on a surface, `z`. Its `layer`
            and `index` name the nearest item of a pickable or draggable layer, or are None.
        """
        self._listen("click", listener)

    def on_hover(self, listener: Listener) -> None:
        """Call a function as the pointer moves over a chart ("hover") and when it goes ("leave").

        Parameters
        ----------
        listener : callable
            Called with a pointer, as in `on_click`.
        """
        self._listen("hover", listener)

    def on_drag(self, listener: Listener) -> None:
        """Call a function as a draggable item is moved: "start", any "move", then "end".

        The item moves when the function shows a new scene.

        Parameters
        ----------
        listener : callable
            Called with a pointer, as in `on_click`.
        """
        self._listen("drag", listener)

    def close(self) -> None:
        """Close the plot and every widget in it."""
        if self.comm is not None:
            super().close()
            close_tree(self.layout, *self.children)
            for listeners in self._listeners.values():
                listeners.clear()

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def _listen(self, kind: str, listener: Listener) -> None:
        self._listeners[kind].append(listener)
        self._companion.listening = [name for name, found in self._listeners.items() if found]

    def _emit(self, pointer: Pointer) -> None:
        kind = {"click": "click", "hover": "hover", "leave": "hover"}.get(pointer.phase, "drag")
        for listener in self._listeners[kind]:
            listener(pointer)

    def _handle(self, message: Mapping[str, Any]) -> None:
        raise NotImplementedError


def held(scene: Any, shown: Scene | None, direction: str) -> Any:
    """The scene with the limits now shown in one direction, if that still measures the same."""
    if shown is None:
        return scene
    old, new = getattr(shown, direction), getattr(scene, direction)
    same = (old.label, old.kind, old.names) == (new.label, new.kind, new.names)
    return replace(scene, **{direction: old}) if same else scene
