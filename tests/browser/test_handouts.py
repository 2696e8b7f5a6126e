"""Handouts, opened from a file with the network off."""

from contextlib import contextmanager

import splinewidgets as sw
from tests.browser.pages import Tab, expect, painted

NAME = '</script><img src=x> "a" $b$'


@contextmanager
def offline(browser, file):
    with browser.new_context(offline=True) as context:
        tab, asked = Tab(context.new_page(), file), []
        tab.page.on("request", lambda request: asked.append(request.url))
        tab.page.goto(file.as_uri())
        yield tab
        assert (asked, tab.errors) == ([file.as_uri()], [])


def test_the_button_gives_a_page_to_scrub_toggle_and_read(browser, lab, tmp_path):
    data = f"sw.datasets.andes().rename(columns={{'longitude': {NAME!r}}})"
    lab.execute("import splinewidgets as sw")
    out = lab.run(f"e = sw.explore({NAME!r}, 'elevation', data={data}, n_knots=5); e")
    with lab.page.expect_download() as download:
        lab.press(out, "Handout")
    download.value.save_as(file := tmp_path / "handout.html")
    assert not lab.value("e.session.can_undo")
    expect(out.get_by_role("slider", name="Knot")).to_have_count(5)

    with offline(browser, file) as tab:
        page, chart = tab.page, tab.page.locator(".sw-plot").first
        expect(page.get_by_role("heading")).to_have_text(f"elevation against {NAME}")
        expect(chart.locator(".sw-axis-name").first).to_have_text(NAME)
        expect(page.locator("img")).to_have_count(0)
        expect(page.get_by_text("no other data")).to_be_visible()
        first = painted(chart)
        page.get_by_role("slider").press("Home")
        expect(page.locator(".sw-facts")).to_contain_text("Knots 0")
        assert painted(chart) != first
        page.get_by_role("slider").press("End")
        tab.until(lambda: painted(chart) == first, "the first picture")
        chart.get_by_role("button", name="Data").click()
        assert painted(chart) != first
        chart.locator(".sw-plot-over").hover()
        expect(chart.get_by_role("tooltip")).to_contain_text("95% band")


def test_a_surface_is_orbited_and_scrubbed(browser, tmp_path):
    terrain = sw.datasets.hawaii()
    explorer = sw.explore(["longitude", "latitude"], "elevation", data=terrain, n_knots=10)
    explorer.to_html(file := tmp_path / "surface.html")
    explorer.close()
    assert file.stat().st_size < 2e6

    with offline(browser, file) as tab:
        canvas = tab.page.locator(".sw-orbit canvas")
        names = tab.page.locator(".sw-spatial .sw-axis-name")
        expect(names).to_have_text(["longitude", "latitude", "elevation"])
        seen = {canvas.evaluate("canvas => canvas.toDataURL()")}
        for action in (
            lambda: tab.drag(canvas, 60, 10, steps=2),
            lambda: tab.page.get_by_role("slider").press("Home"),
            tab.page.get_by_role("button", name="Spline").first.click,
        ):
            action()
            tab.until(lambda: canvas.evaluate("canvas => canvas.toDataURL()") not in seen)
            seen.add(canvas.evaluate("canvas => canvas.toDataURL()"))


def test_a_map_is_tall_with_its_table_below_and_play_removes_knots(browser, tmp_path):
    terrain, options = (
        sw.datasets.vignette_surface(),
        {"view": "flat", "show": ["spline", "derivative"]},
    )
    explorer = sw.explore(["x1", "x2"], "z", data=terrain, n_knots=2, **options)
    explorer.pin(NAME)
    explorer.to_html(file := tmp_path / "map.html")
    explorer.close()

    with offline(browser, file) as tab:
        box = tab.page.locator(".sw-plot-over").first.bounding_box()
        assert box["height"] > box["width"] / 2
        table = tab.page.get_by_role("table")
        expect(table.get_by_role("rowheader")).to_have_text(["On screen", NAME])
        expect(table.get_by_role("button")).to_have_count(0)
        tab.page.get_by_role("button", name="Play").click()
        captions = tab.page.locator(".sw-caption")
        assert tab.until(lambda: (text := captions.inner_text()) != "4 knots" and text) == "3 knots"
