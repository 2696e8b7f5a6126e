"""Held-out errors of a reduction, with the reduction repeated inside each fold."""

from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats, Progress
from splinewidgets.engine.inputs.arguments import read_rng, whole_number
from splinewidgets.engine.knots.reduction.pruning import Pruning
from splinewidgets.engine.knots.resampling import independent_units
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.base import Counting
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError
from splinewidgets.engine.regression.solvers.marginal import Intercepts
from splinewidgets.engine.subjects import assign_folds, count_subjects


def held_out_errors(
    start: Fit, pruning: Pruning, folds: int, rng: Any, progress: Progress | None
) -> tuple[Floats, Floats]:
    """The (folds, models) mean deviances, smallest model first, and each fold's share of weight."""
    rows = start._core.require_model().rows
    units = independent_units(start._core)[1]
    if units is None:  # These codes do not depend on the order of the input.
        units = np.argsort(np.lexsort((rows.y, *rows.x.T)))
    n_units = count_subjects(units)
    folds = whole_number(folds, "folds", least=2)
    if folds > n_units:
        raise ValueError(f"{folds} folds need as many independent units; there are {n_units}")
    fold_of_row = assign_folds(units, folds, read_rng(rng))
    errors = []
    for fold in range(folds):
        training = rows.take(np.flatnonzero(fold_of_row != fold))
        held_out = rows.take(np.flatnonzero(fold_of_row == fold))
        try:
            fits = pruning.reduce(
                Fit(start._core.on_rows(training)), _within(progress, fold, folds)
            )
        except ConvergenceError as error:
            raise ConvergenceError(f"In fold {fold + 1} of {folds}: {error}") from None
        errors.append([_mean_deviance(fit, held_out) for fit in fits])
    totals = np.bincount(fold_of_row, rows.weights_or_ones)
    return np.array(errors), totals / totals.sum()


def _within(progress: Progress | None, fold: int, folds: int) -> Progress | None:
    return progress and (lambda done, total: progress(fold * total + done, folds * total))


def _mean_deviance(fit: Fit, rows: Rows) -> float:
    trained = fit._core.require_model().rows
    family, predict, sd = fit.family, fit._core.linear_predictor, fit._core.estimate.group_sd
    if sd and isinstance(family, Counting):  # New subjects have effects too.
        loss = family.loss(rows, Intercepts(family, rows, predict(rows), sd).deviance)
    else:
        loss = family.held_out_loss(rows, trained, predict)
    mean = loss / float(rows.weights_or_ones.sum())
    # Exact models must tie, so that the smallest wins. Prediction rounds more than fitting.
    return 0.0 if abs(mean) <= 16 * trained.rounding_rss / trained.weights_or_ones.sum() else mean
