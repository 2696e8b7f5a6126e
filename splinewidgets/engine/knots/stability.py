"""How far the data pin the knots down."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, Progress, frozen
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import knot_counts_text
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.inputs.arguments import read_rng, real_number, whole_number
from splinewidgets.engine.inputs.limits import MAX_RESAMPLES
from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.models.base import Knotted
from splinewidgets.engine.knots.optimize.rounds import Run
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.summary import Summarised, counted

# A resample starts from the best knots on all the data, so a short search serves.
_RESAMPLE_EFFORT = 0.1
# The start must lose ties. A step fits alike anywhere between two rows, and would seem pinned down.
_TIE = 1e-10


@dataclass(frozen=True, eq=False, repr=False)
class KnotStability(Summarised):
    """Where optimised knots fell in resamples of the data. Made by `knot_stability`."""

    #: The basis of each margin of the model, whose knots `summary` describes.
    margins: tuple[BSplineBasis, ...]
    #: For each margin, the (resamples, knots) numbers; each row is sorted.
    knot_values: tuple[Floats, ...]
    #: What was resampled: "rows", "stretches", "subjects" or "curves".
    unit: str
    #: Resamples that could not support the model, and are left out.
    n_failed: int = 0

    @property
    def n_resamples(self) -> int:
        """The number of resamples that gave knots."""
        return len(self.knot_values[0])

    def facts(self) -> Mapping[str, str]:
        facts = {
            "resamples": f"{self.n_resamples:,} of {self.unit}",
            "knots": knot_counts_text(self.margins),
        }
        return facts | ({"failed": counted(self.n_failed, "resample")} if self.n_failed else {})

    def summary(self, level: float = 0.9) -> pd.DataFrame:
        """A row per knot of the model, with where the nearest resampled knot fell.

        Parameters
        ----------
        level : float, default 0.9
            The central share of those places that `lower` and `upper` enclose.

        Returns
        -------
        pandas.DataFrame
            Columns `margin`, `knot`, `lower`, `median`, `upper` and `support`: the share of
            resamples with a knot within a quarter of the way to the next knot or end.

        Examples
        --------
        >>> import numpy as np, splinewidgets as sw
        >>> x = np.linspace(0, 10, 41)
        >>> found = knot_stability(sw.fit(x, abs(x - 7), knots=[7], degree=1), n_resamples=2)
        >>> found.summary()["support"].tolist()
        [1.0]
        """
        tail = (1 - real_number(level, "level", above=0, below=1)) / 2
        tables = [
            _margin_summary(margin, knots, tail)
            for margin, knots in zip(self.margins, self.knot_values, strict=True)
            if knots.size
        ]
        return pd.concat(tables, ignore_index=True)

    def to_frame(self) -> pd.DataFrame:
        """A row per resampled knot.

        Returns
        -------
        pandas.DataFrame
            Columns `resample`, `margin` and `knot`.

        Examples
        --------
        >>> import numpy as np, splinewidgets as sw
        >>> x = np.linspace(0, 10, 41)
        >>> found = knot_stability(sw.fit(x, abs(x - 7), knots=[7], degree=1), n_resamples=2)
        >>> found.to_frame()["knot"].round(3).tolist()
        [7.0, 7.0]
        """
        tables = [
            pd.DataFrame(
                {
                    "resample": np.repeat(np.arange(len(knots)), knots.shape[1]),
                    "margin": margin.axis.name,
                    "knot": margin.axis.to_user(knots.ravel()),
                }
            )
            for margin, knots in zip(self.margins, self.knot_values, strict=True)
            if knots.size
        ]
        return pd.concat(tables, ignore_index=True)


def _margin_summary(margin: BSplineBasis, resampled: Floats, tail: float) -> pd.DataFrame:
    knots, breaks = margin.knot_values, margin.breakpoints
    closest = np.abs(resampled[:, None, :] - knots[:, None]).argmin(axis=2)
    nearest = np.take_along_axis(resampled, closest, axis=1)
    place = np.searchsorted(breaks, knots)
    low, high = ((3 * knots + breaks[place + side]) / 4 for side in (-1, 1))
    inside = (resampled[:, None, :] >= low[:, None]) & (resampled[:, None, :] <= high[:, None])
    limits = np.quantile(nearest, [tail, 0.5, 1 - tail], axis=0)
    places = dict(zip(("knot", "lower", "median", "upper"), (knots, *limits), strict=True))
    columns = {name: margin.axis.to_user(numbers) for name, numbers in places.items()}
    return pd.DataFrame({"margin": margin.axis.name, **columns, "support": inside.any(2).mean(0)})


def knot_stability(
    model: Fit | Projection,
    *,
    n_resamples: int = 40,
    rng: Any = 0,
    keep: Any = (),
    min_samples: int = 1,
    progress: Progress | None = None,
) -> KnotStability:
    """Resample the data with replacement, and optimise as many knots on each resample.

    A projection's curves are resampled, those with one id together. A fit's clusters or groups
    are; or stretches of x, if its noise is correlated; or else its rows.

    Parameters
    ----------
    model : Fit or Projection
    n_resamples : int, default 40
    rng : int or numpy.random.Generator, default 0
        Decides the resamples.
    keep, min_samples
        As in `optimize_knots`.
    progress : callable, optional
        Called with (done, total).

    Returns
    -------
    KnotStability
        Where the knots fell; `summary()` gives an interval for each.

    Examples
    --------
    >>> import numpy as np, splinewidgets as sw
    >>> x = np.linspace(0, 10, 101)
    >>> y = np.abs(x - 7) + np.random.default_rng(0).normal(0, 0.05, 101)
    >>> table = knot_stability(sw.fit(x, y, knots=[7], degree=1), n_resamples=10).summary()
    >>> table[["lower", "upper", "support"]].round(1)
       lower  upper  support
    0    7.0    7.0      1.0
    """
    given = knotted(model)
    n_resamples = whole_number(n_resamples, "n_resamples", least=2, most=MAX_RESAMPLES)
    if not any(given.counts):
        raise ValueError("The model has no knots; fit one with n_knots= or knots=")
    generator, unit = read_rng(rng), given.unit

    def optimized(start: Knotted[Any], effort: float, done: int) -> Knotted[Any]:
        run = Run(start, keep, min_samples, effort, slack=_TIE)
        for _ in run:
            if progress:
                progress(done, n_resamples)
        return run.best

    best, found = optimized(given, 0.5, 0), []
    for done in range(n_resamples):
        if (resample := best.resampled(generator)) is not None:
            found.append(optimized(resample, _RESAMPLE_EFFORT, done).knots)
    if progress:
        progress(n_resamples, n_resamples)
    if 2 * len(found) < n_resamples:
        raise ValueError(
            f"Only {len(found)} of {n_resamples} resamples of the {unit} could support the model; "
            "use fewer knots"
        )
    resampled = tuple(frozen(np.array(knots)) for knots in zip(*found, strict=True))
    return KnotStability(given.margins, resampled, unit, n_resamples - len(found))
