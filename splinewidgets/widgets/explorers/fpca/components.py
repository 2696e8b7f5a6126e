"""What the FPCA of curves and that of images share: the analysis, its scores and its script."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.functional.fpca.analysis import FPCA, fpca
from splinewidgets.engine.functional.fpca.outliers import FEWEST_CURVES
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.views.functional.fpca import score_range
from splinewidgets.widgets.controls import Action, Choice, Control, Toolbar, ValueSlider
from splinewidgets.widgets.explorers.core.frame import set_visible


def options_of(given: FPCA) -> dict[str, Any]:
    """The `n_components` and `flipped` that give this analysis from its projection."""
    plain = fpca(given.projection)
    count = None if given.n_components == plain.n_components else given.n_components
    return {"n_components": count, "flipped": tuple(given.opposed_to(plain).tolist())}


def analysed(projection: Projection, parameters: Any) -> FPCA:
    """The way back from `options_of`, as far as the projection has components."""
    most = min(len(projection.coef) - 1, projection.basis.n_basis)
    count = parameters.n_components and min(parameters.n_components, most)
    result = fpca(projection, n_components=count)
    return result.flip(*_flips(parameters, result))


def analysis_source(
    parameters: Any, result: FPCA, scores: Sequence[float], curves: str = "curves", more: str = ""
) -> str:
    """The lines of a script that give the analysis, and what is shown of it."""
    count = f", n_components={result.n_components}" if parameters.n_components else ""
    flipped = ", ".join(map(str, _flips(parameters, result)))
    made = f"result = sw.fpca({curves}, basis{count}{more}){f'.flip({flipped})' * bool(flipped)}\n"
    made += f"synthesized = result.synthesize({list(scores)})\n" * (parameters.scores is not None)
    return made + "outliers = result.outliers()\n" * parameters.outliers


def _flips(parameters: Any, result: FPCA) -> list[int]:
    return [index for index in parameters.flipped or () if index < result.n_components]


def make_plain(changes: dict[str, Any], counts: Iterable[str], lists: Iterable[str]) -> None:
    """Turn `scores`, and the options that hold a count or a list of them, into plain values."""
    for name in (name for name in counts if changes.get(name) is not None):
        changes[name] = whole_number(changes[name], name)
    for name in (name for name in lists if changes.get(name) is not None):
        changes[name] = tuple(whole_number(each, name) for each in np.ravel(changes[name]))
    if changes.get("scores") is not None:
        changes["scores"] = tuple(read_numbers(changes["scores"], "scores").ravel().tolist())


class ScoreControls:
    """Sliders that make a curve or an image from scores, and the choices for their scatter.

    `bind` and `edit` are the explorer's. `with_score` takes a component, parameters and a score.
    """

    def __init__(
        self,
        noun: str,
        count: int,
        labels: Iterable[str],
        bind: Callable[[Control, Any], None],
        edit: Callable[..., None],
        with_score: Callable[[int, Any, float], Any],
    ) -> None:
        def setting(scores: tuple[()] | None) -> Callable[[], None]:
            return lambda: edit(lambda old: replace(old, scores=scores))

        options = {"": "Nothing"} | {name: name for name in labels}
        self.colours = Choice("Colour scores by", options, hint=f"A label of the {noun}s")
        bind(self.colours, lambda old, name: replace(old, colour_by=name or None))
        hint = f"Make another {noun} by changing this score"
        self.sliders = [ValueSlider(f"PC{at + 1}", 0, (-1, 1), hint=hint) for at in range(count)]
        for index, slider in enumerate(self.sliders):
            bind(slider, partial(with_score, index))
        self.buttons = Toolbar(
            mean=Action("Mean", setting(()), hint="Set every score to zero"),
            own=Action("Own scores", setting(None), hint=f"Back to the {noun}'s"),
        )
        self.switch = Toolbar(
            outliers=Action(
                "Outliers",
                lambda: edit(lambda old: replace(old, outliers=not old.outliers)),
                hint=f"Show how far each {noun} lies within and from the components",
            )
        )

    def show(self, parameters: Any, result: FPCA | None, scores: Floats, dragging: bool) -> None:
        """With a slider for each of the `scores`. Without a result, the choices are hidden."""
        set_visible(self.colours, result is not None and len(self.colours.options) > 1)
        set_visible(self.switch, result is not None and len(result.scores) >= FEWEST_CURVES)
        self.colours.value = parameters.colour_by or ""
        self.switch.pressed = ["outliers"] * parameters.outliers
        self.buttons.disabled = ["own"] * (parameters.scores is None)
        for index, slider in enumerate(self.sliders):
            set_visible(slider, index < len(scores))
            if result is not None and index < len(scores):
                if not dragging:
                    slider.bounds = score_range(result, index, scores[index])
                slider.value = scores[index]
