"""Code that rebuilds a fit with no widget."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.regression.result import Fit
from splinewidgets.widgets.explorers.core.source import packed, spread

_R_RESERVED = {
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break"),
    *("TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"),
}
_R_NUMBERS = {
    "number": "{}",
    "datetime": "as.numeric(as.POSIXct({})) / 86400",
    "timedelta": 'as.numeric({}, units = "days")',
}


def fit_script(fit: Fit) -> str:
    """A call of `sw.fit` that takes the variables as the user first passed them."""
    given = {
        role: _literal(names) for role, names in fit._core.description.arguments.columns.items()
    }
    given |= {role: role for role in fit._core.description.arguments.arrays}
    names = ["data"] * bool(fit._core.description.arguments.columns) + list(
        fit._core.description.arguments.arrays
    )
    arguments = [
        given.pop("x"),
        given.pop("y"),
        *["data=data"] * bool(fit._core.description.arguments.columns),
    ]
    options = given | _model_options(fit) | _basis_options(fit)
    arguments += [f"{name}={source}" for name, source in options.items()]
    call = spread("sw.fit(", arguments, ")")
    names += ["fitter"] * ("fitter" in options)
    imports = "import datetime\n" * ("datetime." in call) + "import pandas as pd\n" * (
        "pd." in call
    )
    return (
        f"{imports}import splinewidgets as sw\n\n# Expects: {', '.join(names)}\nresult = {call}\n"
    )


def r_term(fit: Fit) -> str:
    """The `splines::bs` term of the same basis, for an R formula."""
    if any(margin.boundary != "free" for margin in fit.margins):
        return "# splines::bs has no zero or periodic ends, so no term matches this model.\n"
    terms = ":\n".join(map(_r_margin, fit.margins))
    return f"# The term holds the intercept, so use it as in lm(y ~ 0 + term).\n{terms}\n"


def _model_options(fit: Fit) -> dict[str, str]:
    described, options = fit._core.description, {}
    if levels := {each.name: each.levels[0] for each in described.covariates if each.levels}:
        pairs = (f"{name!r}: {_literal(level)}" for name, level in levels.items())
        options["reference"] = f"{{{', '.join(pairs)}}}"
    if described.family != "gaussian":
        options["family"] = repr(described.family)
    if described.fitter:
        options["fitter"] = "fitter"
    return options


def _basis_options(fit: Fit) -> dict[str, str]:
    margins = fit.margins
    options = {"degree": _per_margin([str(margin.degree) for margin in margins])}
    if any(margin.boundary != "free" for margin in margins):
        options["boundary"] = _per_margin([repr(margin.boundary) for margin in margins])
    ends = zip(margins, fit._core.description.ranges, strict=True)
    if any(margin.periodic or margin.bounds != observed for margin, observed in ends):
        options["domain"] = _per_margin([_list(margin, margin.bounds) for margin in margins])
    options["knots"] = _per_margin([_list(margin, margin.knot_values) for margin in margins])
    return options


def _list(margin: BSplineBasis, numbers: Iterable[float]) -> str:
    return packed("[", map(margin.axis.literal, numbers), "]")


def _per_margin(sources: Sequence[str]) -> str:
    return sources[0] if len(sources) == 1 else spread("[", sources, "]")


def _literal(value: Any) -> str:
    """Python source for a column name or a level."""
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, pd.Interval):
        return f"pd.Interval({_literal(value.left)}, {_literal(value.right)}, {value.closed!r})"
    if isinstance(value, pd.Timestamp | pd.Timedelta):
        return f"pd.{value!r}"
    if isinstance(value, float) and not np.isfinite(value):
        return f"float('{value}')"
    return repr(value.item() if isinstance(value, np.generic) else value)


def _r_margin(margin: BSplineBasis) -> str:
    name = margin.axis.name
    if name in _R_RESERVED or not re.fullmatch(r"[A-Za-z][A-Za-z\d._]*", name):
        name = "`{}`".format(name.replace("\\", "\\\\").replace("`", "\\`").replace("\n", "\\n"))
    x = _R_NUMBERS[margin.axis.kind].format(name)
    if margin.degree == 0:  # bs starts at degree 1.
        breaks = f"breaks = {_r_vector(margin.breakpoints)}"
        return spread("cut(", [x, breaks, "right = FALSE, include.lowest = TRUE"], ")", last="")
    arguments = [
        x,
        f"knots = {_r_vector(margin.knot_values)}",
        f"degree = {margin.degree}",
        f"Boundary.knots = {_r_vector(margin.bounds)}",
        "intercept = TRUE",
    ]
    return spread("splines::bs(", arguments, ")", last="")


def _r_vector(numbers: Iterable[float]) -> str:
    return packed("c(", (repr(float(number)) for number in numbers), ")", last="")
