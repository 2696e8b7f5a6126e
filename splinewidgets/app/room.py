"""Who holds a kernel, and until when. It knows no server."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from uuid import uuid4

#: Seconds that a kernel waits for a page that is out of touch, as on a locked phone.
PATIENCE = 120
# A kernel that is ended as it starts fills the log with errors.
_START_UP = 5


@dataclass
class _Seat:
    deadline: float = math.inf
    sockets: int = 0
    is_loading: bool = True
    is_deserted: bool = False


class Room:
    """A seat for each page, named by the id of its kernel, from the request to the tab's end."""

    def __init__(self, size: int, idle: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.size, self.idle, self._clock = size, idle, clock
        self._seats: dict[str, _Seat] = {}

    def __contains__(self, seat: str) -> bool:
        return seat in self._seats

    def admit(self) -> str | None:
        """A new seat, unless all are taken."""
        if len(self._seats) >= self.size:
            return None
        self._seats[seat := str(uuid4())] = _Seat()
        return seat

    def free(self, seat: str) -> None:
        self._seats.pop(seat, None)

    def deserted(self) -> str | None:
        """Of the seats whose pages have gone without a word, the first that would be freed."""
        gone = {name: seat.deadline for name, seat in self._seats.items() if seat.is_deserted}
        return min(gone, key=gone.__getitem__, default=None)

    def is_over(self, seat: str, unused: float) -> bool:
        """Whether a kernel should end, given the seconds since it last did anything."""
        held = self._seats.get(seat)
        if held is None or self._clock() >= held.deadline:
            return True
        return not held.is_loading and unused >= self.idle

    def loaded(self, seat: str) -> None:
        """The page has been sent, and should now connect."""
        if held := self._seats.get(seat):
            held.is_loading = False
            if not held.sockets:
                held.deadline = min(held.deadline, self._clock() + PATIENCE)

    def abandoned(self, seat: str) -> None:
        """The visitor has left while the page was being made."""
        if held := self._seats.get(seat):
            held.deadline, held.is_deserted = self._clock() + _START_UP, True

    def connected(self, seat: str, change: int) -> None:
        """A page has opened (1) or lost (-1) a connection to its kernel."""
        if held := self._seats.get(seat):
            held.sockets += change
            held.is_deserted = held.sockets <= 0
            held.deadline = self._clock() + PATIENCE if held.is_deserted else math.inf
