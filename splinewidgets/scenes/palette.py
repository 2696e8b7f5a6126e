"""Colours by role.

The hues follow Okabe and Ito's colour-blind-safe set, at a lightness that has a contrast of at
least 3:1 on both white and near-black pages, so one palette serves both themes.
"""

import numpy as np
from numpy.typing import NDArray

from splinewidgets.engine.arrays import Floats

# A name for what a layer means, or a number that takes its turn in `SERIES`.
Role = str | int

BLUE, ORANGE, GREEN, PINK = "#2a7fd4", "#dd6a10", "#009e73", "#c96ba3"
GOLD, VIOLET, GREY, RED = "#b08c00", "#8467d7", "#858b93", "#dc3d4b"
SERIES = (BLUE, ORANGE, GREEN, PINK, GOLD, VIOLET)

# The colour of text. Live plots swap it for the theme's.
INK = "#222222"

ROLES = {
    "fit": BLUE,
    "control": ORANGE,
    "reference": GREEN,
    "highlight": PINK,
    "extra": VIOLET,
    "warning": RED,
    "data": GREY,
    "muted": GREY,
    "ink": INK,
}

# Viridis, for heights.
HEIGHT_RAMP = (
    "#440154",
    "#472d7b",
    "#3b528b",
    "#2c728e",
    "#21918c",
    "#28ae80",
    "#5ec962",
    "#addc30",
    "#fde725",
)


def colour(role: Role) -> str:
    """The hex colour of a role.

    >>> colour("fit") == colour(0) == colour(6)
    True
    """
    if not isinstance(role, str):
        return SERIES[role % len(SERIES)]
    if role not in ROLES:
        raise ValueError(f"Unknown role {role!r}; use a number or one of {', '.join(ROLES)}.")
    return ROLES[role]


def channels(hex_colour: str) -> NDArray[np.uint8]:
    """Red, green and blue, each 0 to 255."""
    return np.frombuffer(bytes.fromhex(hex_colour[1:]), dtype=np.uint8)


def _ramp_table() -> NDArray[np.uint8]:
    stops = np.array([channels(stop) for stop in HEIGHT_RAMP])
    levels = np.linspace(0, len(stops) - 1, 256)
    columns = [np.interp(levels, np.arange(len(stops)), channel) for channel in stops.T]
    return np.column_stack(columns).round().astype(np.uint8)


_HEIGHT_TABLE = _ramp_table()


def height_colours(shares: Floats) -> NDArray[np.uint8]:
    """RGB along a new last axis, for heights given as shares of their scale."""
    return _HEIGHT_TABLE[(np.nan_to_num(shares).clip(0, 1) * 255).astype(int)]


def height_tints(shares: Floats) -> Floats:
    """Values for `tints` that run from blue at the low end of a scale to orange at the high."""
    return (1 - 2 * shares).clip(-1, 1)


def tints(values: Floats, role: Role) -> NDArray[np.uint8]:
    """RGBA for values in [-1, 1]: the role's colour, orange if negative, clear at zero."""
    values = np.nan_to_num(values).clip(-1, 1)
    pixels = np.empty((*values.shape, 4), dtype=np.uint8)
    pixels[..., :3] = np.where(values[..., None] < 0, channels(ORANGE), channels(colour(role)))
    pixels[..., 3] = np.abs(values) * 255
    return pixels
