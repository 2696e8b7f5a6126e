"""The regression explorer in JupyterLab: what the kernel holds, and what is drawn."""

import re

import numpy as np
import pytest

from tests.browser.pages import expect

SETUP = """
import numpy as np, pandas as pd, splinewidgets as sw
data, terrain = sw.datasets.andes(), sw.datasets.hawaii()
"""
FIFTY = """
for number in range(50):
    x, table = (["longitude", "latitude"], terrain) if number % 10 == 0 else ("longitude", data)
    e = sw.explore(x, "elevation", data=table, n_knots=2)
    e.update(show=["residuals", "data"])
    e.close()
"""
CURVE = "e = sw.explore('longitude', 'elevation', data=data, knots=[-73, -71, -69, -65]); e"
SURFACE = "e = sw.explore(['longitude', 'latitude'], 'elevation', data=terrain, n_knots=2); e"
# Points on the model in the kernel, as shares of the plot area, and its line's two colours.
ON_MODEL = """
from splinewidgets.engine.regression.inference.combinations import curve
from splinewidgets.scenes.palette import channels, colour
def on_model():
    chart, across = e.model_panel.plot.scene, np.linspace(0.05, 0.95, 19)
    def heights(across):
        points = np.tile(e.parameters.at, (len(across), 1))
        points[:, e.parameters.axes[0]] = chart.x.from_shares(across)
        return chart.y.to_shares(e.result.family.inverse(curve(e.result._core, points)[0]))
    up = heights(across)
    # The line's straight segments cut the tip of a narrow peak by part of a pixel.
    bends = heights(across - 0.002) - 2 * up + heights(across + 0.002)
    seen = (up > 0) & (up < 1) & (abs(bends) < 0.005)
    roles = [chart.layers[name].role for name in ("spline", "leaving")]
    return np.column_stack([across, up])[seen], [channels(colour(role)) for role in roles]
"""
IS_PAINTED = """(plot, [points, [inside, outside]]) => {
    const canvas = plot.querySelector(".sw-plot-easel canvas");
    const box = canvas.getBoundingClientRect();
    const area = plot.querySelector(".sw-plot-over").getBoundingClientRect();
    return points.length > 9 && points.every(([across, up]) => {
        const x = (area.left + across * area.width - box.left) / box.width * canvas.width;
        const y = (area.bottom - up * area.height - box.top) / box.height * canvas.height;
        const {data} = canvas.getContext("2d").getImageData(Math.floor(x), Math.floor(y), 1, 1);
        const share = (data[0] - inside[0]) / (outside[0] - inside[0]); // Where they meet.
        const blend = inside.map((level, index) => level + share * (outside[index] - level));
        return blend.every((level, index) => Math.abs(data[index] - level) < 30) && data[3] > 200;
    });
}"""
# The search offers its best model again and again, so that only Stop can end it.
ENDLESS_SEARCH = """
import itertools, time
from splinewidgets.widgets.explorers.search import explorer as knot_search
search, best = knot_search.improvements, sw.optimize_knots(e.result)
knot_search.improvements = lambda *_, **__: (time.sleep(0.05) or best for _ in itertools.count())
"""
# Makes the two seconds that anywidget allows a module pass at once.
HURRY = """() => {
    const timeout = AbortSignal.timeout.bind(AbortSignal);
    AbortSignal.timeout = (ms) => timeout(ms === 2000 ? 0 : ms);
}"""


class View:
    """One view of the explorer `e`."""

    def __init__(self, lab, output):
        self.lab, self.output = lab, output
        self.thumbs = output.get_by_role("slider", name="Knot")
        self.charts = output.locator(".sw-plot:has(.bqplot)")
        self.track = output.locator(".sw-track").first
        self.assert_drawn()

    def press(self, name):
        self.lab.press(self.output, name)

    def settle(self):
        expect(self.output.locator(".sw-waiting")).to_have_count(0)
        self.lab.wait("not e.busy")

    def assert_drawn(self):
        """The thumbs and the curve come to show the model in the kernel."""
        self.settle()
        knots = self.lab.value("np.concatenate([m.knot_values for m in e.result.margins])")
        read = "(thumbs) => thumbs.map((thumb) => Number(thumb.ariaValueNow))"
        self.lab.until(lambda: self.thumbs.evaluate_all(read) == knots, "the thumbs")
        self.charts.first.locator(".sw-plot-over").wait_for()
        self.lab.until(
            lambda: self.charts.first.evaluate(IS_PAINTED, self.lab.value("on_model()")),
            "the curve",
        )


def opened(lab, source):
    lab.execute(SETUP + ON_MODEL)
    return View(lab, lab.run(source))


def test_a_curve_is_dragged_edited_and_scrubbed(lab):
    view = opened(lab, CURVE)
    area, track = (
        view.charts.first.locator(".sw-plot-over").bounding_box(),
        view.track.bounding_box(),
    )
    assert (track["x"], track["width"]) == pytest.approx((area["x"], area["width"]), abs=1)
    assert view.output.bounding_box()["height"] <= 600

    lab.drag(view.thumbs.first, track["width"] / 15, release=False)
    lab.wait("abs(e.result.knots[0] + 72) < 0.05")
    view.assert_drawn()
    lab.page.mouse.up()
    expect(view.charts.last.locator(".sw-plot-key", has_text="Edited")).to_be_visible()

    lab.page.mouse.click(*lab.point(view.track, 0.9, 0.75))
    view.assert_drawn()
    assert lab.value("e.result.knots") == pytest.approx([-72, -71, -69, -65, -62.5], abs=0.05)
    view.thumbs.nth(2).click()
    lab.page.keyboard.press("Delete")
    view.assert_drawn()
    assert lab.value("e.result.knots") == pytest.approx([-72, -71, -65, -62.5], abs=0.05)

    for _ in range(3):
        lab.page.keyboard.press("Control+z")
    lab.wait("e.step == 4 and not e.session.can_undo")
    lab.page.keyboard.press("Control+Shift+z")
    lab.wait("e.step is None")

    lab.choose(view.output, "Order", label="Linear: degree 1, order 2")
    view.assert_drawn()
    assert lab.value("e.result.degree") == 1

    view.output.get_by_role("slider", name="Reduction step").fill("2")
    view.assert_drawn()
    assert lab.value("e.result is e.path[2]")
    lab.page.mouse.click(*lab.point(view.charts.last.locator(".sw-plot-over"), 0.75))
    lab.wait("e.step == 3")
    view.press("Play")
    lab.wait("e.step == 0")
    view.assert_drawn()


def test_a_surface_is_dragged_edited_and_scrubbed(lab):
    view = opened(lab, SURFACE)
    view.output.locator(".sw-walls").wait_for()
    canvas = view.output.locator(".jupyter-threejs")
    assert view.output.bounding_box()["height"] <= 600
    # The overlays are hidden, so that only what WebGL drew can differ.
    look = {"style": ".sw-front, .sw-behind { visibility: hidden }"}

    def changes(action, state):
        before = lab.until(
            lambda: (shot := canvas.screenshot(**look)) == canvas.screenshot(**look) and shot
        )
        action()
        lab.wait(state)
        view.assert_drawn()
        lab.until(lambda: canvas.screenshot(**look) != before, "a new surface")

    first = lab.value("e.result.knots[1][0]")
    latitude = view.output.get_by_role("slider", name="Knot 1 of latitude")
    changes(lambda: lab.drag(latitude, 25), f"e.result.knots[1][0] > {first} + 0.1")
    changes(
        lambda: lab.page.mouse.click(*lab.point(view.track, 0.5, 0.75)),
        "e.result.basis.shape == (7, 6)",
    )
    changes(lambda: latitude.press("Delete"), "e.result.basis.shape == (7, 5)")
    changes(lambda: lab.choose(view.output, "Order, latitude", "1"), "e.result.degree == (3, 1)")
    scrubber = view.output.get_by_role("slider", name="Reduction step")
    changes(lambda: scrubber.fill("1"), "e.result is e.path[1]")

    trace = view.output.locator(".sw-trace").evaluate("(line) => line.outerHTML")
    view.output.get_by_role("slider", name="latitude at").fill("50")
    view.assert_drawn()
    assert lab.value("e.parameters.at[1]") == pytest.approx(19.125, abs=0.01)
    assert view.output.locator(".sw-trace").evaluate("(line) => line.outerHTML") != trace


def test_two_views_stay_in_step(lab):
    first = opened(lab, CURVE)
    second = View(lab, lab.run("e"))
    lab.drag(second.thumbs.last, -40)
    lab.wait("e.result.knots[-1] < -65.5")
    first.assert_drawn()
    lab.choose(first.output, "Order", "2")
    expect(second.output.get_by_label("Order")).to_have_value("2")
    second.assert_drawn()


@pytest.mark.parametrize("source", [CURVE, SURFACE], ids=["curve", "surface"])
def test_it_works_after_ten_reruns(lab, source):
    opened(lab, source)
    for _ in range(10):
        output = lab.rerun(0)
    view = View(lab, output)
    lab.drag(view.thumbs.first, 20)
    view.assert_drawn()
    assert lab.value("e.step") is None


def test_it_works_when_a_busy_page_makes_its_widgets_start_late(lab):
    lab.page.evaluate(HURRY)
    view = opened(lab, CURVE)
    assert lab.late_starts
    expect(view.output.locator(".sw-facts")).to_contain_text("Knots 4")
    view.thumbs.nth(1).press("Delete")
    expect(view.output.locator(".sw-facts")).to_contain_text("Knots 3")
    view.assert_drawn()
    expect(view.charts.last.locator(".sw-plot-key", has_text="Edited")).to_be_visible()


def test_copied_code_gives_the_same_coefficients_in_a_fresh_kernel(lab):
    view = opened(lab, CURVE)
    lab.drag(view.thumbs.first, 37)
    view.settle()
    knots, coef = lab.value("e.result.knots, e.result.coef")
    assert knots[0] > -73
    view.press("Copy code")
    expect(view.output.get_by_text("Copied to the clipboard")).to_be_visible()
    expect(view.output.get_by_label("R code")).to_contain_text("splines::bs")
    script = lab.page.evaluate("() => navigator.clipboard.readText()")

    lab.page.keyboard.press("Escape")
    lab.restart()
    assert not lab.value("'e' in globals()")
    view.press("Undo")
    expect(view.output.get_by_text("Run the cell again")).to_be_visible()
    lab.execute("from splinewidgets.datasets import andes; data = andes()")
    lab.run(script)
    np.testing.assert_allclose(lab.value("result.coef"), coef, rtol=1e-12)


def test_the_saved_notebook_has_a_picture_of_the_tuned_model(lab):
    view = opened(lab, CURVE)

    def picture():
        outputs = lab.save().cells[0].outputs
        (png,) = (each.data["image/png"] for each in outputs if "image/png" in each.data)
        return png

    first = picture()
    expect(view.output.locator("img")).to_be_hidden()
    lab.drag(view.thumbs.first, 37)
    lab.until(lambda: picture() != first, "a new picture")
    expect(view.thumbs.first).to_be_focused()
    lab.execute("e.close()")
    expect(view.output.locator("img")).to_be_visible()


def test_slow_work_is_shown_and_can_be_stopped(lab):
    view = opened(lab, CURVE)
    lab.execute(ENDLESS_SEARCH)
    view.press("Optimise")
    lab.wait("e.step is None")
    view.press("Stop")
    view.assert_drawn()
    assert lab.value("e.result.basis == best.basis")
    lab.execute("knot_search.improvements = search")

    view.press("Stability")
    expect(view.output.get_by_role("progressbar", name="Resampling")).to_be_visible()
    view.press("Stop")
    view.press("Compare")
    expect(view.output.get_by_role("row")).to_have_count(6)
    view.press("Use Equal spacing")
    lab.wait("e.result.knots.tolist() == [-73, -70, -67, -64]")

    lab.execute("e.on_change(lambda fit: time.sleep(3))")
    view.thumbs.first.press("ArrowRight")
    expect(view.output.get_by_text("Working…")).to_be_visible()
    view.assert_drawn()


def test_a_failed_edit_says_why_and_markup_stays_text(lab):
    name = '<img src=x> "a" $b$'
    renamed = f"data.rename(columns={{'longitude': {name!r}}})"
    view = opened(lab, f"e = sw.explore({name!r}, 'elevation', data={renamed}, knots=[-70] * 3); e")
    order = view.output.get_by_label("Order")
    lab.choose(view.output, "Order", "1")
    expect(view.output.locator(".sw-error")).to_contain_text("more than 2 times")
    expect(order).to_have_value("3")
    view.assert_drawn()
    expect(view.output.locator(".axislabel", has_text=name)).to_have_count(1)
    expect(view.output.locator(".sw-explorer img")).to_have_count(0)


def test_it_wraps_in_a_narrow_panel(lab):
    view = opened(lab, SURFACE)
    lab.resize(560, 1700)
    overflows = "(box) => box.scrollWidth > box.clientWidth + 1"
    lab.until(lambda: not view.output.locator(".sw-explorer").evaluate(overflows), "no overflow")
    view.assert_drawn()
    assert view.charts.last.bounding_box()["y"] > view.track.bounding_box()["y"]


def test_fifty_explorers_leave_no_widgets(lab):
    lab.execute(f"{SETUP}\nfrom ipywidgets.widgets.widget import _instances")
    lab.run(FIFTY)
    assert lab.value("len(_instances)") == 0
    opened(lab, CURVE)
    lab.execute("e.close()")
    expect(lab.page.locator(".sw-explorer")).to_have_count(0)
    assert lab.value("len(_instances)") == 0


def test_hormone_data_is_dragged_at_fifty_knots(lab, datasets):
    table = f"pd.read_csv({str(datasets / 'spdg.csv.gz')!r}).eval('level = log10(pdg)')"
    view = opened(lab, f"e = sw.explore('day', 'level', data={table}, n_knots=50); e")
    assert lab.value("e.result.n_rows, len(e.path)") == [24_628, 51]
    lab.drag(view.thumbs.nth(25), 60, steps=20)
    view.assert_drawn()
    assert lab.value("e.step, len(e.result.knots)") == [None, 50]


def test_case_counts_are_explored_by_date(lab, datasets):
    table = f"pd.read_csv({str(datasets / 'covid.csv')!r})"
    view = opened(lab, f"e = sw.explore('date', 'cases', data={table}, family='poisson'); e")
    lab.drag(view.thumbs.first, 15)
    view.assert_drawn()
    day = view.output.locator(".sw-active").get_attribute("aria-valuetext")
    assert re.fullmatch(r"20\d\d-\d\d-\d\d", day)
    assert lab.value(f"pd.Timestamp({day!r}) in e.result.knots")
    lab.choose(view.output, "Scale", "link")
    expect(view.charts.first).to_contain_text("log(cases)")


def test_from_above_a_knot_is_a_line_to_drag_past_its_neighbour(lab):
    view = opened(lab, SURFACE)
    lab.execute("e.update(knots=[[-156.5, -155.5], [19, 20.5]], keep={'latitude': [19]})")
    lab.choose(view.output, "View", "flat")
    expect(view.charts.first).to_contain_text("Contours of elevation")
    area = view.charts.first.locator(".sw-plot-over")
    low, high = lab.value("e.model_panel.flat.scene.y.to_shares([19, 21])")
    lab.until(lambda: area.bounding_box()["height"] > 200, "the chart")

    def is_grabbable():
        lab.page.mouse.move(*lab.point(area, 0.11, 1 - low), steps=2)
        return area.evaluate("(area) => getComputedStyle(area).cursor") != "auto"

    lab.until(is_grabbable, "the line")
    lab.drag(lab.point(area, 0.1, 1 - low), 0, (low - high) * area.bounding_box()["height"])
    lab.wait("not e.busy and abs(e.result.knots[1][1] - 21) < 0.03")
    assert lab.value("e.result.knots[1][0], e.parameters.keep[1] == (e.result.knots[1][1],)") == [
        20.5,
        True,
    ]


def test_the_penalty_slides_and_compare_opens_in_sight(lab):
    view = opened(lab, CURVE)
    expect(view.output.get_by_role("img", name="Knot density")).to_be_visible()
    with lab.control(view.output, "Stiffness") as slider:
        slider.fill("200")
    expect(view.output.locator(".sw-facts")).to_contain_text("edf 2.0")
    lab.choose(view.output, "Penalty", "none")
    lab.wait("e.result.penalty is None and not e.busy")
    lab.press(view.output, "Compare")
    expect(view.output.locator(".sw-facts")).to_contain_text("Best: Smooth")
    assert view.output.locator(".sw-explorer").bounding_box()["height"] < 650
