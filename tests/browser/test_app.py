"""`splinewidgets app` for a room: its kernels, its refusals, its links and its help."""

import io
import json
import re
from contextlib import contextmanager
from urllib.parse import urljoin

import nbformat
import pytest
import segno

from tests.browser.pages import Tab, expect, painted
from tests.browser.servers import command
from tests.browser.test_hosts import CURVE, drag_first_knot

PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
#: Asks the page's kernel to run code, and then for its info. It answers requests in order.
ASK_TO_RUN = """(code) => new Promise((resolve) => {
    const {kernelId} = JSON.parse(document.getElementById("jupyter-config-data").textContent);
    const socket = new WebSocket(`ws://${location.host}/api/kernels/${kernelId}/channels`);
    const send = (msg_type, content) => socket.send(JSON.stringify({
        header: {msg_type, msg_id: msg_type, session: "test", version: "5.3"},
        parent_header: {}, metadata: {}, content, channel: "shell",
    }));
    socket.onopen = () => [send("execute_request", {code}), send("kernel_info_request", {})];
    socket.onmessage = ({data}) => {
        const {channel, parent_header} = JSON.parse(data);
        if (channel === "shell") resolve(parent_header.msg_id);
    };
})"""
#: Whether an element can be seen at each of its corners.
IS_WHOLE = """(element) => {
    element.style.pointerEvents = "auto";
    const {left, right, top, bottom} = element.getBoundingClientRect();
    return [left + 4, right - 4].every((x) => [top + 4, bottom - 4].every((y) =>
        element.contains(document.elementFromPoint(x, y))));
}"""


def write(file, text, code):
    cells = [nbformat.v4.new_markdown_cell(text), nbformat.v4.new_code_cell(code)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), file)


@pytest.fixture
def lecture(tmp_path):
    write(tmp_path / "first.ipynb", '[Next](second.ipynb) <img src="shown.svg">', "6 * 7007")
    write(tmp_path / "second.ipynb", "# The Andes", CURVE)
    write(tmp_path / "answers.ipynb", "", "42")
    for name in ("shown.svg", "private.svg"):
        (tmp_path / name).write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    return str(tmp_path / "first.ipynb")


@contextmanager
def visitor(browser, address, **options):
    with browser.new_context(**options) as context:
        tab = Tab(context.new_page(), None)
        tab.page.goto(address)
        yield tab


def arrived(tab):
    expect(tab.page.get_by_text("42042")).to_be_visible()


def test_kernels_end_with_their_tabs_and_a_full_room_says_so(browser, tmp_path, lecture):
    with (
        command(tmp_path, "app", lecture, "--visitors", "1") as app,
        visitor(browser, app.address) as ann,
    ):
        arrived(ann)
        (first,) = app.kernels()
        with visitor(browser, app.address) as bob:
            expect(bob.page.get_by_role("heading")).to_have_text("The room is full")
            assert app.kernels() == {first}

        ann.page.reload()
        arrived(ann)
        ann.until(lambda: first not in app.kernels() and len(app.kernels()) == 1, "a new kernel")

        # Without a cookie for _xsrf this request was refused.
        replies = []
        ann.page.on("response", lambda reply: "/shutdown/" in reply.url and replies.append(reply))
        leave = "void dispatchEvent(new Event('beforeunload'))"
        assert ann.until(lambda: replies or ann.page.evaluate(leave), "a goodbye")[0].status == 204
        ann.until(lambda: not app.kernels(), "the kernel's end")


def test_an_idle_kernel_ends_and_its_page_says_so(browser, tmp_path, lecture):
    with (
        command(tmp_path, "app", lecture, "--idle", "0.02") as app,
        visitor(browser, app.address) as tab,
    ):
        expect(tab.page.get_by_role("button", name="Start again")).to_be_visible()
        tab.until(lambda: not app.kernels(), "the kernel's end")


def test_a_visitor_gets_the_linked_pages_and_nothing_else(browser, tmp_path, lecture):
    with (
        command(tmp_path, "app", lecture, "--host", "127.0.0.1") as app,
        browser.new_context() as stranger,
        visitor(browser, app.address) as tab,
    ):
        arrived(tab)
        segno.make(app.address).terminal(code := io.StringIO(), compact=True)
        assert code.getvalue() in app.log.read_text("utf-8")

        def status(client, path):
            return client.request.get(urljoin(app.address, path)).status

        served = ["shown.svg", "join"]
        kept = ["answers.ipynb", "private.svg", "voila/files/private.svg", "command.log", "login"]
        assert {status(stranger, path) for path in ["/", "second.ipynb", *served, *kept]} == {403}
        assert {status(tab.page, path) for path in served} == {200}
        assert {status(tab.page, path) for path in [*kept, "/?theme=other"]} == {404}
        assert len(app.kernels()) == 1

        trace = tmp_path / "ran"
        code = f"open({json.dumps(str(trace))}, 'w')"
        assert tab.page.evaluate(ASK_TO_RUN, code) == "kernel_info_request"
        assert not trace.exists()


def test_a_link_leads_to_an_explorer_with_its_tip_and_help(browser, tmp_path, lecture):
    with command(tmp_path, "app", lecture) as app, visitor(browser, app.address) as tab:
        arrived(tab)
        tab.page.get_by_role("link", name="Next").click()
        output = tab.page.locator(".sw-explorer")
        expect(output.locator(".tick").first).to_be_attached()
        for width in (1280, PHONE["viewport"]["width"]):
            tab.resize(width)
            tip, sheet = output.locator(".sw-tip"), output.locator(".sw-help")
            tab.until(lambda tip=tip: tip.evaluate(IS_WHOLE), "the whole tip")
            output.get_by_role("button", name="Keys").click()
            expect(sheet).to_contain_text(re.compile("Drag a knot.*Undo"))
            assert sheet.evaluate(IS_WHOLE)
            tab.page.keyboard.press("?")
            expect(sheet).to_be_hidden()
        drag_first_knot(tab, output, lambda: painted(output.locator(".sw-plot").first))
        expect(tab.page.locator(".sw-record")).to_be_hidden()
