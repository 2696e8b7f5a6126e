"""What others get to see of an explorer's screen."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from splinewidgets.scenes.scene import Scene


class Table(NamedTuple):
    """The headings and the rows of a `ModelTable`."""

    columns: Sequence[str]
    rows: Sequence[Mapping[str, Any]]


class Slide(NamedTuple):
    """The pictures, the status line and the tables."""

    scenes: Mapping[str, Scene]
    facts: Mapping[str, str]
    notes: Sequence[str]
    tables: Sequence[Table] = ()
    shows_rows: bool = True


def without_rows(slide: Slide) -> Slide:
    """The slide with no layer whose name begins with "data", and no chart of residuals."""
    scenes = {
        name: replace(
            scene, layers={n: each for n, each in scene.layers.items() if n.split()[0] != "data"}
        )
        for name, scene in slide.scenes.items()
        if "residuals" not in scene.layers
    }
    note = ["The residuals are left out, because Data is off."] * (len(scenes) < len(slide.scenes))
    return slide._replace(scenes=scenes, notes=[*slide.notes, *note], shows_rows=False)
