"""The share of the variation between curves that a basis loses, white noise aside."""

from weakref import WeakKeyDictionary

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.functional.borrowing.learning import learn
from splinewidgets.engine.functional.borrowing.sufficient import SufficientStatistics
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.default.pilot import Pilot, pilot_of
from splinewidgets.engine.functional.default.sparse import quantile_knots, some_curves

#: The noise is itself an estimate. From n samples, it is off by less than this over √n of itself.
_SDS = 6
_GENEROUS_KNOTS = 6

_noises: WeakKeyDictionary[Curves, float] = WeakKeyDictionary()


def lost_share(
    curves: Curves, basis: Basis, coef: Floats, edf: float, noise: float, kept: float
) -> float:
    """From the curves' coefficients, the `noise` about them, and their variance `kept`."""
    if len(curves) < 2:
        return 0.0
    pilot = pilot_of(curves)
    if pilot is not None and pilot.sampled is not None:
        left, white = _left_on_grid(pilot, pilot.sampled, basis, coef[pilot.rows], edf)
    elif pilot is not None:
        left, white = noise, float(pilot.noise @ pilot.weights)
    else:
        left, white = noise, _sparse_noise(curves)
    n_samples = curves.n_samples.sum() if pilot is None else pilot.n_differences + 1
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


def _sparse_noise(curves: Curves) -> float:
    """A few samples show no noise of their own. It is what a generous basis leaves."""
    if curves not in _noises:
        some, plain = some_curves(curves), BSplineBasis(domain=curves.bounds)
        count = max(_GENEROUS_KNOTS, int(np.median(some.n_samples)) // 2)
        basis = plain.with_knots(quantile_knots(some, plain, count))
        _noises[curves] = learn(basis, SufficientStatistics.of(some, basis)).noise
    return _noises[curves]
