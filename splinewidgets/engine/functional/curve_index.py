"""Who the curves are: their ids and label columns, which every result carries along."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.inputs.tables import as_frame, as_series, is_table, name_of

_NO_LABELS = pd.DataFrame(np.empty((0, 0)))


@dataclass(frozen=True, eq=False)
class CurveIndex:
    """An id for each curve, and a row of labels under a plain 0, 1, 2 … index.

    Without label columns, `labels` need have no rows either.
    """

    ids: pd.Index
    labels: pd.DataFrame

    @classmethod
    def of(cls, count: int, ids: Any = None, labels: Any = None) -> "CurveIndex":
        """Read users' ids and labels. Without ids, curves are numbered from 0."""
        index = pd.RangeIndex(count, name="curve") if ids is None else _read_ids(ids)
        if labels is not None and not is_table(labels):
            labels = {name_of(labels, "label"): labels}
        frame, lengths = _NO_LABELS, {"ids": len(index)}
        if labels is not None and not as_frame(labels).columns.empty:
            frame = as_frame(labels).reset_index(drop=True).copy()
            lengths["labels"] = len(frame)
        for name, length in lengths.items():
            if length != count:
                raise ValueError(f"{name} has length {length:,}, but there are {count:,} curves")
        return cls(index, frame)

    def take(self, rows: Ints) -> "CurveIndex":
        if self.labels.columns.empty:
            return CurveIndex(self.ids[rows], _NO_LABELS)
        return CurveIndex(self.ids[rows], self.labels.iloc[rows].reset_index(drop=True))

    def check_order(self, values: Any, name: str) -> None:
        """Refuse a Series with a value per curve whose index suggests another order."""
        if not isinstance(values, pd.Series) or len(values) != len(self.ids):
            return
        index = values.index
        if index.equals(self.ids) or index.equals(pd.RangeIndex(len(index))):
            return
        if not index.is_monotonic_increasing or index.isin(self.ids).all():
            raise ValueError(
                f"The index of {name} is not in the order of the curves. Reindex it by curves.ids, "
                "or pass an array to pair them by position"
            )

    def name(self, row: int) -> str:
        """One curve's id as it appears in messages."""
        return shown(self.ids[row])

    def frame(self, values: Floats, columns: list[str] | pd.Index) -> pd.DataFrame:
        """A row per curve, indexed by id: the labels, then `values`."""
        table = pd.DataFrame(values, columns=columns, copy=True)
        labels = self.labels.drop(columns=[self.ids.name], errors="ignore")
        if not labels.columns.empty:
            table = pd.concat([_apart(labels, table.columns), table], axis=1)
        return table.set_axis(self.ids.copy())

    def long_frame(self, rows: Ints, columns: Mapping[str, Any]) -> pd.DataFrame:
        """A row per sample: the id and labels of its curve, then `columns`."""
        owners = self.frame(np.empty((len(self.ids), 0)), []).iloc[rows].reset_index()
        table = pd.DataFrame(columns)
        return pd.concat([_apart(owners, table.columns), table], axis=1)


def _apart(labels: pd.DataFrame, taken: pd.Index) -> pd.DataFrame:
    return labels.rename(columns={name: f"{name} (label)" for name in taken if name in labels})


def _read_ids(ids: Any) -> pd.Index:
    if isinstance(ids, pd.MultiIndex):
        ids = ids.to_flat_index()
    return pd.Index(as_series(ids, "ids"), name=name_of(ids, "curve"), copy=True)
