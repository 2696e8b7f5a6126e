"""Pictures of a functional principal component analysis."""

from dataclasses import replace

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.summary import share_text
from splinewidgets.scenes.palette import SERIES
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Band, Bars, Chart, Layer, Lines, Points, Rules
from splinewidgets.scenes.thinning import RisingLines
from splinewidgets.views.functional.colours import described, groups
from splinewidgets.views.functional.curves import (
    CurvePictures,
    across,
    band_layers,
    function_line,
    gap_layers,
    knot_layers,
)
from splinewidgets.views.functional.outliers import outlier_chart
from splinewidgets.views.functional.samples import samples_layer

#: Each drawn component has a colour of its own.
MAX_DRAWN_COMPONENTS = len(SERIES)
_MAX_SCREE_BARS = 10
#: Past this percentage in the first component, the other bars show only on a log scale.
_DOMINANT = 85
_MAX_SCORES = 20_000


def fpca_scenes(
    result: FPCA, colour_by: str | None = None, outliers: bool = False
) -> dict[str, Chart]:
    """The eigenfunctions, the first about the mean, the scree plot, and the scores or outliers."""
    rank, pair = default_rank(result), (0, min(1, result.n_components - 1))
    scatter = (
        outlier_chart(result.outliers())
        if outliers
        else score_chart(result, pair, colour_by=colour_by)
    )
    return {
        "eigenfunctions": eigenfunction_chart(result, rank),
        "scree": scree_chart(result, rank),
        "variation": variation_chart(result, 0),
        "scores": scatter,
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
    components = Scale("Component", 0.4, len(percent) + 0.6, "integer")
    if len(percent) > 2 and percent[0] > _DOMINANT and percent[-1] > 0:
        least = max(percent[-1], 1e-4) / 3
        levels = 10.0 ** np.arange(2, np.log10(least), -1 if least > 0.05 else -2)
        up = Scale("Variance, %", least, 200, "log", names=tuple((v, f"{v:g}") for v in levels))
        percent = percent.clip(least)
        layers: dict[str, Layer] = {"shares": Bars(numbers, percent, role=roles, base=up.low)}
    else:
        up = Scale("Variance, %", 0, 108)
        running = Lines(numbers, percent.cumsum(), role="ink", width=1, markers=True)
        layers = {"shares": Bars(numbers, percent, role=roles), "cumulative": running}
    lost = "" if np.isnan(result.lost) else f", {share_text(result.lost)} lost"
    return Chart(components, up, layers, title=f"Scree plot{lost}", height=0.8)


def eigenfunction_chart(result: FPCA, rank: int) -> Chart:
    """The first eigenfunctions, each times the standard deviation of its scores."""
    count = min(rank, MAX_DRAWN_COMPONENTS)
    x, values = function_line(result.basis, _one_deviation(result)[:count])
    layers: dict[str, Layer] = {"zero": Rules([0], horizontal=True, dash="solid")}
    for index, (name, y) in enumerate(zip(result.names, values, strict=False)):
        layers[name] = RisingLines(x, y, role=index, label=name)
    up = Scale.covering("Eigenfunction × SD", values, [0])
    return Chart(across(result.projection), up, layers)


def variation_chart(result: FPCA, component: int) -> Chart:
    """The mean, and the mean with two standard deviations of one component added or taken away."""
    coef = result.mean_coef + np.outer([0, 2, -2], _one_deviation(result)[component])
    x, (mean, plus, minus) = function_line(result.basis, coef)
    layers = knot_layers(result.basis) | {
        "mean": RisingLines(x, mean, role="ink", width=1.6, label="Mean"),
        "plus": RisingLines(x, plus, role=component, label="+2 SD"),
        "minus": RisingLines(x, minus, role=component, dash="dashed", label="−2 SD"),
    }
    up = Scale.covering(result.projection.name, plus, minus)
    return Chart(across(result.projection), up, layers, title=result.names[component])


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
    for index, group in enumerate(groups(result.projection.roster, colour_by)):
        layers[f"scores {index}"] = Points(
            np.where(group.members[rows], x, np.nan),
            y,
            role=group.role,
            marker=group.marker,
            label=group.name,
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
    made = np.zeros(result.n_components) if synthesized is None else synthesized
    first, second = (
        Scale.covering(
            f"{result.names[i]} ({share_text(result.explained[i])})", result.scores[:, i], made[i]
        )
        for i in pair
    )
    total = len(result.scores)
    title = "Scores" if len(rows) == total else f"Scores of {len(rows):,} of {total:,} curves"
    return Chart(first, second, layers, title=title + (f", by {colour_by}" if colour_by else ""))


def within_limits(scores: Chart, shown: Chart) -> Chart:
    """A score chart on the limits of another. The synthesised point stops at their edge."""
    x, y = replace(shown.x, label=scores.x.label), replace(shown.y, label=scores.y.label)
    layers = dict(scores.layers)
    if isinstance(point := layers.get("synthesized"), Points):
        at = [
            s.from_shares(s.to_shares(v).clip(0.02, 0.98)) for s, v in ((x, point.x), (y, point.y))
        ]
        layers["synthesized"] = replace(point, x=at[0], y=at[1])
    return replace(scores, x=x, y=y, layers=layers)


def score_range(result: FPCA, component: int, score: float) -> tuple[float, float]:
    """The ends of a slider, which reach every curve's score and this one."""
    seen = np.abs([*result.scores[:, component], score]).max()
    reach = float(max(seen, 3 * np.sqrt(result.eigenvalues[component]))) or 1.0
    return -reach, reach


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
    layers = gap_layers(pictures.gaps_of(row)) | band_layers(projection, row, x, projected)
    edges = [
        edge for band in layers.values() if isinstance(band, Band) for edge in (band.low, band.high)
    ]
    layers |= {"data": samples_layer(t, data)} if len(t) else {}
    # The column is narrow, and the legend need not name what speaks for itself.
    layers = {key: replace(layer, label="") for key, layer in layers.items()}
    path = "Predicted" if projection.borrowed[row] else "Projection"
    layers |= {
        "projection": RisingLines(x, projected, width=1.6, label=path),
        "reconstruction": RisingLines(x, rebuilt, role="highlight", width=2.2, label=name),
    }
    # Limits that suit every curve let the eye compare one with the next.
    reach = 2.5 * np.linalg.norm(
        function_line(result.basis, _one_deviation(result)[:20])[1], axis=0
    )
    mean = function_line(result.basis, result.mean_coef)[1]
    up = Scale.covering(
        projection.name, mean - reach, mean + reach, projected, rebuilt, data, *edges
    )
    title = f"Curve {projection.roster.ids[row]}{described(projection.roster, row)}"
    return Chart(across(result.projection), up, layers, title=title)


def _one_deviation(result: FPCA) -> Floats:
    return result.component_coef * np.sqrt(result.eigenvalues)[:, None]
