"""The user's own names for their data, put into exported code."""

import ast
import builtins
import re
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import Any

import numpy as np

from splinewidgets.widgets.notebook.calls import Call

#: Whether a value can be seen to be the data that have this role.
Recognise = Callable[[str, Any], bool]
Scope = Mapping[str, Any]

_BY_CHANCE = re.compile(
    r"rand[omnit]*|default_rng|(re)?sample|shuffle|permutation|choice|rvs|pop|next"
)
_STATEFUL = (np.random.Generator, np.random.RandomState, Iterator)
_MEANINGS = {
    "data": "the table",
    "curves": "the Curves",
    "fitter": "your fitter",
    "x": "the x values",
    "y": "the y values",
}


class Names:
    """Finds an expression that gives each input of a script: `data`, `curves`, `x` and so on.

    That is the argument as the user wrote it, for as long as it means the same; or else any
    variable that holds those data.
    """

    def __init__(self, recognise: Recognise) -> None:
        self._recognise = recognise
        self._written: dict[str, tuple[ast.expr, dict[str, int], bool]] = {}

    def note(self, call: Call, roles: list[str], scope: Scope) -> None:
        """Remember a call's arguments. `roles` names the positional ones."""
        for role, node in call.arguments(roles, scope).items():
            is_checkable = self._holds(role, node, scope)
            # `fpca` also takes a projection in place of curves.
            is_other = role == "curves" and not is_checkable and isinstance(node, ast.Name)
            if _is_repeatable(node, scope) and not is_other:
                self._written[role] = node, _identities(node, scope), is_checkable

    def find(self, role: str, scope: Scope) -> str | None:
        """An expression for an input, or None if the data have no name."""
        if role in self._written:
            node, identities, is_checkable = self._written[role]
            is_same = identities == _identities(node, scope)
            if is_same and (not is_checkable or self._holds(role, node, scope)):
                return ast.unparse(node)
        variables = [(name, value) for name, value in scope.items() if not name.startswith("_")]
        # A projection or an FPCA holds its curves.
        for path in ("", ".curves", ".projection.curves") if role == "curves" else ("",):
            for name, value in variables:
                if self._recognise(role, _along(value, path)):
                    return name + path
        return None

    def _holds(self, role: str, node: ast.expr, scope: Scope) -> bool:
        """Whether an expression is seen to give the data. None of the user's calls is made."""
        if any(isinstance(part, ast.Call) for part in ast.walk(node)):
            return False
        try:
            return self._recognise(role, eval(ast.unparse(node), dict(scope)))
        except (AttributeError, LookupError, NameError, TypeError, ValueError):
            return False


def scope_of(frame: FrameType) -> Scope:
    """The variables that code in a frame can see."""
    return {**frame.f_globals, **frame.f_locals}


def inputs(script: str) -> list[ast.Name]:
    """Where a script uses variables that it does not define, in order."""
    nodes = list(ast.walk(ast.parse(script)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    defined = {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    defined |= {name.id for name in names if isinstance(name.ctx, ast.Store)} | set(vars(builtins))
    found = [name for name in names if name.id not in defined]
    return sorted(found, key=lambda name: (name.lineno, name.col_offset))


def named(script: str, find: Callable[[str], str | None]) -> str:
    """A script on the user's data. For any that have no name it has `...`, and so cannot run."""
    uses = inputs(script)
    found = {role: find(role) for role in dict.fromkeys(name.id for name in uses)}
    lines = script.encode().splitlines(keepends=True)
    for name in reversed(uses):
        line, text = lines[name.lineno - 1], found[name.id] or "..."
        lines[name.lineno - 1] = (
            line[: name.col_offset] + text.encode() + line[name.end_col_offset :]
        )
    if missing := [_MEANINGS.get(role, f"the {role}") for role in found if not found[role]]:
        request = f"# Supply {', '.join(missing)} of this model in place of the dots.\n"
        lines.insert(lines.index(b"\n") + 1 if b"\n" in lines else 0, request.encode())
    return b"".join(lines).decode()


def _along(value: Any, path: str) -> Any:
    for attribute in path.split(".")[1:]:
        is_ours = type(value).__module__.startswith("splinewidgets.engine")
        value = getattr(value, attribute, None) if is_ours else None
    return value


def _identities(node: ast.expr, scope: Scope) -> dict[str, int]:
    return {n.id: id(scope.get(n.id)) for n in ast.walk(node) if isinstance(n, ast.Name)}


def _is_repeatable(node: ast.expr, scope: Scope) -> bool:
    """Whether an expression gives the same again: it draws nothing, and calls only libraries."""
    for part in ast.walk(node):
        if isinstance(part, ast.NamedExpr | ast.Await):
            return False
        if isinstance(part, ast.Name) and isinstance(scope.get(part.id), _STATEFUL):
            return False
        if isinstance(part, ast.Call):
            root = part.func
            while isinstance(root, ast.Attribute):
                root = root.value
            owner = scope.get(root.id) if isinstance(root, ast.Name) else None
            home = getattr(owner, "__module__", None)
            words = re.findall(r"\w+", ast.unparse(part.func))[-2:]
            if home == scope.get("__name__", "") or any(map(_BY_CHANCE.fullmatch, words)):
                return False
    return True
