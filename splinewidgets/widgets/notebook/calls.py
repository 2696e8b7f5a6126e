"""The call that opened an explorer: finding it in its cell, and writing arguments into it."""

import ast
import inspect
import linecache
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from types import FrameType

from splinewidgets.widgets.notebook.expressions import value_of, variables_in

WIDTH = 88
#: Options that would overrule what is written beside them.
_OVERRULING = {"basis", "settings", None}
#: What may surround a call that runs exactly once.
_ONCE = (
    *(ast.Module, ast.Expr, ast.Assign, ast.AnnAssign, ast.With, ast.If),
    *(ast.NamedExpr, ast.Call, ast.keyword, ast.Tuple, ast.List),
)
#: What has variables of its own, and may run long after the lines above it.
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


@dataclass(frozen=True)
class Tuning:
    """Arguments to write, as source; those that they displace; and all that could be set."""

    options: Mapping[str, str]
    displaced: Collection[str]
    settable: Collection[str]


@dataclass(frozen=True)
class Call:
    """A call, with the source and the syntax tree of its cell or file as they were when it ran."""

    source: str
    tree: ast.Module
    node: ast.Call

    @property
    def text(self) -> str:
        return _text(self.source, self.node)

    @property
    def is_editable(self) -> bool:
        """Whether more arguments would change this one explorer, and nothing overrule them."""
        is_starred = any(isinstance(argument, ast.Starred) for argument in self.node.args)
        is_overruled = any(keyword.arg in _OVERRULING for keyword in self.node.keywords)
        return not (is_starred or is_overruled) and _runs_once(self.tree, self.node)

    def arguments(self, roles: list[str], scope: Mapping[str, object]) -> dict[str, ast.expr]:
        """The arguments by name: of this call, or of the one in it that made what it explores."""
        node = self.node
        while "y" not in roles and node.args:
            if not isinstance(inner := self.origin(node.args[0]), ast.Call):
                break
            maker = value_of(inner.func, scope)
            if not inspect.isfunction(maker) or "splinewidgets.engine" not in maker.__module__:
                break
            node, roles = inner, list(inspect.signature(maker).parameters)
        keywords = {each.arg: each.value for each in node.keywords if each.arg}
        if any(isinstance(argument, ast.Starred) for argument in node.args):
            return keywords
        return dict(zip(roles, node.args, strict=False)) | keywords

    def origin(self, node: ast.expr) -> ast.expr:
        """What a variable was assigned earlier in the cell, if that must still hold; or itself."""
        scopes = (each for each in ast.walk(self.tree) if isinstance(each, _SCOPES))
        if not isinstance(node, ast.Name) or any(self.node in ast.walk(each) for each in scopes):
            return node
        changed: set[str] = set()
        for statement in reversed([s for s in self.tree.body if _start(s) <= _start(self.node)]):
            match statement:
                case ast.Assign([ast.Name(name)], value) if name == node.id:
                    used = set(variables_in(value))
                    return node if name in used or changed & {name, *used} else value
            changed |= _changed_by(statement, self.node)
        return node

    def having(self, tuning: Tuning) -> str:
        """The call with the tuning in it."""
        return self._laid_out(self.source, self.node, tuning) if tuning.options else self.text

    def written(self, cell: str, tuning: Tuning) -> str | None:
        """The cell's present source with the tuning in the call; None if the call has changed."""
        try:
            tree = _parse(cell)
        except (SyntaxError, ValueError):
            return None
        then, now = (_like(self.node, each, tuning.settable) for each in (self.tree, tree))
        if len(then) != len(now) or not _runs_once(tree, node := now[then.index(self.node)]):
            return None
        start, end = _span(cell, node)
        before = cell[cell.rfind("\n", 0, start) + 1 : start]
        call = self._laid_out(cell, node, tuning, before) if tuning.options else self.text
        return with_imports(cell[:start] + call + cell[end:], tuning)

    def _laid_out(self, source: str, node: ast.Call, tuning: Tuning, before: str = "") -> str:
        """`node` with its own data and comments, the options that ran, and the tuning over them."""
        options, names = tuning.options, tuning.settable
        dropped = {*options, *tuning.displaced}
        ran = {each.arg: _text(self.source, each) for each in self.node.keywords}
        ran = {name: text for name, text in ran.items() if name not in dropped}
        parts: list[ast.expr | ast.keyword] = [*node.args, *node.keywords]
        ends = [_span(source, part)[0] for part in parts] + [_span(source, node)[1]]
        opening = source[_span(source, node.func)[1] : ends[0]]
        own, remarks = [("", _comments(opening))], {}
        for part, end in zip(parts, ends[1:], strict=True):
            comments = _comments(source[_span(source, part)[1] : end])
            name = getattr(part, "arg", None)
            if not _is_tunable(part, names) or name in ran:
                own.append((ran.pop(name, _text(source, part)), comments))
            else:
                remarks[name if name in options else None] = comments
        own += [(text, "") for text in ran.values()] + [("", remarks.get(None, ""))]
        added = [(f"{name}={text}", remarks.get(name, "")) for name, text in options.items()]
        return call_source(_text(source, node.func), own, added, before)


def find_call(frame: FrameType | None, function: object) -> Call | None:
    """The call of `function` that `frame` is making, if its source can be read."""
    where = frame and inspect.getframeinfo(frame, context=0).positions
    if frame is None or where is None:
        return None
    source = "".join(linecache.getlines(frame.f_code.co_filename))
    try:
        tree = _parse(source)
    except (SyntaxError, ValueError):
        return None
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Call)
            and (node.end_lineno, node.end_col_offset) == (where.end_lineno, where.end_col_offset)
            and value_of(node.func, {**frame.f_globals, **frame.f_locals}) is function
        ):
            return Call(source, tree, node)
    return None


def call_source(
    function: str, own: list[tuple[str, str]], added: list[tuple[str, str]], before: str = ""
) -> str:
    """A call on one line if it fits after `before`; or else with a line for each `added` argument.

    Each argument comes with its comment. The user's `own` share lines, and are not re-indented.
    """
    line = f"{function}({', '.join(text for text, _ in own + added if text)})"
    has_comments = any(comment for _, comment in own + added)
    if len(before + line) <= WIDTH and "\n" not in line and not has_comments:
        return line
    margin = "\n" + before[: len(before) - len(before.lstrip())]
    inner = margin + "    "
    lines: list[str] = []
    is_open = False
    for text, comment in filter(any, own):
        entry = f"{text},  {comment}".strip() if text else comment
        if is_open and text and len(inner + lines[-1] + entry) <= WIDTH and "\n" not in entry:
            lines[-1] += f" {entry}"
        else:
            lines.append(entry)
        is_open = not comment and "\n" not in entry
    lines += [f"{text},  {comment}".strip().replace("\n", inner) for text, comment in added]
    return f"{function}({inner}{inner.join(lines)}{margin})"


def with_imports(cell: str, tuning: Tuning) -> str:
    """The cell with pandas imported, if the tuning has times that need it."""
    line = "import pandas as pd\n"
    is_needed = any("pd.Time" in text for text in tuning.options.values())
    return line + cell if is_needed and line not in cell else cell


def _parse(source: str) -> ast.Module:
    """The tree of a cell. Lines of IPython's own syntax count as comments."""
    try:
        return ast.parse(source)
    except SyntaxError:
        if source.lstrip().startswith("%%"):  # The magic decides how often its body runs.
            raise
        return ast.parse(re.sub(r"(?m)^[%!]", "#", source))


def _start(node: ast.expr | ast.stmt) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _changed_by(statement: ast.stmt, call: ast.Call) -> set[str]:
    """The variables that a statement may set, or change in place by a call whose value it drops."""
    changed: set[str] = set()
    for node in ast.walk(statement):
        is_dropped = isinstance(node, ast.Expr) and call not in ast.walk(node)
        if is_dropped or isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            changed.update(variables_in(node))
    return changed


def _runs_once(parent: ast.AST, node: ast.Call) -> bool:
    children = ast.iter_child_nodes(parent) if isinstance(parent, _ONCE) else ()
    return parent is node or any(_runs_once(child, node) for child in children)


def _is_tunable(part: ast.AST, names: Collection[str]) -> bool:
    return isinstance(part, ast.keyword) and part.arg in names


def _like(call: ast.Call, tree: ast.Module, names: Collection[str]) -> list[ast.Call]:
    """The calls in a tree that differ from this one only in what an explorer sets, in order."""

    def fixed(node: ast.Call) -> list[str]:
        parts = node.func, *node.args, *node.keywords
        return [ast.dump(part) for part in parts if not _is_tunable(part, names)]

    calls = [n for n in ast.walk(tree) if isinstance(n, ast.Call) and fixed(n) == fixed(call)]
    return sorted(calls, key=_start)


def _comments(between: str) -> str:
    return "  ".join(re.findall(r"#.*", between))


def _span(source: str, node: ast.expr | ast.keyword) -> tuple[int, int]:
    """Where a node starts and ends, in characters. The tree counts bytes within lines."""
    lines = source.encode().splitlines(keepends=True)

    def offset(line: int | None, column: int | None) -> int:
        assert line is not None
        return len((b"".join(lines[: line - 1]) + lines[line - 1][:column]).decode())

    return offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)


def _text(source: str, node: ast.expr | ast.keyword) -> str:
    return source[slice(*_span(source, node))]
