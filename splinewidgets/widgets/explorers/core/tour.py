"""The steps that a handout of an explorer goes through."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.summary import counted
from splinewidgets.widgets.controls import Control, StepScrubber
from splinewidgets.widgets.explorers.core.history import Snapshot

MAX_SLIDES = 64
#: A caption, and what makes that step's parameters from those on screen. None leaves them be.
Step = tuple[str, Callable[[Any], Any] | None]


class Tour(NamedTuple):
    """Steps from left to right, and whether they are played the other way."""

    steps: Sequence[Step] = (("", None),)
    backwards: bool = False

    def stops(
        self,
        start: Snapshot[Any, Any],
        computed: Callable[[Any, Progress], Snapshot[Any, Any]],
        progress: Progress,
    ) -> list[tuple[str, Snapshot[Any, Any]]]:
        """Each step that gives a model, or an even selection of many. This may be slow."""
        spread = np.linspace(0, len(self.steps) - 1, MAX_SLIDES - 1).round()
        steps = [step for n, step in enumerate(self.steps) if n in spread or step[1] is None]
        found = []
        for done, (caption, change) in enumerate(steps):
            progress(done, len(steps))
            with suppress(ValueError):
                snapshot = computed(change(start.parameters), progress) if change else start
                found.append((caption, snapshot))
        return found


def scrubbed(changes: Mapping[Control, Callable[[Any, Any], Any]]) -> Tour:
    """The steps of the first scrubber on the page among bound controls, if there is one."""
    for scrubber, change in changes.items():
        if isinstance(scrubber, StepScrubber) and scrubber.layout.display != "none":
            return Tour(_steps_of(scrubber, change), scrubber.backwards)
    return Tour()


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
