"""The Python half of js/src/shared/startup.js."""

from typing import Any
from uuid import uuid4

import anywidget
import traitlets


class PatientWidget(anywidget.AnyWidget):
    """An anywidget that still hears from Python if a busy page makes it start late."""

    # anywidget shows a module only a proxy of its model, so the module finds the whole by id.
    _id = traitlets.Unicode().tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        name = uuid4().hex
        super().__init__(model_id=name, _id=name, **traits)
