"""Errors on held-out curves, of a calibration and of its rivals."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from splinewidgets.engine.answers.calibration.learning import even_basis, knot_counts
from splinewidgets.engine.answers.calibration.pls import path_predictions, pls_predictions
from splinewidgets.engine.answers.calibration.ridge import fit_ridge
from splinewidgets.engine.answers.calibration.sample import Sample
from splinewidgets.engine.answers.calibration.study import Study
from splinewidgets.engine.arrays import Floats, Progress
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.bases.tensor import TensorBasis

#: Picks a basis from the curves that it is given, and no others.
Chooser = Callable[[Sample], BSplineBasis]

_INVERSE_LINKS: dict[str, Callable[[Floats], Floats]] = {
    "gaussian": lambda link: link,
    "binomial": expit,
    "multinomial": lambda link: softmax(link, axis=1),
}


def held_out(study: Study, choose: Chooser, progress: Progress | None) -> tuple[Floats, Floats]:
    """Each curve's prediction from the other folds, and the variance that their model claims."""
    predictions, variances = _blank(study.sample), np.empty(len(study.folds))
    for done, (rows, train, test) in enumerate(study.splits()):
        if progress:
            progress(done, int(study.folds.max()) + 1)
        ridge = fit_ridge(train, choose(train))
        link, variance = ridge.link(test.grid, test.values, test.terms)
        predictions[rows] = _INVERSE_LINKS[train.family](link)
        variances[rows] = variance + ridge.scale**2
    return predictions, variances


def rmse(misses: Floats, weights: Floats) -> float:
    return float(np.sqrt(np.average(misses**2, weights=weights)))


def prediction_error(y: Floats, predictions: Floats, weights: Floats) -> float:
    """The RMSE or, for predictions with a column per class, the share misclassified."""
    if predictions.ndim == 1:
        return rmse(y - predictions, weights)
    return float(np.average(predictions.argmax(axis=1) != y, weights=weights))


def rival_errors(
    study: Study, template: BSplineBasis | TensorBasis, progress: Progress | None = None
) -> dict[str, float]:
    """The held-out error of equal spacing, PLS and ignoring the curves, on the same folds."""
    sample = study.sample

    def spaced(train: Sample) -> Any:
        if isinstance(template, TensorBasis):
            return template.with_knots(
                [even_knots(m.bounds, len(m.knots)) for m in template.margins]
            )
        return even_basis(train, template, knot_counts(template, train.grid))

    even = held_out(study, spaced, progress)[0]
    pls, blind = _blank(sample), _blank(sample)
    for done, (rows, train, test) in enumerate(study.splits()):
        if progress:
            progress(done, int(study.folds.max()) + 1)
        pls[rows], blind[rows] = (
            pls_predictions(train, test),
            path_predictions(train, test, 0)[:, 0],
        )
    rivals = {"Equal spacing": even, "PLS": pls, "No curves": blind}
    return {name: prediction_error(sample.y, each, sample.weights) for name, each in rivals.items()}


def _blank(sample: Sample) -> Floats:
    return np.empty(sample.outcomes.shape if sample.family == "multinomial" else len(sample.y))
