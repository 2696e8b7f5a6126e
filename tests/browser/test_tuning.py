"""Nothing tuned is lost: the notebook extension, in JupyterLab and in Notebook 7."""

import json
import re
import subprocess
import sys

import nbformat
import pytest

from splinewidgets.widgets.notebook.saved_output import TUNING
from tests.browser.pages import expect, new_notebook, visit
from tests.browser.servers import serve

CELL = """import splinewidgets as sw
andes = sw.datasets.andes()
e = sw.explore("longitude", "elevation", data=andes, n_knots=3)
e"""
KNOTS = "e.result.knots"


@pytest.fixture(scope="module", params=["lab", "notebook"])
def server(request):
    if request.param == "lab":
        yield request.getfixturevalue("lab_server")
    else:
        with serve("notebook") as started:
            yield started


@pytest.fixture
def tab(browser, server):
    with visit(browser, server, [CELL]) as notebook:
        yield notebook


def button(output, name):
    return output.locator(".sw-explorer:visible").get_by_role("button", name=name, exact=True)


def drag(tab, output, dx=-40):
    """Drag the first knot, and return as soon as the mouse is up."""
    expect(output.locator(".tick").first).to_be_attached()
    thumb = output.get_by_role("slider", name="Knot 1 of").first
    thumb.hover()  # This waits until the layout holds still.
    tab.drag(thumb, dx)


def tuned(tab, output, dx=-40):
    """Drag the first knot, and return the knots once the kernel has them."""
    steps = tab.value("e.session.revision")
    drag(tab, output, dx)
    tab.wait(f"e.session.revision > {steps}")
    return tab.value(KNOTS)


def sources(tab):
    return [cell.source for cell in tab.save().cells]


def reload(tab):
    tab.page.reload()
    tab._wait_for_kernel()
    tab.errors.clear()
    return tab.page.locator(".jp-Cell-outputArea").first


def tune_save_restart_reopen_restore(tab):
    output = tab.rerun(0)
    first, before = tab.value(KNOTS), tab.save().cells[0].outputs[1].data["image/png"]
    expect(button(output, "Restore tuning")).to_be_hidden()
    tab.press(output, "Pin")
    expect(output.get_by_text("Pin 1").first).to_be_visible()
    drag(tab, output)
    _, picture, record = tab.save().cells[0].outputs  # With no pause at all.
    knots = tab.value(KNOTS)
    assert knots != first
    assert picture.data["image/png"] != before
    assert tab.value("e.code()") in record.data["text/plain"]
    assert "before the last edit" not in record.data["text/plain"]

    tab.restart()
    tab.press(output, "Copy code")
    expect(output.get_by_text("Copied to the clipboard")).to_be_visible()
    assert repr(knots[0]) in tab.page.evaluate("navigator.clipboard.readText()")

    output = reload(tab)
    expect(output.locator(".sw-record")).to_contain_text("Pin 1")
    expect(output.locator("img")).to_be_visible()
    # The widget manager says this to the console too.
    tab.until(lambda: any("model not found" in error for error in tab.errors))
    tab.errors.clear()
    expect(output.get_by_text("Error displaying widget")).to_be_hidden()

    for _ in range(2):
        output = tab.rerun(0)
        expect(button(output, "Restore tuning")).to_be_visible()
        assert tab.value(KNOTS) == first
    button(output, "Restore tuning").click()
    expect(button(output, "Restore tuning")).to_be_hidden()
    assert tab.value(f"[{KNOTS}, list(e.comparison.index)]") == [knots, ["On screen", "Pin 1"]]
    expect(output.locator(".sw-record")).to_be_hidden()


def test_tune_save_restart_reopen_restore(tab):
    tune_save_restart_reopen_restore(tab)


def test_reload_drag_export(tab, tmp_path):
    tab.rerun(0)
    before = tab.save().cells[0].outputs[1].data["image/png"]
    output = reload(tab)
    drag(tab, output)
    picture = tab.save().cells[0].outputs[1].data["image/png"]
    assert picture != before
    command = [sys.executable, "-m", "nbconvert", "--to", "html", "--output-dir", tmp_path]
    subprocess.run([*command, tab.file], check=True, capture_output=True)

    page = tab.page.context.new_page()
    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.goto((tmp_path / f"{tab.file.stem}.html").as_uri())
    assert page.locator(".jp-OutputArea img:visible").get_attribute("src").endswith(picture.strip())
    for label, figure in tab.value("e.status.facts"):
        expect(page.locator(".sw-record")).to_contain_text(f"{label} {figure}")
    expect(page.locator(".sw-record pre")).to_have_text(tab.value("e.code()"))


def test_keep_in_cell_then_a_headless_run(tab):
    output = tab.rerun(0)
    state = output.locator(".sw-in-cell")
    expect(state).to_have_text("In the cell")
    written = []
    for dx in (-40, 15):
        knots = tuned(tab, output, dx)
        expect(state).to_have_text("Keep in cell")
        button(output, "Keep in cell").click()
        expect(state).to_have_text("In the cell")
        written += sources(tab)
    assert [source.count("knots=") for source in written] == [1, 1]

    notebook = nbformat.read(tab.file, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(f"print({KNOTS}.tolist())"))
    nbformat.write(notebook, headless := tab.file.with_name(f"headless_{tab.file.name}"))
    command = [sys.executable, "-m", "nbconvert", "--execute", "--inplace", headless]
    subprocess.run(command, check=True, capture_output=True)
    assert json.loads(nbformat.read(headless, as_version=4).cells[-1].outputs[0].text) == knots

    tab.page.locator(".jp-Cell .cm-content").first.click()
    tab.page.keyboard.press("Control+z")
    expect(state).to_have_text("Keep in cell")
    assert sources(tab) == written[:1]
    tab.page.keyboard.press("Control+Shift+z")
    expect(state).to_have_text("In the cell")

    output = tab.rerun(0)
    expect(output.locator(".sw-in-cell")).to_have_text("In the cell")
    expect(button(output, "Restore tuning")).to_be_hidden()


def test_a_call_in_a_loop_gets_one_cell_below(lab):
    source = CELL.replace("e = sw", "for _n in [1]:\n    e = sw")
    output = lab.run(source)
    for dx in (-40, 15):
        knots = tuned(lab, output, dx)
        button(output, "Keep in cell").click()
        expect(output.locator(".sw-in-cell")).to_have_text("In the cell")
    first, below = sources(lab)
    assert (first, below[:9]) == (source, "e.update(")
    lab.rerun(0)
    lab.rerun(1)
    assert lab.value(KNOTS) == knots
    expect(output.locator(".sw-in-cell")).to_have_text("In the cell")


def test_an_old_notebook_finds_its_cell_below_after_reopening(browser, lab_server):
    source = CELL.replace("e = sw", "for _n in [1]:\n    e = sw")
    file, _ = made = new_notebook(lab_server, [source])

    def drop_ids():
        notebook = json.loads(file.read_text()) | {"nbformat_minor": 4}
        for cell in notebook["cells"]:
            cell.pop("id", None)
        file.write_text(json.dumps(notebook))

    drop_ids()
    with visit(browser, lab_server, notebook=made) as tab:
        for dx in (-40, 15):
            output = tab.rerun(0)
            knots = tuned(tab, output, dx)
            button(output, "Keep in cell").click()
            expect(output.locator(".sw-in-cell")).to_have_text("In the cell")
            assert len(sources(tab)) == 2
            drop_ids()
            expect(reload(tab).locator(".sw-in-cell")).to_have_text("In the cell")
        tab.rerun(0)
        tab.rerun(1)
        assert tab.value(KNOTS) == knots


def test_a_tuning_in_a_records_metadata_as_in_0_2_0_is_restored(browser, lab_server):
    with visit(browser, lab_server, [CELL]) as tab:
        knots = tuned(tab, tab.rerun(0))
        notebook = tab.save()
    (cell,) = notebook.cells
    record = cell.outputs[-1]
    record.metadata["splinewidgets"].update(record.data.pop(TUNING))
    cell.outputs, cell.metadata = [record], {}  # As if tuned where there was no extension.
    file, _ = made = new_notebook(lab_server, [])
    nbformat.write(notebook, file)
    with visit(browser, lab_server, notebook=made) as tab:
        button(tab.rerun(0), "Restore tuning").click()
        tab.wait(f"{KNOTS}.tolist() == {knots}")


def test_keep_in_cell_says_when_it_cannot(lab):
    output = lab.run(
        "import splinewidgets as sw\n"
        "for part in [sw.datasets.andes()]:\n"
        "    display(sw.explore('longitude', 'elevation', data=part, n_knots=3))\n"
        "del part"
    )
    drag(lab, output)
    button(output, "Keep in cell").click()
    expect(output.locator(".sw-error")).to_contain_text("Nothing was kept")
    expect(output.locator(".sw-in-cell")).to_have_text("Keep in cell")
    assert len(sources(lab)) == 1


def test_tuning_afresh_does_not_cost_the_earlier_tuning(lab):
    output = lab.run(CELL)
    earlier = tuned(lab, output)
    lab.rerun(0)
    tuned(lab, output, 25)
    lab.rerun(0)
    button(output, "Earlier tunings").click()
    expect(output.locator(".sw-tunings > div")).to_have_count(2)
    output.locator(".sw-tunings > div").last.get_by_role("button").first.click()
    lab.wait(f"{KNOTS}.tolist() == {earlier}")


def test_the_saved_picture_turns_with_a_surface(lab):
    output = lab.run(
        "import splinewidgets as sw\n"
        "b = sw.BSplineBasis([], domain=(0, 1))\ne = sw.explore(sw.TensorBasis(b, b)); e"
    )
    output.locator(".sw-walls").wait_for()
    before, view = lab.save().cells[0].outputs[1].data["image/png"], lab.value("e.surface.view")
    lab.drag(lab.point(output.locator(".sw-walls"), 0.1, 0.15), 80, 10)
    lab.wait(f"list(e.surface.view) != {view}")
    assert lab.save().cells[0].outputs[1].data["image/png"] != before


def test_an_edit_just_before_a_rerun_is_offered_and_the_old_explorer_goes(lab):
    output = lab.run(CELL)
    count = "len(__import__('ipywidgets').widgets.widget._instances)"
    first, widgets = lab.value(KNOTS), lab.value(count)
    lab.execute("import time; e.on_change(lambda fit: time.sleep(0.3))")
    drag(lab, output)
    lab.rerun(0)
    button(output, "Restore tuning").click()
    lab.wait(f"{KNOTS}.tolist() != {first}")
    assert lab.value(count) == widgets
