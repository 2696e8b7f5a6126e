"""The functions of a basis, and where they live."""

import numpy as np

from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.fourier import FourierBasis
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.scenes.palette import SERIES
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Chart, Layer, Lines, Scene
from splinewidgets.views.bases.lines import (
    Sampled,
    domain_scale,
    knot_rules,
    row_scale,
    sample,
    support_pieces,
    support_spans,
)

_MAX_FREQUENCY_ROWS = 10


def basis_scenes(basis: BSplineBasis | TensorBasis | FourierBasis) -> dict[str, Scene]:
    """The functions of a basis; for a tensor basis, those of each margin."""
    if isinstance(basis, FourierBasis):
        return {"functions": frequencies_chart(basis)}
    if isinstance(basis, BSplineBasis):
        return {"functions": functions_chart(basis)}
    return {f"margin {place}": functions_chart(m) for place, m in enumerate(basis.margins)}


def derivative_name(order: int) -> str:
    """A derivative in words.

    >>> derivative_name(0), derivative_name(2)
    ('Value', '2nd derivative')
    """
    return (
        f"{order}{({1: 'st', 2: 'nd', 3: 'rd'}).get(order, 'th')} derivative" if order else "Value"
    )


def functions_chart(basis: BSplineBasis, derivative: int = 0, function: int | None = None) -> Chart:
    """The B-splines or a derivative of each, with one `function` and its support picked out."""
    sampled = sample(basis, derivative)
    layers = {"knots": knot_rules(basis), **function_layers(basis, sampled, function)}
    up = Scale.covering(derivative_name(derivative), sampled.values if derivative else [0, 1])
    title = f"B-splines of degree {basis.degree}"
    return Chart(domain_scale(basis), up, layers, title=title, grid=False)


def function_layers(
    basis: Basis, sampled: Sampled, function: int | None, **look: float
) -> dict[str, Layer]:
    """A line per function in its own colour, and a bold one over the support of `function`."""
    if function is None:
        return {"functions": sampled.lines(**look)}
    assert isinstance(basis, BSplineBasis)
    return {
        "support": support_spans(basis, basis.supports()[function], function),
        "functions": sampled.lines(**look),
        "chosen": Lines(sampled.x, sampled.row(function), role=function, width=4),
    }


def supports_chart(basis: BSplineBasis, function: int) -> Chart:
    """A bar per B-spline over its support, the first at the top."""
    x, y = np.full((2, basis.n_basis, 6), np.nan)
    for index, support in enumerate(basis.supports()):
        for piece, ends in enumerate(support_pieces(basis, support).T):
            x[index, 3 * piece : 3 * piece + 2], y[index, 3 * piece : 3 * piece + 2] = ends, index
    width = float(np.clip(70 / basis.n_basis, 1, 8))
    layers = {
        "knots": knot_rules(basis),
        "supports": Lines(x, y, role=range(len(SERIES)), width=width),
        "support": support_spans(basis, basis.supports()[function], function),
    }
    up = Scale("Function", basis.n_basis - 0.3, -0.7, "integer")
    return Chart(domain_scale(basis), up, layers, title="Supports", grid=False, height=0.65)


def frequencies_chart(basis: FourierBasis) -> Chart:
    """The sine and cosine of each frequency in a row of their own, as far as there is room."""
    count = min(basis.n_basis, 2 * _MAX_FREQUENCY_ROWS - 1)
    first = FourierBasis(count, domain=basis.bounds, axis=basis.axis)
    lines = sample(first).in_rows(first.frequencies).lines(width=2)
    up = row_scale("Frequency", [str(row) for row in range(count // 2 + 1)])
    title = "Sines and cosines" + (f": the first {count}" if count < basis.n_basis else "")
    return Chart(domain_scale(basis), up, {"functions": lines}, title=title, grid=False, height=1.3)
