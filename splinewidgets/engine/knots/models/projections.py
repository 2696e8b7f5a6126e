"""A projection of curves as the search sees it: a few columns in place of many curves."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.functional.projection import Projection, project
from splinewidgets.engine.functional.storage.blocks import Block
from splinewidgets.engine.knots.optimize.problem import Problem
from splinewidgets.engine.knots.optimize.sites import Plan, bin_starts, spacing_for, to_unit


class ProjectionTarget:
    """A projection, its AMSE, and a least-squares problem that mimics that."""

    def __init__(self, model: Projection) -> None:
        if not isinstance(model.basis, BSplineBasis | Splinet):
            raise TypeError(
                f"A {type(model.basis).__name__} has no knots; project on a Splinet or BSplineBasis"
            )
        self.model, self._basis, self._curves = model, model.basis, model.require_curves()
        self._bsplines = self._basis.bsplines if isinstance(self._basis, Splinet) else self._basis
        self.margins, self.error = (self._bsplines,), model.amse
        samples = int(self._curves.n_samples.sum())
        self.is_quadratic = samples == len(self._curves) * len(self._curves.grid)
        self.refit_cost = samples / 2e4 + (0 if self.is_quadratic else len(self._curves) / 2)

    def with_knots(self, place: int, knots: Floats) -> "ProjectionTarget | None":
        """The projection on other knots, or None if some curve's samples cannot support it."""
        try:
            projection = project(self._curves, self._basis.with_knots(knots))
        except ValueError:
            return None
        # A new note warns that a curve may swing widely between its samples.
        return (
            ProjectionTarget(projection) if len(projection.notes) <= len(self.model.notes) else None
        )

    def problem(self, plan: Plan) -> Problem:
        """Least squares with the slope of the AMSE, and its value too if no cell is missing."""
        margin, blocks = self._bsplines, self._curves.blocks()
        grid = margin.wrap(self._curves.grid)
        distinct = np.unique(grid)
        # Finding the principal columns costs the cube of the sites, so polishing gets no more.
        wanted = replace(plan, fine=False).n_sites(margin, 1)
        starts = bin_starts(distinct, margin.knot_values, wanted)
        sites, n = np.searchsorted(distinct[starts], grid, side="right") - 1, len(starts)
        weights, counts = blocks.total(partial(_coverage, len(grid))) / len(self._curves)
        seen = np.maximum(weights, 1e-12 * weights.max())
        weight = np.bincount(sites, seen).astype(float)
        offsets = np.bincount(sites, seen * (grid - distinct[starts][sites])) / weight
        centres = distinct[starts] + offsets

        coef = self.model.coef
        if isinstance(self._basis, Splinet):
            coef = coef @ self._basis.transform.T
        summarise = _Summariser(margin, coef, grid, sites, centres, weight)
        if len(self._curves) <= n:
            vectors, sizes, _ = np.linalg.svd(np.hstack(blocks.collect(summarise)), False)
        else:
            squares, vectors = np.linalg.eigh(blocks.total(summarise.gram))
            vectors, sizes = vectors[:, ::-1], np.sqrt(np.maximum(squares[::-1], 0))
        r = _columns_needed(sizes**2, margin.n_basis, plan.fine)
        columns = vectors[:, :r] * sizes[:r] / np.sqrt(weight)[:, None]
        samples = np.bincount(sites, counts).astype(float)
        return Problem(
            spacing_for(margin, plan, to_unit(margin, centres), samples),
            margin.degree,
            margin.boundary,
            weight=weight[:, None, None],
            reference=columns[:, None, :],
            residual=np.zeros((n, 1, r)),
            covariates=np.zeros((n, 1, 0)),
            covariate_gram=np.zeros((0, 0)),
            covariate_residual=np.zeros((0, r)),
        )


def _coverage(n_points: int, block: Block) -> Floats:
    """The total weight and the number of samples at each grid position."""
    totals = np.zeros((2, n_points))
    for panel in block.panels():
        totals[0, panel.positions] += len(panel.rows) * panel.weights
        totals[1, panel.positions] += len(panel.rows)
    return totals


@dataclass(frozen=True)
class _Summariser:
    """Each curve at the sites: its present approximation, plus its residuals there."""

    margin: BSplineBasis
    coef: Floats
    grid: Floats
    sites: Ints
    centres: Floats
    weight: Floats

    def __call__(self, block: Block) -> Floats:
        """The (sites, curves) values, times the root of the sites' weights."""
        on_grid, on_sites = self.margin.design(self.grid), self.margin.design(self.centres)
        parts = []
        for panel in block.panels():
            coef, values = self.coef[panel.rows].T, panel.deviations.T
            if self.margin.has_constants:
                coef = coef - panel.levels
            else:
                values = values + panel.levels
            sites = self.sites[panel.positions]
            shares = (panel.weights / self.weight[sites], sites, np.arange(len(sites) + 1))
            averaging = sparse.csc_array(shares, shape=(len(self.centres), len(sites)))
            parts.append(on_sites @ coef + averaging @ (values - on_grid[panel.positions] @ coef))
        return np.hstack(parts) * np.sqrt(self.weight)[:, None]

    def gram(self, block: Block) -> Floats:
        values = self(block)
        return values @ values.T


def _columns_needed(squares: Floats, n_basis: int, fine: bool) -> int:
    """How many principal columns decide the knots.

    No basis leaves less than the squares beyond its size, and none gains more from the dropped
    columns than its size times the largest of them.
    """
    least_error = max(squares[n_basis:].sum(), 1e-20 * squares[0])
    matter = int(np.sum(n_basis * squares > (1e-5 if fine else 1e-2) * least_error))
    return max(min(matter, (8 if fine else 2) * n_basis), 1)
