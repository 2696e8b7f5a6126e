"""The state machine of edits: what is shown, what was, and the work that leads on. No widgets."""

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Generic, NamedTuple

from splinewidgets.engine.arrays import Progress
from splinewidgets.widgets.explorers.core.history import History, Snapshot
from splinewidgets.widgets.explorers.core.kernel import uninterrupted
from splinewidgets.widgets.explorers.core.pending import P, PendingWork, R, new_looks
from splinewidgets.widgets.explorers.core.runner import Runner, Stopped, Work
from splinewidgets.widgets.lock import WIDGET_LOCK


class Screen(NamedTuple):
    """What a machine calls in each of the pages that show it."""

    #: Show the snapshot, given whether a drag is going on. A failure fails the edit.
    draw: Callable[[bool], None]
    on_change: Callable[[], None]
    on_step: Callable[[], None]
    on_error: Callable[[str], None]
    #: Takes the name of the running work, or "", and the share that is done.
    on_task: Callable[[str, float | None], None]


class Machine(Generic[P, R]):
    """One snapshot and its history. It is replaced only once the next is computed and drawn.

    Calls from Python (`change`, `run`) wait for their work and raise its errors. Those from the
    browser (`edit`, `start`) have no cell to do either in, so they run in the background and
    errors go to the screens.
    """

    def __init__(
        self,
        first: Snapshot[P, R],
        computed: Callable[[P, Progress], Snapshot[P, R]],
        display_only: Callable[[P], Collection[str]],
    ) -> None:
        self._shown, self._computed, self._display_only = first, computed, display_only
        self.history = History(first)
        #: What the user should know about the last action.
        self.notice = ""
        #: How many times the browser has acted.
        self.gestures = 0
        self.closed = self._drawing = False
        self._screens: list[Screen] = []
        self._worker = threading.local()
        self._runner = Runner(self._show_task)
        self._underway: PendingWork[P, R] = PendingWork()

    @property
    def snapshot(self) -> Snapshot[P, R]:
        """What is on screen or, for work on a thread, what was when it began."""
        return getattr(self._worker, "snapshot", self._shown)

    @property
    def busy(self) -> bool:
        return self._runner.busy

    def attach(self, screen: Screen) -> None:
        """Draw on another screen, now and from now on."""
        self.draw(False, [screen])
        self._screens = [*self._screens, screen]
        screen.on_step()

    def edit(self, change: Callable[[P], P], final: bool = True) -> None:
        """Take an edit from the browser. `change` makes the new parameters from the old."""
        with WIDGET_LOCK:
            if self._drawing or self.closed:  # A control that is being set has not been edited.
                return
            self._forget_notice()
            self.gestures += 1
            underway, old = self._underway, self._underway.latest(self._shown)
            try:
                parameters = change(old)
            except Exception as error:
                self._report(error)
                if final and not self.busy:
                    self._commit()
                return
            if not underway.final:
                underway.queued = parameters, final
            elif (looks := self._new_looks(old, parameters)) is not None:
                self._restyle(looks, final)
            else:
                self._start_edit(parameters, final)

    def change(self, change: Callable[[P], P], notice: str = "") -> None:
        """Take a change from Python, as `edit` takes one from the browser."""
        with WIDGET_LOCK:
            old = self._underway.latest(self._shown)
            if self.busy and self._new_looks(old, change(old)) is not None:
                self.wait()

            def work(progress: Progress) -> Iterator[Snapshot[P, R]]:
                snapshot = self._computed(change(self._shown.parameters), progress)
                self.notice = notice or self.notice
                yield snapshot

            self.run("Computing", work, self.show)

    def start(self, name: str, work: Work[Any], deliver: Callable[[Any], None]) -> None:
        """Do work for the browser, as one step. Stop, an interrupt or another edit stops it."""
        with WIDGET_LOCK:
            self._forget_notice()
            self.gestures += 1
            self._launch(PendingWork(name), work, deliver)

    def run(self, name: str, work: Work[Any], deliver: Callable[[Any], None]) -> None:
        """Do work for a call from Python, as one step. Interrupting the kernel stops it."""
        with WIDGET_LOCK:
            self._forget_notice()
            self.settle()
            try:
                self._runner.run(name, work, deliver)
            finally:
                self._come_to_rest()
                self._commit()

    def show(
        self, snapshot: Snapshot[P, R], dragging: bool = False, rest: Snapshot[P, R] | None = None
    ) -> None:
        """Put a snapshot on screen. A frame of an animation says where that will come to `rest`."""
        snapshot = self._underway.restyled(snapshot)
        with uninterrupted():
            before, self._shown = self._shown, snapshot
            try:
                self.draw(dragging)
            except BaseException:
                self._shown = before
                self.draw(dragging)
                raise
            self._underway.rest = rest
        for screen in self._screens:
            screen.on_change()

    def draw(self, dragging: bool, screens: Sequence[Screen] = ()) -> None:
        """Draw the snapshot again, by default on every screen."""
        before, self._drawing = self._drawing, True
        try:
            for screen in screens or self._screens:
                screen.draw(dragging)
        finally:
            self._drawing = before

    def visit(self, snapshots: Sequence[Snapshot[P, R]], look: Callable[[], Any]) -> list[Any]:
        """What `look` finds with each snapshot drawn in turn. It is no step, and no change."""
        shown, found = self._shown, []
        try:
            for self._shown in snapshots:
                self.draw(dragging=True)  # The axes hold still, as they do in a scrub.
                found.append(look())
        finally:
            self._shown = shown
            self.draw(dragging=False)
        return found

    @contextmanager
    def supposing(self, snapshot: Snapshot[P, R]) -> Iterator[None]:
        """Let this thread take a snapshot for the one on screen."""
        self._worker.snapshot = snapshot
        try:
            yield
        finally:
            del self._worker.snapshot

    def travel(self, move: Callable[[History[P, R]], None]) -> None:
        """Show the present of the history, after a move in it."""
        with WIDGET_LOCK, uninterrupted():
            self._forget_notice()
            self.settle()
            move(self.history)
            self.show(self.history.present)
            self._mark_step()

    def begin_here(self) -> None:
        """Make what is shown the start, with nothing to undo."""
        self.history = History(self._shown)
        self._mark_step()

    def settle(self) -> None:
        """End whatever the browser has in hand."""
        if self.closed:
            raise ValueError("This explorer is closed; open another with sw.explore")
        self.stop()
        self._commit()

    def stop(self) -> None:
        self._runner.stop()

    def wait(self) -> None:
        self._runner.wait()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show a failure on the screens. Raised in a handler, nobody would see it."""
        try:
            yield
        except Exception as error:
            self._report(error)

    def _new_looks(self, old: P, new: P) -> dict[str, Any] | None:
        return new_looks(old, new, self._display_only(new)) if self.busy else None

    def _restyle(self, looks: dict[str, Any], final: bool) -> None:
        """Change the display, as a step of its own, while work goes on."""
        underway = self._underway
        before, underway.looks = underway.looks, underway.looks | looks
        try:
            self.show(self._shown, not final or bool(underway.rest), underway.rest)
        except Exception as error:
            underway.looks = before
            self._report(error)
        if final:
            self.history.record(underway.restyled(self.history.present))
            self._mark_step()

    def _computing(self, parameters: P, progress: Progress) -> Iterator[Snapshot[P, R]]:
        yield self._computed(parameters, progress)

    def _start_edit(self, parameters: P, final: bool) -> None:
        self._launch(
            PendingWork("Computing", parameters, final),
            partial(self._computing, parameters),
            partial(self.show, dragging=not final),
        )

    def _launch(
        self, underway: PendingWork[P, R], work: Work[Any], deliver: Callable[[Any], None]
    ) -> None:
        self.stop()
        self._underway, start, caller = underway, self._shown, threading.current_thread()

        def from_start(progress: Progress) -> Any:
            if threading.current_thread() is not caller:
                self._worker.snapshot = start
            return work(progress)

        def deliver_or_report(item: Any) -> None:
            with self.reporting():
                deliver(item)

        self._runner.start(underway.name, from_start, deliver_or_report, self._finish)

    def _finish(self, failure: Exception | None) -> None:
        underway, is_stopped = self._underway, isinstance(failure, Stopped)
        if is_stopped and underway.awaited is None:
            self.notice = f"{underway.name} was stopped before it finished."
        with self.reporting():
            self._come_to_rest()
        if failure:
            self._report(failure)
        if underway.final or is_stopped:
            self._commit()
        elif underway.queued:
            self._start_edit(*underway.queued)

    def _come_to_rest(self) -> None:
        try:
            if self._underway.rest:
                self.show(self._underway.rest)
        finally:
            self._underway = PendingWork()

    def _forget_notice(self) -> None:
        if self._shown is self.history.present:  # It outlasts the drag that caused it.
            self.notice = ""

    def _commit(self) -> None:
        if self._shown is not self.history.present:
            with uninterrupted():
                self.history.record(self._shown)
                self._mark_step()

    def _report(self, error: Exception) -> None:
        self.draw(dragging=True)  # The controls go back to the last good state.
        if not isinstance(error, Stopped):
            expected = isinstance(error, ValueError | TypeError)
            for screen in self._screens:
                screen.on_error(str(error) if expected else f"{type(error).__name__}: {error}")

    def _mark_step(self) -> None:
        for screen in self._screens:
            screen.on_step()

    def _show_task(self, name: str, share: float | None) -> None:
        for screen in self._screens:
            screen.on_task(name, share)
