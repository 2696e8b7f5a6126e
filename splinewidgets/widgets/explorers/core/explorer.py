"""What every explorer can do, built once on its snapshot."""

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Generic

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.inputs.arguments import read_path
from splinewidgets.engine.settings import Settings
from splinewidgets.saving.files import File, write_text
from splinewidgets.scenes.scene import Chart, Scene
from splinewidgets.widgets.controls import Control, ModelTable, StatusBar
from splinewidgets.widgets.controls.frame_parts import FrameBar
from splinewidgets.widgets.controls.session import SessionBar
from splinewidgets.widgets.explorers.core.frame import Frame
from splinewidgets.widgets.explorers.core.history import History, Snapshot
from splinewidgets.widgets.explorers.core.keeper import Keeper, Subject
from splinewidgets.widgets.explorers.core.machine import Machine, Screen
from splinewidgets.widgets.explorers.core.pending import P, R
from splinewidgets.widgets.explorers.core.progress import opening_progress
from splinewidgets.widgets.explorers.core.runner import Work
from splinewidgets.widgets.explorers.core.settings import in_units, replaced, settings_of, values_in
from splinewidgets.widgets.explorers.core.tour import Tour, scrubbed
from splinewidgets.widgets.frontend import close_tree, tree
from splinewidgets.widgets.handouts.page import page
from splinewidgets.widgets.handouts.slides import Slide, Table, without_rows
from splinewidgets.widgets.lock import WIDGET_LOCK
from splinewidgets.widgets.notebook.lifetimes import ExplorerBox
from splinewidgets.widgets.notebook.names import Names, Script, scope_of
from splinewidgets.widgets.notebook.recognition import recognises
from splinewidgets.widgets.zoom import Zoomable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Explorer(Generic[P, R]):
    """Frozen parameters, a pure function from them to an outcome, and the wiring to show both.

    Calls from Python wait for their work and raise its errors. Edits in the browser run in the
    background, and their errors go to the status line.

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
            first = Snapshot(parameters, self._compute(parameters, None, progress))
        self._open(Machine(first, self._computed, self._display_only), Names(self._recognises))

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
        return self._machine.busy

    @property
    def settings(self) -> Settings:
        """What was tuned, without the data, for `sw.save` and `restore`."""
        with WIDGET_LOCK:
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
        values, notice = values_in(settings, self.kind, self._given_options())
        self._machine.change(self._lifted(lambda old: self._replaced(old, values)), notice)

    def code(self, language: str = "python", **names: str) -> str:
        """A script with no widget that leaves what is on screen in `result`.

        It uses your own names for the data. Where they have none it has `...`, and says what to
        put there.

        Parameters
        ----------
        language : {"python", "r"}
            A regression also has a script for R.
        **names : str
            What to call the data instead, such as `data="table"` or `curves="spectra"`.

        Returns
        -------
        str
        """
        scope = scope_of(sys._getframe(1))
        with WIDGET_LOCK:
            filled = self._names.fill(self._front()._scripts(), scope, names)
        scripts = {name.lower(): text for name, text in filled.items()}
        if str(language).lower() not in scripts:
            raise ValueError(f"language must be one of {list(scripts)}, not {language!r}")
        return scripts[language.lower()]

    def figure(self) -> "Figure":
        """What is on screen as a static figure. It needs no browser.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from splinewidgets import figures  # matplotlib would hold up the first picture.

        with WIDGET_LOCK:
            return figures.draw(self._front()._in_sight())

    def to_html(self, file: File, *, title: str | None = None) -> None:
        """Write a handout: one page that needs no kernel and no network.

        Its reader scrubs through the explorer's steps, hides layers and turns a surface. It holds
        the points that are drawn and no other data. Of more than 64 steps it has an even selection.

        Parameters
        ----------
        file : str or path
            An existing file is replaced.
        title : str, optional
            The heading. By default it names the axes, or the lesson.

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
        with WIDGET_LOCK:
            self._front()._hand_out(self._run, lambda text: write_text(path, text), title)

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
        self._machine.travel(History.undo)

    def redo(self) -> None:
        """Take the step that was last undone."""
        self._machine.travel(History.redo)

    def reset(self) -> None:
        """Go back to the start, as a step that can be undone."""
        self._machine.travel(lambda history: history.record(history.first))

    def stop(self) -> None:
        """Stop work that was started in the browser. This never waits."""
        self._machine.stop()

    def wait(self) -> None:
        """Wait for work that was started in the browser."""
        self._machine.wait()

    def close(self) -> None:
        """Stop any work and free every widget. `result`, `code` and `figure` go on working."""
        with WIDGET_LOCK:
            self.stop()
            self._keeper.rest_if_stale()
            self._machine.closed = True
            close_tree(self.widget, self._frame)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.result!r}>"

    def _ipython_display_(self) -> None:
        with WIDGET_LOCK:
            self._keeper.display()

    # What a subclass gives.

    def _compute(self, parameters: P, previous: Snapshot[P, R] | None, progress: Progress) -> R:
        """The outcome, or a ValueError. `previous` is for reuse; no widget may be touched."""
        raise NotImplementedError

    def _build(self) -> Frame:
        """Make and bind the widgets, and say where they go."""
        raise NotImplementedError

    def _arrangement(self) -> object:
        """What decides which widgets there are. When it changes, `_build` is called again."""
        return None

    def _render(self, dragging: bool) -> None:
        """Show `parameters` and `outcome`. Controls that this sets do not count as edited."""
        raise NotImplementedError

    def _scenes(self) -> Mapping[str, Scene]:
        """What is on screen, for static pictures."""
        raise NotImplementedError

    def _scripts(self) -> Mapping[str, Script]:
        """Code that rebuilds `result`, by language, starting with "Python"."""
        raise NotImplementedError

    def _facts(self) -> Mapping[str, str]:
        """The figures for the status line, by label."""
        return {}

    def _notes(self) -> Sequence[str]:
        """What the user should know about the outcome."""
        return ()

    def _title(self) -> str | None:
        """The heading of a handout, unless the names of the axes will do."""
        return None

    def _shows_rows(self) -> bool:
        """False once the user has hidden the data, of which nothing may then be shared."""
        return True

    def _display_only(self, parameters: P) -> Collection[str]:
        """Those of `parameters` that need no new outcome. Setting them lets work go on."""
        return ()

    def _given_options(self) -> dict[str, str]:
        """The options that were fixed at opening, in words, which `restore` compares."""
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

    def _tour(self) -> Tour:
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
        return replaced(self.kind, parameters, changes)

    def _edit(self, change: Callable[[P], P], *, final: bool = True) -> None:
        """Take an edit from the browser. `change` makes the new parameters from the old."""
        self._machine.edit(self._lifted(change), final)

    def _change(self, change: Callable[[P], P]) -> None:
        """The same from Python."""
        self._machine.change(self._lifted(change))

    def _start(self, name: str, work: Work[Any], deliver: Callable[[Any], None]) -> None:
        """Do slow work for the browser, as one step."""
        self._machine.start(name, work, deliver)

    def _run(self, name: str, work: Work[Any], deliver: Callable[[Any], None]) -> None:
        """The same for Python."""
        self._machine.run(name, work, deliver)

    def _computed(self, parameters: P, progress: Progress) -> Snapshot[P, R]:
        shown = self._snapshot
        if parameters == shown.parameters:  # As at the end of a drag.
            return shown
        return Snapshot(parameters, self._compute(parameters, shown, progress))

    # A page of another explorer shares its machine, and overrides these two to see its own part.

    @property
    def _snapshot(self) -> Snapshot[P, R]:
        return self._machine.snapshot

    def _lifted(self, change: Callable[[P], P]) -> Callable[[Any], Any]:
        """A change to `parameters` as one to the machine's."""
        return change

    # The wiring.

    def _open(self, machine: Machine[Any, Any], names: Names, leader: Keeper | None = None) -> None:
        self._machine, self._names = machine, names
        self._observers: list[Callable[[Any], object]] = []
        self._zooms = Zoomable()
        self._frame_bar = FrameBar({"handout": self._offer_handout})
        self.status = StatusBar({"stop": self.stop})
        buttons: dict[str, Any] = {"undo": self.undo, "redo": self.redo, "reset": self.reset}
        self.session = SessionBar(buttons)
        self.widget = self._frame = ExplorerBox(self)
        self._arrange()
        subject = Subject(
            explorer=self,
            kind=self.kind,
            widget=self.widget,
            session=self.session,
            options=lambda: self._options(self._lasting()),
            needed=self._needed,
            instead_of_knots=self._instead_of_knots,
            settings=lambda: self.settings,
            restore=self.restore,
            scripts=lambda: self._front()._scripts(),
            slide=lambda: self._front()._slide(),
        )
        self._keeper = Keeper(subject, machine, names, leader)
        buttons |= self._keeper.buttons
        screen = Screen(
            draw=self._redraw,
            on_change=self._notify,
            on_step=self._mark_step,
            on_error=lambda text: self.status.show(error=text),
            on_task=lambda name, share: self.status.show(task=name, progress=share),
        )
        try:
            machine.attach(screen)
        except BaseException:
            close_tree(self.widget, self._frame)
            raise

    def _arrange(self) -> None:
        self._bound: list[tuple[Control, str]] = []
        self._changes: dict[Control, Callable[[P, Any], P]] = {}
        self._arranged = self._arrangement()
        self._build().fill(self._frame, [self.session, self._frame_bar], self.status, self._zooms)

    def _redraw(self, dragging: bool) -> None:
        if self._arrangement() == self._arranged:
            self._draw(dragging)
            return
        old = list(tree(self._frame))
        with self._frame.hold_sync():  # The page gets the new plots with their pictures in them.
            self._arrange()
            self._draw(dragging)
        kept = set(tree(self._frame))
        for widget in old:
            if widget not in kept:
                widget.close()

    def _draw(self, dragging: bool) -> None:
        self._render(dragging)
        for control, name in self._bound:
            control.value = getattr(self.parameters, name)
        notes = (*self._notes(), *filter(None, [self._machine.notice]))
        self.status.show(facts=tuple(self._facts().items()), notes=notes, error="")
        self._keeper.touch()

    def _notify(self) -> None:
        for observer in self._observers:
            observer(self.result)

    def _mark_step(self) -> None:
        history = self._machine.history
        self.session.show(
            can_undo=bool(history.past),
            can_redo=bool(history.future),
            can_reset=self._machine.snapshot.parameters != history.first.parameters,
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

    def _slide(self) -> Slide:
        """What others get to see of the screen, in a handout or a saved notebook."""
        tables = [
            Table(each.columns, each.rows)
            for each in tree(self._frame)
            if isinstance(each, ModelTable) and each.rows
        ]
        facts = {label: text for label, text in self._facts().items() if label != "Try:"}
        slide = Slide(self._in_sight(), facts, self._notes(), tables)
        return slide if self._shows_rows() else without_rows(slide)

    def _hand_out(
        self, run: Callable[..., None], deliver: Callable[[str], None], title: str | None = None
    ) -> None:
        machine = self._machine
        machine.settle()
        tour, start = self._tour(), machine.snapshot

        def write(stops: Sequence[tuple[str, Snapshot[P, R]]]) -> None:
            captions, snapshots = zip(*stops, strict=True)
            with ExitStack() as stack:  # The browser hears of none of the steps.
                for widget in list(tree(self.widget)):
                    stack.enter_context(widget.hold_sync())
                slides = machine.visit(snapshots, self._slide)
            first = [each is start for each in snapshots].index(True)
            heading = self._title() if title is None else title
            deliver(page(slides, captions, first, heading, tour.backwards))

        run(
            "Making the handout",
            lambda progress: [tour.stops(start, self._computed, progress)],
            write,
        )

    def _offer_handout(self) -> None:
        name = f"{self.kind.replace(' ', '-').lower()}-handout.html"
        self._hand_out(self._start, lambda text: self._frame_bar.download(name, text))
