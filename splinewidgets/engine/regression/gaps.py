"""Where the data leave a spline undetermined."""

import numpy as np
from scipy import ndimage

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import tensor_design
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.solvers.estimate import Estimate
from splinewidgets.engine.regression.terms.spline import SplineTerm

_MOST_NAMED = 3


class GapWarning(UserWarning):
    """Some knots have too little data between them to decide the spline there."""


def describe_gaps(term: SplineTerm, estimate: Estimate, rows: Rows | None) -> str:
    """A sentence that names the undetermined stretches or boxes."""
    margins = term.factors
    breaks = [margin.breakpoints for margin in margins]
    # A polynomial that vanishes at a point of no special place vanishes on the whole cell.
    shares = np.modf(np.sqrt(2.0) * np.arange(1, len(margins) + 1) / 3 + 0.1)[0]
    inside = [each[:-1] + share * np.diff(each) for each, share in zip(breaks, shares, strict=True)]
    points = np.stack(np.meshgrid(*inside, indexing="ij"), axis=-1)
    loose = ~estimate.determines(tensor_design(margins, points.reshape(-1, len(margins))))
    boxes = ndimage.find_objects(ndimage.label(loose.reshape(points.shape[:-1]))[0])
    places = [
        " and ".join(
            _stretch(margin, margin.breakpoints[cells.start], margin.breakpoints[cells.stop], rows)
            for margin, cells in zip(term.margins, box[term.lead :], strict=True)
        )
        + (f" in {', '.join(map(shown, term.levels[box[0]]))}" if term.levels else "")
        for box in boxes[:_MOST_NAMED]
    ]
    if len(boxes) > _MOST_NAMED:
        places.append(f"{len(boxes) - _MOST_NAMED} more places")
    return (
        f"The data do not determine the spline for {'; '.join(places) or 'some coefficients'}: "
        f"rank {estimate.rank} of {len(estimate.coef)}. Predictions there are NaN; "
        "move or remove knots, or add a penalty, to fill them"
    )


def _stretch(margin: BSplineBasis, start: float, stop: float, rows: Rows | None) -> str:
    axis = margin.axis
    text = axis.stretch(start, stop)
    if rows is None or rows.x.shape[1] > 1:
        return text
    x: Floats = rows.x[:, 0]
    after = int(np.searchsorted(x, start, side="right"))
    if 0 < after < len(x) and x[after] >= stop:
        text += f" (no rows between {axis.format(x[after - 1])} and {axis.format(x[after])})"
    return text
