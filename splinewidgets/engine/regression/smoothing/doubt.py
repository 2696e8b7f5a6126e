"""What one penalised fit's covariance leaves out: doubt about the penalty, and a known shape."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.regression.smoothing.posterior import level_prior, narrowed
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.regression.solvers.penalised import shortest_step

# Logarithms of the factors on the fitted multipliers. REML may have gone far towards a line.
_LEVELS = np.arange(-24.0, 8.0, 0.5)
_LEAST_SHRINKAGE = 1e-9
_DRAWS = 300


def over_penalties(estimate: Estimate) -> Estimate:
    """The average over stronger and weaker penalties, by their likelihood.

    REML often takes a weak bend for none, and then gives the narrow band of a straight line.
    """
    if estimate.shrinkage is None:
        return estimate
    shares, turn = np.linalg.eigh(estimate.shrinkage)
    is_bent = shares > _LEAST_SHRINKAGE
    widening = estimate.design_effect**0.5
    root = estimate.scale * widening * estimate.root @ turn
    pulls = (estimate.in_errors(estimate.coef[:, None])[:, 0] @ turn)[is_bent] / widening
    shares, root = shares[is_bent].clip(max=1), root[:, is_bent]
    precisions = 1 - shares + np.exp(_LEVELS)[:, None] * shares
    places, edfs = pulls / precisions, np.sum((1 - shares) / precisions, axis=1)
    logliks = places @ pulls - np.log(precisions).sum(axis=1) + len(shares) * _LEVELS
    weights = softmax(logliks / 2 + np.log(level_prior(edfs)))
    place = weights @ places
    within = np.sqrt(np.maximum(weights @ (1 / precisions) - 1, 0))
    between = root @ ((places - place).T * np.sqrt(weights))
    wider = np.hstack([estimate.covariance_root, root * within, between])
    return replace(
        estimate,
        coef=estimate.coef + root @ (place - pulls),
        robust_root=narrowed(wider),
        edf=estimate.freedom + float(weights @ edfs - np.sum(1 - shares)),
    )


def within_shape(estimate: Estimate, constraints: Floats) -> Estimate:
    """The nearest allowed curve, and the spread about it of fixed draws that are moved likewise."""
    root = estimate.covariance_root
    reach = constraints @ root
    if not np.linalg.norm(reach, axis=1).all():
        return estimate
    coef = estimate.coef + root @ shortest_step(reach, -constraints @ estimate.coef)[0]
    room = np.maximum(constraints @ coef, 0)
    count = max(_DRAWS, 2 * root.shape[1])
    # Draws whose own covariance is exact leave a curve that no constraint reaches as it was.
    draws = np.linalg.qr(np.random.default_rng(0).normal(size=(count, root.shape[1])))[0]
    draws = draws * np.sqrt(count)
    draws += [shortest_step(reach, -room - reach @ draw)[0] for draw in draws]
    return replace(estimate, coef=coef, robust_root=root @ narrowed(draws.T) / np.sqrt(count))
