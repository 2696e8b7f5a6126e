"""The playground's controls, of which each lesson shows its own few."""

from collections.abc import Sequence
from dataclasses import replace

from ipywidgets import Widget

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.views.bases.basis import derivative_name
from splinewidgets.views.lessons.curve import LESSONS
from splinewidgets.views.lessons.recursion import recursion_steps
from splinewidgets.widgets.controls import (
    Action,
    Choice,
    Control,
    KnotSlider,
    OrderSelector,
    StepScrubber,
    Toggles,
    Toolbar,
    ValueSlider,
)
from splinewidgets.widgets.explorers.bases.controls import ends_choice, knot_count_field
from splinewidgets.widgets.explorers.core.frame import set_visible
from splinewidgets.widgets.explorers.playground.state import SHOWN, Parameters

_MENU_HINTS = {
    "function": "The B-spline that the lesson is about",
    "knot": "The knot that the lesson is about",
    "derivative": "Draw a derivative of each function",
}
_LAYER_HINTS = {
    "spline": "The curve itself",
    "polygon": "The control points, whose heights are the weights",
    "terms": "Each B-spline times its weight",
}


class PlaygroundControls:
    """`view` sets the parameters of the same names; `form` and the sliders set one margin's."""

    def __init__(self, margins: Sequence[BSplineBasis], stack: Action, halve: Action) -> None:
        self.lesson = Choice(
            "Lesson",
            {key: lesson.name for key, lesson in LESSONS.items()},
            hint="What to learn about this spline",
        )
        self.margin = Choice(
            "Along",
            {place: m.axis.name for place, m in enumerate(margins)},
            hint="The margin that the lesson runs along",
        )
        self.step = StepScrubber()
        self.menus = {
            name: Choice(name.title(), ["–"], hint=hint) for name, hint in _MENU_HINTS.items()
        }
        self.view: dict[str, Control] = {
            **self.menus,
            "step": self.step,
            "lesson": self.lesson,
            "margin": self.margin,
        }
        self.toggles = Toggles("Show", SHOWN, hints=_LAYER_HINTS)
        self.form: dict[str, Control] = {
            "degree": OrderSelector(),
            "boundary": ends_choice(),
            "n_knots": knot_count_field(),
        }
        self.buttons = {"stack": Toolbar(stack=stack), "halve": Toolbar(halve=halve)}
        self.knot_sliders = [KnotSlider.for_basis(margin, magnetic=True) for margin in margins]
        self.slices = [
            ValueSlider(
                m.axis.name, m.bounds[0], m.bounds, m.axis, hint="Where the slice cuts this margin"
            )
            for m in margins
        ]
        self.step.layout.flex = "1 1 280px"

    @property
    def of_lesson(self) -> list[Widget]:
        """The controls that come and go with the lesson."""
        return [self.menus["function"], self.menus["knot"], *self.buttons.values(), self.step]

    @property
    def looks(self) -> list[Widget]:
        """The controls of what is drawn."""
        return [self.toggles, self.menus["derivative"]]

    def show(self, parameters: Parameters, basis: BSplineBasis) -> None:
        """Reflect the parameters, where `basis` is the margin that the lesson runs along."""
        knots, steps = basis.knot_values, range(len(recursion_steps(basis.degree)))
        texts = {
            "function": list(map(str, range(basis.n_basis))),
            "knot": list(map(basis.axis.format, knots)) or ["None"],
            "derivative": [
                "None",
                *(derivative_name(n + 1).split()[0] for n in range(basis.degree)),
            ],
        }
        uses = LESSONS[parameters.lesson].uses
        for name, menu in self.menus.items():
            # A hidden menu of knots need not follow a drag.
            if name in uses:
                with menu.hold_sync():
                    menu.options = dict(enumerate(texts[name]))
                    menu.value = getattr(parameters, name)
        captions = [f"Step {step} of {steps[-1]}" for step in steps]
        self.step.show(steps=steps, captions=captions, value=parameters.step)
        self._show_toggles(parameters.show, "terms" in uses)
        for name in ("lesson", "margin"):
            self.view[name].value = getattr(parameters, name)
        form = {"degree": basis.degree, "boundary": basis.boundary, "n_knots": len(knots)}
        for name, value in form.items():
            self.form[name].value = value
        for name, control in {**self.view, **self.buttons, "show": self.toggles}.items():
            set_visible(control, name in (*uses, "lesson", "margin"))
        self.buttons["stack"].disabled = [] if len(knots) else ["stack"]
        self._show_margins(parameters)

    def toggled(self, old: Parameters, pressed: Sequence[str]) -> Parameters:
        """The parameters after a toggle is pressed. One that is not on offer keeps its state."""
        kept = [name for name in old.show if name not in self.toggles.options]
        return replace(old, show=(*pressed, *kept))

    def _show_toggles(self, pressed: Sequence[str], has_terms: bool) -> None:
        offered = {name: text for name, text in SHOWN.items() if has_terms or name != "terms"}
        with self.toggles.hold_sync():
            self.toggles.options = offered
            self.toggles.value = [name for name in pressed if name in offered]

    def _show_margins(self, parameters: Parameters) -> None:
        for place, (slider, held) in enumerate(zip(self.knot_sliders, self.slices, strict=True)):
            slider.show(value=parameters.knots[place], max_repeats=parameters.degree[place] + 1)
            held.value = parameters.at[place]
            set_visible(slider, place == parameters.margin)
            set_visible(held, place != parameters.margin)
