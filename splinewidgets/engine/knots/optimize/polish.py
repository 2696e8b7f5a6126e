"""Move all knots at once to a local minimum, by damped Newton steps."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import nnls

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.knots.optimize.problem import Trial, sums


def derivatives(trial: Trial) -> tuple[Floats, Floats]:
    """The gradient and Hessian of half the RSS in the knots, the coefficients projected out."""
    space, knots, jumps = trial.space, trial.knots, trial.jumps
    slopes = space.powers(knots, 1)
    pull = sums(slopes, trial.residual)
    gradient = -np.einsum("jqr,jqr->j", jumps, pull)

    # The Hessian at fixed coefficients.
    hessian = np.einsum(
        "jakb,jakb->jk", trial.problem.inner(slopes, slopes), np.tensordot(jumps, jumps, (2, 2))
    )
    bend = sums(space.powers(knots, 2), trial.residual)
    hessian -= np.diag(np.einsum("jqr,jqr->j", jumps, bend))

    # Less what the coefficients take up by following the knots.
    mixed = (trial.against_model(slopes).transpose(1, 0, 2) @ jumps).transpose(1, 0, 2)
    released = np.einsum("ji,jqr->iqjr", space.jumps, pull).reshape(-1, *mixed.shape[1:])
    mixed[: len(released)] -= released
    followed = trial.whiten(mixed)
    hessian -= np.tensordot(followed, followed, ([0, 2], [0, 2]))

    # The local slopes differ from the true ones by splines, whose jumps must not count.
    excess = space.jumps_of_slopes(knots) * np.tensordot(pull, jumps, ([1, 2], [1, 2]))
    return gradient, hessian - excess - excess.T


class _Quadratic:
    """The RSS to second order. A step of length one changes an interval by its own width."""

    def __init__(self, trial: Trial) -> None:
        spacing, knots = trial.problem.spacing, trial.knots
        movable = spacing.movable(knots)
        gradient, hessian = derivatives(trial)
        matrix, slack = spacing.limits(knots)
        widths = np.maximum(np.diff(knots, prepend=0.0, append=1.0), 1e-12)
        stretch = np.diff(np.eye(len(knots) + 2)[:, 1:-1], axis=0) / widths[:, None]
        units = np.zeros((len(knots), movable.sum()))
        units[movable] = np.linalg.inv(np.linalg.qr(stretch[:, movable], mode="r"))
        matrix = matrix @ units
        sizes = np.maximum(np.linalg.norm(matrix, axis=1), 1e-300)
        matrix, self._slack = matrix / sizes[:, None], np.minimum(slack, 1e6 * sizes) / sizes
        hessian = units.T @ hessian @ units / trial.rss
        # Curvature across a limit that holds is of no use, and would spoil that along it.
        held = matrix[self._slack < 1e-6]
        if len(held):
            across = np.linalg.pinv(held) @ held
            along = np.eye(len(hessian)) - across
            hessian = along @ hessian @ along + across @ hessian @ across
        curvature, axes = np.linalg.eigh(hessian)
        self._curvature, self._units = np.abs(curvature), units @ axes
        self._gradient, self._matrix = gradient @ self._units / trial.rss, matrix @ axes

    def step(self, damping: float) -> tuple[Floats, float]:
        """The best move within the spacing rule, and the share of the RSS it should remove."""
        scale = 1 / np.sqrt(self._curvature + damping)
        free, matrix = -self._gradient * scale, self._matrix * scale
        shortfall = -self._slack - matrix @ free
        if shortfall.max() > 0:
            free = free + _least_distance(matrix, shortfall)
        step = free * scale
        return self._units @ step, -float(step @ (2 * self._gradient + self._curvature * step))


def _least_distance(matrix: Floats, bound: Floats) -> Floats:
    """The shortest z with `matrix @ z >= bound`, through Lawson and Hanson's dual problem."""
    system = np.vstack([matrix.T, bound])
    target = np.append(np.zeros(matrix.shape[1]), 1.0)
    miss = system @ nnls(system, target, maxiter=50 * len(bound))[0] - target
    return miss[:-1] / max(-miss[-1], 1e-300)


def descend(trial: Trial, tolerance: float, steps: int) -> Iterator[Trial]:
    """Ever better trials, until a step removes less than `tolerance` of the RSS."""
    problem, damping = trial.problem, 1e-1 / (len(trial.knots) + 1)
    if not problem.spacing.movable(trial.knots).any():
        return
    for _ in range(steps):
        if trial.rss <= problem.precision:
            return
        quadratic = _Quadratic(trial)
        while True:
            move, expected = quadratic.step(damping)
            if not expected > tolerance / 10:
                return
            knots = problem.spacing.spread(trial.knots + move)
            if len(knots) == len(move) and (moved := Trial(problem, knots)).beats(trial, 0):
                break
            damping *= 5
        gain = 1 - moved.rss / trial.rss
        damping *= 0.2 if gain > 0.7 * expected else 1 if gain > 0.25 * expected else 3
        trial = moved
        yield trial
        if max(gain, expected) < tolerance:
            return
