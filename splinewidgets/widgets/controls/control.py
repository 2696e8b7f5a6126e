"""What the controls share: a value, and listeners that tell a drag's moves from its end."""

from collections.abc import Callable, Mapping
from typing import Any

import traitlets

from splinewidgets.widgets.part import Part


class Control(Part):
    """A part with a `value`, which the user edits and Python may set or observe.

    The browser sends edits no faster than they are taken, and keeps only the newest meanwhile.
    However slow the observers are, no backlog builds up and the last value wins.
    """

    value: Any
    label = traitlets.Unicode().tag(sync=True)
    #: What the control does, in plain words, shown on hover.
    hint = traitlets.Unicode().tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        self._listeners: list[Callable[[Any, bool], None]] = []
        self._editing = False
        super().__init__(**traits)
        self.observe(self._assigned, "value")

    def on_edit(self, listener: Callable[[Any, bool], None]) -> None:
        """Call a function on each edit, by the user or from Python.

        Parameters
        ----------
        listener : callable
            Called as `listener(value, final)`. `final` is False while a drag goes on.

        Examples
        --------
        >>> import splinewidgets as sw
        >>> order = sw.OrderSelector()
        >>> order.on_edit(print)
        >>> order.edit(1)
        1 True
        """
        self._listeners.append(listener)

    def edit(self, value: Any, *, final: bool = True) -> None:
        """Change the value as the user would.

        Parameters
        ----------
        value : object
            The new value.
        final : bool, default True
            False makes it one move of a drag.
        """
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

    def _take(self, message: Mapping[str, Any]) -> None:
        self.edit(message["value"], final=message["final"])
