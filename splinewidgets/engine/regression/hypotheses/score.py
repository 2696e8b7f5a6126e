"""Score tests, which fit only the null model and so look at no chosen knot.

Its residuals are scored against ever finer waves along x, under the smooth's noise, and the best of
a few numbers of waves is judged against the best that noise would give (Neyman's smooth test, with
the order chosen from the data). With subjects the scores' variance is their own (Boos 1992,
Am. Stat. 46, 327–333), which holds the size where a Wald test on a sandwich does not.
"""

import math
from dataclasses import replace
from functools import cache, partial, reduce
from typing import NamedTuple

import numpy as np
from scipy.special import betaincc, chdtrc

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.regression.hypotheses.wald import ALIKE, PARALLEL, Null, Test, polynomials
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.noise.correlation import Series
from splinewidgets.engine.regression.noise.model import Noise, Whitened
from splinewidgets.engine.regression.noise.variance import WINSOR
from splinewidgets.engine.regression.placement import placed_knots
from splinewidgets.engine.regression.solvers.design import Matrix
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError, Estimate
from splinewidgets.engine.regression.solvers.marginal import linearised
from splinewidgets.engine.regression.terms.spline import Margins, SplineTerm
from splinewidgets.engine.threads import one_blas_thread

_WAVE_COUNTS = np.array([1, 2, 3, 5, 8, 13, 21, 34])
_MOST_FUNCTIONS, _OTHER_KNOTS = 48, 12
_UNITS_PER_WAVE, _EVENTS_PER_WAVE = 4, 15
_DRAWS = 20_000


class Pilot(NamedTuple):
    """What the smooth found: the noise, and each row's linear predictor."""

    noise: Noise
    eta: Floats


def adaptive_test(
    model: Model, margins: Margins, coef: Floats, noise: Noise | None, null: Null
) -> Test:
    """For a smooth's model, margins, coefficients and noise."""

    def find() -> Test:
        rows = model.rows
        outlines = tuple(
            BSplineBasis(
                degree=margin.degree,
                domain=margin.bounds if margin.periodic or low == high else (low, high),
                boundary="periodic" if margin.periodic else "free",
                axis=margin.axis,
            )
            for margin, (low, high) in zip(margins, rows.ranges, strict=True)
        )
        size = _MOST_FUNCTIONS
        if math.isinf(null.shared):  # The null model then spends them all.
            size = min(size, int(model.family.n_events(rows)) // (2 * _UNITS_PER_WAVE))
        most = max(round(size ** (1 / len(outlines))) - 4, 0)
        fine = tuple(
            outline.with_knots(placed_knots(x, outline, min(most, max(len(values) - 4, 0)), "rows"))
            for outline, x, values in zip(outlines, rows.ordered, rows.distinct, strict=True)
        )
        splines = [
            replace(term, margins=tuple(map(_coarser, term.margins)), shape=())
            for term in model.formula.splines
        ]
        formula = replace(model.formula, shape=()).with_splines(fine, splines)
        free = replace(model, formula=formula, index=None, correlation=None)
        pilot = Pilot(noise or Noise(), model.formula.linear_predictor(margins, coef, rows))
        with one_blas_thread():
            return Test("adaptive score", *_test(free, fine, pilot, null))

    return model.remembered(("score test", null), find)


def fixed_test(model: Model, margins: Margins, null: Null) -> Test:
    """The same for clustered rows and knots that were fixed in advance, on all their functions."""
    with one_blas_thread():
        return Test("score", *_test(replace(model, index=None), margins, None, null))


def _coarser(margin: BSplineBasis) -> BSplineBasis:
    knots = margin.breakpoints[1:-1]
    return (
        margin.with_knots(knots[len(knots) // _OTHER_KNOTS // 2 :: len(knots) // _OTHER_KNOTS + 1])
        if len(knots) > _OTHER_KNOTS
        else margin
    )


def _null_model(model: Model, margins: Margins, null: Null) -> tuple[Model, Margins]:
    rows, formula = model.rows, model.formula
    if null == PARALLEL:  # The levels are then a covariate like any other.
        return replace(model, formula=replace(formula, by=None)), margins
    if null == ALIKE:
        others = tuple(each for each in formula.covariates if each.name != formula.by)
        values = np.delete(rows.covariates, formula.places[str(formula.by)], axis=1)
        formula = replace(formula, covariates=others, by=None)
        return replace(model, rows=replace(rows, covariates=values), formula=formula), margins
    return model, tuple(
        BSplineBasis(
            degree=null.apart,
            domain=each.bounds if each.periodic else _span(each, ends),
            boundary="periodic" if each.periodic else "free",
            axis=each.axis,
        )
        for each, ends in zip(margins, rows.ranges, strict=True)
    )


def _test(model: Model, margins: Margins, pilot: Pilot | None, null: Null) -> tuple[float, ...]:
    """The statistic, its degrees of freedom and its p-value; nothing if there is no test."""
    rows = model.rows
    if any(polynomials(margin, null.apart > 0).shape[1] <= null.apart for margin in margins):
        return ()
    simpler, simple = _null_model(model, margins, null)
    is_penalised = pilot and (model.formula.splines or math.isinf(null.shared))
    try:
        fitted = simpler.estimate(simple, "reml" if is_penalised else None)
    except ConvergenceError:
        return ()
    if not fitted.rss:
        return ()
    eta = simpler.formula.linear_predictor(simple, fitted.coef, simpler.rows)
    near = _whitened(model, margins, eta, fitted, pilot or Pilot(Noise(), eta))
    waves, fitted_waves = _waves(model.formula.spline(margins), near.gram, null)
    score, variance, bounding, n_units = _score(near, fitted_waves)
    room = (n_units or len(rows)) / (_UNITS_PER_WAVE if pilot else 1.5)
    if pilot and not model.family.has_scale:
        room = min(room, model.family.n_events(rows) / _EVENTS_PER_WAVE)
    # The levels of `by`, and a net's like waves, come in together, so that their order has no say.
    ends = np.cumsum([each.shape[1] for each in waves])
    if not len(ends):
        return ()
    wanted = np.minimum(_WAVE_COUNTS * ends[0] if pilot else ends[-1:], min(room, ends[-1]))
    counts = ends[np.maximum(np.searchsorted(ends, wanted, side="right") - 1, 0)]
    used = np.hstack(waves)[:, : counts.max()]
    standard = score @ used @ _orthonormal(used.T @ variance @ used)
    if not len(standard) or 0 < n_units <= len(standard):
        return ()
    counts = np.unique(np.minimum(counts, len(standard)))
    squares = np.cumsum(standard**2)[counts - 1]
    if n_units:  # As in an F test, the squares are set against what the waves leave over.
        bounded = standard
        if bounding is not variance:
            bounded = score @ used @ _orthonormal(used.T @ bounding @ used)
        taken = np.minimum([bounded[:n] @ bounded[:n] for n in counts], squares)
        left = np.maximum(n_units - taken, 1e-300)
        p_values = betaincc(counts / 2, (n_units - counts) / 2, squares / (squares + left))
    else:
        p_values = chdtrc(counts, squares)
    best = int(np.argmin(p_values))
    p_value = _allowing_for_choice(float(p_values[best]), tuple(counts.tolist()))
    return float(squares[best]), int(counts[best]), p_value


def _span(margin: BSplineBasis, observed: tuple[float, float]) -> tuple[float, float]:
    return min(margin.bounds[0], observed[0]), max(margin.bounds[1], observed[1])


def _whitened(
    model: Model, margins: Margins, eta: Floats, null: Estimate, pilot: Pilot
) -> Whitened:
    rows, family = model.rows, replace(model.family, theta=null.theta)
    plain, design = linearised(family, rows, eta, null), model.design(margins)
    if rows.subjects is not None:
        return Whitened(design, family, eta, plain, effects=None if rows.groups is None else null)
    variables, series = model.variables(margins), None
    if (found := pilot.noise.correlation) is not None:
        terms = model.formula.spline(margins), *model.formula.splines
        sites = next(term for term in terms if found.axis.name in term.names).sites(variables)
        series = Series(sites, found.share, found.reach)
    if not family.has_scale:
        variances = pilot.noise.variances(rows, variables, eta, plain.weights)[0]
        return Whitened(design, family, eta, plain, variances, series)
    variances = pilot.noise.variances(rows, variables, pilot.eta, plain.weights)[0]
    # Where the null model misses the smooth by far, a few rows would swell the scale for all.
    variances = np.maximum(variances, plain.weights * ((pilot.eta - eta) / WINSOR) ** 2)
    variances /= variances.mean()  # The test finds its own scale; an exact fit's would overflow.
    return Whitened(design, family, eta, plain, variances, series)


def _waves(term: SplineTerm, gram: Floats, null: Null) -> tuple[list[Floats], Floats]:
    """Sets of ever rougher functions that the null model cannot mimic, and that model's own.

    A line comes first, then a parabola, which is the commonest bend, and then cosines.
    """
    sides, paces = [], []
    for margin in term.margins:
        powers = polynomials(margin, 1)[:, ::-1]
        if powers.shape[1] > 1:
            powers = np.column_stack([powers, (powers[:, 1] - 0.5) ** 2])
        sides.append(np.hstack([powers, _cosines(margin)[:, 1:]])[:, : margin.n_basis])
        paces.append(np.arange(sides[-1].shape[1]))
    levels, others = len(term.levels) or 1, len(gram) - term.size
    highest = np.tile(np.ravel(reduce(np.maximum.outer, paces)), levels)
    pace = np.tile(np.ravel(reduce(np.add.outer, [each**2 for each in paces])), levels)
    allowed = np.repeat([null.shared, *[null.apart] * (levels - 1)], len(highest) // levels)
    pace = np.append(np.zeros(others), np.where(highest <= allowed, 0, pace + 1))
    order = np.argsort(pace, kind="stable")
    # The first functions are shared by all levels, and the rest are the other levels' own.
    splines, own = term.product(sides), len(highest) // levels
    splines[:, :own] = np.tile(splines[:own, :own], (levels, 1))
    splines = np.pad(splines, ((0, others), (0, 0)))
    candidates = np.hstack([np.eye(len(gram))[:, term.size :], splines])[:, order]
    sizes = np.abs(candidates).T @ np.sqrt(np.abs(gram.diagonal()))
    candidates /= np.where(sizes > 0, sizes, 1.0)
    mixing = _orthonormal(candidates.T @ gram @ candidates, floor=1e-10)
    paces_found = pace[order][len(mixing) - 1 - np.argmax(mixing[::-1] != 0, axis=0)]
    waves = candidates @ mixing
    sets = [waves[:, paces_found == each] for each in np.unique(paces_found) if each]
    return sets, waves[:, paces_found == 0]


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


def _score(near: Whitened, fitted: Floats) -> tuple[Floats, Floats, Floats, int]:
    """The likelihood's slope and its variance; then the number of units that showed that, or 0.

    Between them is the variance under which no statistic can exceed that number.
    """
    design, family, rows = near.design, near.family, near.design.rows
    residuals, n_fitted = near.residuals, fitted.shape[1]
    if rows.subjects is None and family.has_scale:  # The null model was fitted without the noise.
        step = fitted @ (design.correlate(near.solve(residuals)) @ fitted)
        residuals = residuals - design.times(step)
    scores = near.solve(residuals)
    score = design.correlate(scores)
    centred = partial(_about_the_mean, design, near.weights) if family.is_relative else np.asarray
    if rows.subjects is not None:
        shares = design.sums_by(rows.subjects, scores)
        observed = centred((shares.T @ shares).toarray())
        return score, observed, observed, shares.shape[0]
    expected, spare = near.gram, 0
    if family.has_scale or near.series is not None:
        spare = max((near.series.n_rows if near.series else len(rows)) - n_fitted, 1)
        expected = expected * float(scores @ residuals) / spare
    if near.series is not None:
        return score, expected, expected, spare
    # Where events are rare or noise is uneven, the expected variance is too small when a large
    # residual falls, and the observed when none does. Their mean keeps the tails of both in check.
    return score, (expected + centred(design.gram(scores**2))) / 2, expected, spare


def _about_the_mean(design: Matrix, weights: Floats, products: Floats) -> Floats:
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
