"""Where a smooth's knots belong, in a form that can be drawn."""

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.regression.result import Smooth


def binned_chances(smooth: Smooth, edges: Floats) -> Floats:
    """The chances of a knot between edges, though their places are uneven. A net has none."""
    if (density := smooth.knot_density) is None:
        return np.empty(0)
    places, chances = smooth.margins[0].axis.to_numbers(density.index), density.to_numpy()
    ends = np.concatenate([places[:1], (places[1:] + places[:-1]) / 2, places[-1:]])
    return np.diff(np.interp(edges, ends, np.append(0.0, np.cumsum(chances))))
