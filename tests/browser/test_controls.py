"""The controls alone, as in a custom dashboard."""

import pytest

from tests.browser.pages import expect, visit

SETUP = """
import time, numpy as np, pandas as pd, splinewidgets as sw
def listened(control):
    control.edits = []
    control.on_edit(lambda value, final: control.edits.append((value, final)))
    return control
"""


def slider(lab, arguments):
    lab.execute(SETUP)
    out = lab.run(f"s = listened(sw.KnotSlider({arguments})); s")
    return out.get_by_role("slider", name="Knot"), out.locator(".sw-track")


def settled(lab):
    expect(lab.page.locator(".sw-waiting")).to_have_count(0)
    return lab.value("s.value")


def test_the_keyboard_does_everything(lab):
    thumbs, _ = slider(lab, "[2, 5], domain=(0, 10), protectable=True")
    keys = lab.page.keyboard
    thumbs.first.click()
    assert settled(lab) == [2, 5]
    keys.press("ArrowRight")
    keys.press("Shift+ArrowRight")
    assert settled(lab) == [3.1, 5]

    keys.type("7.123456789")
    keys.press("Enter")
    assert settled(lab) == [5, 7.123456789]
    expect(thumbs.last).to_be_focused()
    keys.press("p")
    lab.wait("s.protected == (7.123456789,)")

    keys.type("99")
    keys.press("Enter")
    expect(lab.page.locator(".sw-problem")).to_contain_text("between 0 and 10")
    keys.press("Delete")
    keys.press("Backspace")
    assert settled(lab) == []
    keys.press("+")
    assert settled(lab) == [5]
    expect(lab.page.locator(".jp-Notebook .jp-CodeCell")).to_have_count(1)


def test_knots_cross_stack_and_stay_inside(lab):
    thumbs, track = slider(lab, "[2, 5, 6], domain=(0, 10), max_repeats=2")
    width = track.bounding_box()["width"]
    lab.drag(thumbs.first, 0.6 * width)
    assert settled(lab) == pytest.approx([5, 6, 8], abs=0.02)

    lab.page.keyboard.down("Shift")
    lab.drag(thumbs.nth(1), -0.1 * width + 4)
    assert settled(lab)[:2] == [5, 5]
    expect(thumbs.nth(1)).to_have_attribute("data-repeats", "×2")
    lab.drag(thumbs.last, -0.3 * width + 4)
    assert settled(lab)[2] > 5
    lab.page.keyboard.up("Shift")

    lab.drag(thumbs.last, 0.51 * width)
    assert 9.9 < settled(lab)[2] < 10


def test_a_thumb_keeps_the_focus_and_its_place_as_it_passes_others(lab):
    thumbs, track = slider(lab, "[2, 4, 5, 9], domain=(0, 10), influence=[1, 2, 3, 4]")
    held, width = thumbs.first.element_handle(), track.bounding_box()["width"]
    lab.drag(thumbs.first, 0.5 * width, release=False)
    lab.wait("abs(s.value[2] - 7) < 0.02")
    assert lab.point(held)[0] == pytest.approx(lab.point(track, 0.7)[0], abs=2)
    assert held.evaluate("thumb => thumb === document.activeElement")
    assert held.get_attribute("aria-label") == "Knot 3 of x"
    lab.page.mouse.up()
    knots = settled(lab)
    assert lab.point(held)[0] == pytest.approx(lab.point(track, 0.7)[0], abs=2)
    assert thumbs.evaluate_all("all => all.map((thumb) => Number(thumb.ariaValueNow))") == knots
    assert held.get_attribute("title").endswith("influence 3")
    lab.page.keyboard.press("Tab")
    expect(thumbs.last).to_be_focused()


def test_thumbs_and_bars_follow_knots_that_come_and_go(lab):
    thumbs, track = slider(lab, "[2, 5, 9], domain=(0, 10), influence=[1, 10, 100]")
    last = thumbs.last.element_handle()
    lab.execute("s.show(value=[1, 3, 5, 9], influence=[100, 2, 10, 1], highlighted=3)")
    expect(thumbs).to_have_count(4)
    assert thumbs.evaluate_all("all => all.map((thumb) => thumb.ariaValueNow)") == list("1359")
    assert last.get_attribute("aria-label") == "Knot 4 of x"
    weakest, others = track.locator(".sw-bars .sw-next"), track.locator(".sw-bars .sw-plain")
    assert lab.point(weakest)[0] == pytest.approx(lab.point(last)[0], abs=1)
    assert [bars.bounding_box()["height"] for bars in (weakest, others)] == [3, 20]
    x, y = lab.point(thumbs.nth(1))
    lab.page.mouse.move(x, y - 13)
    expect(track.locator(".sw-thumb:hover")).to_have_attribute("title", "3, influence 2")


def test_a_slow_kernel_gets_the_last_value_and_no_backlog(lab):
    thumbs, track = slider(lab, "[1], domain=(0, 10)")
    lab.execute("s.on_edit(lambda *_: time.sleep(1.5))")
    lab.drag(thumbs.first, 0.8 * track.bounding_box()["width"], steps=40)
    shown = float(thumbs.first.get_attribute("aria-valuenow"))
    assert shown == pytest.approx(9, abs=0.02)
    assert settled(lab) == [shown]
    finals = lab.value("[final for _, final in s.edits]")
    assert finals == [False] * (len(finals) - 1) + [True]
    assert len(finals) < 20


def test_moves_overlap_on_their_way_to_a_distant_kernel_and_the_last_wins(lab):
    thumbs, track = slider(lab, "[1], domain=(0, 10)")
    lab.execute("heard = []; s.on_msg(lambda _, message, __: heard.append(message))")
    lab.delay(500)
    (x, y), width = lab.point(thumbs.first), track.bounding_box()["width"]
    lab.drag((x, y), 20, release=False)

    def wiggle():
        for dx in range(20, 60, 4):
            lab.page.mouse.move(x + dx, y)
            lab.page.wait_for_timeout(30)
        return lab.value("any(message['behind'] for message in heard)")

    lab.until(wiggle, "moves that overlap")
    # Once the kernel slows down, it skips the moves that were already on their way.
    lab.execute("s.on_edit(lambda *_: time.sleep(0.3))")
    lab.page.mouse.move(x + 0.8 * width, y, steps=10)
    lab.wait("abs(s.value[0] - 9) < 0.02")  # With the pointer still down.
    lab.page.mouse.up()
    assert settled(lab) == [float(thumbs.first.get_attribute("aria-valuenow"))]
    finals = lab.value("[final for _, final in s.edits]")
    assert finals == [False] * (len(finals) - 1) + [True]
    assert lab.value("max(len(message['behind']) for message in heard)") < 8


def test_one_of_200_knots_moves_at_a_large_offset(lab):
    thumbs, _ = slider(lab, "1.8e9 + np.arange(1, 201) / 201, domain=(1.8e9, 1.8e9 + 1)")
    expect(thumbs).to_have_count(200)
    before = settled(lab)
    lab.drag(thumbs.nth(100), 8)
    after = settled(lab)
    assert set(before) - set(after) == {before[100]}
    (moved,) = set(after) - set(before)
    assert 0.004 < moved - before[100] < 0.012


def test_a_descending_slider_is_mirrored(lab):
    thumbs, track = slider(lab, "[2, 5], domain=(0, 10), descending=True")
    assert lab.point(thumbs.first)[0] == pytest.approx(lab.point(track, 0.8)[0], abs=1)
    lab.drag(thumbs.first, 0.1 * track.bounding_box()["width"])
    lab.page.keyboard.press("Shift+ArrowLeft")
    lab.page.keyboard.press("z")
    assert settled(lab) == pytest.approx([2, 5], abs=0.06)
    assert lab.value("s.zoom") == pytest.approx([0.75, 3.25], abs=0.06)


def test_dates_read_and_snap_in_their_own_zone(lab):
    domain = "pd.to_datetime(['2020-01-01', '2025-01-01']).tz_localize('America/New_York')"
    thumbs, _ = slider(lab, f"['2021-07-04'], domain={domain}")
    expect(thumbs.first).to_have_attribute("aria-valuetext", "2021-07-04")
    lab.drag(thumbs.first, 100)
    settled(lab)
    shown = thumbs.first.get_attribute("aria-valuetext")
    assert shown > "2021-09"
    assert lab.value("str(s.knots[0].tz_localize(None))") == f"{shown} 00:00:00"


def test_a_finger_drags_adds_and_removes(browser, lab_server):
    with visit(browser, lab_server, has_touch=True) as lab:
        thumbs, track = slider(lab, "[2], domain=(0, 10)")
        screen = lab.page.context.new_cdp_session(lab.page)
        for kind, share in [("Start", 0.205), ("Move", 0.3), ("Move", 0.405), ("End", None)]:
            points = [dict(zip("xy", lab.point(track, share, 0.7), strict=True))] if share else []
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        lab.wait("s.edits and s.edits[-1][1]")
        assert settled(lab) == pytest.approx([4], abs=0.03)

        lab.page.touchscreen.tap(*lab.point(track, 0.8, 0.7))
        expect(thumbs).to_have_count(2)
        lab.page.get_by_role("button", name="Remove", exact=True).tap()
        expect(thumbs).to_have_count(1)
        assert settled(lab) == pytest.approx([4], abs=0.03)


def test_the_scrubber_plays_every_step_as_one_gesture(lab):
    lab.execute(SETUP)
    out = lab.run("s = listened(sw.StepScrubber(range(4), 3, suggested=2, backwards=True)); s")
    out.get_by_role("button", name="Play").click()
    lab.wait("s.edits and s.edits[-1][1]")
    assert lab.value("s.edits") == [[2, False], [1, False], [0, False], [0, True]]
    out.get_by_role("button", name="Go to the suggestion").click()
    assert settled(lab) == 2
    out.get_by_role("button", name="Step right").click()
    assert settled(lab) == 3
