"""Pictures of an outcome regressed on images."""

from typing import Any

from splinewidgets.engine.answers.calibration.result import Calibration
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.answers.calibration import prediction_chart, rivals_chart
from splinewidgets.views.functional.images import image_chart, shades

_MOST_CLASSES = 4


def image_calibration_scenes(model: Calibration) -> dict[str, Chart]:
    """β as an image, or that of each of the first classes; the predictions; and the rivals."""
    cells: Any = model.t_values
    parts, scenes = model.splines, {}
    for place, part in enumerate(parts[:_MOST_CLASSES]):
        values = cells.evaluate(model.basis, part.coef.ravel())
        name = f"coefficient {place}" if len(parts) > 1 else "coefficient"
        title = f"Effect on {model.classes[place] if len(parts) > 1 else model.response}"
        scenes[name] = image_chart(cells, values, shades("β", values, signed=True), title)
    scenes["predictions"] = prediction_chart(model)
    if model.curves is not None:
        scenes["errors"] = rivals_chart(model)
    return scenes
