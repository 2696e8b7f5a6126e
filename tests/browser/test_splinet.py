from playwright.sync_api import expect

from tests.browser.pages import painted

OPEN = """
import splinewidgets as sw
explorer = sw.explore(sw.Splinet(range(1, {end}), domain=(0, {end}), boundary="zero"))
explorer
"""


def test_pointing_scrubbing_and_changing_the_method(lab):
    out = lab.run(OPEN.format(end=24))
    title, area = out.locator(".sw-plot-title").first, out.locator(".sw-plot-over").first
    expect(title).to_contain_text("Dyadic basis")

    lab.page.mouse.move(*lab.point(area, 0.5, 0.02))
    expect(title).to_have_text("Function 10, level 3: support 0 to 24")
    lab.page.mouse.move(0, 0)
    expect(title).to_contain_text("Dyadic basis")

    out.get_by_role("slider", name="Stage").press("ArrowLeft")
    expect(title).to_have_text("Level 2 is subtracted from those above")
    expect(out.locator(".sw-plot-key")).to_have_text("Unfinished")

    out.get_by_label("Method").select_option(label="Gram–Schmidt")
    expect(title).to_contain_text("Gram–Schmidt basis")
    lab.choose(out, "Order", label="Linear: degree 1, order 2")
    lab.wait("(explorer.result.method, explorer.result.degree) == ('gram_schmidt', 1)")
    expect(out.locator(".sw-facts")).to_contain_text("Functions 23")


def test_two_hundred_functions_follow_a_drag(lab):
    out = lab.run(OPEN.format(end=203))
    functions = out.locator(".sw-plot").first
    expect(functions.locator(".tick").first).to_be_attached()
    before = painted(functions)

    lab.drag(out.get_by_role("slider", name="Knot 100 "), 60, release=False)
    lab.until(lambda: painted(functions) != before)
    lab.page.mouse.up()
    lab.wait("explorer.session.can_undo")
    assert lab.value("[explorer.result.n_basis, 100 in explorer.result.knots]") == [200, False]

    out.get_by_role("button", name="Undo").click()
    lab.until(lambda: painted(functions) == before)
