"""Passes over the curves that borrow."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints, Progress
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.functional.borrowing.evidence import Evidence, evidence_in
from splinewidgets.engine.functional.borrowing.learning import Known, learn
from splinewidgets.engine.functional.borrowing.population import Population
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.least_squares import Coefficients
from splinewidgets.engine.functional.storage.blocks import Block
from splinewidgets.engine.inputs.limits import MAX_BORROWING_FUNCTIONS, within_limit
from splinewidgets.engine.subjects import some_rows

#: The population is learned from as many borrowers as have this many numbers of evidence.
_EVIDENCE_CELLS = 2**20
_FEWEST_CURVES = 50
_ENOUGH_LENDERS = 10


class Loan(NamedTuple):
    """Borrowers' coefficients and errors, and the sum of their conditional covariances."""

    coef: Floats
    errors: Floats
    doubt: Floats


def check_size(basis: Basis) -> None:
    what = "functions for curves that borrow from each other"
    within_limit(basis.n_basis, MAX_BORROWING_FUNCTIONS, what, "use fewer knots")


def population_of(
    curves: Curves, basis: Basis, own: Coefficients, progress: Progress | None = None
) -> Population:
    """The population of curves whose unpenalised projection is `own`.

    If most curves decide their coefficients, it is theirs alone. A basis never fits exactly, and at
    the edge of a gap the misfit of the others would pass for wide swings inside it.
    """
    check_size(basis)
    borrowers, decided = np.flatnonzero(~own.decided), own.decided
    evidence = known = None
    if decided.sum() < max(len(borrowers), _ENOUGH_LENDERS) and len(borrowers):
        most = max(_EVIDENCE_CELLS // basis.n_basis**2, _FEWEST_CURVES)
        evidence = Evidence.of(curves.take(borrowers[some_rows(len(borrowers), most)]), basis)
    if decided.any():
        known = Known(own.coef[decided], own.errors[decided].mean(), own.n_samples[decided].mean())
    return learn(basis, evidence, known, progress)


def lend(
    population: Population,
    curves: Curves,
    basis: Basis,
    smoother: Floats,
    progress: Progress | None = None,
) -> Loan:
    """Predict every curve, and apply `smoother` to its coefficients."""
    work = partial(_lend, population, basis.design(curves.grid), smoother)
    rows, loans = zip(*curves.blocks().collect(work, progress), strict=True)
    coef, errors, doubts = zip(*loans, strict=True)
    order = np.argsort(np.concatenate(rows))
    return Loan(np.concatenate(coef)[order], np.concatenate(errors)[order], np.sum(doubts, axis=0))


def _lend(
    population: Population, design: sparse.csr_array, smoother: Floats, block: Block
) -> tuple[Ints, Loan]:
    samples = block.ragged()
    coef, doubt = np.empty((len(block.rows), len(smoother))), np.zeros(smoother.shape)
    for rows, evidence in evidence_in(design, samples):
        means, covariances = population.condition(evidence)
        coef[rows] = means @ smoother
        doubt += covariances.sum(axis=0)
    errors = samples.errors(design, coef, samples.levels)
    return block.rows, Loan(coef, errors, smoother.T @ doubt @ smoother)
