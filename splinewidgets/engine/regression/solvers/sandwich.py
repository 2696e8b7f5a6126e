"""Cluster-robust covariance."""

import math
from dataclasses import replace

from scipy.linalg import qr

from splinewidgets.engine.arrays import Ints
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.regression.solvers.mixed import less_intercepts


def with_robust_covariance(
    design: Design, family: Family, clusters: Ints, estimate: Estimate
) -> Estimate:
    """The sandwich estimate, with the small-sample factor that Stata and statsmodels use."""
    rows, weights = design.rows, design.rows.weights_or_ones
    residuals = rows.y - family.inverse(design.linear_predictor(estimate.coef))
    residuals = less_intercepts(residuals, rows, estimate)
    scores = design.sums_by(clusters, weights * residuals) @ estimate.root
    n_clusters, spare_rows = len(scores), len(rows) - estimate.rank
    factor = math.nan
    if spare_rows and n_clusters > 1:
        factor = math.sqrt(n_clusters / (n_clusters - 1) * (len(rows) - 1) / spare_rows)
    robust_root = factor * estimate.root @ qr(scores, mode="r")[0][: estimate.rank].T
    return replace(estimate, robust_root=robust_root, df=n_clusters - 1)
