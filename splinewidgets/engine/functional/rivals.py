"""The bases that learned knots have to beat."""

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.bases.fourier import FourierBasis
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.projection import least_amse


def bsplines_of(basis: Basis) -> BSplineBasis | None:
    """The B-splines with the span of `basis`, if it is a spline basis."""
    if isinstance(basis, Splinet):
        return basis.bsplines
    return basis if isinstance(basis, BSplineBasis) else None


def rival_errors(
    curves: Curves, basis: BSplineBasis, progress: Progress | None = None
) -> dict[str, float]:
    """The AMSE of equally spaced knots and of a Fourier basis, each as large as `basis`."""
    rivals = {
        "Equal spacing": basis.with_knots(even_knots(basis.bounds, len(basis.knot_values))),
        "Fourier": FourierBasis(basis.n_basis, domain=basis.bounds, axis=basis.axis),
    }
    return {name: least_amse(curves, rival, progress) for name, rival in rivals.items()}
