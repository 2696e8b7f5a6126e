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
    """Fixed limits for one direction of a scene.

    Parameters
    ----------
    label : str
        The axis's title.
    low, high : float
        `low` is at the left or bottom, and may exceed `high`.
    kind : {"linear", "log", "integer"}
        An integer scale is linear, with ticks at whole numbers only.
    axis : Axis, optional
        A basis's `axis`, which makes the ticks read as dates or durations.
    names : tuple of (float, str), optional
        Positions and texts that replace the ticks; an empty tuple leaves none.

    Examples
    --------
    >>> Scale("dose", 1, 100, "log").to_shares([1, 10, 100]).tolist()
    [0.0, 0.5, 1.0]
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
        """Exactly the domain of a basis, so that a knot slider lines up with it.

        Parameters
        ----------
        axis : Axis
            The basis's `axis`.
        bounds : pair of float
            The basis's `bounds`.

        Returns
        -------
        Scale
        """
        return cls(axis.name, float(bounds[0]), float(bounds[1]), axis=axis)

    @classmethod
    def covering(
        cls, label: str, *values: ArrayLike, kind: Kind = "linear", pad: float = 0.05
    ) -> Self:
        """Limits round all finite values.

        Parameters
        ----------
        label : str
            The axis's title.
        *values : array_like
            What must be in sight.
        kind : {"linear", "log", "integer"}
            An integer scale is linear, with ticks at whole numbers only.
        pad : float, default 0.05
            The share of their range to spare at each end.

        Returns
        -------
        Scale

        Examples
        --------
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
        """A scale of names.

        Parameters
        ----------
        label : str
            The axis's title.
        names : list of str
            Placed at 0, 1, 2 and so on.

        Returns
        -------
        Scale
        """
        return cls(label, -0.5, len(names) - 0.5, names=tuple(enumerate(names)))

    def flipped(self) -> Self:
        """The same scale, running the other way.

        Returns
        -------
        Scale
        """
        return replace(self, low=self.high, high=self.low)

    def to_shares(self, values: ArrayLike) -> Floats:
        """Positions along the scale.

        Parameters
        ----------
        values : array_like
            In the scale's numbers.

        Returns
        -------
        ndarray
            From 0 at `low` to 1 at `high`, which is safe to round to float32.
        """
        low, high = _straighten([self.low, self.high], self.kind)
        return (_straighten(values, self.kind) - low) / (high - low)

    def from_shares(self, shares: ArrayLike) -> Floats:
        """The inverse of `to_shares`.

        Parameters
        ----------
        shares : array_like
            From 0 at `low` to 1 at `high`.

        Returns
        -------
        ndarray
        """
        low, high = _straighten([self.low, self.high], self.kind)
        return _bend(low + np.asarray(shares, dtype=float) * (high - low), self.kind)


def _straighten(values: ArrayLike, kind: Kind) -> Floats:
    numbers = np.asarray(values, dtype=float)
    return np.log10(np.where(numbers > 0, numbers, np.nan)) if kind == "log" else numbers


def _bend(numbers: Floats, kind: Kind) -> Floats:
    return 10.0**numbers if kind == "log" else numbers
