"""Hosts other than JupyterLab, and notebooks that have lost their kernel."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.pages import Notebook, painted, visit
from tests.browser.servers import serve
from tests.test_docs import ROOT, examples

CURVE = """
import splinewidgets as sw
sw.explore("longitude", "elevation", data=sw.datasets.andes(), n_knots=4)
"""
SURFACE = 'sw.explore(["longitude", "latitude"], "elevation", data=sw.datasets.hawaii(), n_knots=1)'
RECIPE = examples(ROOT / "docs" / "tasks" / "dashboards.md")[0]


def drag_first_knot(tab, output, read):
    """Drag, and wait for a change in what `read` gives, which only the kernel can have redrawn."""
    expect(output.locator(".tick").first).to_be_attached()
    tab.point(output.locator(".sw-track").first)
    tab.page.wait_for_timeout(1000)  # The plots lay themselves out again once they are in sight.
    before = read()
    tab.drag(output.get_by_role("slider", name=re.compile("^Knot")).first, -40)
    tab.until(lambda: read() != before, "a redraw")
    # Otherwise the drag's last edit could arrive after whatever the test does next.
    expect(output.locator(".sw-waiting")).to_have_count(0)


@pytest.mark.parametrize("host", ["notebook", "voila"])
def test_explorers_and_the_dashboard_recipe_answer_drags(browser, host):
    cells = [CURVE, SURFACE, RECIPE]
    with serve(host) as server, visit(browser, server, cells) as tab:
        if isinstance(tab, Notebook):
            for index in range(len(cells)):
                tab.rerun(index)
        curve, surface, recipe = (tab.page.locator(".jp-OutputArea").nth(n) for n in range(3))

        drag_first_knot(tab, curve, lambda: painted(curve.locator(".sw-plot").first))
        expect(curve.get_by_text("Edited", exact=True)).to_be_visible()
        expect(curve.locator("img")).to_be_hidden()

        drag_first_knot(tab, surface, lambda: surface.locator(".sw-trace").get_attribute("d"))
        expect(surface.locator(".sw-axis-name")).to_have_text(
            ["longitude", "latitude", "elevation"]
        )

        drag_first_knot(tab, recipe, lambda: painted(recipe))
        expect(recipe.get_by_text("6 knots, RSE")).to_be_visible()
        recipe.locator(".sw-plot-over").click()
        expect(recipe.get_by_text("7 knots, RSE")).to_be_visible()


def test_a_saved_notebook_exports_with_its_pictures(lab, tmp_path):
    lab.run(CURVE)
    lab.run(SURFACE).locator(".sw-walls").wait_for()
    lab.save()
    command = [
        sys.executable,
        "-m",
        "nbconvert",
        "--to",
        "html",
        "--output-dir",
        tmp_path,
        lab.file,
    ]
    subprocess.run(command, check=True, capture_output=True)

    page = lab.page.context.new_page()
    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.goto((tmp_path / f"{lab.file.stem}.html").as_uri())
    pictures = page.locator(".jp-OutputArea img:visible")
    expect(pictures).to_have_count(2)
    assert min(pictures.evaluate_all("images => images.map(image => image.naturalWidth)")) > 500
