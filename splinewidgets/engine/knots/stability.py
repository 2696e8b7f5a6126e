"""How far the data pin the knots down."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, Ints, Progress, frozen
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import knot_counts_text
from splinewidgets.engine.functional.projection import Projection, project
from splinewidgets.engine.inputs.arguments import read_rng, real_number, whole_number
from splinewidgets.engine.inputs.limits import MAX_RESAMPLES
from splinewidgets.engine.knots.greedy.holdout import read_groups
from splinewidgets.engine.knots.optimize.rounds import Run, target_of
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.subjects import renumbered
from splinewidgets.engine.summary import Summarised, counted

# A resample starts from the best knots on all the data, so a short search serves.
_RESAMPLE_EFFORT = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class KnotStability(Summarised):
    """Where optimised knots fell in resamples of the data. Made by `knot_stability`."""

    #: The basis of each margin of the model, whose knots `summary` describes.
    margins: tuple[BSplineBasis, ...]
    #: For each margin, the (resamples, knots) numbers; each row is sorted.
    knot_values: tuple[Floats, ...]
    #: What was resampled: "rows", "subjects" or "curves".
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

        `lower` and `upper` enclose the central `level` of those places. `support` is the share of
        resamples with a knot within a quarter of the way to the next knot or end on either side.
        """
        tail = (1 - real_number(level, "level", above=0, below=1)) / 2
        tables = [
            _margin_summary(margin, knots, tail)
            for margin, knots in zip(self.margins, self.knot_values, strict=True)
            if knots.size
        ]
        return pd.concat(tables, ignore_index=True)

    def to_frame(self) -> pd.DataFrame:
        """A row per resampled knot."""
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
    are, or its rows if it has none.
    `keep` and `min_samples` are as in `optimize_knots`. `progress` is called with (done, total).

    >>> import numpy as np, splinewidgets as sw
    >>> x = np.linspace(0, 10, 101)
    >>> y = np.abs(x - 7) + np.random.default_rng(0).normal(0, 0.05, 101)
    >>> table = knot_stability(sw.fit(x, y, knots=[7], degree=1), n_resamples=10).summary()
    >>> table[["lower", "upper", "support"]].round(1)
       lower  upper  support
    0    7.0    7.0      1.0
    """
    target = target_of(model)
    n_resamples = whole_number(n_resamples, "n_resamples", least=2, most=MAX_RESAMPLES)
    if not any(len(margin.knot_values) for margin in target.margins):
        raise ValueError("The model has no knots; fit one with n_knots= or knots=")
    generator, unit = read_rng(rng), _unit(model)

    def optimized(start: Fit | Projection, effort: float, done: int) -> Run:
        run = Run(target_of(start), keep, min_samples, effort)
        for _ in run:
            if progress:
                progress(done, n_resamples)
        return run

    best, found = optimized(model, 0.5, 0).target.model, []
    for done in range(n_resamples):
        if (resample := _resampled(best, generator)) is not None:
            found.append(optimized(resample, _RESAMPLE_EFFORT, done).target.margins)
    if progress:
        progress(n_resamples, n_resamples)
    if 2 * len(found) < n_resamples:
        raise ValueError(
            f"Only {len(found)} of {n_resamples} resamples of the {unit} could support the model; "
            "use fewer knots"
        )
    resampled = tuple(
        frozen(np.array([margin.knot_values for margin in margins]))
        for margins in zip(*found, strict=True)
    )
    return KnotStability(target.margins, resampled, unit, n_resamples - len(found))


def _unit(model: Fit | Projection) -> str:
    if isinstance(model, Fit):
        return "rows" if model.require_model().rows.subjects is None else "subjects"
    if not read_groups(model.require_curves(), None).any():
        raise ValueError("One curve cannot be resampled; use sw.fit(t, values) to resample points")
    return "curves"


def _resampled(model: Fit | Projection, generator: np.random.Generator) -> Fit | Projection | None:
    """The model on a resample, or None if that cannot support it."""
    if isinstance(model, Projection):
        curves = model.require_curves()
        indices, _ = _draw_units(read_groups(curves, None), generator)
        return project(curves.take(indices), model.basis)
    rows = resampled_rows(model.require_model().rows, generator)
    pairs = zip(model.margins, rows.distinct, strict=True)
    # Knots that cannot move would pass for stable ones.
    if any(len(values) <= margin.n_basis for margin, values in pairs if len(margin.knot_values)):
        return None
    try:
        return model.on_rows(rows)
    except ValueError:
        return None


def resampled_rows(rows: Rows, generator: np.random.Generator) -> Rows:
    """A bootstrap sample of the subjects if there are any, else of the rows."""
    if rows.subjects is None:
        order = np.lexsort((rows.y, *rows.x.T[::-1]))
        return rows.take(order[np.sort(generator.integers(len(rows), size=len(rows)))])
    indices, copies = _draw_units(rows.subjects, generator)
    order = np.argsort(rows.x[indices, 0], kind="stable")
    taken, copies = rows.take(indices[order]), copies[order]

    def apart(codes: Ints | None) -> Ints | None:
        """A subject drawn twice counts as two."""
        if codes is None:
            return None
        return renumbered(codes * len(codes) + copies)

    return replace(taken, groups=apart(taken.groups), clusters=apart(taken.clusters))


def _draw_units(codes: Ints, generator: np.random.Generator) -> tuple[Ints, Ints]:
    """The members of units drawn with replacement, and for each member the draw it came in."""
    sizes = np.bincount(codes)
    members = np.split(np.argsort(codes, kind="stable"), sizes.cumsum())
    drawn = generator.integers(len(sizes), size=len(sizes))
    draws = np.repeat(np.arange(len(drawn)), sizes[drawn])
    return np.concatenate([members[unit] for unit in drawn]), draws
