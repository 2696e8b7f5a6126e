"""Voilà with a token, a room of limited size, and no way in but its pages and their widgets."""

import logging
import secrets
import sys
import threading
import webbrowser
from html import escape
from pathlib import Path
from typing import Any

import segno
from nbclient.exceptions import DeadKernelError
from tornado.ioloop import IOLoop
from voila.app import Voila
from voila.static_file_handler import AllowListFileHandler

from splinewidgets.app.addresses import address, reachable
from splinewidgets.app.links import linked_files
from splinewidgets.app.pages import Invitation, Notebooks
from splinewidgets.app.room import Room

_CULL_INTERVAL = 2  # Seconds.


class App(Voila):
    """Voilà passes a kernel only the messages of widgets, so a visitor can run no code."""

    room: Room
    is_shared: bool
    opens_browser: bool

    @property
    def addresses(self) -> list[str]:
        return [address(host, self.port, self.token) for host in reachable(self.ip)]

    def init_settings(self) -> dict[str, Any]:
        settings = super().init_settings()
        self.kernel_manager.room = self.room
        return settings

    def init_handlers(self) -> list[Any]:
        *handlers, (anything, _, options) = super().init_handlers()
        # The first serves every picture under the folder with no token, and the login form lets
        # whoever has the token write a password into Jupyter's configuration.
        unsafe = {AllowListFileHandler, *dict(self.identity_provider.get_handlers()).values()}
        kept = [each for each in handlers if each[1] not in unsafe]
        return [*kept, ("/join", Invitation), (anything, Notebooks, options)]

    def listen(self) -> None:
        IOLoop.current().add_callback(self._announce)  # Only then is the port known.
        super().listen()

    def _announce(self) -> None:
        first, *others = self.addresses
        served = ", ".join(linked_files(Path(self.notebook_path)))
        print(f"Serving {served}.")
        print(f"Up to {self.room.size} tabs at once. One that is unused for", end=" ")
        print(f"{self.room.idle / 60:g} minutes ends. Stop with Ctrl+C.\n\n    {first}\n")
        if self.is_shared:
            segno.make(first).terminal(compact=True)
            for other in others:
                print(f"On another of this machine's networks: {other}")
            first = first.replace("/?", "/join?")
            print(f"For the projector: {first}")
        sys.stdout.flush()
        if self.opens_browser:
            # As an argument of the browser's, the token would be shown to other accounts.
            file = Path(self.connection_dir, "open.html")
            file.write_text(f'<meta http-equiv="refresh" content="0;url={escape(first)}">')
            threading.Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()


def serve(
    notebook: Path, *, host: str | None, port: int, visitors: int, idle: float, browser: bool
) -> None:
    """Serve until interrupted: on loopback, unless a `host` is given. `idle` is in minutes."""
    options = {
        "Voila.ip": host or "127.0.0.1",
        "Voila.port": port,
        # Always a new one: JUPYTER_TOKEN may open a server on which code does run.
        "Voila.token": secrets.token_hex(16),
        "Voila.base_url": "/",
        "Voila.open_browser": False,
        "Voila.log_level": "ERROR",  # News of every kernel would scroll the QR code away.
        "VoilaConfiguration.multi_kernel_manager_class": "splinewidgets.app.kernels.Kernels",
        "VoilaConfiguration.strip_sources": True,
        "VoilaConfiguration.allow_template_override": "NOTEBOOK",
        "VoilaConfiguration.preheat_kernel": False,
        "VoilaConfiguration.progressive_rendering": False,
        # Notebook 7's own extension only logs an error here.
        "VoilaConfiguration.extension_denylist": "@jupyter-notebook/lab-extension",
        "MappingKernelManager.cull_idle_timeout": 1,  # Any turns the culler on; the room decides.
        "MappingKernelManager.cull_interval": _CULL_INTERVAL,
    }
    app = App.instance()
    app.room, app.is_shared, app.opens_browser = Room(visitors, 60 * idle), bool(host), browser
    # As a command line, these overrule any voila.json.
    app.initialize([str(notebook), *(f"--{name}={value}" for name, value in options.items())])
    app.log.addFilter(_is_news)
    for name in ("tornado.access", "tornado.general"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        app.start()
    except OSError as error:
        app.stop()
        sys.exit(f"Cannot listen on {app.ip}: {error}. Give --host an address of this machine.")


def _is_news(record: logging.LogRecord) -> bool:
    """Voilà goes on running the cells of a page whose visitor, and so its kernel, has gone."""
    is_dead = DeadKernelError in (record.exc_info or ())
    return not (is_dead or str(record.msg).startswith("Kernel died"))
