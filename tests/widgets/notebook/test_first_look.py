"""What a cell shows while an explorer opens, and what it need not load."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from IPython.utils.capture import capture_output

from splinewidgets.views.glimpse import glimpse
from splinewidgets.widgets.notebook.sketch import sketch

DATA = "x = np.linspace(0, 1, 50_000); y = np.sin(9 * x) + np.cos(999 * x)"
FLAT = """
import sys, splinewidgets as sw, splinewidgets.extension
assert "ipywidgets" not in sys.modules  # The data are shown before it loads.
sw.explore("longitude", "elevation", data=sw.datasets.andes(), n_knots=1)
sw.explore(sw.BSplineBasis([0.5], domain=(0, 1)))
assert not {"matplotlib", "pythreejs"} & set(sys.modules)
"""


@pytest.fixture
def opening(cells, monkeypatch):
    """Gives the HTML that a call shows in turn, in a shell that has a kernel."""
    monkeypatch.setattr(cells.shell, "kernel", SimpleNamespace(get_parent=dict), raising=False)
    cells.run(DATA)

    def run(call):
        with capture_output() as captured:
            cells.shell.run_cell(f"e = {call}")
        assert [each.update for each in captured.outputs[:1]] == [False]
        assert all(each.update for each in captured.outputs[1:])
        return [each.data["text/html"] for each in captured.outputs]

    return run


def test_a_flat_explorer_opens_without_matplotlib_or_pythreejs():
    subprocess.run([sys.executable, "-c", FLAT], check=True)


def test_many_rows_are_shown_with_a_bar_before_any_fit_and_then_make_way(opening):
    first, *_, last = opening("sw.explore(x, y, n_knots=2, fitter=lambda *_, **__: 1 / 0)")
    assert "<progress>" in first
    assert "Data (2,000 of 50,000)" in first
    assert last == ""


def test_hidden_rows_stay_hidden(opening):
    shown = opening("sw.explore(x, y, n_knots=2, show=['band'], fitter=lambda *_, **__: 1 / 0)")
    assert "<progress>" in shown[0]
    assert not any("<svg" in html for html in shown)


def test_bad_input_is_left_for_the_fit_to_refuse(opening, cells):
    assert "<svg" not in opening("sw.explore('longitude', 'height', data=andes)")[0]
    assert "elevation" in str(cells.shell.last_execution_result.error_in_exec)


def test_yes_and_no_are_shown_as_shares_along_dates():
    days = pd.date_range("2020-01-01", periods=4000)
    table = pd.DataFrame({"<day>": days, "died": np.repeat(["No", "Yes"], 2000)})
    table.loc[7, "died"] = None
    chart = glimpse("<day>", "died", table, is_yes_no=True)
    assert chart.layers["data"].y.tolist() == [0] * 20 + [1] * 20
    html = sketch(chart)
    assert html.count("h0") == 40
    assert "&lt;day&gt;" in html
    assert ">2025<" in html


def test_a_log_scale_is_kept():
    html = sketch(glimpse([1, 10, 100], [0, 1, 2], is_log=True))
    assert "M500 500h0" in html
