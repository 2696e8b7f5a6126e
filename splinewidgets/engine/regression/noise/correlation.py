"""Noise that neighbours share: an Ornstein–Uhlenbeck process, plus white noise.

Two standardised rows at distance d have the correlation κ exp(−d / ρ), where κ is the `share` and
ρ the `reach`. As ρ → 0 that is a random effect for each distinct value. With E the rows' sites,
M = EᵀE, and Q the tridiagonal inverse of exp(−d / ρ) among the sites, and ν = (1 − κ) / κ,

    R⁻¹ = (I − E M⁻¹ Eᵀ) / (1 − κ) + E (M + νQ)⁻¹ Q M⁻¹ Eᵀ / κ,

so all work is linear in the rows (Rue and Held 2005, Gaussian Markov Random Fields).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpttrf, dpttrs

from splinewidgets.engine.arrays import Floats, sum_by
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.regression.data.sites import Sites
from splinewidgets.engine.summary import short_number

# Sites that are closer than this many reaches are taken to be that far apart.
_CLOSEST = 1e-10


@dataclass(frozen=True)
class Correlation:
    """The `share` of the variance that fades by a factor of e per `reach` along `axis`."""

    axis: Axis
    share: float
    reach: float

    def __str__(self) -> str:
        reach = short_number(float(f"{self.reach:.2g}")) + " days" * self.axis.is_time
        if self.axis.kind == "log":
            reach = f"a factor of {math.exp(min(self.reach, 700)):.3g}"
        near = f"within about {reach} in" if self.reach else "with the same"
        share = f"{self.share:.0%} of it".replace("100% of it", "it")
        return f"{share} is shared by rows {near} {self.axis.name}"


@dataclass(frozen=True, eq=False)
class Series:
    """The matrix R of rows at these sites. Each level is a series of its own."""

    sites: Sites
    share: float
    reach: float

    def solve(self, values: Floats) -> Floats:
        """R⁻¹ times a value per row."""
        codes, sums = self.sites.codes, sum_by(self.sites.codes, values)
        within = values - (sums / self.sites.counts)[codes]
        return self._between(sums[:, None])[codes, 0] + self._within * within

    def products(self, total: Floats, sums: Floats) -> Floats:
        """CᵀR⁻¹C, given CᵀC and each site's sums of the columns C."""
        between = sums.T @ self._between(sums)
        if self._within:
            between += self._within * (total - (sums.T / self.sites.counts) @ sums)
        return (between + between.T) / 2

    @property
    def diagonal(self) -> Floats:
        """Of R⁻¹, from the pivots of M + νQ taken from either end. It is 0 without white noise."""
        middle, beside = self._bands
        pivots = self._factor[0] + dpttrf(middle[::-1], beside[::-1])[0][::-1] - middle
        return ((1 - 1 / pivots) / (1 - self.share or math.inf))[self.sites.codes]

    @property
    def log_det(self) -> float:
        """log |R|."""
        value = len(self.sites) * math.log(self.share) + np.log(self._factor[0]).sum()
        value += np.log(self._fresh).sum()
        return float(value - (self.n_rows - len(self.sites)) * math.log(self._within or 1.0))

    @property
    def redundancy(self) -> float:
        """About tr(R²) / n: how many rows tell as much of the variance as one independent row."""
        steps, counts = self._kept**2, self.sites.counts
        further = 2 * steps.mean() / (1 - steps.mean()) if len(steps) else 0.0
        return float(1 + self.share**2 * (counts.mean() * (1 + further) - 1))

    @property
    def n_rows(self) -> int:
        """Without white noise, the rows at a site are copies and count once."""
        return len(self.sites) if self.share == 1 else len(self.sites.codes)

    @property
    def _within(self) -> float:
        return 1 / (1 - self.share) if self.n_rows > len(self.sites) else 0.0

    @cached_property
    def _kept(self) -> Floats:
        """The process's correlation from each site to the next."""
        if not self.reach:
            return np.zeros(len(self.sites) - 1)
        return np.exp(-np.maximum(self.sites.gaps / self.reach, _CLOSEST))

    @cached_property
    def _fresh(self) -> Floats:
        """The variance of its innovations."""
        return (1 - self._kept) * (1 + self._kept)

    @cached_property
    def _factor(self) -> tuple[Floats, Floats]:
        return dpttrf(*self._bands)[:2]

    @cached_property
    def _bands(self) -> tuple[Floats, Floats]:
        """Of M + νQ."""
        carried, nugget = self._kept**2 / self._fresh, (1 - self.share) / self.share
        diagonal = 1 + np.append(carried, 0) + np.append(0, carried)
        return self.sites.counts + nugget * diagonal, -nugget * self._kept / self._fresh

    def _between(self, sums: Floats) -> Floats:
        means, kept = sums / self.sites.counts[:, None], self._kept[:, None]
        means[1:] = (means[1:] - kept * means[:-1]) / self._fresh[:, None]
        means[:-1] -= kept * means[1:]
        return np.asarray(dpttrs(*self._factor, means)[0]) / self.share
