"""Slow work: a generator of steps, run on a thread for the browser and in line for a cell."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from splinewidgets.engine.arrays import Progress
from splinewidgets.widgets.explorers.core import kernel
from splinewidgets.widgets.lock import WIDGET_LOCK

Item = TypeVar("Item")
Work = Callable[[Progress], Iterable[Item]]

#: Work that ends within so many seconds shows no progress bar.
QUICK = 0.2
_REPORT_INTERVAL = 0.1
_END = object()


class Stopped(Exception):
    """Raised inside the progress callback of work that is no longer wanted."""


def paced(report: Progress) -> Progress:
    """Pass on no reports from quick work, and only a few a second from slow work."""
    due = time.monotonic() + QUICK

    def progress(done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _REPORT_INTERVAL
            report(done, total)

    return progress


@dataclass(eq=False)
class _Job:
    finish: Callable[[Exception | None], None]
    calls: SimpleQueue[Callable[[], None]] = field(default_factory=SimpleQueue)
    loop: asyncio.AbstractEventLoop | None = None
    thread: threading.Thread | None = None


class Runner:
    """Runs an explorer's work. A thread only computes; all else happens in the kernel's turn.

    Work that is stopped is abandoned, and nothing more is heard of it. No two steps are ever
    computed at once, so neither caches nor a user's fitter need be safe for threads.

    `show(name, share)` is told what is running and how far it has got; "" means nothing.
    """

    def __init__(self, show: Callable[[str, float | None], None]) -> None:
        self._show = show
        self._job: _Job | None = None
        self._computing = threading.Lock()
        kernel.watch(self)

    @property
    def busy(self) -> bool:
        return self._job is not None

    def run(self, name: str, work: Work[Item], deliver: Callable[[Item], None]) -> None:
        """Do the work in line, passing each item to `deliver`. Errors are raised."""
        try:
            for item in self._steps(work, paced(partial(self._report, name))):
                deliver(item)
        finally:
            self._show("", None)

    def start(
        self,
        name: str,
        work: Work[Item],
        deliver: Callable[[Item], None],
        finish: Callable[[Exception | None], None],
    ) -> None:
        """Start the work on a thread, and wait if it is quick. `finish` gets the error, if any."""
        self.stop()
        job = self._job = _Job(finish)
        carry_out = partial(self._carry_out, job, name, work, deliver)
        try:
            job.loop = asyncio.get_running_loop()
            job.thread = threading.Thread(target=carry_out, daemon=True)
            job.thread.start()
        except RuntimeError:  # No kernel could listen meanwhile, or no thread is to be had.
            job.loop = job.thread = None
            carry_out()
        self._wait(job, QUICK)
        if self._job is job:
            self._show(name, None)
            kernel.hear_interrupts()

    def stop(self) -> None:
        """Abandon the work at once. Its thread ends with the step that it is on."""
        with WIDGET_LOCK:
            if self._job:
                self._end(self._job, Stopped())

    def wait(self) -> None:
        """Wait for the work, and for any that it leads to."""
        while job := self._job:
            self._wait(job, QUICK)

    def _wait(self, job: _Job, seconds: float) -> None:
        try:
            if job.thread:
                job.thread.join(seconds)
            self._make_calls(job)
        except KeyboardInterrupt:
            self.stop()
            raise

    def _steps(self, work: Work[Item], progress: Progress) -> Iterator[Any]:
        def items() -> Iterator[Item]:
            progress(0, 0)  # It may have been stopped while it waited.
            yield from work(progress)

        remaining = items()
        while True:
            with self._computing:
                item = next(remaining, _END)
            if item is _END:
                return
            yield item

    def _carry_out(
        self, job: _Job, name: str, work: Work[Item], deliver: Callable[[Item], None]
    ) -> None:
        report = paced(partial(self._post, job, self._report, name))

        def progress(done: int, total: int) -> None:
            if self._job is not job:
                raise Stopped
            report(done, total)

        failure: Exception | None = Stopped()
        try:
            for item in self._steps(work, progress):
                self._post(job, deliver, item)
                if self._job is not job:
                    return
            failure = None
        except Exception as error:
            failure = error
        finally:
            self._post(job, self._end, job, failure)

    def _post(self, job: _Job, function: Callable[..., None], *arguments: object) -> None:
        job.calls.put(partial(function, *arguments))
        if job.loop is None:
            self._make_calls(job)
        else:
            with suppress(RuntimeError):  # The kernel has shut down.
                job.loop.call_soon_threadsafe(self._make_calls, job)

    def _make_calls(self, job: _Job) -> None:
        with WIDGET_LOCK:
            while self._job is job and not job.calls.empty():
                job.calls.get()()

    def _report(self, name: str, done: int, total: int) -> None:
        self._show(name, done / total if total else None)

    def _end(self, job: _Job, failure: Exception | None) -> None:
        self._job = None
        self._show("", None)
        job.finish(failure)
