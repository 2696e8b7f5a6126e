"""Pictures of a sample of curves and of their approximations."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.special import ndtri

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.functional.curves import Curves, as_curves
from splinewidgets.engine.functional.projection import Projection, evaluate
from splinewidgets.engine.functional.quadrature import bsplines_of, is_large, values_at
from splinewidgets.engine.functional.rivals import rival_errors
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.subjects import spread_rows
from splinewidgets.engine.summary import counted
from splinewidgets.scenes.palette import Role
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Band, Chart, Layer, Lines, Points, Spans
from splinewidgets.scenes.thinning import RisingLines
from splinewidgets.views.bases.lines import grid, knot_rules
from splinewidgets.views.functional.colours import described
from splinewidgets.views.functional.errors import rivals_chart
from splinewidgets.views.functional.samples import (
    needs_markers,
    sampled_lines,
    samples_layer,
    unsampled,
)

VIEWS = {
    "curves": "Curves",
    "centered": "Less their mean",
    "residuals": "Residuals",
    "slope": "First derivative",
    "curvature": "Second derivative",
}
_DERIVATIVES = {"slope": 1, "curvature": 2}

#: More curves than this, each beside its approximation, are a blur.
_MAX_APPROXIMATED = 12
_MAX_PLAIN = 150
#: More lines at knots than this would hide the curves.
_MAX_KNOT_RULES = 20


class Overlay(NamedTuple):
    """Another projection of the same curves, to draw dashed."""

    name: str
    projection: Projection
    role: Role


def curves_scenes(curves: Curves) -> dict[str, Chart]:
    """The curves, or an even sample of many, and their mean."""
    rows = spread_rows(len(as_curves(curves)), _MAX_PLAIN)
    x, y = sampled_lines(curves, rows)
    opacity = float(np.interp(len(rows), [5, 100], [0.9, 0.35]))
    lines = RisingLines(x, y, role="fit", width=1, opacity=opacity, markers=needs_markers(y))
    layers: dict[str, Layer] = {"curves": lines}
    if len(curves) > 1:
        mean = curves.mean()[np.argsort(curves.t_values)]
        layers["mean"] = RisingLines(curves.grid, mean, role="control", width=2.2, label="Mean")
    scale, up = along_t(curves.axis, curves.bounds, curves.t_values), Scale.covering(curves.name, y)
    return {"curves": Chart(scale, up, layers, title=_shown(len(rows), len(curves)))}


def projection_scenes(
    projection: Projection, view: str = "curves", curve: int | None = None
) -> dict[str, Chart]:
    """The approximations, one of them, and how other bases of the same size do."""
    pictures, view = CurvePictures(projection), one_of(view, "view", VIEWS)
    row = None if curve is None else whole_number(curve, "curve", most=len(projection.coef) - 1)
    scenes = {
        "curves": pictures.overview(projection, view),
        "curve": pictures.detail(projection, row, view),
    }
    if projection.curves is not None and bsplines_of(projection.basis):
        scenes["rivals"] = rivals_chart(projection, rival_errors(projection))
    return scenes


def is_descending(t_values: Floats) -> bool:
    """Whether the user's grid runs downwards, as that of an infrared spectrum does."""
    return bool((np.diff(t_values) < 0).all())


def along_t(axis: Axis, bounds: tuple[float, float], t_values: Floats) -> Scale:
    """The scale of a domain, which runs the way that the user's grid does."""
    scale = Scale.along(axis, bounds)
    return scale.flipped() if is_descending(t_values) else scale


def across(projection: Projection) -> Scale:
    """The scale of a projection's domain."""
    return along_t(projection.axis, projection.basis.bounds, projection.t_values)


class CurvePictures:
    """Draws projections of one sample of curves. It reads the drawn curves from the data once."""

    def __init__(self, first: Projection, rows: Ints | None = None) -> None:
        self.curves = self._curves = first.curves
        self._name = first.name
        #: The curves in the overview.
        self.rows = spread_rows(len(first.coef), _MAX_APPROXIMATED) if rows is None else rows
        self._last: tuple[int, Floats, Floats] = -1, np.empty(0), np.empty(0)

    def overview(self, projection: Projection, view: str = "curves") -> Chart:
        """Some curves with their approximations, each less what `view` removes."""
        basis, removed = projection.basis, _removed(projection, view, self.rows)
        layers, derivative = knot_layers(basis), _DERIVATIVES.get(view, 0)
        if self._curves is not None and not derivative:
            x, y = self._samples
            layers["data"] = RisingLines(
                x,
                y - _along(basis, removed, x),
                role="data",
                width=1,
                opacity=0.8,
                label="" if view == "residuals" else "Data",
                markers=needs_markers(y),
                pickable=True,
            )
        if view != "residuals":
            x, y = function_line(basis, projection.coef[self.rows] - removed, derivative)
            label = "" if derivative else _approximation(basis)
            fitted = RisingLines(x, y, width=1.3, label=label, opacity=0.9, pickable=True)
            layers |= _dashed_in_gaps(fitted, self._gaps)
        title = _shown(len(self.rows), len(projection.coef))
        return Chart(across(projection), self._upright(view, layers), layers, title=title)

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
        derivative = _DERIVATIVES.get(view, 0)
        x, y = function_line(basis, projection.coef[row] - removed[0], derivative)
        gaps = self.gaps_of(row)
        layers = (
            gap_layers(gaps) | knot_layers(basis) | band_layers(projection, row, x, y, derivative)
        )
        if self._curves is not None and not derivative:
            t, values = self.samples_of(row)
            layers["data"] = samples_layer(t, values - _along(basis, removed, t[None])[0])
        for index, (_, other, role) in enumerate(pinned):
            t, values = function_line(other.basis, other.coef[row], derivative)
            inside = (t >= basis.bounds[0]) & (t <= basis.bounds[1])
            t, values = t[inside], values[inside] - evaluate(basis, removed[0], t[inside])
            layers[f"pinned {index}"] = RisingLines(t, values, role=role, width=1.6, dash="dashed")
        layers |= _dashed_in_gaps(RisingLines(x, y, width=2.2), [gaps])
        title += f" {projection.roster.ids[row]}, MSE {projection.errors[row]:.3g}"
        title += described(projection.roster, row)
        up = self._upright(view, layers)
        return Chart(across(projection), up, layers, title=title, height=0.7)

    def samples_of(self, row: int) -> tuple[Floats, Floats]:
        """One curve's coordinates and values, which are empty if the curves are not at hand."""
        if self._curves is not None and row != self._last[0]:
            (x,), (y,) = sampled_lines(self._curves, np.array([row]))
            self._last = row, x, y
        return self._last[1:]

    def gaps_of(self, row: int) -> Floats:
        """The starts and stops of the stretches in which one curve is only predicted."""
        return np.empty((2, 0)) if self._curves is None else unsampled(self._curves, row)

    @cached_property
    def _gaps(self) -> list[Floats]:
        return [self.gaps_of(row) for row in self.rows]

    @cached_property
    def _samples(self) -> tuple[Floats, Floats]:
        assert self._curves is not None
        return sampled_lines(self._curves, self.rows)

    def _upright(self, view: str, layers: dict[str, Layer]) -> Scale:
        """Limits around the data, so that they hold still while the approximations change."""
        layer, band = layers.get("data") or layers["fitted"], layers.get("band")
        assert isinstance(layer, Lines | Points)
        predicted = [each.y for each in [layers.get("predicted")] if isinstance(each, Lines)]
        values = [
            layer.y,
            *predicted * ("data" not in layers),
            *([band.low, band.high] if isinstance(band, Band) else []),
        ]
        labels = {
            "curves": self._name,
            "centered": f"{self._name} − mean",
            "residuals": "Residual",
            "slope": f"{self._name}′",
            "curvature": f"{self._name}″",
        }
        return Scale.covering(labels[view], *values, pad=0.08)


def gap_layers(gaps: Floats) -> dict[str, Layer]:
    """Shading where a curve has no samples."""
    return {"gaps": Spans(*gaps, label="No samples")} if gaps.size else {}


def _dashed_in_gaps(fitted: Lines, gaps: Sequence[Floats]) -> dict[str, Layer]:
    """The approximations, each solid where its curve has samples and dashed where it has none."""
    if not any(each.size for each in gaps):
        return {"fitted": fitted}
    x, y = np.asarray(fitted.x), np.asarray(fitted.y)
    inside = np.array([np.sort(each, None).searchsorted(x) % 2 == 1 for each in gaps])
    inside = inside.reshape(y.shape)
    # The dashes go on to the next vertex on each side, so that the two lines meet.
    near = maximum_filter1d(inside, 3)
    dashed = replace(fitted, y=np.where(near, y, np.nan), dash="dashed", role="highlight")
    return {
        "fitted": replace(fitted, y=np.where(inside, np.nan, y)),
        "predicted": replace(dashed, label="Predicted"),
    }


def band_layers(
    projection: Projection, row: int, x: Floats, path: Floats, derivative: int = 0
) -> dict[str, Layer]:
    """The 95 % band round the path of a curve that borrows."""
    if projection.curves is None or not projection.borrowed[row]:
        return {}
    design = projection.basis.design(x, derivative)
    variances = design.multiply(design @ projection.covariance([row])[0]).sum(axis=1)
    reach = ndtri(0.975) * np.sqrt(variances.clip(0))
    return {"band": Band(x, path - reach, path + reach, label="95% band")}


def drawing_grid(basis: Basis) -> Floats:
    """Points at which functions on `basis` draw smoothly, with sharp jumps."""
    if is_large(basis):  # A zoom may show any one piece.
        return grid(bsplines_of(basis) or basis, 3 * basis.n_basis)
    return grid(bsplines_of(basis) or basis)


def function_line(basis: Basis, coef: Floats, derivative: int = 0) -> tuple[Floats, Floats]:
    """The vertices of a function or its derivative, or of one for each row of `coef`."""
    x = drawing_grid(basis)
    return x, values_at(basis, coef, x, derivative)


def knot_layers(basis: Basis) -> dict[str, Layer]:
    """Faint lines at the knots, if there are any. They fade as they grow many."""
    if (bsplines := bsplines_of(basis)) is None:
        return {}
    rules, fading = knot_rules(bsplines), _MAX_KNOT_RULES / max(len(bsplines.knot_values), 1)
    faded = replace(rules, opacity=rules.opacity * min(max(fading, 0.45), 1))
    return {"knots": faded if rules.length == 1 else rules}


def unlabelled(chart: Chart) -> Chart:
    """A chart without the name of its x axis, to go above another that has it."""
    return replace(chart, x=replace(chart.x, label=""))


def _along(basis: Basis, coef: Floats, x: Floats) -> Floats:
    """A function, or one per row of `coef`, at each row of `x`."""
    if not coef.any():
        return np.zeros(x.shape)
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


def _shown(count: int, total: int) -> str:
    return counted(total, "curve") if count == total else f"{count} of {total:,} curves"


def _approximation(basis: Basis) -> str:
    if (bsplines := bsplines_of(basis)) is None:
        return "Fourier series"
    return "Spline" if bsplines.degree else "Piecewise constant"
