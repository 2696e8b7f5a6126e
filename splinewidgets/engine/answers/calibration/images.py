"""What a calibration needs of images, which are whole already."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from splinewidgets.engine.answers.calibration.filling import Filled
from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import even_knots
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.functional.default.choice import image_sequence, plain_margins
from splinewidgets.engine.functional.images.cells import Cells
from splinewidgets.engine.functional.images.projection import project_images
from splinewidgets.engine.functional.images.sample import Images, as_images
from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.engine.inputs.limits import (
    MAX_BORROWING_FUNCTIONS,
    MAX_CALIBRATED_CELLS,
    within_limit,
)
from splinewidgets.engine.inputs.points import lists_per_margin, per_margin
from splinewidgets.engine.knots.optimize.optimize import optimize_knots

#: On both margins together. Each fold solves dense equations in up to 256 functions.
_MOST_DEFAULT_KNOTS = 24


@dataclass(frozen=True, eq=False)
class ImageReader:
    """In place of a `Filler`. A sample's values are those of the cells that are present."""

    grid: Cells
    shared = False

    def fill(self, images: Any) -> Filled:
        images = as_images(images, self.grid)
        advice = "take fewer images, or regress on their FPCA scores"
        within_limit(len(images) * len(self.grid), MAX_CALIBRATED_CELLS, "values", advice)
        values = images.values[:, self.grid.present]
        return Filled(values, np.arange(0), values[:0] > 0, np.empty((0, 0, 0)))

    def filling_variance(self, filled: Filled, weights: Floats) -> Floats:
        return np.zeros(len(filled.values))


def image_basis(images: Images, knots: Any, n_knots: Any, degree: int) -> TensorBasis:
    """The given knots, or else some that suit the images' shapes. No outcome has a say in them."""
    plain = plain_margins(images, degree)
    if knots is not None:
        pairs = zip(plain.margins, lists_per_margin(knots, 2, "knots"), strict=True)
        numbers = [margin.axis.to_numbers(each, "knots") for margin, each in pairs]
    elif n_knots is not None:
        pairs = zip(plain.margins, per_margin(n_knots, 2, "n_knots"), strict=True)
        numbers = [
            even_knots(m.bounds, whole_number(n, "n_knots", most=MAX_BORROWING_FUNCTIONS))
            for m, n in pairs
        ]
    else:
        found = image_sequence(images, plain)
        most = min(found.chosen, _MOST_DEFAULT_KNOTS)
        numbers = list(found.knots[max(n for n in found.knots if n <= most)])
    basis = plain.with_knots(numbers)
    within_limit(basis.n_basis, MAX_BORROWING_FUNCTIONS, "functions", "use fewer knots")
    if n_knots is None:
        return basis
    best: Any = optimize_knots(project_images(images, basis))
    return TensorBasis(*best.basis.margins)
