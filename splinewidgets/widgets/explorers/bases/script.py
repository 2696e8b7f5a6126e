"""Python source that rebuilds a basis or a spline exactly."""

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.widgets.explorers.core.source import packed, spread


def basis_script(basis: Basis | TensorBasis) -> str:
    """A script that leaves `basis` in `result`."""
    return f"{imports(basis)}result = {basis_source(basis)}\n"


def spline_script(spline: Spline, wanted: str = "spline") -> str:
    """A script that leaves the "spline", or its "basis", in `result`."""
    made = f"{imports(spline.basis)}basis = {basis_source(spline.basis)}\n"
    made += f"coef = {_array_source(spline.coef)}\n"
    if wanted == "basis":
        return f"{made}spline = sw.Spline(basis, coef)\nresult = basis\n"
    return f"{made}result = sw.Spline(basis, coef)\n"


def imports(basis: Basis | TensorBasis) -> str:
    """The imports that `basis_source` needs, and a blank line."""
    timed = any(margin.axis.is_time for margin in basis.margins)
    return "import pandas as pd\n" * timed + "import splinewidgets as sw\n\n"


def basis_source(basis: Basis | TensorBasis) -> str:
    """An expression for any basis."""
    if isinstance(basis, TensorBasis):
        return spread("sw.TensorBasis(", map(basis_source, basis.margins), ")")
    axis = Axis() if basis.axis.kind == "log" else basis.axis  # It is then a basis in log x.
    domain = "domain=({}, {})".format(*map(axis.literal, basis.bounds))
    if not isinstance(basis, BSplineBasis | Splinet):
        return spread("sw.FourierBasis(", [str(basis.n_basis), domain], ")")
    knots = packed("[", map(axis.literal, basis.knot_values), "]")
    arguments = [knots, f"degree={basis.degree}", domain]
    if basis.boundary != "free":
        arguments.append(f'boundary="{basis.boundary}"')
    if isinstance(basis, Splinet):
        arguments.append(f'method="{basis.method}"')
    return spread(f"sw.{type(basis).__name__}(", arguments, ")")


def _array_source(array: Floats) -> str:
    if array.ndim == 1:
        return packed("[", map(repr, array.tolist()), "]")
    return spread("[", map(_array_source, array), "]")
