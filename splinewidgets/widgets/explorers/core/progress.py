"""A progress bar for the time before there is a widget."""

from collections.abc import Iterator
from contextlib import contextmanager

from IPython.core.getipython import get_ipython
from IPython.display import HTML, DisplayHandle, display

from splinewidgets.engine.arrays import Progress
from splinewidgets.widgets.explorers.core.runner import paced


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
