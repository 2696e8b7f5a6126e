"""All use of what the widget libraries keep private. The other half is shared/internals.js."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any
from uuid import uuid4
from weakref import WeakSet

import anywidget
import traitlets
from ipywidgets import VBox, Widget
from ipywidgets.widgets.widget import _instances


class PatientWidget(anywidget.AnyWidget):
    """An anywidget that still hears from Python if a busy page makes it start late."""

    # anywidget shows a module only a proxy of its model, so the module finds the whole by id.
    _id = traitlets.Unicode().tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        name = uuid4().hex
        super().__init__(model_id=name, _id=name, **traits)


class CountingBox(VBox):
    """A box that can have the browser count its views."""

    _view_count: Any
    has_been_seen = False

    def count_views(self) -> None:
        """Call this before the box is displayed."""
        if self._view_count is None:
            self._view_count = 0

    @property
    def has_lost_its_views(self) -> bool:
        return self.has_been_seen and self._view_count <= 0

    @traitlets.observe("_view_count")
    def _note_view(self, change: Any) -> None:
        self.has_been_seen |= bool(change.new)


@contextmanager
def one_message(widgets: Sequence[Widget], carrier: Widget) -> Iterator[None]:
    """Gather what `widgets` send, and let `carrier` take it to the browser in one message.

    Updates that travel apart are drawn in several frames, which is slow and tears the picture.
    """
    parts: list[tuple[Widget, dict[str, Any], list[Any]]] = []

    def gather(widget: Widget, data: dict[str, Any], buffers: list[Any] | None = None) -> None:
        parts.append((widget, data, buffers or []))

    for widget in widgets:
        widget._send = partial(gather, widget)
    try:
        yield
    finally:
        for widget in widgets:
            del widget._send
        parts = [part for part in parts if part[0].comm is not None]
        if parts:
            batch = [(widget.model_id, data, len(buffers)) for widget, data, buffers in parts]
            carrier.send({"batch": batch}, [each for *_, buffers in parts for each in buffers])


@contextmanager
def unregistered(widgets: list[Widget]) -> Iterator[None]:
    """Let the garbage collector take any of these widgets, which then closes. Empties the list."""
    survivors = WeakSet(widgets)
    while widgets:
        widgets[-1].comm.on_msg(None)
        del _instances[widgets.pop().model_id]
    try:
        yield
    finally:
        for widget in survivors:
            if widget.comm is not None:
                _instances[widget.model_id] = widget
                widget.comm.on_msg(widget._handle_msg)
