"""`%load_ext splinewidgets`: a value left at the end of a cell opens in its explorer."""

from base64 import b64encode
from functools import partial
from html import escape
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from splinewidgets import views
from splinewidgets.views.dispatch import KINDS
from splinewidgets.widgets.explore import explore

_EXPLORABLE = {kind.type for kind in KINDS if kind.explorer}


def load(shell: InteractiveShell) -> None:
    """Show explorable values in their explorers."""
    for kind in _EXPLORABLE:
        _formatter(shell).for_type(kind, partial(_open, shell))


def unload(shell: InteractiveShell) -> None:
    """Go back to summaries. Explorers that are open stay open."""
    for kind in _EXPLORABLE:
        _formatter(shell).pop(kind, None)


def _formatter(shell: Any) -> Any:
    return shell.display_formatter.ipython_display_formatter


def _open(shell: InteractiveShell, value: Any) -> None:
    try:
        explorer = explore(value)
    except ValueError as error:
        _show_still(value, f"No explorer: {error}")
        return
    # Like IPython's `_`, this is the only way back to what the user goes on to tune.
    shell.push({"_explorer": explorer}, interactive=False)
    display(explorer)


def _show_still(value: Any, reason: str) -> None:
    """The summary and a picture, for a value that has no data to explore or is too large."""
    from splinewidgets import figures  # matplotlib would hold up every explorer.

    note = f'<p class="tex2jax_ignore mathjax_ignore">{escape(reason)}</p>'
    summary = {"text/plain": f"{value!r}\n{reason}", "text/html": value._repr_html_() + note}
    display(summary, raw=True)
    try:
        picture = figures.png(views.scenes(value))
    except ValueError:  # Too large to draw as well, which the note has said.
        return
    display({"image/png": b64encode(picture).decode()}, raw=True)
