"""Boxes that lay an explorer out, and wrap when the panel is narrow."""

from typing import TypeVar

from ipywidgets import HBox, VBox, Widget

Plot = TypeVar("Plot", bound=Widget)


def row(*children: Widget) -> HBox:
    """Side by side, wrapping on to more lines as needed."""
    return HBox(children, _dom_classes=["sw-row"])


def column(*children: Widget, width: int | None = None, grow: float = 1) -> VBox:
    """One above another. In a row it asks for `width` pixels and `grow` shares of the rest."""
    flex = "0 0 auto" if width is None else f"{grow} 1 {width}px"
    return VBox(children, layout={"flex": flex}, _dom_classes=["sw-column"])


def stretchy(plot: Plot) -> Plot:
    """Let a plot grow from its own height to fill its column, which is as tall as its row."""
    plot.layout.flex = "1 0 auto"
    return plot


def set_visible(widget: Widget, visible: bool) -> None:
    """Show or hide a widget, which keeps its place in the layout."""
    widget.layout.display = None if visible else "none"
