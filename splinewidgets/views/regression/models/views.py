"""A fit's pictures as ratios and by group, with its tests and where its shape binds."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from splinewidgets.engine.regression.partial import NO_LIMITS, Limits, by_level, section
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.palette import SERIES
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Band, Chart, Layer, Lines, Rules
from splinewidgets.views.bases.control import polygon_vertices
from splinewidgets.views.cloud import MAX_POINTS
from splinewidgets.views.regression.bands import band_label, leaving
from splinewidgets.views.regression.fit import PARTS, POLYGON_ROOM, FitViews, Pins
from splinewidgets.views.regression.models.contrasts import (
    contrast_layers,
    heights,
    no_effect,
    ratio_curve,
)
from splinewidgets.views.regression.models.marks import (
    FLOOR,
    binding_layer,
    level_text,
    tests_text,
    where_rows_lie,
)
from splinewidgets.views.regression.models.reading import read_versus
from splinewidgets.views.regression.reach import every_knot, scale_of
from splinewidgets.views.regression.rows import Marks, all_marks, influence_layers, left_out_layers
from splinewidgets.views.regression.values import has_heights

#: The layers that each group has to itself, in its own colour.
_OF_A_GROUP = ("band", "smooth", "polygon", "spline", "derivative", "centiles")


class ModelViews(FitViews):
    """Adds the scale "ratio", the part "tests", and a curve for each level of `by`."""

    def __init__(self, first: Fit, *, still: bool = False) -> None:
        super().__init__(first, still=still)
        self._ratio_heights: Scale | None = None
        self._influence: dict[str, Layer] | None = None
        self._rug: tuple[Scale, Layer] | None = None

    def curve(
        self,
        fit: Fit,
        *,
        show: Collection[str] = PARTS,
        scale: str = "response",
        pinned: Pins = (),
        margin: int = 0,
        at: Sequence[float] | None = None,
        dragging: bool = False,
        versus: float | None = None,
    ) -> Chart:
        """As in `FitViews`. A ratio is against x = `versus`, where "reference" can be dragged."""
        groups = by_level(fit, with_smooth="smooth" in show)
        pins = [(name, by_level(pin), role) for name, pin, role in pinned]
        own = [[(name, each[i], role) for name, each, role in pins] for i in range(len(groups))]
        pairs = list(zip(groups, own, strict=True))
        if scale == "ratio":
            reference = read_versus(fit, None) if versus is None else versus
            charts = self._ratios(fit, pairs, show, reference, dragging)
        elif len(groups) > 1:
            charts = self._levels(fit, pairs, show, scale, dragging)
        else:
            options: dict[str, Any] = {"margin": margin, "at": at, "dragging": dragging}
            charts = [super().curve(fit, show=show, scale=scale, pinned=own[0], **options)]
        charts = [_with_binding(fit, place, chart) for place, chart in enumerate(charts)]
        chart = _overlaid(fit, charts)
        if "data" in show and self.marks(fit, scale):
            data = self._data(fit, scale, dragging)
            extra = left_out_layers(data)
            if "influence" in show and (
                self._influence is None or not dragging or fit.n_rows <= MAX_POINTS
            ):
                self._influence = influence_layers(fit, data, chart.x, chart.y)
            extra |= (self._influence or {}) if "influence" in show else {}
            chart = replace(chart, layers={**chart.layers, **extra})
        texts = chart.title, tests_text(fit) if "tests" in show else ""
        return replace(chart, title=". ".join(filter(None, texts)))

    def marks(self, fit: Fit, scale: str) -> Callable[[], Marks] | None:
        """What finds the rows in the last picture, if it draws each by itself."""
        if scale == "ratio" or not has_heights(fit):
            return None
        data = self._data(fit, scale, dragging=True)
        return cache(partial(all_marks, fit, data)) if data.are_rows else None

    def derivative(self, fit: Fit, **options: Any) -> Chart:
        """As in `FitViews`, for each group."""
        charts = [FitViews.derivative(self, group, **options) for group in by_level(fit)]
        up = _covering([chart.y for chart in charts])
        return _overlaid(fit, [replace(chart, y=up) for chart in charts], is_named=False)

    def _levels(
        self,
        fit: Fit,
        pairs: list[tuple[Fit, list[Any]]],
        show: Collection[str],
        scale: str,
        dragging: bool,
    ) -> list[Chart]:
        charts = [FitViews.curve(self, one, show=show, scale=scale, pinned=p) for one, p in pairs]
        up, data = _covering([chart.y for chart in charts]), {}
        if "data" in show and has_heights(fit):
            up = self._data_heights(fit, scale, dragging, POLYGON_ROOM)
            data["data"] = self._data(fit, scale, dragging).flat(0, {}, charts[0].x, up)
        return [replace(chart, y=up, layers={**data, **chart.layers}) for chart in charts]

    def _ratios(
        self,
        fit: Fit,
        pairs: list[tuple[Fit, list[Any]]],
        show: Collection[str],
        versus: float,
        dragging: bool,
    ) -> list[Chart]:
        margin, rows = fit.margins[0], fit.rows if fit.has_rows else None
        at_once = "simultaneous" in show
        limits = Limits("still" if self._still else "own", at_once)
        contrasts = [ratio_curve(group, versus, limits) for group, _ in pairs]
        has_rug = "data" in show and rows is not None
        if self._ratio_heights is None or not dragging:
            label = str(fit.family.ratio_name).capitalize()
            self._ratio_heights = heights(label, contrasts, as_ratio=True, floor=FLOOR * has_rug)
        up = self._ratio_heights
        shared: dict[str, Layer] = {}
        if rows is not None and has_rug:
            if self._rug is None or self._rug[0] != up:
                self._rug = up, where_rows_lie(rows.x[:, 0], rows.distinct[0], up)
            shared["data"] = self._rug[1]
        shared |= {"knots": every_knot(margin)} if "knots" in show else {}
        shared["no effect"] = no_effect(as_ratio=True)
        reference = f"Reference: {margin.axis.format(versus)}"
        rule = Rules([versus], role="ink", width=1.5, draggable=True, label=reference)
        across, charts = scale_of(fit, 0), []
        for (group, pins), contrast in zip(pairs, contrasts, strict=True):
            band, line = contrast_layers(contrast, as_ratio=True)
            band = replace(band, label=band_label(at_once, self._still and fit.chosen))
            layers = shared | ({"band": band} if "band" in show else {})
            if "smooth" in show:
                smooth = _ratio_line(group.smooth, versus)
                layers["smooth"] = replace(smooth, role="ink", width=1.5, label="Smooth")
            for number, (name, pin, role) in enumerate(pins):
                look: dict[str, Any] = {"role": role, "dash": "dashed", "width": 2.0}
                layers[f"pinned {number}"] = replace(_ratio_line(pin, versus), label=name, **look)
            if "polygon" in show:
                layers["polygon"] = _ratio_polygon(group, versus)
            if "spline" in show:
                layers["spline"] = line
                if "band" in show and self._still and fit.chosen:
                    layers["leaving"] = leaving(contrast.x, np.asarray(line.y), band, up)
            charts.append(Chart(across, up, layers | {"reference": rule}, grid=False))
        return charts


def _ratio_line(fit: Fit, versus: float) -> Lines:
    return contrast_layers(ratio_curve(fit, versus, NO_LIMITS), as_ratio=True)[1]


def _ratio_polygon(fit: Fit, versus: float) -> Lines:
    """On a logarithmic axis it is the true polygon, moved up or down."""
    sites, coef = polygon_vertices(fit.margins[0], section(fit, {}))
    corners = np.exp((coef - section(fit, {0: versus})).clip(-60, 60))
    return Lines(sites, corners, width=1.4, markers=True, role="control", label="Control polygon")


def _with_binding(fit: Fit, place: int, chart: Chart) -> Chart:
    polygon = chart.layers.get("polygon")
    if not isinstance(polygon, Lines):
        return chart
    layers = dict(chart.layers)
    above = {name: layers.pop(name) for name in list(layers)[list(layers).index("polygon") :]}
    return replace(chart, layers=layers | binding_layer(fit, polygon, place) | above)


def _covering(scales: list[Scale]) -> Scale:
    return replace(scales[0], low=min(s.low for s in scales), high=max(s.high for s in scales))


def _overlaid(fit: Fit, charts: list[Chart], is_named: bool = True) -> Chart:
    """The groups' charts as one, with each kind of layer above all those of the kind before."""
    if len(charts) == 1:
        return charts[0]
    formula, layers = fit.description.formula, dict[str, Layer]()
    for name in dict.fromkeys(name for chart in charts for name in chart.layers):
        found: Mapping[int, Layer] = {
            place: chart.layers[name] for place, chart in enumerate(charts) if name in chart.layers
        }
        for place, layer in found.items():
            if name in _OF_A_GROUP:
                label = level_text(formula, place) * (is_named and name == "spline")
                if not (isinstance(layer, Band) and len(charts) > len(SERIES)):
                    layers[f"{name} {place}"] = _in_colour(layer, name, place, label)
            elif name == "centile names":  # The groups' own would lie on each other.
                continue
            elif name.startswith(("pinned", "leaving", "gaps", "binding")):
                layers[f"{name} of {place}"] = layer
            else:
                layers[name] = layer
    return replace(charts[0], layers=layers)


def _in_colour(layer: Layer, name: str, place: int, label: str) -> Layer:
    looks: dict[str, dict[str, Any]] = {
        "band": {"opacity": 0.16},
        "smooth": {"dash": "dotted"},
        "polygon": {"opacity": 0.6, "width": 1.0},
    }
    return replace(layer, role=place, label=label, **looks.get(name, {}))
