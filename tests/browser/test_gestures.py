"""Zoom, hover, keys and fingers in an explorer."""

import pytest

from tests.browser.pages import expect, painted, visit
from tests.browser.servers import serve

SETUP = """
import numpy as np, splinewidgets as sw
from splinewidgets.views import *
x = np.linspace(0, 10, 2001)
data = {"dose": x, "effect": 3 * x + np.sin(40 * x)}
crowd = [2, *np.linspace(5, 5.11, 12).round(2)]
"""
CURVE = "e = sw.explore('dose', 'effect', data=data, knots={}, degree=1); e"
SURFACE = "sw.explore(['longitude', 'latitude'], 'elevation', data=sw.datasets.hawaii(), n_knots=1)"
RULES = """
lines = {"up": Rules([2], draggable=True), "level": Rules([1], horizontal=True, draggable=True)}
plot, events = sw.ChartPlot(Chart(Scale("x", 0, 4), Scale("y", 0, 4), lines)), []
plot.on_drag(events.append)
plot
"""


def opened(lab, knots):
    lab.execute(SETUP)
    out = lab.run(CURVE.format(knots))
    expect(out.locator(".tick").first).to_be_attached()
    area = out.locator(".sw-zoomable").first
    area.wait_for()
    return out, area, out.get_by_role("slider", name="Knot")


def settle(lab):
    expect(lab.page.locator(".sw-waiting")).to_have_count(0)
    lab.wait("not e.busy")


def test_zooming_brings_a_crowd_of_knots_within_reach(lab):
    out, area, thumbs = opened(lab, "crowd")
    width, whole = area.bounding_box()["width"], painted(out.locator(".sw-plot").first)
    lab.drag(lab.point(area, 0.48, 0.1), 0.05 * width)
    lab.wait("e.model_panel.plot.zoom")
    assert lab.value("e.model_panel.plot.zoom") == pytest.approx([4.8, 5.3], abs=0.03)
    expect(out.locator(".bqplot").first).to_contain_text("5.1")
    assert not lab.value("e.session.can_undo")

    def is_under_its_place(thumb):
        low, high = lab.value("e.model_panel.plot.zoom")
        share = (float(thumb.get_attribute("aria-valuenow")) - low) / (high - low)
        return abs(lab.point(thumb)[0] - lab.point(area, share)[0]) < 1.5

    lab.until(lambda: is_under_its_place(thumbs.nth(6)), "the slider to follow")
    zoom = lab.value("e.model_panel.plot.zoom")
    lab.drag(thumbs.nth(6), 0.25 * width)
    settle(lab)
    before, after = (set(lab.value(knots)) for knots in ("crowd", "e.result.knots"))
    assert before - after == {5.05}
    assert list(after - before) == pytest.approx([5.175], abs=0.01)
    assert lab.value("e.model_panel.plot.zoom") == zoom

    lab.drag(out.locator(".sw-plot-pan:visible"), -0.2 * width)
    settle(lab)
    assert lab.value("e.model_panel.plot.zoom") == pytest.approx([z + 0.1 for z in zoom], abs=0.01)
    thumbs.nth(1).press("[")
    lab.wait("e.model_panel.plot.zoom[0] < 2 < e.model_panel.plot.zoom[1]")
    lab.until(lambda: is_under_its_place(thumbs.first), "the slider to pan")

    lab.press(out, "Show all")
    lab.press(out, "Undo")
    lab.until(lambda: painted(out.locator(".sw-plot").first) == whole, "the first picture")


def test_a_hover_reads_out_the_fit_and_its_band(lab):
    out, area, _ = opened(lab, [5])
    lab.page.mouse.move(*lab.point(area, 0.3))
    tip = out.get_by_role("tooltip")
    expect(tip).to_be_visible()
    rows = dict(zip(*(tip.locator(tag).all_inner_texts() for tag in ("dt", "dd")), strict=True))
    assert float(rows["dose"]) == pytest.approx(3, abs=0.02)
    fit = f"np.ravel(e.result.predict([{rows['dose']}]))"
    band = f"np.ravel(sw.Fit(e.result._core.smooth).interval([{rows['dose']}]))"
    assert [float(rows["Spline"])] == pytest.approx(lab.value(fit), abs=0.051)
    ends = [float(end) for end in rows["Smooth's 95% band"].split(" to ")]
    assert ends == pytest.approx(lab.value(band)[-2:], abs=0.051)
    lab.page.mouse.move(0, 0)
    expect(tip).to_be_hidden()


def test_lines_across_a_chart_are_dragged(lab):
    area = lab.run(SETUP + RULES).locator(".sw-plot-over")
    expect(lab.page.locator(".tick").first).to_be_attached()
    box = area.bounding_box()
    lab.drag(lab.point(area, 0.5, 0.2), box["width"] / 4)
    lab.drag(lab.point(area, 0.1, 0.75), 0, -box["height"] / 2)
    lab.wait("sum(event.phase == 'end' for event in events) == 2")
    up, level = lab.value("[(e.layer, e.x, e.y) for e in events if e.phase == 'end']")
    assert (up[0], level[0]) == ("up", "level")
    assert (up[1], level[2]) == pytest.approx((3, 3), abs=0.03)


def test_a_typed_knot_is_kept_however_the_typing_ends(lab):
    out, area, thumbs = opened(lab, [2, 5])
    keys = lab.page.keyboard
    endings = {
        2.5: lambda: keys.press("Tab"),
        3.25: lambda: lab.page.mouse.click(*lab.point(area)),
        1.5: lambda: lab.page.mouse.click(*lab.point(out.locator(".sw-track"), 0.9, 0.75)),
    }
    for value, end in endings.items():
        thumbs.first.click()
        keys.type(str(value))
        end()
        lab.wait(f"e.result.knots.tolist() == [{value}, 5]")
        settle(lab)
    thumbs.first.click()
    keys.type("4")
    keys.press("Escape")
    keys.type("99")
    keys.press("Enter")
    expect(out.get_by_role("alert").filter(has_text="strictly between")).to_be_in_viewport()
    assert lab.value("e.result.knots") == [1.5, 5]
    lab.press(out, "Undo")
    expect(out.get_by_text("strictly between")).to_have_count(0)


def test_keys_leave_the_notebook_alone_unless_they_save_or_run(lab):
    assert_keys_are_kept(lab)


def test_keys_leave_notebook_7_alone_too(browser):
    with serve("notebook") as server, visit(browser, server) as notebook:
        assert_keys_are_kept(notebook)


def assert_keys_are_kept(lab):
    out, area, thumbs = opened(lab, [2, 5])
    cells = lab.page.locator(".jp-Notebook .jp-CodeCell")
    places = [
        thumbs.first.click,
        area.click,
        out.get_by_role("button", name="Model").click,
        out.get_by_role("slider", name="Reduction step").focus,
        lambda: out.get_by_role("button", name="Redo").click(force=True),
    ]
    for focus in places:
        focus()
        for key in "xabmdd":
            lab.page.keyboard.press(key)
    expect(cells).to_have_count(1)
    expect(thumbs).to_have_count(2)

    thumbs.first.press("Control+s")
    lab.until(lambda: "sw.explore" in lab.file.read_text(), "the notebook to be saved")
    thumbs.first.press("Shift+Enter")
    expect(cells).to_have_count(2)


def test_an_error_and_the_status_line_stay_in_sight_when_the_explorers_foot_is_not(lab):
    out, _, _ = opened(lab, [5, 5])
    out.evaluate("out => out.closest('.jp-Cell').style.marginTop = '300px'")
    lab.choose(out, "Order", "0")
    for part in ".sw-error", ".sw-facts":
        expect(out.locator(part)).to_be_in_viewport(ratio=0.9)
    assert lab.value("e.status.error")
    assert out.locator(".sw-explorer").evaluate(
        "e => e.getBoundingClientRect().bottom > innerHeight"
    )


def test_an_upright_swipe_scrolls_and_changes_nothing(browser, lab_server):
    with visit(browser, lab_server, has_touch=True, viewport={"width": 390, "height": 700}) as lab:
        out, area, thumbs = opened(lab, [2, 5])
        others = lab.run(RULES).locator(".sw-plot-over"), lab.run(SURFACE).locator(".sw-walls")
        screen = lab.page.context.new_cdp_session(lab.page)

        def swipe(target, share, dx, dy):
            target.evaluate("part => part.scrollIntoView({block: 'center'})")
            x, y = lab.point(target, share, 0.6)
            for step in range(9):
                touch = {"x": x + dx * step / 8, "y": y + dy * step / 8}
                kind = "touchMove" if step else "touchStart"
                screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [touch]})
            screen.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
            return y

        track = out.locator(".sw-track")
        for target, share in [(track, 0.8), (track, 0.2), (area, 0.8), *((o, 0.8) for o in others)]:
            start = swipe(target, share, 3, -90)
            lab.until(
                lambda target=target, start=start: lab.point(target, 0, 0.6)[1] < start - 40,
                f"a scroll from {target}",
            )
        settle(lab)
        assert lab.value("e.result.knots, e.model_panel.plot.zoom, events") == [[2, 5], None, []]

        walls = others[1].get_attribute("d")
        swipe(others[1], 0.5, 60, 0)
        expect(others[1]).not_to_have_attribute("d", walls)
        swipe(thumbs.first, 0.5, 30, 0)
        lab.wait("e.result.knots[0] > 2.5")
