"""Subjects, whose rows may share any noise: the sandwich, and the design effect.

With H the penalised curvature and gₛ the score of subject s, the covariance is H⁻¹ (Σ gₛgₛᵀ) H⁻¹
(Liang and Zeger 1986, Biometrika 73, 13–22), with a correction for few subjects.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints, entry_rows
from splinewidgets.engine.penalised.sandwich import design_effect, square_root
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.noise.model import Whitened
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.regression.solvers.marginal import linearised
from splinewidgets.engine.regression.solvers.mixed import less_effects
from splinewidgets.engine.subjects import count_subjects

# The search for a design effect ends after so many fits, or a change of this logarithm.
_MOST_ROUNDS, _SETTLED = 5, 0.1
# Among so many, no subject has leverage to speak of.
_MANY_SUBJECTS = 2000
_MOST_LEVERAGE = 0.75


def with_robust_covariance(
    design: Design, family: Family, clusters: Ints, estimate: Estimate
) -> Estimate:
    """The sandwich estimate, with the small-sample factor that Stata and statsmodels use.

    As in R, a Cox model has no such factor, and sampling weights have the survey package's. A
    penalty's allowance for bias stays.
    """
    rows, eta = design.rows, design.linear_predictor(estimate.coef)
    by_row = linearised(replace(family, theta=estimate.theta), rows, eta, estimate)
    scores = family.subject_scores(design, eta, less_effects(by_row, rows, estimate), clusters)
    count, n_rows = scores.shape[0], len(rows)
    df_resid = n_rows - estimate.model_df
    if df_resid <= 0 or count < 2:
        return replace(estimate, robust_root=np.full_like(estimate.root, math.nan), df=count - 1)
    if estimate.design_effect > 1:  # Each degree of freedom then uses up so many rows.
        df_resid = max(n_rows - estimate.design_effect * estimate.model_df, df_resid / 4)
    factor, df = count / (count - 1) * (n_rows - 1) / df_resid, count - 1.0
    if family.is_relative:
        factor, df = 1.0, math.inf
    elif rows.sampling is not None:
        factor, df = count / (count - 1), max(count - estimate.model_df, 1.0)
    middle = factor * estimate.root.T @ ((scores.T @ scores) @ estimate.root)
    if estimate.shrinkage is not None:
        middle += estimate.design_effect * estimate.scale**2 * estimate.shrinkage
    return replace(estimate, robust_root=estimate.root @ square_root(middle), df=df)


def corrected_meat(near: Whitened, root: Floats, residuals: Floats) -> tuple[Floats, float]:
    """A sandwich's meat in the coordinates of `root`, and the degrees of freedom that it has.

    Each subject's score is enlarged by what fitting has taken out of it, which is its leverage in
    the score's own direction (after Kauermann and Carroll 2001, JASA 96, 1387–1396).
    """
    design, subjects = near.design, near.design.rows.subjects
    assert subjects is not None
    scores = near.family.subject_scores(design, near.eta, near.solve(residuals), subjects)
    if (count := scores.shape[0]) > _MANY_SUBJECTS:
        return root.T @ ((scores.T @ scores) @ root), float(count)
    gradient = scores @ root
    matrix = design.sums_by(np.arange(len(subjects)), np.ones(len(subjects)))
    rows = entry_rows(matrix)
    entries = matrix.data * (gradient @ root.T)[subjects[rows], matrix.indices]
    moves = np.bincount(rows, entries, len(subjects)).astype(float)
    lengths = np.maximum(np.sum(gradient**2, axis=1), 1e-300)
    leverages = (np.bincount(subjects, moves * near.solve(moves)) / lengths).clip(0, _MOST_LEVERAGE)
    return (gradient.T / (1 - leverages)) @ gradient, max(count - float(leverages.sum()), 1.0)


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
    return design_effect(robust @ robust.T - estimate.design_effect * shrinkage, shrinkage)
