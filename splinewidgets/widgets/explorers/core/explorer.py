"""What every explorer can do, built once on its snapshot."""

import sys
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from splinewidgets import figures
from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.inputs.arguments import read_path
from splinewidgets.engine.settings import Settings
from splinewidgets.saving.files import File, write_text
from splinewidgets.scenes.scene import Chart, Scene
from splinewidgets.widgets.controls import Control, StatusBar
from splinewidgets.widgets.controls.frame_parts import FrameBar
from splinewidgets.widgets.controls.session import SessionBar
from splinewidgets.widgets.explorers.core.frame import Frame
from splinewidgets.widgets.explorers.core.history import History, Snapshot
from splinewidgets.widgets.explorers.core.keeper import Keeper
from splinewidgets.widgets.explorers.core.kernel import uninterrupted
from splinewidgets.widgets.explorers.core.progress import opening_progress
from splinewidgets.widgets.explorers.core.runner import Runner, Stopped, Work
from splinewidgets.widgets.explorers.core.settings import in_units, settings_of, values_in
from splinewidgets.widgets.explorers.core.tour import Step, Tour, scrubbed
from splinewidgets.widgets.explorers.core.underway import Underway, new_looks
from splinewidgets.widgets.frontend import close_tree
from splinewidgets.widgets.notebook.lifetimes import ExplorerBox
from splinewidgets.widgets.notebook.names import named, scope_of
from splinewidgets.widgets.notebook.recognition import recognises
from splinewidgets.widgets.turns import TURN
from splinewidgets.widgets.zoom import Zoomable

if TYPE_CHECKING:
    from _typeshed import DataclassInstance
    from matplotlib.figure import Figure

P = TypeVar("P", bound="DataclassInstance")
R = TypeVar("R")


class Explorer(Generic[P, R]):
    """Frozen parameters, a pure function from them to an outcome, and the wiring to show both.

    The pair is the snapshot, which is replaced only once the next has been computed and drawn.
    Calls from Python wait for their work and raise its errors. Edits in the browser have no cell
    to do either in, so they run in the background and errors go to the status line.

    The parameters are a frozen dataclass of what JSON can hold, with tuples for lists. A subclass
    sets `kind` and gives `_compute`, `_build`, `_render`, `_scenes` and `_scripts`.

    Attributes
    ----------
    widget : ipywidgets.VBox
        The whole explorer, for use inside other layouts.
    """

    kind: ClassVar[str]
    #: Options of the opening call that cannot stand beside `knots`.
    _instead_of_knots: ClassVar[tuple[str, ...]] = ("n_knots",)

    def __init__(self, parameters: P) -> None:
        with opening_progress() as progress:
            self._shown = Snapshot(parameters, self._compute(parameters, None, progress))
        self._history = History(self._shown)
        self._worker = threading.local()
        self._runner = Runner(lambda name, share: self.status.show(task=name, progress=share))
        self._underway: Underway[P, R] = Underway()
        self._closed = self._drawing = self._touring = False
        self._notice = ""
        self._observers: list[Callable[[Any], object]] = []
        self._bound: list[tuple[Control, str]] = []
        self._changes: dict[Control, Callable[[P, Any], P]] = {}
        self._zooms = Zoomable()
        self._frame_bar = FrameBar({"handout": self._offer_handout})
        self.status = StatusBar({"stop": self.stop})
        self._keeper = Keeper(self)
        travel = {"undo": self.undo, "redo": self.redo, "reset": self.reset}
        self.session = SessionBar(travel | self._keeper.buttons)
        self.widget = ExplorerBox(self)
        self._build().fill(self.widget, [self.session, self._frame_bar], self.status, self._zooms)
        try:
            self._draw(dragging=False)
        except BaseException:
            close_tree(self.widget)
            raise
        self._mark_step()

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
        return self._runner.busy

    @property
    def settings(self) -> Settings:
        """What was tuned, without the data, for `sw.save` and `restore`."""
        with TURN:
            return settings_of(self.kind, self._lasting(), self._given_options())

    def update(self, **changes: Any) -> None:
        """Change parameters from Python, as one step. A failure raises and changes nothing.

        Parameters
        ----------
        **changes
            New values, in the data's own units. The explorer's class lists the keywords.
        """
        self._change(lambda old: self._revise(old, **changes))

    def restore(self, settings: Settings) -> None:
        """Take on the settings of an explorer of the same kind, as one step.

        Parameters
        ----------
        settings : Settings
            From `explorer.settings` or `sw.load`.
        """
        values = values_in(settings, self.kind, self._given_options())
        self._change(lambda old: self._replaced(old, values))

    def code(self, language: str = "python", **names: str) -> str:
        """A script with no widget that leaves what is on screen in `result`.

        It uses your own names for the data. Where they have none it has `...`, and says what to
        put there.

        Parameters
        ----------
        language : {"python", "r"}
            A regression also has its spline as a term for an R formula.
        **names : str
            What to call the data instead, such as `data="table"` or `curves="spectra"`.

        Returns
        -------
        str
        """
        with TURN:
            scripts = {name.lower(): text for name, text in self._scripts().items()}
        if str(language).lower() not in scripts:
            raise ValueError(f"language must be one of {list(scripts)}, not {language!r}")
        if language.lower() != "python":
            return scripts[language.lower()]
        scope = scope_of(sys._getframe(1))
        find = partial(self._keeper.names.find, scope=scope)
        return named(scripts["python"], lambda role: names.get(role) or find(role))

    def figure(self) -> "Figure":
        """What is on screen as a static figure. It needs no browser.

        Returns
        -------
        matplotlib.figure.Figure
        """
        with TURN:
            return figures.draw(self._in_sight())

    def to_html(self, file: File, *, title: str | None = None) -> None:
        """Write a handout: one page that needs no kernel and no network.

        Its reader scrubs through the explorer's steps, hides layers and turns a surface. It holds
        the points that are drawn and no other data. Of more than 64 steps it has an even selection.

        Parameters
        ----------
        file : str or path
            An existing file is replaced.
        title : str, optional
            The heading. By default it names the axes.

        Examples
        --------
        >>> import tempfile, splinewidgets as sw
        >>> explorer = sw.explore(sw.BSplineBasis([2, 4], domain=(0, 6)), lesson="recursion")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     explorer.to_html(f"{folder}/recursion.html", title="Week 2")
        >>> explorer.close()
        """
        path = read_path(file)
        if not isinstance(title, str | None):
            raise TypeError(f"title must be text, not a {type(title).__name__}")
        with TURN:
            self._settle()
            tour = Tour(self._front())
            self._run(
                "Making the handout",
                tour.stops,
                lambda stops: write_text(path, tour.page(stops, title)),
            )

    def on_change(self, observer: Callable[[Any], object]) -> None:
        """Call a function whenever the picture changes, during drags too.

        Parameters
        ----------
        observer : callable
            It is given `result`.
        """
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
        """Stop work that was started in the browser. This never waits."""
        self._runner.stop()

    def wait(self) -> None:
        """Wait for work that was started in the browser."""
        self._runner.wait()

    def close(self) -> None:
        """Stop any work and free every widget. `result`, `code` and `figure` go on working."""
        with TURN:
            self.stop()
            self._keeper.rest_if_stale()
            self._closed = True
            close_tree(self.widget)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.result!r}>"

    def _ipython_display_(self) -> None:
        with TURN:
            self._keeper.display()

    # What a subclass gives.

    def _compute(self, parameters: P, previous: Snapshot[P, R] | None, progress: Progress) -> R:
        """The outcome, or a ValueError. `previous` is for reuse; no widget may be touched."""
        raise NotImplementedError

    def _build(self) -> Frame:
        """Make and bind the widgets, and say where they go."""
        raise NotImplementedError

    def _render(self, dragging: bool) -> None:
        """Show `parameters` and `outcome`. Controls that this sets do not count as edited."""
        raise NotImplementedError

    def _scenes(self) -> Mapping[str, Scene]:
        """What is on screen, for static pictures."""
        raise NotImplementedError

    def _scripts(self) -> Mapping[str, str]:
        """Code that rebuilds `result`, by language, starting with "Python"."""
        raise NotImplementedError

    def _facts(self) -> Mapping[str, str]:
        """The figures for the status line, by label."""
        return {}

    def _notes(self) -> Sequence[str]:
        """What the user should know about the outcome."""
        return ()

    def _display_only(self, parameters: P) -> Collection[str]:
        """Those of `parameters` that need no new outcome. Setting them lets work go on."""
        return ()

    def _given_options(self) -> dict[str, str]:
        """The options that were fixed at opening, in words. Settings fit no other model."""
        return {}

    def _lasting(self) -> P:
        """The parameters in a form that means the same even if the data change a little."""
        return self.parameters

    def _options(self, parameters: P) -> dict[str, Any]:
        """Parameters as keywords that both the opening call and `update` take, in users' units."""
        options = {each.name: getattr(parameters, each.name) for each in fields(parameters)}
        if options.get("knots") is not None:
            options["knots"] = in_units(self.result, options["knots"])
        return options

    def _needed(self, changed: set[str]) -> Collection[str]:
        """The options that must be written beside changed ones, or opening would choose anew."""
        return ()

    def _recognises(self, role: str, value: Any) -> bool:
        """Whether a value is the data that `_scripts` calls by this name."""
        return recognises(self.result, role, value)

    def _steps(self) -> Sequence[Step]:
        """What the reader of a handout scrubs through; by default the steps of the scrubber."""
        return scrubbed(self._changes)

    def _front(self) -> "Explorer[Any, Any]":
        """The explorer on screen, for one that turns to another as a page."""
        return self

    def _revise(self, parameters: P, /, **changes: Any) -> P:
        """The parameters after `update(**changes)`. Override it to read users' units."""
        return self._replaced(parameters, changes)

    # What a subclass uses.

    def _bind(self, control: Control, target: str | Callable[[P, Any], P]) -> None:
        """Tie a control both ways to the parameter of this name, or pass its edits to a function.

        The function makes new parameters from the old and the value; `_render` then sets the
        control.
        """
        if isinstance(target, str):
            self._bound.append((control, target))

        def change(old: P, value: Any) -> P:
            return (
                replace(old, **{target: value}) if isinstance(target, str) else target(old, value)
            )

        self._changes[control] = change
        control.on_edit(
            lambda value, final: self._edit(lambda old: change(old, value), final=final)
        )

    def _replaced(self, parameters: P, changes: Mapping[str, Any]) -> P:
        names = [each.name for each in fields(parameters)]
        if unknown := [name for name in changes if name not in names]:
            raise TypeError(
                f"The {self.kind} explorer has no setting {unknown[0]!r}; it has {', '.join(names)}"
            )
        return replace(parameters, **changes)

    def _edit(self, change: Callable[[P], P], *, final: bool = True) -> None:
        """Take an edit from the browser. `change` makes the new parameters from the old."""
        with TURN:
            if self._drawing or self._closed:  # A control that is being set has not been edited.
                return
            self._forget_notice()
            self._keeper.is_by_hand = True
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

    def _change(self, change: Callable[[P], P]) -> None:
        """Take a change from Python, as `_edit` takes one from the browser."""
        with TURN:
            self._forget_notice()
            old = self._underway.latest(self._shown)
            if self.busy and self._new_looks(old, change(old)) is not None:
                self.wait()
            self._settle()
            self._apply(change(self.parameters))

    def _apply(self, parameters: P) -> None:
        with TURN:
            self._settle()
            self._run_in_line("Computing", partial(self._computing, parameters), self._show)

    def _start(self, name: str, work: Work[Any], deliver: Callable[[Any], None]) -> None:
        """Do work for the browser, as one step. Stop, an interrupt or another edit stops it."""
        with TURN:
            self._forget_notice()
            self._keeper.is_by_hand = True
            self._launch(Underway(name), work, deliver)

    def _run(self, name: str, work: Work[Any], deliver: Callable[[Any], None]) -> None:
        """Do work for a call from Python, as one step. Interrupting the kernel stops it."""
        with TURN:
            self._forget_notice()
            self._settle()
            self._run_in_line(name, work, deliver)

    def _computed(self, parameters: P, progress: Progress) -> Snapshot[P, R]:
        shown = self._snapshot
        if parameters == shown.parameters:  # As at the end of a drag.
            return shown
        return Snapshot(parameters, self._compute(parameters, shown, progress))

    def _show(
        self, snapshot: Snapshot[P, R], dragging: bool = False, rest: Snapshot[P, R] | None = None
    ) -> None:
        """Put a snapshot on screen. A frame of an animation says where that will come to `rest`."""
        snapshot = self._underway.restyled(snapshot)
        with uninterrupted():
            before, self._shown = self._shown, snapshot
            try:
                self._draw(dragging)
            except BaseException:
                self._shown = before
                self._draw(dragging)
                raise
            self._underway.rest = rest
        for observer in self._observers:
            observer(self.result)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Show a failure inside the widget. Raised in a handler, nobody would see it."""
        try:
            yield
        except Exception as error:
            self._report(error)

    # How the snapshot changes.

    @property
    def _snapshot(self) -> Snapshot[P, R]:
        """What is on screen or, for work on a thread, what was when it began."""
        return getattr(self._worker, "snapshot", self._shown)

    def _new_looks(self, old: P, new: P) -> dict[str, Any] | None:
        return new_looks(old, new, self._display_only(new)) if self.busy else None

    def _restyle(self, looks: Mapping[str, Any], final: bool) -> None:
        """Change the display, as a step of its own, while work goes on."""
        underway = self._underway
        before, underway.looks = underway.looks, {**underway.looks, **looks}
        try:
            self._show(self._shown, not final or bool(underway.rest), underway.rest)
        except Exception as error:
            underway.looks = before
            self._report(error)
        if final:
            self._history.record(underway.restyled(self._history.present))
            self._mark_step()

    def _computing(self, parameters: P, progress: Progress) -> Iterator[Snapshot[P, R]]:
        yield self._computed(parameters, progress)

    def _run_in_line(self, name: str, work: Work[Any], deliver: Callable[[Any], None]) -> None:
        try:
            self._runner.run(name, work, deliver)
        finally:
            self._come_to_rest()
            self._commit()

    def _start_edit(self, parameters: P, final: bool) -> None:
        self._launch(
            Underway("Computing", parameters, final),
            partial(self._computing, parameters),
            partial(self._show, dragging=not final),
        )

    def _launch(
        self, underway: Underway[P, R], work: Work[Any], deliver: Callable[[Any], None]
    ) -> None:
        self.stop()
        self._underway, start, caller = underway, self._shown, threading.current_thread()

        def from_start(progress: Progress) -> Any:
            if threading.current_thread() is not caller:
                self._worker.snapshot = start
            return work(progress)

        def deliver_or_report(item: Any) -> None:
            with self._reporting():
                deliver(item)

        self._runner.start(underway.name, from_start, deliver_or_report, self._finish)

    def _finish(self, failure: Exception | None) -> None:
        underway, is_stopped = self._underway, isinstance(failure, Stopped)
        if is_stopped and underway.awaited is None:
            self._notice = f"{underway.name} was stopped before it finished."
        with self._reporting():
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
                self._show(self._underway.rest)
        finally:
            self._underway = Underway()

    def _forget_notice(self) -> None:
        if self._shown is self._history.present:  # It outlasts the drag that caused it.
            self._notice = ""

    def _settle(self) -> None:
        """End whatever the browser has in hand."""
        if self._closed:
            raise ValueError("This explorer is closed; open another with sw.explore")
        self.stop()
        self._commit()

    def _commit(self) -> None:
        if self._shown is not self._history.present:
            with uninterrupted():
                self._history.record(self._shown)
                self._mark_step()

    def _travel(self, move: Callable[[], None]) -> None:
        with TURN, uninterrupted():
            self._forget_notice()
            self._settle()
            move()
            self._show(self._history.present)
            self._mark_step()

    def _draw(self, dragging: bool) -> None:
        self._drawing = True
        try:
            self._render(dragging)
            for control, name in self._bound:
                control.value = getattr(self.parameters, name)
        finally:
            self._drawing = False
        notes = (*self._notes(), *filter(None, [self._notice]))
        self.status.show(facts=tuple(self._facts().items()), notes=notes, error="")
        self._keeper.touch()

    def _report(self, error: Exception) -> None:
        self._draw(dragging=True)  # The controls go back to the last good state.
        if not isinstance(error, Stopped):
            expected = isinstance(error, ValueError | TypeError)
            self.status.error = str(error) if expected else f"{type(error).__name__}: {error}"

    def _mark_step(self) -> None:
        self.session.show(
            can_undo=bool(self._history.past),
            can_redo=bool(self._history.future),
            can_reset=self.parameters != self._history.first.parameters,
            revision=self.session.revision + 1,
        )
        self._keeper.publish()

    def _in_sight(self) -> Mapping[str, Scene]:
        """The scenes as they are zoomed."""
        return {
            name: replace(scene, x=self._zooms._in_sight(scene.x))
            if isinstance(scene, Chart)
            else scene
            for name, scene in self._scenes().items()
        }

    def _offer_handout(self) -> None:
        self._settle()
        tour, name = Tour(self), f"{self.kind.replace(' ', '-').lower()}-handout.html"
        self._start(
            "Making the handout",
            tour.stops,
            lambda stops: self._frame_bar.download(name, tour.page(stops)),
        )
