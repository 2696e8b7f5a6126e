"""A quarter vehicle on Gaussian and Laplace roads: anywhere, or around an extreme event."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import fftconvolve

from splinewidgets.engine.arrays import Floats, frozen
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.inputs.arguments import (
    one_of,
    read_rng,
    real_number,
    whole_number,
)
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.summary import Summarised
from splinewidgets.simulate.crossings import noise_at_crossing, variances_at_crossing
from splinewidgets.simulate.sizes import check_size
from splinewidgets.simulate.vehicle import CELL, SIGNALS, QuarterVehicle

ROADS = ("gaussian", "laplace")
_ROAD_KURTOSIS = 5
_PAPER_LEVELS = {"gaussian": 4.5, "laplace": 7.0}


@dataclass(frozen=True, repr=False, eq=False)
class Journeys(Summarised):
    """The `road`, the heights of the `wheel` and the `body`, and the `force` on the body.

    Each is in units of its standard deviation on an ordinary stretch of road, and is its row of
    `noise` convolved with its column of `kernels`. Given the `variances`, the noise is normal.
    `level` and `slopes` (per metre) describe the upcrossing at 0, and are None without one.
    """

    road: Curves
    wheel: Curves
    body: Curves
    force: Curves
    kernels: pd.DataFrame
    noise: Floats
    variances: Floats
    level: float | None
    slopes: Floats | None

    def facts(self) -> Mapping[str, str]:
        crossing = "none" if self.level is None else f"{self.level:g}"
        return {**self.force.facts(), "level crossed": crossing}


def drive(
    n_curves: int = 1,
    *,
    road: str = "gaussian",
    window: Any = (0, 200),
    vehicle: QuarterVehicle | None = None,
    rng: Any = 0,
) -> Journeys:
    """Drive a vehicle over independent stretches of a stationary road.

    Parameters
    ----------
    n_curves : int
        How many stretches.
    road : {"gaussian", "laplace"}
        The same spectrum, with a kurtosis of 3 or 5.
    window : pair of float
        The ends of a stretch, in metres. There is a sample every 5 cm.
    vehicle : QuarterVehicle, optional
        By default `QuarterVehicle()`.
    rng : int or Generator
        The seed.

    Returns
    -------
    Journeys
        The `road`, `wheel`, `body` and `force`, each as `Curves`.

    Examples
    --------
    >>> drive(2, window=(0, 10)).force.values.shape
    (2, 201)
    """
    one_of(road, "road", ROADS)
    vehicle = QuarterVehicle() if vehicle is None else vehicle
    places, kernels, size = _lay_out(n_curves, window, vehicle)
    random = read_rng(rng)
    variances = np.ones(size)
    if road == "laplace":
        shape = _gamma_shape(kernels)
        variances = random.gamma(shape, 1 / shape, size)
    noise = np.sqrt(variances) * random.standard_normal(size)
    return _respond(places, kernels, noise, variances, None, None)


def slepian(
    n_curves: int = 100,
    *,
    level: float | None = None,
    road: str = "gaussian",
    crossing: str = "wheel",
    window: Any = (-7, 26),
    vehicle: QuarterVehicle | None = None,
    rng: Any = 0,
) -> Journeys:
    """Like `drive`, but seen from places where a signal rises through a level.

    The curves are exact, independent draws.

    Parameters
    ----------
    n_curves : int
        How many crossings.
    level : float, optional
        In standard deviations, from 0.5 to 20. The default is the paper's: 4.5 on a Gaussian road
        and 7 on a Laplace one.
    road : {"gaussian", "laplace"}
        The same spectrum, with a kurtosis of 3 or 5.
    crossing : {"road", "wheel", "body", "force"}
        The signal that crosses.
    window : pair of float
        The ends of a stretch, in metres from the crossing.
    vehicle : QuarterVehicle, optional
        By default `QuarterVehicle()`.
    rng : int or Generator
        The seed.

    Returns
    -------
    Journeys
        The `road`, `wheel`, `body` and `force`, each as `Curves`.

    Examples
    --------
    >>> slepian(3, road="laplace").wheel.values[:, 140].round(9)
    array([7., 7., 7.])
    """
    one_of(road, "road", ROADS)
    one_of(crossing, "crossing", SIGNALS)
    height = _PAPER_LEVELS[road] if level is None else real_number(level, "level")
    if not 0.5 <= height <= 20:
        raise ValueError(f"level must be from 0.5 to 20 standard deviations, not {height:g}")
    vehicle = QuarterVehicle() if vehicle is None else vehicle
    places, kernels, size = _lay_out(n_curves, window, vehicle)
    if not places[0] <= 0 <= places[-1]:
        raise ValueError("window must contain 0, where the crossing lies")
    random = read_rng(rng)
    margins = (-places[0], places[-1])
    value = np.pad(kernels[crossing].to_numpy()[::-1], margins)
    slope = np.pad(vehicle.kernels(derivative=1)[crossing].to_numpy()[::-1], margins)
    slope /= np.linalg.norm(vehicle.kernels()[crossing])
    variances = np.ones(size)
    if road == "laplace":
        shape = _gamma_shape(kernels)
        variances = variances_at_crossing(size[0], shape, value, slope, height, random)
    noise, slopes = noise_at_crossing(variances, value, slope, height, random)
    return _respond(places, kernels, noise, variances, height, frozen(slopes))


def _lay_out(
    n_curves: int, window: Any, vehicle: QuarterVehicle
) -> tuple[range, pd.DataFrame, tuple[int, int]]:
    """The cells in the window, kernels for signals of variance 1, and the shape of the noise."""
    count = whole_number(n_curves, "n_curves", least=1)
    if not isinstance(vehicle, QuarterVehicle):
        raise TypeError(f"vehicle must be a QuarterVehicle, not {type(vehicle).__name__}")
    ends = read_numbers(window, "window")
    if ends.shape != (2,) or not -1e9 < ends[0] <= ends[1] - 1.5 * CELL < 1e9:
        raise ValueError("window must be two distances in metres, the second at least 0.1 further")
    places = range(round(ends[0] / CELL), round(ends[1] / CELL) + 1)
    kernels = vehicle.kernels()
    cells = len(places) + len(kernels) - 1
    check_size(count * cells)
    return places, kernels / np.linalg.norm(kernels, axis=0), (count, cells)


def _gamma_shape(kernels: pd.DataFrame) -> float:
    """The shape of one cell's variance that gives the road its kurtosis."""
    return float(3 * np.sum(kernels["road"] ** 4) / (_ROAD_KURTOSIS - 3))


def _respond(
    places: range,
    kernels: pd.DataFrame,
    noise: Floats,
    variances: Floats,
    level: float | None,
    slopes: Floats | None,
) -> Journeys:
    t = np.array(places) * CELL
    road, wheel, body, force = (
        Curves(
            t,
            fftconvolve(noise, kernels[name].to_numpy()[None], "valid", axes=1),
            t_name="distance",
            name=name,
        )
        for name in SIGNALS
    )
    truth = (kernels, frozen(noise), frozen(variances), level, slopes)
    return Journeys(road, wheel, body, force, *truth)
