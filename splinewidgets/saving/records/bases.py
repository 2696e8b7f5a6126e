"""Bases and splines in files."""

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.fourier import FourierBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.saving.records.record import Migration, Record, renaming

RESULTS = {
    "BSplineBasis": Record(
        BSplineBasis, "knots=knot_values degree domain=bounds boundary axis", BSplineBasis
    ),
    "TensorBasis": Record(TensorBasis, "margins", lambda margins: TensorBasis(*margins)),
    "Splinet": Record(Splinet, "bsplines method", Splinet.from_bsplines),
    "FourierBasis": Record(FourierBasis, "n_basis domain=bounds axis", FourierBasis),
    "Spline": Record(Spline, "basis coef"),
}
PARTS = {"Axis": Record(Axis, "name kind timezone")}

FROM_1: dict[str, Migration] = {
    "BSplineBasis": renaming(knot_values="knots", bounds="domain"),
    "FourierBasis": renaming(bounds="domain"),
}
