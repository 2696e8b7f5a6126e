"""The rows that a regression uses, as clean numbers."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats, Frozen, Ints, frozen
from splinewidgets.engine.regression.data.risk_sets import RiskSets
from splinewidgets.engine.subjects import renumbered


@dataclass(frozen=True, eq=False, repr=False)
class Rows(Frozen):
    """Complete rows of positive weight. `x` is (rows, margins); a curve's rows are sorted by it.

    `covariates` are coded as in `Covariate.encode`. `groups`, `clusters` and `strata` are codes
    from 0. `positions` says where each row stood in the input, or is None if all stand as they did.
    `sampling` is the part of `weights` that undoes unequal chances of being sampled. `along` is
    what random slopes and correlation follow, while that is not `x`. `entry` is when a row began to
    be at risk, and `spreads` is how far its y lies from its curve, beside the other rows'.
    """

    x: Floats
    y: Floats
    covariates: Floats
    weights: Floats | None = None
    offset: Floats | None = None
    groups: Ints | None = None
    clusters: Ints | None = None
    positions: Ints | None = None
    events: Floats | None = None
    strata: Ints | None = None
    sampling: Floats | None = None
    along: Floats | None = None
    entry: Floats | None = None
    spreads: Floats | None = None
    #: On a log scale, x as it was given.
    plain_x: Floats | None = None

    def __post_init__(self) -> None:
        for array in self._arrays().values():
            frozen(array)

    def __len__(self) -> int:
        return len(self.y)

    def _arrays(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: array for name, array in values.items() if array is not None}

    def take(self, indices: Ints) -> "Rows":
        """The rows at `indices`, which may repeat. A curve's come back sorted."""
        return self.at(np.asarray(indices)).in_order()

    def joined(self, other: "Rows") -> "Rows":
        """These rows and then the others, in no order and with clashing codes of subjects."""
        theirs = other._arrays()
        both = {name: np.concatenate([own, theirs[name]]) for name, own in self._arrays().items()}
        return replace(self, **both)

    def in_order(self) -> "Rows":
        """A curve's rows by rising x, so that each knot interval is one slice."""
        x = self.x[:, 0]
        if self.x.shape[1] > 1 or np.all(x[1:] >= x[:-1]):
            return self
        return self.at(np.argsort(x))

    def at(self, indices: Ints) -> "Rows":
        """The rows at `indices`, in that order."""
        arrays = {name: array.take(indices, axis=0) for name, array in self._arrays().items()}
        for name in {"groups", "clusters"} & arrays.keys():
            arrays[name] = renumbered(arrays[name])
        return replace(self, **{"positions": indices.copy(), **arrays})

    @property
    def places(self) -> Ints:
        """Where each row stood in the input."""
        return np.arange(len(self)) if self.positions is None else self.positions

    @property
    def subjects(self) -> Ints | None:
        """The codes of the units that are independent, or None if rows are."""
        return self.groups if self.clusters is None else self.clusters

    @property
    def times(self) -> Floats:
        """What random slopes and correlation follow."""
        return self.x[:, 0] if self.along is None else self.along

    @cached_property
    def weights_or_ones(self) -> Floats:
        """A weight for every row."""
        return frozen(np.ones(len(self))) if self.weights is None else self.weights

    @property
    def sampling_or_one(self) -> Floats | float:
        return 1.0 if self.sampling is None else self.sampling

    @property
    def own_weights(self) -> Floats:
        """The part of the weights that is not for sampling: trials, exposures or precisions."""
        return self.weights_or_ones / self.sampling_or_one

    @property
    def spreads_or_one(self) -> Floats | float:
        return 1.0 if self.spreads is None else self.spreads

    @cached_property
    def bulk(self) -> float:
        """The width of most of the `target`, which a few gross errors do not sway."""
        return float(np.ptp(np.quantile(self.target, [0.1, 0.9])) or np.ptp(self.target) or 1.0)

    @cached_property
    def ranges(self) -> tuple[tuple[float, float], ...]:
        """The least and greatest x on each margin."""
        if self.x.shape[1] == 1:
            return ((float(self.x[0, 0]), float(self.x[-1, 0])),)
        return tuple((float(values.min()), float(values.max())) for values in self.x.T)

    @cached_property
    def ordered(self) -> tuple[Floats, ...]:
        """The sorted x values of each margin."""
        if self.x.shape[1] == 1:
            return (self.x[:, 0],)
        return tuple(frozen(np.sort(values)) for values in self.x.T)

    @cached_property
    def distinct(self) -> tuple[Floats, ...]:
        """The sorted distinct x values of each margin."""
        return tuple(frozen(distinct_values(values)) for values in self.ordered)

    @cached_property
    def target(self) -> Floats:
        """What least squares fits: y less the offset."""
        return self.y if self.offset is None else frozen(self.y - self.offset)

    @cached_property
    def log_weights(self) -> float:
        return 0.0 if self.weights is None else float(np.log(self.weights).sum())

    @cached_property
    def rounding_rss(self) -> float:
        """The sum of squares that rounding alone can leave."""
        low, high = float(self.target.min()), float(self.target.max())
        total = len(self) if self.weights is None else float(self.weights.sum())
        return total * (float(np.finfo(float).eps) * (max(-low, high) + 16 * (high - low))) ** 2

    @cached_property
    def risk_sets(self) -> RiskSets:
        assert self.events is not None
        return RiskSets(self.y, self.events, self.strata, self.weights_or_ones, self.entry)


def distinct_values(ordered: Floats) -> Floats:
    """Sorted values without their repeats. numpy.unique would sort them again."""
    rises = ordered[1:] > ordered[:-1]
    return ordered if rises.all() else ordered[np.append(True, rises)]
