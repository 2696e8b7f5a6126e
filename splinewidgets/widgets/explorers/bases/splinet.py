"""The explorer of a splinet."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.bases.lines import check_drawable
from splinewidgets.views.bases.splinet import METHOD_NAMES, SplinetPicture
from splinewidgets.widgets.controls import (
    Choice,
    KnotSlider,
    OrderSelector,
    StepScrubber,
)
from splinewidgets.widgets.explorers.bases.controls import (
    ends_choice,
    knot_count_field,
    rebuilt,
    revised,
    revising,
)
from splinewidgets.widgets.explorers.bases.script import basis_script
from splinewidgets.widgets.explorers.core.explorer import Explorer
from splinewidgets.widgets.explorers.core.frame import Frame, panel, stack
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.plots import ChartPlot, Pointer

# Beyond this, one knot changes the side charts by less than a pixel, so they wait for its release.
_MOST_FUNCTIONS_ALL_LIVE = 60


@dataclass(frozen=True)
class Parameters:
    """A splinet on the explorer's domain, and the stage on show; None is the last."""

    knots: tuple[float, ...]
    degree: int
    boundary: str
    method: str
    stage: int | None = None


def _with_knots(old: Parameters, knots: tuple[float, ...]) -> Parameters:
    return replace(old, knots=knots, stage=old.stage if len(knots) == len(old.knots) else None)


def _slides(old: Parameters, new: Parameters) -> bool:
    return len(old.knots) == len(new.knots) and replace(old, knots=new.knots) == new


class SplinetExplorer(Explorer[Parameters, Splinet]):
    """A splinet by level above its B-splines, redrawn as its knots are dragged.

    The options, and the keywords of `update`, are `knots` or `n_knots`, `degree`, `boundary`,
    `method` and `stage`. `result` is the finished `Splinet` whatever the stage on show.
    """

    kind = "splinet"

    def __init__(self, splinet: Splinet, **options: Any) -> None:
        self._first = splinet
        self._pointed: int | None = None
        knots = tuple(splinet.knot_values.tolist())
        start = Parameters(knots, splinet.degree, splinet.boundary, splinet.method)
        super().__init__(self._revise(start, **options))

    @property
    def pointed(self) -> int | None:
        """The function whose support is highlighted."""
        return self._pointed

    def point_at(self, function: int | None) -> None:
        """Highlight a function and its support, as the pointer does. None clears the highlight."""
        if function is not None:
            function = whole_number(function, "function", most=self.outcome.n_basis - 1)
        if function != self._pointed:
            self._pointed = function
            self.plots["levels"].show(self._picture.levels(function))

    def _bsplines(self, parameters: Parameters) -> BSplineBasis:
        return rebuilt(self._first, parameters.knots, parameters.degree, parameters.boundary)

    def _revise(self, parameters: Parameters, /, **changes: Any) -> Parameters:
        before = self._bsplines(parameters)
        basis = revised(before, changes)
        # A stage keeps its meaning only while the net keeps its shape.
        shapes = {(each.n_basis, each.degree, each.boundary) for each in (before, basis)}
        is_same = len(shapes) == 1 and changes.get("method", parameters.method) == parameters.method
        stage = parameters.stage if is_same else None
        knots = tuple(basis.knot_values.tolist())
        moved = Parameters(knots, basis.degree, basis.boundary, parameters.method, stage)
        if changes.get("stage") is not None:
            changes["stage"] = whole_number(changes["stage"], "stage")
        return self._replaced(moved, changes)

    def _compute(
        self,
        parameters: Parameters,
        previous: Snapshot[Parameters, Splinet] | None,
        progress: Progress,
    ) -> Splinet:
        if previous and replace(previous.parameters, stage=parameters.stage) == parameters:
            splinet = previous.outcome
        elif previous and _slides(previous.parameters, parameters):
            splinet = previous.outcome.with_knots(parameters.knots)
        else:
            bsplines = self._bsplines(parameters)
            check_drawable(bsplines)
            splinet = Splinet.from_bsplines(bsplines, parameters.method)
        if parameters.stage is not None:
            whole_number(parameters.stage, "stage", most=splinet.n_stages - 1)
        return splinet

    def _build(self) -> Frame:
        self.knot_slider = KnotSlider.for_basis(self.outcome)
        self.scrubber = StepScrubber(label="Stage", hint="Step through the making of the splinet")
        self.menus = {
            "method": Choice(
                "Method", METHOD_NAMES, hint="The order in which B-splines are made orthogonal"
            ),
            "degree": OrderSelector(),
            "boundary": ends_choice(),
            "n_knots": knot_count_field(),
        }
        for name, menu in self.menus.items():
            self._bind(menu, revising(self._revise, name))
        self._bind(self.knot_slider, _with_knots)
        self._bind(self.scrubber, self._at_stage)
        heights = {"levels": 400, "gram": 225, "support": 220}
        self.plots = {name: ChartPlot(height=height) for name, height in heights.items()}
        self.plots["levels"].on_hover(self._follow)
        self.plots["levels"].on_click(self._follow)
        method, *form = self.menus.values()
        return Frame(
            tools=[method],
            menus={"Model": form},
            main=panel(self.plots["levels"], self.knot_slider, self.scrubber, width=1.7),
            sides=[stack(panel(self.plots["gram"]), panel(self.plots["support"]))],
        )

    def _at_stage(self, parameters: Parameters, stage: int) -> Parameters:
        return replace(parameters, stage=None if stage == self.outcome.n_stages - 1 else stage)

    def _follow(self, pointer: Pointer) -> None:
        gone = pointer.phase == "leave"
        self.point_at(None if gone else self._picture.function_at(pointer.x, pointer.y))

    def _render(self, dragging: bool) -> None:
        splinet, stage = self.outcome, self.parameters.stage
        stage = splinet.n_stages - 1 if stage is None else stage
        self._picture = SplinetPicture(splinet, stage)
        if self._pointed is not None and self._pointed >= splinet.n_basis:
            self._pointed = None
        self.plots["levels"].show(self._picture.levels(self._pointed))
        if not dragging or splinet.n_basis <= _MOST_FUNCTIONS_ALL_LIVE:
            for name, chart in self._picture.scenes(self._pointed).items():
                self.plots[name].show(chart, hold=dragging)
        knots = tuple(splinet.knot_values.tolist())
        self.knot_slider.show(value=knots, max_repeats=splinet.degree + 1)
        stages = tuple(range(splinet.n_stages))
        captions = [f"Stage {number} of {stages[-1]}" for number in stages]
        self.scrubber.show(steps=stages, captions=captions, value=stage)
        values = asdict(self.parameters) | {"n_knots": len(splinet.knot_values)}
        for name, menu in self.menus.items():
            menu.show(value=values[name])

    def _scenes(self) -> Mapping[str, Chart]:
        return self._picture.printed(self._pointed)

    def _scripts(self) -> Mapping[str, str]:
        return {"Python": basis_script(self.outcome)}

    def _title(self) -> str:
        return "From B-splines to a splinet"

    def _facts(self) -> Mapping[str, str]:
        splinet = self.outcome
        days = " days" if splinet.axis.is_time else ""
        return {
            "Functions": f"{splinet.n_basis:,}",
            "Levels": f"{splinet.n_levels:,}",
            "Total support": f"{splinet.total_support:.4g}{days}",
        }
