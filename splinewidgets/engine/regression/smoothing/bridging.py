"""Across a wide gap in x, where a cubic would carry the slope at its edges far past any row."""

from dataclasses import replace

import numpy as np

from splinewidgets.engine.regression.smoothing.result import Smoothing

# A gap counts from this share of the range of x, and an overshoot from this share of the curve's.
_WIDE, _OVERSHOOT = 0.25, 0.25


def bridged(found: Smoothing) -> Smoothing:
    """The smooth, straight across gaps in which it overshoots, with a band that holds both ways.

    Only B-splines that touch no row change, so the fitted values stay as they are.
    """
    (margin, *others), x = found.margins, found.model.rows.distinct[0]
    if others or margin.periodic or found.model.formula.levels or found.model.formula.shape:
        return found
    estimate, (starts, stops) = found.estimate, margin.supports().T
    for place in np.flatnonzero(np.diff(x) > _WIDE * np.ptp(x)):
        edges, coef = x[place : place + 2], estimate.coef.copy()
        inner = np.flatnonzero((starts >= edges[0]) & (stops <= edges[1]))
        inner = inner[~margin.design(edges).toarray()[:, inner].any(axis=0)]
        curve = coef[: margin.n_basis]
        seen = margin.design(x[:: len(x) // 5000 + 1]) @ curve
        beyond = np.abs(curve[inner] - curve[inner].clip(seen.min(), seen.max()))
        if not np.any(beyond > _OVERSHOOT * np.ptp(seen)):
            continue
        coef[inner] = np.interp(margin.greville_values[inner], edges, margin.design(edges) @ curve)
        root = np.column_stack([estimate.covariance_root, (estimate.coef - coef) / 2])
        estimate = replace(estimate, coef=coef, robust_root=root)
    return replace(found, estimate=estimate)
