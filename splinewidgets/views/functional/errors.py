"""How well knots fit a sample of curves: along the greedy path, and against other bases."""

from collections.abc import Mapping

import numpy as np

from splinewidgets.engine.functional.default.sequence import KnotSequence
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.knots.greedy.path import KnotPath
from splinewidgets.engine.summary import counted, share_text
from splinewidgets.scenes.scale import Kind, Scale
from splinewidgets.scenes.scene import Bars, Chart, Dash, Labels, Layer, Lines, Points, Rules

#: A rival must be better by this share, which shows in its label, to count as winning.
_LEAD = 0.005
#: A bar is cut off at so many times the second lowest, which it would otherwise dwarf.
_TALLEST = 3
_SHORT_NAMES = {"These knots": "These", "Equal spacing": "Even"}
#: A loss is drawn as no less than this percentage, which is as good as none.
_LEAST_PERCENT = 1e-3


def knot_path_scenes(path: KnotPath) -> dict[str, Chart]:
    """The errors along a path, and where and when each knot was added."""
    steps = path.counts[1:]
    up = Scale("Added as knot number", 0, len(path), "integer")
    order = Chart(
        Scale.along(path.axis, path.bounds),
        up,
        {"knots": Points(path.added_values, steps, role="control", size=6)},
        title="Knots in the order of the search",
    )
    return {"amse": amse_chart(path, stop=path.choose("elbow")), "order": order}


def amse_chart(
    path: KnotPath,
    *,
    stop: int,
    count: int | None = None,
    edited: tuple[float, float | None] | None = None,
    rule: str = "elbow",
) -> Chart:
    """Training and validation AMSE by number of knots, marking `count` and the stopping point.

    `edited` holds the two errors of `count` knots that are not the path's.
    """
    layers: dict[str, Layer] = {
        "stop": Rules([stop], role="reference", width=1.5, label=f"Stop at {stop}")
    }
    series = [("Training", path.train_amse, "fit"), ("Validation", path.validation_amse, "control")]
    drawn = [(name, amse, role) for name, amse, role in series if amse is not None]
    for name, amse, role in drawn:
        # The two often coincide, so the upper one is dashed.
        dash: Dash = "dashed" if name == "Validation" else "solid"
        layers[name.lower()] = Lines(
            path.counts, amse, role=role, label=name, width=1.8, dash=dash, markers=len(path) < 20
        )
    heights = [amse for _, amse, _ in drawn]
    if count is not None and edited is not None:
        heights.append(errors := np.array(edited[: len(drawn)]))
        roles = [role for *_, role in drawn]
        layers["edited"] = Points(
            [count] * len(drawn), errors, role=roles, marker="diamond", size=10
        )
    elif count is not None:
        errors = np.array([amse[count] for amse in heights])
        layers["current"] = Points([count] * len(drawn), errors, role="ink", size=12, hollow=True)
    every = np.concatenate(heights)
    # An elbow or an absolute change reads best on a linear scale, until that is all but flat.
    ratio = 100 if rule in ("elbow", "absolute") else 10
    kind: Kind = "log" if 0 < ratio * every.min() < every.max() < 1e12 * every.min() else "linear"
    across = Scale("Knots", 0, max(len(path) - 1, count or 0, 1), "integer")
    return Chart(
        across, Scale.covering("AMSE, piecewise constant", every, kind=kind, pad=0.08), layers
    )


def sequence_chart(sequence: KnotSequence, count: int, value: float, is_step: bool) -> Chart:
    """How the default's knots do by their number, marking the default and the model on screen.

    That has `count` knots, and this `value` of the sequence's own measure.
    """
    counts = np.array(list(sequence.knots))
    label = f"Default: {sequence.chosen:,}"
    layers: dict[str, Layer] = {
        "stop": Rules([sequence.chosen], role="reference", width=1.5, label=label)
    }
    # A sequence that skips counts does so by a constant factor.
    spacing: Kind = "log" if counts[-1] - counts[0] >= len(counts) else "integer"
    across = Scale("Knots", counts[0], max(counts[-1], count, counts[0] + 1), spacing)
    if sequence.lost is None:
        errors = np.asarray(sequence.errors)
        tried = counts[~np.isnan(errors)], errors[~np.isnan(errors)]
        layers["curves"] = Lines(*tried, width=1.8, markers=True)
        up = Scale.covering("Held-out MSE", tried[1], [value], pad=0.08)
    else:
        heights, mean = (100 * np.array(sequence.lost)).clip(_LEAST_PERCENT, 100)
        layers["level"] = Rules([1], horizontal=True, dash="dotted")
        layers["mean"] = Lines(counts, mean, role="control", width=1.4, dash="dashed", label="Mean")
        layers["curves"] = Lines(counts, heights, width=1.8)
        names = tuple((level, f"{level:g}") for level in (0.01, 1.0, 100.0))
        up = Scale("Lost, %", _LEAST_PERCENT / 2, 200, "log", names=names)
        value = max(100 * value, _LEAST_PERCENT)
    if is_step:
        layers["current"] = Points([count], [value], role="ink", size=12, hollow=True)
    else:
        layers["edited"] = Points([max(count, across.low)], [value], marker="diamond", size=10)
    return Chart(across, up, layers)


def projection_facts(projection: Projection) -> dict[str, str]:
    """The figures of a projection for a status line."""
    facts = {"Functions": f"{projection.basis.n_basis:,}"}
    if projection.penalty:
        facts["Functions"] += f", in effect {projection.edf:.1f}"
        facts["Penalty"] = f"{projection.penalty:.3g}"
    facts["AMSE"] = f"{projection.amse:.4g}"
    if len(projection.coef) > 1 and not np.isnan(projection.lost):
        facts["Lost by the basis"] = share_text(projection.lost)
    if projection.borrowing:
        facts["Borrowing"] = counted(len(projection.borrowing.rows), "curve")
        facts["Noise variance"] = f"{projection.noise_variance:.3g}"
    return facts


def winning_rivals(projection: Projection, rivals: Mapping[str, float]) -> list[str]:
    """The rivals whose error is less than the projection's by a visible share."""
    rounding = (1e-13 * np.abs(projection.coef).max()) ** 2 + 1e-24 * max(rivals.values())
    limit = projection.amse * (1 - _LEAD) - rounding
    return [name for name, amse in rivals.items() if amse < limit]


def rivals_chart(projection: Projection, rivals: Mapping[str, float]) -> Chart:
    """Bars of the AMSE on all curves: of the projection, and of other bases of its size.

    Each is labelled as a multiple of the first.
    """
    errors = {"These knots": projection.amse, **rivals}
    winners = winning_rivals(projection, rivals)
    roles = ["fit", *("reference" if name in winners else "muted" for name in rivals)]
    places, heights = np.arange(len(errors)), np.array(list(errors.values()))
    top = min(heights.max(), _TALLEST * max(heights[0], np.sort(heights)[1])) or 1.0
    texts = [_times(amse, heights[0]) + "↑" * bool(amse > top) for amse in heights]
    heights = heights.clip(max=top)
    verdict = (
        f"{min(winners, key=errors.__getitem__)} fits better" if winners else "No rival fits better"
    )
    return Chart(
        Scale.categories("", [_SHORT_NAMES.get(name, name) for name in errors]),
        Scale("AMSE", 0, 1.3 * top, names=()),
        {
            "bars": Bars(places, heights, role=roles, width=0.55),
            "values": Labels(places, heights + 0.12 * top, texts),
        },
        title=f"{verdict} with {counted(round(projection.edf), 'function')}",
        grid=False,
        height=0.6,
    )


def _times(amse: float, own: float) -> str:
    """An error as a multiple of the projection's, short enough to stand over a narrow bar."""
    if amse > 1e4 * own:
        return "≫"
    ratio = amse / own if own else 1.0
    return f"{ratio:.0f}×" if ratio >= 10 else f"{round(ratio, 2 if ratio < 2 else 1):g}×"
