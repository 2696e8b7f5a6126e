"""Array types, the freezing that keeps results immutable, and ragged indices."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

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


class Frozen:
    """Keeps a value's arrays read-only through `pickle` and `deepcopy`, which would thaw them."""

    def __setstate__(self, state: dict[str, object]) -> None:
        for name, value in state.items():
            for part in value if isinstance(value, tuple) else (value,):
                if isinstance(part, np.ndarray):
                    frozen(part)
            object.__setattr__(self, name, value)


class Deferred:
    """A dataclass's field for a read-only array, which may be given as a function that finds it.

    The function is called when the field is first read, which `dataclasses.replace` also does.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: object, value: Floats | Callable[[], Floats]) -> None:
        vars(instance)[self._name] = value if callable(value) else frozen(value)

    def __get__(self, instance: object, owner: type | None = None) -> Floats:
        if instance is None:
            raise AttributeError(self._name)  # Tells `dataclass` that there is no default.
        held = vars(instance)
        if callable(value := held[self._name]):
            value = held[self._name] = frozen(value())
        return value


def runs(lengths: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths laid end to end, each item's run and its place in that run.

    >>> runs(np.array([2, 0, 1]))
    (array([0, 0, 2]), array([0, 1, 0]))
    """
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) - (np.cumsum(lengths) - lengths)[run]


def entry_rows(matrix: csr_array) -> Ints:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def sum_by(codes: Ints, values: Floats) -> Floats:
    """The sum of the values that have each code."""
    return np.bincount(codes, values).astype(float, copy=False)
