"""Where a smooth's knots belong, in a form that can be drawn."""

import numpy as np

from splinewidgets.engine.arrays import Floats


def binned_chances(density: Floats, edges: Floats) -> Floats:
    """The chances of a knot between edges, though their places are unevenly spaced."""
    places, chances = density
    ends = np.concatenate([places[:1], (places[1:] + places[:-1]) / 2, places[-1:]])
    return np.diff(np.interp(edges, ends, np.append(0.0, np.cumsum(chances))))
