"""A fit's basis as a term of an R formula, and the call that fits the same model."""

import re
from collections.abc import Iterable
from typing import Any

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.regression.result import Fit
from splinewidgets.widgets.explorers.core.source import packed, spread

_RESERVED = {
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break"),
    *("TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"),
    *("NA_integer_", "NA_real_", "NA_complex_", "NA_character_"),
}


def r_term(fit: Fit) -> str:
    """The term with the same basis functions, under a comment that says how to fit it."""
    if any(margin.boundary != "free" for margin in fit.margins):
        return "# splines::bs has no zero or periodic ends, so no term matches this model.\n"
    terms = ":\n".join(map(_margin, fit.margins))
    return f"# The term holds the intercept, so use it as in\n# {r_call(fit)}\n{terms}\n"


def r_call(fit: Fit) -> str:
    """One line of R that fits the model, with `term` standing for its spline."""
    described = fit._core.description
    passed = described.arguments
    given = {role: _name(str(name)) for role, name in passed.columns.items()}
    given |= {role: role for role in passed.arrays}
    terms = ["0", "term", *(term for each in described.covariates for term in _covariate(each))]
    options = ["data = data"] * bool(passed.columns)
    if "weights" in given:
        options.append(f"weights = {given['weights']}")
    if "offset" in given:
        terms.append(f"offset({given['offset']})")
    function = "lm"
    if described.family != "gaussian":
        function, options = "glm", [f"family = {described.family}", *options]
    if "groups" in given:
        terms.append(f"(1 | {given['groups']})")
        options += ["REML = FALSE"] * (function == "lm")
        function = f"lme4::{function}er"
    formula = f"{_name(described.response)} ~ {' + '.join(terms)}"
    return f"{function}({', '.join([formula, *options])})"


def _margin(margin: BSplineBasis) -> str:
    axis, x = margin.axis, _numbers(margin.axis)
    if margin.degree == 0:  # bs starts at degree 1.
        steps = [x, _vector(axis, margin.breakpoints), "all.inside = TRUE"]
        rows = spread("findInterval(", steps, ")", last="")
        return f"diag({margin.n_basis})[{rows}, , drop = FALSE]"
    arguments = [
        x,
        f"knots = {_vector(axis, margin.knot_values)}",
        f"degree = {margin.degree}",
        f"Boundary.knots = {_vector(axis, margin.bounds)}",
        "intercept = TRUE",
    ]
    return spread("splines::bs(", arguments, ")", last="")


def _covariate(covariate: Covariate) -> list[str]:
    """Indicators are spelled out: without an intercept, R would give a factor one too many."""
    if covariate.levels is None:
        return [_numbers(covariate.axis)]
    name = _name(covariate.name)
    return [f"as.numeric({name} == {_level(level)})" for level in covariate.levels[1:]]


def _numbers(axis: Axis) -> str:
    """A column as numbers, with times in seconds, whatever the zone of the R session."""
    name = _name(axis.name)
    if axis.kind == "number":
        return name
    if axis.kind == "timedelta":
        return f'as.numeric({name}, units = "secs")'
    if axis.timezone:  # From text, R ignores an offset unless told, and reads none with a colon.
        text = rf'sub(":(..)$", "\\1", format({name}, format = "%F %H:%M:%OS6%z"))'
        return f'as.numeric(as.POSIXct({text}, "UTC", format = "%F %H:%M:%OS%z"))'
    # Without a zone only the clock counts, and R may have read it as local time.
    return f'as.numeric(as.POSIXct(sub("T", " ", format({name}, digits = 6)), "UTC"))'


def _vector(axis: Axis, numbers: Iterable[float]) -> str:
    values = [float(number) for number in numbers]
    if axis.kind != "number":  # R counts whole seconds exactly, so a row on a knot stays on it.
        values = [float(f"{days * 86_400:.15g}") for days in values]
    return packed("c(", map(repr, values), ")", last="")


def _name(name: str) -> str:
    if re.fullmatch(r"|\.|\.\.\.|\.\.\d+", name):  # Backticks leave these their meaning.
        return f"data[[match({_level(name)}, names(data))]]"
    if name in _RESERVED or not re.fullmatch(r"[A-Za-z][A-Za-z0-9._]*", name):
        return _quoted(name, "`")
    return name


def _level(level: Any) -> str:
    if isinstance(level, bool):
        return str(level).upper()
    return repr(level) if isinstance(level, int | float) else _quoted(str(level), '"')


def _quoted(text: str, mark: str) -> str:
    def escaped(character: str) -> str:
        if character.isprintable():
            return "\\" * (character in (mark, "\\")) + character
        # Between backticks R takes escapes of bytes, but not of Unicode.
        return "".join(f"\\x{byte:02x}" for byte in character.encode(errors="replace"))

    return mark + "".join(map(escaped, text)) + mark
