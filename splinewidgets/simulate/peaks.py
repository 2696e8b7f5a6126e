"""Spectra with many narrow peaks and nothing between them, as a mass spectrometer gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, frozen, runs
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.inputs.arguments import read_rng, real_number, whole_number
from splinewidgets.engine.summary import Summarised
from splinewidgets.simulate.sizes import check_size

_DOMAIN = (100.0, 1000.0)
#: A peak is cut off at so many SDs, where it is 0.03 % of its height.
_REACH = 4
#: On the log scale: the SD between peaks, those of the common factors, and that of a peak's own.
_SIZES, _FACTORS, _OWN = 0.5, (0.3, 0.2, 0.15), 0.3


@dataclass(frozen=True, repr=False, eq=False)
class PeakedSample(Summarised):
    """`curves`, and their sparse `values`: peaks at `centres`, with a row of `heights` per curve.

    The columns of `factors` move the heights of all peaks together.
    """

    curves: Curves
    values: sparse.csr_array
    centres: Floats
    heights: Floats
    factors: Floats

    def facts(self) -> Mapping[str, str]:
        return {**self.curves.facts(), "peaks": f"{len(self.centres):,}"}


def peaked_spectra(
    n_curves: int = 100,
    *,
    n_points: int = 40_000,
    n_peaks: int = 400,
    width: float = 3.0,
    noise: float = 0.0,
    rng: Any = 0,
) -> PeakedSample:
    """Draw sparse spectra on m/z from 100 to 1,000, with Gaussian peaks of lognormal heights.

    Parameters
    ----------
    n_curves : int
        How many to draw.
    n_points : int
        How many evenly spaced samples each has, most of them zeros.
    n_peaks : int
        How many peaks the spectra share. They lie at random, and may overlap.
    width : float
        A peak's standard deviation, in samples.
    noise : float
        The SD of white noise on the peaks, whose median height is 1.
    rng : int or Generator
        The seed.

    Returns
    -------
    PeakedSample
        The `curves`, their sparse `values`, and the true `centres`, `heights` and `factors`.

    Examples
    --------
    >>> peaked_spectra(5, n_points=2000, n_peaks=3).heights.shape
    (5, 3)
    """
    count = whole_number(n_curves, "n_curves", least=1)
    points = whole_number(n_points, "n_points", least=2)
    peaks = whole_number(n_peaks, "n_peaks", least=1)
    width = real_number(width, "width", above=0)
    if (noise := real_number(noise, "noise")) < 0:
        raise ValueError(f"noise must be 0 or more, not {noise:g}")
    span = min(int(2 * _REACH * width) + 1, points)
    check_size(max(points, peaks * span, count * peaks, count * min(peaks * span, points)))
    random = read_rng(rng)
    middles = np.sort(random.uniform(0, points - 1, peaks))
    owners, steps = runs(np.full(peaks, span))
    places = np.clip(np.round(middles - (span - 1) / 2), 0, points - span)[owners] + steps
    shapes = np.exp(-(((places - middles[owners]) / width) ** 2) / 2)
    factors = random.standard_normal((count, len(_FACTORS)))
    logs = factors * _FACTORS @ random.standard_normal((len(_FACTORS), peaks))
    heights = np.exp(logs + random.normal(0, _SIZES, peaks) + random.normal(0, _OWN, logs.shape))
    table = sparse.csr_array((shapes, (owners, places.astype(np.int32))), (peaks, points))
    values = (sparse.csr_array(heights) @ table).sorted_indices()
    if noise:
        values.data += random.normal(0, noise, values.nnz)
    curves = Curves(np.linspace(*_DOMAIN, points), values, t_name="m/z", name="intensity")
    centres = np.interp(middles, [0, points - 1], _DOMAIN)
    return PeakedSample(curves, values, frozen(centres), frozen(heights), frozen(factors))
