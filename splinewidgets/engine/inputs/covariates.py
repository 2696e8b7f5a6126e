"""Covariates: numeric, dated or categorical columns, and their coding in a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.inputs.arguments import shown, shown_column
from splinewidgets.engine.inputs.axis import Axis, read_coordinate
from splinewidgets.engine.inputs.labels import level_place, read_labels
from splinewidgets.engine.inputs.limits import MAX_COVARIATE_COLUMNS, MAX_DENSE_CELLS, within_limit
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.inputs.times import is_date

_NUMBER_LIKE = r"[-+−$€£]?[\d.,' ]*\d[.,]?(?:[eE][-+]?\d+)? ?%?|\d{1,4}[-/]\d\d?[-/]\d{1,4}.*"
_AMOUNT = r"[-+−<>≤≥~$€£ ]*\.?\d"
_MOST_NUMBERED_LEVELS = 12
_AS_CATEGORIES = 'If they are categories, make the column categorical: .astype("category")'


@dataclass(frozen=True)
class Covariate:
    """How one column enters a model: as it is, or as an indicator per level after the first."""

    axis: Axis
    levels: tuple[Any, ...] | None = None
    mean: float = 0.0

    @property
    def name(self) -> str:
        """The column's name."""
        return self.axis.name

    @property
    def terms(self) -> list[str]:
        """A label for each of its coefficients."""
        if self.levels is None:
            return [self.name]
        return [f"{self.name}: {level} vs {self.levels[0]}" for level in self.levels[1:]]

    @property
    def typical(self) -> Any:
        """The mean, or the reference level."""
        return self.levels[0] if self.levels else self.axis.to_user([self.mean]).tolist()[0]

    def decode(self, coded: Floats) -> Ints:
        """The places among the `levels` of complete rows from `encode`."""
        return (coded @ np.arange(1, coded.shape[1] + 1)).astype(np.intp)

    def encode(self, values: Any) -> Floats:
        """New values as (rows, terms) numbers, NaN where missing."""
        if self.levels is None:
            return self.axis.to_numbers(values).reshape(-1, 1)
        codes, found = read_labels(values, self.name, known=True)
        unknown = [level for level in found if level not in self.levels]
        if unknown:
            raise ValueError(
                f"{shown(self.name)} holds {shown(unknown[0])}, which the fit has not seen; "
                f"its levels are {', '.join(map(shown, self.levels[:10]))}"
            )
        places = np.array([*(self.levels.index(level) for level in found), np.nan])[codes, None]
        return np.where(np.isnan(places), np.nan, places == np.arange(1, len(self.levels)))


@dataclass(frozen=True)
class CovariateColumn:
    """A covariate as read, before the rows with missing values are dropped."""

    axis: Axis
    numbers: Floats
    levels: pd.Index | None


def read_covariate(series: pd.Series, name: str) -> CovariateColumn:
    """Decide whether a column is numeric or categorical, refusing to guess."""
    what = shown_column(name)
    if not isinstance(series.dtype, pd.CategoricalDtype):
        text = pd.Series([], dtype=object)
        if series.dtype.kind not in "biufcmM":
            words = [cell.strip() for cell in series if isinstance(cell, str)]
            text = pd.Series([word for word in words if word], dtype=object)
        if text.empty or _looks_numeric(text):
            return _read_numeric(series, name, is_text=not text.empty)
    codes, levels = read_labels(series, what)
    return CovariateColumn(Axis(name), np.where(codes < 0, np.nan, codes), levels)


def _looks_numeric(text: pd.Series) -> bool:
    """Whether text is mostly numbers, or holds too many amounts, such as "52 kg", to be levels."""
    amounts = text.drop_duplicates().str.match(_AMOUNT).sum()
    is_value = text.str.fullmatch(_NUMBER_LIKE) | text.map(_is_day)
    return bool(amounts > _MOST_NUMBERED_LEVELS or is_value.mean() >= 0.5)


def _is_day(text: str) -> bool:
    return len(text) > len("2025-03") and is_date(text)


def _read_numeric(series: pd.Series, name: str, is_text: bool) -> CovariateColumn:
    what = shown_column(name)
    try:
        numbers, axis = read_coordinate(series, what)
    except ValueError as error:
        repeats = is_text and 2 * series.astype(str).nunique() <= len(series)
        raise ValueError(f"{error}. {_AS_CATEGORIES}" if repeats else str(error)) from None
    if is_text and axis.kind == "number":
        # Whole numbers kept as text are as often codes, such as sites, as amounts.
        present = read_numbers(series.dropna(), what)
        if np.all(np.isnan(present) | (present == np.round(present))):
            raise ValueError(
                f"{what} holds whole numbers as text, such as {shown(series.dropna().iloc[0])}. "
                f"If they are amounts, convert them with pandas.to_numeric. {_AS_CATEGORIES}"
            )
    return CovariateColumn(Axis(name, axis.kind, axis.timezone), numbers, None)


def code_covariates(
    columns: Sequence[CovariateColumn], kept: Bools, reference: Mapping[Any, Any]
) -> tuple[tuple[Covariate, ...], Floats]:
    """The coding of each column, and the kept rows' (rows, terms) matrix."""
    chosen = {str(name): level for name, level in reference.items()}
    categorical = {column.axis.name for column in columns if column.levels is not None}
    for name in chosen.keys() - categorical:
        raise ValueError(f"reference names {shown(name)}, which is not a categorical covariate")
    covariates = tuple(_coding(column, kept, chosen) for column in columns)
    width = sum(len(covariate.terms) for covariate in covariates)
    if covariates:
        widest = max(covariates, key=lambda covariate: len(covariate.terms))
        advice = f"{shown(widest.name)} makes {len(widest.terms):,}; pass subject ids as groups="
        within_limit(width, MAX_COVARIATE_COLUMNS, "covariate terms", advice)
        within_limit(width * int(kept.sum()), MAX_DENSE_CELLS, "covariate values", advice)
    blocks = [np.empty((np.count_nonzero(kept), 0))]
    for column, covariate in zip(columns, covariates, strict=True):
        numbers = column.numbers[kept, None]
        if column.levels is not None and covariate.levels is not None:
            numbers = numbers == column.levels.get_indexer(pd.Index(covariate.levels[1:]))
        blocks.append(numbers)
    return covariates, np.hstack(blocks)


def _coding(column: CovariateColumn, kept: Bools, reference: Mapping[str, Any]) -> Covariate:
    name, numbers = column.axis.name, column.numbers[kept]
    if column.levels is None:
        return Covariate(column.axis, mean=float(numbers.mean()))
    levels = column.levels[np.unique(numbers).astype(int)].tolist()
    if len(levels) == 1:
        raise ValueError(f"Covariate {shown(name)} has the one level {shown(levels[0])}; remove it")
    if name in reference:
        place = level_place(reference[name], levels, f"the levels of {shown(name)}")
        levels.insert(0, levels.pop(place))
    return Covariate(column.axis, levels=tuple(levels))
