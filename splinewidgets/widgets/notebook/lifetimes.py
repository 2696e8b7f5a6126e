"""Freeing an explorer once no cell shows it and nothing refers to it."""

import gc
import sys
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

from IPython.core.getipython import get_ipython

from splinewidgets.widgets.frontend import tree
from splinewidgets.widgets.internals import CountingBox, unregistered
from splinewidgets.widgets.lock import WIDGET_LOCK
from splinewidgets.widgets.notebook.cells import cell_id, deleted_cells, listen

_THIS_CELL = object()
_boxes: WeakSet["ExplorerBox"] = WeakSet()


@dataclass(eq=False)
class _Nameless:
    """One run of a cell that the host gave no id."""

    source: str
    is_latest: bool = True


class ExplorerBox(CountingBox):
    """An explorer's widget, which knows the cells that made it or show it."""

    def __init__(self, explorer: Any, children: Any = ()) -> None:
        super().__init__(children)
        self.explorer = explorer
        self.cells: set[object] = {_THIS_CELL}
        self.is_displayed = False
        #: The references to it and its explorer when they were last found to be in use.
        self.references = 0
        _boxes.add(self)
        listen(pre_run_cell=_before_cell, post_run_cell=_after_cell)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        self.cells.add(_THIS_CELL)
        self.is_displayed = True
        if cell_id() is None:
            self.count_views()
        return super()._repr_mimebundle_(**options)


def _before_cell(info: Any) -> None:
    cleared = {cell_id(info), _THIS_CELL, *deleted_cells()} - {None}
    with WIDGET_LOCK:
        for box in _boxes:
            if _THIS_CELL in box.cells and box.is_displayed:
                box.cells.add(None)  # A callback showed it, and no one can tell for how long.
        showing = _in_cells()
        for box in _boxes:
            box.cells -= cleared | _left_behind(box, info)
        for box in (showing - _in_cells()) & set(_boxes):
            if box.is_displayed and box.comm:
                box.explorer._machine.settle()  # Its view has gone, perhaps in mid-drag.


def _left_behind(box: ExplorerBox, info: Any) -> set[object]:
    """The cells without ids that no longer show a box, now that `info`'s cell is about to run."""
    nameless = [cell for cell in box.cells if isinstance(cell, _Nameless)]
    if box.has_lost_its_views or not box.is_displayed:
        return set(nameless)
    # With no word from a browser, the same code twice running is taken for one cell. Voilà, which
    # runs each cell once, stores no history.
    is_unknown = not box.has_been_seen and info.store_history
    return {c for c in nameless if is_unknown and c.is_latest and c.source == info.raw_cell}


def _after_cell(result: Any) -> None:
    info = getattr(result, "info", None)
    with WIDGET_LOCK:
        _assign(cell_id(info) or (info and _Nameless(info.raw_cell)))
        if any(box.references != count for box, count in _counted()):
            # Only ipywidgets' own registry keeps unused widgets alive, and they their explorer.
            with unregistered(_release()):
                gc.collect()
            for box, count in _counted():
                box.references = count


def _assign(cell: object) -> None:
    """Give the running cell's boxes to it."""
    for box in _boxes:
        for earlier in box.cells - {cell}:
            if isinstance(earlier, _Nameless):
                earlier.is_latest = False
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
