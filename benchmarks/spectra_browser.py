"""A drag among the thousands of knots of peaked spectra, beside an empty round trip."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.browser import STEP, _drag
from benchmarks.harness import Table, duration, verdict
from benchmarks.spectra import COLUMNS
from tests.browser.pages import launch

_HERE = Path(__file__).parent
_METHOD = "The drag is in JupyterLab, zoomed in on the knots, and timed as under In the browser."


def tables() -> Iterator[Table]:
    with launch() as lab:
        lab.page.evaluate((_HERE / "browser_timer.js").read_text(encoding="utf-8"))
        lab.execute((_HERE / "browser_cells.py").read_text(encoding="utf-8"))
        empty = lab.run("empty()")
        output = lab.run(
            "sample = sw.simulate.peaked_spectra(200, n_points=10**6, n_peaks=2000)\n"
            "explorer = sw.explore(sample.curves)\nexplorer"
        )
        output.locator(".sw-crowd").click()
        ours, trip = (
            median(_drag(lab, handles, STEP))
            for handles in (output.locator(".sw-thumb"), empty.locator(".noUi-handle"))
        )
    measure = f"A drag's redraw, beside an empty round trip's {duration(trip)}"
    row = (measure, f"{ours / trip:.1f}×", "at most 3×", verdict(ours <= 3 * trip))
    yield Table("Peaked spectra", COLUMNS, [row], _METHOD)
