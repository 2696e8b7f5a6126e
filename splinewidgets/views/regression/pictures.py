"""The pictures of fits, paths and knot stability that `sw.plot` draws, with their options."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.inputs.points import margin_index
from splinewidgets.engine.knots.reduction.path import ReductionPath
from splinewidgets.engine.knots.stability import KnotStability
from splinewidgets.engine.regression.partial import Limits, holding
from splinewidgets.engine.regression.result import Fit, Smooth
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Band, Bars, Chart, Layer, Rules, Scene
from splinewidgets.views.bases.lines import domain_scale
from splinewidgets.views.regression.bands import with_implied_band
from splinewidgets.views.regression.checks import check_charts
from splinewidgets.views.regression.density import binned_chances
from splinewidgets.views.regression.fit import PARTS
from splinewidgets.views.regression.models import reading
from splinewidgets.views.regression.models.contrasts import difference_chart, term_charts
from splinewidgets.views.regression.models.marks import where_rows_lie
from splinewidgets.views.regression.models.survival import survival_chart
from splinewidgets.views.regression.models.views import ModelViews
from splinewidgets.views.regression.reach import scale_of
from splinewidgets.views.regression.reduction import ErrorCurve

_ON_REQUEST = (
    "simultaneous",
    "smooth",
    "residuals",
    "derivative",
    "tests",
    "difference",
    "terms",
    "survival",
    "influence",
    "checks",
)
_STABILITY_BINS = 80


def fit_scenes(
    fit: Fit,
    *,
    show: Collection[str] | None = None,
    scale: str | None = None,
    margins: Sequence[int | str] | None = None,
    at: Mapping[int | str, Any] | None = None,
    versus: Any = None,
    held: Mapping[str, Any] | None = None,
    contrast: Sequence[Any] | None = None,
    view: str | None = None,
) -> dict[str, Scene]:
    """The curve, or a surface over two `margins` with its slice. `views.scenes` has the options."""
    scale = reading.read_scale(fit, "ratio" if scale is None and versus is not None else scale)
    listed = usual_parts(fit, scale) if show is None else _listed(show)
    if view is None:  # A control net shows only in space.
        view = "space" if "polygon" in listed else usual_view(fit)
    one_of(view, "view", ("space", "flat"))
    # From above, the knots' lines would cross the contours' labels.
    if show is None and view == "flat" and len(fit.margins) > 1:
        listed = [part for part in listed if part != "knots"]
    show = with_implied_band([one_of(part, "show", PARTS + _ON_REQUEST) for part in listed])
    reference = reading.read_versus(fit, versus) if scale == "ratio" else None
    fit, pair = (
        holding(fit, reading.read_held(fit, held)),
        reading.read_contrast(fit, contrast),
    )
    places, where = _places(fit, margins), _held(fit, at)
    views, first = ModelViews(fit), places[0]
    scenes: dict[str, Scene] = {}
    if len(places) == 2:
        both = first, places[1]
        draw = views.from_above if view == "flat" else views.surface
        scenes["surface"] = draw(fit, margins=both, at=where, show=show, scale=scale)
    if len(places) == 1 or "slice" in show:
        name = "fit" if len(fit.margins) == 1 else "slice"
        scenes[name] = views.curve(
            fit, show=show, scale=scale, margin=first, at=where, versus=reference
        )
        if {"terms", "data"} <= set(show) and scale != "ratio":
            scenes[name] = _with_rug(scenes[name], fit, first)
    if "difference" in show:
        scenes["difference"] = difference_chart(
            fit, pair, scale, Limits("own", "simultaneous" in show)
        )
    if "residuals" in show:
        scenes["residuals"] = views.residuals(fit, margin=first)
    if "derivative" in show:
        scenes["derivative"] = views.derivative(fit, margin=first, at=where)
    if "survival" in show:
        scenes["survival"] = survival_chart(fit)
    if "terms" in show:
        charts = term_charts(fit, scale, Limits(), with_rows="data" in show)
        scenes |= {f"term {name}": chart for name, chart in charts.items()}
    if "checks" in show:
        scenes |= check_charts(fit, first)
    return scenes


def _with_rug(chart: Any, fit: Fit, margin: int) -> Scene:
    """Like the other terms' charts."""
    if not fit.has_rows:
        return chart
    rug = where_rows_lie(fit.rows.x[:, margin], fit.rows.distinct[margin], chart.y)
    return replace(chart, layers={"data rug": replace(rug, label=""), **chart.layers})


def usual_parts(fit: Fit, scale: str) -> list[str]:
    """What a figure shows unasked. It is for a paper, so it has no control polygon."""
    is_grouped = len(fit.margins) == 1 and fit.by is not None
    parts = [part for part in PARTS if part != "polygon"]
    extras = {"tests": scale == "ratio", "difference": is_grouped, "terms": fit.smooths}
    return parts + [part for part, applies in extras.items() if applies]


def usual_view(fit: Fit) -> str:
    """Scattered points leave a ragged edge, which reads better from above."""
    if not fit.has_rows or len(fit.margins) < 2:
        return "space"
    return "space" if math.prod(map(len, fit.rows.distinct)) <= 2 * fit.n_rows else "flat"


def smooth_scenes(
    smooth: Smooth, *, show: Collection[str] | None = None, **options: Any
) -> dict[str, Scene]:
    """As `fit_scenes`, without the fine basis. "density" adds where a curve's knots belong."""
    usual = usual_parts(smooth, reading.read_scale(smooth, options.get("scale")))
    usual = [part for part in usual if part != "knots"]
    parts = usual if show is None else _listed(show)
    scenes = fit_scenes(smooth, show=[part for part in parts if part != "density"], **options)
    if "density" in parts and smooth.knot_density is not None:
        edges = np.linspace(*smooth.margins[0].bounds, 81)
        places, chances = (edges[1:] + edges[:-1]) / 2, binned_chances(smooth, edges)
        up = Scale("Knot density", 0, 1.05 * chances.max() or 1.0)
        area = Band(places, 0 * chances, chances, role="extra", opacity=0.7)
        across = scale_of(smooth, 0)
        scenes["density"] = Chart(across, up, {"density": area}, grid=False, height=0.35)
    return scenes


def path_scenes(
    path: ReductionPath, *, n_knots: int | None = None, metric: str | None = None, **options: Any
) -> dict[str, Scene]:
    """The error curve of a `metric`, and the fit with `n_knots`, by default the suggested one."""
    suggested = path.choose()
    fit = path[suggested if n_knots is None else n_knots]
    errors = ErrorCurve(path).chart(metric, current=path.pruning.count(fit), suggested=suggested)
    return fit_scenes(fit, **options) | {"path": replace(errors, title="Reduction")}


def stability_scenes(stability: KnotStability) -> dict[str, Scene]:
    """A histogram per margin of where the knots fell, beside the model's own."""
    scenes: dict[str, Scene] = {}
    for place, (margin, knots) in enumerate(
        zip(stability.margins, stability.knot_values, strict=True)
    ):
        counts, edges = np.histogram(
            knots - margin.bounds[0], _STABILITY_BINS, (0, np.ptp(margin.bounds))
        )
        centres, shares = margin.bounds[0] + (edges[1:] + edges[:-1]) / 2, counts / len(knots)
        label = f"{len(knots):,} resamples of {stability.unit}"
        layers: dict[str, Layer] = {
            "resampled": Bars(centres, shares, width=edges[1], role="extra", label=label),
            "knots": Rules(margin.knot_values, role="ink", label="Knots of the model"),
        }
        up = Scale("Knots per resample", 0, 1.05 * shares.max() or 1.0)
        scenes[f"stability {place}"] = Chart(domain_scale(margin), up, layers, height=0.8)
    return scenes


def _listed(values: Any) -> list[Any]:
    return [values] if isinstance(values, str | int) else list(values)


def _places(fit: Fit, margins: Sequence[int | str] | None) -> list[int]:
    if margins is None:
        return [0, 1][: len(fit.margins)]
    places = [margin_index(margin, fit.spline.axes) for margin in _listed(margins)]
    if len(places) not in (1, 2) or len(set(places)) < len(places):
        raise ValueError(
            "margins names one margin for a curve, or two different ones for a surface"
        )
    return places


def _held(fit: Fit, at: Mapping[int | str, Any] | None) -> list[float]:
    if not isinstance(at, Mapping | None):
        raise TypeError("at takes a dict from margin to value, such as {1: 0.5}")
    numbers = [
        each.axis.rounded(float(np.mean(each.bounds)), float(np.ptp(each.bounds)) / 20)
        for each in fit.margins
    ]
    for name, value in (at or {}).items():
        place = margin_index(name, fit.spline.axes)
        margin = fit.margins[place]
        number = np.ravel(margin.axis.to_numbers(value))
        if number.size != 1 or not margin.bounds[0] <= number[0] <= margin.bounds[1]:
            raise ValueError(f"at needs one value of {margin.axis.name} in {margin.domain_text}")
        numbers[place] = float(number[0])
    return numbers
