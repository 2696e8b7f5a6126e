"""Outputs that need no widget: the picture in a saved notebook, and a first progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import uuid4

from IPython.core.getipython import get_ipython
from IPython.display import HTML, DisplayHandle, display, update_display

from splinewidgets.engine.arrays import Progress
from splinewidgets.widgets.explorers.core.runner import paced


class Still:
    """A picture in an output of its own, as replacing the widget's would rebuild the live view.

    The explorer's style sheet hides it for as long as the live view is on the page.
    """

    def __init__(self, draw: Callable[[], bytes]) -> None:
        self.stale = False
        self._draw = draw
        self._id = uuid4().hex
        self._shown = False

    def display(self) -> None:
        display(self._bundle(), raw=True, display_id=self._id)
        if not self._shown and (shell := get_ipython()):
            shell.events.register("post_run_cell", self.refresh)
            self._shown = True

    def refresh(self, _cell: object = None) -> None:
        """Redraw wherever the picture is shown, if it is out of date."""
        if self._shown and self.stale:
            update_display(self._bundle(), raw=True, display_id=self._id)

    def close(self) -> None:
        self.refresh()
        if self._shown and (shell := get_ipython()):
            shell.events.unregister("post_run_cell", self.refresh)
        self._shown = False

    def _bundle(self) -> dict[str, bytes | str]:
        self.stale = False
        return {"image/png": self._draw(), "text/plain": "<static picture of the explorer>"}


@contextmanager
def opening_progress() -> Iterator[Progress]:
    """A progress bar in the cell's output for slow work before there is a widget."""
    handle: DisplayHandle | None = None

    def report(done: int, total: int) -> None:
        nonlocal handle
        bar = HTML(
            f'<progress value="{done}" max="{total}"></progress> Interrupt the kernel to stop.'
        )
        if handle:
            handle.update(bar)
        elif get_ipython():
            handle = display(bar, display_id=True)

    try:
        yield paced(report)
    finally:
        if handle:
            handle.update({"text/plain": ""}, raw=True)
