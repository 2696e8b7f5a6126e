"""The states that an explorer has been in."""

from dataclasses import dataclass
from typing import Generic, TypeVar

Parameters = TypeVar("Parameters")
Outcome = TypeVar("Outcome")

MAX_UNDO_STEPS = 200


@dataclass(frozen=True)
class Snapshot(Generic[Parameters, Outcome]):
    """Frozen parameters, and what was computed from them."""

    parameters: Parameters
    outcome: Outcome


class History(Generic[Parameters, Outcome]):
    """Snapshots to undo and redo. They keep their outcomes, so that neither needs computing."""

    def __init__(self, first: Snapshot[Parameters, Outcome]) -> None:
        self.first = self.present = first
        self.past: list[Snapshot[Parameters, Outcome]] = []
        self.future: list[Snapshot[Parameters, Outcome]] = []

    def record(self, snapshot: Snapshot[Parameters, Outcome]) -> None:
        """Make a snapshot the present. It is a step only if its parameters are new."""
        if snapshot.parameters != self.present.parameters:
            self.past = [*self.past, self.present][-MAX_UNDO_STEPS:]
            self.future = []
        self.present = snapshot

    def undo(self) -> None:
        if self.past:
            self.future.append(self.present)
            self.present = self.past.pop()

    def redo(self) -> None:
        if self.future:
            self.past.append(self.present)
            self.present = self.future.pop()
