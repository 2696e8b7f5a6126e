"""The Python half of js/src/shared/edits.js: how a widget hears from the browser."""

import time
from collections.abc import Mapping
from typing import Any

import traitlets
from ipywidgets import Widget

from splinewidgets.widgets.frontend import close_tree, tree
from splinewidgets.widgets.internals import PatientWidget, one_message
from splinewidgets.widgets.lock import WIDGET_LOCK


class Part(PatientWidget):
    """A piece of an explorer, drawn by a bundle of its own. It answers each edit's token."""

    #: The widget that a drag of this part redraws. Each move's updates then travel together.
    redraws: Widget | None = None
    _answered = traitlets.Unicode().tag(sync=True)
    #: The milliseconds that the answered edit took, or None if it was skipped.
    _spent = traitlets.Int(0, allow_none=True).tag(sync=True)
    #: The last edit that took far longer than the browser expected.
    _late: str | None = None

    def __init__(self, **traits: Any) -> None:
        if unknown := [name for name in traits if not self.has_trait(name)]:
            raise TypeError(f"{type(self).__name__} has no option {unknown[0]!r}")
        self._dragged: list[Widget] = []
        super().__init__(**traits)
        self.on_msg(self._in_turn)

    def show(self, **traits: Any) -> None:
        """Set several traits in one message to the browser.

        Parameters
        ----------
        **traits
            The new values, by name.
        """
        assign(self, traits)

    def close(self) -> None:
        """Remove the widget from the kernel and the page."""
        if self.comm is not None:
            super().close()
            close_tree(self.layout)

    def _in_turn(self, _widget: Widget, message: Mapping[str, Any], _buffers: object) -> None:
        with WIDGET_LOCK:
            self._receive(message)

    def _receive(self, message: Mapping[str, Any]) -> None:
        started, token = time.perf_counter(), message["token"]
        if self._late in message.get("behind", ()):
            # This move has stood in line. The browser has a newer one, or will send it again.
            self.show(_answered=token, _spent=None)
            return
        if message["final"]:
            self._dragged = []
        elif not self._dragged:
            self._dragged = list(tree(self.redraws))
        with one_message(self._dragged, self), self.hold_sync():
            # The answer leaves when the hold ends, even if a listener fails.
            self._answered = token
            try:
                self._take(message)
            finally:
                self._spent = round(1000 * (time.perf_counter() - started))
                if self._spent > 2 * message.get("pace", 0):
                    self._late = token

    def _take(self, message: Mapping[str, Any]) -> None:
        raise NotImplementedError


def assign(widget: Widget, traits: Mapping[str, Any]) -> None:
    """Set several traits in one message."""
    with widget.hold_sync():
        for name, value in traits.items():
            widget.set_trait(name, value)
