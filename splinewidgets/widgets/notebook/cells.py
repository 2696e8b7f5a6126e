"""What a kernel tells of the cells that it runs, in any host."""

from collections.abc import Callable
from typing import Any

from IPython.core.getipython import get_ipython


def listen(**callbacks: Callable[[Any], None]) -> None:
    """Call functions on IPython's events, by name. Asking again does nothing."""
    if shell := get_ipython():
        for event, callback in callbacks.items():
            if callback not in shell.events.callbacks[event]:  # IPython 7 would add it twice.
                shell.events.register(event, callback)


def cell_id(info: object = None) -> str | None:
    """The host's name for the running cell, if it sends one. `info` is what events are given."""
    sent = _metadata()
    named = getattr(info, "cell_id", None) or sent.get("cellId")
    return named or sent.get("colab", {}).get("cell_id")


def deleted_cells() -> list[str]:
    """The ids of the cells that were deleted since the last one ran, as far as the host says."""
    return _metadata().get("deletedCells", [])


def _metadata() -> dict[str, Any]:
    kernel = getattr(get_ipython(), "kernel", None)
    return kernel.get_parent().get("metadata", {}) if kernel else {}
