"""One direction of a picture: its label, its limits and how its numbers read."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.axis import Axis

Kind = Literal["linear", "log", "integer"]


@dataclass(frozen=True)
class Scale:
    """Fixed limits for one direction. `low` is at the left or bottom, and may exceed `high`.

    `axis` makes the ticks read as dates or durations. `names` replaces the ticks by (position,
    text) pairs, for categories or levels; an empty tuple leaves no ticks.
    """

    label: str
    low: float
    high: float
    kind: Kind = "linear"
    axis: Axis | None = None
    names: tuple[tuple[float, str], ...] | None = None

    def __post_init__(self) -> None:
        if not np.isfinite([self.low, self.high]).all() or self.low == self.high:
            raise ValueError(
                f"The scale {self.label!r} needs two different finite limits, not {self.low} and "
                f"{self.high}. Scale.covering finds limits for any values."
            )
        if self.kind == "log" and min(self.low, self.high) <= 0:
            raise ValueError(f"The log scale {self.label!r} needs positive limits.")

    @classmethod
    def along(cls, axis: Axis, bounds: tuple[float, float]) -> Self:
        """Exactly the domain of a basis, so that a knot slider lines up with it."""
        return cls(axis.name, float(bounds[0]), float(bounds[1]), axis=axis)

    @classmethod
    def covering(
        cls, label: str, *values: ArrayLike, kind: Kind = "linear", pad: float = 0.05
    ) -> Self:
        """Limits around all finite `values`, with the share `pad` to spare at each end.

        >>> scale = Scale.covering("y", [0, 4], [10, float("nan")], pad=0.1)
        >>> scale.low, scale.high
        (-1.0, 11.0)
        """
        flat = np.concatenate([np.empty(0), *(np.ravel(part) for part in values)])
        flat = _straighten(flat, kind)
        flat = flat[np.isfinite(flat)]
        low, high = (flat.min(), flat.max()) if flat.size else (0.0, 1.0)
        spare = pad * (high - low)
        if high - low <= 1e-13 * abs(high):  # constant but for rounding
            spare = max(0.1 * abs(high), 1.0) if kind != "linear" else 0.1 * abs(high) or 1.0
        low, high = _bend(np.array([low - spare, high + spare]), kind)
        return cls(label, float(low), float(high), kind)

    @classmethod
    def categories(cls, label: str, names: list[str]) -> Self:
        """The names at 0, 1, 2 and so on."""
        return cls(label, -0.5, len(names) - 0.5, names=tuple(enumerate(names)))

    def flipped(self) -> Self:
        """The same scale, running the other way."""
        return replace(self, low=self.high, high=self.low)

    def to_shares(self, values: ArrayLike) -> Floats:
        """Positions from 0 at `low` to 1 at `high`, which are safe to round to float32."""
        low, high = _straighten([self.low, self.high], self.kind)
        return (_straighten(values, self.kind) - low) / (high - low)

    def from_shares(self, shares: ArrayLike) -> Floats:
        """The inverse of `to_shares`."""
        low, high = _straighten([self.low, self.high], self.kind)
        return _bend(low + np.asarray(shares, dtype=float) * (high - low), self.kind)


def _straighten(values: ArrayLike, kind: Kind) -> Floats:
    numbers = np.asarray(values, dtype=float)
    return np.log10(np.where(numbers > 0, numbers, np.nan)) if kind == "log" else numbers


def _bend(numbers: Floats, kind: Kind) -> Floats:
    return 10.0**numbers if kind == "log" else numbers
