"""The best knots for the count."""

from collections.abc import Iterator
from typing import Any, cast

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.models.base import Model
from splinewidgets.engine.knots.optimize.rounds import Run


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

    Parameters
    ----------
    model : Fit or Projection
    keep : list, optional
        Knots that stay where they are. For a net, a list per margin or a dict by margin.
    min_samples : int, default 1
        The fewest distinct x values between a moved knot and its neighbours.
    effort : float, default 1
        Scales the work spent on looking for better minima.
    progress : callable, optional
        Called with (done, total). An exception raised in it stops the search.

    Returns
    -------
    Fit or Projection
        Of the same kind as `model`, and never worse.

    Examples
    --------
    >>> import numpy as np, splinewidgets as sw
    >>> x = np.linspace(0, 10, 101)
    >>> optimize_knots(sw.fit(x, np.abs(x - 7.25), knots=[2], degree=1)).knots.round(6)
    array([7.25])
    """
    run = Run(knotted(model), keep, min_samples, effort)
    for share in run:
        if progress:
            progress(int(100 * share), 100)
    return cast(Model, run.best.model)


def improvements(
    model: Model, keep: Any = (), *, min_samples: int = 1, effort: float = 1.0
) -> Iterator[Model]:
    """The best model so far, whenever it changes and at short intervals in between.

    The last one is what `optimize_knots` returns.
    """
    run = Run(knotted(model), keep, min_samples, effort)
    return (cast(Model, run.best.model) for _ in run)
