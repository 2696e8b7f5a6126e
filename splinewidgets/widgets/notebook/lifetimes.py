"""Freeing an explorer once no cell shows it and nothing refers to it."""

import gc
import sys
from typing import Any
from weakref import WeakSet

from IPython.core.getipython import get_ipython
from ipywidgets import VBox

from splinewidgets.widgets.frontend import tree
from splinewidgets.widgets.internals import unregistered
from splinewidgets.widgets.lock import WIDGET_LOCK

_THIS_CELL = object()
_boxes: WeakSet["ExplorerBox"] = WeakSet()


class ExplorerBox(VBox):
    """An explorer's widget, which knows the cells that made it or show it."""

    def __init__(self, explorer: Any, children: Any = ()) -> None:
        super().__init__(children)
        self.explorer = explorer
        self.cells: set[object] = {_THIS_CELL}
        self.is_displayed = False
        #: The references to it and its explorer when they were last found to be in use.
        self.references = 0
        _boxes.add(self)
        if shell := get_ipython():
            shell.events.register("pre_run_cell", _before_cell)
            shell.events.register("post_run_cell", _after_cell)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        self.cells.add(_THIS_CELL)
        self.is_displayed = True
        return super()._repr_mimebundle_(**options)


def _before_cell(info: Any) -> None:
    kernel = getattr(get_ipython(), "kernel", None)
    deleted = kernel.get_parent().get("metadata", {}).get("deletedCells", []) if kernel else []
    with WIDGET_LOCK:
        for box in _boxes:
            if _THIS_CELL in box.cells and box.is_displayed:
                box.cells.add(None)  # A callback showed it, and no one can tell for how long.
        showing = _in_cells()
        for box in _boxes:
            box.cells -= {info.cell_id, _THIS_CELL, *deleted} - {None}
        for box in (showing - _in_cells()) & set(_boxes):
            if box.is_displayed and box.comm:
                box.explorer._machine.settle()  # Its view has gone, perhaps in mid-drag.


def _after_cell(result: Any) -> None:
    with WIDGET_LOCK:
        _assign(getattr(getattr(result, "info", None), "cell_id", None))
        if any(box.references != count for box, count in _counted()):
            # Only ipywidgets' own registry keeps unused widgets alive, and they their explorer.
            with unregistered(_release()):
                gc.collect()
            for box, count in _counted():
                box.references = count


def _assign(cell: str | None) -> None:
    """Give the running cell's boxes to it."""
    for box in _boxes:
        if _THIS_CELL in box.cells:
            box.cells = box.cells - {_THIS_CELL} | {cell}
            box.references = 0


def _counted() -> list[tuple[ExplorerBox, int]]:
    """Loose boxes and their references. Until those change, another collection would free none.

    No caller may hold a box in a variable, since that would be counted too.
    """
    return [(box, sys.getrefcount(box) + sys.getrefcount(box.explorer)) for box in _loose()]


def _loose() -> list[ExplorerBox]:
    return [box for box in _boxes if not box.cells and box.comm]


def _in_cells() -> set[Any]:
    """The boxes that cells hold, and the boxes directly in those."""
    return {each for box in _boxes if box.cells for each in (box, *box.children)}


def _release() -> list[Any]:
    """Drop IPython's memory of loose explorers as old outputs, and list their widgets."""
    shell, held = get_ipython(), _in_cells()
    assert shell is not None
    boxes = [box for box in _loose() if box not in held]
    loose = {id(each) for box in boxes for each in (box, box.explorer)}
    loose -= {id(box.explorer) for box in _boxes if box.cells}
    outputs = shell.user_ns["_oh"]
    for number in [number for number, value in outputs.items() if id(value) in loose]:
        shell.drop_by_id({f"_{number}": outputs.pop(number)})
    for name in ("_", "__", "___"):
        if id(value := getattr(shell.displayhook, name)) in loose:
            setattr(shell.displayhook, name, "")
            if shell.user_ns.get(name) is value:
                shell.push({name: ""}, interactive=False)
    return list(set(tree(boxes)) - set(tree(list(held))))
