"""Which rows a model uses, and on what scale of x: the options `left_out` and `x_scale`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from splinewidgets.engine.inputs.arguments import one_of, shown_column, whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.points import per_margin
from splinewidgets.engine.regression.data.description import Description
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.options import check_model
from splinewidgets.engine.subjects import count_subjects
from splinewidgets.engine.summary import counted

X_SCALES = ("linear", "log")


def read_x_scale(x_scale: Any, count: int) -> tuple[str, ...]:
    """The option `x_scale`, for each of so many margins."""
    return tuple(
        one_of(each, "x_scale", X_SCALES) for each in per_margin(x_scale, count, "x_scale")
    )


def rescaled(
    rows: Rows, axes: Sequence[Axis], scales: Sequence[str]
) -> tuple[Rows, tuple[Axis, ...]]:
    """The rows and their axes with each margin of x on its scale."""
    plain = rows.x if rows.plain_x is None else rows.plain_x
    columns, found = list(plain.T), []
    for place, (axis, scale) in enumerate(zip(axes, scales, strict=True)):
        name = shown_column(axis.name)
        if scale == "log" and axis.is_time:
            raise ValueError(f'{name} holds times, which have no logarithm; drop x_scale="log"')
        if scale == "log" and (count := np.count_nonzero(columns[place] <= 0)):
            raise ValueError(
                f"{name} is 0 or less in {counted(int(count), 'row')}, so it has no logarithm; "
                "add a small amount to it, or fit those rows apart"
            )
        found.append(
            axis if axis.is_time else replace(axis, kind="log" if scale == "log" else "number")
        )
        if scale == "log":
            columns[place] = found[-1].to_numbers(columns[place])
    if "log" not in scales:
        return rows if rows.plain_x is None else replace(rows, x=plain, plain_x=None), tuple(found)
    return replace(rows, x=np.column_stack(columns), plain_x=plain), tuple(found)


def read_left_out(left_out: Any, rows: Rows, index: Any) -> tuple[int, ...]:
    """The option `left_out`: sorted positions in the user's table, of any of these `rows`."""
    if left_out is None:
        return ()
    listed = list(left_out) if np.ndim(left_out) else [left_out]
    if any(isinstance(each, bool | np.bool_) for each in listed):
        raise TypeError("left_out takes positions of rows; for a mask, pass np.flatnonzero(mask)")
    most = len(index) - 1
    positions = [whole_number(each, "Each position in left_out", most=most) for each in listed]
    return tuple(np.sort(rows.places[np.isin(rows.places, positions)]).tolist())


def leaving_out(
    model: Model, about: Description, positions: tuple[int, ...]
) -> tuple[Model, Description]:
    """With just these rows left out. They still set the domain and the covariates' coding."""
    everyone = model.all_rows
    if len(positions) == len(everyone):
        raise ValueError("Every row is left out")
    rows = (
        everyone.take(np.flatnonzero(~np.isin(everyone.places, positions)))
        if positions
        else everyone
    )
    model = replace(model, rows=rows, everyone=everyone if positions else None, shared={})
    check_model(model)
    return model, replace(about, left_out=positions, **counts(model, about.n_clusters > 0))


def counts(model: Model, has_clusters: bool) -> dict[str, Any]:
    """The fields of a `Description` that count the rows in use."""
    rows = model.rows
    return {
        "n_rows": len(rows),
        "n_groups": count_subjects(rows.groups),
        "n_clusters": count_subjects(rows.clusters) * has_clusters,
        "n_events": 0 if rows.events is None else int(rows.events.sum()),
        "lone_levels": _lone_levels(model),
    }


def _lone_levels(model: Model) -> tuple[int, ...]:
    rows, formula = model.rows, model.formula
    by = next(filter(None, (term.by for term in (formula.spline(()), *formula.splines))), None)
    if by is None or rows.clusters is None:
        return ()
    pairs = np.unique(
        by.decode(rows.covariates[:, formula.places[by.name]]) * len(rows) + rows.clusters
    )
    return tuple(np.flatnonzero(np.bincount(pairs // len(rows)) < 2).tolist())
