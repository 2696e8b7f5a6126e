"""Curves made whole on one grid: their samples stay, and the rest is borrowed from the others."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.functional.borrowing.population import Population
from splinewidgets.engine.functional.borrowing.sufficient import SufficientStatistics
from splinewidgets.engine.functional.coverage import check_sampled
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.projection import project
from splinewidgets.engine.inputs.limits import MAX_CALIBRATED_CELLS, within_limit

_FEWEST_KNOTS, _MOST_KNOTS = 4, 56
_POINTS_PER_FUNCTION = 4
#: So many complete curves give a mean at each point that is better than a spline's.
_ENOUGH_COMPLETE = 10
#: A sample within this share of the least spacing lies on a point of the grid.
_ON_GRID = 1e-3


class Filled(NamedTuple):
    """The (curves, points) values, and how uncertain those are that are no samples."""

    values: Floats
    #: The incomplete curves, where each was filled in, and the covariance of its coefficients.
    rows: Ints
    gaps: Bools
    covariances: Floats


@dataclass(frozen=True, eq=False)
class Filler:
    """What some curves have in common, by which they and new ones are made whole."""

    grid: Floats
    #: Whether the curves share `grid`. If not, it is ours, and all values on it are predictions.
    shared: bool
    #: The population is that of the curves less these values on `grid`, on this basis.
    centre: Floats
    basis: BSplineBasis
    population: Population

    @classmethod
    def of(cls, curves: Curves) -> "Filler":
        """The basis is finer than the default one, which may lose what a calibration needs."""
        usual, size = int(np.median(curves.n_samples)), len(curves.grid)
        count = max(min(max(usual // 2, _FEWEST_KNOTS), _MOST_KNOTS, size - 4), 0)
        basis = BSplineBasis(
            np.interp(even_knots((0, size - 1), count), np.arange(size), curves.grid),
            degree=min(3, size - 1),
            domain=curves.bounds,
            axis=curves.axis,
        )
        shared = 2 * usual >= size
        own = np.linspace(*curves.bounds, _POINTS_PER_FUNCTION * basis.n_basis)
        grid = curves.grid if shared else own
        _check_size(curves, grid)
        complete = curves.n_samples == size
        centre = np.zeros(len(grid))
        if shared and complete.sum() >= _ENOUGH_COMPLETE:
            centre = curves.take(complete).store.dense().mean(axis=0)
        rest = _less(curves, grid, centre)
        return cls(grid, shared, centre, basis, project(rest, basis)._population)

    def fill(self, curves: Curves) -> Filled:
        _check_size(curves, self.grid)
        check_sampled(curves.roster, curves.n_samples)
        values = np.full((len(curves), len(self.grid)), np.nan)
        if self.shared:
            owners, positions, samples = curves.store.samples()
            nearest = np.searchsorted((self.grid[1:] + self.grid[:-1]) / 2, curves.grid)
            on = np.abs(self.grid[nearest] - curves.grid) <= _ON_GRID * np.diff(self.grid).min()
            kept = on[positions]
            values[owners[kept], nearest[positions[kept]]] = samples[kept]
        rows = np.flatnonzero(np.isnan(values).any(axis=1))
        gaps, size = np.isnan(values[rows]), self.basis.n_basis
        if not len(rows):
            return Filled(values, rows, gaps, np.empty((0, size, size)))
        within_limit(len(rows), MAX_CALIBRATED_CELLS // size**2, "incomplete curves", "take fewer")
        self.basis.check_inside(curves.grid, "cut the curves to the stretch that was calibrated")
        rest = _less(curves.take(rows), self.grid, self.centre)
        coef, covariances = self.population.condition(SufficientStatistics.of(rest, self.basis))
        predicted = self.centre + coef @ self.basis.design(self.grid).T
        values[rows] = np.where(gaps, predicted, values[rows])
        return Filled(values, rows, gaps, covariances)

    def filling_variance(self, filled: Filled, weights: Floats) -> Floats:
        """The variance that filling leaves in each curve's `values @ weights`."""
        missed = filled.gaps * weights
        loads = missed @ self.basis.design(self.grid)
        variances = np.zeros(len(filled.values))
        variances[filled.rows] = np.einsum("ij,ijk,ik->i", loads, filled.covariances, loads)
        variances[filled.rows] += self.shared * self.population.noise * np.sum(missed**2, axis=1)
        return variances


def with_filling(variances: Floats, excess: Floats) -> Floats:
    """The variances of predictions for curves with more, or less, filled in than is usual."""
    return np.maximum(variances + excess, variances / 4)


def _check_size(curves: Curves, grid: Floats) -> None:
    advice = "take fewer curves, or every second point"
    within_limit(len(curves) * len(grid), MAX_CALIBRATED_CELLS, "values", advice)


def _less(curves: Curves, grid: Floats, centre: Floats) -> Curves:
    shift = make_interp_spline(grid, centre, min(3, len(grid) - 1))(curves.grid)
    return curves._with(store=replace(curves.store, shift=curves.store.shift + shift))
