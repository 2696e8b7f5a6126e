"""The smooth of one curve: adaptive penalties and the average over knots, blended.

A first pass with one penalty grows the grid and learns the noise. Only then are all parts fitted.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag, solve

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.smoothing.adaptive import adaptive_penalty
from splinewidgets.engine.regression.smoothing.averaging import average_over_knots
from splinewidgets.engine.regression.smoothing.expansion import Expansion
from splinewidgets.engine.regression.smoothing.grid import Grid
from splinewidgets.engine.regression.smoothing.noise import noise_of
from splinewidgets.engine.regression.smoothing.posterior import (
    Posterior,
    blend_weights,
    mixture,
    narrowed,
)
from splinewidgets.engine.regression.smoothing.result import Smoothing, figures_at
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.subjects import count_subjects

_START_KNOTS = 12
_SUBJECTS_PER_START_KNOT = 5
_MOST_NEWTON_STEPS = 12
_LONGEST_NEWTON_STEP = 3.0
_MOST_REFINEMENTS = 5
# The degrees of freedom, and the expected kinks and steps, that crowd a break.
_CROWDED_FREEDOM, _CROWDED_KNOTS = 0.55, 0.25
# A curve with more freedom than this is averaged only while a short chain wins some weight.
_MOST_AVERAGED_FREEDOM, _LEAST_WEIGHT = 25, 0.02
_MOST_AVERAGED_CELLS = 180
# Beyond this, a second penalty takes long and adds little.
_MOST_FREEDOM = 120
_FEWEST_ROWS = 12
_CELLS_IN_A_GAP = 3
_SHORT_CHAIN, _LONG_CHAIN = 160, 800
# Kinks and steps that are less likely than this are rounded off.
_LEAST_SHARP = 0.02


def smooth_curve(model: Model, outline: BSplineBasis, can_be_noisier: bool) -> Smoothing:
    """The smooth of a model whose other terms are linear."""
    basis, first = _first_fit(model, outline)
    if first.rss == 0:
        return Smoothing(model, (basis,), first)
    near, pilot = _settled(_expanded(model, outline, basis, first, can_be_noisier))
    near, pilot, best, averages = _refined(near, pilot)
    for _ in range(2 if pilot.edf < _MOST_FREEDOM else 1):
        if (noisy := _with_noise(near, best)) is near:
            break
        near, pilot = _settled(noisy)
        best = pilot
    parts = [pilot]
    if _has_many_parts(near) and pilot.edf < _MOST_FREEDOM:
        parts.append(adaptive_penalty(near.grid, near.evidence, 3))
    if averages := averages and _has_many_parts(near):
        parts.append(_averaged(near, pilot, _LONG_CHAIN))
    best, weights = _blended(near, parts)
    knots = parts[-1].knots if averages and weights[-1] > _LEAST_WEIGHT else pilot.knots
    return _finished(near, best, knots.sum(axis=0))


def _first_fit(model: Model, outline: BSplineBasis) -> tuple[BSplineBasis, Estimate]:
    """A plain penalised fit to start from."""
    rows, x = model.rows, model.rows.x[:, 0]
    count = _START_KNOTS * (rows.groups is not None or not model.family.is_squares)
    if rows.subjects is not None:
        # A curve that can follow each subject leaves no residuals to show how they differ.
        count = min(count, count_subjects(rows.subjects) // _SUBJECTS_PER_START_KNOT)
    coarse = Grid.on(outline, x, count + 1).breaks[1:-1]
    basis = outline.with_knots(coarse) if len(coarse) > outline.min_knots else outline
    return basis, model.estimate((basis,), "reml")


def _expanded(
    model: Model,
    outline: BSplineBasis,
    basis: BSplineBasis,
    figures: Estimate,
    can_be_noisier: bool,
) -> Expansion:
    """The expansion at a fit on `basis`, on a first grid."""
    rows = model.rows
    grid = Grid.on(outline, rows.x[:, 0], round(np.clip(20 * len(rows) ** 0.2, 30, 100)))
    coef = model.design((basis,)).centred(figures.coef)
    values = basis.design(grid.breaks[0] + np.ptp(grid.breaks) * grid.nodes) @ coef[: basis.n_basis]
    coef = np.append(grid.through(values), coef[basis.n_basis :])
    design = replace(model.design((outline,)), margins=(grid.pieces,))
    return Expansion(
        model, grid, design, coef, figures.freedom - len(design.labels), figures, can_be_noisier
    )


def _at(near: Expansion, posterior: Posterior) -> Expansion:
    """The expansion at a posterior's mean, or part of the way there if that is far."""
    step = near.coef_with(posterior.mean) - near.coef
    if not near.family.is_squares:
        step /= max(np.abs(near.design.times(step)).max() / _LONGEST_NEWTON_STEP, 1)
    moved = replace(near, coef=near.coef + step, edf=posterior.edf)
    if near.model.rows.groups is None:
        return moved
    return replace(moved, figures=figures_at(near.model, moved.eta, posterior.edf, near.figures))


def _settled(near: Expansion) -> tuple[Expansion, Posterior]:
    """The fit under one adaptive penalty, repeated until its own expansion leads back to it."""
    for _ in range(_MOST_NEWTON_STEPS):
        pilot = adaptive_penalty(near.grid, near.evidence, 2)
        change = np.sum((near.evidence.design @ (pilot.mean - near.curve)) ** 2) / pilot.variance
        is_exact = near.variance is None
        near = _at(near, pilot)
        if is_exact or change < 0.02 * pilot.edf:
            break
    return near, pilot


def _on(near: Expansion, grid: Grid) -> Expansion:
    coef = np.append(near.grid.carried(near.curve, grid), near.coef[len(near.curve) :])
    return replace(near, grid=grid, design=replace(near.design, margins=(grid.pieces,)), coef=coef)


def _refined(near: Expansion, pilot: Posterior) -> tuple[Expansion, Posterior, Posterior, bool]:
    """Cut cells until the grid is fine enough, by the best posterior that a short chain gives.

    Also gives that posterior, and whether the average over knots is worth a long chain.
    """
    x, is_gaining = near.model.rows.x[:, 0], True
    averages = _has_many_parts(near) and near.grid.outline.has_constants
    for rounds_left in reversed(range(_MOST_REFINEMENTS + 1)):
        best, averages = pilot, averages and len(near.grid) <= _MOST_AVERAGED_CELLS
        if averages:
            best, weights = _blended(near, [pilot, _averaged(near, pilot, _SHORT_CHAIN)])
            averages = weights[-1] > _LEAST_WEIGHT or pilot.edf < _MOST_AVERAGED_FREEDOM
        grid = near.grid.split(_beside(best.knots[1:].sum(axis=0) > _CROWDED_KNOTS), x, 8)
        if grid is near.grid:
            everywhere = is_gaining and _lacks_fit(near, best)
            grid = grid.split(_beside(best.knots[0] > _CROWDED_FREEDOM) | everywhere, x, 2)
        if grid is near.grid or not rounds_left:
            break
        before, (near, pilot) = pilot.edf, _settled(_on(near, grid))
        is_gaining = pilot.edf > 1.15 * before or pilot.edf < len(grid) / 8
    return near, pilot, best, averages


def _lacks_fit(near: Expansion, posterior: Posterior) -> bool:
    """Whether the residuals of neighbouring rows agree more than chance allows."""
    weights, x = near.working.weights, near.model.rows.x[:, 0]
    change = near.design.times(near.coef_with(posterior.mean) - near.coef)
    residuals = (near.scores - weights * (change - change.mean())) / np.sqrt(weights)
    products = (residuals[1:] * residuals[:-1])[x[1:] > x[:-1]]
    return bool(products.sum() > 4 * np.linalg.norm(products))


def _beside(breaks: Bools) -> Bools:
    """The cells on either side of some breaks."""
    return breaks[1:] | breaks[:-1]


def _with_noise(near: Expansion, best: Posterior) -> Expansion:
    """The expansion with the noise that a posterior leaves; itself if the rows seem alike."""
    rows, grid = near.model.rows, near.grid
    if rows.subjects is not None or not near.can_be_noisier:
        return near
    moved, x = _at(near, best), rows.x[:, 0]
    variances = np.sum(grid.at_nodes(best.root) ** 2, axis=1) / best.variance
    unit = (x - grid.breaks[0]) / np.ptp(grid.breaks)
    leverages = moved.working.weights * np.interp(unit, grid.nodes, variances)
    noise = noise_of(near.model, (grid.outline,), moved.plain, 1 - leverages.clip(max=0.9))
    return near if noise is None else replace(moved, noise=noise)


def _has_many_parts(near: Expansion) -> bool:
    """Whether the rows can carry more than the one penalty."""
    return near.is_nearly_normal and len(near.eta) - len(near.design.labels) >= _FEWEST_ROWS


def _averaged(near: Expansion, pilot: Posterior, steps: int) -> Posterior:
    grid, evidence = near.grid, near.evidence
    strength = np.sqrt(pilot.variance * _anchoring(near, pilot))
    anchor = strength[:, None] * grid.at_nodes(np.eye(len(pilot.mean)))
    stacked = np.block(
        [[evidence.design, evidence.target[:, None]], [anchor, anchor @ pilot.mean[:, None]]]
    )
    triangle = np.asarray(np.linalg.qr(stacked, mode="r"))
    rest = evidence.rest + triangle[-1, -1] ** 2
    anchored = replace(evidence, design=triangle[:-1, :-1], target=triangle[:-1, -1], rest=rest)
    return average_over_knots(grid, anchored, steps)


def _anchoring(near: Expansion, pilot: Posterior) -> Floats:
    """At each node, the precision of a prior about the pilot, for knots that no row would hold.

    It is worth less than one row over the whole domain, and up to one more in each wide gap.
    """
    grid = near.grid
    x = (near.model.rows.distinct[0] - grid.breaks[0]) / np.ptp(grid.breaks)
    after = np.searchsorted(x, grid.nodes)
    gaps = x[after.clip(max=len(x) - 1)] - x[(after - 1).clip(0)]
    wide = np.maximum(gaps, _CELLS_IN_A_GAP * np.diff(grid.unit).repeat(4))
    of_a_row = pilot.variance / near.working.weights.mean()
    variances = of_a_row + 4 * np.sum(grid.at_nodes(pilot.root) ** 2, axis=1)
    return grid.node_weights * (1 / near.evidence.spread + gaps / wide**2 / variances)


def _blended(near: Expansion, parts: list[Posterior]) -> tuple[Posterior, Floats]:
    grid = near.grid
    variances = [grid.node_weights @ np.sum(grid.at_nodes(p.root) ** 2, axis=1) for p in parts]
    weights = blend_weights(parts, near.evidence, np.array(variances))
    return mixture(parts, weights), weights


def _finished(near: Expansion, best: Posterior, knots: Floats) -> Smoothing:
    """The posterior as an estimate on B-splines, whose knots repeat at likely kinks and steps."""
    model, grid, others = near.model, near.grid, np.eye(len(near.design.labels))
    best = near.with_outliers(replace(best, root=narrowed(best.root)))
    coef, root = near.coef_with(best.mean), near.root_with(best)
    final = replace(near, coef=coef, edf=best.edf)
    df = final.spare_rows if near.variance != 1 or near.noise is not None else math.inf
    if final.subjects is not None:
        root, df = final.subjects.robust(root, near.gram, best.variance), final.subjects.df
    kinks, steps = best.knots[1:, 1:-1] > _LEAST_SHARP
    repeats = np.where(steps, 4, np.where(kinks, 3, 1))
    values = grid.unit_basis(repeats).design(grid.nodes)
    on_pieces = values.T @ grid.at_nodes(np.eye(len(best.mean)))
    joining = block_diag(solve((values.T @ values).toarray(), on_pieces, assume_a="pos"), others)
    design = model.design((grid.basis(repeats),))
    coef, root = joining @ coef, narrowed(joining @ root)
    edf = best.edf + len(others)
    figures = figures_at(model, design.linear_predictor(coef), edf, near.figures)
    # A root that is called robust is not said to be too narrow under overdispersion.
    is_plain = figures.dispersion is None and figures.scale > 0
    estimate = replace(
        figures,
        coef=coef,
        root=root / (figures.scale or 1.0),
        robust_root=None if is_plain else root,
        null_space=root[:, :0],
        df=df,
        multipliers=(),
        shrinkage=None,
    )
    noise = None if near.noise is None else near.noise.along
    return Smoothing(model, design.margins, design.uncentred(estimate), (grid.breaks, knots), noise)
