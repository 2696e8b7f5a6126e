"""Live plots. Each draws the scenes that it is shown, and knows no control."""

from splinewidgets.widgets.plots.chart import ChartPlot
from splinewidgets.widgets.plots.plot import Pointer
from splinewidgets.widgets.plots.surface import SurfacePlot

__all__ = ["ChartPlot", "Pointer", "SurfacePlot"]
