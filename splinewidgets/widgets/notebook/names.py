"""The user's own names for their data and their explorers."""

import ast
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from splinewidgets.widgets.notebook.calls import Call
from splinewidgets.widgets.notebook.expressions import (
    Scope,
    in_columns,
    is_harmless,
    is_repeatable,
    variables_in,
)
from splinewidgets.widgets.notebook.scripts import named

#: Whether a value can be seen to be the data that have this role.
Recognise = Callable[[str, Any], bool]
#: An explorer is looked for among so many items of a list or a dict, after every cell.
_MOST_ITEMS = 1000


class Sources(NamedTuple):
    """The user's expression for each argument, if there is one, and the variables in those."""

    find: Callable[[str], ast.expr | None]
    scope: Scope


#: Python whose inputs are named after their roles, or what writes a script in another language.
Script = str | Callable[[Sources], str]


class _Written(NamedTuple):
    """An expression, what its variables held, and whether it was seen to give the data."""

    node: ast.expr
    identities: Mapping[str, int]
    is_checkable: bool


class Names:
    """Finds an expression that gives each input of a script: `data`, `curves`, `x` and so on.

    That is the argument as the user wrote it, for as long as it means the same; or else any
    variable that holds those data.
    """

    def __init__(self, recognise: Recognise) -> None:
        self._recognise = recognise
        #: By role: the argument, and for a variable what its cell had assigned to it.
        self._written: dict[str, _Written] = {}
        self._assigned: dict[str, _Written] = {}
        self._found: dict[str, str | None] = {}
        #: What x was in the opening call, as `in_columns` puts it.
        self.variable: str | None = None

    def note(self, call: Call, roles: list[str], scope: Scope) -> None:
        """Remember a call's arguments. `roles` names the positional ones."""
        for role, argument in call.arguments(roles, scope).items():
            origin = call.origin(argument)
            for known, node in ((self._written, argument), (self._assigned, origin)):
                is_checkable = self._holds(role, node, scope)
                # `fpca` also takes a projection in place of curves.
                is_other = role == "curves" and not is_checkable and isinstance(node, ast.Name)
                if is_repeatable(node, scope) and not is_other:
                    known[role] = _Written(node, _identities(node, scope), is_checkable)
            if role == "x":
                self.variable = in_columns(origin, scope)

    def fill(
        self,
        scripts: Mapping[str, Script],
        scope: Scope,
        given: Mapping[str, str] | None = None,
        recall: bool = False,
    ) -> dict[str, str]:
        """The scripts on the user's data. With `recall`, names hold until the next `review`."""
        found: dict[str, str | None] = self._found if recall else dict(given or {})
        for role, text in (given or {}).items():
            try:
                ast.parse(text, mode="eval")
            except SyntaxError:
                raise ValueError(f"{role} must be a name or an expression, not {text!r}") from None

        def find(role: str) -> str | None:
            if role not in found:
                found[role] = self._find(role, scope)
            return found[role]

        def origin(role: str) -> ast.expr | None:
            is_own = role != "data" and role not in (given or {})
            if is_own and (node := self._still(self._assigned, role, scope)):
                return node
            return ast.parse(text, mode="eval").body if (text := find(role)) else None

        return {
            language: named(script, find, scope)
            if isinstance(script, str)
            else script(Sources(origin, scope))
            for language, script in scripts.items()
        }

    def review(self, scope: Scope) -> bool:
        """Look for the data again, and say whether any name has changed."""
        before, self._found = self._found, {role: self._find(role, scope) for role in self._found}
        return before != self._found

    def _find(self, role: str, scope: Scope) -> str | None:
        if node := self._still(self._written, role, scope):
            return ast.unparse(node)
        variables = [(name, value) for name, value in scope.items() if not name.startswith("_")]
        # A projection, a calibration or an FPCA holds its curves.
        for path in ("", ".curves", ".projection.curves") if role == "curves" else ("",):
            for name, value in variables:
                if self._recognise(role, _along(value, path)):
                    return name + path
        return None

    def _still(self, known: Mapping[str, _Written], role: str, scope: Scope) -> ast.expr | None:
        """A role's expression, if it still means what it did."""
        if role not in known:
            return None
        node, identities, is_checkable = known[role]
        is_same = identities == _identities(node, scope)
        return node if is_same and (not is_checkable or self._holds(role, node, scope)) else None

    def _holds(self, role: str, node: ast.expr, scope: Scope) -> bool:
        """Whether an expression is seen to give the data. None of the user's calls is made."""
        if not is_harmless(node, scope):
            return False
        try:
            with np.errstate(all="ignore"):
                return self._recognise(role, eval(ast.unparse(node), dict(scope)))
        except (AttributeError, LookupError, NameError, TypeError, ValueError):
            return False


def scope_of(frame: FrameType) -> Scope:
    """The variables that code in a frame can see."""
    return {**frame.f_globals, **frame.f_locals}


def path_to(explorer: object, scope: Scope) -> str | None:
    """A variable that holds an explorer, or else its place in a list, a tuple or a dict."""
    # IPython's own variables hold what the cells happened to give in this run.
    variables = {n: v for n, v in scope.items() if n[0] != "_" or n == "_explorer"}
    variables.pop("Out", None)
    paths = [name for name, value in variables.items() if value is explorer]
    for name, value in variables.items():
        paths += [f"{name}[{key!r}]" for key, item in _items(value) if item is explorer]
    return next(iter(paths), None)


def _items(value: Any) -> Iterable[tuple[Any, Any]]:
    """The first items of a container, by the keys that can be written."""
    if isinstance(value, list | tuple):
        return enumerate(value[:_MOST_ITEMS])
    pairs = islice(value.items(), _MOST_ITEMS) if isinstance(value, dict) else ()
    return [(plain, item) for key, item in pairs if (plain := _plain(key)) is not None]


def _plain(key: Any) -> Any:
    if isinstance(key, tuple):
        return None if None in (parts := tuple(map(_plain, key))) else parts
    key = key.item() if isinstance(key, np.number | np.bool_ | np.str_) else key
    return key if type(key) in (str, int, bool, float) else None


def _along(value: Any, path: str) -> Any:
    for attribute in path.split(".")[1:]:
        is_ours = type(value).__module__.startswith("splinewidgets.engine")
        value = getattr(value, attribute, None) if is_ours else None
    return value


def _identities(node: ast.expr, scope: Scope) -> dict[str, int]:
    return {name: id(scope.get(name)) for name in variables_in(node)}
