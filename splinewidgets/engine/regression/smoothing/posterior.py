"""What the halves of a smooth take and give, and how their answers are mixed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from splinewidgets.engine.arrays import Floats

#: As the degrees of freedom of `Evidence`, this says that the variance is known.
KNOWN = 1e8
# Sums of squares that are found by subtraction are only good to this share of the whole.
_ROUNDING = 1e-13
# Differences in risk of so many variances change the odds of two answers by a factor of e.
_TEMPERATURE = 6.0
# The prior of each level at which the curve has stopped changing, as it nears a polynomial.
_POLYNOMIAL = 1e-3


@dataclass(frozen=True, eq=False)
class Evidence:
    """The rows, reduced to a sum of squares: `rest` + ‖`target` − `design` @ coef‖².

    It has `dof` degrees of freedom. `spread` is the variance of the working response about its
    mean, which says how wild a curve would be absurd.
    """

    design: Floats
    target: Floats
    rest: float
    dof: float
    n_rows: int
    spread: float

    @property
    def floor(self) -> float:
        """`rest`, kept above rounding so that an exact fit has a likelihood."""
        return max(self.rest, _ROUNDING * float(self.target @ self.target), 1e-200)


@dataclass(frozen=True, eq=False)
class Posterior:
    """Coefficients on a grid's pieces, and a root of their covariance.

    `knots` is (3, breaks): the expected number of smooth knots, kinks and steps at each break.
    """

    mean: Floats
    root: Floats
    knots: Floats
    #: The variance of the noise, and the effective degrees of freedom.
    variance: float
    edf: float


def level_prior(bending: Floats) -> Floats:
    """For evenly rising levels of a penalty, a prior flat in the root of the freedom to bend."""
    return np.abs(np.gradient(np.sqrt(np.maximum(bending, 0)))) + _POLYNOMIAL


def implausibility(variances: Floats, evidence: Evidence) -> Floats:
    """−log of a prior that keeps curves in bounds between the rows, given their mean variance."""
    return np.log(variances + evidence.spread)


def blend_weights(parts: Sequence[Posterior], evidence: Evidence, variances: Floats) -> Floats:
    """Weights that fall with Stein's unbiased estimate of each answer's risk.

    For a posterior mean, the degrees of freedom in that estimate are the summed variances.
    """
    misfits = np.array([np.sum((evidence.target - evidence.design @ p.mean) ** 2) for p in parts])
    risks = misfits / min(p.variance for p in parts) + 2 * np.array([p.edf for p in parts])
    return softmax(-risks / _TEMPERATURE - implausibility(variances, evidence))


def mixture(parts: Sequence[Posterior], weights: Floats) -> Posterior:
    """The mean of the answers, with their variance within and between."""
    means = np.array([part.mean for part in parts])
    mean, scales = weights @ means, np.sqrt(weights)
    within = [scale * part.root for scale, part in zip(scales, parts, strict=True) if scale > 1e-4]
    return Posterior(
        mean,
        np.hstack([*within, (means - mean).T * scales]),
        np.tensordot(weights, [part.knots for part in parts], axes=1),
        float(weights @ [part.variance for part in parts]),
        float(weights @ [part.edf for part in parts]),
    )


def narrowed(root: Floats) -> Floats:
    """A root of the same covariance, with no more columns than rows."""
    return np.asarray(np.linalg.qr(root.T, mode="r")).T
