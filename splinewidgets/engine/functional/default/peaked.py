"""The default knots of curves that need thousands, such as spectra with many narrow peaks.

Intervals are halved where a sketch of the curves is missed by more than noise. Then the knots that
are missed least are dropped, many at a time. Every matrix is banded.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.ndimage import minimum_filter1d

from splinewidgets.engine.arrays import Floats, Ints, Progress
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.functional.banded import Equations, solver
from splinewidgets.engine.functional.default.dense import knot_sites
from splinewidgets.engine.functional.default.sequence import KnotSequence
from splinewidgets.engine.functional.default.sketch import Sketch
from splinewidgets.engine.functional.default.tolerance import luck, tolerances
from splinewidgets.engine.functional.least_squares import BARELY_SEEN
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, MAX_KNOTS
from splinewidgets.engine.subjects import spread_rows

_FIRST_SITES_PER_KNOT = 16
#: The share of what is tolerated that the fine basis may use up.
_FINE = 0.25
#: A misfit must pass the noise by so many standard errors, and by this share for its own error.
_SDS, _NOISE_ERROR = 4, 0.05
#: A round drops knots from among this share of them, the cheapest.
_CHEAPEST = 0.1
#: The inverse of a Gram matrix is negligible beyond so many functions per order.
_REACH = 4


def peaked_sequence(
    sketch: Sketch, plain: BSplineBasis, fewest: int, progress: Progress | None = None
) -> KnotSequence:
    """The fewest knots, though at least `fewest`, that keep the curves and their mean."""
    study, steps, losses = _Study(sketch, plain), {}, []
    for knots, lost in study.thinned(max(fewest, 1), progress):
        steps[len(knots)] = knots
        losses.append(lost)
    counts, shares = np.array(list(steps))[::-1], np.array(losses)[::-1]
    # If the finest basis cannot keep to the tolerance, the thinning may lose as much again.
    allowed = np.where(shares[-1] < 1, 1, shares[-1] + 1)
    place = int(np.argmax((shares <= allowed).all(axis=1)))
    # Knots that crowd beside a gap in the grid let a spline swing in it.
    while place and study.visibility(steps[counts[place]]) < 3 * BARELY_SEEN:
        place -= 1
    shown = counts <= 3 * counts[place] // 2
    of_curves, of_mean = (shares[shown] * study.scales**2 / study.totals).T
    knots_by_count = {count: steps[count] for count in counts[shown].tolist()}
    return KnotSequence(knots_by_count, int(counts[place]), lost=(of_curves, of_mean))


class _Study:
    """The mixtures and the mean as columns, each in units of what it may lose."""

    def __init__(self, sketch: Sketch, plain: BSplineBasis) -> None:
        self._sketch, self._plain, weights = sketch, plain, sketch.weights
        level = float(sketch.mean @ weights) if plain.has_constants else 0.0
        mean, count = sketch.mean - level, sketch.mixtures.shape[1]
        variation = max((np.mean(sketch.mixtures**2, axis=1) - sketch.noise) @ weights, 0.0)
        self.totals, allowed = tolerances(variation, float(mean**2 @ weights), level, sketch.count)
        noises = np.outer(sketch.noise, [sketch.count > 1, 1 / sketch.count])
        # Nothing is gained by asking for less than the noise in one function.
        self.scales = np.sqrt(np.maximum(np.minimum(allowed, self.totals), weights**2 @ noises))
        self._columns = np.column_stack([sketch.mixtures / self.scales[0], mean / self.scales[1]])
        self._noises, self._counts = noises / self.scales**2, np.array([count, 1])
        #: Takes squares by column to their means for the curves and for the mean.
        self._pooling = np.eye(2).repeat(self._counts, axis=0) / self._counts

    def visibility(self, knots: Floats) -> float:
        return self._equations(self._plain.with_knots(knots)).least_seen()[0]

    def thinned(self, fewest: int, progress: Progress | None) -> Iterator[tuple[Floats, Floats]]:
        """Ever fewer knots, and what they lose of the curves and of the mean, noise aside."""
        basis, equations, lost = self._refined(fewest, progress)
        gram, products = equations.gram, equations.weighted.T @ self._columns
        first, kept = len(basis.knot_values), None
        while True:
            solve = solver(gram)
            coef, knots = solve(products), basis.knot_values
            fitted = np.vecdot(coef.T, products.T) @ self._pooling
            before, kept = kept, fitted - self._fitted_noise(basis)
            lost = lost if before is None else lost + (before - kept).clip(0)
            yield knots, lost
            if len(knots) <= fewest:
                return
            if progress:
                progress(2 * first - len(knots), 2 * first)
            costs = self._costs(basis, gram, solve, coef)
            dropped = _cheapest(costs, max(basis.degree, 1))[: len(knots) - fewest]
            coarser = basis.with_knots(np.delete(knots, dropped))
            refinement = coarser.refinement(basis)
            basis, gram = coarser, refinement.T @ gram @ refinement
            products = refinement.T @ products

    def _refined(
        self, fewest: int, progress: Progress | None
    ) -> tuple[BSplineBasis, Equations, Floats]:
        """The fine basis, its equations, and what it clearly misses."""
        sites = knot_sites(self._plain, self._sketch.grid)
        most = min(MAX_KNOTS, MAX_DENSE_CELLS // self._sketch.count - self._plain.n_basis)
        count = min(max(len(sites) // _FIRST_SITES_PER_KNOT, fewest), most // 2)
        chosen = spread_rows(len(sites), count)
        places = np.searchsorted(sites, self._plain.wrap(self._sketch.grid))
        while True:
            if progress:
                progress(len(chosen), 2 * len(sites))
            basis = self._plain.with_knots(sites[chosen])
            equations = self._equations(basis)
            missed = self._missed(equations, np.searchsorted(chosen, places), len(chosen) + 1)
            ends = np.concatenate([[-1], chosen, [len(sites)]])
            wanting = missed.sum(axis=1) * (np.diff(ends) > 1)
            worst = np.argsort(-wanting)[: most - len(chosen)]
            worst = worst[wanting[worst] > _FINE / len(wanting)]
            if wanting.sum() < _FINE or not len(worst):
                return basis, equations, missed.sum(axis=0)
            chosen = np.union1d(chosen, (ends[worst] + ends[worst + 1]) // 2)

    def _missed(self, equations: Equations, intervals: Ints, count: int) -> Floats:
        """In each interval, the misfit that noise cannot explain: at single points, or in all."""
        weights, size = self._sketch.weights[:, None], len(intervals)
        misses = equations.design @ solver(equations.gram)(equations.weighted.T @ self._columns)
        misses -= self._columns
        squares = weights * (np.square(misses, out=misses) @ self._pooling)
        noises = weights * self._noises
        sums = sparse.csc_array((np.ones(size), intervals, np.arange(size + 1)), (count, size))
        narrow = sums @ (squares - noises * [luck(size, each) for each in self._counts]).clip(0)
        chance = _SDS * np.sqrt(2 * (sums @ noises**2) / self._counts)
        return np.maximum(narrow, sums @ (squares - (1 + _NOISE_ERROR) * noises) - chance)

    def _costs(self, basis: BSplineBasis, gram: Any, solve: Any, coef: Floats) -> Floats:
        """What dropping each knot alone would lose: the square of its jump, over its variance.

        Knots that are far apart do not interact, so one solve gives the variances of many.
        """
        jumps = basis.sparse_jumps()
        lengths = np.sqrt(jumps**2 @ (1 / gram.diagonal()))
        jumps = sparse.diags_array(1 / (lengths + np.finfo(float).tiny)) @ jumps
        period, knots = _REACH * (basis.degree + 1), np.arange(len(lengths))
        probes = solve(jumps.T @ np.eye(period)[knots % period])
        variances = np.abs((jumps @ probes)[knots, knots % period])
        return np.square(jumps @ coef) @ self._pooling.sum(axis=1) / (variances + 1e-300)

    def _fitted_noise(self, basis: BSplineBasis) -> Floats:
        """Each function takes up the noise of one sample where it lies."""
        places = self._sketch.places(basis.greville_values)
        return self._sketch.weights[places] @ self._noises[places]

    def _equations(self, basis: BSplineBasis) -> Equations:
        return Equations(basis, self._sketch.grid, self._sketch.weights)


def _cheapest(costs: Floats, apart: int) -> Ints:
    """Cheap knots that are each the cheapest within `apart` places, the cheapest first."""
    order = np.argsort(costs, kind="stable")
    ranks = np.argsort(order)
    order = order[: int(_CHEAPEST * len(order)) + 1]
    return order[(ranks == minimum_filter1d(ranks, 2 * apart + 1))[order]]
