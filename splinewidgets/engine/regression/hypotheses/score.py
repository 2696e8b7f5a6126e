"""Tests that no search can bias, because they look at no chosen knot.

Only the null model is fitted. Its residuals are scored against ever finer waves along x, and the
best of a few numbers of waves is judged against the best that noise would give (Neyman's smooth
test, with the order chosen from the data).
"""

from dataclasses import replace
from functools import cache, partial, reduce

import numpy as np
from scipy.special import betaincc, chdtrc

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.regression.hypotheses.wald import HYPOTHESES, Test, polynomials
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.placement import placed_knots
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError, Estimate
from splinewidgets.engine.regression.solvers.mixed import less_effects
from splinewidgets.engine.regression.terms.formula import Margins
from splinewidgets.engine.regression.terms.spline import SplineTerm
from splinewidgets.engine.subjects import count_subjects
from splinewidgets.engine.threads import one_blas_thread

_METHOD = "adaptive score"
_WAVE_COUNTS = np.array([1, 2, 3, 5, 8, 13, 21, 34])
_MOST_FUNCTIONS = 48
_UNITS_PER_WAVE, _EVENTS_PER_WAVE = 4, 15
# Fewer subjects than this cannot show their own variance, so the model's is taken.
_FEWEST_SUBJECTS = 8
_DRAWS = 20_000


def score_tests(model: Model, margins: Margins) -> tuple[Test, ...]:
    """A test for each of the `HYPOTHESES`. Of `margins`, only axes and periods count."""
    outlines = tuple(
        BSplineBasis(
            domain=margin.bounds if margin.periodic or low == high else (low, high),
            boundary="periodic" if margin.periodic else "free",
            axis=margin.axis,
        )
        for margin, (low, high) in zip(margins, model.rows.ranges, strict=True)
    )

    def find() -> tuple[Test, ...]:
        free = replace(model, formula=replace(model.formula, shape=()), index=None)
        with one_blas_thread():
            return tuple(_test(free, outlines, degree) for degree in HYPOTHESES.values())

    return model.remembered(("score tests", outlines), find)


def _test(model: Model, outlines: Margins, degree: int) -> Test:
    if degree and any(outline.periodic for outline in outlines):
        return Test(_METHOD)
    rows, simple = model.rows, tuple(outline.with_degree(degree) for outline in outlines)
    try:
        null = model.estimate(simple, "reml" if model.formula.smooths else None)
    except ConvergenceError:
        return Test(_METHOD)
    if not null.rss:
        return Test(_METHOD)
    plain = model.design(simple)
    eta = plain.linear_predictor(plain.centred(null.coef))
    most = max(round(_MOST_FUNCTIONS ** (1 / len(outlines))) - 4, 0)
    fine = tuple(
        outline.with_knots(placed_knots(x, outline, min(most, max(len(values) - 4, 0)), "rows"))
        for outline, x, values in zip(outlines, rows.ordered, rows.distinct, strict=True)
    )
    design, gram = model.design(fine), model.quadratic(fine, eta, null).gram
    waves = _waves(model.formula.spline(fine), gram, degree)
    score, variance, n_units = _score(model, design, eta, null, gram)
    room = (n_units or len(rows)) / _UNITS_PER_WAVE
    if not model.family.is_squares:
        room = min(room, model.family.n_events(rows) / _EVENTS_PER_WAVE)
    waves = waves[:, : max(int(room), 1)]
    standard = score @ waves @ _orthonormal(waves.T @ variance @ waves)
    if not len(standard):
        return Test(_METHOD)
    counts = np.unique(np.minimum(_WAVE_COUNTS, len(standard)))
    squares = np.cumsum(standard**2)[counts - 1]
    # A variance that comes from the same scores bounds the statistic by their number.
    p_values = (
        betaincc(counts / 2, (n_units - counts) / 2, np.minimum(squares / n_units, 1))
        if n_units
        else chdtrc(counts, squares)
    )
    best = int(np.argmin(p_values))
    p_value = _allowing_for_choice(float(p_values[best]), tuple(counts.tolist()))
    return Test(_METHOD, float(squares[best]), int(counts[best]), p_value)


def _waves(term: SplineTerm, gram: Floats, degree: int) -> Floats:
    """Coefficients of ever rougher functions, of which the null model can mimic no part."""
    allowed, lines = (term.product([polynomials(m, d) for m in term.margins]) for d in (degree, 1))
    pace = reduce(np.add.outer, [np.arange(size) ** 2 for size in term.sizes[term.lead :]])
    order = np.argsort(np.tile(np.ravel(pace), len(term.levels) or 1), kind="stable")
    cosines = term.product([_cosines(margin) for margin in term.margins])[:, order]
    splines = np.pad(np.hstack([allowed, lines, cosines]), ((0, len(gram) - term.size), (0, 0)))
    candidates = np.hstack([np.eye(len(gram))[:, term.size :], splines])
    sizes = np.abs(candidates).T @ np.sqrt(np.abs(gram.diagonal()))
    candidates /= np.where(sizes > 0, sizes, 1.0)
    mixing = _orthonormal(candidates.T @ gram @ candidates, floor=1e-10)
    is_new = mixing[len(gram) - term.size + allowed.shape[1] :].any(axis=0)
    return (candidates @ mixing[:, is_new])[:, : _WAVE_COUNTS[-1]]


def _cosines(margin: BSplineBasis) -> Floats:
    """On knots at quantiles, these are waves in the rank of x, so skew does not matter."""
    turns = np.arange(margin.n_basis)
    angles = np.pi * (turns[:, None] + 0.5) / margin.n_basis
    if margin.periodic:
        return np.cos(2 * angles * ((turns + 1) // 2) - np.pi / 2 * (turns % 2))
    return np.cos(angles * turns)


def _orthonormal(gram: Floats, floor: float = 0.0) -> Floats:
    """Gram–Schmidt in the given order, which passes over what depends on earlier columns."""
    found = np.empty((len(gram), 0))
    for place, unit in enumerate(np.eye(len(gram))):
        rest = unit - found @ (gram[place] @ found)
        rest -= found @ (rest @ gram @ found)
        if (square := rest @ gram @ rest) > max(1e-8 * gram[place, place], floor):
            found = np.column_stack([found, rest / square**0.5])
    return found


def _score(
    model: Model, design: Design, eta: Floats, null: Estimate, gram: Floats
) -> tuple[Floats, Floats, int]:
    """The likelihood's slope, its variance, and the number of units that showed that, or 0."""
    rows, family = model.rows, replace(model.family, theta=null.theta)
    scores, weights = family.working(rows, eta)
    scores = less_effects(scores, rows, null)
    score, count = design.correlate(scores), count_subjects(rows.subjects)
    centred = partial(_about_the_mean, design, weights) if family.is_survival else np.asarray
    if rows.subjects is not None and (count >= _FEWEST_SUBJECTS or null.group_sd is None):
        shares = design.sums_by(rows.subjects, scores)
        return score, centred((shares.T @ shares).toarray()), count
    expected = gram * null.scale**2 * max(null.dispersion or 1.0, 1.0)
    if rows.subjects is not None:
        return score, expected, 0
    if family.is_squares:
        return score, design.gram(scores**2), len(rows)
    # Where events are rare, the expected variance is too small when one falls and the observed
    # when none does. Their mean keeps the tails of both in check.
    return score, (expected + centred(design.gram(scores**2))) / 2, 0


def _about_the_mean(design: Design, weights: Floats, products: Floats) -> Floats:
    """Products of scores for columns less their means, which a partial likelihood ignores.

    The means of each risk set would follow the last few survivors, and understate the variance.
    """
    constant = np.arange(design.size) < design.n_splines
    centring = np.eye(design.size) - np.outer(design.correlate(weights) / weights.sum(), constant)
    return centring @ products @ centring.T


def _allowing_for_choice(p_value: float, counts: tuple[int, ...]) -> float:
    """How often the least of the p-values is this small by chance."""
    least = _least_p_values(counts)
    rare = 20  # Beyond the draws, Bonferroni's bound takes over.
    share = max(int(np.searchsorted(least, p_value)), rare) / _DRAWS
    return min(max(share, p_value), p_value * len(counts))


@cache
def _least_p_values(counts: tuple[int, ...]) -> Floats:
    steps = np.random.default_rng(0).chisquare(np.diff(counts, prepend=0), (_DRAWS, len(counts)))
    return np.sort(chdtrc(counts, steps.cumsum(axis=1)).min(axis=1))
