"""A first look at x and y, which needs no fit."""

from typing import Any

import numpy as np

from splinewidgets.engine.inputs.axis import read_coordinate
from splinewidgets.engine.inputs.events import read_events
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.inputs.variables import find_variables
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.cloud import cloud
from splinewidgets.views.regression.data import SAMPLE_SIZE, sample_note, spread_indices

_BINS = 40


def glimpse(
    x: Any, y: Any, data: Any = None, *, is_yes_no: bool = False, is_log: bool = False
) -> Chart:
    """A sample of the rows along the first x. Yes/no data are shown as shares, in even bins."""
    variables, _ = find_variables({"x": x, "y": y}, data)
    (x_name, x), (y_name, y) = variables["x"][0], variables["y"][0]
    x, axis = read_coordinate(x, x_name)
    y = read_events(y, y_name)[0] if is_yes_no else read_numbers(y, y_name)
    is_whole = np.isfinite(x) & np.isfinite(y)
    x, y = x[is_whole], y[is_whole]
    across = Scale(x_name, x.min(), x.max(), "log" if is_log else "linear", axis)
    if is_yes_no:
        bins = np.minimum(across.to_shares(x) * _BINS, _BINS - 1).astype(np.intp)
        counts = np.bincount(bins)
        x, y = (np.bincount(bins, each)[counts > 0] / counts[counts > 0] for each in (x, y))
        label = "Shares"
    else:
        chosen = spread_indices(len(x), SAMPLE_SIZE)
        x, y, label = x[chosen], y[chosen], "Data" + sample_note(len(chosen), len(x))
    up = Scale.covering(y_name, y)
    return Chart(across, up, {"data": cloud(x, y, across, up)}, title=label)
