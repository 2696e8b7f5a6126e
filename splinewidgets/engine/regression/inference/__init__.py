"""What a fit says at new points, and how sure that is."""

from splinewidgets.engine.regression.inference.combinations import Combinations, curve
from splinewidgets.engine.regression.inference.intervals import band_multiple

__all__ = ["Combinations", "band_multiple", "curve"]
