"""A fit's terms: what each spends, and whether the model needs it."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from splinewidgets.engine.bases.tensor import spans_constants
from splinewidgets.engine.regression.hypotheses.wald import (
    ALIKE,
    FLAT,
    PARALLEL,
    Null,
    Test,
    spline_test,
    wald_test,
)
from splinewidgets.engine.regression.terms.spline import SplineTerm

if TYPE_CHECKING:
    from splinewidgets.engine.regression.core import FitCore


def term_tests(fit: "FitCore") -> dict[str, Test]:
    """For each row of `Fit.anova`. A score test needs the rows."""
    about, tests = fit.description, {}
    is_scored = about.is_adaptive or about.n_clusters
    for term, place in fit.formula.terms(fit.basis.margins).items():
        if not isinstance(term, SplineTerm):
            tests[term.names[0]] = _linear_test(fit, np.arange(place.start, place.stop))
            continue
        for name, null in _rows_of(term):
            if null != FLAT and about.lone_levels:
                tests[name] = Test("score")
            elif not is_scored:
                tests[name] = spline_test(term, place, fit.estimate, null)
            elif fit.model is not None:
                tests[name] = fit.looking_at(term.names[0]).score_test(null)
            elif fit.kept.terms is not None:
                tests[name] = fit.kept.terms[name]
            else:
                tests[name] = fit.tests[0] if term == fit.term and null == FLAT else Test("score")
    return tests


def _rows_of(term: SplineTerm) -> Iterator[tuple[str, Null]]:
    yield term.label, FLAT
    if term.by is not None:
        yield term.by.name, ALIKE
        yield f"{term.label} × {term.by.name}", PARALLEL


def _linear_test(fit: "FitCore", places: np.ndarray) -> Test:
    """As in `Fit.coefficients`: with the errors of the support, and the distance from it."""
    support, own = fit.support, fit.estimate.coef[places]
    theirs = places - fit.term.size + support.term.size
    spread = np.column_stack(
        [support.estimate.covariance_root[theirs], own - support.estimate.coef[theirs]]
    )
    return wald_test(own, spread, fit.estimate.null_space[places], support.estimate.df)


def term_edfs(fit: "FitCore") -> dict[str, float]:
    """For each row of `Fit.anova`, the effective degrees of freedom that its test is about."""
    estimate, margins, found = fit.estimate, fit.basis.margins, {}
    terms, spent = fit.formula.terms(margins), np.ones(len(estimate.coef))
    if estimate.multipliers and not fit.is_smooth:
        for multiplier, root in zip(
            estimate.multipliers, fit.formula.penalties(margins), strict=True
        ):
            spent -= multiplier * np.vecdot(estimate.root, root.T @ (root @ estimate.root))
    # What gaps and shapes hold back is put down to the splines that have them.
    lacking = [
        term
        for term in terms
        if isinstance(term, SplineTerm) and (term.shape or not fit.formula.is_shaped)
    ]
    lost = spent.sum() - estimate.model_df - fit.family.is_relative
    for term, place in terms.items():
        if not isinstance(term, SplineTerm):
            found[term.names[0]] = float(term.size)
            continue
        count, has_constant = len(term.levels) or 1, spans_constants(term.margins)
        edf = spent[place].sum() + (term.origin is not None) - count * has_constant
        edf -= lost / len(lacking) * (term in lacking)
        edf = max(float(fit.edfs.get(term.label, math.nan) if fit.is_smooth else edf), 0.0)
        apart = edf * (count - 1) / count
        names = (name for name, _ in _rows_of(term))
        found |= zip(names, (edf, apart + (count - 1) * has_constant, apart), strict=False)
    return found
