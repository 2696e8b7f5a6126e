"""What an explorer keeps in mind while work for the browser goes on."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from splinewidgets.widgets.explorers.core.history import Snapshot

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

P = TypeVar("P", bound="DataclassInstance")
R = TypeVar("R")


@dataclass
class PendingWork(Generic[P, R]):
    """One piece of work, and the edits that have met it. With no `name` there is none."""

    name: str = ""
    #: The parameters of an edit that has yet to be shown, and whether it ends its gesture.
    awaited: P | None = None
    final: bool = True
    #: The newest edit that came during one move of a drag, to be computed next.
    queued: tuple[P, bool] | None = None
    #: Where an animation comes to rest if it is stopped.
    rest: Snapshot[P, R] | None = None
    #: Display parameters that have been set since the work began.
    looks: dict[str, Any] = field(default_factory=dict)

    def latest(self, shown: Snapshot[P, R]) -> P:
        """What the next edit builds on, so that one that overtakes slow work loses nothing."""
        if self.queued:
            return self.queued[0]
        heading = self.awaited or (self.rest or shown).parameters
        return replace(heading, **self.looks) if self.looks else heading

    def restyled(self, snapshot: Snapshot[P, R]) -> Snapshot[P, R]:
        """A snapshot with the display as it has been set since."""
        if not self.looks:
            return snapshot
        return Snapshot(replace(snapshot.parameters, **self.looks), snapshot.outcome)


def new_looks(old: P, new: P, display_only: Collection[str]) -> dict[str, Any] | None:
    """The display parameters that differ, or None if others do too."""
    looks = {name: getattr(new, name) for name in display_only}
    if replace(old, **looks) != new:
        return None
    return {name: value for name, value in looks.items() if value != getattr(old, name)}
