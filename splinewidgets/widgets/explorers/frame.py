"""Boxes that lay an explorer out, and wrap when the panel is narrow."""

from ipywidgets import HBox, VBox, Widget


def row(*children: Widget) -> HBox:
    """Side by side, wrapping on to more lines as needed."""
    return HBox(children, _dom_classes=["sw-row"])


def column(*children: Widget, width: int | None = None, grow: float = 1) -> VBox:
    """One above another. In a row it asks for `width` pixels and `grow` shares of the rest."""
    flex = "0 0 auto" if width is None else f"{grow} 1 {width}px"
    return VBox(children, layout={"flex": flex}, _dom_classes=["sw-column"])


def set_visible(widget: Widget, visible: bool) -> None:
    """Show or hide a widget, which keeps its place in the layout."""
    widget.layout.display = None if visible else "none"
