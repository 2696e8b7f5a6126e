"""The smooth of a model."""

from dataclasses import dataclass

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.placement import placed_knots
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.regression.terms.formula import Margins

_MOST_FUNCTIONS = (40, 144)  # For a curve, and for a net.


@dataclass(frozen=True, eq=False)
class Smoothing:
    """An estimate on a fine basis. `model` may have finer `smooths` than the one it came from."""

    model: Model
    margins: Margins
    estimate: Estimate
    #: For a curve: places along x, and the chance that each holds a knot.
    density: tuple[Floats, Floats] | None = None
    #: The logarithm of the SD of a row of weight 1, where that changes along x.
    noise: Spline | None = None


def smoothing(model: Model, margins: Margins) -> Smoothing:
    """Found once for each domain and kind of ends, since knots and degrees have no say in it."""
    outlines = tuple(map(_outline, margins, model.rows.ranges))
    return model.remembered(("smoothing", outlines), lambda: _penalised(model, outlines))


def _outline(margin: BSplineBasis, observed: tuple[float, float]) -> BSplineBasis:
    # Natural ends are knots like any other, and may be dragged.
    bounds = observed if margin.boundary == "natural" else margin.bounds
    knots = even_knots(bounds, 3 * (margin.boundary == "zero"))
    return BSplineBasis(knots, domain=bounds, boundary=margin.boundary, axis=margin.axis)


def _penalised(model: Model, outlines: Margins) -> Smoothing:
    rows = model.rows
    size = min(_MOST_FUNCTIONS[len(outlines) > 1], max(len(rows), 20)) ** (1 / len(outlines))
    margins = tuple(
        outline.with_knots(placed_knots(x, outline, count, "distinct"))
        if (count := min(int(size) - 4, len(values) - 2)) > outline.min_knots
        else outline
        for outline, x, values in zip(outlines, rows.ordered, rows.distinct, strict=True)
    )
    return Smoothing(model, margins, model.estimate(margins, "reml"))
