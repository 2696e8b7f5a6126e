"""Bin a margin's values into sites, so that a search step costs the same on any amount of data."""

from dataclasses import dataclass

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.knots.optimize.spacing import Spacing


@dataclass(frozen=True)
class Plan:
    """What a round of the search asks of one margin."""

    place: int
    protected: tuple[float, ...]
    min_samples: int
    #: Whether the round only polishes, and so can afford more of the data's detail.
    fine: bool

    def n_sites(self, margin: BSplineBasis, q: int) -> int:
        """How many sites to aim for, given the q functions of a net's other margins."""
        wanted = 2000 if margin.degree == 0 else 3000 if self.fine else 800
        return max(int(wanted / q**0.7), 8 * len(margin.knot_values), 40)


def to_unit(margin: BSplineBasis, numbers: Floats) -> Floats:
    return (numbers - margin.bounds[0]) / (margin.bounds[1] - margin.bounds[0])


def from_unit(margin: BSplineBasis, knots: Floats, protected: tuple[float, ...]) -> Floats:
    """Knots found on [0, 1] as numbers, the protected ones to the last digit."""
    numbers = margin.bounds[0] + knots * (margin.bounds[1] - margin.bounds[0])
    for knot, unit in zip(protected, to_unit(margin, np.array(protected)), strict=True):
        numbers[knots == unit] = knot
    return numbers


def bin_starts(distinct: Floats, knots: Floats, wanted: int) -> Ints:
    """Where each bin starts among the sorted values. Bins are finest around the present knots."""
    n = len(distinct)
    if n <= 1.6 * wanted:
        return np.arange(n)
    # Mostly equal counts, but no bin spans a long stretch of sparse data.
    blend = np.linspace(0, 0.75, n) + 0.25 * (distinct - distinct[0]) / np.ptp(distinct)
    even = np.searchsorted(blend, np.linspace(0, 1, wanted * 3 // 4, endpoint=False))
    reach = np.geomspace(1, 3 * n / wanted, max(wanted // (6 * len(knots)), 3)).astype(np.intp)
    near = np.searchsorted(distinct, knots)[:, None] + np.concatenate([-reach, [0], reach])
    return np.unique(np.clip(np.append(even, near), 0, n - 1))


def spacing_for(margin: BSplineBasis, plan: Plan, x: Floats, samples: Floats) -> Spacing:
    """The spacing rule at sites `x` on [0, 1], each of which holds so many samples."""
    rises = np.minimum((samples[1:] + samples[:-1]) / (2 * plan.min_samples), 1)
    if margin.ends.straight:  # Rows may lie beyond natural ends, but knots may not.
        rises[(x[:-1] < 0) | (x[1:] > 1)] = 0
    # As in not-a-knot interpolation, a free end needs more data than an interval between knots.
    inset = max((margin.degree + 1) / 2 / plan.min_samples, 1) if margin.boundary == "free" else 1
    fixed = margin.knot_values[np.isin(margin.knot_values, plan.protected)]
    return Spacing(x, np.append(0.0, np.cumsum(rises)), inset, to_unit(margin, fixed))
