"""From a regression's arguments to its rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.inputs.arguments import shown, shown_column
from splinewidgets.engine.inputs.axis import Axis, read_coordinate
from splinewidgets.engine.inputs.covariates import (
    Covariate,
    CovariateColumn,
    code_covariates,
    read_covariate,
)
from splinewidgets.engine.inputs.events import read_events, says_yes
from splinewidgets.engine.inputs.labels import read_labels
from splinewidgets.engine.inputs.limits import MAX_CURVES_BY_LEVEL, within_limit
from splinewidgets.engine.inputs.numbers import extremes, read_numbers
from splinewidgets.engine.inputs.variables import Arguments, find_variables
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.subjects import renumbered
from splinewidgets.engine.summary import counted

_NUMERIC_ROLES = ("y", "weights", "sampling_weights", "offset", "event", "entry")
_FIELDS = {"event": "events", "sampling_weights": "sampling"}
_LABEL_FIELDS = {"groups": "groups", "cluster": "clusters", "strata": "strata"}
# Below this, squares are lost to underflow.
_LEAST_SPREAD = 1e-140


@dataclass(frozen=True)
class Table:
    """The usable rows, with what was learned in reading them."""

    rows: Rows
    axes: tuple[Axis, ...]
    response: str
    covariates: tuple[Covariate, ...]
    index: pd.Index
    n_missing: int
    arguments: Arguments
    by: str | None
    event: str | None
    #: The label of each code of the rows' `strata`.
    strata: tuple[Any, ...]


def read_table(
    given: Mapping[str, Any],
    data: Any,
    family: Family,
    reference: Mapping[Any, Any],
    is_built_in: bool,
) -> Table:
    """Read every variable, and drop the rows with a missing value or a weight of 0."""
    variables, arguments = find_variables(given, data)
    response, y = variables["y"][0]
    margins = [read_coordinate(series, shown_column(name)) for name, series in variables["x"]]
    axes = tuple(
        replace(axis, name=name)
        for (_, axis), (name, _) in zip(margins, variables["x"], strict=True)
    )
    covariates = _read_covariates(variables, [axis.name for axis in axes])
    if response in {covariate.axis.name for covariate in covariates}:
        raise ValueError(f"{shown(response)} is the response, so it cannot also be a covariate")
    event, outcome = None, family.outcome or "event"
    for name, series in variables.get(outcome, []):
        happened, event = read_events(series, shown_column(name))
        if outcome == "event" and event is not None and not says_yes(event):
            # A ratio curve that is upside down looks as plausible as the right one.
            raise ValueError(
                f"{shown_column(name)} does not say which of its categories is the event; "
                f"pass a comparison, such as event=data[{name!r}] == {event!r}"
            )
        variables[outcome] = [(name, pd.Series(happened))]
    numbers = {
        role: _read_role(role, *variables[role][0], family)
        for role in (*_NUMERIC_ROLES, *_LABEL_FIELDS)
        if role in variables
    }
    complete = _complete_rows(
        [(axis.name, values) for axis, (values, _) in zip(axes, margins, strict=True)]
        + [(variables[role][0][0], values) for role, values in numbers.items()]
        + [(covariate.axis.name, covariate.numbers) for covariate in covariates]
    )
    kept = complete
    for role in {"weights", "sampling_weights"} & numbers.keys():
        kept = kept & (numbers[role] > 0)
    if not kept.any():
        raise ValueError("Every row has a weight of 0")
    coding, matrix = code_covariates(covariates, kept, reference)
    x = margins[0][0][:, None] if len(axes) == 1 else np.array([each for each, _ in margins]).T
    rows = _kept_rows(x, numbers, matrix, kept)
    if rows.entry is not None and (late := np.count_nonzero(rows.entry >= rows.y)):
        raise ValueError(
            f"{shown_column(variables['entry'][0][0])} is not before {shown_column(response)} in "
            f"{counted(int(late), 'row')}; both must be on one clock, such as age. Leave out rows "
            "that were never at risk"
        )
    if (
        is_built_in
        and rows.sampling is None
        and rows.weights is not None
        and family.is_sampled(rows)
    ):
        rows = replace(rows, weights=None, sampling=rows.weights)
    if rows.sampling is not None:
        rows = _sampled(rows, rows.sampling)
    n_missing = len(kept) - np.count_nonzero(complete)
    by = variables["by"][0][0] if "by" in variables else None
    index = y.index.copy(deep=True)
    strata: tuple[Any, ...] = ()
    for name, series in variables.get("strata", []):
        codes, labels = read_labels(series, shown_column(name))
        strata = tuple(labels[code] for code in np.unique(codes[kept]))
    return Table(rows, axes, response, coding, index, int(n_missing), arguments, by, event, strata)


def _read_covariates(
    variables: Mapping[str, list[tuple[str, pd.Series]]], margins: list[str]
) -> list[CovariateColumn]:
    """The linear covariates, then those with a curve of their own, then `by`."""
    linear, smooths, by = (
        dict(variables.get(role, [])) for role in ("covariates", "smooths", "by")
    )
    for name in (*smooths, *by):
        if name in margins or (name in smooths and name in linear | by):
            raise ValueError(
                f"{shown(name)} enters the model twice; name it once, as its spline includes a "
                "straight line"
            )
    # Curves by level have their own heights, so `by` among the covariates adds nothing.
    columns = [read_covariate(series, name) for name, series in linear.items() if name not in by]
    for name, series in smooths.items():
        numbers, axis = read_coordinate(series, shown_column(name))
        columns.append(CovariateColumn(replace(axis, name=name), numbers, None))
    for name, series in by.items():
        codes, levels = read_labels(series, shown_column(name))
        advice = "by= is for a few groups; pass subjects as groups=, with slopes=True"
        within_limit(len(levels), MAX_CURVES_BY_LEVEL, f"levels of {shown(name)}", advice)
        columns.append(CovariateColumn(Axis(name), np.where(codes < 0, np.nan, codes), levels))
    return columns


def _read_role(role: str, name: str, series: pd.Series, family: Family) -> Floats:
    what = shown_column(name)
    if role in _LABEL_FIELDS:
        codes = read_labels(series, what)[0]
        return np.where(codes < 0, np.nan, codes)
    numbers = read_numbers(series, what)
    ends = extremes(numbers)
    if role.endswith("weights") and np.any(ends < 0):
        raise ValueError(f"{what} holds the negative weight {ends[0]:g}")
    if role == "event" and len(
        strays := numbers[(numbers != 0) & (numbers != 1) & ~np.isnan(numbers)]
    ):
        raise ValueError(
            f"{what} holds {strays[0]:g}, but event needs 1 for an event and 0 for censoring; "
            f"pass a comparison, such as event=data[{name!r}] == {strays[0]:g}"
        )
    if role == "y" and 0 < np.abs(ends).max(initial=0.0) < _LEAST_SPREAD:
        raise ValueError(f"{what} is smaller than {_LEAST_SPREAD:g} throughout; rescale it")
    if role == "y" and not family.allows(ends).all():
        stray = ends[~family.allows(ends)][0]
        raise ValueError(
            f"{what} holds {stray:g}, but a {family.name} model needs {family.allowed}"
        )
    return numbers


def _complete_rows(columns: list[tuple[str, Floats]]) -> Bools:
    missing = np.zeros(len(columns[0][1]), dtype=bool)
    if not len(missing):
        raise ValueError("The data has no rows")
    for name, values in columns:
        absent = np.isnan(values)
        if absent.all():
            raise ValueError(f"{shown_column(name)} has no values: all are missing")
        missing |= absent
    if missing.all():
        raise ValueError("Every row has a missing value in some column")
    return ~missing


def _kept_rows(x: Floats, numbers: Mapping[str, Floats], covariates: Floats, kept: Bools) -> Rows:
    positions = None if kept.all() else np.flatnonzero(kept)
    selection = slice(None) if positions is None else positions
    arrays: dict[str, Any] = {}
    for role, values in numbers.items():
        if role in _LABEL_FIELDS:
            arrays[_LABEL_FIELDS[role]] = renumbered(values[selection])
        else:
            arrays[_FIELDS.get(role, role)] = values[selection]
    return Rows(x[selection], covariates=covariates, positions=positions, **arrays).in_order()


def _sampled(rows: Rows, weights: Floats) -> Rows:
    """Sampling weights get a mean of 1. Without clusters each row is one, for the sandwich."""
    sampling = weights / weights.mean()
    clusters = np.arange(len(rows)) if rows.clusters is None else rows.clusters
    return replace(
        rows, weights=rows.weights_or_ones * sampling, sampling=sampling, clusters=clusters
    )
