"""What a test does in a browser tab: run cells, ask the kernel, drag, and look."""

import json
import time
import uuid
from contextlib import contextmanager

import nbformat
from playwright.sync_api import expect

from tests.browser.servers import PATIENCE, chromium, serve

expect.set_options(timeout=PATIENCE * 1000)

_PATHS = {
    "lab": "/lab/workspaces/{name}/tree/{name}.ipynb",
    "notebook": "/notebooks/{name}.ipynb",
    "nbclassic": "/nbclassic/notebooks/{name}.ipynb",
    "voila": "/voila/render/{name}.ipynb",
}
_KERNEL = "window.notebookPanel.sessionContext.session.kernel"
_KERNEL_IS_READY = """() => {
    const panel = window.notebookPanel = window.jupyterapp?.shell.currentWidget;
    const kernel = panel?.sessionContext?.session?.kernel;
    return panel?.context?.isReady && kernel?.connectionStatus === "connected";
}"""
_EXECUTE = f"""async (code) => {{
    const future = {_KERNEL}.requestExecute({{code, silent: true, stop_on_error: false}});
    let printed = "";
    future.onIOPub = ({{content}}) => {{ if (content.name === "stdout") printed += content.text; }};
    const {{content}} = await future.done;
    return {{printed, failure: content.status === "ok" ? null : content.traceback.join("\\n")}};
}}"""
_RUN_CELL = """async ([index, source]) => {
    const {content: notebook, model} = window.notebookPanel;
    if (index === null) {
        const last = notebook.widgets.length - 1;
        index = model.cells.get(last).sharedModel.getSource() === "" ? last : last + 1;
        if (index > last) model.sharedModel.addCell({cell_type: "code", metadata: {trusted: true}});
        model.cells.get(index).sharedModel.setSource(source);
    }
    notebook.activeCellIndex = index = (index + notebook.widgets.length) % notebook.widgets.length;
    await window.jupyterapp.commands.execute("notebook:run-cell");
    const error = model.cells.get(index).outputs.toJSON().find((o) => o.output_type === "error");
    return {index, failure: error?.traceback.join("\\n")};
}"""
_DELAY = """(milliseconds) => {
    const send = window.sendAtOnce ??= WebSocket.prototype.send;
    WebSocket.prototype.send = !milliseconds ? send : function (data) {
        setTimeout(() => send.call(this, data), milliseconds);
    };
}"""


def painted(plot):
    """What the canvas of a chart holds, as text to compare."""
    return plot.locator(".sw-plot-easel canvas").evaluate("canvas => canvas.toDataURL()")


class Tab:
    """A page of any host. `page` is Playwright's; `errors` holds what went wrong in it."""

    def __init__(self, page, file):
        self.page, self.file, self.errors, self.late_starts = page, file, [], []
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: self._note(error.stack or error.message))
        page.on("console", self._note_console_error)

    def _note_console_error(self, message):
        # Jupyter itself probes for optional resources, which the browser logs as errors.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self._note(message.text)

    def _note(self, error):
        # anywidget logs this whenever the machine is busy. Our widgets recover, as a test shows.
        late = "[anywidget] Failed to initialize model" in error
        (self.late_starts if late else self.errors).append(error)

    def until(self, condition, what="the condition"):
        """Poll a function until it returns something true, and return that."""
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            assert time.monotonic() < deadline, f"Gave up waiting for {what}. {self.errors}"
            self.page.wait_for_timeout(50)
        return value

    def point(self, target, x=0.5, y=0.5):
        """The page position at the given shares of an element's width and height."""
        target.scroll_into_view_if_needed()
        box = target.bounding_box()
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def drag(self, target, dx, dy=0, *, steps=8, release=True):
        """Drag by so many pixels from a page position, or from the middle of an element."""
        x, y = target if isinstance(target, tuple) else self.point(target)
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + dx, y + dy, steps=steps)
        if release:
            self.page.mouse.up()

    @contextmanager
    def control(self, output, name):
        """The field or button of this name, with its menu open if it is in one."""
        named = f":is(select, input, button)[aria-label={json.dumps(name, ensure_ascii=False)}]"
        # An explorer on a page that is turned away does not count.
        found = output.locator(".sw-explorer:visible").locator(named).first
        found.wait_for(state="attached")
        menu = found.locator("xpath=ancestor::*[contains(@class, 'sw-menu-body')]/..")
        opener = menu.locator("[aria-expanded]")
        if menu.count() and not found.is_visible():
            opener.click()
        yield found
        if menu.count() and found.is_visible():
            opener.click()

    def press(self, output, name):
        """Press a button of an explorer, in its top row or in a menu."""
        with self.control(output, name) as button:
            button.click()

    def choose(self, output, name, *value, **label):
        """Pick an option by its value or `label`, in an explorer's top row or in a menu."""
        with self.control(output, name) as select:
            select.select_option(*value, **label)

    def delay(self, milliseconds):
        """Add to the round trip to the kernel, as distance would."""
        self.page.evaluate(_DELAY, milliseconds)

    def resize(self, width, height=768):
        self.page.set_viewport_size({"width": width, "height": height})

    def screenshot(self, file, target=None):
        """Save a picture of an element, or of the page, once it has stopped changing."""
        shots = [None]

        def is_still():
            self.page.wait_for_timeout(300)
            shots.append((target or self.page).screenshot(path=file, animations="disabled"))
            return shots[-1] == shots[-2]

        self.until(is_still, "a still picture")


class Notebook(Tab):
    """A notebook with its own kernel, in JupyterLab or Notebook 7."""

    def run(self, source):
        """Run source in a new cell, and return a locator of its output."""
        return self._run_cell(None, source)

    def rerun(self, index=-1):
        """Run an existing cell, and return a locator of its output."""
        return self._run_cell(index, None)

    def _run_cell(self, index, source):
        outcome = self.page.evaluate(_RUN_CELL, [index, source])
        assert not outcome["failure"], outcome["failure"]
        cell = self.page.locator(".jp-Notebook .jp-Cell").nth(outcome["index"])
        return cell.locator(".jp-Cell-outputArea")

    def execute(self, code):
        """Run statements in the kernel, outside any cell, and return what they print."""
        outcome = self.page.evaluate(_EXECUTE, code)
        assert not outcome["failure"], outcome["failure"]
        return outcome["printed"]

    def value(self, expression):
        """The value of an expression in the kernel, through JSON; arrays become lists."""
        dump = f"__import__('json').dumps(({expression}), default=lambda value: value.tolist())"
        return json.loads(self.execute(f"print({dump})").splitlines()[-1])

    def wait(self, expression):
        """Poll an expression in the kernel until it is true."""
        self.until(lambda: self.value(f"bool({expression})"), expression)

    def command(self, name, **arguments):
        """Run a Jupyter command."""
        run = "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args); }"
        self.page.evaluate(run, [name, arguments])

    def theme(self, name):
        """Switch to "light" or "dark"."""
        theme = f"JupyterLab {name.title()}"
        self.command("apputils:change-theme", theme=theme)
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", theme)
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def restart(self):
        """Continue in a fresh kernel."""
        self.page.evaluate(f"async () => {{ await {_KERNEL}.restart(); }}")
        self._wait_for_kernel()

    def save(self):
        """Save the notebook, and return what is in the file."""
        self.page.evaluate("async () => { await window.notebookPanel.context.save(); }")
        return nbformat.read(self.file, as_version=4)

    def _wait_for_kernel(self):
        self.page.wait_for_function(_KERNEL_IS_READY)
        self.page.evaluate(f"async () => {{ await {_KERNEL}.info; }}")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)


def new_notebook(server, cells):
    """Write a notebook of these code cells, and give its file and its address."""
    name = f"n{uuid.uuid4().hex[:8]}"
    file = server.root / f"{name}.ipynb"
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    code = [nbformat.v4.new_code_cell(source) for source in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=code, metadata={"kernelspec": kernel}), file)
    return file, f"{server.url}{_PATHS[server.host].format(name=name)}?token={server.token}"


@contextmanager
def visit(browser, server, cells=("",), notebook=None, **context_options):
    """Open a new notebook of these code cells, and fail at the end if the page had errors.

    A `notebook` from `new_notebook` is opened instead, if one is given.
    Only Voilà runs the cells. It and nbclassic give a `Tab`, and the other hosts a `Notebook`.
    """
    file, address = notebook or new_notebook(server, cells)
    options = {
        "viewport": {"width": 1366, "height": 768},
        "permissions": ["clipboard-read", "clipboard-write"],
    }
    with browser.new_context(**options | context_options) as context:
        tab = (Notebook if server.host in ("lab", "notebook") else Tab)(context.new_page(), file)
        tab.page.goto(address)
        if isinstance(tab, Notebook):
            tab._wait_for_kernel()
        if server.host == "lab":
            tab.page.evaluate("() => window.jupyterapp.restored.then(() => {})")
            tab.page.evaluate("() => window.jupyterapp.shell.collapseLeft()")
        tab.errors.clear()  # Whatever the host logs while it starts is not ours.
        try:
            yield tab
            assert not tab.errors, "\n".join(tab.errors)
        finally:
            if isinstance(tab, Notebook):
                _tidy(tab)


def _tidy(notebook):
    # The theme is stored on the server, which later tests share.
    if notebook.page.locator("body").get_attribute("data-jp-theme-light") == "false":
        notebook.theme("light")
    notebook.page.evaluate("() => window.notebookPanel.sessionContext.shutdown()")


@contextmanager
def launch(host="lab", cells=("",), **context_options):
    """A server, a browser and a notebook in one step, for scripts and benchmarks."""
    with (
        serve(host) as server,
        chromium() as browser,
        visit(browser, server, cells, **context_options) as tab,
    ):
        yield tab
