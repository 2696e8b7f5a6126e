"""Every explorer in the windows that it is most used in: a laptop's, a projector's, a phone's."""

import pytest

from tests.browser.pages import expect, visit
from tests.browser.servers import serve

SETUP = """
import splinewidgets as sw
spectra = sw.Curves.from_wide(sw.datasets.tecator())
splinet = sw.Splinet([900, 930, 960, 1000], domain=spectra.domain)
basis = sw.BSplineBasis([2, 4, 7], domain=(0, 10))
names = {"longitude": "household_income", "latitude": "household_size"}
andes, terrain = sw.datasets.andes(), sw.datasets.hawaii().rename(columns=names)
"""
CALLS = {
    "curve": "sw.explore('longitude', 'elevation', data=andes)",
    "surface": "sw.explore(list(names.values()), 'elevation', data=terrain, n_knots=2)",
    "curves": "sw.explore(spectra)",
    "fpca": "sw.explore(sw.fpca(spectra, splinet))",
    "calibration": "sw.explore(sw.regress(spectra, 'fat'))",
    "splinet": "sw.explore(splinet)",
    "playground": "sw.explore(basis, lesson='recursion')",
    "net": "sw.explore(sw.TensorBasis(basis, basis), lesson='continuity')",
    "fourier": "sw.explore(sw.FourierBasis(5, domain=(0, 1)))",
    "challenge": "sw.challenge('longitude', 'elevation', data=andes)",
}
PROJECTOR = 853, 480  # 1280 × 720 at 150%.
# The main panel, all knots and scrubbers, and the top row: which are not wholly within a box?
OUT_OF_VIEW = """(explorer, [left, top, right, bottom]) => {
    const vital = ".sw-body > :first-child :is(.sw-plot, .sw-row), .sw-track, .sw-scrubber";
    return [...explorer.querySelectorAll(`.sw-top button, ${vital}, .sw-facts`)]
        .filter((part) => {
            const box = part.getBoundingClientRect();
            const column = part.closest(".sw-body > *")?.getBoundingClientRect().bottom ?? bottom;
            const isOut = box.left < left - 1 || box.right > right + 1 || box.top < top - 1;
            return part.checkVisibility() && (isOut || box.bottom > Math.min(column, bottom) + 1);
        })
        .map((part) => part.ariaLabel ?? part.className);
}"""


def ready(output):
    explorer = output.locator(".sw-explorer").first
    explorer.locator(".sw-facts > *").first.wait_for()
    explorer.locator(".sw-expand").wait_for()
    explorer.locator(".tick").first.wait_for(state="attached")
    return explorer


def assert_fits(explorer, width, height):
    """All that matters is in a window of this size, if that starts where the explorer does."""
    box = explorer.bounding_box()
    view = [box["x"], box["y"], box["x"] + width, box["y"] + height]
    assert explorer.evaluate(OUT_OF_VIEW, view) == []
    plot = explorer.locator(".sw-plot:visible").first.bounding_box()
    assert plot["width"] > 0.35 * box["width"]
    assert plot["height"] > 105


def test_every_explorer_fits_a_laptop_a_projector_and_a_phone(lab):
    lab.execute(SETUP)
    pane = lab.page.locator(".jp-NotebookPanel-notebook")
    for name, call in CALLS.items():
        print(name)  # Shown on a failure.
        lab.resize(1280, 720)
        lab.page.evaluate("() => window.jupyterapp.shell.expandLeft()")
        output = lab.run(f"e = {call}; e")
        explorer = ready(output)
        assert explorer.bounding_box()["width"] < 1000
        assert_fits(explorer, 1000, pane.bounding_box()["height"])
        assert explorer.locator(".sw-top").bounding_box()["height"] < 30

        lab.press(output, "Expand")
        lab.resize(*PROJECTOR)
        assert explorer.bounding_box()["y"] < 8
        assert_fits(explorer, *PROJECTOR)
        assert explorer.locator(".sw-top").bounding_box()["height"] < 30
        lab.resize(390, 844)
        assert explorer.evaluate(OUT_OF_VIEW, [0, 0, 390, 9999]) == []

        lab.page.keyboard.press("Escape")
        expect(lab.page.locator(".sw-expanded")).to_have_count(0)
        lab.execute("e.close()")


def test_every_explorer_fits_a_projector_as_an_app(browser):
    size = dict(zip(("width", "height"), PROJECTOR, strict=True))
    with (
        serve("voila") as server,
        visit(browser, server, [SETUP, *CALLS.values()], viewport=size) as tab,
    ):
        outputs = tab.page.locator(".jp-OutputArea:has(.sw-explorer)")
        expect(outputs).to_have_count(len(CALLS))
        for name, output in zip(CALLS, outputs.all(), strict=True):
            print(name)
            assert_fits(ready(output), *PROJECTOR)


def test_escape_closes_a_menu_then_an_enlarged_panel_then_the_window(lab):
    lab.execute(SETUP)
    output = lab.run(CALLS["surface"])
    explorer = ready(output)
    place, surface = explorer.bounding_box(), explorer.locator(".sw-spatial")
    labels = explorer.locator(".sw-knots > .sw-label")
    expect(labels).to_have_text(["household_income", "household_size"])
    assert not labels.evaluate_all("all => all.some((e) => e.scrollWidth > e.clientWidth)")
    expect(explorer.locator(".sw-ruler").last).to_contain_text("20")
    area = surface.bounding_box()
    assert area["width"] * area["height"] > 0.4 * place["width"] * place["height"]

    lab.press(output, "Expand")
    errors = explorer.locator(".sw-panel:has(.sw-scrubber)")
    errors.get_by_role("button", name="Enlarge").click()
    expect(surface).to_be_hidden()
    assert errors.bounding_box()["width"] == pytest.approx(1366, abs=30)
    explorer.get_by_role("button", name="Search").click()
    for closed in (".sw-open", ".sw-enlarged", ".sw-expanded"):
        expect(lab.page.locator(closed)).to_have_count(1)
        lab.page.keyboard.press("Escape")
        expect(lab.page.locator(closed)).to_have_count(0)
    assert explorer.bounding_box() == pytest.approx(place, abs=1)


def test_every_control_explains_itself_and_the_table_hides_no_row(lab):
    lab.execute(SETUP)
    explorer = ready(lab.run(f"e = {CALLS['curve']}; e"))
    silent = "all => all.filter((e) => !e.closest('[title]')?.title).map((e) => e.ariaLabel)"
    assert explorer.locator("button, select, input:not(.sw-bubble *)").evaluate_all(silent) == []
    lab.execute("for count in range(6): e.update(step=count); e.pin()")
    expect(explorer.get_by_role("row")).to_have_count(8)
    assert explorer.locator(".sw-models").evaluate("e => e.scrollHeight <= e.clientHeight")
