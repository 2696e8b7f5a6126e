"""The readers of single columns, under one import."""

from splinewidgets.engine.inputs.axis import read_coordinate
from splinewidgets.engine.inputs.labels import read_labels
from splinewidgets.engine.inputs.numbers import read_numbers

__all__ = ["read_coordinate", "read_labels", "read_numbers"]
