"""Array types, and the freezing that keeps results immutable."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

#: Called with (done, total) during long work. An exception raised in it stops the work.
Progress = Callable[[int, int], None]

_Array = TypeVar("_Array", bound=np.ndarray)


def frozen(array: _Array) -> _Array:
    """Make an array that the caller owns read-only, and return it."""
    array.flags.writeable = False
    return array
