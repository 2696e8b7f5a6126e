"""The explorers in the commonest window: a laptop's, with the file browser open."""

SETUP = """
import splinewidgets as sw
spectra = sw.Curves.from_wide(sw.datasets.tecator())
splinet = sw.Splinet([900, 930, 960, 1000], domain=spectra.domain)
"""
CALLS = [
    "sw.explore('longitude', 'elevation', data=sw.datasets.andes())",
    "sw.explore(['longitude', 'latitude'], 'elevation', data=sw.datasets.hawaii(), n_knots=2)",
    "sw.explore(spectra)",
    "sw.explore(sw.fpca(spectra, splinet))",
    "sw.explore(splinet)",
    "sw.explore(splinet.bsplines, lesson='influence')",
]


def test_no_explorer_needs_scrolling_beside_the_file_browser(lab):
    lab.page.evaluate("() => window.jupyterapp.shell.expandLeft()")
    lab.execute(SETUP)
    notebook = lab.page.locator(".jp-NotebookPanel-notebook")
    for call in CALLS:
        explorer = lab.run(call).locator(".sw-explorer")
        explorer.locator(".sw-facts > *").first.wait_for()
        explorer.locator(".sw-plot-over").first.wait_for()
        box = explorer.bounding_box()
        assert box["width"] < 1000
        assert box["height"] < notebook.bounding_box()["height"], call
