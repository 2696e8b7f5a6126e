"""Scattered data at any size."""

import numpy as np
from scipy.ndimage import maximum_filter

from splinewidgets.engine.arrays import Floats
from splinewidgets.scenes.palette import Role
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Heatmap, Points

MAX_POINTS = 5000
_COLUMNS, _ROWS = 240, 120
# Rounded data fill only so many cells, which would be too small to see.
_FEW_CELLS = 1000


def cloud(
    x: Floats, y: Floats, across: Scale, up: Scale, *, label: str = "Data", role: Role = "data"
) -> Points | Heatmap:
    """The points themselves, or an image of their density once there are too many to tell apart."""
    count = len(x)
    if count <= MAX_POINTS:
        size = float(np.interp(count, [50, 500, 3000], [6.5, 4.5, 3.0]))
        opacity = float(np.interp(count, [50, 500, 3000], [0.85, 0.65, 0.45]))
        return Points(x, y, role=role, label=label, size=size, opacity=opacity)
    return Heatmap(
        _density(across.to_shares(x), up.to_shares(y)),
        (across.low, across.high),
        (up.low, up.high),
        role=role,
        label=label and f"{label} (density of {count:,})",
    )


def _density(x: Floats, y: Floats) -> Floats:
    inside = (np.abs(x - 0.5) <= 0.5) & (np.abs(y - 0.5) <= 0.5)
    column = np.minimum(x[inside] * _COLUMNS, _COLUMNS - 1).astype(np.intp)
    row = np.minimum(y[inside] * _ROWS, _ROWS - 1).astype(np.intp)
    counts = np.bincount(row * _COLUMNS + column, minlength=_ROWS * _COLUMNS)
    # The floor keeps a lone outlier visible beside cells that hold thousands.
    tint = np.where(counts > 0, 0.28 + 0.5 * np.sqrt(counts / max(counts.max(), 1)), 0.0)
    tint = tint.reshape(_ROWS, _COLUMNS)
    return maximum_filter(tint, 3) if np.count_nonzero(counts) < _FEW_CELLS else tint
