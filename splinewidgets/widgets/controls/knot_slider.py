"""A slider with a thumb per knot."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
import traitlets

from splinewidgets.engine.bases.basis import numbers_on, read_domain
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.limits import MAX_DEGREE, MAX_KNOTS, within_limit
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.ticks import ticks
from splinewidgets.widgets.controls.control import Control
from splinewidgets.widgets.frontend import axis_state, bundle
from splinewidgets.widgets.layout import SIDE_INSETS
from splinewidgets.widgets.zoom import WHOLE, Zoomable

MAX_THUMBS = 2_000
# Dates stay text, which the axis reads only in the unambiguous ISO form.
_READERS: dict[str, Any] = {
    "number": float,
    "log": float,
    "datetime": str,
    "timedelta": pd.Timedelta,
}


def check_thumbs(count: int) -> None:
    """Refuse more knots than a slider can show each a thumb and a bar for."""
    within_limit(count, MAX_THUMBS, "knots on a slider", "explore fewer")


class _Numbers(traitlets.TraitType[tuple[float, ...], Any]):
    """Any sequence of numbers, kept as a tuple. JSON has no NaN, so it travels as null."""

    default_value = ()

    def __init__(self) -> None:
        super().__init__()
        self.tag(sync=True, to_json=lambda values, _: [v if v == v else None for v in values])

    def validate(self, obj: Any, value: Any) -> tuple[float, ...]:
        return tuple(np.asarray(value, dtype=float).ravel().tolist())


class KnotSlider(Control, Zoomable):
    """Interior knots along a domain, lined up with the x axis of a `ChartPlot` of equal width.

    Drag a knot, click to add one, press Delete to remove it, nudge it with the arrow keys, or
    type its value. Shift makes a dragged knot stack on a neighbour. A crowd of knots is drawn as
    their density, and a click on that zooms in.

    Parameters
    ----------
    knots : array_like, optional
        Numbers, dates or durations, strictly inside the domain.
    domain : pair
        The two ends.
    axis : Axis, optional
        A basis's `axis`, which names the coordinate and says how its numbers read.
    label : str, default "Knots"
        The text beside the slider.
    **traits
        First values of the attributes.

    Attributes
    ----------
    value : tuple of float
        The sorted knots in plain numbers (days, for times), like the attributes below.
    influence : tuple of float
        A bar over each knot, on a log scale. `highlighted` is the index of the next to go.
    protected : tuple of float
        Knots drawn as fixed, which the user may toggle if `protectable`.
    density, stability : tuple of float
        Heights in equal bins over the domain, drawn as a strip below.
    max_repeats : int
        How many knots may stack. `magnetic` makes them stack without Shift.
    descending : bool
        Run from high to low, under a chart whose x scale is flipped.
    ruler : bool
        Draw a scale under the rail, for a slider that has no chart above it.

    Examples
    --------
    >>> slider = KnotSlider([7, 4], domain=(2, 9))
    >>> slider.value
    (4.0, 7.0)
    """

    _esm = bundle("controls/knot_slider.js")
    _css = bundle("styles/knot_slider.css")

    value = _Numbers()
    protected = _Numbers()
    influence = _Numbers()
    stability = _Numbers()
    density = _Numbers()
    influence_name = traitlets.Unicode("influence").tag(sync=True)
    highlighted = traitlets.CInt(None, allow_none=True).tag(sync=True)
    max_repeats = traitlets.CInt(MAX_DEGREE + 1).tag(sync=True)
    magnetic = traitlets.Bool(False).tag(sync=True)
    protectable = traitlets.Bool(False).tag(sync=True)
    descending = traitlets.Bool(False).tag(sync=True)
    ruler = traitlets.Bool(False)
    _shares = traitlets.Any(WHOLE).tag(sync=True)
    _ticks = traitlets.Any(()).tag(sync=True)
    _axis = traitlets.Dict().tag(sync=True)
    _insets = traitlets.Any(SIDE_INSETS).tag(sync=True)
    _problem = traitlets.Unicode().tag(sync=True)

    def __init__(
        self,
        knots: Any = (),
        *,
        domain: Any,
        axis: Axis | None = None,
        label: str = "Knots",
        **traits: Any,
    ) -> None:
        Zoomable.__init__(self)
        #: Shows why a typed value was refused. An explorer puts that in its status line.
        self.complain: Callable[[str], None] = lambda text: self.show(_problem=text)
        self._bounds, self.axis = read_domain(domain, axis)
        knots = numbers_on(self.axis, knots, "knots")
        state = axis_state(self.axis, self.bounds)
        super().__init__(value=self._checked(knots), label=label, _axis=state, **traits)

    @classmethod
    def for_basis(cls, basis: Any, **traits: Any) -> Self:
        """A slider with the knots and the domain of a one-margin B-spline basis or splinet.

        Parameters
        ----------
        basis : BSplineBasis or Splinet
            Its degree sets how many knots may stack.
        **traits
            As in `KnotSlider`.

        Returns
        -------
        KnotSlider

        Examples
        --------
        >>> import splinewidgets as sw
        >>> KnotSlider.for_basis(sw.BSplineBasis([4], domain=(0, 9), degree=1)).max_repeats
        2
        """
        traits = {"max_repeats": basis.degree + 1} | traits
        return cls(basis.knot_values, domain=basis.bounds, axis=basis.axis, **traits)

    @property
    def bounds(self) -> tuple[float, float]:
        """The ends of the domain, in plain numbers. Set `value` anew if knots are left outside."""
        return self._bounds

    @bounds.setter
    def bounds(self, bounds: tuple[float, float]) -> None:
        self._bounds = float(bounds[0]), float(bounds[1])
        self._axis = axis_state(self.axis, self._bounds)
        self._show_zoom()

    @property
    def knots(self) -> Any:
        """`value` in the units of the domain."""
        return self.axis.to_user(self.value)

    @knots.setter
    def knots(self, knots: Any) -> None:
        self.value = self.axis.to_numbers(knots, "knots")

    def _across(self) -> Scale:
        scale = Scale.along(self.axis, self.bounds)
        return scale.flipped() if self.descending else scale

    @traitlets.observe("ruler", "descending")
    def _show_zoom(self, _change: object = None) -> None:
        scale = self._in_sight(self._across())
        marks = ticks(scale, 6)
        # A text that leaves an offset or a unit to the axis's title would mislead here.
        is_whole = marks.label == scale.label or self.axis.kind == "datetime"
        texts = marks.texts if is_whole else map(self.axis.format, marks.positions)
        shares = scale.to_shares(marks.positions).tolist()
        ruler = tuple(zip(shares, texts, strict=True)) if self.ruler else ()
        self.show(_ticks=ruler, _shares=self._window(self._across()))

    @traitlets.observe("value")
    def _forget_problem(self, _change: object) -> None:
        self._problem = ""

    @traitlets.validate("value")
    def _validate_value(self, proposal: Mapping[str, Any]) -> tuple[float, ...]:
        return self._checked(proposal["value"])

    def _checked(self, knots: Any) -> tuple[float, ...]:
        numbers = np.sort(np.asarray(knots, dtype=float).ravel())
        within_limit(numbers.size, MAX_KNOTS, "knots on a slider", "explore fewer")
        low, high = self.bounds
        if not ((low < numbers) & (numbers < high)).all():
            ends = " and ".join(map(self.axis.format, self.bounds))
            raise ValueError(f"Knots must lie strictly between {ends}")
        return tuple(numbers.tolist())

    def _take(self, message: Mapping[str, Any]) -> None:
        if message.get("event") == "zoom":
            self._zoom_to(message["window"])
            return
        self._problem = ""
        knots, protected = message["value"], message["protected"]
        if typed := message.get("typed"):
            try:
                old, new = knots[typed["index"]], self._read(typed["text"])
            except (TypeError, ValueError) as error:
                self.complain(str(error))
                return
            knots[typed["index"]] = new
            protected = [new if knot == old else knot for knot in protected]
        self.protected = self.axis.snap(protected)
        self.edit(self.axis.snap(knots), final=message["final"])

    def _read(self, text: str) -> float:
        try:
            numbers = self.axis.to_numbers([_READERS[self.axis.kind](text)])
        except (TypeError, ValueError):
            example = self.axis.format(self.bounds[0])
            raise ValueError(f"Cannot read {shown(text)}; write it like {example}") from None
        return self._checked(numbers)[0]
