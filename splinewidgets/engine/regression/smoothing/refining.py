"""More knots where a component has no room to bend, and features where the data demand them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from splinewidgets.engine.arrays import Floats, sum_by
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.regression.noise.model import Whitened
from splinewidgets.engine.regression.smoothing.component import Component
from splinewidgets.engine.regression.smoothing.features import Cycle, Feature, Jump
from splinewidgets.engine.regression.smoothing.tuning import Tuned
from splinewidgets.engine.regression.terms.formula import slices

#: Of a whole smooth, and of one net.
MOST_COEFFICIENTS, MOST_IN_A_NET = 900, 400
# The edf at one knot, and per function of a net, at which the basis holds the fit back.
_CROWDED = 0.55
# A feature that pays its cost so many times over is not tried again.
_SURE = 4.0


def refined(tuned: Tuned) -> list[Component]:
    """The components with their crowded cells halved. A net's are all crowded, or none."""
    matrix, components, wanted = tuned.priors.matrix, list(tuned.components), []
    for each, edfs in zip(matrix.components, tuned.edfs, strict=True):
        if each.is_curve:
            breaks = each.grids[0].breaks
            nearest = np.searchsorted((3 * breaks[1:] + breaks[:-1]) / 4, each.roughness.points)
            crowded = np.bincount(nearest, edfs, len(breaks)) > _CROWDED
            wanted.append([crowded[1:] | crowded[:-1]])
        else:
            is_crowded = edfs.sum() > _CROWDED * each.n_splines
            wanted.append([np.full(len(grid), is_crowded) for grid in each.grids])
    asking = [place for place, each in enumerate(wanted) if any(map(np.any, each))]
    blocks = [block for block, _ in matrix.located()]
    for place in asking:
        each, room = components[place], (MOST_COEFFICIENTS - matrix.size) // len(asking)
        growth = max(min(each.n_splines + room, MOST_IN_A_NET) / each.n_splines, 1)
        more = growth ** (1 / len(each.grids)) - 1
        parts = zip(each.grids, wanted[place], blocks[place].sites.points.T, strict=True)
        grids = tuple(
            g.split(cells, np.unique(x), int(more * g.basis.n_basis)) for g, cells, x in parts
        )
        components[place] = replace(each, margins=tuple(g.basis for g in grids), grids=grids)
    return components


def promising(tuned: Tuned, near: Whitened, residuals: Floats) -> Iterator[tuple[int, Feature]]:
    """Features worth trying, each after its component's place. `residuals` are the fit's.

    One is worth it if it pays half its cost before the penalty has had time to relax.
    """
    matrix, fit, scores = tuned.priors.matrix, tuned.fit, near.solve(residuals)
    root = plain = tuned.root
    if near.gram is not near.independent_gram:  # The sums below rank steps for independent rows.
        curvature = root.T @ near.independent_gram @ root + fit.minimum.shrinkage
        plain = root @ np.linalg.inv(Quadratic(root[0], 0.0, root[0], curvature).triangle)
    places = iter(range(len(matrix.components)))
    for block in matrix.blocks:
        codes = block.sites.codes
        if block.term.shape or not block.components[0].is_curve:
            places = islice(places, len(block.components), None)
            continue
        sums = matrix.sums_by(codes, near.weights)
        weights, pulls = sum_by(codes, near.weights), sum_by(codes, scores)
        for each, span, place in zip(block.components, block.spans, places, strict=False):
            basis, x, totals = each.margins[0], block.sites.points[span, 0], weights[span].cumsum()
            explained = np.sum(np.cumsum(sums[span] @ plain, axis=0) ** 2, axis=1)
            gains = pulls[span].cumsum() ** 2 / np.maximum(totals - explained, 1e-9 * totals)
            found: list[Feature] = [
                *Cycle.likeliest(basis, x, pulls[span]),
                *Jump.likeliest(basis, x, gains),
            ]
            for feature in found:
                columns = np.zeros((feature.size, len(block.sites)))
                columns[:, span] = feature.columns(basis, x).T
                if (
                    feature not in each.features
                    and _gain(tuned, near, columns[:, codes], scores) > feature.cost
                ):
                    yield place, feature


def _gain(tuned: Tuned, near: Whitened, columns: Floats, scores: Floats) -> float:
    """The fall in the penalised deviance that more columns, given as rows, would bring."""
    solved = np.array([near.solve(column) for column in columns])
    shared = np.array([near.design.correlate(each) for each in solved]) @ tuned.root
    precision = solved @ columns.T - shared @ shared.T + np.eye(len(columns)) / tuned.priors.spread
    pulls = columns @ scores
    return float(pulls @ np.linalg.solve(precision, pulls)) / tuned.fit.scale


def doubtful(tuned: Tuned) -> Iterator[tuple[int, Feature]]:
    """Features that the penalty might replace, by their Savage–Dickey ratio while it cannot."""
    fit, components = tuned.fit, tuned.priors.matrix.components
    for place, (each, (rows, _)) in enumerate(zip(components, tuned.priors.bent, strict=True)):
        bends, spreads = fit.bends[rows.stop :], fit.spreads[rows.stop :]
        for feature, own in zip(
            each.features, slices([f.size for f in each.features]), strict=True
        ):
            covariance = spreads[own] @ spreads[own].T
            distance = bends[own] @ np.linalg.solve(covariance, bends[own]) / fit.scale
            if (distance + np.linalg.slogdet(covariance)[1]) / 2 < _SURE * feature.cost:
                yield place, feature
