"""What the default basis may lose, and what noise can pass for."""

import numpy as np

from splinewidgets.engine.arrays import Floats

#: The share of the variation between curves that may be lost: 1 %, less room for chance.
_TOLERATED = 0.007
#: The same for the mean, whose misfit is then 1 % of its spread.
_TOLERATED_IN_MEAN = 1e-4


def tolerances(variation: float, spread: float, level: float, count: int) -> tuple[Floats, Floats]:
    """For `count` curves and for their mean: the mean square that there is, and that may be lost.

    `variation` is that between the curves, and `spread` that of their mean about its `level`.
    """
    rounding = 1e-20 * spread + (1e-14 * level) ** 2 + np.finfo(float).tiny
    allowed = [
        _TOLERATED * variation if count > 1 else np.inf,
        _TOLERATED_IN_MEAN * (spread + variation) + _TOLERATED * variation / count,
    ]
    return rounding + np.array([variation, spread + variation]), rounding + np.array(allowed)


def luck(tries: int, count: int) -> float:
    """How many times its expectation a mean of `count` squares of noise reaches, at best."""
    ratio = np.log(tries) / count
    return float(1 + 2 * np.sqrt(ratio) + 2 * ratio)
