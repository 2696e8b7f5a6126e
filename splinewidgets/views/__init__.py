"""What to draw: pure functions from engine values to scenes, and the parts of a scene."""

from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import (
    Band,
    Bars,
    Chart,
    Dots,
    Heatmap,
    Labels,
    Lines,
    Net,
    Points,
    Rules,
    Scene,
    Sheet,
    Spans,
    Surface,
    Trace,
)
from splinewidgets.views.dispatch import scenes
from splinewidgets.views.regression.fit import FitViews

__all__ = [
    "Band",
    "Bars",
    "Chart",
    "Dots",
    "FitViews",
    "Heatmap",
    "Labels",
    "Lines",
    "Net",
    "Points",
    "Rules",
    "Scale",
    "Scene",
    "Sheet",
    "Spans",
    "Surface",
    "Trace",
    "scenes",
]
