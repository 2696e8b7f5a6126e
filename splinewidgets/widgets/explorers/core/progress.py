"""What a cell shows before there is a widget: a progress bar, and perhaps the data."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle, display

from splinewidgets.engine.arrays import Progress
from splinewidgets.scenes.scene import Chart
from splinewidgets.widgets.explorers.core.runner import paced
from splinewidgets.widgets.notebook.sketch import sketch


class _Notice:
    """One output of the running cell, which is added when there is first something to show."""

    def __init__(self) -> None:
        self.picture = ""
        self._handle: DisplayHandle | None = None

    def report(self, done: int, total: int) -> None:
        share = f' value="{done}" max="{total}"' if done < total else ""
        bar = f"<progress{share}></progress> Working. Interrupt the kernel to stop."
        bundle = {"text/html": bar + self.picture, "text/plain": ""}
        if self._handle:
            self._handle.update(bundle, raw=True)
        elif get_ipython():
            self._handle = display(bundle, raw=True, display_id=True)

    def stage_ended(self) -> None:
        """More may follow, for which a full bar would be a lie."""
        if self._handle:
            self.report(0, 0)

    def clear(self) -> None:
        if self._handle:
            self._handle.update({"text/html": "", "text/plain": ""}, raw=True)


_outer: ContextVar[_Notice | None] = ContextVar("notice", default=None)


@contextmanager
def opening_progress(glimpse: Callable[[], Chart | None] | None = None) -> Iterator[Progress]:
    """A progress bar in the cell's output for slow work before there is a widget.

    Work that is known to be slow gives a `glimpse` of its data, and the bar is then there at once.
    Blocks within this one share its output.
    """
    outer = _outer.get()
    notice = outer or _Notice()
    report, token = paced(notice.report), _outer.set(notice)
    try:
        if glimpse and hasattr(get_ipython(), "kernel"):  # A terminal could show neither.
            with suppress(ValueError, TypeError):  # The work itself says what is wrong.
                notice.picture = sketch(chart) if (chart := glimpse()) else ""
            notice.report(0, 0)
        yield lambda done, total: notice.stage_ended() if 0 < total <= done else report(done, total)
    finally:
        _outer.reset(token)
        if not outer:
            notice.clear()
