"""Controls of one number."""

from typing import Any

import traitlets

from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.widgets.controls.control import Control
from splinewidgets.widgets.frontend import axis_state, bundle


class NumberField(Control):
    """A typed number, from `least` up. It must be whole if the first `value` is an int."""

    _esm = bundle("controls/number_field.js")
    _css = bundle("styles/labelled.css")

    value = traitlets.Union([traitlets.Int(), traitlets.CFloat()]).tag(sync=True)
    least = traitlets.CFloat(0).tag(sync=True)
    whole = traitlets.Bool().tag(sync=True)

    def __init__(self, label: str, value: float, **traits: Any) -> None:
        super().__init__(label=label, value=value, whole=isinstance(value, int), **traits)


class ValueSlider(Control):
    """A number between `bounds`, which `axis` may make read as a date or a duration."""

    _esm = bundle("controls/value_slider.js")
    _css = bundle("styles/value_slider.css")

    value = traitlets.CFloat().tag(sync=True)
    _axis = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        label: str,
        value: float,
        bounds: tuple[float, float],
        axis: Axis | None = None,
        **traits: Any,
    ) -> None:
        self.axis = axis or Axis()
        super().__init__(label=label, value=value, _axis=axis_state(self.axis, bounds), **traits)

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest value."""
        return self._axis["low"], self._axis["high"]

    @bounds.setter
    def bounds(self, bounds: tuple[float, float]) -> None:
        self._axis = axis_state(self.axis, bounds)
