"""A slider through the steps of a process, with buttons to play and to step."""

from collections.abc import Iterable, Mapping
from typing import Any

import traitlets

from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.widgets.controls.control import Control
from splinewidgets.widgets.frontend import bundle
from splinewidgets.widgets.layout import SIDE_INSETS


class StepScrubber(Control):
    """A slider through steps, with buttons to play and to step.

    Playing waits for each step to be drawn. To change `steps` and `value` together, use `show`.

    Parameters
    ----------
    steps : iterable of int
        Laid out from left to right.
    value : int, optional
        One of the steps; by default the first.
    label : str, default "Step"
        The slider's name for screen readers.
    aligned : bool, default False
        Line the track up with the x axis of a `ChartPlot`, with the buttons below.
    **traits
        First values of the attributes.

    Attributes
    ----------
    captions : list of str
        A text per step. Without them, the step is shown as a count of `unit`.
    suggested : int or None
        A step to mark, with a button that goes there.
    detached : bool
        Whether the picture beside it is of none of the steps.
    backwards : bool
        Play from right to left.
    extent : pair or None
        The limits of the chart's x axis, if they reach beyond the steps.

    Examples
    --------
    >>> scrubber = StepScrubber(range(5), suggested=2)
    >>> scrubber.show(steps=range(9), value=8)
    >>> scrubber.value
    8
    """

    _esm = bundle("controls/step_scrubber.js")
    _css = bundle("styles/step_scrubber.css")

    value = traitlets.CInt().tag(sync=True)
    steps = traitlets.Any(()).tag(sync=True)
    captions = traitlets.List(traitlets.Unicode()).tag(sync=True)
    suggested = traitlets.CInt(None, allow_none=True).tag(sync=True)
    detached = traitlets.CBool(False).tag(sync=True)
    backwards = traitlets.Bool(False).tag(sync=True)
    unit = traitlets.Unicode().tag(sync=True)
    extent = traitlets.Any(None).tag(sync=True)
    _insets = traitlets.Any(None).tag(sync=True)

    def __init__(
        self,
        steps: Iterable[int] = (0,),
        value: int | None = None,
        *,
        label: str = "Step",
        aligned: bool = False,
        **traits: Any,
    ) -> None:
        steps = _whole_steps(steps)
        value = steps[0] if value is None else value
        if value not in steps:
            raise ValueError(f"{value!r} is not one of the steps")
        insets = SIDE_INSETS if aligned else None
        traits.setdefault("hint", "Drag through the steps, or use the arrow keys")
        super().__init__(steps=steps, value=value, label=label, _insets=insets, **traits)

    @traitlets.validate("steps")
    def _validate_steps(self, proposal: Mapping[str, Any]) -> tuple[int, ...]:
        return _whole_steps(proposal["value"])


def _whole_steps(steps: Iterable[int]) -> tuple[int, ...]:
    whole = tuple(whole_number(step, "a step") for step in steps)
    if not whole:
        raise ValueError("A scrubber needs at least one step")
    return whole
