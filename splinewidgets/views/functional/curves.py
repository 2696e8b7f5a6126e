"""Pictures of a sample of curves and of their approximations."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.projection import Projection, evaluate
from splinewidgets.engine.functional.rivals import bsplines_of, rival_errors
from splinewidgets.engine.summary import counted
from splinewidgets.scenes.palette import Role
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Chart, Layer, Lines, Points
from splinewidgets.views.bases.lines import grid, knot_rules
from splinewidgets.views.functional.errors import rivals_chart

VIEWS = {"curves": "Curves", "centered": "Less their mean", "residuals": "Residuals"}

#: More curves than this, each beside its approximation, are a blur.
_MAX_APPROXIMATED = 12
_MAX_PLAIN = 150
_MAX_DOTS = 160
#: A longer curve is drawn by the extremes in each of so many runs of samples, which keeps peaks.
_RUNS = 600


class Overlay(NamedTuple):
    """Another projection of the same curves, to draw dashed."""

    name: str
    projection: Projection
    role: Role


def curves_scenes(curves: Curves) -> dict[str, Chart]:
    """The curves, or an even sample of many, and their mean."""
    rows = _spread(len(curves), _MAX_PLAIN)
    x, y = sampled_lines(curves, rows)
    opacity = float(np.interp(len(rows), [5, 100], [0.9, 0.35]))
    layers: dict[str, Layer] = {"curves": Lines(x, y, role="fit", width=1, opacity=opacity)}
    # On a grid per curve, the mean at a point would be one curve's value.
    if len(curves) > 1 and np.median(curves.take(rows).n_samples) > len(curves.grid) / 2:
        mean = _thinned(curves.grid, curves.mean()[np.argsort(curves.t_values)])
        layers["mean"] = Lines(*mean, role="control", width=2.2, label="Mean")
    across, up = Scale.along(curves.axis, curves.bounds), Scale.covering(curves.name, y)
    return {"curves": Chart(across, up, layers, title=_shown(len(rows), len(curves)))}


def projection_scenes(projection: Projection) -> dict[str, Chart]:
    """The approximations, the worst of them, and how other bases of the same size do."""
    pictures = CurvePictures(projection)
    scenes = {"curves": pictures.overview(projection), "curve": pictures.detail(projection)}
    if projection.curves is not None and (bsplines := bsplines_of(projection.basis)):
        scenes["rivals"] = rivals_chart(projection, rival_errors(projection.curves, bsplines))
    return scenes


class CurvePictures:
    """Draws projections of one sample of curves. It reads the drawn curves from the data once."""

    def __init__(self, first: Projection) -> None:
        self._curves = first.curves
        self._name = first.name
        self.across = Scale.along(first.axis, first.basis.bounds)
        #: The curves in the overview.
        self.rows = _spread(len(first.coef), _MAX_APPROXIMATED)
        self._last: tuple[int, Floats, Floats] = -1, np.empty(0), np.empty(0)

    def overview(self, projection: Projection, view: str = "curves") -> Chart:
        """Some curves with their approximations, each less what `view` removes."""
        basis, removed = projection.basis, _removed(projection, view, self.rows)
        layers = knot_layers(basis)
        if self._curves is not None:
            x, y = self._samples
            y = y - _along(basis, removed, x)
            label = "" if view == "residuals" else "Data"
            layers["data"] = Lines(
                x, y, role="data", width=1, opacity=0.8, label=label, pickable=True
            )
        if view != "residuals":
            x, y = function_line(basis, projection.coef[self.rows] - removed)
            layers["fitted"] = Lines(x, y, width=1.3, label=_approximation(basis), opacity=0.9)
        title = _shown(len(self.rows), len(projection.coef))
        return Chart(self.across, self._upright(view, layers), layers, title=title)

    def detail(
        self,
        projection: Projection,
        row: int | None = None,
        view: str = "curves",
        pinned: Sequence[Overlay] = (),
    ) -> Chart:
        """One curve, by default the worst fitted, with its approximations, in the same view."""
        title = "Worst fitted: curve" if row is None else "Curve"
        row = int(projection.errors.argmax()) if row is None else row
        basis, removed = projection.basis, _removed(projection, view, np.array([row]))
        layers = knot_layers(basis)
        if self._curves is not None:
            x, y = self.samples_of(row)
            layers["data"] = samples_layer(x, y - _along(basis, removed, x[None])[0])
        for index, (_, other, role) in enumerate(pinned):
            x, y = function_line(other.basis, other.coef[row])
            y = y - evaluate(basis, removed[0], x)
            layers[f"pinned {index}"] = Lines(x, y, role=role, width=1.6, dash="dashed")
        layers["fitted"] = Lines(
            *function_line(basis, projection.coef[row] - removed[0]), width=2.2
        )
        title += f" {projection.roster.ids[row]}, MSE {projection.errors[row]:.3g}"
        return Chart(self.across, self._upright(view, layers), layers, title=title, height=0.7)

    def samples_of(self, row: int) -> tuple[Floats, Floats]:
        """One curve's coordinates and values, which are empty if the curves are not at hand."""
        if self._curves is not None and row != self._last[0]:
            (x,), (y,) = sampled_lines(self._curves, np.array([row]))
            self._last = row, x, y
        return self._last[1:]

    @cached_property
    def _samples(self) -> tuple[Floats, Floats]:
        assert self._curves is not None
        return sampled_lines(self._curves, self.rows)

    def _upright(self, view: str, layers: dict[str, Layer]) -> Scale:
        """Limits around the data, so that they hold still while the approximations change."""
        layer = layers.get("data") or layers["fitted"]
        assert isinstance(layer, Lines | Points)
        labels = {"curves": self._name, "centered": f"{self._name} − mean", "residuals": "Residual"}
        return Scale.covering(labels[view], layer.y, pad=0.08)


def samples_layer(x: Floats, y: Floats) -> Layer:
    """One curve's samples: dots if they can be told apart, or else a line."""
    if len(x) <= _MAX_DOTS:
        return Points(x, y, role="data", size=4.5, label="Data")
    return Lines(x, y, role="data", width=1.3, label="Data")


def drawing_grid(basis: Basis) -> Floats:
    """Points at which functions on `basis` draw smoothly, with sharp jumps."""
    return grid(bsplines_of(basis) or basis)


def function_line(basis: Basis, coef: Floats) -> tuple[Floats, Floats]:
    """The vertices of a function, or of one for each row of `coef`."""
    x = drawing_grid(basis)
    return x, evaluate(basis, coef, x)


def knot_layers(basis: Basis) -> dict[str, Layer]:
    """Faint lines at the knots, if there are any."""
    bsplines = bsplines_of(basis)
    return {"knots": knot_rules(bsplines)} if bsplines else {}


def unlabelled(chart: Chart) -> Chart:
    """A chart without the name of its x axis, to go above another that has it."""
    return replace(chart, x=replace(chart.x, label=""))


def sampled_lines(curves: Curves, rows: Ints) -> tuple[Floats, Floats]:
    """The samples of some curves from left to right, a row each, padded with NaN."""
    owners, positions, values = curves.take(rows).store.samples()
    cuts = np.searchsorted(owners, np.arange(1, len(rows)))
    lines = list(map(_thinned, np.split(curves.grid[positions], cuts), np.split(values, cuts)))
    padded = np.full((2, len(rows), max(len(x) for x, _ in lines)), np.nan)
    for index, line in enumerate(lines):
        padded[:, index, : len(line[0])] = line
    return padded[0], padded[1]


def _thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    if len(x) <= 2 * _RUNS:
        return x, y
    size = -(-len(x) // _RUNS)
    runs = np.pad(y, (0, -len(y) % size), mode="edge").reshape(-1, size)
    extremes = np.array([runs.argmin(axis=1), runs.argmax(axis=1)]) + size * np.arange(len(runs))
    kept = np.union1d(extremes, [0, len(x) - 1])
    return x[kept], y[kept]


def _along(basis: Basis, coef: Floats, x: Floats) -> Floats:
    """A function, or one per row of `coef`, at each row of `x`."""
    distinct, places = np.unique(np.nan_to_num(x, nan=basis.bounds[0]), return_inverse=True)
    values = np.broadcast_to(evaluate(basis, coef, distinct), (len(x), len(distinct)))
    return np.take_along_axis(values, places.reshape(x.shape), axis=1)


def _removed(projection: Projection, view: str, rows: Ints) -> Floats:
    """The coefficients of what a view subtracts: one row for all curves, or a row for each."""
    if view == "residuals":
        return projection.coef[rows]
    if view == "centered":
        return projection.coef.mean(axis=0, keepdims=True)
    return np.zeros((1, projection.basis.n_basis))


def _spread(count: int, most: int) -> Ints:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def _shown(count: int, total: int) -> str:
    return counted(total, "curve") if count == total else f"{count} of {total:,} curves"


def _approximation(basis: Basis) -> str:
    if (bsplines := bsplines_of(basis)) is None:
        return "Fourier series"
    return "Spline" if bsplines.degree else "Piecewise constant"
