"""What a fit says at new points, and how sure that is."""

from splinewidgets.engine.regression.inference.combinations import Combinations, curve
from splinewidgets.engine.regression.inference.intervals import critical_value

__all__ = ["Combinations", "critical_value", "curve"]
