"""Columns that say whether something happened."""

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.inputs.labels import read_labels
from splinewidgets.engine.inputs.numbers import read_numbers

_WORDS = {"yes": 1, "y": 1, "true": 1, "t": 1, "no": 0, "n": 0, "false": 0, "f": 0}


def says_yes(level: str) -> bool:
    """Whether a level names the event by its meaning, and not merely by its place."""
    return _WORDS.get(level.casefold()) == 1


def read_events(series: pd.Series, name: str) -> tuple[Floats, str | None]:
    """A column as numbers, and the level that counts as 1 if it held words or two categories.

    >>> read_events(pd.Series(["No", "Yes", None]), "died")
    (array([ 0.,  1., nan]), 'Yes')
    """
    if series.dtype.kind in "biuf":
        return read_numbers(series, name), None
    codes, levels = read_labels(series, name, known=True)
    words = [
        _WORDS.get(str(level).casefold()) if isinstance(level, str) else None for level in levels
    ]
    if words and None not in words:
        event = str(levels[words.index(1)]) if 1 in words else "Yes"
        return np.array([*words, np.nan])[codes], event
    amounts = pd.to_numeric(pd.Series(levels.astype(str)), errors="coerce")
    is_number = np.array([not isinstance(level, str) for level in levels]) | amounts.notna()
    categories = series.cat.categories if series.dtype == "category" else levels[:0]
    if len(categories) == 2 and not amounts.between(0, 1).all():
        return np.array([0, 1, np.nan])[series.cat.codes], str(categories[1])
    if not is_number.all():
        odd = [level for level, word in zip(levels, words, strict=True) if word is None]
        stray = next((level for level in odd if level not in levels[is_number]), odd[0])
        raise ValueError(
            f"{name} holds {shown(stray)}, but needs 0 and 1, or Yes and No, or two categories of "
            "which the second is the event. To name the event, pass a comparison such as "
            "column == 'died'"
        )
    return read_numbers(series, name), None
