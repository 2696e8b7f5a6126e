"""From a pointer move to the redrawn picture, in JupyterLab, beside an empty round trip."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.harness import Table, duration, verdict
from tests.browser.pages import launch

MOVES, WARM_UP, TURNS = 10, 2, 8
STEP = 5  # Pixels per move.
_HERE = Path(__file__).parent
_THUMB, _RANGE, _HANDLE = ".sw-thumb[role=slider]", ".sw-scrubber input", ".noUi-handle"
# What lies off screen is not painted, which would flatter it.
_SHOW_OUTPUT = "part => part.closest('.jp-OutputArea').scrollIntoView({block: 'center'})"
_METHOD = (
    "Headless Chromium with software rendering, at 1366 × 768. A time runs from the pointer event "
    "to the end of the frame that shows the last change that it caused, and is the median of "
    f"up to {MOVES * TURNS} moves. The empty round trip is a slider whose kernel callback sets a "
    "label; it and `interact` with matplotlib take turns with the explorer in one notebook. The "
    "first picture is timed from running the cell to the drawn plot, fit and reduction included."
)


@dataclass(frozen=True)
class Case:
    """An explorer and its `interact` peer, as calls in browser_cells.py, and what to drag."""

    work: str
    ours: str
    peer: str | None
    handle: str
    target: float
    drawn: str = ".tick"


CASES = (
    Case("Drag one of 50 knots; 10⁶ rows", "curve()", "curve_peer()", _THUMB, 1.5),
    Case("Drag one of 10 logistic knots; 10⁶ rows", "logistic()", None, _THUMB, 2),
    Case("Drag one of 10 Poisson knots; 10⁶ rows", "poisson()", None, _THUMB, 2),
    *(
        Case(f"Drag one of 5 knots; {name}, 10⁴ rows", f"outcome({name!r})", None, _THUMB, 2)
        for name in ("gamma", "Tweedie", "Student's t", "a quantile", "subjects' yes or no", "Cox")
    ),
    Case("Scrub through 50 steps; 10⁶ rows", "scrub()", "scrub_peer()", _RANGE, 1.5),
    Case("Drag a knot of a splinet of 200", "splinet()", "splinet_peer()", _THUMB, 1.5),
    Case("Drag a knot of 1,000 images of 128 × 128", "images()", None, _THUMB, 2),
    Case("Drag a knot of a surface and net", "surface()", "surface_peer()", _THUMB, 2, ".sw-walls"),
)
COLUMNS = (
    "Pointer move to redraw",
    "Ours",
    "Empty round trip",
    "Result",
    "Target",
    "Met",
    "`interact`",
    "First picture",
)


def tables() -> Iterator[Table]:
    """A row per case."""
    with launch() as lab:
        lab.page.evaluate((_HERE / "browser_timer.js").read_text(encoding="utf-8"))
        lab.execute((_HERE / "browser_cells.py").read_text(encoding="utf-8"))
        empty = lab.run("empty()")
        rows = [_row(lab, case, empty) for case in CASES]
    yield Table("In the browser", COLUMNS, rows, _METHOD)


def _row(lab: Any, case: Case, empty: Any) -> tuple[str, ...]:
    start = lab.page.evaluate("performance.now()")
    output = lab.run(f"explorer = {case.ours}\nexplorer")
    output.locator(f".sw-plot {case.drawn}").first.wait_for(state="attached")
    first = (lab.page.evaluate("performance.now()") - start) / 1000
    sliders = [output.locator(case.handle), empty.locator(_HANDLE)]
    if case.peer:
        peer = lab.run(case.peer)
        peer.locator("img").wait_for()
        sliders.append(peer.locator(_HANDLE))
    lab.execute("before = explorer.result")
    turns = [
        [_drag(lab, handles, STEP * (-1) ** turn) for handles in sliders] for turn in range(TURNS)
    ]
    ours, trip, *theirs = (
        median(time for turn in column for time in turn) for column in zip(*turns, strict=True)
    )
    if lab.value("explorer.result is before"):
        raise RuntimeError(f"{case.work}: the drags never reached the explorer")
    lab.execute("explorer.close()")
    met = verdict(ours <= case.target * trip)
    result, goal = f"{ours / trip:.2f}×", f"{case.target:g}×"
    return (
        case.work,
        duration(ours),
        duration(trip),
        result,
        goal,
        met,
        "".join(map(duration, theirs)),
        duration(first),
    )


def _drag(lab: Any, handles: Any, step: int) -> list[float]:
    """Seconds per move of the middle handle."""
    handles.first.wait_for()
    handle = handles.nth(handles.count() // 2)
    handle.evaluate(_SHOW_OUTPUT)
    x, y = lab.point(handle)
    lab.page.mouse.move(x, y)
    lab.page.mouse.down()
    lab.page.evaluate("redrawTimer.settle()")
    times = []
    for move in range(1, WARM_UP + MOVES + 1):
        lab.page.mouse.move(x + step * move, y)
        times.append(lab.page.evaluate("redrawTimer.result()"))
    lab.page.mouse.up()
    lab.wait("not explorer.busy")
    lab.page.evaluate("redrawTimer.settle()")
    return [time for time in times[WARM_UP:] if time is not None]
