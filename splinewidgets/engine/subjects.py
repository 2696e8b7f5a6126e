"""Subjects, the independent groups of rows or curves, as a code from 0 for each member."""

import numpy as np

from splinewidgets.engine.arrays import Ints


def count_subjects(codes: Ints | None) -> int:
    """How many subjects there are; 0 without codes."""
    return 0 if codes is None else int(codes.max()) + 1


def shuffle_subjects(codes: Ints, rng: np.random.Generator) -> Ints:
    """The same subjects under random codes."""
    return rng.permutation(count_subjects(codes))[codes]


def assign_folds(codes: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """A fold for each member. Subjects stay whole, and are dealt evenly among the folds."""
    return shuffle_subjects(codes, rng) % folds


def renumbered(codes: np.ndarray) -> Ints:
    """Codes from 0 with none skipped, in the same order."""
    if codes.dtype.kind == "i" and 0 <= codes.min(initial=0) <= codes.max(initial=0) < len(codes):
        return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]  # Counting is quicker than sorting.
    return np.unique(codes, return_inverse=True)[1]


def spread_rows(count: int, most: int) -> Ints:
    """At most `most` of `count` rows, evenly spread from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def some_rows(count: int, most: int) -> Ints:
    """At most `most` of `count` rows, in order: a fixed draw, which follows no pattern in them."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))
