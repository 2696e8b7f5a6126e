"""Fits of any family by penalised IRLS."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.penalised import reml
from splinewidgets.engine.penalised.coordinates import Coordinates, Minimum, Penalty
from splinewidgets.engine.penalised.irls import MOST_STEPS, Likelihood, NoMaximumError, irls
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.families.base import Counting
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError, Estimate
from splinewidgets.engine.regression.solvers.marginal import Intercepts

# The drift of the curvature matters in proportion to 1 / rows.
_MOST_ROWS_WITH_DRIFT = 10_000
# Quadrature leaves about so much error in a step.
_MARGINAL_STEP = 1e-4


def working_quadratic(design: Design, family: Family, eta: Floats) -> Quadratic:
    """The deviance near any linear predictor, about coefficients of 0. `loss` is Pearson's."""
    rows = design.rows
    working = family.working(rows, eta)
    terms = eta if rows.offset is None else eta - rows.offset
    scores = working.scores + family.curvature_times(rows, eta, working, terms)
    loss = np.sum(working.scores**2 / working.weights) + (working.scores + scores) @ terms
    gram = family.information(design, eta, working)
    return Quadratic(np.zeros(design.size), float(loss), design.correlate(scores), gram)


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
    family = family.tuned(rows, start) if family.is_robust else family
    likelihood = _Rows(design, family)
    whole = working_quadratic(design, family, start)
    # In a partial likelihood, a column that is constant cancels to rounding on the diagonal.
    plain = design.gram(family.working(rows, start).weights) if family.is_relative else whole.gram
    lengths = np.sqrt(plain.diagonal())
    coordinates = Coordinates.of(whole.gram, design.n_splines, penalty, constraints, lengths)
    directions = coordinates.directions
    quadratic = whole.along(directions, np.zeros(coordinates.size))
    try:
        multipliers = likelihood.multipliers(coordinates, quadratic, start, None)
        place = coordinates.minimum(quadratic, multipliers).place
        eta = design.linear_predictor(directions @ place)
        best, multipliers, eta = irls(likelihood, coordinates, place, eta)
        if rows.groups is not None and isinstance(likelihood.family, Counting):
            likelihood = _Groups(
                design, likelihood.family, Intercepts(likelihood.family, rows, eta)
            )
            best, multipliers, eta = irls(likelihood, coordinates, best.place, eta, _MARGINAL_STEP)
    except np.linalg.LinAlgError:
        weakest = np.linalg.eigh(quadratic.gram)[1][:, 0]
        raise _separation(design, family, directions @ weakest) from None
    except NoMaximumError as error:
        if error.direction is not None:
            raise _separation(design, family, error.direction) from None
        raise ConvergenceError(
            f"The {family.name} fit did not converge in {MOST_STEPS} steps; use fewer knots, "
            "and check that any offset is on the link scale, such as the log of the exposure"
        ) from None
    family, smoothness = likelihood.family, coordinates.smoothness(best, multipliers)
    coef, unknown = coordinates.coef(best), math.nan
    estimate = Estimate(
        coef,
        coordinates.null_space,
        1.0,
        unknown,
        unknown,
        unknown,
        root=directions @ best.root,
        **smoothness,
    )
    if (estimate := family.finished(design, estimate)).coef is not coef:
        eta = design.linear_predictor(estimate.coef)
    estimate = replace(estimate, **likelihood.statistics(eta, best.edf))
    return relative(design, estimate) if family.is_relative else estimate


@dataclass(eq=False)
class _Rows(Likelihood):
    """The `family` follows its own parameter from step to step."""

    design: Design
    family: Family

    def __post_init__(self) -> None:
        self.is_canonical = self.family.is_canonical
        self.unit = float(self.design.rows.weights_or_ones.mean())
        self.span = self.family.unit(self.design.rows)

    def times(self, coef: Floats) -> Floats:
        return self.design.times(coef)

    def deviance(self, eta: Floats) -> float:
        return self.family.deviance(self.design.rows, eta)

    def expansion(self, eta: Floats) -> Quadratic:
        design = self.design
        if not np.isfinite(self.family.inverse(eta.max(keepdims=True))).all():
            raise NoMaximumError
        family = self.family = self.family.tuned(design.rows, eta)
        working = family.working(design.rows, eta)
        loss = working.scores @ (working.scores / working.weights) if family.has_scale else 0.0
        gram = family.information(design, eta, working)
        return Quadratic(np.zeros(design.size), float(loss), design.correlate(working.scores), gram)

    def for_steps(self, eta: Floats) -> Quadratic | None:
        design = self.design
        if (weights := self.family.step_weights(design.rows, eta)) is None:
            return None
        score = design.correlate(self.family.working(design.rows, eta).scores)
        return Quadratic(np.zeros(design.size), 0.0, score, design.gram(weights))

    def multipliers(
        self, coordinates: Coordinates, quadratic: Quadratic, eta: Floats, last: Minimum | None
    ) -> tuple[float, ...]:
        directions, drift = coordinates.directions, None
        if last is not None:
            drift = _drift(self.design, self.family, eta, directions @ last.root) @ directions
        n_rows = len(eta) if self.family.has_scale else None
        return reml.multipliers(coordinates, quadratic, n_rows, drift)

    def statistics(self, eta: Floats, edf: float) -> dict[str, Any]:
        return statistics(self.family, self.design.rows, eta, edf)


@dataclass(eq=False)
class _Groups(_Rows):
    """With the groups' intercepts integrated out. Their SD follows from step to step."""

    intercepts: Intercepts

    def deviance(self, eta: Floats) -> float:
        return self.intercepts.at(eta).deviance

    def expansion(self, eta: Floats) -> Quadratic:
        now = self.intercepts = self.intercepts.at(eta).tuned()
        self.family, score = now.family, self.design.correlate(now.working.scores)
        return Quadratic(np.zeros(len(score)), 0.0, score, now.information(self.design))

    def multipliers(
        self, coordinates: Coordinates, quadratic: Quadratic, eta: Floats, last: Minimum | None
    ) -> tuple[float, ...]:
        return reml.multipliers(coordinates, quadratic)

    def statistics(self, eta: Floats, edf: float) -> dict[str, Any]:
        return super().statistics(eta, edf) | self.intercepts.at(eta).figures


def _drift(design: Design, family: Family, eta: Floats, root: Floats) -> Floats:
    """The slope of the curvature's log-determinant, which makes Laplace's approximation exact."""
    rows, nudge = design.rows, 1e-4
    if len(rows) > _MOST_ROWS_WITH_DRIFT or family.is_robust:
        return np.zeros(design.size)
    above, below = (family.working(rows, eta + each).weights for each in (nudge, -nudge))
    leverages = np.sum(design.times(root) ** 2, axis=1)
    return design.correlate((above - below) / (2 * nudge) * leverages)


def _separation(design: Design, family: Family, step: Floats) -> ConvergenceError:
    """An error that names the rows and terms along which the last step ran away."""
    change = design.times(step)
    change = np.abs(change - np.median(change) * family.is_relative)
    runaway = design.rows.x[change >= 0.1 * change.max()]
    where = " and ".join(
        margin.axis.stretch(values.min(), values.max())
        for margin, values in zip(design.margins[-runaway.shape[1] :], runaway.T, strict=True)
    )
    reaches = np.abs(step[design.n_splines :]) * np.ptp(design.others, axis=0)
    pairs = zip(design.labels, reaches, strict=True)
    terms = [term for term, reach in pairs if reach >= 0.1 * change.max()]
    cause = f"in rows with {where}"
    advice = 'unless a straight line does that too, use fewer knots there, or penalty="reml"'
    if terms:
        cause = f"from {', '.join(map(shown, terms))}"
        advice = "remove that covariate, or merge a level whose outcome never varies"
    return ConvergenceError(
        f"Separation: the model can predict {family.separated} perfectly {cause}, "
        f"so its coefficients have no finite estimate; {advice}"
    )


def statistics(family: Family, rows: Rows, eta: Floats, edf: float) -> dict[str, Any]:
    """The figures of an `Estimate` that follow from the rows' linear predictor."""
    (loss, loglik), df_resid = family.figures(rows, eta), len(rows) - edf
    dispersion = family.dispersion(rows, eta, df_resid)
    figures = {
        "scale": 1.0,
        "rss": float(rows.weights_or_ones @ family.residuals(rows, eta) ** 2),
        "deviance": loss,
        "loglik": loglik,
        "n_variances": len(family.parameter_names) + family.has_scale,
        "theta": family.theta,
    }
    if not family.has_scale:
        return figures | {"dispersion": dispersion}
    scale = math.nan if dispersion is None else math.sqrt(dispersion)
    return figures | {"scale": scale, "df": max(df_resid, 0.0)}


def relative(design: Design, estimate: Estimate) -> Estimate:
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
