"""Arithmetic and comparisons on a pandas table's columns, written in R."""

import ast
import math

import numpy as np

from splinewidgets.widgets.explorers.regression.scripts.r_term import literal
from splinewidgets.widgets.notebook.expressions import Scope, column_in, unwrapped, value_of

_FUNCTIONS = ("log", "log2", "log10", "log1p", "exp", "expm1", "sqrt", "abs", "sin", "cos")
_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_ORDER = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_EQUALITY = {ast.Eq: "==", ast.NotEq: "!="}
_LOGIC = {ast.BitAnd: "&", ast.BitOr: "|"}
_SUMMARIES = {"mean": "mean", "median": "median", "std": "sd"}
#: The kinds of numpy's dtypes that an operation treats alike in both languages.
_NUMBERS, _TRUTHS, _LEVELS, _ANY = "iuf", "b", "iufbO", "iufbOMm"


class Translator:
    """Writes expressions on the columns of one table, which R has as `data`.

    `table` is its variable. If that is None, the first expression that is translated decides.
    """

    def __init__(self, scope: Scope, table: str | None) -> None:
        self._scope, self.table = scope, table

    def translate(self, node: ast.expr) -> str | None:
        """The R for a column, or None unless it is sure to give the same values."""
        found = [column_in(n, self._scope) for n in ast.walk(node) if isinstance(n, ast.expr)]
        tables = {each[0] for each in found if each}
        if len(tables) != 1 or self.table not in (None, *tables):
            return None
        try:
            text = self._written(node, _ANY)
        except LookupError:
            return None
        (self.table,) = tables
        return text

    def _written(self, node: ast.expr, kinds: str, whole: bool = False) -> str:
        """With `whole`, no value may be missing: pandas compares one as False, and R as NA."""

        def operand(part: ast.expr, kinds: str = _NUMBERS, whole: bool = whole) -> str:
            text = self._written(part, kinds, whole)
            is_compound = isinstance(unwrapped(part), ast.BinOp | ast.Compare | ast.UnaryOp)
            return f"({text})" if is_compound or text[0] == "-" else text

        scope, is_logical = self._scope, "b" in kinds
        if found := column_in(node, scope):
            values = scope[found[0]][found[1]]
            if values.ndim > 1 or values.dtype.kind not in kinds or (whole and values.hasnans):
                raise LookupError
            if unwrapped(node) is not node and getattr(values.dtype, "tz", None):
                raise LookupError  # An array has lost the time zone.
            return f"data[[{literal(found[1])}]]"
        value = value_of(node, scope)
        if isinstance(value, int | float) and math.isfinite(value):
            return literal(value if isinstance(value, int) else float(value))
        if isinstance(value, str) and "O" in kinds:
            return literal(value)
        match unwrapped(node):
            case ast.Compare(left, [test], [right]) if is_logical:
                compared = _LEVELS if type(test) in _EQUALITY else _NUMBERS
                sides = (operand(side, compared, True) for side in (left, right))
                return f" {(_ORDER | _EQUALITY)[type(test)]} ".join(sides)
            case ast.BinOp(left, sign, right) if type(sign) in _LOGIC and is_logical:
                sides = (operand(side, _TRUTHS, True) for side in (left, right))
                return f" {_LOGIC[type(sign)]} ".join(sides)
            case ast.UnaryOp(ast.Invert(), inner) if is_logical:
                return f"!{operand(inner, _TRUTHS, True)}"
            case _ if kinds == _TRUTHS:
                raise LookupError
            case ast.BinOp(left, sign, right):
                return f"{operand(left)} {_ARITHMETIC[type(sign)]} {operand(right)}"
            case ast.UnaryOp(ast.USub(), inner):
                return f"-{operand(inner)}"
            case ast.Call(ast.Attribute(inner, "astype"), [ast.Name("int" | "float" as kind)], []):
                function = "as.integer" if kind == "int" else "as.numeric"
                return f"{function}({self._written(inner, _NUMBERS + _TRUTHS, whole)})"
            # An array's own summaries differ from those of pandas.
            case ast.Call(ast.Attribute(inner, name), [], []) if unwrapped(inner) is inner:
                if column_in(inner, scope):
                    return f"{_SUMMARIES[name]}({operand(inner)}, na.rm = TRUE)"
            case ast.Call(called, [inner], []):
                for name in _FUNCTIONS:
                    if value_of(called, scope) is getattr(np, name):
                        return f"{name}({self._written(inner, _NUMBERS, whole)})"
        raise LookupError
