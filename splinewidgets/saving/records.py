"""The package's values that a file can hold, and the fields of each.

Only fields named here are written, so data that a value carries cannot reach a file by accident.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.fourier import FourierBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.functional.roster import Roster
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.inputs.variables import Arguments
from splinewidgets.engine.knots.greedy.path import KnotPath
from splinewidgets.engine.knots.greedy.search import Search
from splinewidgets.engine.knots.reduction.path import ReductionPath
from splinewidgets.engine.knots.reduction.pruning import Pruning
from splinewidgets.engine.knots.stability import KnotStability
from splinewidgets.engine.regression.data.description import Description
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.settings import Settings


class Record(NamedTuple):
    """A class, its saved attributes, and what rebuilds it from them if not the class itself."""

    kind: type
    fields: str
    build: Callable[..., Any] | None = None


def _bsplines(knot_values: Any, bounds: Any, **options: Any) -> BSplineBasis:
    return BSplineBasis(knot_values, domain=bounds, **options)


def _fourier(n_basis: int, bounds: Any, axis: Axis) -> FourierBasis:
    return FourierBasis(n_basis, domain=bounds, axis=axis)


#: What users save, by the name it has in a file.
RESULTS = {
    "BSplineBasis": Record(BSplineBasis, "knot_values degree bounds boundary axis", _bsplines),
    "TensorBasis": Record(TensorBasis, "margins", lambda margins: TensorBasis(*margins)),
    "Splinet": Record(Splinet, "bsplines method", Splinet.from_bsplines),
    "FourierBasis": Record(FourierBasis, "n_basis bounds axis", _fourier),
    "Spline": Record(Spline, "basis coef"),
    "Fit": Record(Fit, "basis estimate description"),
    "ReductionPath": Record(ReductionPath, "fits rule"),
    "KnotPath": Record(
        KnotPath, "axis bounds search added_values train_amse validation_amse p_values"
    ),
    "Projection": Record(Projection, "basis coef errors axis t_values roster name notes runaways"),
    "FPCA": Record(FPCA, "projection mean_coef component_coef eigenvalues total_variance scores"),
    "KnotStability": Record(KnotStability, "margins knot_values unit n_failed"),
    "Settings": Record(Settings, "explorer values"),
}

RECORDS = RESULTS | {
    "Axis": Record(Axis, "name kind timezone"),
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
    "Search": Record(Search, "max_knots min_samples min_spacing start"),
    "Roster": Record(Roster, "ids labels"),
}
