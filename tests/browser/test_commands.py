"""The command line, with the real servers that it starts."""

import nbformat
from playwright.sync_api import expect

from tests.browser.servers import command


def test_lab_opens_on_the_tour(browser, tmp_path):
    with (
        command(tmp_path, "lab", str(tmp_path / "course"), "--allow-root") as lab,
        browser.new_page() as page,
    ):
        page.goto(lab.address)
        expect(page.get_by_role("heading", name="A tour of splinewidgets")).to_be_visible()


def test_app_shows_results_without_code_on_loopback_behind_a_token(browser, tmp_path):
    file = tmp_path / "lecture.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("6 * 7007")]), file)
    # A file of settings in the folder cannot open the app to others.
    (tmp_path / "voila.json").write_text('{"Voila": {"ip": "0.0.0.0", "token": ""}}')
    with command(tmp_path, "app", str(file)) as app, browser.new_page() as page:
        address = app.address
        assert address.startswith("http://127.0.0.1:")
        assert page.request.get(address.split("?")[0], max_redirects=0).status != 200
        page.goto(address)
        expect(page.get_by_text("42042")).to_be_visible()
        assert "6 * 7007" not in page.content()
