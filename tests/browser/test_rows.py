"""The pointer on the rows, and the scale of x."""

import pytest

from tests.browser.pages import expect
from tests.browser.test_regression_explorer import opened

DOSES = """
dose = np.geomspace(0.1, 100, 30).round(2)
wells = pd.DataFrame({"dose": dose, "y": np.log(dose) + np.sin(np.arange(30) ** 2) / 4})
wells.index = [f"<b>{number}" for number in range(30)]
wells.loc["<b>26", "y"] = 0.5
e = sw.explore("dose", "y", data=wells, knots=[10]); e
"""


def on_page(view, x, y):
    chart = "e.model_panel.plot.scene"
    across, up = view.lab.value(f"[{chart}.x.to_shares({x}), {chart}.y.to_shares({y})]")
    return view.lab.point(view.charts.first.locator(".sw-plot-over"), across, 1 - up)


def test_a_row_is_named_left_out_and_put_back(lab):
    view, mouse = opened(lab, DOSES), lab.page.mouse
    mouse.move(*on_page(view, "dose[26]", 0.5), steps=2)
    expect(view.charts.first.get_by_role("tooltip")).to_contain_text("Row<b>26")
    mouse.click(*on_page(view, "dose[26]", 0.5))
    lab.wait("e.result.left_out == (26,)")
    view.assert_drawn()
    expect(view.output.locator(".sw-status")).to_contain_text("Left out")
    assert "left_out=[26]" in lab.value("e.code()")
    view.press("Undo")
    lab.wait("e.result.n_rows == 30 and not e.session.can_undo")
    view.assert_drawn()

    view.charts.first.get_by_role("button", name="Lasso").click()
    mouse.move(*on_page(view, 35, -1))
    mouse.down()
    for corner in (70, -1), (70, 4.6), (35, 4.6):
        mouse.move(*on_page(view, *corner), steps=3)
    mouse.up()
    lab.wait("e.result.left_out == (25, 26, 27)")
    view.assert_drawn()
    mouse.click(*on_page(view, "dose[26]", 0.5))
    lab.wait("e.result.left_out == (25, 27)")


def test_the_scale_is_switched_and_knots_keep_their_units(lab):
    view = opened(lab, DOSES)
    lab.choose(view.output, "Scale of x", label="Logarithmic")
    lab.wait("e.parameters.x_scale == ('log',)")
    view.assert_drawn()
    expect(view.charts.first.locator(".tick", has_text="0.1").first).to_be_attached()
    lab.drag(view.thumbs.first, -view.track.bounding_box()["width"] / 3)
    lab.wait("e.result.knots[0] < 1.1")
    view.assert_drawn()
    assert lab.value("e.result.knots") == pytest.approx([1], abs=0.1)
    assert "x_scale='log'" in lab.value("e.code()")
