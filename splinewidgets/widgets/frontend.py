"""The start and the end of a widget: loading its bundle, and closing all that it owns."""

from functools import cache
from importlib.resources import files

from ipywidgets import Widget


@cache
def bundle(name: str) -> str:
    """The text of a file that js/build.js made, for a widget's `_esm` or `_css`."""
    return (files("splinewidgets.widgets") / "static" / name).read_text(encoding="utf-8")


def close_tree(*roots: object) -> None:
    """Close widgets and all that their synced traits hold, which `close` alone leaves alive.

    Parents close before their children, so that no view outlives what it draws.
    """
    for root in roots:
        if isinstance(root, Widget) and root.comm is not None:
            children = [getattr(root, key) for key in root.keys]
            root.close()
            close_tree(*children)
        elif isinstance(root, list | tuple):
            close_tree(*root)
        elif isinstance(root, dict):
            close_tree(*root.values())
