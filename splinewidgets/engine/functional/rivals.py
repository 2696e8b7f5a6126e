"""The bases that learned knots have to beat."""

import numpy as np

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.bases.fourier import FourierBasis
from splinewidgets.engine.functional.default.choice import default_bounds
from splinewidgets.engine.functional.penalty import Shrinkage
from splinewidgets.engine.functional.projection import Projection, least_amse
from splinewidgets.engine.functional.quadrature import bsplines_of, is_large
from splinewidgets.engine.inputs.limits import MAX_FILLED_CELLS

#: The penalised rival has so many times the knots, within these limits.
_GENEROUS, _FEWEST_KNOTS, _MOST_KNOTS = 3, 20, 300


def rival_errors(projection: Projection, progress: Progress | None = None) -> dict[str, float]:
    """The AMSE of other ways to spend as many functions as a projection on splines does.

    They are equally spaced knots, a Fourier basis, and many knots held back by a penalty. The
    last two need dense matrices, so a large basis meets only the first.
    """
    curves, basis = projection.require_curves(), bsplines_of(projection.basis)
    assert basis is not None
    even = basis.with_knots(even_knots(basis.bounds, len(basis.knot_values)))
    errors = {"Equal spacing": least_amse(curves, even, progress, projection.penalty)}
    if is_large(basis):
        return errors
    # Over the grid's own range, a Fourier series would join the last sample to the first.
    period = default_bounds(curves, True) if basis.bounds == curves.bounds else basis.bounds
    fourier = FourierBasis(
        max(round(projection.edf), 1),
        domain=basis.bounds if basis.periodic else period,
        axis=basis.axis,
    )
    if len(curves.grid) * fourier.n_basis <= MAX_FILLED_CELLS:
        errors["Fourier"] = least_amse(curves, fourier, progress)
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
