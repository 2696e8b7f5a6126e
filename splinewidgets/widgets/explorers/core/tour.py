"""The steps that a handout of an explorer goes through."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.summary import counted
from splinewidgets.widgets.controls import Control, StepScrubber
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.frontend import tree
from splinewidgets.widgets.handouts.page import Slide, page

if TYPE_CHECKING:
    from splinewidgets.widgets.explorers.core.explorer import Explorer

MAX_SLIDES = 64
#: A caption, and what makes that step's parameters from those on screen. None leaves them be.
Step = tuple[str, Callable[[Any], Any] | None]
Stop = tuple[str, Snapshot[Any, Any]]


def scrubbed(changes: Mapping[Control, Callable[[Any, Any], Any]]) -> list[Step]:
    """The steps of the first scrubber on the page among bound controls, if there is one."""
    for scrubber, change in changes.items():
        if isinstance(scrubber, StepScrubber) and scrubber.layout.display != "none":
            return _steps_of(scrubber, change)
    return [("", None)]


def _steps_of(scrubber: StepScrubber, change: Callable[[Any, Any], Any]) -> list[Step]:
    def going_to(value: int) -> Callable[[Any], Any]:
        return lambda parameters: change(parameters, value)

    unit, steps = scrubber.unit, list[Step]()
    captions = scrubber.captions or [counted(n, unit) if unit else str(n) for n in scrubber.steps]
    for value, caption in zip(scrubber.steps, captions, strict=True):
        is_here = value == scrubber.value
        steps.append((caption, None if is_here and not scrubber.detached else going_to(value)))
        if is_here and scrubber.detached:
            steps.append(("Off the path", None))
    return steps


class Tour:
    """Computes an explorer's steps, which may be slow, and then draws them on a page."""

    def __init__(self, explorer: "Explorer[Any, Any]") -> None:
        self._explorer, self._start = explorer, explorer._shown
        steps = explorer._steps()
        spread = np.linspace(0, len(steps) - 1, MAX_SLIDES - 1).round()
        self._steps = [step for n, step in enumerate(steps) if n in spread or step[1] is None]

    def stops(self, progress: Progress) -> Iterator[list[Stop]]:
        """The work, of which the one item is every step that gives a model."""
        found = []
        for done, (caption, change) in enumerate(self._steps):
            progress(done, len(self._steps))
            with suppress(ValueError):
                parameters = self._start.parameters
                snapshot = change and self._explorer._computed(change(parameters), progress)
                found.append((caption, snapshot or self._start))
        yield found

    def page(self, stops: Sequence[Stop], title: str | None = None) -> str:
        """The handout. Each step is drawn as on screen, though the browser hears of none."""
        explorer, slides = self._explorer, []
        shown, explorer._touring = explorer._shown, True
        with ExitStack() as stack:
            for widget in list(tree(explorer.widget)):
                stack.enter_context(widget.hold_sync())
            try:
                for caption, snapshot in stops:
                    explorer._shown = snapshot
                    explorer._draw(dragging=True)  # The axes hold still, as they do in a scrub.
                    scenes = dict(explorer._scenes())
                    slides.append(Slide(caption, scenes, explorer._facts(), explorer._notes()))
            finally:
                explorer._shown, explorer._touring = shown, False
                explorer._draw(dragging=False)
        first = [snapshot is self._start for _, snapshot in stops].index(True)
        return page(slides, first, title)
