"""A wheel and a git URL install without Node, and work away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from splinewidgets.cli import shipped_notebooks
from tests.browser.pages import expect, visit
from tests.browser.servers import serve
from tests.browser.test_tuning import CELL, tune_save_restart_reopen_restore

ROOT = Path(__file__).parents[2]


@pytest.fixture
def pip(tmp_path):
    """pip, offline, with nothing but git on its PATH."""
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "git").symlink_to(shutil.which("git"))

    def run(*words):
        options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
        command = [sys.executable, "-m", "pip", *words, *options]
        subprocess.run(command, env=os.environ | {"PATH": str(tools)}, cwd=tmp_path, check=True)

    return run


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_has_working_widgets_and_the_notebooks(lab, pip, tmp_path, source):
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        pip("wheel", ROOT)
        (package,) = tmp_path.glob("*.whl")
        with zipfile.ZipFile(package) as wheel:
            assert not [name for name in wheel.namelist() if "node_modules" in name]
    target = tmp_path / "site"
    pip("install", "--target", target, package)

    output = lab.run(
        f"import sys; sys.path.insert(0, {str(target)!r})\n"
        "import splinewidgets as sw, splinewidgets.cli\n"
        "data = sw.datasets.hawaii()\n"
        "e = sw.explore(['longitude', 'latitude'], 'elevation', data=data, n_knots=2)\n"
        "first = e.result.knots[0][0]; e"
    )
    assert Path(lab.value("sw.__file__")).is_relative_to(target)
    notebooks = lab.value("[str(file) for file in sw.cli.shipped_notebooks()]")
    assert [Path(file).parent for file in notebooks] == [target / "splinewidgets/notebooks"] * len(
        shipped_notebooks()
    )
    expect(output.locator(".sw-walls")).to_be_attached()
    lab.drag(output.get_by_role("slider", name="Knot 1 of").first, -30, 0)
    lab.wait("e.result.knots[0][0] < first")


def test_the_extension_in_a_wheel_keeps_the_tuning(browser, pip, tmp_path):
    pip("wheel", ROOT)
    target = tmp_path / "site"
    pip("install", "--target", target, *tmp_path.glob("*.whl"))
    shared = target / "share" / "jupyter"
    with (shared / "labextensions/splinewidgets/static/remoteEntry.js").open("a") as script:
        script.write("globalThis.isFromTheWheel = true;")
    with (
        serve("lab", PYTHONPATH=str(target), JUPYTER_PATH=str(shared)) as server,
        visit(browser, server, [CELL]) as tab,
    ):
        tune_save_restart_reopen_restore(tab)
        assert tab.page.evaluate("globalThis.isFromTheWheel")
        assert Path(tab.value("sw.__file__")).is_relative_to(target)
