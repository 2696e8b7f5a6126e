"""What the controls share: their bundled front ends, and the way that edits arrive."""

from collections.abc import Callable, Mapping
from typing import Any

import traitlets
from ipywidgets import Widget

from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.widgets.batch import one_message
from splinewidgets.widgets.frontend import close_tree, tree
from splinewidgets.widgets.startup import PatientWidget


class Part(PatientWidget):
    """A piece of an explorer, drawn by a bundle of its own."""

    def __init__(self, **traits: Any) -> None:
        if unknown := [name for name in traits if not self.has_trait(name)]:
            raise TypeError(f"{type(self).__name__} has no option {unknown[0]!r}")
        super().__init__(**traits)
        self.on_msg(lambda _widget, message, _buffers: self._receive(message))

    def show(self, **traits: Any) -> None:
        """Set several traits in one message to the browser."""
        with self.hold_sync():
            for name, value in traits.items():
                # Each move of a drag shows every part, and validating what stays would add up.
                if not _is_plainly(value, getattr(self, name, ...)):
                    self.set_trait(name, value)

    def close(self) -> None:
        """Remove the widget from the kernel and the page."""
        if self.comm is not None:
            super().close()
            close_tree(self.layout)

    def _receive(self, message: Mapping[str, Any]) -> None:
        raise NotImplementedError


class Control(Part):
    """A part with a `value`, which the user edits and Python may set or observe.

    The browser sends one edit at a time and keeps only the newest while it waits for the answer.
    However slow the observers are, no backlog builds up and the last value wins.
    """

    value: Any
    #: The widget that a drag of this control redraws. Each move's updates then travel together.
    redraws: Widget | None = None
    label = traitlets.Unicode().tag(sync=True)
    _answered = traitlets.Unicode().tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        self._listeners: list[Callable[[Any, bool], None]] = []
        self._editing = False
        self._dragged: list[Widget] = []
        super().__init__(**traits)
        self.observe(self._assigned, "value")

    def on_edit(self, listener: Callable[[Any, bool], None]) -> None:
        """Call `listener(value, final)` on each edit. `final` is False while a drag goes on."""
        self._listeners.append(listener)

    def edit(self, value: Any, *, final: bool = True) -> None:
        """Change the value as the user would; `final=False` is one move of a drag."""
        self._editing = True
        try:
            self.value = value
        finally:
            self._editing = False
        self._announce(final)

    def _assigned(self, _change: object) -> None:
        if not self._editing:
            self._announce(True)

    def _announce(self, final: bool) -> None:
        for listener in self._listeners:
            listener(self.value, final)

    def _receive(self, message: Mapping[str, Any]) -> None:
        if message.get("final", True):
            self._dragged = []
        elif not self._dragged and self.redraws is not None:
            self._dragged = list(tree(self.redraws))
        with one_message(self._dragged, self), self.hold_sync():
            # The answer leaves when the hold ends, even if a listener fails.
            self._answered = message["token"]
            self._take(message)

    def _take(self, message: Mapping[str, Any]) -> None:
        self.edit(message["value"], final=message["final"])


def _is_plainly(value: object, held: object) -> bool:
    is_plain = isinstance(value, str | int | float | tuple | list | None)
    return is_plain and type(value) is type(held) and value == held


def axis_state(axis: Axis, bounds: tuple[float, float]) -> dict[str, Any]:
    """What the browser needs in order to place and write the values of a coordinate."""
    low, high = map(float, bounds)
    return {
        "name": axis.name,
        "kind": axis.kind,
        "timezone": axis.timezone,
        "low": low,
        "high": high,
    }
