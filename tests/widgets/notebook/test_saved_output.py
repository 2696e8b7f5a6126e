"""What an explorer leaves in its cell's outputs."""

import json
from base64 import b64decode

from IPython.utils.capture import capture_output

from splinewidgets.widgets.notebook.saved_output import TUNING

OPEN = 'e = sw.explore("longitude", "elevation", data=andes, n_knots=2); display(e)'


def png(picture):
    return b64decode(picture.data["image/png"], validate=True)


def test_outputs_are_plain_json_and_keep_their_metadata_and_types(cells):
    """JupyterLite encodes no bytes, and VS Code replaces all outputs for new metadata."""
    _, *first = cells.run(OPEN)[:3]
    *_, picture, record = cells.run("e.update(knots=[-70.25])")
    assert record.data[TUNING]["isTuned"]
    for old, new in zip(first, (picture, record), strict=True):
        assert (old.metadata, list(old.data)) == (new.metadata, list(new.data))
        assert json.loads(json.dumps(new.data)) == new.data != old.data


def test_the_record_follows_each_step_and_the_picture_when_the_user_rests(cells):
    live, picture, record = cells.run(OPEN)[:3]
    assert "application/vnd.jupyter.widget-view+json" in live.data
    assert not record.data[TUNING]["isTuned"]
    explorer = cells.names["e"]
    with capture_output() as captured:
        explorer.update(knots=[-70.25])
    (hasty,) = captured.outputs
    assert "knots=[-70.25]" in hasty.data["text/plain"]
    assert "before the last edit" in hasty.data["text/html"]

    redrawn, rested = cells.press(explorer, "rest")[1]
    assert (redrawn.update, rested.update) == (True, True)
    assert redrawn.data["image/png"] != picture.data["image/png"]
    assert "before the last edit" not in rested.data["text/html"]
    assert cells.press(explorer, "rest")[1] == []
    assert len(cells.press(explorer, "rest", lost=True)[1]) == 2


def test_the_record_holds_the_figures_the_table_and_the_code_as_text(cells):
    cells.run(OPEN)
    html = cells.run("e.pin('<b>mine')")[-1].data["text/html"]
    for _, figure in cells.names["e"].status.facts:
        assert f"<b>{figure}</b>" in html
    assert "<td>&lt;b&gt;mine</td>" in html
    assert "<b>mine" not in html
    assert "data=andes" in html


def test_what_the_cell_itself_sets_is_no_tuning(cells):
    *_, record = cells.run(f"{OPEN}; e.update(degree=1)")
    assert "degree=1" in record.data["text/plain"]
    assert not record.data[TUNING]["isTuned"]


def test_the_fpca_page_is_what_is_saved_while_it_is_open(cells):
    cells.run("t = np.linspace(0, 1, 30); c = sw.Curves(t, np.sin(np.outer(range(1, 7), t)))")
    cells.run("e = sw.explore(c); display(e)")
    *_, picture, record = cells.run("e.buttons.press('fpca')")
    assert b"eigenfunctions" in png(picture)
    assert "sw.fpca(c, basis" in record.data["text/plain"]
    assert cells.names["e"].fpca().session.standing == cells.names["e"].session.standing


def test_turning_data_off_takes_the_rows_out_of_the_saved_picture_at_once(cells):
    _, picture, _ = cells.run(OPEN.replace("n_knots", "show=['data', 'residuals'], n_knots"))[:3]
    assert b"'data':" in png(picture)
    assert b"'residuals':" in png(picture)
    with capture_output() as captured:
        cells.names["e"].update(show=["residuals"])
    picture, record = captured.outputs
    assert b"'data':" not in png(picture)
    assert b"'residuals':" not in png(picture)
    assert "residuals are left out" in record.data["text/plain"]
    plot = cells.names["e"].model_panel.plot
    assert plot._companion.get_state()[plot._slots["data"]] is None
