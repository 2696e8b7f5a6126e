"""Curves as coefficients on a basis."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, Progress, frozen
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.functional import coverage
from splinewidgets.engine.functional.curves import Curves, as_curves
from splinewidgets.engine.functional.least_squares import solve
from splinewidgets.engine.functional.roster import Roster
from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.limits import (
    MAX_DENSE_CELLS,
    MAX_PROJECTED_FUNCTIONS,
    within_limit,
)
from splinewidgets.engine.summary import Summarised, counted


@dataclass(frozen=True, repr=False, eq=False)
class Projection(Summarised):
    """The best approximation of each curve on a basis. Made by `project`."""

    basis: Basis
    #: A row of coefficients per curve.
    coef: Floats
    #: Each curve's weighted squared error.
    errors: Floats
    #: The curves' axis, their grid as numbers in the user's order, and their ids and labels.
    axis: Axis
    t_values: Floats
    roster: Roster
    name: str = "value"
    notes: tuple[str, ...] = ()
    #: The data, which a projection loaded from a file does not have.
    curves: Curves | None = None
    #: The rows whose approximation goes far beyond the data where they have no samples.
    runaways: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        for array in (self.coef, self.errors, self.t_values):
            frozen(array)

    def facts(self) -> Mapping[str, str]:
        facts = {
            "curves": f"{len(self.coef):,}",
            "basis": f"{type(self.basis).__name__} of {counted(self.basis.n_basis, 'function')}",
            "AMSE": f"{self.amse:.4g}",
        }
        return facts | ({"notes": " ".join(self.notes)} if self.notes else {})

    @property
    def knots(self) -> Any:
        """The basis's interior knots. A Fourier basis has none."""
        return self.axis.to_user(getattr(self.basis, "knot_values", ()))

    @property
    def amse(self) -> float:
        """The weighted squared error, averaged over the curves."""
        return float(self.errors.mean())

    @property
    def t(self) -> Any:
        """The curves' grid, in the user's units and order."""
        return self.axis.to_user(self.t_values)

    @cached_property
    def fitted(self) -> Floats:
        """The (curves, points) approximations at `t`."""
        return frozen(evaluate(self.basis, self.coef, self.t_values))

    @property
    def residuals(self) -> Floats:
        """The samples less `fitted`, with NaN where there is no sample."""
        return self.require_curves().values - self.fitted

    def require_curves(self) -> Curves:
        """`curves`, or an error that says why there are none."""
        if self.curves is None:
            raise ValueError("A loaded projection has no curves; project them again on its basis")
        return self.curves

    def check_tame(self) -> None:
        """Refuse `runaways`, which would rule any integral over the domain."""
        if self.runaways:
            fault = "is approximated far beyond the data where it has no samples"
            raise coverage.UndeterminedError(
                coverage.refusal(self.roster, np.array(self.runaways), fault)
            )

    def __call__(self, t: Any, derivative: int = 0) -> Floats:
        """The (curves, points) approximations, or their derivatives, at any points."""
        design = self.basis(t, derivative)
        within_limit(len(self.coef) * len(design), MAX_DENSE_CELLS, "values", "use fewer points")
        return self.coef @ design.T

    def spline(self, row: int) -> Spline:
        """The approximation of the curve in one row, as a function."""
        return Spline(self.basis, self.coef[whole_number(row, "row", most=len(self.coef) - 1)])

    def to_frame(self) -> pd.DataFrame:
        """A row per curve, indexed by id: its labels, then coefficients c1, c2 …"""
        return self.roster.frame(self.coef, coefficient_names(self.basis))

    def summary(self) -> pd.DataFrame:
        """A row per curve, indexed by id: its labels and its weighted squared error."""
        return self.roster.frame(self.errors[:, None], ["mse"])


def project(curves: Curves, basis: Basis, *, progress: Progress | None = None) -> Projection:
    """Approximate each curve on `basis` by weighted least squares on its own samples.

    A sample counts in proportion to its local spacing. A curve whose samples do not determine its
    coefficients is refused by name.

    >>> from splinewidgets import BSplineBasis
    >>> curves = Curves([0, 1, 2], [[2, 4, 6], [4, None, 8]])
    >>> project(curves, BSplineBasis(degree=1, domain=curves.domain)).fitted.round(9)
    array([[2., 4., 6.],
           [4., 6., 8.]])
    """
    _check_match(as_curves(curves), basis)
    if basis.n_basis > len(curves.grid):
        raise coverage.UndeterminedError(
            f"The basis has {basis.n_basis:,} functions, but the curves have only "
            f"{len(curves.grid):,} points; use fewer knots or a lower degree"
        )
    solution = solve(curves, basis, progress)
    coverage.check_determined(curves, basis, solution.visibility)
    runaways = coverage.runaways(curves, basis, solution)
    return Projection(
        basis,
        solution.coef,
        solution.errors,
        curves.axis,
        curves.t_values,
        curves.roster,
        curves.name,
        notes=curves.notes + coverage.notes(curves, basis, solution.visibility, runaways),
        curves=curves,
        runaways=tuple(runaways.tolist()),
    )


def least_amse(curves: Curves, basis: Basis, progress: Progress | None = None) -> float:
    """The AMSE on a basis, which is defined even where the coefficients are not."""
    _check_match(curves, basis)
    return float(solve(curves, basis, progress).errors.mean())


def coefficient_names(basis: Basis) -> list[str]:
    """c1, c2 …"""
    return [f"c{i + 1}" for i in range(basis.n_basis)]


def evaluate(basis: Basis, coef: Floats, numbers: Floats) -> Floats:
    """Values at unchecked numbers, for one row of coefficients or several."""
    cells = coef.size // basis.n_basis * len(numbers)
    within_limit(cells, MAX_DENSE_CELLS, "values", "work with the coefficients instead")
    return np.ascontiguousarray((basis.design(numbers) @ coef.T).T)


def _check_match(curves: Curves, basis: Basis) -> None:
    if not isinstance(basis, Basis):
        raise TypeError(
            "basis must be a BSplineBasis, Splinet or FourierBasis, not "
            f"{type(basis).__name__}; for knots, try Splinet(knots, domain=curves.domain)"
        )
    if (basis.axis.kind, not basis.axis.timezone) != (curves.axis.kind, not curves.axis.timezone):
        raise TypeError(
            f"The basis's domain {basis.domain_text} is not of the same kind as "
            f"{curves.axis.name}; build it with domain=curves.domain"
        )
    within_limit(basis.n_basis, MAX_PROJECTED_FUNCTIONS, "functions", "use fewer knots")
    cells = len(curves) * basis.n_basis
    within_limit(cells, MAX_DENSE_CELLS, "coefficients", "use fewer knots or fewer curves")
    basis.check_inside(curves.grid, "build the basis with domain=curves.domain")
