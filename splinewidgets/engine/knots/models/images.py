"""A projection of images as the search sees it: curves along one margin at a time."""

from typing import Self

import numpy as np

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.functional.images.projection import (
    ImageProjection,
    project_images,
)
from splinewidgets.engine.functional.projection import Projection, project
from splinewidgets.engine.knots.greedy.holdout import read_groups
from splinewidgets.engine.knots.greedy.images import ImageKnotPath
from splinewidgets.engine.knots.greedy.search import Search
from splinewidgets.engine.knots.models.base import Knots, Knotted, as_knots
from splinewidgets.engine.knots.models.projections import KnottedProjection
from splinewidgets.engine.knots.optimize.problem import Problem
from splinewidgets.engine.knots.optimize.sites import Plan
from splinewidgets.engine.knots.resampling import draw_units


class KnottedImages(Knotted[Projection]):
    """A projection of images, whose loss is its AMSE."""

    model: ImageProjection
    loss_name, unit, is_quadratic = "AMSE", "images", False

    def __init__(self, model: ImageProjection) -> None:
        self.model, self._images, self.loss = model, model.require_curves(), model.amse
        self.margins = model.basis.bsplines.margins
        self.samples = tuple(map(np.sort, model.cells.numbers))
        self.refit_cost = 10 + model.coef.size / 2e4

    def refit(self, knots: Knots) -> Self:
        return type(self)(project_images(self._images, self.model.basis.with_knots(knots)))

    def resampled(self, generator: np.random.Generator) -> Self:
        if not (codes := read_groups(self._images, None)).any():
            raise ValueError("One image cannot be resampled")
        drawn = self._images.take(draw_units(codes, generator)[0])
        return type(self)(project_images(drawn, self.model.basis))

    def greedy(self, progress: Progress | None = None) -> Knots:
        search = Search(sum(self.counts), max(*self.model.basis.degree, 3) - 1, 0.0, ())
        path = ImageKnotPath.of(self._images, None, search, progress, most=self.counts)
        return as_knots(path.knot_values(len(path) - 1))

    def scores(self) -> dict[str, float]:
        return {"AMSE": self.loss, "Worst image": float(self.model.errors.max())}

    def _is_as_sound(self, other: Self) -> bool:
        return True  # A basis that the grid cannot decide is refused by `refit`.

    def problem(self, plan: Plan) -> Problem:
        curves = self.model.marginal_curves(plan.place)
        return KnottedProjection(project(curves, self.margins[plan.place])).problem(plan)
