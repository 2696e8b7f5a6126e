"""Labels: subject ids and the levels of categorical columns."""

from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Ints
from splinewidgets.engine.inputs.tables import as_series


def read_labels(values: Any, name: str) -> tuple[Ints, pd.Index]:
    """A code for each row, -1 where missing, and the levels that the codes stand for.

    Levels keep a categorical's order and are otherwise sorted. Spaces around text do not count.
    """
    series = as_series(values, name)
    try:
        codes, found = pd.factorize(series, sort=True)
        cleaned = pd.Series([_cleaned(level) for level in found], dtype=object)
        merged, levels = pd.factorize(cleaned, sort=series.dtype != "category")
    except TypeError:
        raise TypeError(f"{name} must hold labels such as text or whole numbers") from None
    return np.append(merged, -1)[codes], levels


def _cleaned(level: Any) -> Any:
    if isinstance(level, str):
        return level.strip() or None
    return level.item() if isinstance(level, np.number | np.bool_) else level
