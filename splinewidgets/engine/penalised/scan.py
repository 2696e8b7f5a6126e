"""A penalised fit at every multiplier λ, from one decomposition.

It is Demmler and Reinsch's (1975, Numer. Math. 24, 375–382). In directions where the data's
curvature dⱼ and the penalty's pⱼ are both diagonal, and dⱼ + λ₀pⱼ = 1 at a reference fit whose
penalised deviance is D₀ and whose penalised deviations are bⱼ,

    D(λ) = D₀ + Σ bⱼ² (λ − λ₀) / (dⱼ + λpⱼ)
    −2 log REML = misfit(D(λ)) + Σ log(dⱼ / λ + pⱼ) + a constant.

The misfit is D if the scale is known, and df · log D if it is profiled out.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from splinewidgets.engine.arrays import Floats

# A deviance that is found by subtraction is only good to this share of the whole.
DEVIANCE_ROUNDING = 1e-14


def misfit(deviance: Floats | float, df: float | None) -> Floats:
    """What a penalised deviance adds to −2 log REML. Without `df` the scale is 1."""
    return np.asarray(deviance) if df is None else df * np.log(np.maximum(deviance, 1e-300))


@dataclass(frozen=True, eq=False)
class Scan:
    """Methods take logarithms of λ, of any shape."""

    information: Floats
    penalty: Floats
    deviations: Floats
    deviance: float
    df: float | None
    reference: float = 1.0

    @classmethod
    def unpenalised(cls, penalty: Floats, squares: Floats, rss: float, df: float) -> "Scan":
        """From least squares on orthonormal columns, whose coefficients have these `squares`."""
        return cls(np.ones(len(penalty)), penalty, np.sqrt(squares * penalty), rss, df, 0.0)

    def variances(self, logs: Floats) -> Floats:
        """The posterior variance along each direction, for a scale of 1."""
        return 1 / (self.information + np.exp(logs)[..., None] * self.penalty)

    def shifts(self, logs: Floats) -> Floats:
        """How far the fit moves from the reference along each direction."""
        change = self.reference - np.exp(logs)[..., None]
        return change * self.variances(logs) * self.deviations * np.sqrt(self.penalty)

    def edf(self, logs: Floats) -> Floats:
        """The effective degrees of freedom of the penalised directions."""
        return self.variances(logs) @ self.information

    def deviances(self, logs: Floats) -> Floats:
        """D(λ)."""
        rise = (np.exp(logs) - self.reference) * (self.variances(logs) @ self.deviations**2)
        if self.df is None:
            return self.deviance + rise
        return np.maximum(self.deviance + rise, DEVIANCE_ROUNDING * self.deviance)

    def criterion(self, logs: Floats) -> Floats:
        """−2 log REML, up to a constant."""
        volume = -np.log(self.variances(logs)).sum(axis=-1) - len(self.penalty) * logs
        return misfit(self.deviances(logs), self.df) + volume

    def best(self, logs: Floats, extra: Callable[[Floats], Floats] = np.zeros_like) -> float:
        """The logarithm with the least `criterion` + `extra`, among and between rising `logs`."""

        def value(at: Floats) -> Floats:
            return self.criterion(at) + extra(at)

        place = int(np.argmin(value(logs)))
        bounds = logs[max(place - 1, 0)], logs[min(place + 1, len(logs) - 1)]
        found = minimize_scalar(
            lambda log: float(value(np.asarray(log))), bounds=bounds, options={"xatol": 1e-6}
        )
        return float(found.x)
