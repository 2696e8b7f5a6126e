"""Slow work, on a thread, so that the kernel can still hear the Stop button."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from queue import SimpleQueue
from typing import Generic, TypeVar

from splinewidgets.engine.arrays import Progress

Item = TypeVar("Item")
Work = Callable[[Progress], Iterable[Item]]

#: Work that ends within so many seconds shows no progress bar.
QUICK = 0.2
_REPORT_INTERVAL = 0.1


class Stopped(Exception):
    """Raised inside a task's progress callback when the task is to end."""


def paced(report: Progress) -> Progress:
    """Pass on no reports from quick work, and only a few a second from slow work."""
    due = time.monotonic() + QUICK

    def progress(done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _REPORT_INTERVAL
            report(done, total)

    return progress


class Task(Generic[Item]):
    """Runs `work(progress)` on a thread.

    The thread only computes. `deliver` (each item), `report` (progress) and `finish` (with the
    exception, if any) run on the thread that started it, so widgets never meet two threads.
    """

    def __init__(
        self,
        work: Work[Item],
        deliver: Callable[[Item], None],
        report: Progress,
        finish: Callable[[Exception | None], None],
    ) -> None:
        self._work, self._deliver, self._finish = work, deliver, finish
        self._report = paced(lambda done, total: self._post(report, done, total))
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._stopping = False
        self._loop = _running_loop()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        """Start, and wait for quick work. Outside a kernel nothing else could run, so wait on."""
        self._thread.start()
        self.wait(QUICK if self._loop else None)

    def stop(self) -> None:
        """End the work at its next report of progress, and wait for that."""
        self._stopping = True
        self.wait()

    def wait(self, seconds: float | None = None) -> None:
        """Wait for the work to end, and make the calls that it left."""
        self._thread.join(seconds)
        self._drain()

    def _run(self) -> None:
        failure = None
        try:
            for item in self._work(self._progress):
                self._post(self._deliver, item)
        except Exception as error:
            failure = error
        self._post(self._finish, failure)

    def _progress(self, done: int, total: int) -> None:
        if self._stopping:
            raise Stopped
        self._report(done, total)

    def _post(self, function: Callable[..., None], *arguments: object) -> None:
        self._calls.put(partial(function, *arguments))
        if self._loop:
            self._loop.call_soon_threadsafe(self._drain)

    def _drain(self) -> None:
        while not self._calls.empty():
            self._calls.get()()


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
