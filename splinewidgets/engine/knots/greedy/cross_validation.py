"""Cross-validation of the number of knots, with the search repeated inside each fold."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints, Progress
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.storage.sparse import CompactBlock
from splinewidgets.engine.functional.storage.streams import Stream
from splinewidgets.engine.knots.greedy.holdout import PointHoldout
from splinewidgets.engine.knots.greedy.search import Search
from splinewidgets.engine.subjects import assign_folds, count_subjects

#: The data that a fold searches, and the point splits on which its knots are scored.
Fold = tuple[Stream[CompactBlock], list[PointHoldout]]


def fold_errors(
    curves: Curves,
    groups: Ints,
    search: Search,
    *,
    by_points: bool,
    folds: int,
    rng: np.random.Generator,
    progress: Progress | None,
) -> Floats:
    """The (folds, knot counts) AMSE of predicting samples that the fold's search never saw."""
    available = len(curves.grid) if by_points else count_subjects(groups)
    folds = min(folds, available)
    errors = np.empty((folds, search.max_knots + 1))
    make_folds = _point_folds if by_points else _curve_folds
    for fold, (training, tests) in enumerate(make_folds(curves, groups, folds, rng)):
        knots = search.run(training.kept(), curves.grid)
        scores = np.mean([test.validation_amse(knots) for test in tests], axis=0)
        errors[fold] = np.pad(scores, (0, search.max_knots - len(knots)), mode="edge")
        if progress:
            progress(fold + 1, folds)
    return errors


def _point_folds(
    curves: Curves, groups: Ints, folds: int, rng: np.random.Generator
) -> Iterator[Fold]:
    for holdout in _point_splits(curves, groups, folds, rng):
        yield holdout.training(), [holdout]


def _curve_folds(
    curves: Curves, groups: Ints, folds: int, rng: np.random.Generator
) -> Iterator[Fold]:
    """Held-out curves are predicted point by point from their other points.

    About their own interval means, their error could only fall, and the most knots would win.
    """
    assigned = assign_folds(groups, folds, rng)
    for fold in range(folds):
        held = curves.take(assigned == fold)
        tests = _point_splits(held, np.arange(len(held)), min(5, len(curves.grid)), rng)
        yield curves.take(assigned != fold).store.search_blocks(), tests


def _point_splits(
    curves: Curves, groups: Ints, folds: int, rng: np.random.Generator
) -> list[PointHoldout]:
    drawn = PointHoldout.draw(curves, groups, range(0), rng)
    cuts = np.arange(folds + 1) * len(curves.grid) // folds
    return [replace(drawn, held=range(low, high)) for low, high in pairwise(cuts)]
