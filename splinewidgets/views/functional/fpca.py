"""Pictures of a functional principal component analysis."""

from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.summary import share_text
from splinewidgets.scenes.palette import SERIES
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Bars, Chart, Layer, Lines, Points, Rules
from splinewidgets.views.functional.curves import (
    CurvePictures,
    function_line,
    knot_layers,
    samples_layer,
)

#: Each drawn component has a colour of its own.
MAX_DRAWN_COMPONENTS = len(SERIES)
_MAX_SCREE_BARS = 10
#: Past this percentage in the first component, the other bars show only on a log scale.
_DOMINANT = 85
_MAX_SCORES = 20_000
_MAX_GROUPS = 6
_THIRDS = ("fit", "muted", "control")


def fpca_scenes(result: FPCA) -> dict[str, Chart]:
    """The eigenfunctions, the first one about the mean, the scree plot and the scores."""
    rank = default_rank(result)
    return {
        "eigenfunctions": eigenfunction_chart(result, rank),
        "scree": scree_chart(result, rank),
        "variation": variation_chart(result, 0),
        "scores": score_chart(result, (0, min(1, result.n_components - 1))),
    }


def default_rank(result: FPCA) -> int:
    """Enough components for 95 % of the variance, but from two to four."""
    needed = int(np.searchsorted(np.cumsum(result.explained), 0.95)) + 1
    return min(max(needed, 2), 4, result.n_components)


def scree_chart(result: FPCA, rank: int) -> Chart:
    """Each component's share of the variance, with the first `rank` in colour."""
    percent = 100 * result.explained[:_MAX_SCREE_BARS]
    numbers = np.arange(1, len(percent) + 1)
    roles = [index if index < rank else "muted" for index in range(len(percent))]
    across = Scale("Component", 0.4, len(percent) + 0.6, "integer")
    if len(percent) > 2 and percent[0] > _DOMINANT and percent[-1] > 0:
        least = max(percent[-1], 1e-4) / 3
        levels = 10.0 ** np.arange(2, np.log10(least), -1 if least > 0.05 else -2)
        up = Scale("Variance, %", least, 200, "log", names=tuple((v, f"{v:g}") for v in levels))
        percent = percent.clip(least)
        layers: dict[str, Layer] = {"shares": Bars(numbers, percent, role=roles, base=up.low)}
    else:
        up = Scale("Variance, %", 0, 108)
        running = Lines(
            numbers, percent.cumsum(), role="ink", width=1, markers=True, label="Cumulative"
        )
        layers = {"shares": Bars(numbers, percent, role=roles), "cumulative": running}
    return Chart(across, up, layers, title="Scree plot", height=0.8)


def eigenfunction_chart(result: FPCA, rank: int) -> Chart:
    """The first eigenfunctions, each times the standard deviation of its scores."""
    count = min(rank, MAX_DRAWN_COMPONENTS)
    x, values = function_line(result.basis, _one_deviation(result)[:count])
    layers: dict[str, Layer] = {"zero": Rules([0], horizontal=True, dash="solid")}
    for index, (name, y) in enumerate(zip(result.names, values, strict=False)):
        layers[name] = Lines(x, y, role=index, label=name)
    up = Scale.covering("Eigenfunction × SD", values, [0])
    return Chart(_across(result), up, layers)


def variation_chart(result: FPCA, component: int) -> Chart:
    """The mean, and the mean with two standard deviations of one component added or taken away."""
    coef = result.mean_coef + np.outer([0, 2, -2], _one_deviation(result)[component])
    x, (mean, plus, minus) = function_line(result.basis, coef)
    layers = knot_layers(result.basis) | {
        "mean": Lines(x, mean, role="ink", width=1.6, label="Mean"),
        "plus": Lines(x, plus, role=component, label="+2 SD"),
        "minus": Lines(x, minus, role=component, dash="dashed", label="−2 SD"),
    }
    up = Scale.covering(result.projection.name, plus, minus)
    return Chart(_across(result), up, layers, title=result.names[component])


def colour_options(result: FPCA) -> list[str]:
    """The label columns that can colour the scores: numbers, or a few categories."""
    roster = result.projection.roster
    return [
        str(name)
        for name, values in roster.labels.items()
        if name != roster.ids.name and _groups(values) is not None
    ]


def score_chart(
    result: FPCA,
    pair: tuple[int, int],
    *,
    colour_by: str | None = None,
    picked: int | None = None,
    synthesized: Floats | None = None,
) -> Chart:
    """The scores on two components. `synthesized` marks a score vector that is no curve's."""
    rows = scattered_rows(result)
    x, y = result.scores[rows][:, pair].T
    size = float(np.interp(len(rows), [50, 500, 5000], [7, 5, 3]))
    layers: dict[str, Layer] = {}
    for index, (name, role, members) in enumerate(_coloured(result, colour_by, rows)):
        layers[f"scores {index}"] = Points(
            np.where(members, x, np.nan),
            y,
            role=role,
            label=name,
            size=size,
            opacity=0.75,
            pickable=True,
        )
    if picked is not None:
        at = result.scores[picked, pair]
        layers["picked"] = Points(at[:1], at[1:], role="ink", size=15, hollow=True)
    if synthesized is not None:
        at = synthesized[list(pair)]
        layers["synthesized"] = Points(at[:1], at[1:], role="highlight", size=13, marker="diamond")
    across, up = (
        Scale.covering(
            f"{result.names[i]} ({share_text(result.explained[i])})", result.scores[:, i]
        )
        for i in pair
    )
    total = len(result.scores)
    title = "Scores" if len(rows) == total else f"Scores of {len(rows):,} of {total:,} curves"
    return Chart(across, up, layers, title=title)


def scattered_rows(result: FPCA) -> Ints:
    """The curve behind each point of the score chart."""
    return np.arange(0, len(result.scores), -(-len(result.scores) // _MAX_SCORES))


def curve_chart(
    result: FPCA, pictures: CurvePictures, row: int, rank: int, synthesized: Floats | None = None
) -> Chart:
    """One curve with its projection and its reconstruction, or with a synthesised curve."""
    projection = result.projection
    scores = result.scores[row, :rank] if synthesized is None else synthesized
    coef = np.array([projection.coef[row], result.coef_of(scores)])
    x, (projected, rebuilt) = function_line(result.basis, coef)
    name = f"{rank} PC{'s' * (rank > 1)}" if synthesized is None else "Synthesised"
    t, data = pictures.samples_of(row)
    layers: dict[str, Layer] = {"data": samples_layer(t, data)} if len(t) else {}
    layers |= {
        "projection": Lines(x, projected, width=1.6, label="Projection"),
        "reconstruction": Lines(x, rebuilt, role="highlight", width=2.2, label=name),
    }
    # Limits that suit every curve let the eye compare one with the next.
    reach = 2.5 * np.linalg.norm(
        function_line(result.basis, _one_deviation(result)[:20])[1], axis=0
    )
    mean = function_line(result.basis, result.mean_coef)[1]
    up = Scale.covering(projection.name, mean - reach, mean + reach, projected, rebuilt, data)
    return Chart(_across(result), up, layers, title=f"Curve {projection.roster.ids[row]}")


def _across(result: FPCA) -> Scale:
    return Scale.along(result.projection.axis, result.basis.bounds)


def _one_deviation(result: FPCA) -> Floats:
    return result.component_coef * np.sqrt(result.eigenvalues)[:, None]


def _coloured(result: FPCA, colour_by: str | None, rows: Ints) -> list[tuple[str, Any, Any]]:
    """The name, colour role and membership mask of each group of points."""
    labels = result.projection.roster.labels.items()
    groups = next((_groups(values) for name, values in labels if str(name) == colour_by), None)
    if groups is None:
        return [("", "fit", True)]
    codes, roles = groups
    found = [(name, role, codes[rows] == code) for code, (name, role) in enumerate(roles.items())]
    return [*found, ("Missing", "ink", codes[rows] < 0)] if (codes < 0).any() else found


def _groups(values: pd.Series) -> tuple[Ints, dict[str, Any]] | None:
    """A code per curve, and a name and colour per code. Many numbers are cut into thirds."""
    if values.dtype.kind in "iuf" and values.nunique() > _MAX_GROUPS:
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
        low, high = np.nanquantile(numbers, [1 / 3, 2 / 3])
        codes = np.where(np.isnan(numbers), -1, np.searchsorted([low, high], numbers))
        names = [f"≤ {low:.3g}", "middle", f"> {high:.3g}"]
        return codes, dict(zip(names, _THIRDS, strict=True))
    codes, levels = pd.factorize(values.map(str, na_action="ignore"), sort=True)
    if not 1 < len(levels) <= _MAX_GROUPS:
        return None
    return codes, {level: index for index, level in enumerate(levels)}
