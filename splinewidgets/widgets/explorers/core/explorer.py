"""What every explorer can do, built once on its snapshot."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from IPython.display import display
from ipywidgets import VBox, Widget

from splinewidgets import figures
from splinewidgets.engine.settings import Settings
from splinewidgets.scenes.scene import Scene
from splinewidgets.widgets.controls import Control
from splinewidgets.widgets.controls.bars import SessionBar
from splinewidgets.widgets.explorers.core.frame import row
from splinewidgets.widgets.explorers.core.state import State
from splinewidgets.widgets.explorers.core.still import Still
from splinewidgets.widgets.frontend import close_tree, tree

if TYPE_CHECKING:
    from _typeshed import DataclassInstance
    from matplotlib.figure import Figure

P = TypeVar("P", bound="DataclassInstance")
R = TypeVar("R")


class Explorer(State[P, R]):
    """Frozen parameters, a pure function from them to an outcome, and the wiring to show both.

    The parameters are a frozen dataclass of what JSON can hold, with tuples for lists. A subclass
    sets `kind` and gives `_compute`, `_build`, `_render`, `_scenes` and `_scripts`.

    `widget` is the whole explorer as an ipywidgets box, for use inside other layouts.
    """

    kind: ClassVar[str]

    def __init__(self, parameters: P) -> None:
        super().__init__(parameters)
        self._bound: list[tuple[Control, str]] = []
        self._still = Still(lambda: figures.png(self._scenes()))
        self.session = SessionBar(
            {
                "undo": self.undo,
                "redo": self.redo,
                "reset": self.reset,
                "code": self._offer_code,
                "rest": self._still.refresh,
            }
        )
        self.widget = VBox(_dom_classes=["sw-explorer"])
        tools, body = self._build()
        self.widget.children = [row(*tools, self.session), *body, self.status]
        for widget in tree(self.widget):
            if isinstance(widget, Control):
                widget.redraws = self.widget
        try:
            self._draw(dragging=False)
        except BaseException:
            close_tree(self.widget)
            raise
        self._mark_step()

    def update(self, **changes: Any) -> None:
        """Change parameters from Python, as one step. A failure raises and changes nothing."""
        self._settle()
        self._apply(self._revise(self.parameters, **changes))

    def code(self, language: str = "python") -> str:
        """A script with no widget that leaves what is on screen in `result`."""
        scripts = {name.lower(): text for name, text in self._scripts().items()}
        if str(language).lower() not in scripts:
            raise ValueError(f"language must be one of {list(scripts)}, not {language!r}")
        return scripts[language.lower()]

    def figure(self) -> "Figure":
        """What is on screen as a matplotlib figure. It needs no browser."""
        return figures.draw(self._scenes())

    @property
    def settings(self) -> Settings:
        """What was tuned, without the data, for `sw.save` and `restore`."""
        values = _nested(asdict(self._lasting()), list)
        return Settings(
            self.kind, values | ({"model": given} if (given := self._given_options()) else {})
        )

    def restore(self, settings: Settings) -> None:
        """Take on the `settings` of an explorer of the same kind, as one step."""
        if not isinstance(settings, Settings):
            raise TypeError(
                f"settings must come from explorer.settings or sw.load, "
                f"not be a {type(settings).__name__}"
            )
        if settings.explorer != self.kind:
            raise ValueError(
                f"These settings are of a {settings.explorer} explorer, not a {self.kind} explorer"
            )
        values, given = dict(settings.values), self._given_options()
        for option, text in dict(values.pop("model", {})).items():
            if text != given.get(option):
                raise ValueError(
                    f"These settings are for a model with {option}: {text}, but this one has "
                    f"{given.get(option)}. Open the explorer with the same {option}="
                )
        self._settle()
        self._apply(self._replaced(self.parameters, _nested(values, tuple)))

    def close(self) -> None:
        """Stop any work and free every widget. `result`, `code` and `figure` go on working."""
        self.stop()
        self._still.close()
        self._closed = True
        close_tree(self.widget)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.result!r}>"

    def _ipython_display_(self) -> None:
        if not self._closed:
            self.widget.add_class("sw-pictured")
            # This text is never updated, so it must say nothing of the model.
            text = f"An interactive {self.kind} explorer; run the cell to use it."
            display(self.widget._repr_mimebundle_() | {"text/plain": text}, raw=True)
        self._still.display()

    # What a subclass gives.

    def _build(self) -> tuple[Sequence[Widget], Sequence[Widget]]:
        """Make and bind the widgets: those for the top line, and the rows below it."""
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

    def _given_options(self) -> dict[str, str]:
        """The options that were fixed at opening, in words. Settings fit no other model."""
        return {}

    def _lasting(self) -> P:
        """The parameters in a form that means the same even if the data change a little."""
        return self.parameters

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

        def on_edit(value: Any, final: bool) -> None:
            if isinstance(target, str):
                self._edit(lambda old: replace(old, **{target: value}), final=final)
            else:
                self._edit(lambda old: target(old, value), final=final)

        control.on_edit(on_edit)

    def _replaced(self, parameters: P, changes: Mapping[str, Any]) -> P:
        names = [field.name for field in fields(parameters)]
        if unknown := [name for name in changes if name not in names]:
            raise TypeError(
                f"The {self.kind} explorer has no setting {unknown[0]!r}; it has {', '.join(names)}"
            )
        return replace(parameters, **changes)

    def _draw(self, dragging: bool) -> None:
        self._drawing = True
        try:
            self._render(dragging)
            for control, name in self._bound:
                control.value = getattr(self.parameters, name)
        finally:
            self._drawing = False
        self.status.show(facts=tuple(self._facts().items()), notes=tuple(self._notes()), error="")
        self._still.stale = True

    def _mark_step(self) -> None:
        self.session.show(
            can_undo=bool(self._history.past),
            can_redo=bool(self._history.future),
            can_reset=self.parameters != self._history.first.parameters,
            revision=self.session.revision + 1,
        )

    def _offer_code(self) -> None:
        with self._reporting():
            self.session.offer(self._scripts())


def _nested(value: Any, sequence: type) -> Any:
    """`value` with each list or tuple in it made a `sequence`."""
    if isinstance(value, dict):
        return {key: _nested(item, sequence) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return sequence(_nested(item, sequence) for item in value)
    return value
