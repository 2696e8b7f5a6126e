"""Knots that are dragged as lines over a picture."""

from collections.abc import Sequence

from splinewidgets.widgets.controls import KnotSlider
from splinewidgets.widgets.plots import Pointer

_DRAG_STEPS = 300


def dropped_at(slider: KnotSlider, number: float) -> float:
    """A round value near the pointer, inside the slider's ends."""
    low, high = slider.bounds
    inset = (high - low) / _DRAG_STEPS
    return slider.axis.rounded(min(max(number, low + inset), high - inset), inset)


class KnotLines:
    """Passes the drag of a line in the layer "knots 0" or "knots 1" on to that margin's slider."""

    def __init__(self, sliders: Sequence[KnotSlider]) -> None:
        self._sliders = sliders
        self._grip: tuple[tuple[float, ...], tuple[float, ...], bool] = (), (), False

    def drag(self, pointer: Pointer, across: int = 1) -> None:
        """`across` is the margin that is drawn from left to right."""
        assert pointer.layer is not None
        assert pointer.index is not None
        slider = self._sliders[place := int(pointer.layer.removeprefix("knots "))]
        if pointer.phase == "start":
            others = list(slider.value)
            knot = others.pop(pointer.index)
            kept = tuple(each for each in slider.protected if each in others)
            self._grip = tuple(others), kept, knot in slider.protected
            return
        number = dropped_at(slider, pointer.x if place == across else pointer.y)
        rest, kept, is_kept = self._grip
        slider.protected = (*kept, *[number] * is_kept)
        slider.edit((*rest, number), final=pointer.phase == "end")
