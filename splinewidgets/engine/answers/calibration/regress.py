"""An outcome regressed on curves."""

from typing import Any

import numpy as np

from splinewidgets.engine.answers.calibration.classes import Classification
from splinewidgets.engine.answers.calibration.filling import with_filling
from splinewidgets.engine.answers.calibration.images import image_basis
from splinewidgets.engine.answers.calibration.learning import knot_counts, search, search_variance
from splinewidgets.engine.answers.calibration.result import Calibration
from splinewidgets.engine.answers.calibration.ridge import fit_ridge
from splinewidgets.engine.answers.calibration.sample import Sample
from splinewidgets.engine.answers.calibration.study import Study, read_study
from splinewidgets.engine.answers.calibration.validation import held_out
from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.functional.curves import Curves, as_curves
from splinewidgets.engine.functional.images.sample import Images
from splinewidgets.engine.inputs.arguments import read_rng, read_seed, whole_number
from splinewidgets.engine.inputs.limits import MAX_OPTIMIZED_KNOTS, within_limit
from splinewidgets.engine.threads import one_blas_thread


def regress(
    curves: Curves | Images,
    y: Any,
    *,
    covariates: Any = None,
    groups: Any = None,
    knots: Any = None,
    n_knots: int | None = None,
    degree: int = 3,
    family: str | None = None,
    folds: int = 10,
    rng: Any = 0,
    progress: Progress | None = None,
) -> Calibration:
    """Predict a number, a yes or no, or a class from each curve.

    The model is y = intercept + ∫ β(t) curve(t) dt + covariates, on the logit scale for a yes or
    no. β is a penalised spline. Its knots are learned for `y`, afresh in each fold of the
    cross-validation. Incomplete curves borrow what they lack from the others. Three or more
    classes get a β each, by penalised discriminant analysis.

    Parameters
    ----------
    curves : Curves or Images
        What to predict from. For images, β's knots suit their shapes and are not learned for `y`.
    y : str or array-like
        A label's name, or each curve's outcome. Curves without one are left out.
    covariates : str, list of str or table, optional
        Labels' names, or columns with a row per curve: numbers, dates or categories.
    groups : str or array-like, optional
        Each curve's subject or sample, or a label's name. Its curves stay in one fold. By default
        a label with repeats that is headed "subject", "patient", "participant", "sample" or
        "specimen", or else the curves' ids. Exact copies always stay together.
    knots : array-like, optional
        Interior knots to use as they are, in every fold.
    n_knots : int, optional
        How many knots to learn. By default their number is learned too.
    degree : int
        The degree of β.
    family : {"gaussian", "binomial", "multinomial"}, optional
        By default binomial if `y` holds two labels, booleans, or only 0 and 1. The chance that is
        predicted is that of the later one in order. More labels are multinomial; say so for
        classes that are numbered.
    folds : int
        The number of folds, if there are so many subjects.
    rng : int or numpy.random.Generator
        The seed of the folds.
    progress : callable, optional
        Called with the folds done and their number.

    Returns
    -------
    Calibration
        If multinomial, a `Classification`.

    Examples
    --------
    >>> t = np.linspace(0, 1, 21)
    >>> heights = np.random.default_rng(0).normal(size=30)
    >>> model = regress(Curves(t, np.outer(heights, t)), 5 + 2 * heights, knots=[0.5])
    >>> model.predict(Curves(t, [3 * t])).round(3)
    array([11.])
    """
    folds, seed = whole_number(folds, "folds", least=2), read_seed(rng)
    if not isinstance(seed, int):  # Copied code must be able to deal the same folds.
        seed = int(read_rng(seed).integers(2**31))
    basis = read_basis(curves, knots, n_knots, degree)
    learn = knots is None and not isinstance(curves, Images)
    given = {"y": y, "covariates": covariates, "groups": groups, "family": family}
    with one_blas_thread():
        study = read_study(curves, given, folds, seed)
    return calibrate(study, basis, learn, n_knots, progress)


def read_basis(curves: Curves | Images, knots: Any, n_knots: int | None, degree: int) -> Any:
    """The basis on the given knots. Without them, curves get none and images their own."""
    if knots is not None and n_knots is not None:
        raise ValueError("Give knots, or n_knots to learn, but not both")
    if isinstance(curves, Images):
        return image_basis(curves, knots, n_knots, degree)
    curves = as_curves(curves)
    if n_knots is not None:
        whole_number(n_knots, "n_knots", most=MAX_OPTIMIZED_KNOTS)
    knots = () if knots is None else knots
    basis = BSplineBasis(knots, degree=degree, domain=curves.bounds, axis=curves.axis)
    within_limit(len(basis.knot_values), MAX_OPTIMIZED_KNOTS, "knots", "use fewer")
    return basis


def calibrate(
    study: Study,
    basis: BSplineBasis,
    learn: bool,
    n_knots: int | None = None,
    progress: Progress | None = None,
) -> Calibration:
    """Fit and cross-validate on `basis`, or else on knots that are learned at its degree."""
    sample = study.sample
    counts = knot_counts(basis, sample.grid) if learn and n_knots is None else [n_knots or 0]

    def choose(train: Sample) -> BSplineBasis:
        return search(train, basis, counts)[0].basis if learn else basis

    with one_blas_thread():
        predictions, variances = held_out(study, choose, progress)
        tried = search(sample, basis, counts) if learn else []
        ridge = fit_ridge(sample, tried[0].basis if learn else basis)
        extra = search_variance(sample, ridge, tried) if learn else np.zeros(2)
    kind = Classification if sample.family == "multinomial" else Calibration
    filling, inflation = np.zeros(1), 1.0
    if kind is Calibration:
        filling = study.filler.filling_variance(study.filled, ridge.weights(sample.grid))
    if sample.family == "gaussian":
        variances = with_filling(variances, filling - filling.mean())
        inflation = max(float(np.mean((sample.y - predictions) ** 2 / variances)), 1.0)
    return kind(
        ridge,
        study.filler,
        study.curves.roster,
        study.response,
        study.classes,
        study.covariates,
        study.subject_label,
        n_subjects=int(sample.subjects.max()) + 1,
        n_folds=int(study.folds.max()) + 1,
        learned=learn,
        measured=sample.y.copy(),
        held_out=predictions,
        weights=sample.weights.copy(),
        t_values=study.curves.t_values if study.filler.shared else sample.grid,
        _search_variance=extra,
        _df_resid=sample.df_resid,
        _inflation=inflation,
        _usual_filling=float(filling.mean()),
        notes=study.notes,
        steps=study.curves.steps,
        asked_knots=n_knots,
        _study=study,
    )
