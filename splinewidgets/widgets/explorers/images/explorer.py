"""The explorer of a sample of images, their knots and their principal components."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.bases.tensor import TensorBasis, knot_counts_text
from splinewidgets.engine.functional.default.choice import plain_margins
from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.functional.images.projection import ImageProjection
from splinewidgets.engine.functional.images.sample import Images
from splinewidgets.engine.knots.greedy.path import KnotPath
from splinewidgets.engine.knots.models.base import Knots
from splinewidgets.scenes.scene import Chart, Scene
from splinewidgets.views.functional import images as views
from splinewidgets.views.functional.errors import amse_chart, projection_facts
from splinewidgets.widgets.controls import Action, Choice, NumberField, StepScrubber, Toolbar
from splinewidgets.widgets.explorers.bases.controls import revising
from splinewidgets.widgets.explorers.bases.margins import MarginControls, margins_of
from splinewidgets.widgets.explorers.core.frame import Frame, beside, panel, set_visible
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.core.progress import opening_progress
from splinewidgets.widgets.explorers.curves.basis import script_start
from splinewidgets.widgets.explorers.fpca.components import analysis_source, options_of
from splinewidgets.widgets.explorers.images.components import ComponentsPage
from splinewidgets.widgets.explorers.images.state import (
    RULES,
    VIEWS,
    Outcome,
    Parameters,
    Study,
    is_step,
    nearest_step,
    shown_scores,
)
from splinewidgets.widgets.explorers.search.explorer import KnotSearchExplorer
from splinewidgets.widgets.plots import ChartPlot, Pointer, SurfacePlot


class ImagesExplorer(KnotSearchExplorer[Parameters, Outcome]):
    """An image beside its projection, under knots that can be dragged, and the images' FPCA.

    Parameters
    ----------
    value : Images, or a projection, a knot path or an FPCA of them
    **options
        The keywords of `update`:

        - `knots`, `n_knots` (equally spaced), `degree` and `boundary`: a value for both margins,
          a pair, or a dict by margin.
        - `rule`, "default" or "greedy", for the knots that the scrubber walks; and `step`, for so
          many of them in all.
        - `image`, the row that is drawn, and `view`, "flat" or "space".
        - `page`, "knots" or "fpca". On the second, `scores` mix an image, `colour_by` names a
          label, and `outliers` shows those.
        - `pins`, as for curves.

    Examples
    --------
    >>> import splinewidgets as sw
    >>> explorer = sw.explore(sw.simulate.two_way_spectra(12, n_points=20).images, n_knots=[4, 3])
    >>> explorer.result.basis.shape
    (8, 7)
    >>> explorer.close()
    """

    kind = "images"
    _defining = ("knots", "degree", "boundary")

    def __init__(self, value: Any, **options: Any) -> None:
        pins, own = options.pop("pins", None), dict[str, Any]()
        if isinstance(value, FPCA):
            own, value = {"page": "fpca", **options_of(value)}, value.projection
        path = value if isinstance(value, KnotPath) else None
        is_placed = isinstance(value, ImageProjection)
        images: Images = path.require_data().curves if path else value  # type: ignore[assignment]
        if is_placed:
            images, like = value.require_curves(), value.basis
        else:
            like = TensorBasis(*map(Splinet.from_bsplines, plain_margins(images).margins))
        self._study = Study(images, like, path)
        start = Parameters(**margins_of(like), rule="greedy" if path else "default", **own)
        if not (is_placed or {"knots", "n_knots", "step"} & options.keys()):
            start = self._suggested(start, options)
        super().__init__(self._revise(start, **options), pins)

    @property
    def result(self) -> ImageProjection | FPCA:
        """The projection on screen or, on the FPCA page, the FPCA."""
        return self.outcome.analysis or self._searched

    @property
    def suggested(self) -> int:
        """The number of knots, on both margins together, at which the rule stops."""
        return self.outcome.steps.chosen

    def _suggested(self, start: Parameters, options: Mapping[str, Any]) -> Parameters:
        form = {name: options[name] for name in ("degree", "boundary", "rule") if name in options}
        enough = [each.degree for each in self._study.like.margins]  # Any ends take so many knots.
        start = self._revise(start, n_knots=form.get("degree", enough), **form)
        with opening_progress() as progress:
            steps = self._study.steps(start, progress)
        return self._at_step(start, steps.chosen, steps.knots)

    @property
    def _searched(self) -> ImageProjection:
        return self.outcome.projection

    def _revise(self, parameters: Parameters, /, **changes: Any) -> Parameters:
        return self._replaced(self._study.revise(parameters, changes), changes)

    def _compute(
        self, parameters: Parameters, previous: Snapshot[Any, Any] | None, progress: Progress
    ) -> Outcome:
        return self._study.compute(parameters, previous, progress)

    def _model(self, parameters: Parameters) -> ImageProjection:
        return self._study.project(parameters)

    def _placed(self, parameters: Parameters, knots: Knots) -> Parameters:
        return replace(parameters, knots=knots)

    def _display_only(self, parameters: Parameters) -> Collection[str]:
        return "image", "view", "scores", "colour_by"

    def _needed(self, changed: set[str]) -> Collection[str]:
        has_scores = self.parameters.scores is not None and "image" in changed
        return [*super()._needed(changed - {"page", "outliers"}), *["scores"] * has_scores]

    def _given_options(self) -> dict[str, str]:
        images = self._study.images
        return {"t": " × ".join(a.name for a in images.cells.axes), "images": f"{len(images):,}"}

    def _recognises(self, role: str, value: Any) -> bool:
        return role == "curves" and value is self._study.images

    def _build(self) -> Frame:
        self.controls = MarginControls(self._study.like, self._bind, self._revise, ruler=True)
        self.components = ComponentsPage(self._study, self._bind, self._edit)
        self.scrubber = StepScrubber(aligned=True, unit="knot")
        self._bind(self.scrubber, lambda old, n: self._at_step(old, n, self.outcome.steps.knots))
        self.menus: dict[str, Any] = {
            "image": NumberField("Image", 0, hint="The position of the image that is drawn"),
            "view": Choice("View", VIEWS, hint="Drag knots as lines, or see the control net"),
            "rule": Choice("Steps", RULES, hint="The knots that the scrubber goes through"),
        }
        for name, menu in self.menus.items():
            self._bind(menu, revising(self._revise, name))
        self._turns = {
            page: Toolbar(**{page: Action(label, partial(self._turn, page), icon, hint)})
            for page, label, icon, hint in [
                ("knots", "Knots", "left", "Back to the images and their knots"),
                ("fpca", "FPCA", "right", "Principal components on this basis"),
            ]
        }
        search_bar, table = self._search_widgets(self.controls.sliders)
        self.plots: dict[str, Any] = {}
        self._panels = panel(*self.controls.sliders), panel(self.scrubber)
        self._of_knots = [*self._panels, self.scrubber, search_bar, self.stability_bar, table]
        self._of_knots += [self.menus["view"], self.menus["rule"], *self.controls.menu]
        return Frame(
            tools=[search_bar, *self._turns.values(), self.components.scores.switch],
            menus={
                "Model": self.controls.menu,
                "Search": [self.menus["rule"], self.stability_bar],
                "Layers": [self.menus["image"], self.menus["view"], self.components.scores.colours],
            },
            main=self._panels[0],
            sides=[self._panels[1], *self.components.panels],
            below=[table],
        )

    def _make_plots(self) -> None:
        """They come when first needed, since a chart that is rendered while hidden has no size."""
        heights = {"image": 360, "projection": 360, "difference": 230, "amse": 180}
        self.plots = {name: ChartPlot(height=height) for name, height in heights.items()}
        image, projection, difference, amse = self.plots.values()
        projection.on_drag(self.controls.lines.drag)
        amse.on_click(self._pick_step)
        self._stage, (main, side) = beside(image, projection, height=360), self._panels
        main.children = [self._stage, *main.children]
        side.children = [difference, amse, *side.children]

    def _render(self, dragging: bool) -> None:
        parameters, (_, steps, _, _, analysis) = self.parameters, self.outcome
        for name, menu in self.menus.items():
            menu.value = getattr(parameters, name)
        for widget in self._of_knots:
            set_visible(widget, analysis is None)
        for page, bar in self._turns.items():
            set_visible(bar, page != parameters.page and len(self._study.images) > 1)
        self.controls.show(parameters)
        self.components.show(parameters, analysis, dragging)
        if analysis is not None:
            return
        if not self.plots:
            self._make_plots()
        scenes: Mapping[str, Any] = self._scenes()
        if "surface" in scenes and "surface" not in self.plots:
            self.plots["surface"] = SurfacePlot(height=360)
            self._stage.children = [*self._stage.children, self.plots["surface"]]
        for name, plot in self.plots.items():
            set_visible(plot, name in scenes)
            if name in scenes:
                plot.show(scenes[name], hold=dragging)
        self.scrubber.show(
            steps=list(steps.knots),
            value=nearest_step(sum(map(len, parameters.knots)), steps.knots),
            suggested=steps.chosen,
            detached=not is_step(parameters, steps),
            extent=(float(scenes["amse"].x.low), float(scenes["amse"].x.high)),
        )

    def _scenes(self) -> Mapping[str, Scene]:
        parameters, (projection, _, _, _, analysis) = self.parameters, self.outcome
        if analysis is not None:
            return self.components.scenes(parameters, analysis)
        scenes: dict[str, Scene] = {**views.image_projection_scenes(projection, parameters.image)}
        if parameters.view == "space":
            surface = views.projection_surface(projection, parameters.image)
            if "surface" in self.plots and self.plots["surface"].scene:
                surface = replace(surface, view=self.plots["surface"].view)
            scenes = {"surface": surface, "difference": scenes["difference"]}
        return scenes | {"amse": self._error_chart()}

    def _error_chart(self) -> Chart:
        projection, steps, _, edited, _ = self.outcome
        count = sum(map(len, self.parameters.knots))
        if isinstance(steps.errors, KnotPath):
            return amse_chart(steps.errors, stop=steps.chosen, count=count, edited=edited)
        at = count, float(projection.errors[self._study.images.sampled_rows].mean())
        is_on = is_step(self.parameters, steps)
        return views.steps_chart(steps.errors[0], steps.errors[1:], steps.chosen, at, is_on)

    def _scripts(self) -> Mapping[str, str]:
        parameters, analysis = self.parameters, self.outcome.analysis
        made = "result = sw.project(curves, basis)\n"
        if analysis is not None:
            scores = shown_scores(parameters, analysis).tolist()
            made = analysis_source(parameters, analysis, scores)
        return {"Python": script_start(self._searched.basis) + made}

    def _title(self) -> str:
        of = "Principal components" if self.outcome.analysis else "Images"
        return f"{of} of {self._searched.name}"

    def _facts(self) -> Mapping[str, str]:
        projection, even = self._searched, self.outcome.even
        facts = {
            "Knots": knot_counts_text(projection.basis.margins),
            **projection_facts(projection),
        }
        is_shown = self.outcome.analysis is None and np.isfinite(even)
        return facts | ({"Equal spacing's AMSE": f"{even:.4g}"} if is_shown else {})

    def _turn(self, page: str) -> None:
        self._edit(lambda old: replace(old, page=page))

    def _at_step(self, old: Parameters, count: int, steps: Mapping[int, Knots]) -> Parameters:
        return replace(old, knots=steps[nearest_step(count, steps)])

    def _pick_step(self, pointer: Pointer) -> None:
        self._edit(lambda old: self._at_step(old, round(pointer.x), self.outcome.steps.knots))
