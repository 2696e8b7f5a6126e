"""The colour of a surface: its height, lit from one side so that its shape shows."""

import numpy as np
from numpy.typing import NDArray

from splinewidgets.engine.arrays import Floats
from splinewidgets.scenes.palette import height_colours
from splinewidgets.scenes.scene import Surface

#: The height of a surface's box, as a share of its side.
BOX_HEIGHT = 0.65


def shaded(grid: Floats, surface: Surface) -> NDArray[np.uint8]:
    """RGB per vertex of a sheet, given as `geometry.in_box` gives it."""
    x, y, z = grid.transpose(2, 0, 1)
    levels = z if surface.colours is None else surface.colours.to_shares(surface.z.from_shares(z))
    with np.errstate(divide="ignore", invalid="ignore"):
        east = BOX_HEIGHT * _changes(z) / _changes(x[:, :1])
        north = BOX_HEIGHT * (_changes(z.T) / _changes(y.T[:, :1])).T
        facing = (0.5 * east + 0.4 * north + 0.77) / np.sqrt(east**2 + north**2 + 1)
    light = 0.68 + 0.32 * np.where(np.isnan(facing), 0.77, facing).clip(0, 1)
    # A little haze keeps the darkest heights visible on a dark page.
    return ((24 + 0.9 * height_colours(levels)) * light[..., None]).astype(np.uint8)


def _changes(values: Floats) -> Floats:
    """From the row before each row to the row after it, as far as there are such rows."""
    padded = np.concatenate([values[:1], values, values[-1:]])
    return padded[2:] - padded[:-2]
