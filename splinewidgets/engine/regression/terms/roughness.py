"""∫ f″² as a sum of squares of the coefficients."""

from functools import lru_cache

import numpy as np

from splinewidgets.engine.arrays import Floats, frozen
from splinewidgets.engine.bases.bspline import BSplineBasis

_ROUNDING = 1e-10


@lru_cache(maxsize=16)
def roughness_root(margin: BSplineBasis) -> Floats:
    """A matrix E with orthogonal rows and ‖E @ coef‖² = ∫ f″².

    Below degree 2 there is no f″, and second differences of the control points stand in for it.
    """
    rows = _at_nodes(margin, 2) if margin.degree > 1 else _bends(margin)
    lengths = np.linalg.norm(rows, axis=1)
    real = lengths * np.ptp(margin.bounds) ** 1.5 > _ROUNDING
    if not real.any():
        return np.empty((0, margin.n_basis))
    # Crowded knots make some rows far longer than others, so the rank is read from directions.
    _, spreads, directions = np.linalg.svd(rows[real] / lengths[real, None], full_matrices=False)
    bent = directions[spreads > _ROUNDING * spreads[0]]
    _, sizes, turn = np.linalg.svd(rows @ bent.T, full_matrices=False)
    return frozen(np.maximum(sizes, 1e-15 * sizes[0])[:, None] * (turn @ bent))


def mass_root(margin: BSplineBasis) -> Floats:
    """A matrix M with ‖M @ coef‖² = ∫ f²."""
    return np.asarray(np.linalg.qr(_at_nodes(margin, 0), mode="r"))


def _at_nodes(margin: BSplineBasis, derivative: int) -> Floats:
    return margin.quadrature(derivative)(margin.ties.unfold(np.eye(margin.n_basis))).T


def _bends(margin: BSplineBasis) -> Floats:
    order = np.argsort(margin.greville_values, kind="stable")
    sites, points = margin.greville_values[order], np.eye(margin.n_basis)[order]
    if margin.periodic:
        period = np.ptp(margin.bounds)
        sites = np.concatenate([sites[-1:] - period, sites, sites[:1] + period])
        points = np.pad(points, ((1, 1), (0, 0)), mode="wrap")
    steps = np.diff(sites)[:, None]
    slopes = np.diff(points, axis=0) / np.where(steps > 0, steps, np.nan)
    bends = np.diff(slopes, axis=0) / np.sqrt((steps[1:] + steps[:-1]) / 2)
    return bends[~np.isnan(bends).any(axis=1)]  # A jump at a double knot is left free.
