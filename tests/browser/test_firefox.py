"""The two kinds of plot in a second browser."""

from tests.browser.firefox import firefox
from tests.browser.pages import new_notebook

CELLS = [
    "import splinewidgets as sw\n"
    "sw.explore('longitude', 'elevation', data=sw.datasets.andes(), n_knots=4)",
    "sw.explore(['longitude', 'latitude'], 'elevation', data=sw.datasets.hawaii(), n_knots=1)",
]
KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"


def part(explorer, selector):
    return f"document.querySelectorAll('.sw-explorer')[{explorer}]?.querySelector('{selector}')"


def test_a_curve_and_a_surface_follow_their_knots(lab_server):
    _, address = new_notebook(lab_server, CELLS)
    with firefox() as tab:
        tab.visit(address, 1280, 720)
        tab.until(f"{KERNEL}?.connectionStatus === 'connected'")
        tab.until("!document.querySelector('#jupyterlab-splash')")
        tab.errors.clear()  # Whatever the host logs while it starts is not ours.
        tab.value("jupyterapp.commands.execute('notebook:run-all-cells')")
        pictures = [
            f"{part(0, '.sw-plot-easel canvas')}?.toDataURL()",
            f"{part(1, '.sw-trace')}?.getAttribute('d')",
        ]
        tab.until(pictures[1])
        for explorer, picture in enumerate(pictures):
            tab.until(f"{part(explorer, '.tick')} && !document.querySelector('.sw-waiting')")
            tab.drag(part(explorer, ".sw-expand"), 0)
            tab.until(f"{part(explorer, '.sw-body')}.clientWidth > 1200")
            facts, thumb = f"{part(explorer, '.sw-facts')}.textContent", part(explorer, ".sw-thumb")
            # The picture is read two frames on, when it has its new size.
            later = f"requestAnimationFrame(() => (window.before = [{picture}, {facts}]))"
            tab.value(f"(window.before = null, requestAnimationFrame(() => {later}))")
            tab.until("window.before")
            knot = float(tab.value(f"{thumb}.ariaValueNow"))
            tab.drag(thumb, -60)
            tab.until(f"{picture} !== before[0] && {facts} !== before[1]")
            assert float(tab.value(f"{thumb}.ariaValueNow")) < knot
            tab.drag(part(explorer, ".sw-return"), 0)
        tab.value(f"{KERNEL}.shutdown()")
        assert not tab.errors
