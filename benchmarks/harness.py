"""Measuring, and the tables that suites return.

A suite is a module whose `tables()` yields Tables. It raises if its answer and the peer's differ.
"""

import os
import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

Work = Callable[[], object]

PEER_COLUMNS = ("Work", "Peer", "Ours", "Peer's", "Result", "Target", "Met")
GROWTH_COLUMNS = ("Work", "Ten times the size", "Time", "Peak memory", "Met")


@dataclass(frozen=True)
class Table:
    """Rows for the manual. Tables with one title are joined; `method` says how they came."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    method: str = ""


class MissingDataError(Exception):
    """A suite needs data that is not at hand."""


def dataset(name: str) -> Path:
    """A third-party data file, from the folder that SPLINEWIDGETS_DATASETS names."""
    folder = os.environ.get("SPLINEWIDGETS_DATASETS")
    if not folder or not (Path(folder) / name).is_file():
        raise MissingDataError(f"set SPLINEWIDGETS_DATASETS to a folder that holds {name}")
    return Path(folder) / name


def seconds(*works: Work, rounds: int = 7) -> list[float]:
    """Each work's median time. They take turns, so that a slow spell falls on all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, samples in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            samples.append(time.perf_counter() - start)
    return [median(samples) for samples in times]


def peak_bytes(work: Work) -> int:
    """The most memory that `work` holds at once, numpy's arrays included."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def duration(time_taken: float) -> str:
    """Seconds as short text."""
    return f"{time_taken:.3g} s" if time_taken >= 1 else f"{time_taken * 1000:.3g} ms"


def verdict(met: bool) -> str:
    """The last cell of a row with a target."""
    return "yes" if met else "**no**"


def against_peer(work: str, peer: str, ours: float, theirs: float, target: float) -> Table:
    """A row that must be `target` times faster than its peer."""
    result, goal = f"{theirs / ours:,.1f}× faster", f"{target:g}× faster"
    return _peer_row(work, peer, ours, theirs, result, goal, theirs >= target * ours)


def at_most(work: str, peer: str, ours: float, theirs: float, target: float) -> Table:
    """A row that may take `target` times as long as its peer."""
    result, goal = f"{ours / theirs:.1f}× the time", f"at most {target:g}×"
    return _peer_row(work, peer, ours, theirs, result, goal, ours <= target * theirs)


def _peer_row(
    work: str, peer: str, ours: float, theirs: float, result: str, goal: str, met: bool
) -> Table:
    row = (work, peer, duration(ours), duration(theirs), result, goal, verdict(met))
    return Table("Beside peers", PEER_COLUMNS, [row])


def growth(work: str, larger: str, small: Work, large: Work, rounds: int = 7) -> Table:
    """A row on how time and peak memory grow when `large` has ten times the input of `small`."""
    before, after = seconds(small, large, rounds=rounds)
    ratios = (after / before, peak_bytes(large) / peak_bytes(small))
    met = verdict(round(max(ratios), 1) <= 10)
    row = (work, larger, f"{ratios[0]:.1f}× ({duration(after)})", f"{ratios[1]:.1f}×", met)
    return Table("Growth", GROWTH_COLUMNS, [row])
