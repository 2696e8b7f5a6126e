"""Add the most useful knots and drop the least useful, by their exact effect on the RSS."""

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.knots.optimize.problem import Trial, explained, least_squares, sums

_PLACES_PER_INTERVAL, _FEWEST_PLACES = 5, 80


def gains(solution: Trial, places: Floats) -> Floats:
    """The fall in RSS from adding one knot, for each of `places`."""
    powers, weight = solution.space.powers(places), solution.problem.weight
    own = sums(powers**2, weight)
    shared = solution.whiten(solution.against_model(powers)).transpose(1, 0, 2)
    # A power that the model nearly holds already has no digits left, and must not win.
    floor = 1e-10 * np.einsum("jqq->j", own)[:, None, None]
    gram = own - shared.transpose(0, 2, 1) @ shared + floor * np.eye(weight.shape[1])
    return explained(gram, sums(powers, solution.residual))


def promising_places(solution: Trial) -> Floats:
    """The best place for a new knot in each interval that has room, best first."""
    each = max(_PLACES_PER_INTERVAL, _FEWEST_PLACES // (len(solution.knots) + 1))
    places = solution.problem.spacing.vacancies(solution.knots, each)
    if len(places) == 0:
        return places
    places = places[np.argsort(-gains(solution, places), kind="stable")]
    _, first = np.unique(np.searchsorted(solution.knots, places), return_index=True)
    return places[np.sort(first)]


def _jump_factor(solution: Trial) -> Floats:
    """F of shape (knots, q, columns), with F Fᵀ the covariance of the jumps over the variance."""
    count, q, _ = solution.jumps.shape
    contrasts = np.kron(solution.space.jumps, np.eye(q))
    padding = np.zeros((count * q, len(solution.problem.covariate_gram)))
    return solution.whiten(np.hstack([contrasts, padding]).T).T.reshape(count, q, -1)


def losses(solution: Trial) -> Floats:
    """The rise in RSS from dropping each knot; infinite for a protected one."""
    factor = _jump_factor(solution)
    rises = explained(factor @ factor.transpose(0, 2, 1), solution.jumps)
    return np.where(solution.problem.spacing.movable(solution.knots), rises, np.inf)


def shrink(solution: Trial, count: int) -> Trial:
    """Drop the least useful knot, again and again, until `count` are left."""
    problem = solution.problem
    while len(solution.knots) > count:
        knots, jumps, factor = solution.knots, solution.jumps, _jump_factor(solution)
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
        solution = Trial(problem, knots)
    return solution


def grow(solution: Trial, count: int) -> Trial:
    """Add the most useful knot, again and again, until there are `count`; they must fit."""
    problem = solution.problem
    while len(solution.knots) < count:
        places = promising_places(solution)
        if len(places) == 0:
            return Trial(problem, problem.spacing.even(count))
        solution = Trial(problem, np.sort(np.append(solution.knots, places[0])))
    return solution


def resize(solution: Trial, count: int) -> Trial:
    """Add or drop knots until there are `count`."""
    return shrink(grow(solution, count), count)
