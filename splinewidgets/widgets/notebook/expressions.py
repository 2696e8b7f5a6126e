"""What can be told of a user's expression without running it."""

import ast
import copy
import inspect
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

Scope = Mapping[str, Any]

_BY_CHANCE = re.compile(
    r"rand[omnit]*|default_rng|(re)?sample|shuffle|permutation|choice|rvs|pop|next"
)
_STATEFUL = (np.random.Generator, np.random.RandomState, Iterator)


def value_of(node: ast.expr, scope: Scope) -> Any:
    """The value of a constant, a variable or a module's member; None for anything else."""
    if isinstance(node, ast.Attribute):
        owner = value_of(node.value, scope)
        return getattr(owner, node.attr, None) if inspect.ismodule(owner) else None
    if isinstance(node, ast.Constant):
        return node.value
    return scope.get(node.id) if isinstance(node, ast.Name) else None


def variables_in(node: ast.AST) -> list[str]:
    """The variables that are read or set in a piece of code."""
    return [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]


def is_harmless(node: ast.expr, scope: Scope) -> bool:
    """Whether an expression calls nothing but numpy's elementary functions."""
    calls = [part for part in ast.walk(node) if isinstance(part, ast.Call)]
    functions = [value_of(call.func, scope) for call in calls]
    return all(
        # A further argument would be written to.
        isinstance(function, np.ufunc) and len(call.args) == function.nin and not call.keywords
        for call, function in zip(calls, functions, strict=True)
    )


def is_repeatable(node: ast.expr, scope: Scope) -> bool:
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


def unwrapped(node: ast.expr) -> ast.expr:
    """An expression without a last `.values` or `.to_numpy()`."""
    match node:
        case ast.Attribute(inner, "values") | ast.Call(ast.Attribute(inner, "to_numpy"), [], []):
            return inner
    return node


def column_in(node: ast.expr, scope: Scope) -> tuple[str, str] | None:
    """The table's variable and the column's name, if the expression just picks a column."""
    match unwrapped(node):
        case ast.Subscript(ast.Name(table), key):
            name = value_of(key, scope)
        case ast.Attribute(ast.Name(table), name) if not hasattr(pd.DataFrame, name):
            pass
        case _:
            return None
    frame = scope.get(table)
    is_column = isinstance(frame, pd.DataFrame) and isinstance(name, str) and name in frame
    return (table, name) if is_column else None


def in_columns(node: ast.expr, scope: Scope) -> str | None:
    """An expression as "np.log(bili)", whatever table the columns are in and however they are got.

    None if it is a variable that lists names, which then say more than it does.
    """

    class Columns(ast.NodeTransformer):
        def visit(self, node: Any) -> Any:
            match unwrapped(node):
                case ast.Subscript(ast.Name(), ast.List() as names):
                    return self.visit(names)
            found = column_in(node, scope)
            name = found[1] if found else value_of(node, scope)
            return ast.Name(name) if isinstance(name, str) else self.generic_visit(unwrapped(node))

    if isinstance(value_of(node, scope), list | tuple | pd.Index):
        return None
    return ast.unparse(Columns().visit(copy.deepcopy(node)))
