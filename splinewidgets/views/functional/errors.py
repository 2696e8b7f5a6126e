"""How well knots fit a sample of curves: along the greedy path, and against other bases."""

from collections.abc import Mapping

import numpy as np

from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.knots.greedy.path import KnotPath
from splinewidgets.engine.summary import counted
from splinewidgets.scenes.scale import Kind, Scale
from splinewidgets.scenes.scene import Bars, Chart, Dash, Labels, Layer, Lines, Points, Rules

#: A rival must be better by this share to count as winning.
_LEAD = 1e-6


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


def winning_rivals(projection: Projection, rivals: Mapping[str, float]) -> list[str]:
    """The rivals whose error is less than the projection's by more than rounding."""
    rounding = (1e-13 * np.abs(projection.coef).max()) ** 2 + 1e-24 * max(rivals.values())
    limit = projection.amse * (1 - _LEAD) - rounding
    return [name for name, amse in rivals.items() if amse < limit]


def rivals_chart(projection: Projection, rivals: Mapping[str, float]) -> Chart:
    """Bars of the AMSE on all curves: of the projection, and of other bases of its size."""
    errors = {"These knots": projection.amse, **rivals}
    winners = winning_rivals(projection, rivals)
    roles = ["fit", *("reference" if name in winners else "muted" for name in rivals)]
    places, heights = np.arange(len(errors)), np.array(list(errors.values()))
    top = heights.max() or 1.0
    size = counted(projection.basis.n_basis, "function")
    verdict = (
        f"{min(winners, key=errors.__getitem__)} fits better" if winners else "No rival fits better"
    )
    return Chart(
        Scale.categories("", list(errors)),
        Scale("AMSE", 0, 1.3 * top, names=()),
        {
            "bars": Bars(places, heights, role=roles, width=0.55),
            "values": Labels(places, heights + 0.12 * top, [f"{amse:.3g}" for amse in heights]),
        },
        title=f"{verdict} with {size}",
        grid=False,
        height=0.6,
    )
