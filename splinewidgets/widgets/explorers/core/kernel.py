"""How work in the background gets on with the kernel: its interrupts, and other cells."""

import asyncio
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from weakref import WeakSet

from IPython.core.getipython import get_ipython

from splinewidgets.engine.threads import users_blas_threads
from splinewidgets.widgets.notebook.cells import listen

_runners: WeakSet[Any] = WeakSet()
_cell = ExitStack()


def watch(runner: Any) -> None:
    """Let Interrupt Kernel stop a runner, and keep its BLAS limit from slowing cells."""
    _runners.add(runner)
    listen(pre_run_cell=_before_cell, post_run_cell=_after_cell)


def hear_interrupts() -> None:
    """Listen for Interrupt Kernel between cells, when the kernel itself ignores it."""
    if kernel := getattr(get_ipython(), "kernel", None):
        # The kernel puts its own handler back after each message, so this must come between two.
        kernel.io_loop.add_callback(_listen)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off an interrupt until the block ends. A second one gets through."""
    on_main = threading.current_thread() is threading.main_thread()
    if not on_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def put_off(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, put_off)
    try:
        yield
    finally:
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    if handler is not put_off:
        raise KeyboardInterrupt


def _listen() -> None:
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        loop = asyncio.get_running_loop()
        signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(_stop_all))


def _stop_all() -> None:
    for runner in list(_runners):
        runner.stop()


def _before_cell(_info: object) -> None:
    _cell.enter_context(users_blas_threads())


def _after_cell(result: Any) -> None:
    _cell.close()
    if isinstance(getattr(result, "error_in_exec", None), KeyboardInterrupt):
        _stop_all()
