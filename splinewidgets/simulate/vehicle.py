"""The quarter vehicle on a random road, as moving averages of one noise."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd
from scipy import fft

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import real_number

#: Metres of road per value of the noise, and per sample of a curve.
CELL = 0.05
#: Cells ahead of the vehicle that it feels, because the tyre smooths the road.
_LEAD = 12
SIGNALS = ("road", "wheel", "body", "force")

_ROAD_CORRELATION = 5.0
_ROAD_SMOOTHING = 0.1
_DECAY_LENGTHS = 8
_MAX_MEMORY = 2_000.0


@dataclass(frozen=True, kw_only=True)
class QuarterVehicle:
    """A body on a suspension, on a wheel, on a tyre, at a constant speed.

    The defaults are the heavy vehicle of the data-driven knots paper, which gives no speed.

    Parameters
    ----------
    body_mass, wheel_mass : float
        In kg.
    suspension_stiffness, tyre_stiffness : float
        In N/m.
    suspension_damping, tyre_damping : float
        In N s/m.
    speed : float
        In m/s.

    Examples
    --------
    >>> QuarterVehicle().frequencies().round(2)
    array([1.25, 9.28])
    """

    body_mass: float = 3_400
    suspension_stiffness: float = 270_000
    suspension_damping: float = 6_000
    wheel_mass: float = 350
    tyre_stiffness: float = 950_000
    tyre_damping: float = 300
    speed: float = 7

    def __post_init__(self) -> None:
        for field in fields(self):
            real_number(getattr(self, field.name), field.name, above=1e-9, below=1e12)
        if not 0 < self._memory() <= _MAX_MEMORY:
            raise ValueError(
                f"This vehicle is still moving {_MAX_MEMORY:,.0f} m after a bump, which is too far "
                "to simulate; give it a moderate damping or less speed"
            )

    def frequencies(self) -> Floats:
        """The frequencies, in Hz, at which the vehicle swings freely.

        Returns
        -------
        ndarray
            In Hz, ascending.

        Examples
        --------
        >>> QuarterVehicle(body_mass=1_700).frequencies().size
        2
        """
        poles = self._poles()
        return np.sort(poles.imag[poles.imag > 0]) / (2 * np.pi)

    def kernels(self, derivative: int = 0) -> pd.DataFrame:
        """What one cell of unit noise does to each signal, by the distance since it, in metres.

        Parameters
        ----------
        derivative : int
            How often to differentiate them along the road.

        Returns
        -------
        DataFrame
            The road has variance 1 m². Road, wheel and body are heights, and force is in newtons.

        Examples
        --------
        >>> list(QuarterVehicle().kernels())
        ['road', 'wheel', 'body', 'force']
        """
        length = _LEAD + int(self._memory() / CELL)
        # With twice the length, the tail that wraps round is negligible.
        size = 2 * fft.next_fast_len(length)
        along = 2j * np.pi * fft.rfftfreq(size, CELL)
        road = np.exp((_ROAD_SMOOTHING * along) ** 2 / 2) / (1 / _ROAD_CORRELATION + along)
        road /= np.linalg.norm(fft.irfft(road, size))
        spectra = self._transfer(self.speed * along) * road * along**derivative
        values = np.roll(fft.irfft(spectra, size), _LEAD, axis=1)[:, :length]
        distance = pd.Index((np.arange(length) - _LEAD) * CELL, name="distance")
        return pd.DataFrame(values.T, index=distance, columns=SIGNALS)

    def _polynomials(self) -> tuple[np.poly1d, np.poly1d, np.poly1d, np.poly1d]:
        """In the Laplace variable: the suspension, tyre, body and the system's determinant."""
        suspension = np.poly1d([self.suspension_damping, self.suspension_stiffness])
        tyre = np.poly1d([self.tyre_damping, self.tyre_stiffness])
        body = np.poly1d([self.body_mass, 0, 0]) + suspension
        wheel = np.poly1d([self.wheel_mass, 0, 0]) + suspension + tyre
        return suspension, tyre, body, body * wheel - suspension * suspension

    def _transfer(self, s: np.ndarray) -> np.ndarray:
        suspension, tyre, body, determinant = (part(s) for part in self._polynomials())
        height = suspension * tyre / determinant
        return np.array(
            [np.ones_like(s), body * tyre / determinant, height, self.body_mass * s**2 * height]
        )

    def _poles(self) -> np.ndarray:
        return np.asarray(self._polynomials()[-1].roots, dtype=complex)

    def _memory(self) -> float:
        """The distance within which the response to a bump dies away."""
        slowest = min(-self._poles().real.max() / self.speed, 1 / _ROAD_CORRELATION)
        return float(_DECAY_LENGTHS / slowest)
