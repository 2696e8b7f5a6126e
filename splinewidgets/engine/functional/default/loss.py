"""The share of the variation between curves that a basis loses, white noise aside."""

from weakref import WeakKeyDictionary

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.functional.borrowing.learning import learn
from splinewidgets.engine.functional.borrowing.sufficient import SufficientStatistics
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.default.pilot import Pilot, pilot_of
from splinewidgets.engine.functional.default.sketch import is_long_and_sparse, sketch_of
from splinewidgets.engine.functional.default.sparse import quantile_knots, some_curves
from splinewidgets.engine.functional.quadrature import bsplines_of, is_large, values_at
from splinewidgets.engine.functional.storage.blocks import spacing_weights

#: The noise is itself an estimate. From n samples, it is off by less than this over √n of itself.
_SDS = 6
_GENEROUS_KNOTS = 6
_ROUNDING = 1e-13

_noises: WeakKeyDictionary[Curves, float] = WeakKeyDictionary()


def lost_share(
    curves: Curves, basis: Basis, coef: Floats, edf: float, amse: float, noise: float, kept: float
) -> float:
    """From the curves' coefficients and AMSE, the `noise` about them, and their variance `kept`."""
    if len(curves) < 2:
        return 0.0
    if is_long_and_sparse(curves) or (is_large(basis) and curves.is_complete):
        left, white = _left_of_sketched(curves, basis, coef, edf, amse)
        n_samples = sketch_of(curves).n_differences + 1
    elif (pilot := pilot_of(curves)) is None:
        left, white, n_samples = noise, _sparse_noise(curves), curves.n_samples.sum()
    else:
        left, white = noise, float(pilot.noise @ pilot.weights)
        n_samples = pilot.n_differences + 1
        if pilot.sampled is not None:
            left, white = _left_on_grid(pilot, pilot.sampled, basis, coef[pilot.rows], edf)
    lost = left - white
    if lost <= _SDS * white / np.sqrt(n_samples) + (1e-14 * np.abs(coef).max()) ** 2:
        return 0.0
    return float(lost / (lost + kept))


def _left_on_grid(
    pilot: Pilot, sampled: Bools, basis: Basis, coef: Floats, edf: float
) -> tuple[float, float]:
    """The variance between the curves' residuals, and how much of it white noise would leave."""
    design, weights = basis.design(pilot.grid), pilot.weights
    misses = pilot.deviations - (design @ (coef - coef.mean(axis=0)).T).T
    counts = np.sum(sampled, axis=0)
    misses -= np.sum(misses * sampled, axis=0) / counts
    variances = np.sum(misses**2 * sampled, axis=0) / np.maximum(counts - 1, 1)
    weighted = design.multiply(weights[:, None]).tocsr()
    inverse = np.linalg.pinv((design.T @ weighted).toarray(), hermitian=True)
    leverages = weighted.multiply(design @ inverse).sum(axis=1)
    leverages *= edf / leverages.sum() * len(coef) / counts
    return float(variances @ weights), float(pilot.noise * (1 - leverages).clip(0) @ weights)


def _left_of_sketched(
    curves: Curves, basis: Basis, coef: Floats, edf: float, amse: float
) -> tuple[float, float]:
    """The same for complete curves, with no dense matrix. Their mean's misfit is no variation."""
    sketch, bsplines = sketch_of(curves), bsplines_of(basis)
    misses = -values_at(basis, coef.mean(axis=0), curves.grid)
    misses[np.searchsorted(curves.grid, sketch.grid)] += sketch.mean
    left = (amse - misses**2 @ spacing_weights(curves.grid)) * len(coef) / (len(coef) - 1)
    # The two errors are differences of the curves' squares, and have their rounding.
    left -= _ROUNDING * (sketch.mean**2 @ sketch.weights)
    sites = bsplines.greville_values if bsplines else even_knots(basis.bounds, basis.n_basis)
    noises = sketch.noise * sketch.weights
    return float(left), noises.sum() - edf * noises[sketch.places(sites)].mean()


def _sparse_noise(curves: Curves) -> float:
    """A few samples show no noise of their own. It is what a generous basis leaves."""
    if curves not in _noises:
        some, plain = some_curves(curves), BSplineBasis(domain=curves.bounds)
        count = max(_GENEROUS_KNOTS, int(np.median(some.n_samples)) // 2)
        basis = plain.with_knots(quantile_knots(some, plain, count))
        _noises[curves] = learn(basis, SufficientStatistics.of(some, basis)).noise
    return _noises[curves]
