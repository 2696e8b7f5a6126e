"""The default knots of curves that have a few samples each, at times of their own."""

from dataclasses import replace

import numpy as np

from splinewidgets.engine.arrays import Floats, Progress
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.functional.borrowing.learning import learn
from splinewidgets.engine.functional.borrowing.sufficient import SufficientStatistics
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.default.sequence import KnotSequence
from splinewidgets.engine.functional.penalty import Shrinkage
from splinewidgets.engine.subjects import some_rows
from splinewidgets.engine.threads import one_blas_thread

_COUNTS = (0, 1, 2, 3, 4, 6, 8, 11, 15, 20)
_MOST_CURVES, _MOST_SAMPLES = 600, 4000
_FOLDS, _SAMPLES_PER_FUNCTION = 3, 4
#: With less noise than this share of the variance, a sample's leverage would round to 1.
_LEAST_NOISE = 1e-6
#: The search ends after so many counts that are not clearly better.
_PATIENCE = 3


def sparse_sequence(
    curves: Curves, plain: BSplineBasis, fewest: int, progress: Progress | None = None
) -> KnotSequence:
    """The fewest knots, at quantiles of the samples, that predict held-out curves as well as any.

    As well means that the error is within a standard error of the least.
    """
    curves = some_curves(curves)
    counts = sorted({max(count, fewest, plain.min_knots) for count in _COUNTS})
    errors: list[Floats] = []
    excess, best = np.zeros((1, 1)), 0
    # With hardly more samples than functions, the mean could pass through them all.
    most = min(len(curves.grid), curves.n_samples.sum() / _SAMPLES_PER_FUNCTION)
    for count in counts if len(curves) > 1 else ():
        basis = plain.with_knots(quantile_knots(curves, plain, count))
        if errors and (basis.n_basis > most or best + _PATIENCE < len(errors)):
            break
        errors.append(_held_out(curves, basis))
        excess = np.array(errors) - errors[np.argmin(np.sum(errors, axis=1))]
        excess /= np.abs(excess).max() or 1.0  # Squares of squares would overflow.
        best = int(np.argmax(excess.sum(axis=1) <= np.sqrt(len(curves)) * excess.std(axis=1)))
        if progress:
            progress(len(errors), len(counts))
    every = np.arange(counts[0], counts[len(excess) - 1] + 1)
    scores = np.full(len(every), np.nan)
    scores[np.array(counts[: len(excess)]) - counts[0]] = np.sum(errors, axis=1) if errors else 0
    knots = {count: quantile_knots(curves, plain, count) for count in every.tolist()}
    return KnotSequence(knots, counts[best], errors=scores)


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


def held_out_error(curves: Curves, basis: BSplineBasis, penalty: float) -> float:
    """The error that `sparse_sequence` gives its own knots, for any others and a penalty."""
    with one_blas_thread():
        shrinkage = Shrinkage.of(basis, curves.grid, len(curves.grid)) if penalty else None
        smoother = shrinkage.smoother(penalty) if shrinkage else None
        return float(_held_out(some_curves(curves), basis, smoother).sum())


def _held_out(curves: Curves, basis: BSplineBasis, smoother: Floats | None = None) -> Floats:
    """Each curve's squared errors in predicting every sample from its other samples.

    The population is learned from the other folds. `smoother` acts on the predicted coefficients.
    """
    statistics, (owners, positions, values) = (
        SufficientStatistics.of(curves, basis),
        curves.store.samples(),
    )
    design = basis.design(curves.grid[positions]).toarray()
    # The folds are alike, and the same for any basis, any order of the rows and either sign.
    sizes = np.bincount(owners, np.abs(values - values.mean()))
    order = np.lexsort((sizes, curves.n_samples))
    coef, shares = np.empty(statistics.values.shape), np.empty(statistics.factors.shape)
    for fold in range(min(_FOLDS, len(curves))):
        held = order[fold::_FOLDS]
        population = learn(basis, statistics.take(np.setdiff1d(order, held)))
        noise = max(population.noise, _LEAST_NOISE * values.var())
        coef[held], covariances = replace(population, noise=noise).condition(statistics.take(held))
        shares[held] = covariances / noise
    leverages = np.einsum("ij,ijk,ik->i", design, shares[owners], design)
    misses = (values - np.vecdot(design, coef[owners])) / (1 - leverages).clip(_LEAST_NOISE**2)
    if smoother is not None:
        without = coef[owners] - np.vecdot(shares[owners], design[:, None]) * misses[:, None]
        misses = values - np.vecdot(design, without @ smoother)
    return np.bincount(owners, misses**2) / len(values)
