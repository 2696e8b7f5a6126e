"""One term of a fit, with the others held at typical values. Points are plain numbers.

The limits are found as those of `Fit.interval` are, so a picture and Python cannot differ.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.tensor import join_margins
from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.regression.core import Findings, FitCore
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.inference.combinations import Combinations, at_points, of_level
from splinewidgets.engine.regression.inference.intervals import Question, reaches
from splinewidgets.engine.regression.inference.survival import survival_curves
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.estimate import UNDETERMINED

#: Covariates by name, each with a number or with the place of a level.
Held = tuple[tuple[str, float], ...]


class Limits(NamedTuple):
    """Which 95% limits to find. `still` ones are the smooth's, if the knots were chosen."""

    kind: Literal["none", "own", "still"] = "own"
    simultaneous: bool = False


NO_LIMITS = Limits("none")


class Estimates(NamedTuple):
    """Link-scale values at some points, with their limits. They are NaN where no row decides."""

    x: Floats
    mean: Floats
    low: Floats
    high: Floats


def along(
    fit: Fit, x: Floats, margin: int, held: Mapping[int, float], limits: Limits, order: int = 0
) -> Estimates:
    """The spline or a derivative along one margin, with the other margins `held`."""
    places = range(len(fit.margins))
    points = np.column_stack([x if at == margin else np.full(len(x), held[at]) for at in places])
    orders = [order * (at == margin) for at in places]
    return _estimates(
        fit, x, lambda core: at_points(core, points, core.formula.typical, "linear", orders), limits
    )


def against(fit: Fit, x: Floats, reference: float, limits: Limits) -> Estimates:
    """A curve less its own value at the reference."""

    def question(core: FitCore) -> Combinations:
        here, there = (
            at_points(core, at[:, None], core.formula.typical, "linear")
            for at in (x, np.full_like(x, reference))
        )
        return here - there

    return _estimates(fit, x, question, limits)


def between(fit: Fit, x: Floats, pair: tuple[int, int], limits: Limits) -> Estimates:
    """The curve of one level of `by`, less that of another."""

    def question(core: FitCore) -> Combinations:
        first, second = (of_level(core, x[:, None], place, "linear") for place in pair)
        return first - second

    found = _estimates(fit, x, question, limits)
    if set(pair) & set(fit.description.lone_levels):  # One cluster gives no robust error.
        return found._replace(low=np.nan * x, high=np.nan * x)
    return found


def effect(fit: Fit, name: str, values: Floats, limits: Limits) -> Estimates:
    """What changes when a numeric covariate moves from its typical value to these."""

    def question(core: FitCore) -> Combinations:
        x = np.tile(np.mean(core.description.ranges, axis=1), (len(values), 1))
        moved = np.tile(core.formula.typical, (len(values), 1))
        moved[:, core.formula.places[name].start] = values
        usual = at_points(core, x, core.formula.typical, "linear")
        return at_points(core, x, moved, "linear") - usual

    return _estimates(fit, values, question, limits)


def _estimates(fit: Fit, x: Floats, question: Question, limits: Limits) -> Estimates:
    core = fit._core
    if limits.kind == "none":
        mean = question(core).values(core.estimate)
        return Estimates(x, mean, mean, mean)
    source = core.support if limits.kind == "still" else core
    centres, errors, spans = reaches(source, source.support, question, 0.95, limits.simultaneous)
    mean = centres if source is core else question(core).values(core.estimate)
    return Estimates(x, mean, centres - spans * errors, centres + spans * errors)


def survival(fit: Fit, times: Floats, x: Floats, values: Floats) -> Floats:
    """A Cox curve's `survival_curves` at some x and coded covariates, in the first stratum."""
    return survival_curves(fit._core, times, x[:, None], values, np.zeros(len(x), dtype=np.intp))


def section(fit: Fit, at: Mapping[int, Floats | float]) -> Floats:
    """The coefficients after evaluating some margins, on a grid or at one number, which drops it.

    Evaluating none gives the control net, and evaluating all gives the link-scale mean.
    """
    core = fit._core
    # The directions that the data leave loose ride along behind the coefficients.
    columns = np.column_stack([core.estimate.coef, core.estimate.null_space])
    values = columns[_held_level(core)].reshape(*fit.basis.shape, -1)
    for place in sorted(at, key=lambda place: np.size(at[place])):
        values = fit.margins[place].combine(values, np.atleast_1d(at[place]), place)
    values = values.squeeze(tuple(place for place in at if np.ndim(at[place]) == 0))
    loose = np.abs(values[..., 1:]).max(axis=-1, initial=0.0) > UNDETERMINED
    return np.where(loose, np.nan, values[..., 0] + core.typical_shift)


def linear_predictor(fit: Fit, rows: Rows) -> Floats:
    """The link-scale mean of any rows of the fit's table, at their own covariates."""
    return fit._core.linear_predictor(rows)


def typical_predictor(fit: Fit, rows: Rows) -> Floats:
    """The same at typical covariates. A curve's rows keep their level of `by`, but not a net's."""
    core = fit._core
    if len(fit.margins) == 1:
        coef = core.estimate.coef[: core.term.size].reshape(core.term.sizes)
        whole = Spline(join_margins(core.term.factors), coef)
        return whole.at(core.formula.points(rows.x, rows.covariates)) + core.typical_shift
    coef = core.estimate.coef[_held_level(core)].reshape(fit.basis.shape)
    return Spline(fit.basis, coef).at(rows.x) + core.typical_shift


def partial_residuals(fit: Fit, rows: Rows) -> Floats:
    """The `typical_predictor` of any rows, plus their working residuals."""
    residuals = fit.family.working_residuals(rows, linear_predictor(fit, rows))
    return typical_predictor(fit, rows) + residuals


def _held_level(core: FitCore) -> slice:
    """The coefficients of the level of `by` that is held, or else of the first."""
    start = core.basis.n_basis * int(dict(core.formula.held).get(core.formula.by or "", 0))
    return slice(start, start + core.basis.n_basis)


def adjustable(fit: Fit) -> dict[str, Covariate]:
    """The covariates whose values in a picture can be chosen. A net shows one level of `by`."""
    formula, is_net = fit.description.formula, len(fit.margins) > 1
    return {each.name: each for each in formula.covariates if is_net or each.name != formula.by}


def holding(fit: Fit, held: Held) -> Fit:
    """The fit with these values for typical ones, as far as they are `adjustable`."""
    held = tuple(pair for pair in held if pair[0] in adjustable(fit))
    return type(fit)(fit._core.holding(held)) if held else fit


def by_level(fit: Fit, with_smooth: bool = False) -> list[Fit]:
    """A curve's fit for each level of `by`; or else the fit alone."""
    levels = fit.levels if len(fit.margins) == 1 else ()
    cores = [fit._core.of_level(place) for place in range(len(levels))]
    if with_smooth and not fit.chosen:  # A level has no rows from which to find it.
        smooth = fit._core.smooth
        cores = [replace(each, kept=Findings(smooth.of_level(i))) for i, each in enumerate(cores)]
    return list(map(Fit, cores)) or [fit]


def binding_constraints(fit: Fit) -> Floats:
    """The rows of the spline's shape constraints that hold with no room to spare."""
    term = fit._core.term
    rows, coef = term.constraints(), fit._core.estimate.coef[: term.size]
    return rows[rows @ coef <= 1e-8 * np.ptp(coef) + 1e-13 * np.abs(coef).max()]
