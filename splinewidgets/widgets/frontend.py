"""What widgets share in meeting the browser: their bundles, their axes, and a clean end."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from ipywidgets import Widget

from splinewidgets.engine.inputs.axis import Axis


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


def axis_state(axis: Axis, bounds: tuple[float, float]) -> dict[str, Any]:
    """What the browser needs in order to place and write the values of a coordinate."""
    low, high = map(float, bounds)
    return {
        "name": axis.name,
        "kind": axis.kind,
        "timezone": axis.timezone,
        "low": low,
        "high": high,
    }
