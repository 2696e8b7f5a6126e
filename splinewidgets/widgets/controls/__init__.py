"""Controls: each has a `value`, and knows no plot and no model."""

from splinewidgets.widgets.controls.bars import Action, ModelTable, StatusBar, Toolbar
from splinewidgets.widgets.controls.choices import Choice, OrderSelector, Toggles
from splinewidgets.widgets.controls.control import Control
from splinewidgets.widgets.controls.knot_slider import KnotSlider
from splinewidgets.widgets.controls.numbers import NumberField, ValueSlider
from splinewidgets.widgets.controls.scrubber import StepScrubber

__all__ = [
    "Action",
    "Choice",
    "Control",
    "KnotSlider",
    "ModelTable",
    "NumberField",
    "OrderSelector",
    "StatusBar",
    "StepScrubber",
    "Toggles",
    "Toolbar",
    "ValueSlider",
]
