"""Whether the data hold a spline in place between the samples, not only on them.

Knots that crowd the edges of a gap can lower the RSS a little while the curve swings wildly inside.
"""

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.knots.optimize.problem import RIDGE, Problem, Trial
from splinewidgets.engine.knots.optimize.space import Space

# The curve's variance may reach this many times that of one sample, or a few times what evenly
# spread knots give, whichever is more.
_MOST_LEVERAGE, _MOST_OVER_EVEN = 10.0, 4.0
# With so little noise that the curve's variance is this share of the data's, nothing can swing.
_HARMLESS = 1e-4


class Support:
    """Tells the trials of a problem that the data support from those that they do not."""

    def __init__(self, problem: Problem, count: int) -> None:
        self._problem = problem
        even = Space(
            problem.spacing.x, problem.spacing.even(count), problem.degree, problem.boundary
        )
        self._most = max(_MOST_LEVERAGE, _MOST_OVER_EVEN * self._leverage(even))
        varying = problem.reference - problem.reference.mean(axis=0)
        self._signal = float(np.vdot(varying, problem.weigh(varying)))

    def holds(self, trial: Trial) -> bool:
        leverage = self._leverage(trial.space)
        return leverage <= self._most or leverage * trial.rss <= _HARMLESS * self._signal

    def _leverage(self, space: Space) -> float:
        """The greatest variance of the curve over the range of the data, in that of one site."""
        x = space.x
        breaks = np.concatenate([x[:1], np.clip(space.knots, x[0], x[-1]), x[-1:]])
        places: Floats = np.linspace(breaks[:-1], breaks[1:], 4, endpoint=False).ravel()
        probes = Space(places, space.knots, space.degree, space.boundary).design
        gram = space.design.T @ space.design + RIDGE * np.eye(probes.shape[1])
        return float(np.einsum("ij,ji->i", probes, np.linalg.solve(gram, probes.T)).max())
