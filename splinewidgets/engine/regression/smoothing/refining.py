"""More knots where a component has no room to bend, and features where the data demand them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats, sum_by
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.regression.noise.model import Whitened
from splinewidgets.engine.regression.smoothing.component import Component
from splinewidgets.engine.regression.smoothing.features import KINDS, Cycle, Feature
from splinewidgets.engine.regression.smoothing.tuning import Tuned
from splinewidgets.engine.regression.terms.formula import slices

#: Of a whole smooth, and of one net.
MOST_COEFFICIENTS, MOST_IN_A_NET = 900, 400
# The edf at one knot, and per function of a net, at which the basis holds the fit back.
_CROWDED = 0.55
# A feature that pays its cost so many times over is not tried again.
_SURE = 4.0
# A regression spline needs four knots for each cycle, and four values of x for each knot.
_SITES_PER_CYCLE = 16


def refined(tuned: Tuned) -> list[Component]:
    """The components with more knots: a curve's crowded cells are halved, and a net grows."""
    matrix, components = tuned.priors.matrix, list(tuned.components)
    crowded = list(map(_crowded, matrix.components, tuned.edfs))
    room = max(MOST_COEFFICIENTS - matrix.size, 0) // max(sum(map(np.any, crowded)), 1)
    for place, (cells, (block, _)) in enumerate(zip(crowded, matrix.located(), strict=True)):
        each, grids = components[place], components[place].grids
        if not cells.any():
            continue
        if each.is_curve:
            grids = (grids[0].split(cells, np.unique(block.sites.points), room),)
        else:
            growth = (min(each.n_splines + room, MOST_IN_A_NET) / each.n_splines) ** (
                1 / len(grids)
            )
            grids = tuple(grid.grown(growth) for grid in grids)
        components[place] = replace(each, margins=tuple(g.basis for g in grids), grids=grids)
    return components


def _crowded(component: Component, edfs: Floats) -> Bools:
    if not component.is_curve:
        return np.array([edfs.sum() > _CROWDED * component.n_splines])
    breaks = component.grids[0].breaks
    nearest = np.searchsorted((3 * breaks[1:] + breaks[:-1]) / 4, component.roughness.points)
    crowded = np.bincount(nearest, edfs, len(breaks)) > _CROWDED
    return crowded[1:] | crowded[:-1]


def promising(tuned: Tuned, near: Whitened, residuals: Floats) -> Iterator[tuple[int, Feature]]:
    """Features worth trying, each after its component's place. `residuals` are the fit's.

    One is worth it if it pays half its cost before the penalty has had time to relax, counting what
    the penalty has spent on adapting.
    """
    matrix, fit, scores = tuned.priors.matrix, tuned.fit, near.solve(residuals)
    root = plain = tuned.root
    if near.gram is not near.independent_gram:  # The sums below rank features for independent rows.
        curvature = root.T @ near.independent_gram @ root + fit.minimum.shrinkage
        plain = root @ np.linalg.inv(Quadratic(root[0], 0.0, root[0], curvature).triangle)
    places = iter(range(len(matrix.components)))
    for block in matrix.blocks:
        codes = block.sites.codes
        if block.term.shape or not block.components[0].is_curve:
            places = islice(places, len(block.components), None)
            continue
        whitened = matrix.sums_by(codes, near.weights) @ plain
        sums = np.column_stack([sum_by(codes, near.weights), sum_by(codes, scores), whitened])
        for each, span, place in zip(block.components, block.spans, places, strict=False):
            basis, x = each.margins[0], block.sites.points[span, 0]
            strain = float(
                np.sum(tuned.components[place].last_amounts[each.roughness.is_cosine] ** 2)
            )
            for feature in (f for kind in KINDS for f in kind.likeliest(basis, x, sums[span])):
                columns = np.zeros((feature.size, len(block.sites)))
                columns[:, span] = feature.columns(basis, x).T
                if (
                    feature not in each.features
                    and _gain(tuned, near, columns[:, codes], scores) + strain > feature.cost
                ):
                    yield place, feature


def _gain(tuned: Tuned, near: Whitened, columns: Floats, scores: Floats) -> float:
    """The fall in the penalised deviance that more columns, given as rows, would bring."""
    solved = np.array([near.solve(column) for column in columns])
    shared = np.array([near.design.correlate(each) for each in solved]) @ tuned.root
    precision = solved @ columns.T - shared @ shared.T + np.eye(len(columns)) / tuned.priors.spread
    gradient = columns @ scores
    return float(gradient @ np.linalg.solve(precision, gradient)) / tuned.fit.scale


def doubtful(tuned: Tuned) -> Iterator[tuple[int, Feature]]:
    """Features that the penalty might replace, by their Savage–Dickey ratio while it cannot."""
    fit, components = tuned.fit, tuned.priors.matrix.components
    for place, (each, (rows, _)) in enumerate(zip(components, tuned.priors.bent, strict=True)):
        deviations, spreads = fit.deviations[rows.stop :], fit.spreads[rows.stop :]
        for feature, own in zip(
            each.features, slices([f.size for f in each.features]), strict=True
        ):
            covariance = spreads[own] @ spreads[own].T
            distance = deviations[own] @ np.linalg.solve(covariance, deviations[own]) / fit.scale
            if (distance + np.linalg.slogdet(covariance)[1]) / 2 < _SURE * feature.cost:
                yield place, feature


def is_season(tuned: Tuned, place: int) -> bool:
    """Whether the newest feature is a cycle too quick for knots, and smaller than the trend."""
    matrix = tuned.priors.matrix
    each, (block, span) = matrix.components[place], list(matrix.located())[place]
    cycle, basis, x = each.features[-1], each.margins[0], block.sites.points[span, 0]
    if not isinstance(cycle, Cycle) or len(x) >= _SITES_PER_CYCLE * cycle.count:
        return False
    coef = tuned.coef[matrix.places[place]]
    trend = basis.design(x) @ coef[: each.n_splines]
    return bool(np.var(cycle.columns(basis, x) @ coef[-cycle.size :]) < np.var(trend))
