"""Poisson and binomial fits by Newton's method."""

import math
from dataclasses import replace

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.regression.families import POISSON, Family, saturated_loglik
from splinewidgets.engine.regression.solvers.cells import Compressor
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError, Estimate
from splinewidgets.engine.regression.solvers.least_squares import Solution, solve

_MAX_ITERATIONS = 100
_MAX_HALVINGS = 40
_CONVERGED_STEP = 1e-7
_FLAT_DEVIANCE = 1e-11
# Near a maximum, Newton's steps shrink fast. Under separation they stay near 1 as the gain fades.
_RUNAWAY_STEP = 0.1
_LEAST_VARIANCE = 1e-30


def fit_generalised(design: Design, family: Family) -> Estimate:
    """The maximum-likelihood estimate, or a ConvergenceError that says where there is none."""
    y, weights = design.rows.y, design.rows.weights_or_ones
    eta = family.link(y + 0.5 if family is POISSON else (weights * y + 0.5) / (weights + 1))
    start = eta - design.linear_predictor(np.zeros(design.matrix.shape[1]))
    first = _newton_step(design, family, eta, start)
    coef, eta = first.coef, design.linear_predictor(first.coef)
    deviance = float(weights @ family.unit_deviance(y, eta))
    direction = first.coef
    for _ in range(_MAX_ITERATIONS):
        if not math.isfinite(deviance):
            break
        step = _newton_step(design, family, eta, 0.0)
        if step.root.shape[1] < first.root.shape[1]:
            raise _separation(design, family, direction)
        direction = step.coef
        change = design.matrix @ direction
        size = np.abs(change).max()
        flat = _FLAT_DEVIANCE * (deviance + weights.mean())
        share, lower = _damped(design, family, eta, change, deviance + flat)
        coef, eta = coef + share * step.coef, eta + share * change
        if size < _CONVERGED_STEP:
            return _estimate(design, family, replace(step, coef=coef), eta)
        if deviance - lower < flat and size > _RUNAWAY_STEP:
            raise _separation(design, family, direction)
        deviance = lower
    raise ConvergenceError(
        f"The {family.name} fit did not converge in {_MAX_ITERATIONS} steps; use fewer knots, "
        "and check that any offset is on the link scale, such as the log of the exposure"
    )


def _newton_step(design: Design, family: Family, eta: Floats, base: Floats | float) -> Solution:
    variance = np.maximum(family.variance(eta), _LEAST_VARIANCE)
    problem = replace(
        design.problem,
        target=base + (design.rows.y - family.inverse(eta)) / variance,
        weights=design.rows.weights_or_ones * variance,
    )
    return solve(Compressor(problem)(design.margins), design.margins)


def _damped(
    design: Design, family: Family, eta: Floats, change: Floats, ceiling: float
) -> tuple[float, float]:
    """The largest halving of the step that does not raise the deviance, and that deviance."""
    rows = design.rows
    for share in 0.5 ** np.arange(_MAX_HALVINGS):
        deviance = rows.weights_or_ones @ family.unit_deviance(rows.y, eta + share * change)
        if deviance <= ceiling:
            break
    return float(share), float(deviance)


def _separation(design: Design, family: Family, step: Floats) -> ConvergenceError:
    """An error that names the rows and terms along which the last step ran away."""
    change = np.abs(design.matrix @ step)
    runaway = design.rows.x[change >= 0.1 * change.max()]
    where = " and ".join(
        margin.axis.stretch(values.min(), values.max())
        for margin, values in zip(design.margins, runaway.T, strict=True)
    )
    covariates = design.rows.covariates
    pulls = np.abs(step[len(step) - covariates.shape[1] :]) * np.ptp(covariates, axis=0)
    terms = [
        term for term, pull in zip(design.terms, pulls, strict=False) if pull >= 0.1 * change.max()
    ]
    cause, advice = f"in rows with {where}", "use fewer knots there"
    if terms:
        cause = f"from {', '.join(map(shown, terms))}"
        advice = "remove that covariate, or merge a level whose outcome never varies"
    outcome = "counts of 0" if family is POISSON else "the outcome"
    return ConvergenceError(
        f"Separation: the model can predict {outcome} perfectly {cause}, "
        f"so its coefficients have no finite estimate; {advice}"
    )


def _estimate(design: Design, family: Family, solution: Solution, eta: Floats) -> Estimate:
    y, weights = design.rows.y, design.rows.weights_or_ones
    squares = weights * (y - family.inverse(eta)) ** 2
    deviance = max(float(weights @ family.unit_deviance(y, eta)), 0.0)
    pearson = np.sum(squares / np.maximum(family.variance(eta), _LEAST_VARIANCE))
    spare_rows = len(y) - solution.root.shape[1]
    # Single trials cannot be overdispersed.
    has_dispersion = spare_rows > 0 and (family is POISSON or np.any((y > 0) & (y < 1)))
    return Estimate(
        solution.coef,
        solution.root,
        solution.null_space,
        scale=1.0,
        rss=float(squares.sum()),
        deviance=deviance,
        loglik=saturated_loglik(family, y, weights) - deviance / 2,
        dispersion=float(pearson / spare_rows) if has_dispersion else None,
    )
