"""A penalty on ∫ f″², the same for every curve, and ways to choose its weight.

A curve of n samples minimises n × its weighted squared error + penalty × ∫ f″². On an even grid
the first term is the plain sum of squares.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, optimize

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.functional.quadrature import probes, unit_functions
from splinewidgets.engine.functional.storage.blocks import spacing_weights
from splinewidgets.engine.inputs.arguments import one_of, real_number
from splinewidgets.engine.penalised.scan import Scan

#: Less curvature than this share of the most is rounding.
_STRAIGHT = 1e-13
#: The samples say nothing about a function that they see this little.
_UNSEEN = 1e-10
#: From so many times below the first penalty that bites, to so many above the last.
_REACH = 1e4


def read_penalty(penalty: Any, basis: Basis) -> float | None:
    """The weight of the penalty, or None if the data are to choose it."""
    if penalty is None:
        return 0.0
    if isinstance(penalty, str):
        one_of(penalty, "penalty, as text,", ["reml"])
        weight = None
    elif (weight := real_number(penalty, "penalty")) < 0:
        raise ValueError(f"penalty must be zero or more, not {weight:g}")
    if weight != 0 and not can_bend(basis):
        raise ValueError("A penalty on the second derivative needs degree 2 or more")
    return weight


def can_bend(basis: Basis) -> bool:
    """Whether the functions have a second derivative to penalise."""
    return getattr(basis, "degree", 2) >= 2


def penalty_eigenbasis(basis: Basis) -> tuple[Floats, Floats]:
    """Unit functions, as columns, whose second derivatives are orthogonal too; and each's ∫ f″²."""
    functions, (points, shares) = unit_functions(basis), probes(basis)
    length = basis.bounds[1] - basis.bounds[0]
    curvatures = basis.design(points, 2) @ functions * np.sqrt(shares * length)[:, None]
    _, sizes, turns = np.linalg.svd(curvatures, full_matrices=False)
    return functions @ turns.T, np.where(sizes > _STRAIGHT * sizes[0], sizes, 0) ** 2


@dataclass(frozen=True)
class Shrinkage:
    """How a penalty acts on complete curves: it scales some functions, each by its own factor."""

    #: Columns of coefficients, orthonormal over the samples.
    functions: Floats
    #: The map from a curve's coefficients to its amount of each function.
    amounts: Floats
    #: Each function's ∫ f″² per sample.
    roughness: Floats
    n_samples: float

    @classmethod
    def of(cls, basis: Basis, grid: Floats, n_samples: float) -> "Shrinkage":
        functions, roughness = penalty_eigenbasis(basis)
        design = basis.design(grid)
        gram = (design.T @ design.multiply(spacing_weights(grid)[:, None])).toarray()
        # Against a middling penalty, both the smoothest and the roughest function keep digits.
        middle = np.exp(np.log(roughness[roughness > 0]).mean()) if roughness.any() else 1.0
        functions = functions / np.sqrt(1 + roughness / middle)
        bent = np.diag(roughness / (middle + roughness))
        seen = functions.T @ gram @ functions
        shares, turns = linalg.eigh(seen, seen + bent + _STRAIGHT * np.eye(len(bent)))
        turns = turns[:, shares > _UNSEEN] / np.sqrt(shares[shares > _UNSEEN])
        each = middle * np.diag(bent) @ turns**2 / n_samples
        each[len(each) - np.count_nonzero(roughness == 0) :] = 0
        return cls(functions @ turns, gram @ functions @ turns, each, n_samples)

    def edf(self, penalty: float) -> float:
        """The effective number of functions."""
        return float(self._factors(penalty).sum())

    def smoother(self, penalty: float) -> Floats:
        """The matrix that turns rows of coefficients into penalised ones."""
        return self.amounts * self._factors(penalty) @ self.functions.T

    @property
    def limits(self) -> tuple[float, float]:
        """Penalties that do next to nothing, and next to everything."""
        bent = self.roughness[self.roughness > 0]
        return (1 / (_REACH * bent.max()), _REACH / bent.min()) if len(bent) else (1.0, 1.0)

    def with_edf(self, edf: float) -> float:
        """The penalty that leaves so many effective functions, or as nearly as any does."""
        least, most = self.limits
        if not self.edf(most) < edf < self.edf(least):
            return most if edf <= self.edf(most) else least
        found = optimize.brentq(lambda log: self.edf(np.exp(log)) - edf, *np.log([least, most]))
        return float(np.exp(found))

    def reml(self, coef: Floats, error: float, covariance: Floats | None = None) -> float:
        """The likeliest penalty, given unpenalised coefficients and their mean squared error.

        Predicted coefficients come with their `covariance`, and lack the noise of real ones.
        """
        bent = self.roughness > 0
        squares = np.square(coef @ self.amounts[:, bent]).mean(axis=0)
        if covariance is not None:
            spread = np.diag(self.amounts.T @ covariance @ self.amounts)
            squares += spread[bent] + error / self.n_samples
        free = max(self.n_samples - np.count_nonzero(~bent), 1)
        floor = 1e-24 * squares.sum() + np.finfo(float).tiny
        scan = Scan.unpenalised(self.roughness[bent], squares, error + floor, free)
        return float(np.exp(scan.best(np.log(np.geomspace(*self.limits, 60)))))

    def _factors(self, penalty: float) -> Floats:
        return 1 / (1 + penalty * self.roughness)
