"""Partial least squares, the rival that a calibration has to beat."""

import numpy as np

from splinewidgets.engine.answers.calibration.sample import Sample
from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.subjects import assign_folds

_MOST_COMPONENTS = 20
_INNER_FOLDS = 5


def pls_path(values: Floats, y: Floats, most: int) -> Floats:
    """The (points, most + 1) coefficients with 0, 1 … components, for centred data."""
    path, rotations, loadings = (np.zeros((most + 1, values.shape[1])) for _ in range(3))
    floor = (1e-10 * np.linalg.norm(values)) ** 2
    for count in range(1, most + 1):
        direction = values.T @ y
        direction /= np.linalg.norm(direction) or 1.0
        rotation = direction - (loadings @ direction) @ rotations
        scores = values @ rotation
        path[count] = path[count - 1]
        if (squares := scores @ scores) > floor:
            slope = y @ scores / squares
            y = y - slope * scores
            rotations[count], loadings[count] = rotation, values.T @ scores / squares
            path[count] += slope * rotation
    return path.T


def path_predictions(train: Sample, test: Sample, most: int = _MOST_COMPONENTS) -> Floats:
    """The (curves, most + 1) predictions with 0, 1 … components. Covariates enter in full."""
    if train.family == "multinomial":  # PLS-DA: each class against the rest, along a last axis.
        others = (train.against_rest(code) for code in range(train.n_classes))
        return np.stack([path_predictions(each, test, most) for each in others], axis=-1)
    values, y = train.adjusted
    path = pls_path(values, y[:, 0], most)
    centre = np.average(train.terms, axis=0, weights=train.weights)
    known, new = (np.insert(part.terms - centre, 0, 1, axis=1) for part in (train, test))
    root = np.sqrt(train.weights)[:, None]
    rest = np.linalg.lstsq(root * known, root * (train.y[:, None] - train.values @ path))[0]
    predictions = test.values @ path + new @ rest
    return predictions.clip(0, 1) if train.family == "binomial" else predictions


def pls_predictions(train: Sample, test: Sample) -> Floats:
    """Predictions with as many components as cross-validation within `train` finds best."""
    folds = assign_folds(train.subjects, _INNER_FOLDS, np.random.default_rng(0))
    squares = np.zeros(_MOST_COMPONENTS + 1)
    for fold in np.unique(folds):
        held = train.take(folds == fold)
        predictions = np.atleast_3d(path_predictions(train.take(folds != fold), held))
        squares += np.sum((predictions - held.outcomes[:, None]) ** 2, axis=(0, 2))
    return path_predictions(train, test)[:, squares.argmin()]
