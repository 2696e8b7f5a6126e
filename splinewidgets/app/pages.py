"""The app's pages. Each needs the token, and none takes anything from a visitor but a path."""

import mimetypes
from html import escape
from http.client import responses
from importlib.resources import files
from pathlib import Path
from typing import Any

import segno
from jupyter_server.base.handlers import JupyterHandler
from tornado.web import HTTPError
from voila.handler import VoilaHandler

from splinewidgets.app.kernels import Kernels
from splinewidgets.app.links import linked_files

_NOTICE, _WATCH = (
    (files("splinewidgets.app") / name).read_text(encoding="utf-8")
    for name in ("notice.html", "watch.html")
)
_RETRY = 10  # Seconds.
_REFUSALS = {
    403: ("This address needs its token", "Scan the code again, or type the whole address."),
    404: ("There is no such page", 'Go to <a href="/">the first notebook</a>.'),
}


class _Page(JupyterHandler):
    async def prepare(self) -> None:  # type: ignore[override]
        await super().prepare(_redirect_to_login=False)

    def notice(self, title: str, html: str) -> None:
        self.set_header("Content-Type", "text/html; charset=UTF-8")
        self.set_header("Cache-Control", "no-store")
        self.finish(_NOTICE.replace("$title", title).replace("$html", html))

    def write_error(self, status_code: int, **_details: Any) -> None:
        failure = responses[status_code], "The terminal that runs the app says why."
        self.notice(*_REFUSALS.get(status_code, failure))


class Invitation(_Page):
    """The address and its QR code, large enough for a projector."""

    def get(self) -> None:
        address = self.settings["voila"].addresses[0]
        code = segno.make(address).svg_inline(omitsize=True, light="#fff", title="QR code")
        self.notice("Scan to join", f'{code}<a href="{escape(address)}">{escape(address)}</a>')


class Notebooks(_Page, VoilaHandler):
    """The first notebook at the root, and beside it the files that its links reach."""

    seat: str | None = None

    @property
    def kernels(self) -> Kernels:
        return self.settings["kernel_manager"]

    async def get(self, path: str) -> None:
        first = Path(self.settings["voila"].notebook_path)
        name = path or first.name
        file = linked_files(first).get(name)
        # Voilà would write any other theme into the page as it stands.
        if file is None or self.get_argument("theme", "light") not in ("light", "dark"):
            raise HTTPError(404)
        if file.suffix != ".ipynb":
            self.set_header("Content-Type", mimetypes.guess_type(name)[0] or "")
            self.write(file.read_bytes())
        elif seat := await self.kernels.admit():
            await self._run(name, seat)
        else:
            self._refuse()

    def on_connection_close(self) -> None:
        if self.seat:
            self.kernels.room.abandoned(self.seat)

    async def _run(self, name: str, seat: str) -> None:
        kernels = self.kernels
        self.seat, self.notebook_path = seat, name
        _ = self.xsrf_token  # This sets the cookie that a closing tab needs to end its kernel.
        try:
            async for html in self.get_generator():
                if seat not in kernels.room:
                    break
                self.write(html)
                self.flush()
            self.write(_WATCH.replace("$kernel", seat))
        finally:
            kernels.room.loaded(seat)
            if seat not in kernels:
                kernels.room.free(seat)

    def _refuse(self) -> None:
        self.set_status(503)
        for header in ("Retry-After", "Refresh"):
            self.set_header(header, _RETRY)
        self.notice(
            "The room is full",
            f"All {self.kernels.room.size} places are taken, one by each open tab. Close "
            "any other tab of yours, or look on with a neighbour. This page keeps trying.",
        )
