"""A splinet by level above its B-splines, with the Gram matrices and total supports."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.splinet.basis import Splinet, Stage
from splinewidgets.engine.bases.splinet.order import Method
from splinewidgets.engine.bases.splinet.supports import total_support
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Bars, Chart, Heatmap, Labels, Layer, Lines, Rules
from splinewidgets.views.bases.lines import (
    ABOVE,
    check_drawable,
    domain_scale,
    knot_rules,
    on_supports,
    row_scale,
    support_spans,
    support_text,
    value_grid,
)

METHOD_NAMES: dict[Method, str] = {
    "dyadic": "Dyadic",
    "gram_schmidt": "Gram–Schmidt",
    "two_sided": "Two-sided",
}
_STEP_TITLES = {
    "start": "Each B-spline waits at its level",
    "orthonormalise": "Level {} is made orthonormal",
    "subtract": "Level {} is subtracted from those above",
}
_MAX_ROWS = 10
_GROUPED_ROWS = 6
_MAX_CELLS_ACROSS = 70


def splinet_scenes(splinet: Splinet) -> dict[str, Chart]:
    """The functions by level, above their B-splines."""
    return {"levels": SplinetPicture(splinet, splinet.n_stages - 1).levels()}


class SplinetPicture:
    """One stage of a splinet, sampled once so that pointing at its functions is cheap."""

    def __init__(self, splinet: Splinet, stage: int) -> None:
        check_drawable(splinet)
        self.splinet, self.stage = splinet, splinet.stage(stage)
        bsplines = splinet.bsplines
        x = value_grid(bsplines)
        design = bsplines.design(x)
        per_row = 1 if splinet.n_levels <= _MAX_ROWS else -(-splinet.n_levels // _GROUPED_ROWS)
        rows = (splinet.levels - 1) // per_row + 1
        values = (design @ self.stage.transform.toarray()).T
        self._functions = on_supports(splinet, x, values, self.stage.supports).in_rows(
            rows, above=ABOVE
        )
        originals = on_supports(splinet, x, design.toarray().T, bsplines.supports())
        self._bsplines = originals.in_rows(np.zeros_like(rows), above=ABOVE, alike=True)
        self._levels = self._levels_chart(_row_names(splinet.n_levels, per_row))

    def scenes(self, function: int | None = None) -> dict[str, Chart]:
        """The three charts, with one function and its support picked out if it is given."""
        return {"levels": self.levels(function), **self._side_charts}

    def printed(self, function: int | None = None) -> dict[str, Chart]:
        """The `scenes` for a static figure, whose panels have room for a square matrix each."""
        charts = self.scenes(function)
        gram = charts.pop("gram")
        for name, (_, title) in zip(("before", "after"), gram.x.names or (), strict=True):
            cells = gram.layers[name]
            assert isinstance(cells, Heatmap)
            charts[f"gram {name}"] = Chart(
                gram.y.flipped(),
                gram.y,
                {name: replace(cells, x=cells.y)},
                title=f"Gram matrix: {title}",
                grid=False,
                square=True,
            )
        return charts

    @cached_property
    def _side_charts(self) -> dict[str, Chart]:
        gram = _gram_chart(self.splinet.bsplines, self.stage)
        return {"gram": gram, "support": _support_chart(self.splinet)}

    def function_at(self, x: float, y: float) -> int | None:
        """The function whose line, or whose B-spline's, passes nearest a point of its row."""
        distances = np.minimum(self._functions.distances(x, y), self._bsplines.distances(x, y))
        return int(distances.argmin()) if distances.min() < 0.5 else None

    def _levels_chart(self, names: list[str]) -> Chart:
        finished = self.stage.finished
        layers: dict[str, Layer] = {
            "knots": knot_rules(self.splinet.bsplines),
            "bsplines": self._bsplines.lines(),
            "divider": Rules([0.62], horizontal=True, dash="solid", opacity=0.6),
            "finished": self._functions.lines(finished),
        }
        title = f"{METHOD_NAMES[self.splinet.method]} basis by level, above its B-splines"
        if not finished.all():
            title = _STEP_TITLES[self.stage.step].format(self.stage.level)
            layers["waiting"] = self._functions.lines(~finished, role="muted", label="Unfinished")
        across, up = domain_scale(self.splinet), row_scale("Level", ["B", *names])
        return Chart(across, up, layers, title=title, grid=False, height=1.4)

    def levels(self, function: int | None = None) -> Chart:
        """The first of the `scenes` alone."""
        if function is None:
            return self._levels
        support = self.stage.supports[function]
        pair = [self._functions.row(function), self._bsplines.row(function)]
        layers = {
            **self._levels.layers,
            "support": support_spans(self.splinet, support, function),
            "pointed": Lines(self._functions.x, np.array(pair), role="ink", width=3),
        }
        title = (
            f"Function {function}, level {self.splinet.levels[function]}: "
            f"support {support_text(self.splinet, support)}"
        )
        return replace(self._levels, layers=layers, title=title)


def _row_names(n_levels: int, per_row: int) -> list[str]:
    spans = [(low, min(low + per_row - 1, n_levels)) for low in range(1, n_levels + 1, per_row)]
    return [str(low) if low == high else f"{low}–{high}" for low, high in spans]


def _gram_chart(bsplines: BSplineBasis, stage: Stage) -> Chart:
    size, gram = bsplines.n_basis, bsplines.sparse_gram()
    scale = sparse.diags_array(gram.diagonal() ** -0.5)
    left, right, rows = (0.0, 1.0), (1.12, 2.12), (0.0, float(size))
    layers: dict[str, Layer] = {
        "before": Heatmap(_cells(sparse.csr_array(scale @ gram @ scale)), left, rows),
        "after": Heatmap(_cells(stage.transform.T @ (gram @ stage.transform)), right, rows),
        "frames": Lines(
            np.array([left, right])[:, [0, 1, 1, 0, 0]],
            np.tile([0, 0, size, size, 0], (2, 1)),
            role="muted",
            width=1,
        ),
    }
    names = (0.5, "B-splines"), (1.62, "Orthonormal" if stage.finished.all() else "This stage")
    ends = (0.5, "0"), (size - 0.5, str(size - 1))
    across = Scale("", -0.02, 2.14, names=names)
    up = Scale("Function", 1.02 * size, -0.02 * size, names=ends[:size])
    return Chart(across, up, layers, title="Gram matrices (orange is negative)", grid=False)


def _cells(gram: sparse.csr_array) -> Floats:
    """Tints for a Gram matrix. Where entries share a cell, the largest shows."""
    entries = gram.tocoo()
    size = entries.shape[0]
    across = min(size, _MAX_CELLS_ACROSS)
    # The root brings out small overlaps, and rounding keeps an identity the same from drag to drag.
    tints = np.round(np.sign(entries.data) * np.sqrt(np.abs(entries.data)), 2) + 0.0
    places = (entries.row * across // size, entries.col * across // size)
    highest, lowest = np.zeros((2, across, across))
    np.maximum.at(highest, places, tints)
    np.minimum.at(lowest, places, tints)
    return np.where(highest >= -lowest, highest, lowest)


def _support_chart(splinet: Splinet) -> Chart:
    bsplines, (low, high) = splinet.bsplines, splinet.bounds
    lengths = [np.minimum(np.diff(bsplines.supports()), high - low).sum()]
    lengths += [total_support(bsplines, method) for method in METHOD_NAMES]
    totals = np.array(lengths)
    places = np.arange(len(totals))
    roles = ["muted", *("fit" if method == splinet.method else "muted" for method in METHOD_NAMES)]
    top = 1.2 * totals.max()
    layers = {
        "totals": Bars(places, totals, role=roles, width=0.6),
        "figures": Labels(places, totals + 0.08 * top, [f"{total:.4g}" for total in totals]),
    }
    across = Scale.categories("", ["B-splines", *METHOD_NAMES.values()])
    return Chart(
        across,
        Scale("Days" if splinet.axis.is_time else "Length", 0, top),
        layers,
        title="Total support",
        grid=False,
        height=0.7,
    )
