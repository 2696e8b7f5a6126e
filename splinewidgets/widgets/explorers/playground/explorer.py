"""The playground: lessons on a basis or a spline, with no data."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.editing import (
    bspline_margins,
    on_bsplines,
    section,
    with_control_point,
)
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Scene
from splinewidgets.views.bases.spline import net_order
from splinewidgets.views.lessons.curve import LESSONS, function_at, lesson_panels
from splinewidgets.views.lessons.net import held_for_surface, lesson_surface
from splinewidgets.widgets.controls import Action
from splinewidgets.widgets.explorers.bases.controls import dragged_to, revising, rounded
from splinewidgets.widgets.explorers.bases.script import spline_script
from splinewidgets.widgets.explorers.core.explorer import Explorer
from splinewidgets.widgets.explorers.core.frame import Frame, panel, row, set_visible
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.core.settings import per_margin_option
from splinewidgets.widgets.explorers.core.tour import Step, Tour
from splinewidgets.widgets.explorers.playground.controls import PlaygroundControls
from splinewidgets.widgets.explorers.playground.state import (
    Parameters,
    edit_margin,
    revise,
    starting_spline,
)
from splinewidgets.widgets.plots import ChartPlot, Pointer, SurfacePlot


class Playground(Explorer[Parameters, Spline]):
    """Drag the knots and control points of a curve or a net, in six lessons.

    The options, and the keywords of `update`, are:

    - `lesson`: "basis", "sum", "continuity", "recursion", "insertion" or "influence".
    - `knots` or `n_knots`, `degree`, `boundary` (for a net, one per margin) and `coef`.
    - `function`, `knot`, `derivative` and `step`: what the lesson dwells on, counted from 0.
    - `show`: any of "spline", "polygon" and "terms".
    - `margin` and `at`, for a net: the margin to slice along, and a value for every margin.

    `result` is of the kind that was opened, a basis or a spline.
    """

    kind = "playground"

    def __init__(self, value: BSplineBasis | TensorBasis | Spline, **options: Any) -> None:
        self._opened = value
        spline = on_bsplines(value) if isinstance(value, Spline) else starting_spline(value.margins)
        self._like = bspline_margins(spline)
        lesson = "basis" if isinstance(value, BSplineBasis) else "sum"
        self._start_at = Parameters.of(spline, lesson)
        super().__init__(self._revise(self._start_at, **options))

    @property
    def spline(self) -> Spline:
        """The spline on screen. One that was opened on a splinet stays on a splinet."""
        opened, spline = self._opened, self.outcome
        if not (isinstance(opened, Spline) and isinstance(opened.basis, Splinet)):
            return spline
        splinet = Splinet.from_bsplines(bspline_margins(spline)[0], opened.basis.method)
        if splinet == opened.basis and self.parameters.coef == self._start_at.coef:
            return opened
        return Spline(splinet, splinet.from_bspline_coef(spline.coef))

    @property
    def result(self) -> Basis | TensorBasis | Spline:
        return self.spline if isinstance(self._opened, Spline) else self.outcome.basis

    def _revise(self, parameters: Parameters, /, **changes: Any) -> Parameters:
        return revise(parameters, self._like, changes)

    def _options(self, parameters: Parameters) -> dict[str, Any]:
        options = super()._options(parameters)
        del options["inserted"]
        held = [each.axis.to_user(at) for each, at in zip(self._like, parameters.at, strict=True)]
        each = {"degree": parameters.degree, "boundary": parameters.boundary, "at": held}
        options |= {name: per_margin_option(values) for name, values in each.items()}
        return options | {"coef": self.outcome.coef}

    def _needed(self, changed: set[str]) -> Collection[str]:
        is_reformed = changed & {"knots", "degree", "boundary"}
        return ["coef", "knot", "function"] if is_reformed else ()

    def _compute(
        self,
        parameters: Parameters,
        previous: Snapshot[Parameters, Spline] | None,
        progress: Progress,
    ) -> Spline:
        spline = parameters.spline(self._like)
        parameters.checked(spline)
        return spline

    def _build(self) -> Frame:
        controls = self.controls = PlaygroundControls(
            self._like,
            stack=Action(
                "Stack another knot there",
                lambda: self._edit(self._stacked),
                hint="Each knot in a stack takes away one continuous derivative",
            ),
            halve=Action(
                "Halve every interval",
                lambda: self._edit(self._halved),
                hint="Insert a knot in the middle of each interval",
            ),
        )
        for name, control in controls.view.items():
            self._bind(control, revising(self._revise, name))
        for name, control in controls.form.items():
            self._bind(control, revising(self._reformed, name))
        for place, slider in enumerate(controls.knot_sliders):
            self._bind(slider, partial(self._with_knots, place))
            self._bind(controls.slices[place], partial(_held_at, place))
        self._bind(controls.toggles, controls.toggled)
        is_net = len(self._like) > 1
        self.main = ChartPlot(height=235 if is_net else 400)
        self.aside = ChartPlot(height=175 if is_net else 400)
        self.surface = SurfacePlot(height=425) if is_net else None
        self.main.on_drag(self._drag_polygon)
        self.main.on_click(partial(self._click, "main"))
        self.aside.on_click(partial(self._click, "aside"))
        if self.surface:
            self.surface.on_drag(self._drag_net)
        knots = *controls.knot_sliders, row(*controls.of_lesson)
        slicing = row(controls.margin, *controls.slices)
        set_visible(slicing, is_net)
        if self.surface:
            main = panel(self.surface, slicing, width=1.15)
            side = panel(self.main, self.aside, *knots)
        else:
            main, side = panel(self.main, *knots, slicing, width=1.7), panel(self.aside)
        return Frame(
            tools=[controls.lesson],
            menus={"Model": list(controls.form.values()), "Layers": controls.looks},
            main=main,
            sides=[side],
        )

    def _render(self, dragging: bool) -> None:
        parameters, spline = self.parameters, self.outcome
        margin, held = parameters.margin, parameters.held
        self._panels = lesson_panels(parameters.lesson, section(spline, held), parameters)
        # The heights of derivatives and influences change too much with a knot to be held.
        self.main.show(self._panels.main, hold=dragging and "polygon" in self._panels.main.layers)
        self.aside.show(self._panels.aside)
        if self.surface:
            scene = lesson_surface(parameters.lesson, spline, margin, held, parameters)
            self.surface.show(scene, hold=dragging)
        self.controls.show(parameters, self._margin(parameters))

    def _scenes(self) -> Mapping[str, Scene]:
        charts = {"main": self._panels.main, "aside": self._panels.aside}
        if self.surface and self.surface.scene:
            return {"surface": replace(self.surface.scene, view=self.surface.view), **charts}
        return charts

    def _scripts(self) -> Mapping[str, str]:
        wanted = "spline" if isinstance(self._opened, Spline) else "basis"
        return {"Python": spline_script(self.spline, wanted)}

    def _facts(self) -> Mapping[str, str]:
        size, hint = (
            " × ".join(map(str, self.outcome.coef.shape)),
            LESSONS[self.parameters.lesson].hint,
        )
        return {"Functions": size, **self._panels.facts, "Try:": hint}

    def _title(self) -> str:
        return LESSONS[self.parameters.lesson].name

    def _tour(self) -> Tour:
        now, basis = self.parameters, self._margin(self.parameters)
        uses, knots = LESSONS[now.lesson].uses, basis.knot_values

        def choosing(name: str, captions: Sequence[str]) -> Tour:
            steps: list[Step] = [
                (text, None if n == getattr(now, name) else partial(self._revise, **{name: n}))
                for n, text in enumerate(captions)
            ]
            return Tour(steps)

        def repeating(edit: Callable[[Parameters], Parameters], text: str, most: int) -> Tour:
            def apply(times: int, start: Parameters) -> Parameters:
                return edit(apply(times - 1, start)) if times else start

            later = [(text.format(n), partial(apply, n)) for n in range(1, most + 1)]
            return Tour([("At first", None), *later])

        if "halve" in uses:
            return repeating(self._halved, "Halved {}×", 4)
        if "stack" in uses and len(knots):
            return repeating(self._stacked, "{} more stacked", basis.degree)
        if "knot" in uses and len(knots):
            return choosing("knot", [f"Knot {basis.axis.format(knot)}" for knot in knots])
        if "function" in uses and "step" not in uses:
            return choosing("function", [f"Function {n}" for n in range(basis.n_basis)])
        return super()._tour()

    # Edits.

    def _margin(self, parameters: Parameters) -> BSplineBasis:
        return bspline_margins(parameters.spline(self._like))[parameters.margin]

    def _reformed(self, old: Parameters, **changes: Any) -> Parameters:
        return edit_margin(old, self._like, old.margin, changes)

    def _with_knots(self, place: int, old: Parameters, numbers: Any) -> Parameters:
        return edit_margin(
            old, self._like, place, {"knots": self._like[place].axis.to_user(numbers)}
        )

    def _adding(self, old: Parameters, numbers: Any) -> Parameters:
        return self._with_knots(old.margin, old, np.append(old.knots[old.margin], numbers))

    def _stacked(self, old: Parameters) -> Parameters:
        return self._adding(old, old.knots[old.margin][old.knot : old.knot + 1])

    def _halved(self, old: Parameters) -> Parameters:
        breakpoints = self._margin(old).breakpoints
        return self._adding(old, breakpoints[:-1] + np.diff(breakpoints) / 2)

    def _click(self, panel: str, pointer: Pointer) -> None:
        now = self.parameters
        uses, knots = LESSONS[now.lesson].uses, np.array(now.knots[now.margin])
        if now.lesson == "insertion" and pointer.layer is None:
            self._edit(lambda old: self._adding(old, rounded(pointer.x, self._panels.main.x)))
        elif "knot" in uses and len(knots):
            self._edit(lambda old: replace(old, knot=int(np.abs(knots - pointer.x).argmin())))
        elif now.lesson in ("basis", "sum"):
            curve = section(self.outcome, now.held)
            found = function_at(now.lesson, panel, curve, now, (pointer.x, pointer.y))
            function = found if pointer.index is None else pointer.index
            self._edit(lambda old: replace(old, function=function))

    def _drag_polygon(self, pointer: Pointer) -> None:
        if pointer.index is not None and self.main.scene:
            self._drag(pointer, self.parameters.held, pointer.index, pointer.y, self.main.scene.y)

    def _drag_net(self, pointer: Pointer) -> None:
        scene = self.surface.scene if self.surface else None
        if scene and pointer.index is not None and pointer.z is not None:
            held = held_for_surface(self.parameters.held, self.parameters.margin)
            index = int(net_order(section(self.outcome, held)).flat[pointer.index])
            self._drag(pointer, held, index, pointer.z, scene.z)

    def _drag(
        self, pointer: Pointer, held: Mapping[int, float], index: int, height: float, scale: Scale
    ) -> None:
        def moved(old: Parameters) -> Parameters:
            spline = old.spline(self._like)
            free = [place for place in range(spline.coef.ndim) if place not in held]
            indices = np.unravel_index(index, [spline.coef.shape[place] for place in free])
            new = replace(old, function=int(indices[free.index(old.margin)]))
            before = float(section(spline, held).coef.flat[index])
            after = dragged_to(height, before, scale)
            return (
                new
                if after == before
                else new.with_spline(with_control_point(spline, held, index, after))
            )

        self._edit(moved, final=pointer.phase == "end")


def _held_at(place: int, old: Parameters, number: float) -> Parameters:
    return replace(old, at=(*old.at[:place], number, *old.at[place + 1 :]))
