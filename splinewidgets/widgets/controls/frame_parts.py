"""The parts of an explorer's frame that act in the browser."""

import traitlets

from splinewidgets.widgets.controls.bars import Buttons
from splinewidgets.widgets.frontend import bundle
from splinewidgets.widgets.part import Part


class MenuButton(Part):
    """Opens and closes the box that follows it."""

    _esm = bundle("frame/menu.js")

    label = traitlets.Unicode().tag(sync=True)
    hint = traitlets.Unicode().tag(sync=True)


class FrameBar(Buttons):
    """The handout, the list of keys, and Expand. It carries the style sheet of the whole frame."""

    _esm = bundle("frame/frame_bar.js")
    _css = bundle("styles/frame.css")

    def download(self, name: str, text: str) -> None:
        """Save a page in the browser of whoever has asked for one."""
        self.send({"download": name}, [text.encode()])
