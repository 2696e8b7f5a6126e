"""A Python script with the user's own expressions in place of its inputs."""

import ast
import builtins
import inspect
import re
import sys
from collections.abc import Callable
from typing import Any

from splinewidgets.widgets.notebook.expressions import Scope, variables_in

_REQUEST = "# Supply "
_MEANINGS = {
    "data": "the table",
    "curves": "the Curves",
    "fitter": "your fitter",
    "x": "the x values",
    "y": "the y values",
}


def named(script: str, find: Callable[[str], str | None], scope: Scope) -> str:
    """A script on the user's data. For any that have no name it has `...`, and so cannot run.

    Its inputs are the variables that it does not define. It imports what the user's expressions
    need, and renames any of its own variables that they use, so that it can be run twice.
    """
    nodes = list(ast.walk(ast.parse(script)))
    uses = sorted((n for n in nodes if isinstance(n, ast.Name)), key=_place)
    own = {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    own |= {name.id for name in uses if isinstance(name.ctx, ast.Store)}
    roles = dict.fromkeys(n.id for n in uses if n.id not in own and n.id not in vars(builtins))
    found = {role: find(role) for role in roles}
    theirs = {name for text in found.values() for name in variables_in(ast.parse(text or ""))}
    imports = {name: line for name in theirs if (line := _import(name, scope.get(name)))}
    texts = {role: text or "..." for role, text in found.items()}
    for name in own & theirs:
        if imports.get(name, "?") not in script.splitlines():
            texts[name] = name + "_" * max(map(len, re.findall(r"_*", " ".join(theirs)))) + "_"

    pieces = script.encode().splitlines(keepends=True)
    for use in reversed(uses):
        piece, text = pieces[use.lineno - 1], texts.get(use.id, use.id).encode()
        pieces[use.lineno - 1] = piece[: use.col_offset] + text + piece[use.end_col_offset :]
    head, gap, body = b"".join(pieces).decode().partition("\n\n")
    if not gap:
        return head
    lines = [re.sub(r"\w+$", lambda last: texts.get(last[0], last[0]), n) for n in head.split("\n")]
    head = "\n".join(sorted({*lines, *imports.values()}, key=lambda n: (n[0] == "f", n)))
    if missing := [_MEANINGS.get(role, f"the {role}") for role in found if not found[role]]:
        body = f"{_REQUEST}{', '.join(missing)} of this model in place of the dots.\n{body}"
    return head + gap + body


def lacks_data(script: str) -> bool:
    """Whether a script of `named` cannot run as it is."""
    return f"\n{_REQUEST}" in script


def _place(name: ast.Name) -> tuple[int, int]:
    return name.lineno, name.col_offset


def _import(name: str, value: Any) -> str | None:
    """The import that sets a variable, if that is a module or a function of one."""
    if inspect.ismodule(value):
        return f"import {value.__name__}" + f" as {name}" * (name != value.__name__)
    if not callable(value):
        return None
    own, path = getattr(value, "__name__", ""), getattr(value, "__module__", None) or "numpy"
    # The shortest path is the public one.
    for home in (path.rsplit(".", cuts)[0] for cuts in range(path.count("."), -1, -1)):
        if home != "__main__" and getattr(sys.modules.get(home), own, None) is value:
            return f"from {home} import {own}" + f" as {name}" * (name != own)
    return None
