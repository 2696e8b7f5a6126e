"""The greedy search on images: each knot goes to the margin on which it gains most."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, Progress
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.functional.images.cells import Cells
from splinewidgets.engine.functional.images.projection import (
    ImageProjection,
    project_images,
)
from splinewidgets.engine.functional.images.sample import Images
from splinewidgets.engine.knots.greedy.holdout import CurveHoldout
from splinewidgets.engine.knots.greedy.path import KnotPath, PathData
from splinewidgets.engine.knots.greedy.search import Search


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ImageKnotPath(KnotPath):
    """A `KnotPath` of images: `path[k]` is a pair of arrays, which hold k knots between them."""

    cells: Cells
    #: The margin of each knot, in the order they were added.
    places: tuple[int, ...]

    @classmethod
    def of(
        cls,
        images: Images,
        data: PathData | None,
        search: Search,
        progress: Progress | None,
        most: Sequence[float] = (np.inf, np.inf),
    ) -> "ImageKnotPath":
        """Without `data` nothing is held out. `most` limits each margin's knots."""
        train, held = _parts(data) if data else (images, None)
        knots: list[tuple[float, ...]] = [(), ()]
        steps, added, places = _on_steps(train, knots), list[float](), list[int]()
        errors = [_errors(steps, held)]
        while len(added) < search.max_knots:
            options = [
                option
                for place in (0, 1)
                if len(knots[place]) < most[place]
                and (option := _best_split(steps, place, knots, search))
            ]
            if not options:
                break
            steps, place, knot = min(options, key=lambda option: option[0].amse)
            knots[place] += (knot,)
            added.append(knot)
            places.append(place)
            errors.append(_errors(steps, held))
            if progress:
                progress(len(added), search.max_knots)
        training, validation = np.array(errors, dtype=float).T
        return cls.on(
            images.cells,
            search=search,
            added_values=np.array(added, dtype=float),
            places=tuple(places),
            train_amse=training,
            validation_amse=None if held is None else validation,
            data=data,
        )

    @classmethod
    def on(cls, cells: Cells, **rest: Any) -> "ImageKnotPath":
        return cls(cells.axes[0], cells.bounds[0], p_values=None, cells=cells, **rest)

    def __getitem__(self, count: int) -> Any:
        pairs = zip(self.cells.axes, self.knot_values(self._count(count)), strict=True)
        return tuple(axis.to_user(knots) for axis, knots in pairs)

    def knot_values(self, count: int) -> Any:
        places = np.array(self.places[:count])
        return tuple(np.sort(self.added_values[:count][places == place]) for place in (0, 1))

    @property
    def added(self) -> Any:
        """The knots in the order they were added, each in the units of its margin."""
        pairs = zip(self.places, self.added_values, strict=True)
        return [self.cells.axes[place].to_user(knot) for place, knot in pairs]

    @property
    def domain(self) -> Any:
        """The ends of each margin."""
        return self.cells.domain

    def _knot_columns(self) -> dict[str, Any]:
        names = [self.cells.axes[place].name for place in self.places]
        return {"margin": [None, *names], "knot": pd.Series([None, *self.added]).to_numpy()}

    def errors_at(self, numbers: Any) -> tuple[float, float | None]:
        train, held = _parts(self.require_data())
        return _errors(_on_steps(train, numbers), held)

    def cross_validate(self, *_: Any, **__: Any) -> NoReturn:
        """Only curves have this."""
        raise ValueError('For images the rules are "elbow", "relative" and "absolute"')

    _last_signal = cross_validate


def _parts(data: PathData) -> tuple[Any, Any]:
    assert isinstance(data.holdout, CurveHoldout)
    return data.holdout.train, data.holdout.validation


def _on_steps(images: Images, knots: Sequence[Any]) -> ImageProjection:
    """Piecewise constants. Knots between the same two cells count once."""
    margins, cells = [], images.cells
    for place, axis in enumerate(cells.axes):
        grid = np.sort(cells.numbers[place])
        splits = np.setdiff1d(np.searchsorted(grid, knots[place]), [0, len(grid)])
        between: Floats = (grid[splits - 1] + grid[splits]) / 2
        margins.append(BSplineBasis(between, degree=0, domain=cells.bounds[place], axis=axis))
    return project_images(images, TensorBasis(*margins))


def _errors(steps: ImageProjection, held: Images | None) -> tuple[float, float | None]:
    return steps.amse, None if held is None else project_images(held, steps.basis).amse


def _best_split(
    steps: ImageProjection, place: int, knots: Sequence[tuple[float, ...]], search: Search
) -> tuple[ImageProjection, int, float] | None:
    """One more step of the search for curves, along one margin."""
    curves, own = steps.marginal_curves(place), knots[place]
    search = replace(search, max_knots=len(own) + 1, start=own)
    found = curves.axis.snap(search.run(curves.store.search_blocks().kept(), curves.grid))
    if len(found) == len(own):
        return None
    images = steps.require_curves()
    better = _on_steps(images, [found if at == place else knots[at] for at in (0, 1)])
    is_real = steps.amse - better.amse > 1e-12 * images.squares(images.level).mean()
    return (better, place, float(found[-1])) if is_real else None
