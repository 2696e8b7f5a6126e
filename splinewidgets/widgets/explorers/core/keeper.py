"""Keeps what is tuned in an explorer with its cell: as saved output, to restore, or as code."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import FrameType
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from IPython.core.getipython import get_ipython
from IPython.display import display

from splinewidgets import figures
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.saving.files import dumps, loads
from splinewidgets.widgets.controls import ModelTable
from splinewidgets.widgets.explorers.core.source import literal, on_one_line
from splinewidgets.widgets.frontend import tree
from splinewidgets.widgets.notebook.calls import Call, Tuning, call_source, find_call, with_imports
from splinewidgets.widgets.notebook.names import Names, named, scope_of
from splinewidgets.widgets.notebook.saved_output import Record, SavedOutput
from splinewidgets.widgets.turns import TURN

if TYPE_CHECKING:
    from splinewidgets.widgets.explorers.core.explorer import Explorer

_keepers: WeakSet["Keeper"] = WeakSet()


class Keeper:
    """An explorer's side of what js/src/session and the notebook extension do.

    Tuning is whatever differs from what the explorer's own cell gives. None of it is ever read
    back unless the user presses Restore tuning.
    """

    def __init__(self, explorer: "Explorer[Any, Any]") -> None:
        self._explorer = explorer
        self.names = Names(explorer._recognises)
        #: The keeper of the explorer that shows this one as a page, and speaks for it.
        self.leader: Keeper | None = None
        self.is_by_hand = False
        self._output = SavedOutput()
        self._call: Call | None = None
        self._opening_run: int | None = None
        #: The options as source: when the explorer opened, and when its cell ended.
        self._opened: Mapping[str, str] = {}
        self._given: Mapping[str, str] = {}
        self._found: dict[str, str | None] = {}
        self._is_shown = self._is_new = self._is_stale = False

    @property
    def buttons(self) -> dict[str, Callable[..., None]]:
        """What the session bar may ask for."""
        actions = Keeper._rest, Keeper._code, Keeper._keep, Keeper._restore
        return {action.__name__.lstrip("_"): partial(self._press, action) for action in actions}

    def opened(self, caller: FrameType, function: object, values: Sequence[Any]) -> None:
        """Note the call of `function` that has opened the explorer on these positional values."""
        shell = get_ipython()
        if call := find_call(caller, function):
            roles = ["x", "y"] if len(values) > 1 else ["curves"] * isinstance(values[0], Curves)
            self.names.note(call, roles, scope_of(caller))
            if shell and caller.f_locals is shell.user_ns and call.is_editable:
                self._call, self._opening_run = call, shell.execution_count
        if shell:
            self._opened, self._found = self._sources(), {}
            self.publish()

    def display(self) -> None:
        """Show the explorer in the running cell, and after it what a saved notebook will hold."""
        explorer, shell = self._explorer, get_ipython()
        live = {} if explorer._closed else explorer.widget._repr_mimebundle_()
        # This text is never updated, so it must say nothing of the model.
        text = f"An interactive {explorer.kind} explorer; run the cell to use it."
        display(live | {"text/plain": text}, raw=True)
        if not self._is_shown:
            self._is_shown = self._is_new = True
            self.is_by_hand = False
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

    def publish(self, new: bool = False) -> None:
        """Tell the browser all that needs no drawing. Nothing then depends on the kernel."""
        if self._speaker is not self:
            self._speaker.publish()
        elif shell := get_ipython():
            _keepers.add(self)
            shell.events.register("post_run_cell", _after_cell)
            self._publish(new)

    def after_cell(self) -> None:
        """Catch up with a cell, which may have changed the explorer or renamed its data."""
        if self._explorer._closed or not self._explorer.widget.cells:
            return
        variables = _variables()
        found = {role: self.names.find(role, variables) for role in self._found}
        if self._is_new and not self.is_by_hand:
            self._take_as_given()
        # An unnamed explorer may have been given a name, for the cell below to use.
        if self._is_new or found != self._found or (self._is_shown and not self._call):
            self._is_new, self._found = False, found
            self.publish()
        self.rest_if_stale()

    # The buttons.

    def _press(self, action: Callable[..., Any], token: str = "", **details: Any) -> None:
        answer = None
        with self._explorer._reporting():
            answer = action(self._speaker, **details)
        self._explorer.session.send({"token": token, "answer": answer})

    def _rest(self, lost: bool = False) -> None:
        # The browser knows of changes that make no step, such as turning a surface.
        if self._is_shown:
            if lost:
                self._output.forget()
            self._draw()

    def _code(self) -> None:
        self._found = {}
        self.publish()

    def _keep(self, source: str | None) -> dict[str, str]:
        tuning = self._tuning(self._sources())
        written = self._call.written(source, tuning) if self._call and source else None
        return {"below": self._cell_below(tuning)} if written is None else {"source": written}

    def _restore(self, settings: str) -> None:
        self.is_by_hand = True
        self._explorer.restore(loads(settings, "The tuning"))

    # What they work with.

    @property
    def _speaker(self) -> "Keeper":
        return self.leader if self.leader and not self._is_shown else self

    def _sources(self) -> dict[str, str]:
        options = self._explorer._options(self._explorer._lasting())
        return {name: literal(value) for name, value in options.items()}

    def _take_as_given(self) -> None:
        self._given = self._sources()
        if self._given != self._opened:  # The cell goes on to overrule its call.
            self._call = None

    def _tuning(self, now: Mapping[str, str]) -> Tuning:
        explorer = self._explorer
        changed = {name for name, text in now.items() if text != self._given.get(name)}
        wanted = changed | set(explorer._needed(changed) if changed else ())
        options = {name: now[name] for name in ("knots", *now) if name in wanted}
        rivals = explorer._instead_of_knots
        return Tuning(options, rivals if "knots" in options else (), {*now, *rivals})

    def _cell_below(self, tuning: Tuning) -> str:
        """A cell that tunes the explorer or, if that has no name, rebuilds its result."""
        names = (name for name, value in _variables().items() if value is self._explorer)
        name = next((each for each in names if each[0] != "_" or each == "_explorer"), None)
        if name is None:
            return self._scripts()["Python"].rstrip()
        arguments = [(f"{option}={text}", "") for option, text in tuning.options.items()]
        return with_imports(call_source(f"{name}.update", [], arguments), tuning)

    def _scripts(self) -> dict[str, str]:
        def find(role: str) -> str | None:
            if role not in self._found:
                self._found[role] = self.names.find(role, _variables())
            return self._found[role]

        try:
            scripts = dict(self._explorer._front()._scripts())
        except ValueError as error:  # That must not fail the edit.
            return {"Python": f"raise ValueError({str(error)!r})\n"}
        return scripts | {"Python": named(scripts["Python"], find)}

    def _draw(self, new: bool = False) -> None:
        self._is_stale = False
        self._output.picture(figures.png(self._explorer._front()._in_sight()), new=new)
        self._publish(new)

    def _publish(self, new: bool) -> None:
        explorer, front, scripts = self._explorer, self._explorer._front(), self._scripts()
        standing: dict[str, Any] = {}
        if self._is_shown:
            now = self._sources()
            tuning = self._tuning(now)
            standing = {
                "id": self._output.id,
                "key": hashlib.sha256(repr(now).encode()).hexdigest()[:12],
                "isTuned": bool(tuning.options),
                "call": self._call.having(tuning) if self._call else None,
                "below": self._cell_below(tuning),
            }
            self._output.record(*self._record(standing["key"], tuning, scripts["Python"]), new=new)
        for each in {explorer, front}:
            if each._keeper._speaker is self:
                each.session.show(scripts=tuple(scripts.items()), standing=standing)

    def _record(self, key: str, tuning: Tuning, code: str) -> tuple[Record, dict[str, Any]]:
        explorer, front = self._explorer, self._explorer._front()
        facts = [(label, text) for label, text in front._facts().items() if label != "Try:"]
        notes = [*front._notes(), *["The picture is from before the last edit."] * self._is_stale]
        tables = [
            [("Model", *table.columns), *((row["name"], *row["cells"]) for row in table.rows)]
            for table in tree(explorer.widget)
            if isinstance(table, ModelTable) and table.rows
        ]
        options = tuning.options.items()
        arguments = ", ".join(f"{name}={text}" for name, text in options if name != "pins")
        about = {
            "kind": explorer.kind,
            "key": key,
            "isTuned": bool(options),
            "summary": ", ".join(f"{label} {text}" for label, text in facts[:4]),
            "settings": dumps(explorer.settings),
        }
        return Record(facts, notes, tables, on_one_line(arguments), code), about


def _variables() -> Mapping[str, Any]:
    shell = get_ipython()
    return dict(shell.user_ns) if shell else {}


def _after_cell(_result: object) -> None:
    with TURN:
        for keeper in list(_keepers):
            keeper.after_cell()
