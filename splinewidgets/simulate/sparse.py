"""The sparse Karhunen–Loève model of the data-driven knots paper (its section 3)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats, frozen
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.inputs.arguments import read_rng, real_number, whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.summary import Summarised
from splinewidgets.simulate.sizes import check_size

# The paper lists no knots. Eleven give nine cubic functions with zero ends.
_KNOTS = (0.1, 0.16, 0.2, 0.23, 0.27, 0.35, 0.55, 0.68, 0.74, 0.78, 0.86)
_MEMBERS = ((0, 4), (1, 5), (2, 6), (3, 7, 8))
_EIGENVALUES = (1.0, 0.5, 0.3, 0.01)


@dataclass(frozen=True, repr=False, eq=False)
class SparseSample(Summarised):
    """Noisy `curves`, and the noiseless `signal` = `scores` @ `loadings` on `basis`.

    `loadings` is the paper's 4 × 9 matrix A, and the columns of `scores` have the variances
    `eigenvalues`.
    """

    curves: Curves
    signal: Curves
    basis: Splinet
    loadings: Floats
    eigenvalues: Floats
    scores: Floats
    noise_variance: float

    @property
    def components(self) -> tuple[Spline, ...]:
        """The four true eigenfunctions."""
        return tuple(Spline(self.basis, row) for row in self.loadings)

    def facts(self) -> Mapping[str, str]:
        return {**self.curves.facts(), "noise variance": f"{self.noise_variance:g}"}


def sparse_curves(
    n_curves: int = 100, *, n_points: int = 2000, noise_variance: float = 0.1, rng: Any = 0
) -> SparseSample:
    """Draw curves on [0, 1] from four eigenfunctions, built of nine splinets, plus white noise.

    Parameters
    ----------
    n_curves : int
        How many to draw.
    n_points : int
        How many evenly spaced samples each curve has.
    noise_variance : float
        The paper's σ₀²: what the noise adds to the variance of a coefficient on any orthonormal
        basis. At a single point it is σ₀² divided by the points' spacing.
    rng : int or Generator
        The seed.

    Returns
    -------
    SparseSample
        The `curves`, and the true `signal`, `components` and `scores`.

    Examples
    --------
    >>> sparse_curves(5, n_points=50).eigenvalues
    array([1.  , 0.5 , 0.3 , 0.01])
    """
    count = whole_number(n_curves, "n_curves", least=1)
    points = whole_number(n_points, "n_points", least=2)
    variance = real_number(noise_variance, "noise_variance")
    if variance < 0:
        raise ValueError(f"noise_variance must be 0 or more, not {variance:g}")
    check_size(count * points)
    random = read_rng(rng)
    basis = Splinet(_KNOTS, domain=(0, 1), boundary="zero", axis=Axis("t"))
    loadings = np.zeros((len(_MEMBERS), basis.n_basis))
    for row, members in zip(loadings, _MEMBERS, strict=True):
        row[list(members)] = len(members) ** -0.5
    eigenvalues = np.array(_EIGENVALUES)
    scores = random.standard_normal((count, len(eigenvalues))) * np.sqrt(eigenvalues)
    t = np.linspace(0, 1, points)
    signal = scores @ (loadings @ basis(t).T)
    noise = random.normal(0, np.sqrt(variance * (points - 1)), signal.shape)
    truth = (frozen(loadings), frozen(eigenvalues), frozen(scores))
    return SparseSample(Curves(t, signal + noise), Curves(t, signal), basis, *truth, variance)
