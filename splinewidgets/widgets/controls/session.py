"""The buttons that every explorer has."""

import traitlets

from splinewidgets.widgets.controls.bars import Buttons
from splinewidgets.widgets.frontend import bundle


class SessionBar(Buttons):
    """Undo, redo, reset and Copy code; with the notebook extension, Restore and Keep too.

    It presses "rest" when the user pauses after a change, and before the notebook is saved.
    """

    _esm = bundle("session/session_bar.js")
    _css = bundle("session/session_bar.css")

    can_undo = traitlets.Bool().tag(sync=True)
    can_redo = traitlets.Bool().tag(sync=True)
    can_reset = traitlets.Bool().tag(sync=True)
    revision = traitlets.Int().tag(sync=True)
    #: Pairs of a language and its code. The browser holds them, so that copying needs no kernel.
    scripts = traitlets.Any(()).tag(sync=True)
    #: How the explorer stands to its cell: see `Standing` in js/src/session/host.js.
    standing = traitlets.Dict().tag(sync=True)
