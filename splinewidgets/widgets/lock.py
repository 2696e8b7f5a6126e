"""Cells and the browser take turns with widgets.

On a kernel subshell, messages from the browser are handled on a thread of their own, while a cell
runs. There is one lock for all widgets, since explorers that are linked would deadlock on two.
"""

from threading import RLock

#: Held while a message from the browser is handled, and while Python changes an explorer.
WIDGET_LOCK = RLock()
