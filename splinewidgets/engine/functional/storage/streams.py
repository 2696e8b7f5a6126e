"""Passes over blocks of curves, whether they are in memory, on disk or spread over a cluster.

The algorithms see only `Stream`, so all three run the same code.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Protocol, TypeVar

from splinewidgets.engine.arrays import Floats, Progress

Item = TypeVar("Item")
Item_co = TypeVar("Item_co", covariant=True)
Result = TypeVar("Result")

#: Partial sums are added in a tree this wide, so that few of them are alive at once.
_FAN_IN = 8


class Stream(Protocol[Item_co]):
    """Items that are made when a pass needs them and dropped after it."""

    #: Whether a pass reads nothing from disk or from workers.
    in_memory: bool

    def then(self, step: Callable[[Item_co], Result]) -> "Stream[Result]":
        """The stream of `step(item)`. Nothing is computed yet."""

    def kept(self) -> "Stream[Item_co]":
        """The same items, made once for all later passes if the data is in memory."""

    def collect(
        self, work: Callable[[Item_co], Result], progress: Progress | None = None
    ) -> list[Result]:
        """One pass that lists `work(item)`."""

    def total(self, work: Callable[[Item_co], Floats]) -> Floats:
        """One pass that adds up `work(item)`."""


@dataclass(frozen=True)
class LocalStream(Stream[Item]):
    """Items made one after another in this process."""

    makers: Sequence[Callable[[], Item]]
    in_memory: bool

    def then(self, step: Callable[[Item], Result]) -> Stream[Result]:
        return LocalStream([partial(_after, make, step) for make in self.makers], self.in_memory)

    def kept(self) -> Stream[Item]:
        if not self.in_memory:
            return self
        return LocalStream([partial(_same, make()) for make in self.makers], in_memory=True)

    def collect(
        self, work: Callable[[Item], Result], progress: Progress | None = None
    ) -> list[Result]:
        results = []
        for make in self.makers:
            results.append(work(make()))
            if progress:
                progress(len(results), len(self.makers))
        return results

    def total(self, work: Callable[[Item], Floats]) -> Floats:
        return reduce(operator.add, (work(make()) for make in self.makers))


@dataclass(frozen=True)
class DaskStream(Stream[Item]):
    """Items made by the active Dask scheduler, each by `make` from a tuple of `sources`.

    A source holds `dask.delayed` objects. All the steps on it run in one task.
    """

    sources: Sequence[tuple[Any, ...]]
    make: Callable[..., Item]
    in_memory = False

    def then(self, step: Callable[[Item], Result]) -> Stream[Result]:
        return DaskStream(self.sources, partial(_after, self.make, step))

    def kept(self) -> Stream[Item]:
        return self

    def collect(
        self, work: Callable[[Item], Result], progress: Progress | None = None
    ) -> list[Result]:
        results: list[Result] = delay(list)(self._each(work)).compute()
        if progress:
            progress(len(results), len(results))
        return results

    def total(self, work: Callable[[Item], Floats]) -> Floats:
        parts = self._each(work)
        while len(parts) > 1:
            parts = [delay(sum)(parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
        result: Floats = parts[0].compute()
        return result

    def _each(self, step: Callable[[Item], Any]) -> list[Any]:
        # As a node of its own, the step and the arrays it carries are sent once, not per block.
        shared = delay([partial(_after, self.make, step)], traverse=False)[0]
        return [delay(operator.call)(shared, *source) for source in self.sources]


def delay(value: Any, **options: Any) -> Any:
    from dask.delayed import delayed  # Dask is optional, and only its arrays lead here.

    return delayed(value, **options)


def _after(make: Callable[..., Item], step: Callable[[Item], Result], *source: Any) -> Result:
    return step(make(*source))


def _same(item: Item) -> Item:
    return item
