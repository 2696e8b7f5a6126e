"""Results as JSON files that hold no code and none of a regression's rows."""

from splinewidgets.saving.files import load, save

__all__ = ["load", "save"]
