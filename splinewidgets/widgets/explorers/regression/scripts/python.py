"""A call of `sw.fit` that rebuilds a fit."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.terms.spline import SplineTerm
from splinewidgets.widgets.explorers.core.source import packed, spread


def fit_script(fit: Fit) -> str:
    """A call of `sw.fit` that takes the variables as the user first passed them."""
    if fit.description.home:
        return f"{fit_script(fit.term()).rstrip()}.term({fit.margins[0].axis.name!r})\n"
    passed = fit.description.arguments
    given = {role: _literal(names) for role, names in passed.columns.items()}
    given |= {role: role for role in passed.arrays}
    arguments = [given.pop("x"), given.pop("y"), *["data=data"] * bool(passed.columns)]
    options = given | _model_options(fit) | _basis_options(fit)
    arguments += [f"{name}={source}" for name, source in options.items()]
    call = spread("sw.fit(", arguments, ")")
    bases = *fit.margins, *fit.smooths
    imports = "import pandas as pd\n" * any(basis.axis.is_time for basis in bases)
    return f"{imports}import splinewidgets as sw\n\nresult = {call}\n"


def ratio_figure(fit: Fit, versus: float | None) -> str:
    """A comment with the call that draws the ratio curve alone, as for a paper."""
    option = 'scale="ratio"' if versus is None else f"versus={fit.margins[0].axis.literal(versus)}"
    return f"# The figure: sw.plot(result, {option})\n"


def _model_options(fit: Fit) -> dict[str, str]:
    described, options = fit.description, {}
    if levels := {each.name: each.levels[0] for each in described.covariates if each.levels}:
        pairs = (f"{name!r}: {_literal(level)}" for name, level in levels.items())
        options["reference"] = f"{{{', '.join(pairs)}}}"
    if shares := described.quantiles:
        options["quantile"] = repr(list(shares) if len(shares) > 1 else shares[0])
    elif described.family != "gaussian":
        options["family"] = repr(described.family)
    if smooths := described.formula.splines:
        names = described.arguments.columns["smooths"]
        pairs = (
            f"{_literal(name)}: {_smooth(each)}" for name, each in zip(names, smooths, strict=True)
        )
        options["smooths"] = spread("{", pairs, "}")
    if shape := described.formula.shape:
        options["shape"] = _per_margin([repr(each) for each in shape])
    if "log" in (scales := fit.x_scale):
        options["x_scale"] = _per_margin(list(map(repr, scales)))
    if described.left_out:
        options["left_out"] = packed("[", map(str, described.left_out), "]")
    if described.slopes:
        options["slopes"] = "True"
    if described.penalty is not None:
        is_plain = isinstance(described.penalty, str) or len(described.penalty) > 1
        options["penalty"] = repr(described.penalty if is_plain else described.penalty[0])
    if described.correlation != "auto":
        options["correlation"] = repr(described.correlation)
    if described.chosen:
        options["chosen"] = "True"
    if described.fitter:
        options["fitter"] = "fitter"
    return options


def _smooth(term: SplineTerm) -> str:
    basis = term.margins[0]
    options = [f"'degree': {basis.degree}", f"'domain': {_list(basis, basis.bounds)}"]
    options += [f"'boundary': {basis.boundary!r}"] * (basis.boundary != "free")
    options += [f"'shape': {each!r}" for each in term.shape]
    return spread("{", [*options, f"'knots': {_list(basis, basis.knot_values)}"], "}")


def _basis_options(fit: Fit) -> dict[str, str]:
    margins = fit.margins
    options = {"degree": _per_margin([str(margin.degree) for margin in margins])}
    if any(margin.boundary != "free" for margin in margins):
        options["boundary"] = _per_margin([repr(margin.boundary) for margin in margins])
    ends = zip(margins, fit.ranges, strict=True)
    if any(margin.periodic or margin.bounds != observed for margin, observed in ends):
        options["domain"] = _per_margin([_list(margin, margin.bounds) for margin in margins])
    options["knots"] = _per_margin([_list(margin, margin.knot_values) for margin in margins])
    return options


def _list(margin: BSplineBasis, numbers: Iterable[float]) -> str:
    return packed("[", map(margin.axis.literal, numbers), "]")


def _per_margin(sources: Sequence[str]) -> str:
    return sources[0] if len(sources) == 1 else spread("[", sources, "]")


def _literal(value: Any) -> str:
    """Python source for a column name or a level. One with no literal goes by its text."""
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    plain = value.item() if isinstance(value, np.number | np.bool_) else value
    is_plain = type(plain) in (bool, int) or (type(plain) is float and np.isfinite(plain))
    return repr(plain if is_plain else str(value))
