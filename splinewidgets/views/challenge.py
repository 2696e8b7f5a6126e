"""A challenge's scoreboard, the algorithm's knots, and a few curves to place knots by."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.projection import Projection, evaluate
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Bars, Chart, Labels, Layer, Lines, Points, Rules
from splinewidgets.views.bases.lines import grid, knot_rules
from splinewidgets.views.cloud import cloud
from splinewidgets.views.regression.fit import FitViews

_CURVES_DRAWN = 5


def scores_chart(name: str, scores: Mapping[str, float | None], as_shares: bool) -> Chart:
    """Bars for equal spacing, the player and the algorithm, whose score may still be hidden.

    They are shares of the first, or differences from it for a score with no natural zero.
    """
    values = np.array(list(scores.values()), dtype=float)
    if as_shares and values[0] > 0:
        values, label, form = 100 * values / values[0], f"% of equal spacing's {name}", "{:.3g}%"
    else:
        values, label, form = values - values[0], f"{name} less equal spacing's", "{:.4g}"
    texts = ["?" if np.isnan(value) else form.format(value) for value in values]
    places, tops = np.arange(len(values)), np.nan_to_num(values)
    room = 0.05 * (np.ptp([0, *tops]) or 1.0)
    layers = {
        "scores": Bars(places, tops, width=0.6, role=["muted", "fit", "reference"]),
        "figures": Labels(places, np.maximum(tops, 0) + room, texts),
    }
    up = Scale(label, min(0, 1.05 * tops.min()), max(0, tops.max()) + 3 * room)
    across = Scale.categories("", [player.split()[0] for player in scores])  # It may be narrow.
    return Chart(across, up, layers, title="Lowest wins", grid=False)


def with_players(chart: Chart, rival_knots: Floats | None) -> Chart:
    """Name the player's spline, and mark the algorithm's knots along the foot once revealed."""
    layers = {**chart.layers, "spline": replace(chart.layers["spline"], label="Yours")}
    if rival_knots is not None:
        foot = np.full(len(rival_knots), chart.y.from_shares(0.025))
        layers["rival knots"] = Rules(rival_knots, role="reference", dash="solid", opacity=0.35)
        layers["rival marks"] = Points(
            rival_knots, foot, role="reference", marker="diamond", size=13, label="Its knots"
        )
    return replace(chart, layers=layers, title=chart.title or "Knots placed by hand")


class RowSample:
    """The rows of a regression, with the players' curves and the residuals."""

    def __init__(self, first: Fit) -> None:
        self._views = FitViews(first)
        self.residuals = self._views.residuals

    def fits(self, mine: Fit, rival: Fit | None, dragging: bool) -> Chart:
        """The rows under the player's curve, and the algorithm's."""
        pinned = [("Algorithm", rival, "reference")] if rival else []
        show = ("data", "knots", "spline")
        return self._views.curve(mine, show=show, pinned=pinned, dragging=dragging)


class CurveSample:
    """A few curves, spread through the sample, with their approximations and residuals."""

    def __init__(self, curves: Curves) -> None:
        self._rows = np.unique(np.linspace(0, len(curves) - 1, _CURVES_DRAWN).astype(np.intp))
        self._owners, self._t, self._values = curves.take(self._rows).samples()
        self._across = Scale.along(curves.axis, curves.bounds)
        self._up = Scale.covering(curves.name, self._values, pad=0.08)
        self._data = cloud(self._t, self._values, self._across, self._up)
        shown = len(self._rows)
        self._title = f"{shown} of {len(curves):,} curves; the score uses all" * (
            shown < len(curves)
        )

    def fits(self, mine: Projection, rival: Projection | None, dragging: bool) -> Chart:
        """The samples under the player's approximations, and the algorithm's."""
        assert isinstance(mine.basis, BSplineBasis)
        layers: dict[str, Layer] = {"data": self._data, "knots": knot_rules(mine.basis)}
        if rival:
            look = self._lines(rival)
            layers["rival"] = replace(look, role="reference", dash="dashed", label="Algorithm")
        return Chart(
            self._across, self._up, {**layers, "spline": self._lines(mine)}, title=self._title
        )

    def residuals(self, mine: Projection) -> Chart:
        """What the player's approximations leave of the drawn curves."""
        points, places = np.unique(self._t, return_inverse=True)
        fitted = evaluate(mine.basis, mine.coef[self._rows], points)[self._owners, places]
        residuals = self._values - fitted
        up = Scale.covering("Residual", residuals, 0, pad=0.1)
        layers = {
            "residuals": cloud(self._t, residuals, self._across, up, label=""),
            "zero": Rules([0], horizontal=True, role="fit", dash="solid", width=1.5),
        }
        return Chart(self._across, up, layers, height=0.45)

    def _lines(self, projection: Projection) -> Lines:
        x = grid(projection.basis)
        return Lines(x, evaluate(projection.basis, projection.coef[self._rows], x))
