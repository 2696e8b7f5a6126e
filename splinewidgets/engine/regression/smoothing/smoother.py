"""The smooth of a model. docs/reference/methods.md states the method."""

import math
import operator
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.tensor import spans_constants
from splinewidgets.engine.penalised.sandwich import design_effect
from splinewidgets.engine.regression.families import FAMILIES
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.noise.correlation import Correlation
from splinewidgets.engine.regression.noise.model import Noise, skews_of
from splinewidgets.engine.regression.noise.subjects import corrected_meat
from splinewidgets.engine.regression.smoothing.bounds import within_likelihood, within_shape
from splinewidgets.engine.regression.smoothing.component import Component
from splinewidgets.engine.regression.smoothing.iteration import settled
from splinewidgets.engine.regression.smoothing.matrix import Block
from splinewidgets.engine.regression.smoothing.round import Round, random_effects
from splinewidgets.engine.regression.smoothing.start import first_round
from splinewidgets.engine.regression.smoothing.tuning import Posterior, Priors, Tuned
from splinewidgets.engine.regression.solvers.estimate import UNDETERMINED, Estimate
from splinewidgets.engine.regression.solvers.gaussian import squares_statistics
from splinewidgets.engine.regression.solvers.newton import relative, statistics
from splinewidgets.engine.regression.solvers.plugin import quadratic_of
from splinewidgets.engine.regression.terms.formula import Formula
from splinewidgets.engine.regression.terms.spline import Margins
from splinewidgets.engine.subjects import spread_rows
from splinewidgets.engine.threads import one_blas_thread

_FEWEST_DF = 4.0
_MOST_BOUNDING_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Smoothing:
    """An estimate on fine `margins`. `model` has fine bases for its other splines too."""

    model: Model
    margins: Margins
    estimate: Estimate
    noise: Noise
    #: By each curve's variable: places along it, the expected knots at each, and its share of rows.
    densities: Mapping[str, Floats]
    #: By each spline's label, what it spends beside its constants.
    edfs: Mapping[str, float]


def smoothing(model: Model, margins: Margins, is_fixed: bool = False) -> Smoothing:
    """Only the ends of `margins` count, unless the focus `is_fixed`: it then keeps them."""
    with one_blas_thread(True):
        if model.fitter is not None:
            return _by_fitter(first_round(model, margins, is_fixed), model)
        now, tuned = settled(_first(model, margins, is_fixed))
        fit, rows = tuned.refitted(now.near.quadratic(now.coef, now.residuals)), model.rows
        meat, df = None, math.inf
        if rows.subjects is not None:
            left = now.residuals - now.matrix.times(fit.coordinates.coef(fit.minimum) - now.coef)
            meat, df = corrected_meat(now.near, fit.coordinates.directions @ fit.minimum.root, left)
        posterior = tuned.posterior(fit, meat)
        if now.series is not None:
            df = max(len(rows) / now.series.redundancy - posterior.edf, _FEWEST_DF)
        elif meat is None and now.problem.can_be_noisier:
            df = max(
                (len(rows) - posterior.edf) * 2 / (now.tails if model.family.has_scale else 2), 1.0
            )
        last = replace(now.moved(tuned), coef=posterior.coef)
        if model.family.is_count:
            some = spread_rows(len(rows), _MOST_BOUNDING_ROWS)
            loadings, stride = now.matrix.at_rows(some) @ posterior.root, len(rows) / len(some)
            shrinking = within_likelihood(
                last.family, rows.take(some), last.eta[some], loadings, stride
            )
            posterior = posterior._replace(root=posterior.root @ shrinking)
        return _finished(model, last, tuned, posterior, df, _noise(now, last, tuned))


def _first(model: Model, margins: Margins, is_fixed: bool) -> Round:
    """Losses that stop growing as squares do take short steps, so they start from least squares."""
    if not model.family.is_robust:
        return first_round(model.on_rows(model.family.softened(model.rows)), margins, is_fixed)
    # Their weights count rows, and say nothing of a row's spread.
    plain = model.on_rows(replace(model.rows, weights=model.rows.sampling))
    outlines = is_fixed and margins, model.formula.outlines(margins)
    key = "least squares", model.rows, outlines, model.correlation
    if key not in model.shared:
        now, tuned = settled(
            first_round(replace(plain, family=FAMILIES["gaussian"]), margins, is_fixed)
        )
        model.shared[key] = now.moved(tuned)
    return model.shared[key].located(model)


def _noise(now: Round, last: Round, tuned: Tuned) -> Noise:
    """The noise of the rounds, with the size and the shape of y's own residuals."""
    noise, rows, sample = now.noise, now.matrix.rows, now.problem.sample
    effect, variance = now.design_effect, 1.0
    if noise.variance is not None:
        shares = noise.variance(now.problem.sampled_variables, last.eta[sample])
        standard = last.standardised
        size = float(np.sqrt(np.mean(standard**2))) + 1e-100
        sized = replace(noise.variance, constant=noise.variance.constant + math.log(size))
        shares /= shares.mean()
        noise = replace(noise, search_effect=float(np.average(shares, weights=shares**2)))
        negative = 1 / (len(rows) + 1) if rows.y.min() >= 0 else 1.0
        noise = replace(noise, variance=sized, skews=skews_of(standard / size), negative=negative)
        variance = float(np.mean(last.near.plain.weights * last.residuals**2)) + 1e-200
    if now.series is not None and not last.is_exact:
        block = next(each for each in now.matrix.blocks if each.sites is now.series.sites)
        found = Correlation(block.term.margins[0].axis, now.series.share, now.series.reach)
        noise = replace(noise, correlation=found)
    if rows.groups is None and now.problem.model.correlation != "ar1":
        believed = (
            tuned.root.T @ now.family.information(now.matrix, now.eta, now.near.plain) @ tuned.root
        )
        effect = design_effect(believed * tuned.fit.scale / variance, tuned.fit.minimum.shrinkage)
    return replace(noise, design_effect=effect * last.family.optimism(rows, last.eta))


def _by_fitter(first: Round, model: Model) -> Smoothing:
    """By the normal approximation that the fitter's own covariance gives."""
    matrix = first.matrix
    formula, margins, linear = _assembly(model, first, np.eye(matrix.size))
    plain = replace(model, formula=replace(formula, shape=()), shared={}).estimate(margins)
    shift = _assembly(model, first, np.zeros(matrix.size), first.problem.level)[2]
    quadratic = quadratic_of(plain).about(shift).along(linear, np.zeros(matrix.size))
    tuned = Tuned.of(Priors(matrix, first.spread), quadratic, None, adapts=True)
    posterior = tuned.posterior(tuned.fit)
    last = replace(first, coef=posterior.coef, start=None)
    found = _finished(model, last, tuned, posterior, math.inf, Noise())
    loglik = plain.loglik - quadratic.about(posterior.coef).loss / 2
    return replace(found, estimate=replace(found.estimate, loglik=loglik))


def _finished(
    model: Model, last: Round, tuned: Tuned, posterior: Posterior, df: float, noise: Noise
) -> Smoothing:
    """The posterior as an estimate of the model, with the statistics of its own rows."""
    width = posterior.root.shape[1]
    columns = np.column_stack([posterior.coef, posterior.root, posterior.null_space])
    levels = np.eye(columns.shape[1])[0] * last.problem.level
    formula, margins, columns = _assembly(model, last, columns, levels)
    model, root, loose = replace(model, formula=formula), *np.hsplit(columns[:, 1:], [width])
    loose = loose[:, np.abs(loose).max(axis=0, initial=0.0) > UNDETERMINED]
    estimate = Estimate(
        columns[:, 0], loose, 1.0, 0.0, 0.0, 0.0, root, robust_root=root, edf=posterior.edf
    )
    if formula.is_shaped:
        estimate = within_shape(estimate, formula.constraints(margins))
    if model.family.is_relative:
        design = model.design(margins)  # Its columns are centred, and this estimate is not.
        plain = replace(design, problem=replace(design.problem, centres=0 * design.problem.centres))
        estimate = relative(
            plain, replace(estimate, root=estimate.covariance_root, robust_root=None)
        )
    rows, eta = model.rows, formula.linear_predictor(margins, estimate.coef, model.rows)
    figures = statistics(last.family.tuned(rows, eta), rows, eta, posterior.edf)
    if model.family.is_squares:
        figures |= squares_statistics(rows, figures["rss"], len(rows) - posterior.edf)
    if (
        rows.groups is not None
        and model.fitter is None
        and (effects := random_effects(model, rows, eta))
    ):
        names = (
            "scale",
            "deviance",
            "loglik",
            "group_sd",
            "slopes",
            "n_variances",
            "theta",
            "dispersion",
        )
        figures |= {name: getattr(effects, name) for name in names}
    root = estimate.covariance_root * (figures["scale"] > 0 or figures["scale"])
    # A root that is called robust is not said to be too narrow under overdispersion.
    robust = None if figures["scale"] > 0 and figures.get("dispersion") is None else root
    figures |= {"root": root / (figures["scale"] or 1.0), "robust_root": robust, "df": df}
    return Smoothing(
        model, margins, replace(estimate, **figures), noise, _densities(tuned), _edfs(tuned)
    )


def _assembly(
    model: Model, last: Round, columns: Floats, constant: Floats | float = 0.0
) -> tuple[Formula, Margins, Floats]:
    """The formula on bases that hold all levels' knots, and columns of coefficients in its form."""
    matrix, parts = last.matrix, {(): columns[last.matrix.n_splines :]}
    places, terms, constant = iter(matrix.places), [], constant - last.problem.centres @ parts[()]
    for block in matrix.blocks:
        joint = _joint(block)
        pairs = zip(block.components, islice(places, len(block.components)), strict=True)
        part = np.concatenate([each.carried(columns[place], joint) for each, place in pairs])
        if spans_constants(joint.margins):
            part, constant = part + constant, 0.0
        parts[block.term.names] = part  # type: ignore[index]
        terms.append(replace(block.term, margins=joint.margins))
    margins = terms[0].margins
    formula = model.formula.with_splines(margins, terms[1:])
    return formula, margins, formula.assembled(margins, parts)  # type: ignore[arg-type]


def _joint(block: Block) -> Component:
    """B-splines that span every level's, and their features."""
    features, margins = {each for own in block.components for each in own.features}, []
    for levels in zip(*(each.margins for each in block.components), strict=True):
        wanted = [each.knot_values for each in set(levels)] + [f.knots(levels[0]) for f in features]
        knots = reduce(operator.or_, (Counter(each.tolist()) for each in wanted))
        margins.append(levels[0].with_knots(sorted(knots.elements())))
    return Component(tuple(margins))


def _densities(tuned: Tuned) -> dict[str, Floats]:
    """Each curve's edf along its variable, with its features' knots, as a mean over its levels."""
    edfs, found = iter(tuned.edfs), {}
    for block in tuned.priors.matrix.blocks:
        spent, first = list(islice(edfs, len(block.components))), block.components[0]
        if first.is_curve:
            points = [each.roughness.points for each in block.components]
            knots = [f.density(first.margins[0]) for own in block.components for f in own.features]
            places, which = np.unique(np.concatenate(points + knots), return_inverse=True)
            sums = np.bincount(which, np.concatenate(spent + [np.ones(len(k)) for k in knots]))
            nearest = np.searchsorted((places[1:] + places[:-1]) / 2, block.sites.points[:, 0])
            rows = np.bincount(nearest, block.sites.counts, len(places)) / len(block.sites.codes)
            found[block.term.names[0]] = np.array([places, sums / len(block.components), rows])
    return found


def _edfs(tuned: Tuned) -> dict[str, float]:
    matrix, found = tuned.priors.matrix, defaultdict[str, float](float)
    for each, (block, _), bent in zip(matrix.components, matrix.located(), tuned.edfs, strict=True):
        free = each.free.shape[1] - spans_constants(each.margins)
        found[block.term.label] += float(bent.sum()) + each.n_featured + free
    return dict(found)
