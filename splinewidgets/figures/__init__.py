"""Static matplotlib figures of scenes and of engine values. They need no browser."""

from splinewidgets.figures.page import draw, plot, png

__all__ = ["draw", "plot", "png"]
