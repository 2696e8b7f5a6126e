"""More knots where a component has no room to bend, and features where the data demand them."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from splinewidgets.engine.arrays import Floats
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
# Neighbouring residuals that agree by so many standard errors show detail that the fit has missed.
_AGREEMENT = 4.0
# A feature that pays its cost so many times over is not tried again.
_SURE = 4.0


def refined(tuned: Tuned, residuals: Floats | None) -> list[Component]:
    """The components with their crowded cells halved, or all if standardised `residuals` agree."""
    matrix, wanted = tuned.priors.matrix, []
    for each, edfs, (block, span) in zip(
        matrix.components, tuned.edfs, matrix.located(), strict=True
    ):
        if not each.is_curve:
            is_crowded = bool(each.grids) and edfs.sum() > _CROWDED * each.n_splines
            wanted.append([np.full(len(grid), is_crowded) for grid in each.grids])
            continue
        breaks = each.grids[0].breaks
        nearest = np.searchsorted((3 * breaks[1:] + breaks[:-1]) / 4, each.roughness.points)
        crowded = np.bincount(nearest, edfs, len(breaks)) > _CROWDED
        lacks_fit = False
        if residuals is not None:
            sums = np.bincount(block.sites.codes, residuals)[span]
            products = sums[1:] * sums[:-1]
            lacks_fit = products.sum() > _AGREEMENT * np.linalg.norm(products)
        wanted.append([crowded[1:] | crowded[:-1] | lacks_fit])
    asking = sum(any(cells.any() for cells in each) for each in wanted)
    room, found = (MOST_COEFFICIENTS - matrix.size) // max(asking, 1), []
    for each, cells, (block, _) in zip(matrix.components, wanted, matrix.located(), strict=True):
        grids = each.grids
        if any(part.any() for part in cells):
            most = min(each.n_splines + room, MOST_IN_A_NET) / each.n_splines
            grids = tuple(
                grid.split(
                    part,
                    np.unique(x),
                    int(grid.basis.n_basis * (max(most, 1) ** (1 / len(grids)) - 1)),
                )
                for grid, part, x in zip(grids, cells, block.sites.points.T, strict=True)
            )
        found.append(each if grids == each.grids else each.regridded(grids))
    return found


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
        weights, pulls = np.bincount(codes, near.weights), np.bincount(codes, scores)
        for each, span, place in zip(block.components, block.spans, places, strict=False):
            basis, x, totals = each.margins[0], block.sites.points[span, 0], weights[span].cumsum()
            explained = np.sum(np.cumsum(sums[span] @ plain, axis=0) ** 2, axis=1)
            gains = pulls[span].cumsum() ** 2 / np.maximum(totals - explained, 1e-9 * totals)
            for feature in (
                *Cycle.likeliest(basis, x, pulls[span]),
                *Jump.likeliest(basis, x, gains),
            ):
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
