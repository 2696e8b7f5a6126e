from itertools import product

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.pages import painted

PRELUDE = """
import numpy as np, splinewidgets as sw
basis = sw.BSplineBasis([2, 4, 5, 7.5], domain=(0, 10))
spline = sw.Spline(basis, [1, 4, 3, 0, 2, 5, 1, 2])
def shares(plot, x, y):
    return plot.scene.x.to_shares(x), 1 - plot.scene.y.to_shares(y)
"""


def explore(lab, arguments):
    lab.execute(PRELUDE)
    return lab.run(f"explorer = sw.explore({arguments})\nexplorer")


def test_a_dragged_control_point_reaches_the_copied_code(lab):
    out = explore(lab, "spline")
    expect(out.locator(".tick").first).to_be_attached()
    place = lab.value("shares(explorer.main, basis.greville[3], 0)")
    lab.drag(lab.point(out.locator(".sw-plot-over").first, *place), 0, -120)
    lab.wait("explorer.session.can_undo")
    coef = lab.value("explorer.result.coef")
    assert coef[3] > 1.5
    assert np.delete(coef, 3).tolist() == [1, 4, 3, 2, 5, 1, 2]
    expect(out.locator(".sw-facts")).to_contain_text(f"Weight {coef[3]:g}")

    out.get_by_role("button", name="Copy code").click()
    lab.execute(lab.until(lambda: lab.page.evaluate("navigator.clipboard.readText()")))
    assert lab.value("result.coef") == coef


def test_the_lessons_on_a_curve(lab):
    out = explore(lab, "spline, lesson='continuity'")
    lesson, area = out.get_by_label("Lesson"), out.locator(".sw-plot-over").first
    title, facts = out.locator(".sw-plot-title").first, out.locator(".sw-facts")

    moved, target = (out.get_by_role("slider", name=f"Knot {number} ") for number in (3, 2))
    lab.drag(moved, lab.point(target)[0] - lab.point(moved)[0] + 3)
    expect(facts).to_contain_text("C¹: the 2nd derivative may jump")
    expect(out.locator(".bqplot").first).to_contain_text("C¹")
    assert lab.value("explorer.result.knots") == [2, 4, 4, 7.5]
    out.get_by_role("button", name="Undo").click()

    lesson.select_option(label="Cox–de Boor recursion")
    expect(title).to_contain_text("Degree 0")
    out.get_by_role("slider", name="Step").press("End")
    expect(title).to_contain_text("Degree 3")

    lesson.select_option(label="Knot insertion")
    expect(title).to_contain_text("Insertion keeps")
    lab.page.mouse.click(*lab.point(area, 0.3, 0.95))
    expect(out.get_by_role("slider", name="Knot ")).to_have_count(5)
    assert lab.value("explorer.result(range(11))") == pytest.approx(lab.value("spline(range(11))"))

    lesson.select_option(label="Knot influence")
    expect(out.locator(".sw-plot").first).to_contain_text("Restored")
    lab.page.mouse.click(*lab.point(area, 0.75, 0.95))
    influence = lab.value("(explorer.result.basis.jumps()[4] @ explorer.result.coef) ** 2")
    expect(facts).to_contain_text(f"{influence:.4g}")


def test_shift_stacks_knots_as_the_help_says(lab):
    out = explore(lab, "spline")
    expect(out.locator(".tick").first).to_be_attached()
    moved, target = (out.get_by_role("slider", name=f"Knot {number} ") for number in (3, 2))
    lab.page.keyboard.down("Shift")
    lab.drag(moved, lab.point(target)[0] - lab.point(moved)[0] + 3)
    lab.page.keyboard.up("Shift")
    lab.wait("explorer.result.knots.tolist() == [2, 4, 4, 7.5]")


def test_a_net_is_dragged_in_space_and_sliced_along_either_margin(lab):
    out = explore(lab, "sw.TensorBasis(basis, sw.BSplineBasis([0.5], domain=(0, 1)))")
    stage, trace = out.locator(".sw-plot-stage").first, out.locator(".sw-trace")
    expect(trace).to_be_visible()
    before = np.array(lab.value("explorer.spline.coef"))

    lab.drag(a_handle(lab, stage), 0, -30)
    lab.wait("explorer.session.can_undo")
    change = np.array(lab.value("explorer.spline.coef")) - before
    assert (np.count_nonzero(change), change.sum() > 0) == (1, True)

    out.get_by_label("Along", exact=True).select_option(label="x2")
    expect(out.locator(".sw-plot-title").first).to_have_text("Slice at x1 = 5")
    lab.drag(out.get_by_role("slider", name="Knot 1 of x2"), 60)
    lab.wait("explorer.result.knots[1][0] > 0.55")


def a_handle(lab, stage):
    """The first place down the middle of a 3-D plot where the cursor offers a vertical drag."""
    (left, top), (right, bottom) = lab.point(stage, 0.35, 0.25), lab.point(stage, 0.55, 0.7)
    cursor = "([x, y]) => getComputedStyle(document.elementFromPoint(x, y)).cursor"
    for place in product(np.linspace(left, right, 6), np.arange(top, bottom, 12)):
        lab.page.mouse.move(*place)
        if lab.page.evaluate(cursor, list(map(float, place))) == "ns-resize":
            return place
    pytest.fail("No control point answers the pointer")


def test_a_fourier_weight_is_dragged(lab):
    out = explore(lab, "sw.FourierBasis(5, domain=(0, 1))")
    expect(out.locator(".bqplot").last.locator(".tick").first).to_be_attached()
    place = lab.value("shares(explorer.plots['coefficients'], 4, 0)")
    curves = out.locator(".sw-plot").first
    before = painted(curves)
    lab.drag(lab.point(out.locator(".sw-plot-over").nth(1), *place), 0, 30)
    lab.wait("explorer.spline.coef[4] < -0.3")
    lab.until(lambda: painted(curves) != before, "a new curve")


def test_a_challenge_is_played_and_revealed(lab):
    lab.execute(PRELUDE + "x = np.linspace(0, 10, 101)")
    out = lab.run(
        "game = sw.challenge(x, abs(x - 8) + np.cos(9 * x) / 9, n_knots=1, degree=1)\ngame"
    )
    board = out.locator(".sw-plot").last
    expect(board).to_contain_text("?")

    lab.drag(out.get_by_role("slider", name="Knot 1 "), 100)
    lab.wait("game.session.can_undo and game.score < game.scores['Equal spacing']")
    out.get_by_role("button", name="Reveal").click()
    expect(out.locator(".sw-facts")).to_contain_text("Ahead The algorithm")
    share = lab.value("100 * game.algorithm_score / game.scores['Equal spacing']")
    expect(board).to_contain_text(f"{share:.3g}%")

    lab.page.mouse.click(*lab.point(out.locator(".sw-track"), 0.1))
    expect(out.locator(".sw-error")).to_contain_text("allows 1 knot")
    expect(out.get_by_role("slider", name="Knot ")).to_have_count(1)
