"""Fits and projections as models with knots. A new kind is a subclass of `Knotted`, listed here."""

from typing import Any

from splinewidgets.engine.functional.images.projection import ImageProjection
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.knots.models.base import Knotted
from splinewidgets.engine.knots.models.fits import KnottedFit
from splinewidgets.engine.knots.models.images import KnottedImages
from splinewidgets.engine.knots.models.projections import KnottedProjection
from splinewidgets.engine.regression.result import Fit


def knotted(model: object) -> Knotted[Any]:
    """A fit or a projection, behind the one interface that serves both."""
    if isinstance(model, Fit):
        return KnottedFit(model)
    if isinstance(model, ImageProjection):
        return KnottedImages(model)
    if isinstance(model, Projection):
        return KnottedProjection(model)
    raise TypeError(
        f"Expected a Fit from sw.fit or a projection from sw.project, not {type(model).__name__}; "
        "from a path, take one model first"
    )
