"""Twenty visitors of `splinewidgets app`, dragging at once."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import nbformat
import psutil

from benchmarks.harness import Table, duration
from benchmarks.hosts import ANDES, THUMB, WIGGLE, press
from tests.browser.pages import Tab, expect
from tests.browser.servers import chromium, command

VISITORS, DRAG_MS = 20, 10_000
_PHONE = {"width": 390, "height": 760}
_START = f"""(handle, [at, milliseconds]) => {{
    window.rate = new Promise((resume) => setTimeout(resume, at - Date.now()))
        .then(() => ({WIGGLE})(handle, milliseconds));
}}"""


def tables() -> Iterator[Table]:
    """One row. The visitors' browsers share the machine with the app, as phones would not."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        file = Path(folder, "andes.ipynb")
        nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(ANDES)]), file)
        app = stack.enter_context(command(file.parent, "app", str(file), f"--visitors={VISITORS}"))
        browser = stack.enter_context(chromium())
        tabs = [Tab(browser.new_page(viewport=_PHONE), file) for _ in range(VISITORS)]
        start = time.monotonic()
        for tab in tabs:
            tab.page.goto(app.address, wait_until="commit")
        for tab in tabs:
            tab.page.locator(".sw-plot .tick").first.wait_for(state="attached")
        seated = time.monotonic() - start
        with browser.new_page() as late:  # Left open, it would take the first free seat.
            if late.goto(app.address).status != 503:
                raise RuntimeError("One visitor too many was let in")

        handles = [press(tab, tab.page.locator(THUMB)) for tab in tabs]
        at, before = 1000 * (time.time() + 3), _cpu_seconds(app.process)
        for handle in handles:
            handle.evaluate(_START, [at, DRAG_MS])
        rates = [tab.page.evaluate("window.rate") for tab in tabs]
        cost = (_cpu_seconds(app.process) - before) / (sum(rates) * DRAG_MS / 1000)
        memory = sum(each.memory_info().rss for each in app.process.children())
        for tab in tabs:
            tab.page.mouse.up()
        for tab in tabs:
            expect(tab.page.locator(".sw-waiting")).to_have_count(0)
            expect(tab.page.get_by_role("button", name="Undo")).to_be_enabled()
        for tab in tabs:
            tab.page.goto("about:blank")
        tabs[0].until(lambda: not app.kernels(), "the kernels' end")
        if errors := [error for tab in tabs for error in tab.errors]:
            raise RuntimeError(errors[0])
    row = {
        "Visitors": str(VISITORS),
        "All have their picture after": duration(seated),
        "Redraws a second, median": f"{median(rates):.1f}",
        "Least": f"{min(rates):.1f}",
        "The app's CPU time a redraw": duration(cost),
        "Memory of a kernel": f"{memory / VISITORS / 1e6:.0f} MB",
    }
    yield Table(
        "A class in the app",
        list(row),
        [list(row.values())],
        f"All open andes together in pages of a phone's size, and drag a knot for "
        f"{DRAG_MS // 1000} s. Their browsers run on the same cores as the app. The run fails "
        "unless one more visitor is refused, "
        "every drag ends as a step, and no kernel is left once all have gone.",
    )


def _cpu_seconds(server: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in (server, *server.children()))
