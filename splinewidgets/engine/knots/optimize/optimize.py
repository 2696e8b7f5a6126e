"""The best knots for the count."""

from collections.abc import Iterator
from typing import Any, TypeVar, cast

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.knots.optimize.rounds import Run, target_of
from splinewidgets.engine.regression.result import Fit

Model = TypeVar("Model", Fit, Projection)


def optimize_knots(
    model: Model,
    *,
    keep: Any = (),
    min_samples: int = 1,
    effort: float = 1.0,
    progress: Progress | None = None,
) -> Model:
    """The same fit or projection with as many knots, placed as well as the search can find.

    The search minimises the RSS, the deviance or the AMSE. It needs no good start, gives the same
    answer every time, and returns `model` itself if it finds nothing better.

    keep: knots that stay where they are. For a net, a list per margin or a dict by margin.
    min_samples: the fewest distinct x values between a moved knot and its neighbours.
    effort: scales the work spent on looking for better minima.
    progress: called with (done, total).

    >>> import numpy as np, splinewidgets as sw
    >>> x = np.linspace(0, 10, 101)
    >>> optimize_knots(sw.fit(x, np.abs(x - 7.25), knots=[2], degree=1)).knots.round(6)
    array([7.25])
    """
    run = Run(target_of(model), keep, min_samples, effort)
    for share in run:
        if progress:
            progress(int(100 * share), 100)
    return cast(Model, run.target.model)


def improvements(
    model: Model, keep: Any = (), *, min_samples: int = 1, effort: float = 1.0
) -> Iterator[Model]:
    """The best model so far, whenever it changes and at short intervals in between.

    The last one is what `optimize_knots` returns.
    """
    run = Run(target_of(model), keep, min_samples, effort)
    return (cast(Model, run.target.model) for _ in run)
