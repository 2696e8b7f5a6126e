"""The frame that all explorers share: one calm row, menus, and panels that fit the window."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from ipywidgets import Box, HBox, VBox, Widget

from splinewidgets.widgets.controls import KnotSlider
from splinewidgets.widgets.controls.frame_parts import MenuButton
from splinewidgets.widgets.frontend import tree
from splinewidgets.widgets.part import Part
from splinewidgets.widgets.plots.plot import Plot
from splinewidgets.widgets.zoom import Zoomable

AnyBox = TypeVar("AnyBox", bound=Box)

_MENU_HINTS = {
    "Model": "The form of the model",
    "Search": "How knots are searched for, and how many are suggested",
    "Layers": "What is drawn",
}


@dataclass(frozen=True, kw_only=True)
class Frame:
    """Where an explorer's widgets go.

    Attributes
    ----------
    tools
        The few controls that most people need. With the menus they must fit in 500 pixels.
    menus
        The other controls, under "Model", "Search" and "Layers". A menu is absent while all of its
        controls are.
    main
        The `panel` with the picture and what is dragged to change it.
    sides
        A narrower column for each `panel` or `stack`.
    below
        What spans the whole width under the panels, such as a table.
    """

    main: Widget
    tools: Sequence[Widget] = ()
    menus: Mapping[str, Sequence[Widget]] = field(default_factory=dict)
    sides: Sequence[Widget] = ()
    below: Sequence[Widget] = ()

    def fill(self, box: Box, bars: Sequence[Widget], status: Part, zooms: Zoomable) -> None:
        """Make `box` the explorer, with the buttons and the status line that every explorer has."""
        menus = row(*(_menu(label, controls) for label, controls in self.menus.items() if controls))
        ends = row(*bars)
        box.add_class("sw-explorer")
        box.children = [
            _styled(row(*self.tools, _styled(menus, "menus"), _styled(ends, "ends")), "top"),
            _styled(HBox([self.main, *self.sides]), "body"),
            *self.below,
            status,
        ]

        def adopt(_change: object = None) -> None:
            """Wire up the widgets, and again when a box gets new ones."""
            for widget in tree(box):
                if isinstance(widget, Part):
                    widget.redraws = box
                elif isinstance(widget, Box):
                    widget.observe(adopt, "children")
                if isinstance(widget, KnotSlider):
                    widget.complain = lambda text: status.show(error=text)
                if isinstance(widget, Zoomable):
                    zooms.zoom_with(widget)

        adopt()


def panel(*children: Widget, width: float | None = None) -> VBox:
    """Plots with their controls, one above another. The user can enlarge it.

    As a column it gets `width` shares of the room; by default 2.2 if it is the main one, else 1.
    """
    return _styled(VBox(children, layout={"flex": width and f"{width} 1 0"}), "panel")


def stack(*panels: VBox) -> VBox:
    """Panels in one column, which they share in proportion to the heights of their plots."""
    for each in panels:
        height = sum(plot.height for plot in tree(each) if isinstance(plot, Plot))
        each.layout.flex = f"{height} 0 auto"
    return _styled(VBox(panels), "stack")


def row(*children: Widget) -> HBox:
    """Controls side by side, wrapping on to more lines as needed."""
    return _styled(HBox(children), "row")


def beside(*plots: Widget, height: int | None = None) -> HBox:
    """Plots that share one line of a panel, which is small unless it has a `height`."""
    return _styled(HBox(plots, layout={"flex": height and f"{height} 1 {height}px"}), "beside")


def column(*children: Widget) -> VBox:
    """A group within a panel, for widgets that come later or are hidden together."""
    return _styled(VBox(children), "column")


def set_visible(widget: Widget, visible: bool) -> None:
    """Show or hide a widget, which keeps its place in the layout."""
    widget.layout.display = None if visible else "none"


def _menu(label: str, controls: Sequence[Widget]) -> Box:
    opener = MenuButton(label=label, hint=_MENU_HINTS.get(label, ""))
    return _styled(Box([opener, _styled(VBox(controls), "menu-body")]), "menu")


def _styled(box: AnyBox, name: str) -> AnyBox:
    box.add_class(f"sw-{name}")
    return box
