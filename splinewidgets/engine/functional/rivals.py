"""The bases that learned knots have to beat."""

import numpy as np

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.bases.fourier import FourierBasis
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.functional.default.choice import default_bounds
from splinewidgets.engine.functional.penalty import Shrinkage
from splinewidgets.engine.functional.projection import Projection, least_amse

#: The penalised rival has so many times the knots, within these limits.
_GENEROUS, _FEWEST_KNOTS, _MOST_KNOTS = 3, 20, 300


def bsplines_of(basis: Basis) -> BSplineBasis | None:
    """The B-splines with the span of `basis`, if it is a spline basis."""
    if isinstance(basis, Splinet):
        return basis.bsplines
    return basis if isinstance(basis, BSplineBasis) else None


def rival_errors(projection: Projection, progress: Progress | None = None) -> dict[str, float]:
    """The AMSE of other ways to spend as many functions as a projection on splines does.

    They are equally spaced knots, a Fourier basis, and many knots held back by a penalty.
    """
    curves, basis = projection.require_curves(), bsplines_of(projection.basis)
    assert basis is not None
    even = basis.with_knots(even_knots(basis.bounds, len(basis.knot_values)))
    # Over the grid's own range, a Fourier series would join the last sample to the first.
    period = default_bounds(curves, True) if basis.bounds == curves.bounds else basis.bounds
    fourier = FourierBasis(
        max(round(projection.edf), 1),
        domain=basis.bounds if basis.periodic else period,
        axis=basis.axis,
    )
    errors = {
        "Equal spacing": least_amse(curves, even, progress, projection.penalty),
        "Fourier": least_amse(curves, fourier, progress),
    }
    if generous := _generous(projection, basis):
        shrinkage = Shrinkage.of(generous, curves.grid, projection.usual_samples)
        errors["Penalised"] = least_amse(
            curves, generous, progress, shrinkage.with_edf(projection.edf)
        )
    return errors


def _generous(projection: Projection, basis: BSplineBasis) -> BSplineBasis | None:
    """Cubics on many knots, if the curves have the samples for more functions than they have."""
    grid = np.unique(basis.wrap(projection.require_curves().grid))
    wanted = np.clip(_GENEROUS * basis.n_basis, _FEWEST_KNOTS, _MOST_KNOTS)
    count = int(min(wanted, 0.8 * min(len(grid), projection.usual_samples) - 4))
    if projection.borrowed.all() or count < 3 or not 2 < projection.edf < count:
        return None
    knots = np.quantile(grid, even_knots((0, 1), count))
    return basis.with_knots(knots).with_degree(3)
