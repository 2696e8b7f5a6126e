"""What is written or marked on a curve: its tests, where x lies, and where a shape binds."""

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.regression.partial import binding_constraints
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.terms.formula import Formula
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Bars, Layer, Lines

#: The share of a chart's height that a rug or a histogram may take.
FLOOR = 0.16
_MOST_TICKS, _BINS = 400, 60


def level_text(formula: Formula, place: int) -> str:
    """A level of `by`. One that is not a word gets its column's name."""
    level = formula.levels[place]
    return level if isinstance(level, str) and len(level) > 1 else f"{formula.by} {level}"


def tests_text(fit: Fit) -> str:
    """The p-values of `Fit.tests`, as journals print them, and which test gave them."""
    tests = fit.tests()
    pairs = zip(("overall", "non-linear"), tests["p_value"].tolist(), strict=False)
    text = ", ".join(f"P {name} {_p_text(p)}" for name, p in pairs if not np.isnan(p))
    return text and f"{text} ({tests['method'].iloc[0]} test)"


def _p_text(p: float) -> str:
    """A p-value, with the digits that keep it on its side of 0.05.

    >>> [_p_text(p) for p in (0.0004, 0.0071, 0.0496, 0.21)]
    ['< 0.001', '= 0.007', '= 0.0496', '= 0.21']
    """
    if p < 0.001:
        return "< 0.001"
    return f"= {p:.{4 if 0.0495 <= p < 0.05 else 3 if p < 0.055 else 2}f}"


def where_rows_lie(x: Floats, distinct: Floats, up: Scale) -> Layer:
    """Along the foot of a chart: a tick per row, or a histogram if they are many or tie a lot."""
    if len(x) <= _MOST_TICKS and 2 * len(distinct) > len(x):
        heights = np.tile(up.from_shares([0, FLOOR / 4, np.nan]), len(distinct))
        return Lines(distinct.repeat(3), heights, role="data", width=1, label="Rows")
    step = float(np.diff(distinct).min()) if len(distinct) > 1 else 1.0
    # Bins that hold unequal numbers of rounded values would look like a comb.
    width = step * np.ceil((np.ptp(distinct) + step) / _BINS / step)
    counts = np.bincount(((x - distinct[0] + step / 2) // width).astype(np.intp))
    filled = np.flatnonzero(counts)
    centres = distinct[0] - step / 2 + (filled + 0.5) * width
    tops = up.from_shares(np.maximum(0.9 * FLOOR * counts[filled] / counts.max(), 0.006))
    return Bars(
        centres, tops, width=0.9 * width, base=up.low, role="data", opacity=0.45, label="Rows"
    )


def binding_layer(fit: Fit, polygon: Lines, level: int = 0) -> dict[str, Layer]:
    """The sides of a curve's control polygon that its shape holds level, or in line."""
    size = fit.basis.n_basis
    if not fit.shape or len(fit.margins) > 1:
        return {}
    rows = binding_constraints(fit)[:, level * size : (level + 1) * size]
    touched = np.abs(rows) > 1e-9
    sides = np.flatnonzero((touched[:, :-1] & touched[:, 1:]).any(axis=0))
    if not len(sides):
        return {}
    x, y = np.asarray(polygon.x), np.asarray(polygon.y)
    ends = (sides + (len(x) - size) // 2)[:, None] + np.arange(2)
    label = f"Held to stay {' and '.join(str(fit.shape[0]).split())}"
    return {"binding": Lines(x[ends], y[ends], role="warning", width=10, opacity=0.35, label=label)}
