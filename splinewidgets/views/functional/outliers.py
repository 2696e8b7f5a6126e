"""The picture of curves' distances within and from the principal components."""

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.summary import counted
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Chart, Labels, Layer, Points, Rules

_MOST_POINTS = 20_000
_MOST_NAMED = 8
#: In shares of the chart.
_NAME_OFFSETS = np.array([[-0.05, 0], [0.04, 0.075], [0.04, -0.075]])
#: Beyond this multiple of its limit, a distance would crush the ordinary curves into a corner.
_LOG_BEYOND = 4


def outlier_chart(table: pd.DataFrame, picked: int | None = None) -> Chart:
    """The table of `FPCA.outliers`, with the farthest outliers named."""
    rows, flagged = plotted_rows(table), table["outlier"].to_numpy()
    count = counted(table.attrs["n_components"], "PC")
    (across, x, x_limit), (up, y, y_limit) = (
        _direction(table, "score", f"Distance within {count}"),
        _direction(table, "orthogonal", "Distance from them"),
    )
    layers: dict[str, Layer] = {
        "score limit": Rules([x_limit]),
        "orthogonal limit": Rules([y_limit], horizontal=True),
        "curves": Points(
            x[rows],
            y[rows],
            role=np.where(flagged[rows], "warning", "fit").tolist(),
            size=float(np.interp(len(rows), [50, 500, 5000], [7, 5, 3])),
            opacity=0.75,
            pickable=True,
        ),
    }
    farthest = np.argsort(-np.maximum(x / x_limit, y / y_limit))[: min(flagged.sum(), _MOST_NAMED)]
    named, left, high = _name_places(farthest, across.to_shares(x), up.to_shares(y))
    names = [str(name) for name in table.index[named]]
    layers["names"] = Labels(across.from_shares(left), up.from_shares(high), names, align="end")
    if picked is not None:
        layers["picked"] = Points(x[[picked]], y[[picked]], role="ink", size=15, hollow=True)
    return Chart(across, up, layers, title=counted(int(flagged.sum()), "outlier"))


def plotted_rows(table: pd.DataFrame) -> Ints:
    """The curve behind each point: an even sample of very many, and every outlier."""
    sampled = np.arange(len(table)) % -(-len(table) // _MOST_POINTS) == 0
    return np.flatnonzero(sampled | table["outlier"].to_numpy())


def _name_places(rows: Ints, x: Floats, y: Floats) -> tuple[list[int], Floats, Floats]:
    """The rows that have room for a name, beside, above or below them, and where each one ends."""
    named, count = [], len(x)
    for row in rows:
        for left, high in np.add(_NAME_OFFSETS, [x[row], y[row]]):
            if 0.03 < high < 0.98 and not np.any(
                (np.abs(x - left + 0.06) < 0.1) & (np.abs(y - high) < 0.06)
            ):
                named.append(row)
                x, y = np.append(x, left), np.append(y, high)
                break
    return named, x[count:], y[count:]


def _direction(table: pd.DataFrame, kind: str, label: str) -> tuple[Scale, Floats, float]:
    values, limit = table[f"{kind}_distance"].to_numpy(), float(table[f"{kind}_limit"].iloc[0])
    if values.max() <= _LOG_BEYOND * limit:
        return Scale(label, 0, 1.1 * max(values.max(), limit)), values, limit
    values = values.clip(limit / 30)
    return Scale.covering(label, values, [limit], kind="log", pad=0.08), values, limit
