"""Best linear unbiased prediction of the curves that borrow."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints, Progress
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.functional.borrowing.learning import Known, learn
from splinewidgets.engine.functional.borrowing.population import Population
from splinewidgets.engine.functional.borrowing.sufficient import SufficientStatistics, statistics_in
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.least_squares import Coefficients
from splinewidgets.engine.functional.storage.blocks import Block
from splinewidgets.engine.inputs.limits import MAX_BORROWING_FUNCTIONS, within_limit
from splinewidgets.engine.subjects import some_rows

#: The population is learned from as many borrowers as have this many sufficient statistics.
_MOST_CELLS = 2**20
_FEWEST_CURVES = 50
_ENOUGH_DECIDED = 10


class Predicted(NamedTuple):
    """Borrowers' coefficients and errors, and the sum of their conditional covariances."""

    coef: Floats
    errors: Floats
    conditional_covariance: Floats


def check_size(basis: Basis) -> None:
    what = "functions for curves that borrow from each other"
    within_limit(basis.n_basis, MAX_BORROWING_FUNCTIONS, what, "use fewer knots")


def population_of(
    curves: Curves,
    basis: Basis,
    own: Coefficients,
    progress: Progress | None = None,
    with_slack: bool = True,
) -> Population:
    """The population of curves whose unpenalised projection is `own`.

    If most curves decide their coefficients, it is theirs alone. A basis never fits exactly, and at
    the edge of a gap the misfit of the others would pass for wide swings inside it.
    """
    check_size(basis)
    borrowers, decided = np.flatnonzero(~own.decided), own.decided
    statistics = known = None
    if decided.sum() < max(len(borrowers), _ENOUGH_DECIDED) and len(borrowers):
        most = max(_MOST_CELLS // basis.n_basis**2, _FEWEST_CURVES)
        statistics = SufficientStatistics.of(
            curves.take(borrowers[some_rows(len(borrowers), most)]), basis
        )
    if decided.any():
        known = Known(own.coef[decided], own.errors[decided].mean(), own.n_samples[decided].mean())
    return learn(basis, statistics, known, progress, with_slack)


def predict(
    population: Population,
    curves: Curves,
    basis: Basis,
    smoother: Floats,
    progress: Progress | None = None,
) -> Predicted:
    """Predict every curve, and apply `smoother` to its coefficients."""
    work = partial(_predict, population, basis.design(curves.grid), smoother)
    rows, parts = zip(*curves.blocks().collect(work, progress), strict=True)
    coef, errors, sums = zip(*parts, strict=True)
    order = np.argsort(np.concatenate(rows))
    return Predicted(
        np.concatenate(coef)[order], np.concatenate(errors)[order], np.sum(sums, axis=0)
    )


def _predict(
    population: Population, design: sparse.csr_array, smoother: Floats, block: Block
) -> tuple[Ints, Predicted]:
    samples = block.ragged()
    coef, conditional_covariance = (
        np.empty((len(block.rows), len(smoother))),
        np.zeros(smoother.shape),
    )
    for rows, statistics in statistics_in(design, samples):
        means, covariances = population.condition(statistics)
        coef[rows] = means @ smoother
        conditional_covariance += covariances.sum(axis=0)
    errors = samples.errors(design, coef, samples.levels)
    return block.rows, Predicted(coef, errors, smoother.T @ conditional_covariance @ smoother)
