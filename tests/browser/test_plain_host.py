"""A host with none of JupyterLab: nbclassic, which sends no cell ids, on a kernel like Colab's."""

import json
import subprocess
import sys

import nbformat
import pytest

from splinewidgets.widgets.notebook.saved_output import TUNING
from tests.browser.pages import expect, painted, visit
from tests.browser.servers import serve
from tests.browser.test_hosts import SURFACE, drag_first_knot
from tests.browser.test_tuning import CELL

#: Colab's pins and our least traitlets, then what only those versions need.
OLD = ["ipython==7.34.0", "ipykernel==6.17.1", "jupyter-client==7.4.9", "traitlets==5.10.0"]
OLD += ["backcall", "decorator", "entrypoints", "nest-asyncio", "pickleshare"]
PROBE = """
import json, IPython, ipykernel, ipywidgets
print(json.dumps({
    "versions": [IPython.__version__, ipykernel.__version__],
    "request": get_ipython().kernel.get_parent()["metadata"],
    "hooks": len(get_ipython().events.callbacks["post_run_cell"]),
    "widgets": len(ipywidgets.widgets.widget._instances),
    "knots": e.result.knots.tolist(),
}))
"""
RUN = """([index, source]) => new Promise((resolve) => {
    const cell = Jupyter.notebook.get_cell(index);
    if (source) cell.set_text(source);
    cell.execute();
    const poll = setInterval(() => {
        if (typeof cell.input_prompt_number !== "number") return;
        clearInterval(poll);
        resolve();
    }, 50);
})"""
IS_READY = """() => window.Jupyter?.notebook?.kernel?.is_connected()
    && Jupyter.notebook.kernel.info_reply.status && Jupyter.notebook.kernel.widget_manager
    && ["anywidget", "bqplot", "bqscales", "jupyter-datawidgets", "jupyter-threejs"].every(
        (name) => requirejs.defined(`nbextensions/${name}/extension`))"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("colab")
    install = ["pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", home / "site"]
    subprocess.run([sys.executable, "-m", *install, *OLD], check=True)
    (spec := home / "kernels" / "python3").mkdir(parents=True)
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    kernel = {"argv": argv, "display_name": "Old", "language": "python"}
    kernel["env"] = {"PYTHONPATH": str(home / "site")}
    (spec / "kernel.json").write_text(json.dumps(kernel))
    # Voilà turns on an extension that it does not ship.
    (home / "nbconfig").mkdir()
    (home / "nbconfig/notebook.json").write_text('{"load_extensions": {"voila/extension": false}}')
    with serve("nbclassic", JUPYTER_PATH=str(home), JUPYTER_CONFIG_PATH=str(home)) as started:
        yield started


def run(tab, index, source=None):
    tab.page.evaluate(RUN, [index, source])
    return tab.page.locator(".code_cell .output").nth(index)


def test_an_explorer_is_shown_once_is_saved_and_is_freed_by_a_rerun(browser, server):
    with visit(browser, server, [CELL, PROBE, SURFACE]) as tab:
        tab.page.wait_for_function(IS_READY)

        def probe():
            return json.loads(run(tab, 1).locator(".output_stdout").inner_text())

        def opened(source):
            output = run(tab, 0, source)
            expect(output.locator(".sw-plot .tick").first).to_be_attached()
            expect(output.locator(".sw-record")).to_be_attached()
            expect(output.locator(".sw-record")).to_be_hidden()
            expect(output.locator("img")).to_be_hidden()
            expect(output.locator(".sw-waiting")).to_have_count(0)
            return output

        output, first = opened(CELL), probe()
        assert first["versions"] == ["7.34.0", "6.17.1"]
        assert "cellId" not in first["request"]
        expect(output.get_by_role("button", name="Keep in cell")).to_have_count(0)

        picture = output.locator("img").get_attribute("src")
        drag_first_knot(tab, output, lambda: painted(output.locator(".sw-plot").first))
        tab.page.mouse.move(0, 0)
        expect(output.locator("img")).not_to_have_attribute("src", picture)
        expect(output.locator(".sw-record")).not_to_contain_text("before the last edit")
        expect(output.locator("img")).to_be_hidden()
        knots = probe()["knots"]
        tab.page.evaluate("async () => { await Jupyter.notebook.save_notebook(); }")
        record = nbformat.read(tab.file, as_version=4).cells[0].outputs[-1]
        assert repr(knots[0]) in record.data["text/plain"]
        assert record.data[TUNING]["isTuned"]

        for edit in range(2):
            opened(f"{CELL}  # Edit {edit}")
        probe()  # The browser's word that a view has gone may come after the cell that cleared it.
        assert probe() == first

        surface = run(tab, 2)
        drag_first_knot(tab, surface, lambda: surface.locator(".sw-trace").get_attribute("d"))

        run(tab, 1, "e.close()")
        expect(output.locator("img")).to_be_visible()
        expect(output.locator(".sw-record")).to_be_visible()
