"""Cluster-robust covariance."""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Ints
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.regression.solvers.mixed import less_effects

_ROUNDING = 1e-9


def subject_scores(
    design: Design, family: Family, subjects: Ints, estimate: Estimate
) -> sparse.csr_array:
    """Each subject's share of the likelihood's slope, at a centred estimate."""
    rows, eta = design.rows, design.linear_predictor(estimate.coef)
    scores = replace(family, theta=estimate.theta).working(rows, eta).scores
    scores = less_effects(scores, rows, estimate)
    return family.subject_scores(design, eta, scores, subjects)


def with_robust_covariance(
    design: Design, family: Family, clusters: Ints, estimate: Estimate, dispersion: float
) -> Estimate:
    """The sandwich estimate, with the small-sample factor that Stata and statsmodels use.

    As in R, a Cox model has no such factor. A penalty's allowance for bias stays, times the
    `dispersion` under which it was chosen.
    """
    scores = subject_scores(design, family, clusters, estimate)
    count, n_rows = scores.shape[0], len(design.rows)
    spare_rows = n_rows - estimate.freedom
    if spare_rows <= 0 or count < 2:
        return replace(estimate, robust_root=np.full_like(estimate.root, math.nan), df=count - 1)
    if dispersion > 1:  # Each degree of freedom then uses up so many rows.
        spare_rows = max(n_rows - dispersion * estimate.freedom, spare_rows / 4)
    factor = 1.0 if family.is_survival else count / (count - 1) * (n_rows - 1) / spare_rows
    middle = factor * estimate.root.T @ ((scores.T @ scores) @ estimate.root)
    if estimate.shrinkage is not None:
        middle += dispersion * estimate.scale**2 * estimate.shrinkage
    values, vectors = np.linalg.eigh(middle)
    # Few clusters leave directions with no variance, which tests must see as such.
    values = np.where(values > 1e-14 * values.max(initial=0.0), values, 0.0)
    return replace(
        estimate,
        robust_root=estimate.root @ (vectors * np.sqrt(values)),
        df=math.inf if family.is_survival else count - 1,
    )


def design_effect(estimate: Estimate, dispersion: float) -> float:
    """The clusters' variance over that of independent rows, where the penalty has a say.

    `dispersion` is that which `with_robust_covariance` was given.
    """
    shrinkage = estimate.shrinkage
    if shrinkage is None or not np.isfinite(estimate.covariance_root).all():
        return 1.0
    robust = estimate.in_errors(estimate.covariance_root)
    seen = np.sum((robust @ robust.T - dispersion * shrinkage) * shrinkage)
    return float(seen / (np.trace(shrinkage) - np.sum(shrinkage**2) + _ROUNDING))
