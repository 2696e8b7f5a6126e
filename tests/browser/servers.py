"""Real Jupyter servers on loopback, and the Chromium that visits them."""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

PATIENCE = 180  # Seconds. Every wait polls, so this only bounds a failure on a busy machine.
CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")

_ADDRESS = r"(http://\S+token=\w+)\s"
_JUPYTER_OPTIONS = [
    "--ServerApp.ip=127.0.0.1",
    "--ServerApp.port={port}",
    "--ServerApp.port_retries=0",
    "--ServerApp.allow_root=True",
    "--IdentityProvider.token={token}",
    "--expose-app-in-browser",
]
_COMMANDS = {
    "lab": [
        "jupyterlab",
        *_JUPYTER_OPTIONS,
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ],
    "notebook": ["notebook", *_JUPYTER_OPTIONS],
    "nbclassic": ["nbclassic", *_JUPYTER_OPTIONS[:-1]],
    "voila": [
        "voila",
        "--Voila.ip=127.0.0.1",
        "--port={port}",
        "--token={token}",
        # Notebook 7's own extension logs an error in Voilà, where it has no use.
        "--VoilaConfiguration.extension_denylist=@jupyter-notebook/lab-extension",
    ],
}
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "docmanager-extension/plugin": {"autosave": False},
    # Otherwise cells that are scrolled out of sight leave the page.
    "notebook-extension/tracker": {"windowingMode": "none"},
}


@dataclass(frozen=True)
class Server:
    host: str
    url: str
    token: str
    root: Path  # The folder that is served, and the kernels' working directory.


@contextmanager
def serve(host="lab", **variables):
    """Run one of the hosts above with its own folders, port, token and variables."""
    with tempfile.TemporaryDirectory(prefix="splinewidgets-", ignore_cleanup_errors=True) as name:
        home = Path(name)
        root, log = home / "root", home / "server.log"
        root.mkdir()
        port, token = _free_port(), secrets.token_hex(16)
        options = [part.format(port=port, token=token) for part in _COMMANDS[host]]
        with log.open("w") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", *options, "--no-browser"],
                cwd=root,
                env=_environment(home) | variables,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        try:
            _wait_until_listening(process, port, log)
            yield Server(host, f"http://127.0.0.1:{port}", token, root)
        finally:
            process.terminate()
            process.wait(PATIENCE)


@dataclass(frozen=True)
class Command:
    address: str  # The first that it printed.
    process: psutil.Process
    log: Path

    def kernels(self):
        """The ids of the processes that it has started, and not yet seen end."""
        return {child.pid for child in self.process.children()}


@contextmanager
def command(home, *words):
    """Run `splinewidgets` in a folder, until it has found a free port and printed its address."""
    program, log = "from splinewidgets.cli import main; main()", home / "command.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, "-c", program, *words, "--no-browser", "--port", str(_free_port())],
            cwd=home,
            env=_environment(home) | {"PYTHONUTF8": "1"},
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(_ADDRESS, log.read_text("utf-8", "ignore"))):
            assert process.poll() is None, log.read_text("utf-8")
            assert time.monotonic() < deadline, "It printed no address"
            time.sleep(0.1)
        yield Command(found[1], psutil.Process(process.pid), log)
    finally:
        process.terminate()
        process.wait(PATIENCE)


@contextmanager
def chromium():
    """Start the Chromium on PATH, or else Playwright's own. Having neither is an error."""
    on_path = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=on_path, args=["--enable-unsafe-swiftshader"]
        )
        try:
            yield browser
        finally:
            browser.close()


def _environment(home):
    for plugin, values in _SETTINGS.items():
        file = home / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    return os.environ | {
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
        "IPYTHONDIR": str(home / "ipython"),
    }


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _wait_until_listening(process, port, log):
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")
