"""Control polygon and control net reduction."""

from typing import Any

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.knots.reduction.influence import check_fit
from splinewidgets.engine.knots.reduction.path import ReductionPath
from splinewidgets.engine.knots.reduction.pruning import read_pruning
from splinewidgets.engine.regression.result import Fit


def reduce_knots(
    fit: Fit,
    *,
    margins: Any = None,
    keep: Any = (),
    probes: Any = 20,
    criterion: str = "influence",
    progress: Progress | None = None,
) -> ReductionPath:
    """Drop the least valuable knot and refit, until none is left.

    Parameters
    ----------
    fit : Fit
        The start, with more knots than should be needed.
    margins : list, optional
        Those that may lose knots, by position or name; all by default.
    keep : list, optional
        Knots that stay. For a net, a list per margin or a dict by margin.
    probes : int or list of array_like, default 20
        As in `knot_influence`.
    criterion : {"influence", "rss"}
        The published rule, or the exact rise in RSS. For models other than least squares, "rss" is
        the Wald approximation to the rise in deviance.
    progress : callable, optional
        Called with (steps done, steps in all).

    Returns
    -------
    ReductionPath
        Its fits count as `chosen`, so their intervals allow for the search.

    Examples
    --------
    >>> import numpy as np, splinewidgets as sw
    >>> x = np.linspace(0, 10, 101)
    >>> path = reduce_knots(sw.fit(x, np.abs(x - 4), knots=[2, 4, 6, 8], degree=1))
    >>> path[path.choose("bic")].knots
    array([4.])
    """
    check_fit(fit)
    pruning = read_pruning(fit, margins, keep, probes, criterion)
    return ReductionPath(pruning.reduce(fit, progress), pruning)
