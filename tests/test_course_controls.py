"""A control that the course names in bold is where the text says, as in **Model ▸ Order**."""

import re

import pytest

from splinewidgets.widgets.controls import Toggles, Toolbar
from splinewidgets.widgets.controls.frame_parts import MenuButton
from splinewidgets.widgets.explorers.core.explorer import Explorer
from splinewidgets.widgets.frontend import tree
from tests.course import after_running, cells_of

# The cells that open each kind of explorer in a notebook, and those that they need.
CELLS = {
    1: [1, 9, 11],
    2: [1, 19],
    3: [1, 5],
    4: [1, 3, 9, 13],
    5: [1, 5],
    6: [1, 3, 7, 9, "answers-1"],
    7: [1, 17, 19, 21, 25],
    8: [1, 3, 7, 13],
    9: [1, 3, 5],
}


def labels(root):
    for widget in tree(root):
        if isinstance(widget, Toolbar):
            yield from (action["label"] for action in widget._actions)
        elif isinstance(widget, Toggles):
            yield from widget.options.values()
        elif label := getattr(widget, "label", None):
            yield label


def places(explorer):
    """Each control's menu and label. The menu is "" for a control that is in plain view."""
    found = set()
    for box in tree(explorer.widget):
        opener, *body = getattr(box, "children", None) or [None]
        if isinstance(opener, MenuButton):
            found |= {(opener.label, label) for label in labels(body)}
    in_menus = {label for _, label in found}
    return found | {("", label) for label in labels(explorer.widget) if label not in in_menus}


@pytest.mark.parametrize("number", CELLS)
def test_a_control_in_a_menu_is_named_with_its_menu(number):
    with after_running(number, *CELLS[number]) as notebook:
        explorers = [value for value in notebook.shown.values() if isinstance(value, Explorer)]
        controls = set().union(*map(places, explorers))
    assert any(menu for menu, _ in controls)
    text = "\n\n".join(cell.source for cell in cells_of(number) if cell.cell_type == "markdown")
    for paragraph in re.split(r"\n\n|\n(?=- |\d\. )", text):
        for name in re.findall(r"\*\*(.+?)\*\*", " ".join(paragraph.split())):
            menu, _, label = name.rpartition(" ▸ ")
            holders = {holder for holder, each in controls if each == label}
            if menu and menu != "Run":  # That one is JupyterLab's.
                assert menu in holders, name
            elif holders:
                assert any(holder in paragraph for holder in holders), name
