"""Cluster-robust covariance."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Ints
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.regression.solvers.mixed import less_effects
from splinewidgets.engine.subjects import count_subjects

_ROUNDING = 1e-9
# The search for a design effect ends after so many fits, or a change of this logarithm.
_MOST_ROUNDS, _SETTLED = 5, 0.1


def subject_scores(
    design: Design, family: Family, subjects: Ints, estimate: Estimate
) -> sparse.csr_array:
    """Each subject's share of the likelihood's slope, at a centred estimate."""
    rows, eta = design.rows, design.linear_predictor(estimate.coef)
    scores = replace(family, theta=estimate.theta).working(rows, eta).scores
    scores = less_effects(scores, rows, estimate)
    return family.subject_scores(design, eta, scores, subjects)


def with_robust_covariance(
    design: Design, family: Family, clusters: Ints, estimate: Estimate
) -> Estimate:
    """The sandwich estimate, with the small-sample factor that Stata and statsmodels use.

    As in R, a Cox model has no such factor. A penalty's allowance for bias stays.
    """
    scores = subject_scores(design, family, clusters, estimate)
    count, n_rows = scores.shape[0], len(design.rows)
    spare_rows = n_rows - estimate.freedom
    if spare_rows <= 0 or count < 2:
        return replace(estimate, robust_root=np.full_like(estimate.root, math.nan), df=count - 1)
    if estimate.design_effect > 1:  # Each degree of freedom then uses up so many rows.
        spare_rows = max(n_rows - estimate.design_effect * estimate.freedom, spare_rows / 4)
    factor = 1.0 if family.is_survival else count / (count - 1) * (n_rows - 1) / spare_rows
    middle = factor * estimate.root.T @ ((scores.T @ scores) @ estimate.root)
    if estimate.shrinkage is not None:
        middle += estimate.design_effect * estimate.scale**2 * estimate.shrinkage
    values, vectors = np.linalg.eigh(middle)
    # Few clusters leave directions with no variance, which tests must see as such.
    values = np.where(values > 1e-14 * values.max(initial=0.0), values, 0.0)
    return replace(
        estimate,
        robust_root=estimate.root @ (vectors * np.sqrt(values)),
        df=math.inf if family.is_survival else count - 1,
    )


def at_design_effect(solved: Callable[[float], Estimate], rows: Rows) -> Estimate:
    """The fit by REML whose clusters show the design effect that it was `solved` under.

    A fit that follows each cluster would hide that, so the first counts a cluster as one row.
    """
    effect = len(rows) / count_subjects(rows.clusters)
    for _ in range(_MOST_ROUNDS):
        estimate = solved(effect)
        before, effect = effect, max(_design_effect(estimate), 1.0)
        if abs(math.log(effect / before)) < _SETTLED:
            break
    return estimate


def _design_effect(estimate: Estimate) -> float:
    """The clusters' variance over that of independent rows, where the penalty has a say."""
    shrinkage, root = estimate.shrinkage, estimate.covariance_root
    if shrinkage is None or not (estimate.scale > 0 and np.isfinite(root).all()):
        return 1.0
    robust = estimate.in_errors(root)
    seen = np.sum((robust @ robust.T - estimate.design_effect * shrinkage) * shrinkage)
    return float(seen / (np.trace(shrinkage) - np.sum(shrinkage**2) + _ROUNDING))
