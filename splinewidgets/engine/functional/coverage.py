"""What no curve's samples say about a basis, and how to tell the user."""

import numpy as np

from splinewidgets.engine.arrays import Ints
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.functional.banded import BandedProjector
from splinewidgets.engine.functional.curve_index import CurveIndex
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.least_squares import Projector
from splinewidgets.engine.functional.quadrature import probes, values_at


class UndeterminedError(ValueError):
    """The curves together have too few samples, overall or in one stretch, for the basis."""


def check_determined(curves: Curves, basis: Basis, projector: Projector | BandedProjector) -> None:
    """Refuse a grid that leaves a coefficient free."""
    if projector.visibility:
        return
    advice = "use fewer knots, a lower degree or a penalty"
    if basis.n_basis > len(curves.grid):
        raise UndeterminedError(
            f"The basis has {basis.n_basis:,} functions, but the curves have only "
            f"{len(curves.grid):,} points; {advice}"
        )
    points, _ = probes(basis)
    peak = points[np.abs(values_at(basis, projector.least_seen, points)).argmax()]
    sampled, axis = np.append(basis.bounds, basis.wrap(curves.grid)), curves.axis
    low, high = sampled[sampled <= peak].max(), sampled[sampled >= peak].min()
    raise UndeterminedError(
        f"The curves have too few samples around {axis.name} = {axis.format(low)} to "
        f"{axis.format(high)} for the functions there; {advice}"
    )


def check_sampled(roster: CurveIndex, n_samples: Ints) -> None:
    """Refuse curves of which nothing is known, since they would pass for average ones."""
    if not len(rows := np.flatnonzero(n_samples == 0)):
        return
    others = ", ".join(map(roster.name, rows[1:6]))
    also = f" ({len(rows) - 1:,} more: {others}{' …' * (len(rows) > 6)})" if others else ""
    raise ValueError(
        f"Curve {roster.name(rows[0])} has no samples{also}; "
        "leave such curves out with curves.take(curves.n_samples > 0)"
    )


def domain_notes(curves: Curves, basis: Basis) -> tuple[str, ...]:
    """A warning if the domain goes on for more than one step beyond the grid."""
    grid, (low, high) = curves.grid, basis.bounds
    beyond = low < 2 * grid[0] - grid[1] or high > 2 * grid[-1] - grid[-2]
    if basis.periodic or not beyond:
        return ()
    return (
        f"The basis's domain {basis.domain_text} reaches beyond the samples. The curves are "
        "extrapolated there, and integrals and FPCA include that part.",
    )
