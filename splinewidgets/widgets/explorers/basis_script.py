"""Python source that rebuilds a basis or a spline exactly."""

import textwrap
from collections.abc import Iterable

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.splinet import Splinet
from splinewidgets.engine.bases.tensor import TensorBasis

_WIDTH = 76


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
    timed = any(margin.axis.kind != "number" for margin in basis.margins)
    return "import pandas as pd\n" * timed + "import splinewidgets as sw\n\n"


def basis_source(basis: Basis | TensorBasis) -> str:
    """An expression for any basis."""
    if isinstance(basis, TensorBasis):
        return _spread("sw.TensorBasis(", map(basis_source, basis.margins), ")")
    domain = "domain=({}, {})".format(*map(basis.axis.literal, basis.bounds))
    if not isinstance(basis, BSplineBasis | Splinet):
        return _spread("sw.FourierBasis(", [str(basis.n_basis), domain], ")")
    knots = _list_source(map(basis.axis.literal, basis.knot_values))
    arguments = [knots, f"degree={basis.degree}", domain]
    if basis.boundary != "free":
        arguments.append(f'boundary="{basis.boundary}"')
    if isinstance(basis, Splinet):
        arguments.append(f'method="{basis.method}"')
    return _spread(f"sw.{type(basis).__name__}(", arguments, ")")


def _array_source(array: Floats) -> str:
    if array.ndim == 1:
        return _list_source(map(repr, array.tolist()))
    return _spread("[", map(_array_source, array), "]")


def _list_source(items: Iterable[str]) -> str:
    """A list with as many items to a line as fit."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) < _WIDTH:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    return _spread("[", lines, "]")


def _spread(opening: str, parts: Iterable[str], closing: str) -> str:
    """The parts between brackets: on one line if they fit, or else on a line each."""
    parts = list(parts)
    line = f"{opening}{', '.join(parts)}{closing}"
    if len(line) <= _WIDTH and "\n" not in line:
        return line
    body = textwrap.indent("".join(f"{part},\n" for part in parts), "    ")
    return f"{opening}\n{body}{closing}"
