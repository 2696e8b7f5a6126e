"""Arguments that hold a value for each curve, and the subjects that the curves come from."""

import re
from typing import Any

import pandas as pd

from splinewidgets.engine.arrays import Bools, Ints
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.inputs.tables import as_series, column, name_of
from splinewidgets.engine.knots.greedy.holdout import read_groups

_SUBJECT_HEADER = re.compile(r"(subject|patient|participant|sample|specimen)[ _.]?(id)?", re.I)
#: A column with fewer values than this sorts the curves into kinds, whatever its header says.
_FEWEST_NAMED_SUBJECTS = 6


def per_curve(curves: Curves, values: Any, role: str) -> pd.Series:
    """The label column that `values` names, or else the values, named and in the curves' order."""
    if isinstance(values, str):
        labels = curves.labels
        if values == curves.ids.name and values not in labels:
            return pd.Series(curves.ids)
        if labels.columns.empty:
            raise ValueError(
                f"{role} is the name {shown(values)}, but the curves have no labels; pass a value "
                "for each curve, or build the curves with labels="
            )
        return column(labels, values)
    curves.roster.check_order(values, role)
    series = as_series(values, role)
    if len(series) != len(curves):
        raise ValueError(f"{role} has length {len(series):,}, but there are {len(curves):,} curves")
    return series.reset_index(drop=True).rename(name_of(series, role))


def read_subjects(curves: Curves, groups: Any, used: Bools, asked: str) -> tuple[Ints, str | None]:
    """A code for the subject of each curve that is `used`, and the label that says so, if any.

    Without `groups`, a label headed "subject" or the like is taken, unless it is the one `asked`
    about: repeated visits mistaken for independent ones would overstate every result.
    """
    if groups is None:
        groups = subject_label(curves, asked)
    cells = None if groups is None else per_curve(curves, groups, "groups")[used].array
    return read_groups(curves.take(used), cells), groups if isinstance(groups, str) else None


def subject_label(curves: Curves, asked: str) -> str | None:
    """The label, other than the one asked about, that names a subject with several curves."""
    for name, cells in curves.roster.labels.items():
        named = isinstance(name, str) and name != asked and _SUBJECT_HEADER.fullmatch(name)
        if named and _FEWEST_NAMED_SUBJECTS <= cells.nunique() < cells.count():
            return str(name)
    return None


def tidied(levels: pd.Index) -> list[Any]:
    """Levels as plain values. Whole numbers are ints, though one gap made their column floats."""
    return [int(x) if isinstance(x, float) and x.is_integer() else x for x in levels.tolist()]
