"""The default knots of curves that have a few samples each, at times of their own."""

import numpy as np

from splinewidgets.engine.arrays import Floats, Progress
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.functional.borrowing.evidence import Evidence
from splinewidgets.engine.functional.borrowing.learning import learn
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.default.ladder import Ladder
from splinewidgets.engine.subjects import some_rows

_COUNTS = (0, 1, 2, 3, 4, 6, 8, 11, 15, 20)
_MOST_CURVES, _MOST_SAMPLES = 600, 4000
_FOLDS = 3
#: The search ends after so many counts that are no better.
_PATIENCE = 2


def sparse_ladder(
    curves: Curves, plain: BSplineBasis, fewest: int, progress: Progress | None = None
) -> Ladder:
    """The fewest knots, at quantiles of the samples, that predict held-out curves as well as any.

    As well means that the deviance is within a standard error of the least.
    """
    curves = some_curves(curves)
    counts = sorted({max(count, fewest, plain.min_knots) for count in _COUNTS})
    tried: list[Floats] = []
    deviances: list[Floats] = []
    for count in counts:
        basis = plain.with_knots(quantile_knots(curves, plain, count))
        if len(curves) < 2 or (tried and basis.n_basis > len(curves.grid)):
            break
        tried.append(basis.knot_values)
        deviances.append(_held_out(curves, basis))
        if progress:
            progress(len(tried), len(counts))
        if np.argmin(np.sum(deviances, axis=1)) + _PATIENCE < len(tried):
            break
    if not tried:
        return Ladder({count: basis.knot_values}, count, deviances=np.zeros(1))
    excess = np.array(deviances) - deviances[np.argmin(np.sum(deviances, axis=1))]
    chosen = counts[np.argmax(excess.sum(axis=1) <= np.sqrt(len(curves)) * excess.std(axis=1))]
    return Ladder(dict(zip(counts, tried, strict=False)), chosen, deviances=excess.sum(axis=1))


def some_curves(curves: Curves) -> Curves:
    """Enough of the curves to choose a basis by, each with a sample."""
    most = min(int(_MOST_SAMPLES / curves.n_samples.mean()), _MOST_CURVES)
    rows = np.flatnonzero(curves.n_samples)
    return curves.take(rows[some_rows(len(rows), max(most, 50))])


def quantile_knots(curves: Curves, plain: BSplineBasis, count: int) -> Floats:
    """Knots with equal shares of the samples between them, and never two between two samples."""
    grid, places = np.unique(plain.wrap(curves.grid), return_inverse=True)
    counts = np.bincount(places[curves.store.samples()[1]], minlength=len(grid))
    # A visit that nearly everyone has must not draw several knots to itself.
    shares = np.cumsum(counts := counts.clip(max=counts.sum() / (count + 1) / 2)) - counts / 2
    return np.interp(np.linspace(shares[0], shares[-1], count + 2)[1:-1], shares, grid)


def _held_out(curves: Curves, basis: BSplineBasis) -> Floats:
    """Each curve's deviance under the population of the other folds."""
    evidence = Evidence.of(curves, basis)
    # The folds are alike, and the same for any basis and any order of the rows.
    owners, _, values = curves.store.samples()
    order = np.lexsort((np.bincount(owners, values), curves.n_samples))
    deviances = np.empty(len(curves))
    for fold in range(min(_FOLDS, len(curves))):
        held = order[fold::_FOLDS]
        population = learn(basis, evidence.take(np.setdiff1d(order, held)))
        deviances[held] = population.deviances(evidence.take(held))
    return deviances
