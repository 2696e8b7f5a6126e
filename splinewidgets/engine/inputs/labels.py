"""Labels: subject ids and the levels of categorical columns."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Ints
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.inputs.tables import as_series

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\ufeff"))
_SPELLED_MISSING = frozenset({"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"})


def read_labels(values: Any, name: str, *, known: bool = False) -> tuple[Ints, pd.Index]:
    """A code for each row, -1 where missing, and the levels that the codes stand for.

    Levels keep a categorical's order and are otherwise sorted. Spaces around text do not count.
    Levels that look like slips are refused, unless they are categorical or `known` already.
    """
    series = as_series(values, name)
    try:
        codes, found = pd.factorize(series, sort=True)
        cleaned = pd.Series([_cleaned(level) for level in found], dtype=object)
        merged, levels = pd.factorize(cleaned, sort=series.dtype != "category")
    except TypeError:
        raise TypeError(f"{name} must hold labels such as text or whole numbers") from None
    if series.dtype.kind == "f":
        _refuse_rounded(np.asarray(found), name)
    if not known and series.dtype != "category":
        _refuse_slips(levels, name)
    return np.append(merged, -1)[codes], levels


def level_place(wanted: Any, levels: Sequence[Any], among: str) -> int:
    """Where a level is. One that has no literal, such as a period, can be named by its text."""
    if pd.api.types.is_hashable(wanted) and wanted is not pd.NA:
        spellings: list[list[Any]] = [list(levels), list(map(str, levels))]
        for named in spellings:
            if wanted in named:
                return named.index(wanted)
    raise ValueError(f"{shown(wanted)} is not among {among}: {', '.join(map(shown, levels[:10]))}")


def _refuse_rounded(levels: np.ndarray, name: str) -> None:
    if (long := levels[np.isfinite(levels) & (np.spacing(np.abs(levels)) > 1)]).size:
        raise ValueError(
            f"{name} holds labels such as {long[0]:.0f} as floats, which may have merged some of "
            "them. Read the column as text, with dtype=str"
        )


def _refuse_slips(levels: pd.Index, name: str) -> None:
    if not any(isinstance(level, str) for level in levels):
        return
    spellings: dict[str, Any] = {}
    for level in levels:
        twin = spellings.setdefault(_spelling(str(level)), level)
        if twin is not level:
            is_case = str(twin).casefold() == str(level).casefold()
            how = "case or type" if is_case else f"how they are typed ({twin!a}, {level!a})"
            raise ValueError(
                f"{name} has the labels {shown(twin)} and {shown(level)}, which differ only in "
                f"{how}. Spell them alike or, if they do differ, make the column categorical"
            )
        if level in _SPELLED_MISSING:
            raise ValueError(
                f"{name} holds the text {shown(level)}. If it means missing, read the file with "
                "na_values= or null_values=; if it is a label, make the column categorical"
            )


def _spelling(text: str) -> str:
    """Text less what a reader overlooks: case, forms of one letter, spacing and a full stop."""
    letters = unicodedata.normalize("NFKC", text).translate(_INVISIBLE)
    return " ".join(letters.casefold().split()).removesuffix(".")


def _cleaned(level: Any) -> Any:
    if isinstance(level, str):
        return level.strip() or None
    return level.item() if isinstance(level, np.number | np.bool_) else level
