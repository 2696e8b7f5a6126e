"""The table that R fits. A column that Python was given as values is computed, or asked for."""

import ast
from collections.abc import Iterator

from splinewidgets.engine.regression.result import Fit
from splinewidgets.widgets.explorers.core.source import packed
from splinewidgets.widgets.explorers.regression.scripts.r_expression import Translator
from splinewidgets.widgets.explorers.regression.scripts.r_term import call, literal, symbol
from splinewidgets.widgets.notebook.expressions import unwrapped
from splinewidgets.widgets.notebook.names import Sources


def r_table(fit: Fit, sources: Sources) -> tuple[list[str], str]:
    """The lines that prepare the table, and the expression for it."""
    about = fit.description
    listed = (n if isinstance(n, list) else [n] for n in about.arguments.columns.values())
    names = list(dict.fromkeys(str(name) for each in listed for name in each))
    given = sources.find("data") if names else None
    # With a table of no name, no other column can be known to lie in the same rows.
    translator = Translator(sources.scope, ast.unparse(given) if given else "" if names else None)
    table = f"data[{packed('c(', map(literal, names), ')', last='')}]"
    made, lines = dict[str, str](), list[str]()
    for role, name, node in _computed(fit, sources):
        if name in (*names, *made) or _is_unspeakable(name):
            advice = f"R needs another name for {name}, given as {role}: rename it in Python"
            lines.append(call("stop", literal(advice)))
        origin = f": in Python, {ast.unparse(node)}" if node else f", which Python had as {role}"
        request = call("stop", literal(f"Supply {name} in place of this stop(){origin}"))
        made[name] = (node and translator.translate(node)) or request
    if names or translator.table:
        own = f", {translator.table}," if translator.table not in (None, "", "data") else ""
        lines.insert(0, f"# Put your table{own} in data.")
    if made:
        columns = [table] * bool(names) + [f"{symbol(name)} = {made[name]}" for name in made]
        lines.append(f"rows <- {call('data.frame', *columns, 'check.names = FALSE')}")
    if about.left_out:
        source, places = "rows" if made else table, (str(each + 1) for each in about.left_out)
        lines.append(f"rows <- {source}[{packed('-c(', places, ')', last='')}, , drop = FALSE]")
        return lines, "na.omit(rows)" if about.n_missing else "rows"
    # R builds a basis before it drops incomplete rows, and warns of those beyond the domain.
    if about.n_missing and not any(map(_is_unspeakable, names)):
        return lines, f"na.omit({'rows' if made else table})"
    return lines, "rows" if made else "data"


def _is_unspeakable(name: str) -> bool:
    """Whether a formula has to read this column from `data` by its position."""
    return symbol(name).startswith("data[[")


def _computed(fit: Fit, sources: Sources) -> Iterator[tuple[str, str, ast.expr | None]]:
    """Each column that was passed as values: its role, its name in the formula and its source."""
    about = fit.description
    curved = {about.formula.by, *(basis.axis.name for basis in about.formula.smooths)}
    named = {
        "x": [margin.axis.name for margin in fit.margins],
        "y": [about.response],
        "covariates": [each.name for each in about.covariates if each.name not in curved],
        "by": [str(about.formula.by)],
    }
    for role in about.arguments.arrays:
        names, parts = named.get(role, [role]), _parts(sources.find(role))
        for place, name in enumerate(names):
            yield role, name, parts[place] if len(parts) == len(names) else None


def _parts(node: ast.expr | None) -> list[ast.expr]:
    """An argument's columns, of which a list or a choice from a table has several."""
    match node and unwrapped(node):
        case ast.List(parts) | ast.Tuple(parts):
            return parts
        case ast.Subscript(table, ast.List(names)):
            return [ast.Subscript(table, name) for name in names]
    return [node] if node else []
