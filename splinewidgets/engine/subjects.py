"""Independent units, such as subjects or groups of curves, as a code from 0 for each member."""

import numpy as np

from splinewidgets.engine.arrays import Ints


def count_units(codes: Ints | None) -> int:
    """How many units there are; 0 without codes."""
    return 0 if codes is None else int(codes.max()) + 1


def shuffle_units(codes: Ints, rng: np.random.Generator) -> Ints:
    """The same units under random codes."""
    return rng.permutation(count_units(codes))[codes]


def assign_folds(codes: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """A fold for each member. Units stay whole, and are dealt evenly among the folds."""
    return shuffle_units(codes, rng) % folds


def renumbered(codes: np.ndarray) -> Ints:
    """Codes from 0 with none skipped, in the same order."""
    return np.unique(codes, return_inverse=True)[1]
