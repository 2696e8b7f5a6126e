"""Keeps what is tuned in an explorer with its cell: as saved output, to restore, or as code."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import FrameType
from typing import Any, NamedTuple
from weakref import WeakSet

from IPython.core.getipython import get_ipython
from IPython.display import display

from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.images.sample import Images
from splinewidgets.engine.settings import Settings
from splinewidgets.saving.files import dumps, loads
from splinewidgets.widgets.controls.session import SessionBar
from splinewidgets.widgets.explorers.core.machine import Machine
from splinewidgets.widgets.explorers.core.source import literal, on_one_line
from splinewidgets.widgets.handouts.slides import Slide
from splinewidgets.widgets.lock import WIDGET_LOCK
from splinewidgets.widgets.notebook.calls import Call, Tuning, call_source, find_call, with_imports
from splinewidgets.widgets.notebook.cells import listen
from splinewidgets.widgets.notebook.lifetimes import ExplorerBox
from splinewidgets.widgets.notebook.names import Names, Scope, Script, path_to, scope_of
from splinewidgets.widgets.notebook.saved_output import Record, SavedOutput
from splinewidgets.widgets.notebook.scripts import lacks_data

_keepers: WeakSet["Keeper"] = WeakSet()
_OUT_OF_REACH = (
    "Nothing was kept: this call cannot be edited, and neither the explorer nor its data has a "
    "name. Store the explorer, as in explorers[key] = sw.explore(...), run the cell again, and "
    "press Restore tuning"
)


class Subject(NamedTuple):
    """All that a keeper knows of its explorer. The functions tell how that is now."""

    #: Only to be looked for among the user's variables.
    explorer: object
    kind: str
    widget: ExplorerBox
    session: SessionBar
    options: Callable[[], Mapping[str, Any]]
    needed: Callable[[set[str]], Collection[str]]
    instead_of_knots: Collection[str]
    settings: Callable[[], Settings]
    restore: Callable[[Settings], None]
    scripts: Callable[[], Mapping[str, Script]]
    slide: Callable[[], Slide]


class Keeper:
    """An explorer's side of what js/src/session and the notebook extension do.

    Tuning is whatever differs from what the explorer's own cell gives. None of it is ever read
    back unless the user presses Restore tuning. The `leader` of a page speaks for it, unless the
    page is displayed by itself.
    """

    def __init__(
        self, subject: Subject, machine: Machine[Any, Any], names: Names, leader: "Keeper | None"
    ) -> None:
        self._subject, self._machine, self._names, self._leader = subject, machine, names, leader
        self._pages: list[Keeper] = []
        if leader:
            leader._pages.append(self)
        self._output = SavedOutput()
        self._call: Call | None = None
        self._opening_run: int | None = None
        #: The options as source: when the explorer opened, and when its cell ended.
        self._opened: Mapping[str, str] = {}
        self._given: Mapping[str, str] = {}
        #: The machine's count of gestures when the explorer was displayed, until its cell ends.
        self._gestures: int | None = None
        self._standing: dict[str, Any] = {}
        self._is_shown = self._is_stale = self._pictures_rows = False

    @property
    def buttons(self) -> dict[str, Callable[..., None]]:
        """What the session bar may ask for."""
        actions = Keeper._rest, Keeper._code, Keeper._keep, Keeper._restore
        return {action.__name__.lstrip("_"): partial(self._press, action) for action in actions}

    def opened(self, caller: FrameType, function: object, values: Sequence[Any]) -> None:
        """Note the call of `function` that has opened the explorer on these positional values."""
        shell = get_ipython()
        if call := find_call(caller, function):
            roles = (
                ["x", "y"]
                if len(values) > 1
                else ["curves"] * isinstance(values[0], Curves | Images)
            )
            self._names.note(call, roles, scope_of(caller))
            if shell and caller.f_locals is shell.user_ns and call.is_editable:
                self._call, self._opening_run = call, shell.execution_count
        if shell:
            self._opened = self._sources()
            self._code()

    def display(self) -> None:
        """Show the explorer in the running cell, and after it what a saved notebook will hold."""
        shell = get_ipython()
        live = {} if self._machine.closed else self._subject.widget._repr_mimebundle_()
        # This text is never updated, so it must say nothing of the model.
        text = f"An interactive {self._subject.kind} explorer; run the cell to use it."
        display(live | {"text/plain": text}, raw=True)
        if not self._is_shown:
            self._is_shown, self._gestures = True, self._machine.gestures
            self._take_as_given()
            if not shell or shell.execution_count != self._opening_run:
                self._call = None
        self._draw(new=True)

    def touch(self) -> None:
        """Note that the saved picture is out of date."""
        self._speaker._is_stale = True

    def rest_if_stale(self) -> None:
        """Redraw the saved picture if it is out of date."""
        if self._is_shown and self._is_stale:
            self._draw()

    def publish(self) -> None:
        """Tell the browser all that needs no drawing. Nothing then depends on the kernel."""
        if get_ipython():
            _keepers.add(self)
            listen(post_run_cell=_after_cell)
            self._publish()

    def after_cell(self) -> None:
        """Catch up with a cell, which may have changed the explorer or renamed its data."""
        if self._machine.closed or not self._subject.widget.cells or self._speaker is not self:
            return
        is_renamed, is_new = self._names.review(_variables()), self._gestures is not None
        if self._gestures == self._machine.gestures:
            self._take_as_given()
        self._gestures = None
        # An unnamed explorer may have been given a name, for the cell below to use.
        if is_new or is_renamed or (self._is_shown and not self._call):
            self._publish()
        self.rest_if_stale()

    # The buttons.

    def _press(self, action: Callable[..., Any], token: str = "", **details: Any) -> None:
        answer = None
        with self._machine.reporting():
            answer = action(self._speaker, **details)
        self._subject.session.send({"token": token, "answer": answer})

    def _rest(self, lost: bool = False) -> None:
        # The browser knows of changes that make no step, such as turning a surface.
        if self._is_shown:
            if lost:
                self._output.forget()
            self._draw()

    def _code(self) -> None:
        self._names.review(_variables())
        self.publish()

    def _keep(self, source: str | None) -> dict[str, str]:
        tuning = self._tuning(self._sources())
        if self._call and source and (written := self._call.written(source, tuning)) is not None:
            return {"source": written}
        self._code()
        if (below := self._cell_below(tuning)) is None:
            raise ValueError(_OUT_OF_REACH)
        return {"below": below}

    def _restore(self, settings: str) -> None:
        self._machine.gestures += 1
        loaded = loads(settings, "The tuning")
        values, now = dict(loaded.values), self._names.variable
        # A column and its logarithm have the same name, so only the cell tells them apart.
        if (then := values.pop("variable", None)) and now and then != now:
            raise ValueError(f"This tuning has knots on {then}, but x is now {now}")
        self._subject.restore(replace(loaded, values=values))

    # What they work with.

    @property
    def _speaker(self) -> "Keeper":
        return self._leader if self._leader and not self._is_shown else self

    def _sources(self) -> dict[str, str]:
        return {name: literal(value) for name, value in self._subject.options().items()}

    def _take_as_given(self) -> None:
        self._given = self._sources()
        if self._given != self._opened:  # The cell goes on to overrule its call.
            self._call = None

    def _tuning(self, now: Mapping[str, str]) -> Tuning:
        changed = {name for name, text in now.items() if text != self._given.get(name)}
        wanted = changed | set(self._subject.needed(changed) if changed else ())
        options = {name: now[name] for name in ("knots", *now) if name in wanted}
        rivals = self._subject.instead_of_knots
        return Tuning(options, rivals if "knots" in options else (), {*now, *rivals})

    def _cell_below(self, tuning: Tuning) -> str | None:
        """A cell that tunes the explorer or else rebuilds its result, if either can be written."""
        if (name := path_to(self._subject.explorer, _variables())) is None:
            script = self._scripts()["Python"]
            return None if lacks_data(script) else script.rstrip()
        arguments = [(f"{option}={text}", "") for option, text in tuning.options.items()]
        return with_imports(call_source(f"{name}.update", [], arguments), tuning)

    def _scripts(self) -> dict[str, str]:
        try:
            return self._names.fill(self._subject.scripts(), _variables(), recall=True)
        except ValueError as error:  # That must not fail the edit.
            return {"Python": f"raise ValueError({str(error)!r})\n"}

    def _draw(self, new: bool = False) -> None:
        from splinewidgets import figures  # matplotlib loads once the live view is on its way.

        slide = self._subject.slide()
        self._is_stale, self._pictures_rows = False, slide.shows_rows
        self._output.picture(figures.png(slide.scenes), new=new)
        self._publish(new)

    def _publish(self, new: bool = False) -> None:
        scripts = self._scripts()
        if self._is_shown:
            slide = self._subject.slide()
            if self._pictures_rows and not slide.shows_rows:  # A save may come before any pause.
                self._draw()
                return
            now = self._sources()
            tuning = self._tuning(now)
            self._standing = {
                "id": self._output.id,
                "key": hashlib.sha256(repr(now).encode()).hexdigest()[:12],
                "isTuned": bool(tuning.options),
                "call": self._call.having(tuning) if self._call else None,
                "below": self._cell_below(tuning),
            }
            self._output.record(*self._record(slide, tuning, scripts["Python"]), new=new)
        standing = self._speaker._standing
        self._subject.session.show(scripts=tuple(scripts.items()), standing=standing)
        for page in self._pages:
            if not page._is_shown:
                page._publish()

    def _record(self, slide: Slide, tuning: Tuning, code: str) -> tuple[Record, dict[str, Any]]:
        facts, settings = list(slide.facts.items()), self._subject.settings()
        notes = [*slide.notes, *["The picture is from before the last edit."] * self._is_stale]
        tables = [
            [("Model", *columns), *((row["name"], *row["cells"]) for row in rows)]
            for columns, rows in slide.tables
        ]
        options = tuning.options.items()
        arguments = ", ".join(f"{name}={text}" for name, text in options if name != "pins")
        variable = {"variable": self._names.variable} if self._names.variable else {}
        about = {
            "kind": self._subject.kind,
            "key": self._standing["key"],
            "isTuned": bool(options),
            "summary": ", ".join(f"{label} {text}" for label, text in facts[:4]),
            "settings": dumps(replace(settings, values={**settings.values, **variable})),
        }
        return Record(facts, notes, tables, on_one_line(arguments), code), about


def _variables() -> Scope:
    shell = get_ipython()
    return dict(shell.user_ns) if shell else {}


def _after_cell(_result: object) -> None:
    with WIDGET_LOCK:
        for keeper in list(_keepers):
            keeper.after_cell()
