"""Fits, reductions and resampled knots in files."""

from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.inputs.variables import Arguments
from splinewidgets.engine.knots.reduction.path import ReductionPath
from splinewidgets.engine.knots.reduction.pruning import Pruning
from splinewidgets.engine.knots.stability import KnotStability
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.data.description import Description
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.saving.records.record import Migration, Record, renaming

RESULTS = {
    "Fit": Record(
        Fit,
        "basis estimate=_core.estimate description=_core.description",
        lambda **fields: Fit(FitCore(**fields)),
    ),
    "ReductionPath": Record(ReductionPath, "fits rule"),
    "KnotStability": Record(KnotStability, "margins knots=knot_values unit n_failed"),
}
PARTS = {
    "Estimate": Record(
        Estimate,
        "coef root null_space scale rss deviance loglik n_variances df robust_root group_sd "
        "dispersion",
    ),
    "Description": Record(
        Description,
        "response family covariates n_rows n_missing n_weightless ranges n_groups n_clusters "
        "has_offset fitter arguments",
    ),
    "Covariate": Record(Covariate, "axis levels mean"),
    "Arguments": Record(Arguments, "columns arrays"),
    "Rule": Record(Pruning, "margins keep probes criterion"),
}

FROM_1: dict[str, Migration] = {
    "KnotStability": renaming(knot_values="knots"),
}
