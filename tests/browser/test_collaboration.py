"""Two people in one notebook, with jupyter-collaboration."""

import os
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from splinewidgets.widgets.notebook.saved_output import TUNING
from tests.browser.pages import expect, new_notebook, visit
from tests.browser.servers import serve
from tests.browser.test_tuning import CELL, KNOTS, button, tuned

SHARED = "window.notebookPanel.model.cells.get(0).sharedModel"
#: The cell as it is shared, and its outputs as this page shows them.
CELL_STATE = """() => {
    const cell = window.notebookPanel.model.cells.get(0);
    return {...cell.sharedModel.toJSON(), shown: cell.outputs.toJSON()};
}"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Once installed it changes every server, so it gets an environment on top of ours."""
    home = tmp_path_factory.mktemp("collaboration")
    venv.create(home, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    Path(paths["purelib"], "ours.pth").write_text(sysconfig.get_path("purelib"))
    python = Path(paths["scripts"], "python")
    subprocess.run([python, "-m", "pip", "install", "--quiet", "jupyter-collaboration"], check=True)
    variables = {
        "PYTHONPATH": paths["purelib"],
        "JUPYTER_PATH": str(home / "share" / "jupyter"),
        "JUPYTER_CONFIG_PATH": str(home / "etc" / "jupyter"),
    }
    with serve("lab", **variables) as started:
        yield started


def test_drags_by_two_people_leave_one_picture_and_one_record(browser, server):
    file, address = new_notebook(server, [CELL])
    elsewhere = file, address.replace("/workspaces/", "/workspaces/other-")
    with visit(browser, server, notebook=(file, address)) as ann:
        ann.rerun(0)
        with visit(browser, server, notebook=elsewhere) as bob:
            assert bob.page.evaluate("window.notebookPanel.model.collaborative")

            def is_saved(knots):
                first, second = (tab.page.evaluate(CELL_STATE) for tab in (ann, bob))
                assert max(len(first["outputs"]), len(second["outputs"])) < 6
                text = "".join(first["outputs"][-1]["data"]["text/plain"])
                is_rested = repr(knots[0]) in text and "before the last edit" not in text
                return is_rested and first["outputs"] == first["shown"] == second["shown"] and first

            for tab, dx in [(ann, -40), (bob, 15), (bob, 15), (ann, -10)]:
                output = tab.page.locator(".jp-Cell-outputArea").first
                knots = tuned(tab, output, dx)
                tab.page.mouse.move(0, 0)
                cell = tab.until(lambda knots=knots: is_saved(knots), "the saved output")
                marks = [each["metadata"].get("splinewidgets", {}) for each in cell["outputs"]]
                assert [mark.get("part") for mark in marks] == [None, "picture", "record"]
                (tuning,) = cell["metadata"]["splinewidgets"]["tunings"]
                assert tuning["key"] == cell["outputs"][-1]["data"][TUNING]["key"]

            # As if both had written at once.
            bob.page.evaluate(f"{SHARED}.updateOutputs(3, 3, {SHARED}.getOutputs().slice(1))")
            assert len(bob.until(lambda: is_saved(knots))["outputs"]) == 3

            button(bob.page.locator(".jp-Cell-outputArea").first, "Keep in cell").click()
            expect(ann.page.locator(".sw-in-cell")).to_have_text("In the cell")
            ann.rerun(0)
            assert ann.value(KNOTS) == knots
