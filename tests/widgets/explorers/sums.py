"""The smallest explorer that has it all."""

import threading
from dataclasses import dataclass

from splinewidgets.views import Chart, Lines, Scale
from splinewidgets.widgets.controls import NumberField
from splinewidgets.widgets.explorers.core.explorer import Explorer
from splinewidgets.widgets.explorers.core.frame import Frame, panel


@dataclass(frozen=True)
class Terms:
    a: int = 1
    b: int = 0
    top: int = 9


class Sum(Explorer):
    """Adds two numbers. It cannot draw a sum of 13.

    It waits for `gate` when a is 99, and when a is 98 it does so with no word of progress.
    """

    kind = "sum"

    def __init__(self):
        self.gate, self.entered = threading.Event(), threading.Event()
        super().__init__(Terms())

    def _compute(self, parameters, previous, progress):
        while parameters.a == 99 and not self.gate.wait(0.01):
            progress(1, 4)
        if parameters.a == 98:
            self.entered.set()
            self.gate.wait()
        if parameters.a < 0:
            raise ValueError("a is negative")
        return parameters.a + parameters.b

    def _build(self):
        self.a, self.b = NumberField("a", 1), NumberField("b", 0)
        self._bind(self.a, "a")
        self._bind(self.b, "b")
        self.top = NumberField("top", 9)
        self._bind(self.top, "top")
        return Frame(tools=[self.a, self.b], main=panel(self.top))

    def _display_only(self, parameters):
        return ["top"]

    def _render(self, dragging):
        if self.outcome == 13:
            raise KeyError("unlucky")

    def _scenes(self):
        line = Lines([0, 1], [0, self.outcome])
        return {"sum": Chart(Scale("x", 0, 1), Scale("y", 0, self.parameters.top), {"line": line})}

    def _scripts(self):
        return {"Python": f"result = {self.outcome}"}
