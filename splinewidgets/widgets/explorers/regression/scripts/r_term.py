"""Names, values and spline bases as they are written in an R formula."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.widgets.explorers.core.source import packed, spread

_RESERVED = {
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break"),
    *("TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"),
    *("NA_integer_", "NA_real_", "NA_complex_", "NA_character_"),
}


def call(function: str, *arguments: str) -> str:
    """A call of an R function."""
    return spread(f"{function}(", arguments, ")", last="")


def spline_term(margin: BSplineBasis, observed: tuple[float, float], *, constant: bool) -> str:
    """Columns with the span of a basis over the `observed` range, less a `constant` if need be."""
    axis, degree, count = margin.axis, margin.degree, margin.n_basis
    x, rest = numbers(axis), "" if constant else "[, -1, drop = FALSE]"
    if margin.periodic:
        low, high = seconds(axis, margin.bounds)
        x = f"{low!r} + ({x} - {low!r}) %% {high - low!r}" if low else f"{x} %% {high!r}"
    if degree == 0:  # bs starts at degree 1.
        rows = call("findInterval", x, vector(axis, margin.breakpoints), "all.inside = TRUE")
        return f"diag({count})[{rows}, {'' if constant else '-1'}, drop = FALSE]"
    if margin.boundary == "free" or (margin.ends.straight and degree == 1):
        return _bs(x, _widened(margin, observed), constant)
    if margin.ends.straight and degree == 3:
        ends = f"Boundary.knots = {vector(axis, margin.bounds)}"
        return call("splines::ns", x, *_knots(margin), ends, *["intercept = TRUE"] * constant)
    if margin.ends.straight:
        return subspace_term(margin, observed, np.eye(count)[:, int(not constant) :])
    if not margin.periodic:
        return f"{_bs(x, margin, True)}[, {degree + 1}:{degree + count}, drop = FALSE]"
    # The B-splines on the wrapped knots, of which those a period apart are added up.
    wrapped = margin.knot_vector
    unrolled = BSplineBasis(wrapped[1:-1], degree=degree, domain=wrapped[[0, -1]], axis=axis)
    inner = f"{_bs(x, unrolled, True)}[, {degree + 1}:{2 * degree + count}]"
    return f"I({inner} %*% diag({count})[rep_len(1:{count}, {count + degree}), ]{rest})"


def subspace_term(margin: BSplineBasis, observed: tuple[float, float], coef: Floats) -> str:
    """The splines that have the columns of `coef`, as mixtures of R's B-splines."""
    plain = _widened(margin, observed)
    x = np.linspace(plain.breakpoints[:-1], plain.breakpoints[1:], plain.degree + 3)[1:-1].ravel()
    mixing = np.linalg.lstsq(plain.design(x).toarray(), margin.design(x) @ coef)[0].round(12)
    values = packed("c(", (f"{value + 0.0:.12g}" for value in mixing.T.ravel()), ")", last="")
    splines = spline_term(plain, observed, constant=True)
    return f"I({splines} %*% {call('matrix', values, f'ncol = {coef.shape[1]}')})"


def _widened(margin: BSplineBasis, observed: tuple[float, float]) -> BSplineBasis:
    """Free B-splines that hold the basis's functions, and cover the rows."""
    low, high = min(margin.bounds[0], observed[0]), max(margin.bounds[1], observed[1])
    passed = [end for end in margin.bounds if low < end < high and margin.degree > 1]
    knots = np.append(margin.knot_values, np.repeat(passed, max(margin.degree - 1, 0)))
    return BSplineBasis(knots, degree=margin.degree, domain=(low, high), axis=margin.axis)


def _knots(margin: BSplineBasis) -> list[str]:
    """lme4 cannot read a formula that holds an empty c()."""
    return [f"knots = {vector(margin.axis, margin.knot_values)}"] * bool(len(margin.knot_values))


def _bs(x: str, margin: BSplineBasis, constant: bool) -> str:
    return call(
        "splines::bs",
        x,
        *_knots(margin),
        f"degree = {margin.degree}",
        f"Boundary.knots = {vector(margin.axis, margin.bounds)}",
        *["intercept = TRUE"] * constant,
    )


def linear_terms(covariate: Covariate) -> list[str]:
    """Indicators are spelled out: without an intercept, R would give a factor one too many."""
    if covariate.levels is None:
        return [numbers(covariate.axis)]
    name = symbol(covariate.name)
    return [f"as.numeric({name} == {literal(level)})" for level in covariate.levels[1:]]


def numbers(axis: Axis) -> str:
    """A column as numbers, with times in seconds, whatever the zone of the R session."""
    name = symbol(axis.name)
    if not axis.is_time:
        return f"log({name})" if axis.kind == "log" else name
    if axis.kind == "timedelta":
        return f'as.numeric({name}, units = "secs")'
    if axis.timezone:  # From text, R ignores an offset unless told, and reads none with a colon.
        text = rf'sub(":(..)$", "\\1", format({name}, format = "%F %H:%M:%OS6%z"))'
        return f'as.numeric(as.POSIXct({text}, "UTC", format = "%F %H:%M:%OS%z"))'
    # Without a zone only the clock counts, and R may have read it as local time.
    return f'as.numeric(as.POSIXct(sub("T", " ", format({name}, digits = 6)), "UTC"))'


def vector(axis: Axis, values: Iterable[float]) -> str:
    """Numbers on an axis, in the units of `numbers`."""
    if axis.kind == "log" and (texts := list(map(axis.literal, values))):
        return packed("log(c(", texts, "))", last="")
    return packed("c(", map(repr, seconds(axis, values)), ")", last="")


def seconds(axis: Axis, values: Iterable[float]) -> list[float]:
    """Times in R's unit, and other numbers as they are."""
    if not axis.is_time:
        return [float(value) for value in values]
    # R counts whole seconds exactly, so a row on a knot stays on it.
    return [float(f"{days * 86_400:.15g}") for days in values]


def symbol(name: str) -> str:
    """A column's name."""
    if re.fullmatch(r"|\.|\.\.\.|\.\.\d+", name):  # Backticks leave these their meaning.
        return f"data[[match({literal(name)}, names(data))]]"
    if name in _RESERVED or not re.fullmatch(r"[A-Za-z][A-Za-z0-9._]*", name):
        return _quoted(name, "`")
    return name


def literal(level: Any) -> str:
    """A level of a column."""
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
