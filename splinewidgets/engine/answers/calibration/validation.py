"""Errors on held-out curves, of a calibration and of its rivals."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from splinewidgets.engine.answers.calibration.learning import even_basis, knot_counts
from splinewidgets.engine.answers.calibration.pls import path_predictions, pls_predictions
from splinewidgets.engine.answers.calibration.ridge import fit_ridge
from splinewidgets.engine.answers.calibration.sample import Sample
from splinewidgets.engine.answers.calibration.study import Study
from splinewidgets.engine.arrays import Floats, Progress
from splinewidgets.engine.bases.bspline import BSplineBasis

#: Picks a basis from the curves that it is given, and no others.
Chooser = Callable[[Sample], BSplineBasis]


def held_out(study: Study, choose: Chooser, progress: Progress | None) -> tuple[Floats, Floats]:
    """Each curve's prediction from the other folds, and the variance that their model claims."""
    predictions, variances = np.empty((2, len(study.folds)))
    for done, (rows, train, test) in enumerate(study.splits()):
        if progress:
            progress(done, int(study.folds.max()) + 1)
        ridge = fit_ridge(train, choose(train))
        link, variance = ridge.link(test.grid, test.values, test.terms)
        predictions[rows] = expit(link) if train.binary else link
        variances[rows] = variance + ridge.scale**2
    return predictions, variances


def rmse(misses: Floats, weights: Floats) -> float:
    return float(np.sqrt(np.average(misses**2, weights=weights)))


def rival_errors(
    study: Study, template: BSplineBasis, progress: Progress | None = None
) -> dict[str, float]:
    """The held-out RMSE of equal spacing, of PLS, and of ignoring the curves, on the same folds."""
    counts = knot_counts(template, study.sample.grid)
    even = held_out(study, lambda train: even_basis(train, template, counts), progress)[0]
    pls, blind = np.empty((2, len(study.folds)))
    for done, (rows, train, test) in enumerate(study.splits()):
        if progress:
            progress(done, int(study.folds.max()) + 1)
        pls[rows], blind[rows] = (
            pls_predictions(train, test),
            path_predictions(train, test, 0)[:, 0],
        )
    rivals = {"Equal spacing": even, "PLS": pls, "No curves": blind}
    y, weights = study.sample.y, study.sample.weights
    return {name: rmse(y - predictions, weights) for name, predictions in rivals.items()}
