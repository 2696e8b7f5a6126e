"""Parts that have no value: buttons, the status line and the table of models."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import traitlets

from splinewidgets.widgets.frontend import bundle
from splinewidgets.widgets.part import Part


class Buttons(Part):
    """A part whose buttons call Python functions, by name."""

    def __init__(self, handlers: Mapping[str, Callable[..., object]], **traits: Any) -> None:
        self._handlers = handlers
        super().__init__(**traits)

    def press(self, button: str, **details: Any) -> None:
        """Press a button as the user would."""
        self._handlers[button](**details)

    def _receive(self, message: Mapping[str, Any]) -> None:
        details = dict(message)
        self.press(details.pop("press"), **details)


class Action(NamedTuple):
    """A button. `icon` names an outline in js/src/shared/buttons.js; `compact` hides the label."""

    label: str
    run: Callable[[], object]
    icon: str = ""
    hint: str = ""
    compact: bool = False


class Toolbar(Buttons):
    """A row of buttons, by name. `disabled` and `pressed` list the names of those that are."""

    _esm = bundle("controls/toolbar.js")
    _css = bundle("styles/toolbar.css")

    disabled = traitlets.List(traitlets.Unicode()).tag(sync=True)
    pressed = traitlets.List(traitlets.Unicode()).tag(sync=True)
    _actions = traitlets.Any(()).tag(sync=True)

    def __init__(self, **actions: Action) -> None:
        looks = [
            {**action._asdict(), "name": name, "run": None} for name, action in actions.items()
        ]
        super().__init__({name: action.run for name, action in actions.items()}, _actions=looks)


class StatusBar(Buttons):
    """Figures, notes, the last error, and the running task with its progress and Stop button."""

    _esm = bundle("frame/status_bar.js")
    _css = bundle("styles/status_bar.css")

    facts = traitlets.Any(()).tag(sync=True)
    notes = traitlets.Any(()).tag(sync=True)
    error = traitlets.Unicode().tag(sync=True)
    task = traitlets.Unicode().tag(sync=True)
    progress = traitlets.Float(None, allow_none=True).tag(sync=True)


class ModelTable(Buttons):
    """Models side by side. A row has a name, a colour, cells, and buttons if it is pinned."""

    _esm = bundle("controls/model_table.js")
    _css = bundle("styles/model_table.css")

    columns = traitlets.Any(()).tag(sync=True)
    rows = traitlets.Any(()).tag(sync=True)
