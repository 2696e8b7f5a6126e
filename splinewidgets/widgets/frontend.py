"""The start and the end of a widget: loading its bundle, and closing all that it owns."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from ipywidgets import Widget


@cache
def bundle(name: str) -> str:
    """The text of a file that js/build.js made, for a widget's `_esm` or `_css`."""
    return (files("splinewidgets.widgets") / "static" / name).read_text(encoding="utf-8")


def tree(*roots: object) -> Iterator[Widget]:
    """Open widgets and all that their synced traits hold, once each and parents first."""
    seen: set[Widget] = set()
    pending = list(reversed(roots))
    while pending:
        root = pending.pop()
        if isinstance(root, Widget) and root.comm is not None and root not in seen:
            seen.add(root)
            pending += [getattr(root, key) for key in reversed(root.keys)]
            yield root
        elif isinstance(root, list | tuple):
            pending += reversed(root)
        elif isinstance(root, dict):
            pending += reversed(root.values())


def close_tree(*roots: object) -> None:
    """Close widgets and all that they hold, which `close` alone leaves alive.

    Parents close before their children, so that no view outlives what it draws.
    """
    for widget in tree(*roots):
        widget.close()
