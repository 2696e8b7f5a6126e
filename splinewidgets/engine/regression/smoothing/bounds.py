"""Two things that a normal posterior does not know: a one-sided likelihood, and a given shape."""

from dataclasses import replace

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.penalised.coordinates import shortest_step
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.solvers.estimate import Estimate

_MOST_ROUNDS = 40
# The mean curvature counts only once it is this many times that at the estimate.
_LEEWAY = 2.0
_DRAWS = 300


def within_likelihood(
    family: Family, rows: Rows, eta: Floats, first: Floats, stride: float
) -> Floats:
    """What a root must be multiplied by, given the rows' loadings on it. Each stands for `stride`.

    In a run of zero counts the curvature at the estimate is all but nil, and a band built on it
    would reach values that the rows rule out. They get the mean curvature across their band.
    """
    loadings, shrinking = first, np.eye(first.shape[1])
    weights, added = family.working(rows, eta).weights, np.zeros(len(rows))
    for _ in range(_MOST_ROUNDS):
        errors = np.maximum(np.linalg.norm(loadings, axis=1), 1e-6)
        below, above = (
            family.working(rows, np.minimum(eta + each * errors, eta.max() + 30)).scores
            for each in (-2, 2)
        )
        lacking = (below - above) / (4 * errors * _LEEWAY) - 1.1 * (weights + added)
        lacking *= (lacking > 0) & (errors > 1)
        if not lacking.any():
            break
        # Curvature falls fast as the band narrows, so each round adds only a little.
        added += lacking / max(stride * float(lacking @ errors**2), 1)
        curvature = np.eye(first.shape[1]) + stride * (first.T * added) @ first
        shrinking = np.linalg.inv(np.linalg.cholesky(curvature)).T
        loadings = first @ shrinking
    return shrinking


def within_shape(estimate: Estimate, constraints: Floats) -> Estimate:
    """The nearest allowed curve, and the spread about it of fixed draws that are moved likewise."""
    root = estimate.covariance_root
    reach = constraints @ root
    if not np.linalg.norm(reach, axis=1).all() or not np.isfinite(reach).all():
        return estimate
    coef = estimate.coef + root @ shortest_step(reach, -constraints @ estimate.coef)[0]
    room = np.maximum(constraints @ coef, 0)
    count = max(_DRAWS, 2 * root.shape[1])
    # Draws whose own covariance is exact leave a curve that no constraint reaches as it was.
    draws = np.linalg.qr(np.random.default_rng(0).normal(size=(count, root.shape[1])))[0]
    draws = draws * np.sqrt(count)
    draws += [shortest_step(reach, -room - reach @ draw)[0] for draw in draws]
    spread = np.asarray(np.linalg.qr(draws, mode="r")).T / np.sqrt(count)
    return replace(estimate, coef=coef, robust_root=root @ spread)
