"""Add the most useful knots and drop the least useful, by their exact effect on the RSS."""

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.knots.optimize.problem import Trial, explained, least_squares, sums

_PLACES_PER_INTERVAL, _FEWEST_PLACES = 5, 80


def gains(trial: Trial, places: Floats) -> Floats:
    """The fall in RSS from adding one knot, for each of `places`."""
    powers, weight = trial.space.powers(places), trial.problem.weight
    own = sums(powers**2, weight)
    shared = trial.whiten(trial.against_model(powers)).transpose(1, 0, 2)
    # A power that the model nearly holds already has no digits left, and must not win.
    floor = 1e-10 * np.einsum("jqq->j", own)[:, None, None]
    gram = own - shared.transpose(0, 2, 1) @ shared + floor * np.eye(weight.shape[1])
    return explained(gram, sums(powers, trial.residual))


def promising_places(trial: Trial) -> Floats:
    """The best place for a new knot in each interval that has room, best first."""
    each = max(_PLACES_PER_INTERVAL, _FEWEST_PLACES // (len(trial.knots) + 1))
    places = trial.problem.spacing.vacancies(trial.knots, each)
    if len(places) == 0:
        return places
    places = places[np.argsort(-gains(trial, places), kind="stable")]
    _, first = np.unique(np.searchsorted(trial.knots, places), return_index=True)
    return places[np.sort(first)]


def _jump_factor(trial: Trial) -> Floats:
    """F of shape (knots, q, columns), with F Fᵀ the covariance of the jumps over the variance."""
    count, q, _ = trial.jumps.shape
    contrasts = np.kron(trial.space.jumps, np.eye(q))
    padding = np.zeros((count * q, len(trial.problem.covariate_gram)))
    return trial.whiten(np.hstack([contrasts, padding]).T).T.reshape(count, q, -1)


def losses(trial: Trial) -> Floats:
    """The rise in RSS from dropping each knot; infinite for a protected one."""
    factor = _jump_factor(trial)
    rises = explained(factor @ factor.transpose(0, 2, 1), trial.jumps)
    return np.where(trial.problem.spacing.movable(trial.knots), rises, np.inf)


def shrink(trial: Trial, count: int) -> Trial:
    """Drop the least useful knot, again and again, until `count` are left."""
    problem = trial.problem
    while len(trial.knots) > count:
        knots, jumps, factor = trial.knots, trial.jumps, _jump_factor(trial)
        movable = problem.spacing.movable(knots)
        # Updating loses digits, so the system is solved afresh after a quarter of the knots.
        for _ in range(min(len(knots) - count, 1 + len(knots) // 4)):
            variance = factor @ factor.transpose(0, 2, 1)
            least = np.flatnonzero(movable)[np.argmin(explained(variance[movable], jumps[movable]))]
            share = factor @ least_squares(variance[[least]], factor[[least]])[0].T
            rest = np.arange(len(knots)) != least
            jumps, factor = (
                (jumps - share @ jumps[least])[rest],
                (factor - share @ factor[least])[rest],
            )
            knots, movable = knots[rest], movable[rest]
        trial = Trial(problem, knots)
    return trial


def grow(trial: Trial, count: int) -> Trial:
    """Add the most useful knot, again and again, until there are `count`; they must fit."""
    problem = trial.problem
    while len(trial.knots) < count:
        places = promising_places(trial)
        if len(places) == 0:
            return Trial(problem, problem.spacing.even(count))
        trial = Trial(problem, np.sort(np.append(trial.knots, places[0])))
    return trial


def resize(trial: Trial, count: int) -> Trial:
    """Add or drop knots until there are `count`."""
    return shrink(grow(trial, count), count)
