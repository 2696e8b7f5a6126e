"""Fits of any family by Newton's method, with or without penalties and constraints."""

import math
from dataclasses import replace

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.solvers import reml
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError, Estimate
from splinewidgets.engine.regression.solvers.penalised import Coordinates, Minimum, Penalty
from splinewidgets.engine.regression.solvers.quadratic import Quadratic

_MAX_ITERATIONS = 150
_USUAL_STEPS = 15
_MAX_HALVINGS = 60
_CONVERGED_STEP = 1e-7
_FLAT_DEVIANCE = 1e-11
_MOST_FLAT_STEPS = 6
# Near a maximum, Newton's steps shrink fast. Under separation they stay near 1 as the gain fades.
_RUNAWAY_STEP = 0.1
# Under a canonical link, a Newton step this short always lowers the deviance.
_SAFE_STEP = 0.5
_FAR = 300.0
# With this share of its first information left, a direction is as good as separated.
_LEAST_INFORMATION = 1e-10
# Multipliers are held once they move the linear predictor so little, or after so many steps.
_SETTLED_STEP = 1e-4
_MOST_TUNING_STEPS = 30
# The drift of the curvature matters in proportion to 1 / rows.
_MOST_ROWS_WITH_DRIFT = 10_000


def working_quadratic(design: Design, family: Family, eta: Floats) -> Quadratic:
    """The deviance near any linear predictor, about coefficients of 0. `loss` is Pearson's."""
    rows = design.rows
    working = family.working(rows, eta)
    terms = eta if rows.offset is None else eta - rows.offset
    pulls = working.scores + family.curvature_times(rows, eta, working, terms)
    loss = np.sum(working.scores**2 / working.weights) + (working.scores + pulls) @ terms
    gram = family.information(design, eta, working)
    return Quadratic(np.zeros(design.size), float(loss), design.correlate(pulls), gram)


def maximise_likelihood(
    design: Design,
    family: Family,
    penalty: Penalty,
    constraints: Floats | None,
    start: Floats | None = None,
) -> Estimate:
    """The estimate, or a ConvergenceError that says where there is none.

    `start` is a linear predictor that is known to be near.
    """
    rows = design.rows
    start = family.start(rows) if start is None else start
    coordinates, quadratic = _first_quadratic(design, family, penalty, constraints, start)
    directions = coordinates.directions
    try:
        multipliers = reml.multipliers(coordinates, quadratic)
        best = coordinates.minimum(quadratic, multipliers)
    except np.linalg.LinAlgError:
        weakest = np.linalg.eigh(quadratic.gram)[1][:, 0]
        raise _separation(design, family, directions @ weakest) from None
    place, step = best.place, best.place
    eta = design.linear_predictor(directions @ place)
    is_tuning, flat_steps = penalty.multipliers is None, 0
    for iteration in range(_MAX_ITERATIONS):
        if not np.isfinite(family.inverse(eta.max(keepdims=True))).all():
            break
        family = family.tuned(rows, eta)
        working = family.working(rows, eta)
        gram = family.information(design, eta, working)
        quadratic = Quadratic(place, 0.0, design.correlate(working.scores), gram)
        quadratic = quadratic.along(directions, place)
        try:
            if is_tuning:
                drift = _drift(design, family, eta, directions @ best.root) @ directions
                multipliers = reml.multipliers(coordinates, quadratic, drift=drift)
            best = coordinates.minimum(quadratic, multipliers)
        except np.linalg.LinAlgError:
            raise _separation(design, family, directions @ step) from None
        step = best.place - place
        change = design.times(directions @ step)
        size = max(change.max(), -change.min())
        if size < _CONVERGED_STEP or flat_steps == _MOST_FLAT_STEPS:
            _refuse_lost_direction(design, family, coordinates, quadratic)
            if size < _CONVERGED_STEP:
                place, eta = best.place, eta + change
            return _estimate(design, family, coordinates, best, place, multipliers, eta)
        share = 1.0
        if size > _SAFE_STEP or family.theta is not None or iteration >= _USUAL_STEPS:
            line = _Line(design, family, best, place, eta, change)
            before = line.at(0.0)
            flat = _FLAT_DEVIANCE * (abs(before) + rows.weights_or_ones.mean())
            share, after = line.first_below(before + flat)
            flat_steps = flat_steps + 1 if before - after < flat else 0
            if flat_steps and size > _RUNAWAY_STEP and line.at(_FAR / size) <= before + flat:
                raise _separation(design, family, directions @ step)
        if iteration >= _USUAL_STEPS and size > _RUNAWAY_STEP:
            _refuse_lost_direction(design, family, coordinates, quadratic)
        place, eta = place + share * step, eta + share * change
        is_tuning &= size > _SETTLED_STEP and iteration < _MOST_TUNING_STEPS
    raise ConvergenceError(
        f"The {family.name} fit did not converge in {_MAX_ITERATIONS} steps; use fewer knots, "
        "and check that any offset is on the link scale, such as the log of the exposure"
    )


def _first_quadratic(
    design: Design, family: Family, penalty: Penalty, constraints: Floats | None, eta: Floats
) -> tuple[Coordinates, Quadratic]:
    """The expansion at a start, which need not be a spline."""
    whole = working_quadratic(design, family, eta)
    # In a partial likelihood, a column that is constant cancels to rounding on the diagonal.
    plain = (
        design.gram(family.working(design.rows, eta).weights) if family.is_survival else whole.gram
    )
    lengths = np.sqrt(plain.diagonal())
    coordinates = Coordinates(whole.gram, lengths, design.n_splines, penalty, constraints)
    return coordinates, whole.along(coordinates.directions, np.zeros(coordinates.size))


class _Line:
    """The penalised deviance on the way from a place to the minimum of its quadratic."""

    def __init__(
        self,
        design: Design,
        family: Family,
        best: Minimum,
        place: Floats,
        eta: Floats,
        change: Floats,
    ) -> None:
        self._rows, self._family, self._best = design.rows, family, best
        self._place, self._eta, self._change = place, eta, change

    def at(self, share: float) -> float:
        deviance = self._family.deviance(self._rows, self._eta + share * self._change)
        penalty = self._best.penalty(self._place + share * (self._best.place - self._place))
        return deviance + penalty if math.isfinite(deviance) else math.inf

    def first_below(self, ceiling: float) -> tuple[float, float]:
        """The largest halving of the step that stays under a ceiling, and the value there."""
        for share in 0.5 ** np.arange(_MAX_HALVINGS):
            if (value := self.at(share)) <= ceiling:
                break
        return float(share), value


def _drift(design: Design, family: Family, eta: Floats, root: Floats) -> Floats:
    """The slope of the curvature's log-determinant, which makes Laplace's approximation exact."""
    rows, nudge = design.rows, 1e-4
    if len(rows) > _MOST_ROWS_WITH_DRIFT:
        return np.zeros(design.size)
    above, below = (family.working(rows, eta + each).weights for each in (nudge, -nudge))
    leverages = np.sum(design.times(root) ** 2, axis=1)
    return design.correlate((above - below) / (2 * nudge) * leverages)


def _refuse_lost_direction(
    design: Design, family: Family, coordinates: Coordinates, quadratic: Quadratic
) -> None:
    free = slice(coordinates.n_bent, None)
    information, directions = np.linalg.eigh(quadratic.gram[free, free])
    if information.min(initial=1.0) < _LEAST_INFORMATION:
        raise _separation(design, family, coordinates.directions[:, free] @ directions[:, 0])


def _separation(design: Design, family: Family, step: Floats) -> ConvergenceError:
    """An error that names the rows and terms along which the last step ran away."""
    change = design.times(step)
    change = np.abs(change - np.median(change) * family.is_survival)
    runaway = design.rows.x[change >= 0.1 * change.max()]
    where = " and ".join(
        margin.axis.stretch(values.min(), values.max())
        for margin, values in zip(design.margins[-runaway.shape[1] :], runaway.T, strict=True)
    )
    pulls = np.abs(step[design.n_splines :]) * np.ptp(design.others, axis=0)
    pairs = zip(design.labels, pulls, strict=True)
    terms = [term for term, pull in pairs if pull >= 0.1 * change.max()]
    cause = f"in rows with {where}"
    advice = 'unless a straight line does that too, use fewer knots there, or penalty="reml"'
    if terms:
        cause = f"from {', '.join(map(shown, terms))}"
        advice = "remove that covariate, or merge a level whose outcome never varies"
    return ConvergenceError(
        f"Separation: the model can predict {family.separated} perfectly {cause}, "
        f"so its coefficients have no finite estimate; {advice}"
    )


def _estimate(
    design: Design,
    family: Family,
    coordinates: Coordinates,
    best: Minimum,
    place: Floats,
    multipliers: tuple[float, ...],
    eta: Floats,
) -> Estimate:
    rows = design.rows
    deviance = family.deviance(rows, eta)
    estimate = Estimate(
        coordinates.coef(best, place),
        coordinates.null_space,
        root=coordinates.directions @ best.root,
        scale=1.0,
        rss=float(rows.weights_or_ones @ family.residuals(rows, eta) ** 2),
        deviance=family.loss(rows, deviance),
        loglik=family.loglik(rows, deviance),
        n_variances=int(family.theta is not None),
        dispersion=family.dispersion(rows, eta, len(rows) - best.edf),
        theta=family.theta,
        **coordinates.smoothness(best, multipliers),
    )
    return _relative(design, estimate) if family.is_survival else estimate


def _relative(design: Design, estimate: Estimate) -> Estimate:
    """Settle the constant, on which no ratio depends, by making the mean log-hazard 0."""
    constant = (np.arange(design.size) < design.n_splines).astype(float)
    if not np.allclose(design.times(constant), 1):  # As under zero ends.
        return estimate
    weights = design.rows.weights_or_ones
    means = design.correlate(weights / weights.sum())
    centring = np.eye(design.size) - np.outer(constant, means)
    turn, sizes, _ = np.linalg.svd(centring @ estimate.null_space, full_matrices=False)
    return replace(
        estimate,
        coef=centring @ estimate.coef,
        root=centring @ estimate.root,
        null_space=(turn * sizes)[:, :-1],
        edf=estimate.root.shape[1] if estimate.edf is None else estimate.edf,
    )
