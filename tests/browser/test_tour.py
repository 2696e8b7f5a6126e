"""What a new user does first: run the whole tour, then use its explorers."""

import nbformat
from playwright.sync_api import expect

from splinewidgets.cli import shipped_notebooks
from tests.browser.pages import visit


def test_after_run_all_every_explorer_answers(browser, lab_server):
    cells = nbformat.read(shipped_notebooks()[0], as_version=4).cells
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    with visit(browser, lab_server, code) as lab:
        lab.command("notebook:run-all-cells")
        outputs = lab.page.locator(".jp-OutputArea-output").filter(has_text="Copy code")
        expect(outputs).to_have_count(4)
        for output in outputs.all():
            undo = output.get_by_role("button", name="Undo")
            expect(undo).to_be_disabled()
            output.get_by_role("slider", name="Knot 1 of").first.press("ArrowRight")
            expect(undo).to_be_enabled()
