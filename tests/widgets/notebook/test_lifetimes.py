"""Running a cell again frees its old explorer, unless something shows it or refers to it."""

import gc
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from ipywidgets.widgets.widget import _instances

from tests.widgets.explorers.test_runner import in_kernel
from tests.widgets.notebook.test_keep_in_cell import CASES, DATA

OPEN = "sw.explore(sw.BSplineBasis([0.5], domain=(0, 1)))"


@pytest.mark.parametrize(
    "name", ["optimised", "net", "page", "splinet", "surface", "fourier", "challenge"]
)
def test_reruns_leave_no_more_widgets_than_one_run(cells, name):
    call, tuning = CASES[name]
    cells.run(DATA)
    source = f"e = {call}; display(e); {tuning}"
    cells.run(source, "a")
    first, count = weakref.ref(cells.names["e"]), len(_instances)
    cells.run(source, "a")
    assert first() is None
    assert len(_instances) <= count


def test_a_rerun_stops_the_work_of_an_explorer_that_it_no_longer_shows(cells):
    async def test():
        cells.run("from tests.widgets.explorers.sums import Sum\nold = Sum(); display(old)", "a")
        old = cells.names["old"]
        old.a.edit(99)
        cells.run("pass", "b")
        assert old.busy
        cells.run("pass", "a")
        assert not old.busy

    in_kernel(test)


def test_old_outputs_do_not_keep_an_explorer(cells):
    for _ in range(2):
        cells.shell.run_cell(OPEN, store_history=True, cell_id="a")
        (number,) = cells.names["Out"]
    assert cells.names[f"_{number}"] is cells.names["_"]
    assert cells.names["__"] == ""


@pytest.mark.parametrize("holder", ["kept = e", "kept = [e.widget]", "display(e)", "e.widget"])
def test_an_explorer_lives_until_the_last_thing_that_needs_it_goes(cells, holder):
    cells.run(f"e = {OPEN}; display(e)", "a")
    first = weakref.ref(cells.names["e"])
    cells.run(holder, "b")
    cells.run(f"e = {OPEN}; display(e)", "a")
    first().update(knots=[0.25])
    bar, message = first().session, {"method": "custom", "content": {"press": "undo"}}
    bar.comm.handle_msg({"content": {"data": message}, "buffers": []})
    assert first().result.knots.tolist() == [0.5]
    assert _instances[bar.model_id] is bar
    del bar
    cells.run("kept = None", "b")
    assert first() is None


def test_the_only_explorer_goes_with_its_last_name(cells):
    gc.collect()
    cells.run(f"e = {OPEN}; display(e)", "a")
    first = weakref.ref(cells.names["e"])
    cells.run("pass", "a")
    assert first() is not None
    cells.run("del e", "b")
    assert first() is None


def test_fifty_reruns_leave_no_more_than_two(cells):
    def after(reruns):
        for _ in range(reruns):
            cells.shell.run_cell("sw.challenge(x, y, n_knots=1)", store_history=True, cell_id="a")
        gc.collect()
        held = {id(each): each for owner in gc.get_objects() for each in gc.get_referents(owner)}
        arrays = sum(each.nbytes for each in held.values() if type(each) is np.ndarray)
        return len(_instances), len(cells.shell.events.callbacks["post_run_cell"]), arrays

    cells.run("x = np.linspace(0, 1, 2000); y = np.sin(9 * x)")
    gc.collect()
    gc.freeze()  # The collector then has only these cells' objects to look through.
    try:
        two, fifty = after(2), after(48)
    finally:
        gc.unfreeze()
    assert two[2] > 2 * cells.names["x"].nbytes  # The explorer's copy of the data is counted.
    assert fifty == two


def shown(cells, source=f"e = {OPEN}; display(e)", views=()):
    """Run a cell that has no id, let the browser count its views, and refer weakly to `e`."""
    cells.run(source)
    for count in views:
        cells.names["e"].widget.set_state({"_view_count": count})
    return weakref.ref(cells.names["e"])


def test_without_cell_ids_reruns_leave_no_more_widgets_than_one_run(cells):
    first, count = shown(cells), len(_instances)
    for _ in range(3):
        shown(cells)
    assert first() is None
    assert len(_instances) <= count


def test_without_cell_ids_an_explorer_goes_with_its_last_view(cells):
    cleared, in_sight = shown(cells, views=[1, 2, 1, 0]), shown(cells, views=[1])
    shown(cells)
    shown(cells, f"e = {OPEN}; display(e)  # Edited")
    assert cleared() is None
    assert in_sight().widget.comm


def test_without_cell_ids_run_all_keeps_the_explorers_of_like_cells(cells):
    first = shown(cells)
    cells.run("other = 'data'")
    shown(cells)
    assert first().widget.comm


def test_without_cell_ids_a_dashboard_keeps_its_explorer_and_nothing_else_does(cells):
    placed = shown(cells, f"import ipywidgets; e = {OPEN}; display(ipywidgets.VBox([e.widget]))")
    unseen = shown(cells, f"e = {OPEN}")
    cells.run("del e")
    assert unseen() is None
    assert placed().widget.comm


def test_colab_names_its_cells_in_its_own_way(cells, monkeypatch):
    request = {"metadata": {"colab": {"cell_id": "a"}}}
    kernel = SimpleNamespace(get_parent=lambda: request)
    monkeypatch.setattr(cells.shell, "kernel", kernel, raising=False)
    first = shown(cells)
    shown(cells, f"e = {OPEN}; display(e)  # Edited")
    assert first() is None
