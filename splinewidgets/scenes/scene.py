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
    one, two = np.asarray(first), np.asarray(second)
    return one.shape == two.shape and one.tobytes() == two.tobytes()


@dataclass(frozen=True, eq=False)
class Lines(Layer):
    """One line, or a line per row of `y`.

    Parameters
    ----------
    x, y : array_like
        `x` is shared, or has a row per line too. NaN leaves a gap.
    width : float
        In pixels.
    dash : {"solid", "dashed", "dotted"}
        The stroke's pattern.
    markers : bool, default False
        Put a dot on each vertex.
    pickable : bool, default False
        Pointer events name the nearest line.
    role, label, opacity
        The colour's role, the text in the legend, and from 0 (clear) to 1.

    Examples
    --------
    >>> layer = Lines([0, 1, 2], [[0, 1, 4], [0, 1, 8]], role=[0, 1])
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
    """The area between two lines.

    Parameters
    ----------
    x, low, high : array_like
        The positions, and the lower and upper edge at each.
    role, label, opacity
        The colour's role, the text in the legend, and from 0 (clear) to 1.

    Examples
    --------
    >>> layer = Band([0, 1], [0, 1], [2, 3], label="95% band")
    """

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    _: KW_ONLY
    opacity: float = 0.22


@dataclass(frozen=True, eq=False)
class Points(Layer):
    """Markers.

    Parameters
    ----------
    x, y : array_like
        Their centres.
    size : float, default 7
        Their width in pixels.
    marker : {"circle", "square", "diamond", "cross"}
        Their shape.
    hollow : bool, default False
        Draw outlines only.
    pickable, draggable : bool, default False
        Pointer events name the nearest; a draggable one also reports drags.
    role, label, opacity
        The colour's role, the text in the legend, and from 0 (clear) to 1.

    Examples
    --------
    >>> layer = Points([0, 1], [2, 3], role="control", draggable=True)
    """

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
    """Upright bars.

    Parameters
    ----------
    x, top : array_like
        The centre and the top of each.
    width : array_like, default 0.8
        In the units of x.
    base : array_like, default 0
        Where they start.
    role, label, opacity
        The colour's role, the text in the legend, and from 0 (clear) to 1.

    Examples
    --------
    >>> layer = Bars([1, 2, 3], [0.7, 0.2, 0.1])
    """

    x: ArrayLike
    top: ArrayLike
    _: KW_ONLY
    width: ArrayLike = 0.8
    base: ArrayLike = 0.0


@dataclass(frozen=True, eq=False)
class Rules(Layer):
    """Lines across the whole chart.

    Parameters
    ----------
    at : array_like
        Their x, or their y if they are horizontal.
    horizontal : bool, default False
        Level lines instead of upright ones.
    width : float
        In pixels.
    dash : {"solid", "dashed", "dotted"}
        The stroke's pattern.
    draggable : bool, default False
        The lines report drags.
    length : float, default 1
        The share of the chart's height that upright ones cover, from its foot.
    role, label, opacity
        The colour's role, the text in the legend, and from 0 (clear) to 1.

    Examples
    --------
    >>> layer = Rules([0], horizontal=True, dash="solid")
    """

    at: ArrayLike
    _: KW_ONLY
    role: Role | Sequence[Role] = "muted"
    horizontal: bool = False
    width: float = 1.0
    dash: Dash = "dashed"
    draggable: bool = False
    length: float = 1.0


@dataclass(frozen=True, eq=False)
class Spans(Layer):
    """Shaded stretches of x, at the chart's full height.

    Parameters
    ----------
    start, stop : array_like
        The two ends of each.
    role, label, opacity
        The colour's role, the text in the legend, and from 0 (clear) to 1.

    Examples
    --------
    >>> layer = Spans([2, 7], [3, 9], label="No data")
    """

    start: ArrayLike
    stop: ArrayLike
    _: KW_ONLY
    role: Role | Sequence[Role] = "muted"
    opacity: float = 0.16


@dataclass(frozen=True, eq=False)
class Heatmap(Layer):
    """Tinted cells.

    Parameters
    ----------
    values : array_like
        A table in [-1, 1]: clear at zero, orange when negative.
    x, y : pair of float
        Where the first column or row starts, and where the last ends.
    role, label, opacity
        The colour's role, the text in the legend, and from 0 (clear) to 1.

    Examples
    --------
    >>> layer = Heatmap([[1, 0], [0, -1]], x=(0, 2), y=(0, 2))
    """

    values: ArrayLike
    x: tuple[float, float]
    y: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Labels(Layer):
    """Plain texts.

    Parameters
    ----------
    x, y : array_like
        Their positions.
    texts : sequence of str
        One per position.
    align : {"middle", "start", "end"}
        The part of each text that lies at its position.
    role, label, opacity
        The colour's role, the text in the legend, and from 0 (clear) to 1.

    Examples
    --------
    >>> layer = Labels([1], [2], ["peak"], align="start")
    """

    x: ArrayLike
    y: ArrayLike
    texts: Sequence[str]
    _: KW_ONLY
    role: Role | Sequence[Role] = "ink"
    align: Literal["start", "middle", "end"] = "middle"


@dataclass(frozen=True, eq=False)
class Chart:
    """A flat picture.

    Parameters
    ----------
    x, y : Scale
        Across and up.
    layers : mapping of str to layer
        By name, in drawing order.
    title : str, optional
        The text above it.
    grid : bool, default True
        Draw lines at the ticks.
    square : bool, default False
        Keep the plot area square.
    height : float, default 1
        In a static figure, its share of a full panel's height.
    minor : bool, default False
        In a static figure, put it with its like in a row under the others.
    colours : Scale, optional
        The heights that its tints stand for, which a static figure shows as a colour bar.

    Examples
    --------
    >>> chart = Chart(Scale("x", 0, 2), Scale("y", 0, 4), {"line": Lines([0, 1, 2], [0, 1, 4])})
    """

    x: Scale
    y: Scale
    layers: Mapping[str, Layer]
    _: KW_ONLY
    title: str = ""
    grid: bool = True
    square: bool = False
    height: float = 1.0
    minor: bool = False
    colours: Scale | None = None


@dataclass(frozen=True, eq=False)
class Sheet(Layer):
    """A surface, coloured by height.

    Parameters
    ----------
    x, y, z : array_like
        `z[i, j]` lies over `x[i]`, `y[j]`.
    role, label, opacity
        The colour's role, the text in the legend, and from 0 (clear) to 1.

    Examples
    --------
    >>> layer = Sheet([0, 1], [0, 1], [[0, 1], [1, 0]])
    """

    x: ArrayLike
    y: ArrayLike
    z: ArrayLike


@dataclass(frozen=True, eq=False)
class Net(Layer):
    """A control net, faint where a sheet hides it.

    Parameters
    ----------
    x, y, z : array_like
        `z[i, j]` lies over `x[i]`, `y[j]`.
    draggable : bool, default False
        Its vertices report drags, with indices into `z.ravel()`.
    role, label, opacity
        The colour's role, the text in the legend, and from 0 (clear) to 1.

    Examples
    --------
    >>> layer = Net([0, 1], [0, 1], [[0, 1], [1, 0]], draggable=True)
    """

    x: ArrayLike
    y: ArrayLike
    z: ArrayLike
    _: KW_ONLY
    role: Role | Sequence[Role] = "control"
    draggable: bool = False


@dataclass(frozen=True, eq=False)
class Dots(Layer):
    """Points in space.

    Parameters
    ----------
    x, y, z : array_like
        Their centres.
    size : float, default 3
        Their width in pixels.
    role, label, opacity
        The colour's role, the text in the legend, and from 0 (clear) to 1.

    Examples
    --------
    >>> layer = Dots([0, 1], [0, 1], [2, 3])
    """

    x: ArrayLike
    y: ArrayLike
    z: ArrayLike
    _: KW_ONLY
    role: Role | Sequence[Role] = "data"
    size: float = 3.0


@dataclass(frozen=True, eq=False)
class Trace(Layer):
    """A line in space that nothing hides, such as a slice.

    Parameters
    ----------
    x, y, z : array_like
        Its vertices. Any coordinate may be one number.
    width : float
        In pixels.
    role, label, opacity
        The colour's role, the text in the legend, and from 0 (clear) to 1.

    Examples
    --------
    >>> layer = Trace([0, 1], 0.5, [2, 3])
    """

    x: ArrayLike
    y: ArrayLike
    z: ArrayLike
    _: KW_ONLY
    role: Role | Sequence[Role] = "highlight"
    width: float = 3.0


@dataclass(frozen=True, eq=False)
class Surface:
    """A picture in space, of `Sheet`, `Net`, `Dots` and `Trace` layers.

    Parameters
    ----------
    x, y, z : Scale
        The sides of its box; `z` is up.
    layers : mapping of str to layer
        By name, in drawing order.
    title : str, optional
        The text above it.
    colours : Scale, optional
        The heights that a sheet's colours span; by default those of `z`.
    view : pair of float
        The elevation and azimuth, in degrees, that it is first seen from.

    Examples
    --------
    >>> unit = Scale("", 0, 1)
    >>> surface = Surface(unit, unit, unit, {"dot": Dots([0.5], [0.5], [0.5])})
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
