"""Pictures as plain values, which live plots and static figures both draw.

Coordinates are the engine's numbers (dates are days), and NaN leaves a gap. Layers are drawn in
order. A layer with a `label` appears in the legend.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from splinewidgets.scenes.palette import Role
from splinewidgets.scenes.scale import Scale

Dash = Literal["solid", "dashed", "dotted"]
Marker = Literal["circle", "square", "diamond", "cross"]


@dataclass(frozen=True, eq=False)
class Layer:
    """What all layers share. `role` picks the colour: one, or one per line, point or bar."""

    _: KW_ONLY
    role: Role | Sequence[Role] = "fit"
    label: str = ""
    opacity: float = 1.0

    def roles(self) -> list[Role]:
        """The roles as a list, which repeats over the layer's items."""
        return [self.role] if isinstance(self.role, str | int | np.integer) else list(self.role)

    def same_as(self, other: "Layer | None") -> bool:
        """Whether the two would look alike."""
        return self is other or (
            type(self) is type(other)
            and all(_alike(getattr(self, f.name), getattr(other, f.name)) for f in fields(self))
        )


def _alike(first: ArrayLike, second: ArrayLike) -> bool:
    if first is second:
        return True
    if isinstance(first, str | float) and isinstance(second, str | float):
        return first == second
    one, two = np.asarray(first), np.asarray(second)
    return one.shape == two.shape and one.tobytes() == two.tobytes()


@dataclass(frozen=True, eq=False)
class Lines(Layer):
    """One line, or a line per row of `y`. `x` is shared, or has a row per line too.

    `markers` puts a dot on each vertex. Pointer events name the nearest line if `pickable`.
    """

    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    width: float = 2.0
    dash: Dash = "solid"
    markers: bool = False
    pickable: bool = False


@dataclass(frozen=True, eq=False)
class Band(Layer):
    """The area between `low` and `high`."""

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    _: KW_ONLY
    opacity: float = 0.22


@dataclass(frozen=True, eq=False)
class Points(Layer):
    """Markers `size` pixels wide. Pointer events name the nearest if `pickable` or `draggable`."""

    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    size: float = 7.0
    marker: Marker = "circle"
    hollow: bool = False
    pickable: bool = False
    draggable: bool = False


@dataclass(frozen=True, eq=False)
class Bars(Layer):
    """Bars centred on `x`, from `base` up to `top`. `width` is in the units of x."""

    x: ArrayLike
    top: ArrayLike
    _: KW_ONLY
    width: ArrayLike = 0.8
    base: ArrayLike = 0.0


@dataclass(frozen=True, eq=False)
class Rules(Layer):
    """Lines across the whole chart: vertical at these x, or `horizontal` at these y."""

    at: ArrayLike
    _: KW_ONLY
    role: Role | Sequence[Role] = "muted"
    horizontal: bool = False
    width: float = 1.0
    dash: Dash = "dashed"


@dataclass(frozen=True, eq=False)
class Spans(Layer):
    """Shaded stretches of x, each from `start` to `stop`, at the chart's full height."""

    start: ArrayLike
    stop: ArrayLike
    _: KW_ONLY
    role: Role | Sequence[Role] = "muted"
    opacity: float = 0.16


@dataclass(frozen=True, eq=False)
class Heatmap(Layer):
    """Cells tinted by `values` in [-1, 1]: clear at zero, orange when negative.

    The first column starts at `x[0]` and the last ends at `x[1]`; rows span `y` likewise.
    """

    values: ArrayLike
    x: tuple[float, float]
    y: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Labels(Layer):
    """Plain texts, which start, are centred or end at their positions."""

    x: ArrayLike
    y: ArrayLike
    texts: Sequence[str]
    _: KW_ONLY
    role: Role | Sequence[Role] = "ink"
    align: Literal["start", "middle", "end"] = "middle"


@dataclass(frozen=True, eq=False)
class Chart:
    """A flat picture. In a static figure, `height` is its share of a full panel's height."""

    x: Scale
    y: Scale
    layers: Mapping[str, Layer]
    _: KW_ONLY
    title: str = ""
    grid: bool = True
    square: bool = False
    height: float = 1.0


@dataclass(frozen=True, eq=False)
class Sheet(Layer):
    """A surface coloured by height: `z[i, j]` lies over `x[i]`, `y[j]`."""

    x: ArrayLike
    y: ArrayLike
    z: ArrayLike


@dataclass(frozen=True, eq=False)
class Net(Layer):
    """A control net: `z[i, j]` lies over `x[i]`, `y[j]`. Events give indices into `z.ravel()`."""

    x: ArrayLike
    y: ArrayLike
    z: ArrayLike
    _: KW_ONLY
    role: Role | Sequence[Role] = "control"
    draggable: bool = False


@dataclass(frozen=True, eq=False)
class Dots(Layer):
    """Points in space, `size` pixels across."""

    x: ArrayLike
    y: ArrayLike
    z: ArrayLike
    _: KW_ONLY
    role: Role | Sequence[Role] = "data"
    size: float = 3.0


@dataclass(frozen=True, eq=False)
class Trace(Layer):
    """A line in space that nothing hides, such as a slice. Any coordinate may be one number."""

    x: ArrayLike
    y: ArrayLike
    z: ArrayLike
    _: KW_ONLY
    role: Role | Sequence[Role] = "highlight"
    width: float = 3.0


@dataclass(frozen=True, eq=False)
class Surface:
    """A picture in space, of `Sheet`, `Net`, `Dots` and `Trace` layers.

    A sheet's colour follows its height, over the limits of `colours` or else those of `z`. `view`
    is the elevation and azimuth, in degrees, that the picture is first seen from.
    """

    x: Scale
    y: Scale
    z: Scale
    layers: Mapping[str, Layer]
    _: KW_ONLY
    title: str = ""
    colours: Scale | None = None
    view: tuple[float, float] = (26.0, -56.0)


Scene = Chart | Surface
