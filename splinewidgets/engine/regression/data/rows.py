"""The rows that a regression uses, as clean numbers."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints, frozen
from splinewidgets.engine.subjects import renumbered


@dataclass(frozen=True, eq=False, repr=False)
class Rows:
    """Complete rows of positive weight. `x` is (rows, margins); a curve's rows are sorted by it.

    `groups` and `clusters` are codes from 0. `positions` says where each row stood in the input;
    it is None when they all stand as they did.
    """

    x: Floats
    y: Floats
    covariates: Floats
    weights: Floats | None = None
    offset: Floats | None = None
    groups: Ints | None = None
    clusters: Ints | None = None
    positions: Ints | None = None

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
        return self._reordered(np.asarray(indices)).in_order()

    def in_order(self) -> "Rows":
        """A curve's rows by rising x, so that each knot interval is one slice."""
        x = self.x[:, 0]
        if self.x.shape[1] > 1 or np.all(x[1:] >= x[:-1]):
            return self
        return self._reordered(np.argsort(x))

    def _reordered(self, indices: Ints) -> "Rows":
        arrays = {name: array.take(indices, axis=0) for name, array in self._arrays().items()}
        for name in {"groups", "clusters"} & arrays.keys():
            arrays[name] = renumbered(arrays[name])
        return replace(self, **{"positions": indices.copy(), **arrays})

    @property
    def subjects(self) -> Ints | None:
        """The codes of the units that are independent, or None if rows are."""
        return self.groups if self.clusters is None else self.clusters

    @cached_property
    def weights_or_ones(self) -> Floats:
        """A weight for every row."""
        return frozen(np.ones(len(self))) if self.weights is None else self.weights

    @cached_property
    def ranges(self) -> tuple[tuple[float, float], ...]:
        """The least and greatest x on each margin."""
        if self.x.shape[1] == 1:
            return ((float(self.x[0, 0]), float(self.x[-1, 0])),)
        return tuple((float(values.min()), float(values.max())) for values in self.x.T)

    @cached_property
    def distinct(self) -> tuple[Floats, ...]:
        """The sorted distinct x values of each margin."""
        if self.x.shape[1] > 1:
            return tuple(frozen(np.unique(values)) for values in self.x.T)
        x = self.x[:, 0]
        rises = x[1:] > x[:-1]
        return (x if rises.all() else frozen(x[np.append(True, rises)]),)

    def quantile_knots(self, margin: int, count: int) -> Floats:
        """Knots at quantiles of a margin's distinct values, the smallest and largest left out."""
        inner = self.distinct[margin][1:-1] if count else np.empty(0)
        if count > len(inner):
            raise ValueError(
                f"{count:,} knots is above the limit of {len(inner):,} for these data, "
                "the number of distinct x values between the smallest and the largest"
            )
        # numpy.quantile would sort the values again.
        below, remainder = np.divmod(np.arange(1, count + 1) * (len(inner) - 1), count + 1)
        above = np.minimum(below + 1, len(inner) - 1)
        return inner[below] + remainder / (count + 1) * (inner[above] - inner[below])
