"""The explorer of images in JupyterLab."""

import pytest

from tests.browser.pages import expect, painted

OPEN = """
import splinewidgets as sw
images = sw.simulate.two_way_spectra(12, n_points=32, scatter=True).images
e = sw.explore(images, knots=[[350, 490], [340]]); e
"""


def chart(output, title):
    return output.locator(".sw-plot:visible", has_text=title).first


def test_a_knot_line_is_dragged_and_an_image_is_mixed(lab):
    output = lab.run(OPEN)
    projection, difference = chart(output, "Projection"), chart(output, "Difference")
    difference.locator(".tick").first.wait_for(state="attached")
    area = projection.locator(".sw-plot-over")
    lab.screenshot(None)
    before, box = painted(difference), area.bounding_box()
    lab.drag(lab.point(area, 0.5, 0.5), -box["width"] / 4)
    lab.wait("abs(e.result.knots[1][0] - 285) < 4 and not e.busy")
    lab.drag(lab.point(area, 0.8, 0.25), 0, box["height"] / 4)
    lab.wait("abs(e.result.knots[0][1] - 420) < 4 and not e.busy")
    lab.until(lambda: painted(difference) != before, "the difference")
    lab.press(output, "Undo")
    lab.wait("e.result.knots[0][1] == 490")

    lab.choose(output, "View", label="3-D")
    output.locator(".sw-walls").wait_for(state="attached")

    lab.press(output, "FPCA")
    expect(chart(output, "PC1,")).to_be_visible()
    lab.press(output, "Mean")
    mixed = chart(output, "Mixed")
    expect(mixed).to_be_visible()
    lab.screenshot(None)
    before = painted(mixed)
    output.get_by_role("slider", name="PC2").press("End")
    lab.wait("e.parameters.scores[1] > 0 and not e.busy")
    lab.until(lambda: painted(mixed) != before, "the mixed image")
    assert lab.value("e.parameters.scores[0]") == pytest.approx(0)
    assert "synthesize" in lab.value("e.code()")
