"""A fit in words and figures."""

import math
from typing import Any

import pandas as pd

from splinewidgets.engine.bases.tensor import knot_counts_text
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.data.description import Description
from splinewidgets.engine.regression.gaps import describe_gaps
from splinewidgets.engine.regression.hypotheses.anova import term_edfs
from splinewidgets.engine.regression.inference.intervals import note
from splinewidgets.engine.summary import counted, short_number

_OVERDISPERSED = 2.0


def family_name(described: Description) -> str:
    """The family in a word or two, with any quantiles."""
    if not described.quantiles:
        return described.family.replace("_", " ")
    levels = ", ".join(map(centile_name, described.quantiles))
    return f"{levels} quantile{'s' * (len(described.quantiles) > 1)}"


def centile_name(level: float) -> str:
    """A quantile's level as a percentage."""
    return f"{100 * level:.6g}%"


def anova(fit: FitCore) -> pd.DataFrame:
    """The table of `Fit.anova`."""
    edfs, tests = term_edfs(fit), fit.term_tests
    rows = {name: (edf, tests[name].p_value, tests[name].method) for name, edf in edfs.items()}
    return pd.DataFrame.from_dict(rows, "index", columns=["edf", "p_value", "method"]).rename_axis(
        "term"
    )


def model_name(fit: FitCore) -> str:
    """The kind of model in a few words."""
    described = fit.description
    name = "least squares" if described.is_least_squares else family_name(described)
    name = "penalised " * (described.penalty is not None) + name
    if described.fitter:
        name += f" by {described.fitter}"
    elif described.n_groups:
        effects = "intercept and slope" if described.slopes else "intercept"
        name += f" with a random {effects} for {counted(described.n_groups, 'group')}"
    if fit.estimate.correlation is not None:
        name += " with correlated noise"
    if described.sampled:
        name += ", with sampling weights"
    if described.n_clusters:
        name += f", errors robust to {counted(described.n_clusters, 'cluster')}"
    return ", ".join([name, *filter(None, fit.formula.shape)])


def facts(fit: FitCore) -> dict[str, str]:
    """What a fit's repr shows."""
    names = " × ".join(margin.axis.name for margin in fit.basis.margins)
    response = fit.description.response
    if fit.description.event is not None and fit.family.outcome == "y":
        response += f" = {fit.description.event}"
    names += f" by {fit.formula.by}" if fit.formula.by else ""
    names += "".join(f" + {term.covariate.name}" for term in fit.formula.linear)
    names += "".join(f" + a curve in {' × '.join(term.names)}" for term in fit.formula.splines)
    label, error = ("RSE", fit.rse)
    if not fit.description.is_least_squares:
        label, error = ("deviance", fit.estimate.deviance)
    return {
        model_name(fit): f"{response} on {names}",
        "degree": " × ".join(str(margin.degree) for margin in fit.basis.margins),
        "knots": knot_counts_text(fit.basis.margins),
        **({"edf": f"{fit.estimate.model_df:.1f}"} if fit.estimate.multipliers else {}),
        "rows": f"{fit.description.n_rows:,}"
        + (f" ({fit.description.n_dropped:,} dropped)" if fit.description.n_dropped else ""),
        label: short_number(error),
        "BIC": short_number(fit.bic),
    }


def statistics(fit: FitCore) -> dict[str, Any]:
    """The figures by which models on the same rows compare."""
    figures: dict[str, Any] = {"rank": fit.estimate.rank, "rss": fit.estimate.rss, "rse": fit.rse}
    if fit.description.penalty is not None or fit.formula.is_shaped:
        figures["edf"] = fit.estimate.model_df
    if not fit.description.is_least_squares:
        figures["deviance"] = fit.estimate.deviance
    figures |= {"loglik": fit.estimate.loglik, "aic": fit.aic, "bic": fit.bic, "wiggle": fit.wiggle}
    if len(fit.basis.margins) == 1:
        turns = fit.sign_changes
        figures["sign_changes"] = math.nan if turns is None else turns
    return figures


def summary(fit: FitCore) -> dict[str, Any]:
    """Everything that `Fit.summary` lists."""
    terms = anova(fit)[["edf", "p_value"]].iterrows()
    figures = {f"{term}: {name}": row[name] for term, row in terms for name in row.index} | {
        "model": model_name(fit),
        "n_rows": fit.description.n_rows,
        "n_dropped": fit.description.n_dropped,
        "degree": fit.basis.degree,
        "n_knots": sum(len(margin.knot_values) for margin in fit.basis.margins),
        **statistics(fit),
    }
    if fit.estimate.group_sd is not None:
        figures["group_sd"] = fit.estimate.group_sd
        figures |= {"within_group_sd": fit.estimate.scale} if fit.family.has_scale else {}
    if fit.estimate.slopes is not None:
        figures["slope_sd"], figures["slope_correlation"] = fit.estimate.slopes[1:]
    if fit.estimate.theta is not None:
        figures |= fit.family.parameters
    if fit.family.has_scale and not fit.family.is_squares:
        figures["dispersion"] = fit.estimate.scale**2
    if fit.description.whose:
        figures["curve"] = fit.description.whose
    if fit.description.event is not None:
        figures["event"] = fit.description.event
    if fit.description.n_events:
        figures["n_events"] = fit.description.n_events
    if fit.estimate.dispersion is not None:
        figures["dispersion"] = fit.estimate.dispersion
    if (correlation := fit.correlation) is not None:
        figures |= {"correlated_share": correlation.share, "correlation_reach": correlation.reach}
    figures["notes"] = " ".join([*notes(fit), note(fit)])
    return figures


def _trusts_the_family(fit: FitCore) -> bool:
    """Whether the intervals take the family's variance as it is."""
    about = fit.description
    return not (about.n_clusters or about.chosen or fit.estimate.robust_root is not None)


def notes(fit: FitCore) -> tuple[str, ...]:
    """Sentences on whatever is unusual about a fit, the gravest first."""
    described, estimate, found = fit.description, fit.estimate, []
    if estimate.null_space.size:
        found.append(describe_gaps(fit.term, estimate, fit.rows))
    if described.n_rows <= estimate.model_df and fit.family.has_scale:
        found.append("No row is spare, so RSE, standard errors and the likelihood are undefined")
    elif fit.estimate.loglik == math.inf:
        found.append("The fit is exact, so the log-likelihood, AIC, BIC and p-values are undefined")
    if (estimate.dispersion or 0) > _OVERDISPERSED and _trusts_the_family(fit):
        found.append(
            f"The data vary {estimate.dispersion:,.1f} times as much as the model "
            "expects, so its intervals are too narrow; sw.smooth and cluster= allow for that"
        )
    if (correlation := fit.correlation) is not None:
        found.append(f"The noise is correlated: {correlation}")
    if described.n_missing:
        found.append(f"Dropped {counted(described.n_missing, 'row')} with missing values")
    if described.n_weightless:
        found.append(f"Dropped {counted(described.n_weightless, 'row')} of weight 0")
    return tuple(f"{sentence}." for sentence in found)
