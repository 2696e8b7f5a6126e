"""Fits, reductions and resampled knots in files."""

from dataclasses import replace
from typing import Any

import numpy as np

from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.inputs.variables import Arguments
from splinewidgets.engine.knots.reduction.path import ReductionPath
from splinewidgets.engine.knots.reduction.pruning import Pruning
from splinewidgets.engine.knots.stability import KnotStability
from splinewidgets.engine.regression.core import Findings, FitCore
from splinewidgets.engine.regression.data.description import Description
from splinewidgets.engine.regression.hypotheses.wald import Test
from splinewidgets.engine.regression.noise.correlation import Correlation
from splinewidgets.engine.regression.noise.model import Noise
from splinewidgets.engine.regression.noise.variance import VarianceFunction
from splinewidgets.engine.regression.result import Fit, Smooth
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.regression.terms.formula import Formula
from splinewidgets.engine.regression.terms.spline import SplineTerm
from splinewidgets.saving.records.record import Migration, Record, Stored, renaming


def _fit(kind: type[Fit]) -> Record:
    fields = "basis estimate=_core.estimate description=_core.description kept=_core.findings"
    fields += " densities=_core.densities noise=_core.noise edfs=_core.edfs"
    fields += " centiles=_core.saved_centiles"
    return Record(
        kind, fields, lambda centiles, **parts: kind(FitCore(kept_centiles=centiles, **parts))
    )


def _path(steps: tuple[tuple[Any, ...], ...], kept: Findings, rule: Pruning) -> ReductionPath:
    cores = (replace(FitCore(*step[:3]), kept=kept, kept_centiles=step[3]) for step in steps)
    return ReductionPath(tuple(map(Fit, cores)), rule)


def _description_from_1(old: Stored) -> None:
    formula = Stored(
        type="Formula", covariates=old.pop("covariates"), by=None, smooths=(), shape=()
    )
    old.update(formula=formula, event=None, n_events=0, slopes=False, placement="distinct")
    # Format 1 holds no smooth, so its fits keep their conditional intervals.
    old.update(penalty=None, chosen=False)


def _path_from_1(old: Stored) -> None:
    steps = tuple((fit["basis"], fit["estimate"], fit["description"]) for fit in old.pop("fits"))
    old.update(steps=steps, kept=_nothing_kept())


def _formula_from_2(old: Stored) -> None:
    means = {each["axis"]["name"]: each["mean"] for each in old["covariates"]}
    old["splines"] = tuple(
        Stored(type="SplineTerm", margins=(basis,), by=None, shape=(), origin=origin)
        for basis in old.pop("smooths")
        for origin in [
            None
            if basis["boundary"] == "zero" and basis["degree"]
            else (means[basis["axis"]["name"]],)
        ]
    )


def _fit_from_2(old: Stored) -> None:
    density, curve = old.pop("density"), old["noise"]
    old.update(densities={}, edfs={}, centiles=())
    if density is not None:  # The rows' shares were not kept.
        old["densities"][old["basis"]["axis"]["name"]] = np.array([*density, 0 * density[0]])
    if old["type"] != "Fit":  # The others are smooths.
        variance = curve and Stored(
            type="VarianceFunction", constant=0.0, curves=(curve,), of_mean=None, effects={}
        )
        old["noise"] = Stored(
            type="Noise", variance=variance, overdispersion=(0.0, 0.0), correlation=None
        )
        old["noise"].update(skews=None, negative=1.0, design_effect=1.0, search_effect=1.0)


def _nothing_kept() -> Stored:
    return Stored(type="Findings", smooth=None, tests=None)


RESULTS = {
    "Smooth": _fit(Smooth),
    "Fit": _fit(Fit),
    "ReductionPath": Record(ReductionPath, "steps=_steps kept=_findings rule=pruning", _path),
    "KnotStability": Record(KnotStability, "margins knots=knot_values unit n_failed"),
}
PARTS = {
    "Estimate": Record(
        Estimate,
        "coef root null_space scale rss deviance loglik n_variances df robust_root group_sd "
        "dispersion theta slopes correlation edf multipliers",
    ),
    "Description": Record(
        Description,
        "response family formula n_rows n_missing n_weightless ranges n_groups n_clusters "
        "has_offset fitter arguments event n_events slopes placement penalty chosen correlation "
        "sampled lone_levels home quantiles left_out",
    ),
    "Formula": Record(Formula, "covariates by splines shape"),
    "SplineTerm": Record(SplineTerm, "margins by shape origin"),
    "Noise": Record(
        Noise, "variance overdispersion correlation skews negative design_effect search_effect"
    ),
    "VarianceFunction": Record(VarianceFunction, "constant curves of_mean effects"),
    "Correlation": Record(Correlation, "axis share reach"),
    "Findings": Record(Findings, "smooth tests terms"),
    "FitCore": Record(
        FitCore, "basis estimate description kept densities noise edfs centiles=kept_centiles"
    ),
    "Test": Record(Test, "method statistic df p_value"),
    "Covariate": Record(Covariate, "axis levels mean"),
    "Arguments": Record(Arguments, "columns arrays"),
    "Rule": Record(Pruning, "margins keep probes criterion"),
}

FROM_1: dict[str, Migration] = {
    "Estimate": lambda old: old.update(theta=None, slopes=None, edf=None, multipliers=()),
    "Description": _description_from_1,
    "Fit": lambda old: old.update(kept=_nothing_kept(), density=None, noise=None),
    "ReductionPath": _path_from_1,
    "KnotStability": renaming(knot_values="knots"),
}
FROM_2: dict[str, Migration] = {
    "Estimate": lambda old: old.update(correlation=None),
    # Its smooth, if it has one, took the rows to be independent.
    "Description": lambda old: old.update(
        correlation=None, sampled=False, lone_levels=(), home=(), quantiles=(), left_out=()
    ),
    "Findings": lambda old: old.update(terms=None),
    "ReductionPath": lambda old: old.update(steps=tuple((*step, ()) for step in old["steps"])),
    "Formula": _formula_from_2,
    **dict.fromkeys(["Fit", "Smooth", "FitCore"], _fit_from_2),
}
