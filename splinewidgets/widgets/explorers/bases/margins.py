"""The knots, orders and ends of a tensor basis, as parameters and as controls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, TypeVar

from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.inputs.points import lists_per_margin, margin_index, per_margin
from splinewidgets.engine.knots.models.base import Knots, as_knots
from splinewidgets.widgets.controls import Control, KnotSlider, OrderSelector
from splinewidgets.widgets.explorers.bases.controls import (
    ends_choice,
    knot_count_field,
    rebuilt,
    revised,
)
from splinewidgets.widgets.explorers.bases.lines import KnotLines

_KEYWORDS = ("knots", "n_knots", "degree", "boundary")
_splinet = lru_cache(16)(Splinet.from_bsplines)


@dataclass(frozen=True)
class Margins:
    """An entry for each of two margins."""

    knots: Knots
    degree: tuple[int, ...]
    boundary: tuple[str, ...]

    def basis(self, like: TensorBasis) -> TensorBasis:
        """On the domains of `like`, with splinets where it has them."""
        plain = map(rebuilt, like.margins, self.knots, self.degree, self.boundary)
        pairs = zip(plain, (getattr(each, "method", None) for each in like.margins), strict=True)
        return TensorBasis(*(_splinet(each, method) if method else each for each, method in pairs))


AnyMargins = TypeVar("AnyMargins", bound=Margins)


def margins_of(basis: TensorBasis) -> dict[str, Any]:
    """The fields of `Margins`."""
    return {
        "knots": as_knots(each.knot_values for each in basis.margins),
        "degree": basis.degree,
        "boundary": tuple(each.boundary for each in basis.margins),
    }


def with_margins(old: AnyMargins, like: TensorBasis, changes: dict[str, Any]) -> AnyMargins:
    """Take the keywords of the basis from `changes`: a value for both, a pair, or a dict."""
    edits: list[dict[str, Any]] = [{}, {}]
    for name in [name for name in _KEYWORDS if name in changes]:
        if not isinstance(value := changes.pop(name), Mapping):
            value = dict(
                enumerate((lists_per_margin if name == "knots" else per_margin)(value, 2, name))
            )
        for margin, each in value.items():
            edits[margin_index(margin, [own.axis for own in like.margins])][name] = each
    margins = map(revised, old.basis(like).bsplines.margins, edits)
    return replace(old, **margins_of(TensorBasis(*margins))) if any(edits) else old


class MarginControls:
    """A knot slider per margin, the `lines` that move its knots too, and a Model `menu`.

    Sliders that lie under no axis of their own need a `ruler`.
    """

    def __init__(
        self,
        like: TensorBasis,
        bind: Callable[[Control, Any], None],
        revise: Callable[..., Any],
        ruler: bool = False,
    ) -> None:
        def edit(name: str, place: int, old: Any, value: Any) -> Any:
            return revise(
                old, **{name: {place: self.sliders[place].knots if name == "knots" else value}}
            )

        self.sliders, self._fields = list[KnotSlider](), list[dict[str, Any]]()
        for place, margin in enumerate(like.margins):
            slider = KnotSlider(
                domain=margin.bounds, axis=margin.axis, label=margin.axis.name, ruler=ruler
            )
            own = {
                "degree": OrderSelector(),
                "boundary": ends_choice(),
                "n_knots": knot_count_field(),
            }
            for control in own.values():
                control.label += f", {margin.axis.name}"
            for name, control in (own | {"knots": slider}).items():
                bind(control, partial(edit, name, place))
            self.sliders.append(slider)
            self._fields.append(own)
        self.menu = [control for own in self._fields for control in own.values()]
        self.lines = KnotLines(self.sliders)

    def show(self, margins: Margins) -> None:
        for place, (slider, own) in enumerate(zip(self.sliders, self._fields, strict=True)):
            knots, degree = margins.knots[place], margins.degree[place]
            slider.show(value=knots, max_repeats=degree + 1)
            values = degree, margins.boundary[place], len(knots)
            for control, value in zip(own.values(), values, strict=True):
                control.value = value
