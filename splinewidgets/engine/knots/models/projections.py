"""A projection of curves as the search sees it: a few columns in place of many curves."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints, Progress
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.functional.projection import Projection, project
from splinewidgets.engine.functional.storage.blocks import Block
from splinewidgets.engine.knots.greedy.holdout import read_groups
from splinewidgets.engine.knots.greedy.selection import select_knots
from splinewidgets.engine.knots.models.base import Knots, Knotted, as_knots
from splinewidgets.engine.knots.optimize.problem import Problem
from splinewidgets.engine.knots.optimize.sites import Plan, bin_starts, spacing_for, to_unit
from splinewidgets.engine.knots.resampling import draw_units


class KnottedProjection(Knotted[Projection]):
    """A projection, whose loss is its AMSE."""

    loss_name, unit = "AMSE", "curves"

    def __init__(self, model: Projection) -> None:
        if not isinstance(model.basis, BSplineBasis | Splinet):
            raise TypeError(
                f"A {type(model.basis).__name__} has no knots; project on a Splinet or BSplineBasis"
            )
        self.model, self._basis, self._curves = model, model.basis, model.require_curves()
        self._bsplines = self._basis.bsplines if isinstance(self._basis, Splinet) else self._basis
        self.margins, self.loss = (self._bsplines,), model.amse
        self.samples = (self._curves.grid,)
        samples = int(self._curves.n_samples.sum())
        self.is_quadratic = (
            samples == len(self._curves) * len(self._curves.grid) and not model.penalty
        )
        self.refit_cost = samples / 2e4 + (0 if self.is_quadratic else len(self._curves) / 2)

    def refit(self, knots: Knots) -> Self:
        return type(self)(
            project(self._curves, self._basis.with_knots(knots[0]), self.model.penalty)
        )

    def resampled(self, generator: np.random.Generator) -> Self:
        if not (codes := read_groups(self._curves, None)).any():
            raise ValueError("One curve cannot be resampled; use sw.fit(t, values) for its points")
        return type(self)(
            project(
                self._curves.take(draw_units(codes, generator)[0]), self._basis, self.model.penalty
            )
        )

    def greedy(self, progress: Progress | None = None) -> Knots:
        # A polynomial piece needs more samples than the constants that the method places knots for,
        # but on a short grid that leaves no room for them all.
        best: Knots = ((),)
        for least in range(max(self._basis.degree, 2), 0, -1):
            path = select_knots(
                self._curves,
                max_knots=self.counts[0],
                min_samples=least,
                validation=None,
                progress=progress,
            )
            knots = path.knot_values(len(path) - 1)
            if len(knots) > len(best[0]) and (not best[0] or self.moved(0, knots)):
                best = as_knots([knots])
            if len(best[0]) == self.counts[0]:
                break
        return best

    def other_starts(self) -> list[Knots]:
        # Curves that borrow are mostly their present fit, which holds the knots where they are.
        return [self.even(), self.greedy()] if self.model.borrowed.mean() > 0.5 else []

    def traits(self) -> dict[str, str]:
        return super().traits() | {"Penalty": f"{self.model.penalty:.3g}"}

    def scores(self) -> dict[str, float]:
        return {"AMSE": self.loss, "Worst curve": float(self.model.errors.max())}

    def _is_as_sound(self, other: Self) -> bool:
        # If even complete curves borrow, the grid hardly sees some function.
        return bool(not other.model.borrowed.all() or self.model.borrowed.all())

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
