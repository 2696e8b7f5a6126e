"""Two-way spectra of mixtures, as a fluorescence spectrometer gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats, frozen
from splinewidgets.engine.functional.images.sample import Images
from splinewidgets.engine.inputs.arguments import read_rng, real_number, whole_number
from splinewidgets.engine.inputs.points import per_margin
from splinewidgets.engine.summary import Summarised
from splinewidgets.simulate.sizes import check_size

_EMISSION, _EXCITATION = (280.0, 560.0), (230.0, 450.0)
#: Each compound's peaks, in nm: the place and SD in emission, the same in excitation, the height.
_PEAKS = (
    ((312, 8, 272, 7, 1.0),),
    ((352, 18, 285, 9, 0.8), (352, 18, 245, 6, 0.4)),
    ((455, 42, 345, 30, 0.45),),
    ((408, 6, 372, 8, 0.7), (432, 8, 372, 8, 0.4)),
)
_SCATTER_WIDTH = 10


@dataclass(frozen=True, repr=False, eq=False)
class TwoWaySample(Summarised):
    """`images`, and their `truth` without noise: each compound's `spectra` times its `amounts`."""

    images: Images
    truth: Floats
    spectra: Floats
    amounts: Floats

    def facts(self) -> Mapping[str, str]:
        return self.images.facts()


def two_way_spectra(
    n_images: int = 60,
    *,
    n_points: Any = 64,
    noise: float = 0.01,
    scatter: bool = False,
    rng: Any = 0,
) -> TwoWaySample:
    """Draw excitation–emission spectra of mixtures of four compounds with Gaussian peaks.

    Parameters
    ----------
    n_images : int
        How many mixtures. Their lognormal amounts of the compounds are the labels A to D.
    n_points : int or pair
        How many wavelengths of emission, and of excitation.
    noise : float
        The SD of white noise. A typical mixture's highest peak is 1.
    scatter : bool
        Whether the cells within 10 nm of Rayleigh's line, where the two are equal, are missing.
    rng : int or Generator
        The seed.

    Returns
    -------
    TwoWaySample
        The `images`, their noise-free `truth`, and the compounds' `spectra` and `amounts`.

    Examples
    --------
    >>> two_way_spectra(5, n_points=(30, 20)).images.shape
    (5, 30, 20)
    """
    count = whole_number(n_images, "n_images", least=1)
    sizes = [whole_number(n, "n_points", least=2) for n in per_margin(n_points, 2, "n_points")]
    if (noise := real_number(noise, "noise")) < 0:
        raise ValueError(f"noise must be 0 or more, not {noise:g}")
    check_size(max(count, len(_PEAKS)) * sizes[0] * sizes[1])
    u, v = np.linspace(*_EMISSION, sizes[0])[:, None], np.linspace(*_EXCITATION, sizes[1])
    spectra = np.zeros((len(_PEAKS), *sizes))
    for spectrum, peaks in zip(spectra, _PEAKS, strict=True):
        for a, a_sd, b, b_sd, height in peaks:
            spectrum += height * np.exp(-(((u - a) / a_sd) ** 2 + ((v - b) / b_sd) ** 2) / 2)
    random = read_rng(rng)
    amounts = random.lognormal(0, 0.4, (count, len(_PEAKS)))
    truth = np.tensordot(amounts, spectra, 1)
    values = truth + random.normal(0, noise, truth.shape)
    values[:, (np.abs(u - v) < _SCATTER_WIDTH) & bool(scatter)] = np.nan
    labels, names = dict(zip("ABCD", amounts.T, strict=True)), ("emission", "excitation")
    images = Images((u[:, 0], v), values, labels=labels, t_names=names, name="intensity")
    return TwoWaySample(images, frozen(truth), frozen(spectra), frozen(amounts))
