"""Intervals where the likelihood is one-sided, as in a run of zero counts.

There the curvature at the estimate is all but nil, and a band built on it would reach values that
the rows plainly rule out. Such rows are given the mean curvature across their band instead.
"""

from dataclasses import replace

import numpy as np

from splinewidgets.engine.regression.smoothing.result import Smoothing

_MOST_ROWS = 2000
_MOST_ROUNDS = 40
# The mean curvature counts only once it is this many times that at the estimate.
_LEEWAY = 2.0


def within_likelihood(found: Smoothing) -> Smoothing:
    """The smooth of counts or shares, with no band where the rows say that it cannot be."""
    model, estimate = found.model, found.estimate
    stride = len(model.rows) // _MOST_ROWS + 1
    sample = model.on_rows(model.rows.take(np.arange(0, len(model.rows), stride)))
    rows, design = sample.rows, sample.design(found.margins)
    family = replace(model.family, theta=estimate.theta)
    eta = design.linear_predictor(design.centred(estimate.coef))
    # Counts and shares have no centre of their own, so a root is centred like coefficients.
    first = loadings = design.times(design.centred(estimate.covariance_root))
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
    if loadings is first:
        return found
    return replace(
        found, estimate=replace(estimate, robust_root=estimate.covariance_root @ shrinking)
    )
