"""Fits whose deviance is a sum of squares."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.penalised import reml
from splinewidgets.engine.penalised.coordinates import Coordinates, Penalty
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.solvers.cells import Cells
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import Estimate, gaussian_loglik
from splinewidgets.engine.regression.solvers.least_squares import Squares, solve
from splinewidgets.engine.regression.solvers.mixed import GroupSums, fit_random_effects


@dataclass(frozen=True)
class Compressed:
    """All that least squares needs of the rows, on some margins or any with a subset of knots."""

    cells: Cells
    sums: GroupSums | None = None

    def merged(self, factors: Sequence[BSplineBasis]) -> "Compressed":
        """For a spline that has lost knots, and will not need them again."""
        return Compressed(self.cells.merged(factors), self.sums)


def minimise_squares(
    design: Design, compressed: Compressed, penalty: Penalty, constraints: Floats | None
) -> Estimate:
    """The estimate, without reading the rows."""
    rows, cells = design.rows, compressed.cells
    if not penalty.roots and constraints is None and rows.groups is None:
        found = solve(cells, design.margins)
        rank = design.size - found.null_space.shape[1]
        figures = squares_statistics(rows, found.rss, len(rows) - rank)
        return Estimate(found.coef, found.null_space, root=found.root, **figures)
    squares = Squares(cells, design.margins)
    whole = squares.quadratic(np.zeros(design.size))
    coordinates = Coordinates.of(whole.gram, design.n_splines, penalty, constraints)
    directions = coordinates.directions
    quadratic = whole.along(directions, np.zeros(coordinates.size))
    multipliers = reml.multipliers(coordinates, quadratic, len(rows))
    # A second round from the true residuals restores the digits that the normal equations lose.
    place = coordinates.unconstrained(quadratic, multipliers).place
    quadratic = squares.quadratic(directions @ place).along(directions, place)
    best = coordinates.minimum(quadratic, multipliers)
    coef = coordinates.coef(best)
    rss = squares.quadratic(coef).loss
    if compressed.sums is not None and rss > rows.rounding_rss:
        return fit_random_effects(design, coordinates, quadratic, multipliers, compressed.sums)
    figures = squares_statistics(rows, rss, len(rows) - best.edf)
    if rows.groups is not None:
        figures |= {"n_variances": 2, "group_sd": 0.0}
    smoothness = coordinates.smoothness(best, multipliers)
    root = directions @ best.root
    return Estimate(coef, coordinates.null_space, root=root, **figures, **smoothness)


def squares_statistics(rows: Rows, rss: float, df_resid: float) -> dict[str, Any]:
    """The figures of an `Estimate` that follow from the RSS."""
    df_resid = df_resid if df_resid > 1e-6 else 0
    rss = rss if df_resid and rss > rows.rounding_rss else 0.0
    return {
        "scale": math.sqrt(rss / df_resid) if df_resid else math.nan,
        "rss": rss,
        "deviance": rss,
        "loglik": gaussian_loglik(rss, len(rows), rows.log_weights),
        "n_variances": 1,
        "df": df_resid,
    }
