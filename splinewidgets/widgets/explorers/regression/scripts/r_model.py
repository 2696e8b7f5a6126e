"""R code that fits the same model: by lm or glm, or with a package such as survival or mgcv."""

import math

import numpy as np
from scipy.linalg import null_space

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import spans_constants
from splinewidgets.engine.regression.noise.correlation import Correlation
from splinewidgets.engine.regression.partial import binding_constraints
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.marginal import N_NODES
from splinewidgets.widgets.explorers.core.source import spread
from splinewidgets.widgets.explorers.regression.scripts.r_columns import r_table
from splinewidgets.widgets.explorers.regression.scripts.r_term import (
    call,
    linear_terms,
    literal,
    numbers,
    seconds,
    spline_term,
    subspace_term,
    symbol,
    vector,
)
from splinewidgets.widgets.notebook.names import Sources


def r_script(fit: Fit, sources: Sources | None = None) -> str:
    """Code that leaves R's model in `fit`. Comments say what R's packages cannot match."""
    fit = fit.term()
    about, in_r = fit.description, fit.family.r_call
    given = {role: symbol(str(name)) for role, name in about.arguments.columns.items()}
    given |= {role: role for role in about.arguments.arrays}
    in_mgcv = about.penalty is not None and _suits_mgcv(fit)
    function, options = in_r.function, [o.format(**fit.family.parameters) for o in in_r.options]
    response = symbol(about.response)
    outcome = given.get("event", response)
    if about.event is not None:
        outcome = f"as.character({outcome}) == {literal(about.event)}"
        response = response if fit.family.outcome == "event" else f"as.numeric({outcome})"
    terms = _penalised_terms(fit) if in_mgcv else _spline_terms(fit)
    curved = {fit.by, *(basis.axis.name for basis in fit.smooths)}
    terms += [
        term for each in about.covariates if each.name not in curved for term in linear_terms(each)
    ]
    terms += [f"{role}({given[role]})" for role in ("offset", "strata") if role in given]
    if about.quantiles:
        options.append(f"tau = c({', '.join(map(repr, about.quantiles))})")
    if in_mgcv:
        function, options = "mgcv::gam", _mgcv_options(fit)
    if "groups" in given:
        slope = f" + {numbers(fit.margins[0].axis)}" * about.slopes
        terms.append(f"(1{slope} | {given['groups']})")
        options += ["REML = FALSE" if function == "lm" else f"nAGQ = {N_NODES}"]
        function = "lme4::glmer.nb" if "MASS" in function else f"lme4::{function}er"
    lines, table = r_table(fit, sources or Sources(lambda role: None, {}))
    options.append(f"data = {table}")
    roles = ["weights"]
    if about.sampled:
        parts = [given.pop(role) for role in ("weights", "sampling_weights") if role in given]
        given["weights"] = " * ".join([*parts[:-1], f"{parts[-1]} / mean({parts[-1]})"])
    if fit.family.outcome == "event":
        response, roles = (
            f"Surv({given['entry'] + ', ' if 'entry' in given else ''}{response}, {outcome})",
            ["weights", "cluster"],
        )
    if _suits_gls(fit):
        function, roles = "nlme::gls", []
        options += _gls_options(fit, given.get("weights"))
    options += [f"{role} = {given[role]}" for role in roles if role in given]
    for margin, observed in zip(fit.margins, about.ranges, strict=True):
        # R would warn of rows beyond ends that have been rounded, as gam does to its formula.
        if function == "gam" or margin.axis.kind == "log":
            ends, whole = vector(margin.axis, observed), numbers(margin.axis)
            if about.left_out and margin.boundary == "free":  # Those rows may have set the ends.
                ends = vector(margin.axis, margin.bounds)
                whole = f"{ends}, {whole}"
            old, new = (f"Boundary.knots = {each}" for each in (ends, f"range({whole})"))
            terms = [term.replace(old, new) for term in terms]
    formula = f"{response} ~ {' + '.join(terms)}"
    if len(formula) > 72 or "\n" in formula:
        formula = f"{response} ~\n  " + " +\n".join(terms).replace("\n", "\n  ")
    lacking = _lacking(fit, in_mgcv)
    lines += [f"library({in_r.library})"] if in_r.library else []
    lines += [f"# R has no match for {what}, so this model leaves it out." for what in lacking]
    lines += [*_cautions(fit), f"fit <- {call(function, formula, *options)}"]
    if (
        not lacking
        and not in_mgcv
        and in_r.has_loglik
        and not (len(fit.quantiles) > 1 or (about.n_groups and not fit.family.is_squares))
        and math.isfinite(fit.loglik)
        and not (about.sampled or about.correlation == "ar1")
    ):
        lines.append(f"logLik(fit)  # In Python: {fit.loglik:.3f}")
    return "\n".join(lines) + "\n"


def _lacking(fit: Fit, in_mgcv: bool) -> list[str]:
    about = fit.description
    parts = {
        "this penalty": about.penalty is not None and not in_mgcv,
        "this shape": fit.description.formula.is_shaped and not _has_one_shaped_curve(fit),
        "this correlation": about.correlation == "ar1" and not _suits_gls(fit),
        "your fitter": about.fitter is not None,
    }
    return [what for what, lacks in parts.items() if lacks]


def _cautions(fit: Fit) -> list[str]:
    """Where R gives the same estimates, but other standard errors."""
    about = fit.description
    cautions = {
        "# R's intervals take the knots as given, not as chosen from the data.": about.chosen,
        "# The term spans the curves that are held where the shape binds.": _has_one_shaped_curve(
            fit
        ),
        "# For errors that allow for the clusters, see sandwich::vcovCL.": (
            about.n_clusters and not fit.family.is_relative
        ),
        "# For errors that allow for the sampling, see survey::svyglm.": (
            about.sampled and not fit.family.is_relative
        ),
    }
    return [text for text, applies in cautions.items() if applies]


def _has_one_shaped_curve(fit: Fit) -> bool:
    is_lone = len(fit.margins) == 1 and fit.by is None and fit.description.penalty is None
    return bool(fit.shape) and is_lone and not any(t.shape for t in fit.description.formula.splines)


def _spline_terms(fit: Fit) -> list[str]:
    margins, ranges, by = fit.margins, fit.description.ranges, fit.by
    # R codes a lone curve's constant itself. In a product, it would lose the curves of each margin.
    holds_constant = len(margins) > 1 or fit.basis.n_basis == 1 or not spans_constants(margins)
    if _has_one_shaped_curve(fit):
        free = null_space(binding_constraints(fit))
        main, holds_constant = subspace_term(margins[0], ranges[0], free), True
    else:
        pairs = zip(margins, ranges, strict=True)
        main = ":".join(spline_term(*pair, constant=holds_constant) for pair in pairs)
    if by is not None:
        main = f"factor({symbol(by)}){':' if holds_constant else ' * '}{main}"
    rows, places = fit.rows, fit.description.formula.places
    terms = ["0", main] if holds_constant else [main]
    for term in fit.description.formula.splines:
        basis = term.margins[0]
        values = rows.covariates[:, places[basis.axis.name]]
        observed = float(values.min()), float(values.max())
        terms.append(spline_term(basis, observed, constant=term.origin is None))
    return terms


def _own_correlation(fit: Fit) -> Correlation | None:
    """That of the estimate, and not of the smooth that gives chosen knots their intervals."""
    return fit.refit(chosen=False).correlation if fit.description.correlation == "ar1" else None


def _suits_gls(fit: Fit) -> bool:
    is_plain = fit.description.penalty is None and fit.family.is_squares
    return _own_correlation(fit) is not None and is_plain and not fit.description.has_offset


def _gls_options(fit: Fit, weights: str | None) -> list[str]:
    """With rows that share an x, R needs them a little apart."""
    found, by = _own_correlation(fit), fit.by
    assert found is not None
    share, (reach,) = found.share, seconds(found.axis, [found.reach])
    times, start = numbers(found.axis), repr(reach)
    if share < 1:
        times = f"I({times} + {reach * 1e-9!r} * seq_along({times}))"
        start = f"c({start}, {1 - share!r}), nugget = TRUE"
    form = f"~ {times}" + (f" | {symbol(by)}" if by else "")
    options = [f"correlation = nlme::corExp({start}, form = {form})"]
    return options + ([f"weights = nlme::varFixed(~ I(1 / {weights}))"] if weights else [])


def _curves(fit: Fit) -> list[BSplineBasis]:
    return [*fit.margins, *fit.smooths]


def _suits_mgcv(fit: Fit) -> bool:
    """Whether mgcv has smooths with the same functions and the same penalty."""
    about = fit.description
    is_special = (
        about.n_groups
        or about.fitter
        or fit.description.formula.is_shaped
        or not fit.family.r_call.mgcv
    )
    return len(fit.margins) == 1 and not is_special and all(map(_kind, _curves(fit)))


def _kind(basis: BSplineBasis) -> str | None:
    is_simple = len(basis.breakpoints) == len(basis.knot_values) + 2
    if not is_simple or numbers(basis.axis) != basis.axis.name or basis.n_basis < 3:
        return None
    if basis.boundary == "free" and basis.degree > 1:
        return f'k = {basis.n_basis}, bs = "bs", m = c({basis.degree}, 2)'
    code = {"natural": "cr", "periodic": "cc"}.get(basis.boundary)
    return f'k = {len(basis.breakpoints)}, bs = "{code}"' if code and basis.degree == 3 else None


def _penalised_terms(fit: Fit) -> list[str]:
    main, *others = (f"s({basis.axis.name}, {_kind(basis)}" for basis in _curves(fit))
    terms = [f"{main})"]
    if fit.by is not None:
        levels = f"factor({symbol(fit.by)})"
        terms = [levels, f"{main}, by = {levels}, id = 1)"]
    return [*terms, *(f"{each})" for each in others)]


def _mgcv_options(fit: Fit) -> list[str]:
    about, knots = fit.description, []
    for basis in _curves(fit):
        # mgcv wants B-splines' outer knots spread out, which changes nothing within the domain.
        (low, high), spare = basis.bounds, basis.degree * (basis.boundary == "free")
        steps = (high - low) * np.arange(1, spare + 1) / 10
        places = np.concatenate([low - steps[::-1], basis.breakpoints, high + steps])
        knots.append(f"{basis.axis.name} = {vector(basis.axis, places)}")
    options = [f"family = {fit.family.r_call.mgcv}", 'method = "REML"']
    options.append(spread("knots = list(", knots, ")", last=""))
    if (
        isinstance(about.penalty, tuple) or about.n_clusters or about.sampled
    ):  # mgcv knows no sandwich.
        options.append(f"sp = c({', '.join(map(repr, np.ravel(fit.penalty or []).tolist()))})")
        options.append("control = mgcv::gam.control(scalePenalty = FALSE)")
    return options
