"""Curves that are random functionals of a Brownian bridge, y(t) = F(t; B, θ)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import fftconvolve

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.inputs.arguments import one_of, read_rng, whole_number
from splinewidgets.engine.summary import Summarised
from splinewidgets.simulate.sizes import check_size

_PEAK_CENTRES = np.array([0.2, 0.3, 0.7])
_PEAK_WIDTHS = np.array([0.01, 0.03, 0.015])


@dataclass(frozen=True, repr=False, eq=False)
class BridgeSample(Summarised):
    """The `curves`, the `bridges` that drove them, and a row of `parameters` per curve."""

    curves: Curves
    bridges: Curves
    parameters: pd.DataFrame

    def facts(self) -> Mapping[str, str]:
        return {**self.curves.facts(), "parameters": ", ".join(self.parameters.columns)}


def bridge_functionals(
    n_curves: int = 10, *, functional: str = "peaks", n_points: int = 500, rng: Any = 0
) -> BridgeSample:
    """Draw curves on [0, 1], each from its own Brownian bridge B and parameters.

    Parameters
    ----------
    n_curves : int
        How many to draw.
    functional : {"peaks", "oscillator"}
        Three narrow peaks of random heights multiplied by exp B(t), or a damped oscillator of
        random frequency and damping that dB shakes from rest. The first has its detail in the same
        few places in every curve; the second has it everywhere.
    n_points : int
        How many evenly spaced samples each curve has.
    rng : int or Generator
        The seed.

    Returns
    -------
    BridgeSample
        The `curves`, and their `bridges` and `parameters`.

    Examples
    --------
    >>> bridge_functionals(functional="oscillator").parameters.columns.tolist()
    ['frequency', 'damping']
    """
    count = whole_number(n_curves, "n_curves", least=1)
    points = whole_number(n_points, "n_points", least=2)
    functionals = {"peaks": _peaks, "oscillator": _oscillator}
    apply = functionals[one_of(functional, "functional", functionals)]
    check_size(count * points)
    random = read_rng(rng)
    t = np.linspace(0, 1, points)
    motion = np.zeros((count, points))
    motion[:, 1:] = random.normal(0, np.sqrt(t[1]), (count, points - 1)).cumsum(axis=1)
    bridges = motion - t * motion[:, -1:]
    values, parameters = apply(t, bridges, random)
    return BridgeSample(Curves(t, values), Curves(t, bridges), parameters)


def _peaks(t: Floats, bridges: Floats, random: np.random.Generator) -> tuple[Floats, pd.DataFrame]:
    heights = random.lognormal(0, 0.4, (len(bridges), len(_PEAK_CENTRES)))
    shapes = np.exp(-0.5 * ((t - _PEAK_CENTRES[:, None]) / _PEAK_WIDTHS[:, None]) ** 2)
    parameters = pd.DataFrame(heights, columns=["height_1", "height_2", "height_3"])
    return np.exp(bridges) * (heights @ shapes), parameters


def _oscillator(
    t: Floats, bridges: Floats, random: np.random.Generator
) -> tuple[Floats, pd.DataFrame]:
    """Solve y″ + 2ζωy′ + ω²y = ω²B′, each step of B acting at the middle of its interval."""
    frequency = random.uniform(3, 6, len(bridges))
    damping = random.uniform(0.05, 0.3, len(bridges))
    natural, ratio = 2 * np.pi * frequency[:, None], damping[:, None]
    damped, lags = natural * np.sqrt(1 - ratio**2), t[1:] - t[1] / 2
    impulse = natural**2 / damped * np.exp(-ratio * natural * lags) * np.sin(damped * lags)
    values = np.zeros_like(bridges)
    values[:, 1:] = fftconvolve(np.diff(bridges), impulse, axes=1)[:, : len(lags)]
    return values, pd.DataFrame({"frequency": frequency, "damping": damping})
