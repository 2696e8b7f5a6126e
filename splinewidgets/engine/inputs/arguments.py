"""Checks on scalar arguments."""

import math
import os
from collections.abc import Iterable
from numbers import Integral, Real
from pathlib import Path
from typing import TypeVar

import numpy as np

_Choice = TypeVar("_Choice", bound=str)


def whole_number(value: object, name: str, *, least: int = 0, most: int | None = None) -> int:
    """`value` as an int within its limits."""
    if isinstance(value, bool | np.timedelta64) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {shown(value)}")
    number = int(value)
    if number < least:
        raise ValueError(f"{name} must be at least {least:,}, not {number:,}")
    if most is not None and number > most:
        raise ValueError(f"{name} is {number:,}, above the limit of {most:,}")
    return number


def real_number(
    value: object, name: str, *, above: float = -math.inf, below: float = math.inf
) -> float:
    """`value` as a finite float strictly between its limits."""
    if isinstance(value, bool | np.timedelta64) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {shown(value)}")
    number = float(value)
    if not above < number < below:
        raise ValueError(f"{name} must lie strictly between {above:g} and {below:g}, not {number}")
    return number


def read_flag(value: object, name: str) -> bool:
    """True or False, and nothing that merely acts like one."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {shown(value)}")
    return bool(value)


def one_of(value: object, name: str, choices: Iterable[_Choice]) -> _Choice:
    """The choice that equals `value`."""
    choices = tuple(choices)
    for choice in choices:
        if isinstance(value, str) and value == choice:
            return choice
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {shown(value)}")


def read_seed(rng: object) -> int | np.random.Generator | None:
    """What `read_rng` takes, checked, for work that may turn out to need no generator."""
    if rng is None or isinstance(rng, np.random.Generator):
        return rng
    if isinstance(rng, np.random.RandomState):  # As scikit-learn's users pass.
        return int(rng.randint(2**31 - 1))
    if not isinstance(rng, Integral):
        raise TypeError(f"rng must be a whole number or a numpy Generator, not {shown(rng)}")
    return whole_number(rng, "rng")


def read_rng(rng: object) -> np.random.Generator:
    """A generator from a seed, from a generator, or from None for a fresh one."""
    return np.random.default_rng(read_seed(rng))


def read_path(file: object) -> Path:
    """A path, in which a leading ~ is the home folder."""
    if not isinstance(file, str | os.PathLike):
        raise TypeError(f"file must be a path, not a {type(file).__name__}")
    return Path(os.path.expanduser(file))  # noqa: PTH111 (Path's own raises for "~tmp.json")


def shown(value: object) -> str:
    """A user's value, short enough for an error message."""
    text = repr(value.item() if isinstance(value, np.str_ | np.number) else value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def shown_column(name: object) -> str:
    """A column as the subject of an error message."""
    return f"Column {shown(name)}"
