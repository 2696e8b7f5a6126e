"""The command line, with the real servers that it starts."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import nbformat
from playwright.sync_api import expect

from tests.browser.servers import PATIENCE


@contextmanager
def command(home, *words):
    """Run the command, which finds a free port, and give the address that it prints."""
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    program = [sys.executable, "-c", "from splinewidgets.cli import main; main()"]
    with subprocess.Popen(
        [*program, *words, "--no-browser"],
        env=os.environ | {name: str(home / name) for name in folders},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            found = (re.search(r"http://\S+token=\w+", line) for line in process.stdout)
            yield next(filter(None, found)).group()
        finally:
            process.terminate()
            process.communicate(timeout=PATIENCE)


def test_lab_opens_on_the_tour(browser, tmp_path):
    with (
        command(tmp_path, "lab", str(tmp_path / "course"), "--allow-root") as address,
        browser.new_page() as page,
    ):
        page.goto(address)
        expect(page.get_by_role("heading", name="A tour of splinewidgets")).to_be_visible()


def test_app_shows_results_without_code_on_loopback_behind_a_token(browser, tmp_path):
    file = tmp_path / "lecture.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("6 * 7007")]), file)
    with command(tmp_path, "app", str(file)) as address, browser.new_page() as page:
        assert address.startswith("http://127.0.0.1:")
        assert page.request.get(address.split("?")[0], max_redirects=0).status != 200
        page.goto(address)
        expect(page.get_by_text("42042")).to_be_visible()
        assert "6 * 7007" not in page.content()
