"""A distant kernel, and the first picture in a fresh one, in JupyterLab."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.harness import Table, duration, verdict
from tests.browser.pages import expect, visit
from tests.browser.servers import chromium, serve

WIGGLE = (Path(__file__).parent / "wiggle.js").read_text(encoding="utf-8")
THUMB = ".sw-thumb[role=slider]"
DELAY_MS, DRAG_MS, ROUNDS = 150, 3000, 3

_ROWS = """import numpy as np
rng = np.random.default_rng(0)
x = rng.uniform(0, 1, 10**6)
y = np.sin(12 * x**2) + rng.normal(0, 0.3, len(x))
knots = np.linspace(0, 1, 52)[1:-1]
"""
_OPEN = "import splinewidgets as sw\ne = sw.explore({})\ne"
ANDES = _OPEN.format('"longitude", "elevation", data=sw.datasets.andes()')
_LOGISTIC = _OPEN.format('x, y > 0, knots=knots[::5], family="binomial"')
_BARE = """import bqplot
scales = {"x": bqplot.LinearScale(), "y": bqplot.LinearScale()}
axes = [bqplot.Axis(scale=scales["x"]), bqplot.Axis(scale=scales["y"], side="left")]
bqplot.Figure(marks=[bqplot.Lines(x=[0, 1], y=[0, 1], scales=scales)], axes=axes)"""
_DRAGS = {
    "Drag a knot; andes": (ANDES, THUMB),
    "Drag one of 50 knots; 10⁶ rows": (_OPEN.format("x, y, knots=knots"), THUMB),
    "Scrub through 50 steps; 10⁶ rows": (
        _OPEN.format("x, y, knots=knots, step=25"),
        ".sw-scrubber input",
    ),
}
#: Notes the first frame that has each kind of picture.
_WATCH = """() => {
    const [start, kinds] = [performance.now(), {data: ".sw-sketch", chart: ".bqplot .tick"}];
    window.seen = {};
    const look = () => {
        for (const kind in kinds) {
            if (!document.querySelector(kinds[kind])) continue;
            seen[kind] ??= (performance.now() - start) / 1000;
        }
        if (!seen.chart) requestAnimationFrame(look);
    };
    look();
}"""


def tables() -> Iterator[Table]:
    """Redraws at a distance, then first pictures."""
    with serve() as server, chromium() as browser:
        with visit(browser, server) as lab:
            lab.execute(_ROWS)
            rows = [_distant(lab, work, *case) for work, case in _DRAGS.items()]
        yield Table(
            "A distant kernel",
            ("Redraws a second", "Near", f"{DELAY_MS} ms further", "Result", "Target", "Met"),
            rows,
            f"The pointer moves at every frame for {DRAG_MS // 1000} s, and the frames that redraw "
            f"the chart are counted; medians of {ROUNDS} drags in turns. The page holds back each "
            "message to the kernel by the delay.",
        )
        yield _first_pictures(browser, server)


def press(tab: Any, handles: Any) -> Any:
    """Put the mouse down on the middle handle, and give that."""
    handles.first.wait_for()
    handle = handles.nth(handles.count() // 2)
    tab.page.mouse.move(*tab.point(handle))
    tab.page.mouse.down()
    return handle


def _distant(lab: Any, work: str, cell: str, handles: str) -> tuple[str, ...]:
    output = lab.run(cell)
    output.locator(".sw-plot .tick").first.wait_for(state="attached")
    lab.press(output, "Expand")
    rates: dict[int, list[float]] = {0: [], DELAY_MS: []}
    for delay in [*rates] * ROUNDS:
        lab.delay(delay)
        rates[delay].append(press(lab, output.locator(handles)).evaluate(WIGGLE, DRAG_MS))
        lab.page.mouse.up()
        expect(output.locator(".sw-waiting")).to_have_count(0)
        lab.wait("not e.busy")
    lab.delay(0)
    lab.page.keyboard.press("Escape")
    lab.execute("e.close()")
    near, far = map(median, rates.values())
    return work, f"{near:.0f}", f"{far:.0f}", f"{far / near:.2f}", "0.7", verdict(far >= 0.7 * near)


def _first_pictures(browser: Any, server: Any) -> Table:
    cells = [("", _BARE), ("", ANDES), (_ROWS, _LOGISTIC)]
    rounds = [[_seen(browser, server, *cell) for cell in cells] for _ in range(ROUNDS)]
    bare, andes, large = (
        {kind: median(each[kind] for each in column) for kind in column[0]}
        for column in zip(*rounds, strict=True)
    )

    def row(work: str, ours: float, peer: str, theirs: float, target: float) -> tuple[str, ...]:
        met, result = verdict(ours <= target * theirs), f"{ours / theirs:.1f}×"
        return work, duration(ours), peer, duration(theirs), result, f"{target:g}×", met

    figure = "A bare bqplot figure", bare["chart"], 3
    rows = [
        row("andes: the data", andes["data"], *figure),
        row("andes: the explorer", andes["chart"], *figure),
        row("10⁶ rows, logistic: the data", large["data"], "andes' data", andes["data"], 1.5),
        ("10⁶ rows, logistic: the explorer", duration(large["chart"]), *[""] * 5),
    ]
    return Table(
        "The first picture in a fresh kernel",
        ("From running the cell to", "Ours", "Peer", "Peer's", "Result", "Target", "Met"),
        rows,
        f"Medians of {ROUNDS} runs in turns, each in a new page and kernel, imports included. "
        "The data come as a still picture under a progress bar, until the explorer takes over.",
    )


def _seen(browser: Any, server: Any, setup: str, cell: str) -> dict[str, float]:
    with visit(browser, server, [cell]) as lab:
        lab.execute(setup)
        lab.page.evaluate(_WATCH)
        lab.rerun(0)
        lab.page.wait_for_function("seen.chart")
        return lab.page.evaluate("seen")
