"""The system's Firefox, over WebDriver BiDi. Playwright drives only a Firefox of its own."""

import itertools
import json
import re
import shutil
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import websocket

from tests.browser.servers import PATIENCE

FIREFOX_NAMES = ("firefox-esr", "firefox")


class Firefox:
    """One tab. `errors` holds the exceptions that its pages have raised."""

    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, itertools.count(), []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.tab = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv())).get("id") != number:
            if message["params"]["type"] == "javascript":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def visit(self, url, width, height):
        size = {"width": width, "height": height}
        self.call("browsingContext.setViewport", context=self.tab, viewport=size)
        self.call("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def value(self, expression):
        """The value of a JavaScript expression, through JSON."""
        outcome = self.call(
            "script.evaluate",
            expression=f"JSON.stringify(({expression}) ?? null)",
            target={"context": self.tab},
            awaitPromise=False,
        )
        assert outcome["type"] == "success", outcome
        return json.loads(outcome["result"]["value"])

    def until(self, expression):
        """Poll an expression until it is true, and return its value."""
        deadline = time.monotonic() + PATIENCE
        while not (value := self.value(expression)):
            assert time.monotonic() < deadline, f"Gave up waiting for {expression}. {self.errors}"
            time.sleep(0.1)
        return value

    def drag(self, element, dx):
        """Drag from the middle of the element that an expression gives; by 0, it is a click."""
        self.value(f"{element}.scrollIntoView({{block: 'center'}})")
        box = self.value(f"{element}.getBoundingClientRect()")
        x, y = round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)
        start, *moves = ({"type": "pointerMove", "x": x + dx * n // 4, "y": y} for n in range(5))
        down, up = ({"type": f"pointer{way}", "button": 0} for way in ("Down", "Up"))
        mouse = {"type": "pointer", "id": "mouse", "actions": [start, down, *moves, up]}
        self.call("input.performActions", context=self.tab, actions=[mouse])


@contextmanager
def firefox():
    """Start the Firefox on PATH with a fresh profile, on a virtual screen if there can be one.

    On Linux it has no WebGL without a screen.
    """
    program = next(filter(None, map(shutil.which, FIREFOX_NAMES)), None)
    assert program, "Install Firefox, or run scripts/check.py"
    with ExitStack() as stack:
        profile = Path(stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))
        # A machine without a graphics card draws WebGL in software only if told to.
        (profile / "user.js").write_text('user_pref("webgl.force-enabled", true);')
        command = [program, "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
        if shutil.which("Xvfb"):
            screen = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x1000x24"]
            number = stack.enter_context(_running(screen, profile / "screen.log", r"(?m)^\d+\n"))
            command = ["env", "-u", "WAYLAND_DISPLAY", f"DISPLAY=:{number}", *command]
        else:
            command.append("--headless")
        address = stack.enter_context(_running(command, profile / "firefox.log", r"ws://\S+\n"))
        socket = websocket.create_connection(f"{address}/session", PATIENCE, suppress_origin=True)
        yield Firefox(stack.enter_context(closing(socket)))


@contextmanager
def _running(command, log, pattern):
    """Run a program, and give the first text like `pattern` that it prints."""
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(pattern, log.read_text())):
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield found[0].strip()
    finally:
        process.terminate()
        process.wait(PATIENCE)
