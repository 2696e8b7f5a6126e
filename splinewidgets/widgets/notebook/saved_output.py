"""What a saved notebook holds of an explorer: a picture, and a record in words."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any
from uuid import uuid4

from IPython.display import display, update_display

#: The type of the data in a record that only the notebook extension reads.
TUNING = "application/vnd.splinewidgets.tuning+json"
_PICTURE = "static picture of the explorer"


@dataclass(frozen=True)
class Record:
    """The status line, the tables (each a header and rows), the tuning and the code."""

    facts: Sequence[tuple[str, str]]
    notes: Sequence[str]
    tables: Sequence[Sequence[Sequence[str]]]
    tuning: str
    code: str

    def bundle(self, mark: str) -> dict[str, str]:
        return {"text/html": self._html(mark), "text/plain": self._text()}

    def _html(self, mark: str) -> str:
        facts = " · ".join(f"{escape(label)} <b>{escape(text)}</b>" for label, text in self.facts)
        parts = [f"<p>{facts}</p>", *(f"<p>{escape(note)}</p>" for note in self.notes)]
        for header, *rows in self.tables:
            body = "".join(_row("td", row) for row in rows)
            parts.append(f"<table><thead>{_row('th', header)}</thead><tbody>{body}</tbody></table>")
        if self.tuning:
            parts.append(f"<p>Tuned to <code>{escape(self.tuning)}</code></p>")
        parts.append(f"<pre><code>{escape(self.code)}</code></pre>")
        return f'<div class="sw-record {mark} tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _text(self) -> str:
        lines = [", ".join(f"{label} {text}" for label, text in self.facts), *self.notes]
        lines += ["\t".join(row) for table in self.tables for row in table]
        return "\n".join([*lines, *[f"Tuned to {self.tuning}"] * bool(self.tuning), "", self.code])


class SavedOutput:
    """Two outputs after the widget's, since replacing that one would rebuild the live view.

    Both have a class in their HTML, by which the live view hides them in any host. Their metadata
    tell the notebook extension whose they are. Those never change, or VS Code would replace all of
    the cell's outputs.
    """

    def __init__(self) -> None:
        self.id = uuid4().hex[:12]
        self._mark = f"sw-saved-{self.id}"
        self._sent: dict[str, object] = {}

    def picture(self, png: bytes, *, new: bool = False) -> None:
        """Add the picture to the running cell's output, or replace it wherever it is."""
        text = b64encode(png).decode()  # Not every kernel encodes bytes.
        html = f'<img class="{self._mark}" alt="A {_PICTURE}" src="data:image/png;base64,{text}">'
        # The PNG by itself is for readers that show no HTML, such as LaTeX.
        bundle = {"text/html": html, "image/png": text, "text/plain": f"<{_PICTURE}>"}
        self._send("picture", bundle, new)

    def record(self, record: Record, tuning: Mapping[str, Any], *, new: bool = False) -> None:
        """The same for the record, with the tuning that the extension can restore."""
        self._send("record", {**record.bundle(self._mark), TUNING: tuning}, new)

    def forget(self) -> None:
        """Send the next outputs even if they are unchanged, for a page that may lack them."""
        self._sent = {}

    def _send(self, part: str, bundle: Mapping[str, Any], new: bool) -> None:
        if new or self._sent.get(part) != bundle:
            self._sent[part] = bundle
            metadata = {"splinewidgets": {"id": self.id, "part": part}}
            send = display if new else update_display
            send(dict(bundle), raw=True, metadata=metadata, display_id=f"{self.id}-{part}")


def _row(tag: str, cells: Sequence[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
