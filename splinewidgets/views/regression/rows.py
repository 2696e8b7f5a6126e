"""A curve's rows one by one: those that are left out, and those that move it most."""

from typing import NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.regression.diagnostics import cooks_distances
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Labels, Layer, Points
from splinewidgets.views.regression.data import Observations

_MOST_MARKED = 5


class Marks(NamedTuple):
    """Where rows are drawn, and their positions in the user's table."""

    x: Floats
    y: Floats
    places: Ints


def all_marks(fit: Fit, data: Observations) -> Marks:
    """Of the rows in use, and then of those that are left out."""
    both = fit.rows, data.left_out
    return Marks(
        np.concatenate([each.x[:, 0] for each in both]),
        np.append(data.values, data.heights(data.left_out)),
        np.concatenate([each.places for each in both]),
    )


def left_out_layers(data: Observations) -> dict[str, Layer]:
    """Hollow marks."""
    rows = data.left_out
    look = Points(rows.x[:, 0], data.heights(rows), role="ink", hollow=True, label="Left out")
    return {"data left out": look} if len(rows) else {}


def influence_layers(fit: Fit, data: Observations, across: Scale, up: Scale) -> dict[str, Layer]:
    """Rings round the few rows with the greatest Cook's distance, each with its index."""
    rows, distances = fit.rows, cooks_distances(fit)
    top = np.argsort(-distances)[:_MOST_MARKED]
    top = top[(distances[top] > 0) & (np.abs(up.to_shares(data.values[top]) - 0.5) <= 0.5)]
    x, y = rows.x[top, 0], data.values[top]
    sides = across.to_shares(x).clip(0.03, 0.97), up.to_shares(y)
    names: dict[int, list[str]] = {}
    for at, place in enumerate(rows.places[top].tolist()):  # Neighbours share a label.
        near = (other for other in names if all(abs(s[other] - s[at]) < 0.05 for s in sides))
        names.setdefault(next(near, at), []).append(row_name(fit, place))
    left, height = (side[list(names)] for side in sides)
    height = up.from_shares(height + np.where(height < 0.92, 0.045, -0.045))
    return {
        "data of influence": Points(
            x, y, role="extra", size=13, hollow=True, label="Most influence"
        ),
        "data names": Labels(
            across.from_shares(left), height, list(map(", ".join, names.values())), role="ink"
        ),
    }


def row_name(fit: Fit, place: int) -> str:
    """A row's label in the index of the user's table."""
    return str(place if fit.index is None else fit.index[place])


def row_facts(fit: Fit, place: int) -> dict[str, str]:
    """A row's index and values, as text."""
    rows, formula = fit.all_rows, fit.description.formula
    at = int(np.argmax(rows.places == place))
    axis, variables = fit.margins[0].axis, formula.variables(rows.covariates[at : at + 1])
    facts = {"Row": row_name(fit, place), axis.name: axis.format(rows.x[at, 0])}
    facts[fit.response] = f"{rows.y[at]:.6g}"
    for each in formula.covariates:
        coded = variables[each.name]
        is_number = each.levels is None
        facts[each.name] = (
            each.axis.format(coded.item())
            if is_number
            else str((each.levels or ())[each.decode(coded)[0]])
        )
    return facts
