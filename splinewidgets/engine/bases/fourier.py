"""Sines and cosines: the basis that needs no knots, and the yardstick for those that do."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.basis import Basis, read_domain, set_fields
from splinewidgets.engine.bases.recurrence import banded_rows
from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, MAX_FOURIER_FUNCTIONS, within_limit


@dataclass(frozen=True, init=False, repr=False)
class FourierBasis(Basis):
    """The first `n_basis` of 1, sin u, cos u, sin 2u, ..., scaled to be orthonormal on `domain`.

    u runs from 0 to 2π over the domain, and the functions repeat outside it.

    Parameters
    ----------
    n_basis : int
        The number of functions, the constant included.
    domain : pair
        The start and the end of one period.
    axis : Axis, optional
        The name and kind of x. Plain numbers are then taken as lying on that axis.

    Examples
    --------
    >>> FourierBasis(3, domain=(0, 2))(0.5).round(3)
    array([[0.707, 1.   , 0.   ]])
    """

    n_basis: int
    bounds: tuple[float, float]
    axis: Axis

    def __init__(self, n_basis: int, *, domain: Any, axis: Axis | None = None) -> None:
        n_basis = whole_number(n_basis, "n_basis", least=1, most=MAX_FOURIER_FUNCTIONS)
        bounds, axis = read_domain(domain, axis)
        set_fields(self, n_basis=n_basis, bounds=bounds, axis=axis)

    def facts(self) -> Mapping[str, str]:
        return {"domain": self.domain_text, "functions": f"{self.n_basis:,}"}

    @property
    def periodic(self) -> bool:
        return True

    @property
    def frequencies(self) -> Ints:
        """How many times each function repeats over the domain."""
        return np.arange(1, self.n_basis + 1) // 2

    def design(self, numbers: Floats, derivative: int = 0) -> sparse.csr_array:
        cells = len(numbers) * self.n_basis
        within_limit(cells, MAX_DENSE_CELLS, "values", "use fewer points or functions")
        values = self._waves(np.asarray(numbers, dtype=float), derivative)
        return banded_rows(values * self._rates**derivative, np.arange(self.n_basis), self.n_basis)

    def gram(self) -> Floats:
        """The exact inner products of the functions over the domain.

        Returns
        -------
        ndarray
            The (functions, functions) Gram matrix.

        Examples
        --------
        >>> FourierBasis(2, domain=(0, 9)).gram()
        array([[1., 0.],
               [0., 1.]])
        """
        return np.eye(self.n_basis)

    def integrals(self, start: float, stop: float) -> Floats:
        # A wave's mean over a stretch is its value in the middle, damped by a sinc.
        length = stop - start
        damping = np.sinc(self.frequencies * length / self._period)
        return length * damping * self._waves(np.array([start]), 0, ahead=length / 2)[0]

    @property
    def _period(self) -> float:
        return self.bounds[1] - self.bounds[0]

    @property
    def _rates(self) -> Floats:
        return 2 * np.pi * self.frequencies / self._period

    def _waves(self, numbers: Floats, quarter_turns: int, ahead: float = 0.0) -> Floats:
        """The functions at `numbers + ahead`, advanced in phase as differentiating does."""
        offsets = np.mod(numbers - self.bounds[0] + ahead, self._period)
        phases = (quarter_turns - np.arange(self.n_basis) % 2) % 4 * np.pi / 2
        heights = np.sqrt(np.where(self.frequencies > 0, 2, 1) / self._period)
        return heights * np.cos(offsets[:, None] * self._rates + phases)
