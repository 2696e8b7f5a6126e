"""What the playground shows of a curve: two charts and a few facts for each lesson."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.editing import bspline_margins, coarsened, without_knots
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Bars, Chart, Labels, Layer, Lines, Points, Rules
from splinewidgets.views.bases.basis import derivative_name, functions_chart, supports_chart
from splinewidgets.views.bases.lines import (
    Sampled,
    domain_scale,
    grid,
    knot_rules,
    row_scale,
    sample,
    support_text,
)
from splinewidgets.views.bases.spline import (
    curve,
    polygon_chart,
    polygon_layers,
    series_chart,
    term_layers,
)
from splinewidgets.views.lessons.recursion import Triangle

_MAX_LABELS = 16
# As a share of the largest coefficient. Adding knots at degree 10 leaves errors of about 1e-11.
_ROUNDING = 1e-10
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Focus:
    """What a lesson dwells on. `inserted` lists the knots that the spline does not need."""

    function: int = 0
    knot: int = 0
    derivative: int = 0
    step: int = 0
    inserted: tuple[float, ...] = ()
    show: tuple[str, ...] = ("spline", "polygon", "terms")


class Panels(NamedTuple):
    """Two charts over the same domain, and the figures that go with them."""

    main: Chart
    aside: Chart
    facts: dict[str, str]


def _basis(spline: Spline, basis: BSplineBasis, focus: Focus) -> Panels:
    main = functions_chart(basis, focus.derivative, focus.function)
    support = support_text(basis, basis.supports()[focus.function])
    return Panels(main, supports_chart(basis, focus.function), {"Support": support})


def _weighted_sum(spline: Spline, basis: BSplineBasis, focus: Focus) -> Panels:
    function, terms = focus.function, "terms" in focus.show
    under = term_layers(spline, 0, function) if terms else {}
    if "polygon" in focus.show:
        point = basis.greville_values[[function]], spline.coef[[function]]
        under["ring"] = Points(*point, role=function, size=21, hollow=True)
    main = polygon_chart(spline, focus.show, under, 0 if terms else ())
    if focus.derivative:
        aside = series_chart(spline, focus.derivative, function, terms)
        aside = replace(aside, title=f"The {derivative_name(focus.derivative)}, term by term")
    else:
        aside = functions_chart(basis, 0, function)
    facts = {"Weight": f"{spline.coef[function]:.6g}"}
    return Panels(replace(main, title="Each control point weights one B-spline"), aside, facts)


def _continuity(spline: Spline, basis: BSplineBasis, focus: Focus) -> Panels:
    knots, repeats = np.unique(basis.knot_values, return_counts=True)
    classes = [f"C{str(basis.degree - count).translate(_SUPERSCRIPTS)}" for count in repeats]
    main = polygon_chart(spline, focus.show, _chosen_knot(basis, focus))
    if len(knots) <= _MAX_LABELS:
        # Labels sit above all else, in room of their own.
        up = replace(main.y, high=float(main.y.from_shares(1.08)))
        beside = knots + 0.008 * (basis.bounds[1] - basis.bounds[0])
        labels = Labels(beside, np.full(len(knots), up.from_shares(0.95)), classes, align="start")
        main = replace(main, y=up, layers={**main.layers, "classes": labels})
    facts = {}
    if len(knots):
        chosen = np.searchsorted(knots, basis.knot_values[focus.knot])
        jumping = derivative_name(basis.degree + 1 - repeats[chosen]).lower()
        facts["Multiplicity"] = str(repeats[chosen])
        facts["Continuity"] = f"{classes[chosen]}: the {jumping} may jump"
    main = replace(main, title="Continuity at each knot")
    return Panels(main, _derivatives_chart(spline, basis), facts)


def _derivatives_chart(spline: Spline, basis: BSplineBasis) -> Chart:
    """A row per derivative, each to its own scale, broken where it may jump."""
    x, orders = grid(basis), np.arange(min(1, basis.degree), basis.degree + 1)
    values = np.array([spline.at(x, order) for order in orders])
    heights = (
        Sampled.of(x, values).in_rows(np.arange(len(orders))[::-1]).values.reshape(values.shape)
    )
    after = np.searchsorted(x, basis.breakpoints[1:-1])
    repeats = np.unique(basis.knot_values, return_counts=True)[1]
    jumps = orders[:, None] + repeats > basis.degree
    sides = np.stack([heights[:, after - 1], heights[:, after], np.full(jumps.shape, np.nan)], -1)
    places = np.broadcast_to(x[after], jumps.shape)[jumps]
    broken = np.insert(heights, after, np.where(jumps, np.nan, heights[:, after]), axis=1)
    layers = {
        "knots": knot_rules(basis),
        "zeros": Rules(np.arange(len(orders)), horizontal=True, dash="solid", opacity=0.35),
        "derivatives": Lines(np.insert(x, after, x[after]), broken, width=2.5),
        "jumps": Lines(places.repeat(3), sides[jumps].ravel(), role="warning", label="Jump"),
    }
    up = row_scale("Derivative", [str(order) for order in orders[::-1]])
    return Chart(
        domain_scale(basis), up, layers, title="Derivatives, each to its own scale", grid=False
    )


def _recursion(spline: Spline, basis: BSplineBasis, focus: Focus) -> Panels:
    triangle = Triangle(basis, focus.function)
    knots = ", ".join(map(basis.axis.format, basis.wrap(triangle.knots)))
    facts = {"Its knots": knots}
    if basis.ends.straight and basis.degree > 1 and not 1 < focus.function < basis.n_basis - 2:
        facts["Natural ends"] = "mix this B-spline with its neighbours"
    return Panels(triangle.step_chart(focus.step), triangle.overview_chart(focus.step), facts)


def _insertion(spline: Spline, basis: BSplineBasis, focus: Focus) -> Panels:
    before = without_knots(spline, 0, focus.inserted)
    gaps = [f"{_polygon_gap(spline):.3g}"]
    under: dict[str, Layer] = {}
    aside = functions_chart(basis)
    if focus.inserted:
        gaps.insert(0, f"{_polygon_gap(before):.3g}")
        look = {"role": "muted", "label": "Before"}
        under = polygon_layers(before, "before", dash="dashed", hollow=True, **look)
        if len(focus.inserted) <= _MAX_LABELS:
            under["inserted"] = Rules(focus.inserted, role="highlight", width=1.5, label="Inserted")
        old = sample(before.basis.margins[0]).lines(dash="dashed", width=1.25, **look)
        aside = replace(aside, layers={"before": old, **aside.layers})
    main = polygon_chart(spline, focus.show, under, before.coef)
    main = replace(main, title="Insertion keeps the curve")
    return Panels(main, aside, {"Furthest control point from the curve": " → ".join(gaps)})


def _polygon_gap(spline: Spline) -> float:
    sites = bspline_margins(spline)[0].greville_values
    return float(np.abs(spline.coef - spline.at(sites)).max())


def _influence(spline: Spline, basis: BSplineBasis, focus: Focus) -> Panels:
    if len(basis.knot_values) <= basis.min_knots:
        main = replace(polygon_chart(spline, focus.show), title="No knot can be removed")
        return Panels(main, functions_chart(basis), {})
    coarse, restored = coarsened(spline, 0, focus.knot)
    moves = np.column_stack([spline.coef, restored.coef, np.full(basis.n_basis, np.nan)]).ravel()
    under = {
        **_chosen_knot(basis, focus),
        **polygon_layers(coarse, "coarsened", role="reference", marker="square", label="Coarsened"),
        **polygon_layers(
            restored, "restored", role="extra", marker="diamond", dash="dashed", label="Restored"
        ),
        "moves": Lines(
            basis.greville_values.repeat(3), moves, role="warning", width=4, label="Moves"
        ),
    }
    if "spline" in focus.show:
        under["coarsened spline"] = curve(coarse, role="reference", dash="dotted", width=2)
    main = polygon_chart(spline, focus.show, under, np.r_[coarse.coef, restored.coef])
    influences = _influences(spline, basis)
    if "polygon" in focus.show:
        original = replace(main.layers["polygon"], label="Original")
        main = replace(main, layers={**main.layers, "polygon": original})
    aside = _influences_chart(basis, influences, focus.knot)
    return Panels(
        main, aside, {"Influence (sum of squared moves)": f"{influences[focus.knot]:.4g}"}
    )


def _influences(spline: Spline, basis: BSplineBasis) -> Floats:
    """Exactly zero for a knot that is not needed, or rounding error could set the chart's scale."""
    jumps = basis.jumps() @ spline.coef
    return np.where(np.abs(jumps) > _ROUNDING * np.abs(spline.coef).max(), jumps**2, 0.0)


def _influences_chart(basis: BSplineBasis, influences: Floats, chosen: int) -> Chart:
    knots = basis.knot_values
    roles = np.where(knots == knots[chosen], "highlight", "muted").tolist()
    width = (basis.bounds[1] - basis.bounds[0]) * min(0.02, 0.5 / len(knots))
    top = 1.25 * float(influences.max()) or 1.0
    layers: dict[str, Layer] = {"influences": Bars(knots, influences, role=roles, width=width)}
    if len(knots) <= _MAX_LABELS // 2:
        texts = [f"{value:.3g}" for value in influences]
        layers["figures"] = Labels(knots, influences + 0.06 * top, texts)
    up = Scale("Influence", 0, top)
    return Chart(domain_scale(basis), up, layers, title="Influence of each knot", height=0.65)


def _chosen_knot(basis: BSplineBasis, focus: Focus) -> dict[str, Layer]:
    at = basis.knot_values[focus.knot : focus.knot + 1]
    return {"knot": Rules(at, role="highlight", width=2)}


class Lesson(NamedTuple):
    """A lesson's name on screen, how it draws a curve, its controls, and what to try."""

    name: str
    draw: Callable[[Spline, BSplineBasis, Focus], Panels]
    uses: tuple[str, ...]
    hint: str


LESSONS = {
    "basis": Lesson("Basis functions", _basis, ("function", "derivative"), "click a function"),
    "sum": Lesson(
        "Weighted sum",
        _weighted_sum,
        ("function", "derivative", "show", "terms"),
        "drag a control point",
    ),
    "continuity": Lesson(
        "Continuity", _continuity, ("knot", "stack", "show"), "drag one knot on to another"
    ),
    "recursion": Lesson(
        "Cox–de Boor recursion", _recursion, ("function", "step"), "play the steps"
    ),
    "insertion": Lesson(
        "Knot insertion", _insertion, ("halve", "show"), "click the chart to insert a knot"
    ),
    "influence": Lesson("Knot influence", _influence, ("knot", "show"), "click near another knot"),
}


def lesson_panels(lesson: str, spline: Spline, focus: Focus) -> Panels:
    """One lesson on a spline with one margin."""
    return LESSONS[lesson].draw(spline, bspline_margins(spline)[0], focus)


def function_at(
    lesson: str, panel: str, spline: Spline, focus: Focus, at: tuple[float, float]
) -> int:
    """The function nearest a point of the "main" or "aside" chart of the first two lessons."""
    (basis,) = bspline_margins(spline)
    if (lesson, panel) == ("basis", "aside"):
        return int(np.clip(round(at[1]), 0, basis.n_basis - 1))
    derivative = 0 if (lesson, panel) == ("sum", "main") else focus.derivative
    sampled = sample(basis, derivative)
    if lesson == "sum" and (panel == "main" or derivative):
        sampled = sampled.times(spline.coef)
    return int(sampled.distances(*at).argmin())
