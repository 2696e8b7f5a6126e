"""How an explorer's snapshot changes: by edits, drags, slow work and undoing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from splinewidgets.engine.arrays import Progress
from splinewidgets.widgets.controls import StatusBar
from splinewidgets.widgets.explorers.core.history import History, Snapshot
from splinewidgets.widgets.explorers.core.still import opening_progress
from splinewidgets.widgets.explorers.core.task import Stopped, Task, Work, paced

P = TypeVar("P")
R = TypeVar("R")


class State(Generic[P, R]):
    """Holds one snapshot, which is replaced only once the next has been computed and drawn.

    Calls from Python wait for their work and raise its errors. Edits in the browser have no cell
    to do either in, so slow ones run as a task and errors go to the status line.
    """

    def __init__(self, parameters: P) -> None:
        with opening_progress() as progress:
            self._snapshot = Snapshot(parameters, self._compute(parameters, None, progress))
        self._history = History(self._snapshot)
        self._task: Task[Any] | None = None
        self._awaited: P | None = None  # Parameters that the task is still computing.
        self._closed = self._drawing = False
        self._observers: list[Callable[[Any], object]] = []
        self.status = StatusBar({"stop": self.stop})

    @property
    def parameters(self) -> P:
        """What is set on screen, in plain numbers."""
        return self._snapshot.parameters

    @property
    def outcome(self) -> R:
        """All that was computed from `parameters`."""
        return self._snapshot.outcome

    @property
    def result(self) -> Any:
        """The engine value on screen."""
        return self.outcome

    @property
    def busy(self) -> bool:
        """Whether work that was started in the browser is still going on."""
        return self._task is not None

    def on_change(self, observer: Callable[[Any], object]) -> None:
        """Call `observer(result)` whenever the picture changes, during drags too."""
        self._observers.append(observer)

    def undo(self) -> None:
        """Go back one step. A whole drag is one step."""
        self._travel(self._history.undo)

    def redo(self) -> None:
        """Take the step that was last undone."""
        self._travel(self._history.redo)

    def reset(self) -> None:
        """Go back to the start, as a step that can be undone."""
        self._travel(lambda: self._history.record(self._history.first))

    def stop(self) -> None:
        """Stop work that was started in the browser."""
        if self._task:
            self._task.stop()

    def wait(self) -> None:
        """Wait for work that was started in the browser."""
        if self._task:
            self._task.wait()

    def _compute(self, parameters: P, previous: Snapshot[P, R] | None, progress: Progress) -> R:
        """The outcome, or a ValueError. `previous` is for reuse; no widget may be touched."""
        raise NotImplementedError

    def _draw(self, dragging: bool) -> None:
        raise NotImplementedError

    def _mark_step(self) -> None:
        raise NotImplementedError

    def _computed(self, parameters: P, progress: Progress) -> Snapshot[P, R]:
        shown = self._snapshot
        if parameters == shown.parameters:  # As at the end of a drag.
            return shown
        return Snapshot(parameters, self._compute(parameters, shown, progress))

    def _apply(self, parameters: P) -> None:
        """Compute, show and record parameters from Python."""
        self._run("Computing", lambda progress: [self._computed(parameters, progress)], self._show)

    def _edit(self, change: Callable[[P], P], *, final: bool = True) -> None:
        """Take an edit from the browser. `change` makes the new parameters from the old."""
        if self._drawing:  # A control that is being set has not been edited.
            return
        awaited = self._awaited
        self.stop()
        with self._reporting():
            # An edit that overtakes a slow one builds on it, so that neither is lost.
            parameters = change(self.parameters if awaited is None else awaited)
            if final or awaited is not None:
                self._awaited = parameters
                self._start(
                    "Computing", lambda progress: [self._computed(parameters, progress)], self._show
                )
            else:
                self._show(self._computed(parameters, lambda done, total: None), dragging=True)
        if final and not self._task:
            self._commit()

    def _run(self, name: str, work: Work[Any], deliver: Callable[[Any], None]) -> None:
        """Do work for a call from Python, as one step. Interrupting the kernel stops it."""
        self._settle()
        try:
            for item in work(paced(self._reporter(name))):
                deliver(item)
        finally:
            self.status.task = ""
            self._commit()

    def _start(self, name: str, work: Work[Any], deliver: Callable[[Any], None]) -> None:
        """Do work for the browser, as one step. The Stop button or another edit stops it."""

        def deliver_or_report(item: Any) -> None:
            with self._reporting():
                deliver(item)

        self.stop()
        self._task = Task(work, deliver_or_report, self._reporter(name), self._finish)
        self._task.start()
        if self._task:
            self.status.task = name

    def _finish(self, failure: Exception | None) -> None:
        self._task = self._awaited = None
        self.status.show(task="", progress=None)
        if failure:
            self._report(failure)
        self._commit()

    def _reporter(self, name: str) -> Progress:
        return lambda done, total: self.status.show(
            task=name, progress=done / total if total else None
        )

    def _show(self, snapshot: Snapshot[P, R], dragging: bool = False) -> None:
        before, self._snapshot = self._snapshot, snapshot
        try:
            self._draw(dragging)
        except Exception:
            self._snapshot = before
            self._draw(dragging)
            raise
        for observer in self._observers:
            observer(self.result)

    def _commit(self) -> None:
        if self._snapshot is not self._history.present:
            self._history.record(self._snapshot)
            self._mark_step()

    def _settle(self) -> None:
        """End whatever the browser has in hand."""
        if self._closed:
            raise ValueError("This explorer is closed; open another with sw.explore")
        self.stop()
        self._commit()

    def _travel(self, move: Callable[[], None]) -> None:
        self._settle()
        move()
        self._show(self._history.present)
        self._mark_step()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Show a failure inside the widget. Raised in a handler, nobody would see it."""
        try:
            yield
        except Exception as error:
            self._report(error)

    def _report(self, error: Exception) -> None:
        self._draw(dragging=True)  # The controls go back to the last good state.
        if not isinstance(error, Stopped):
            expected = isinstance(error, ValueError | TypeError)
            self.status.error = str(error) if expected else f"{type(error).__name__}: {error}"
