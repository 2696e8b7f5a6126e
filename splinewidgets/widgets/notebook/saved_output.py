"""What a saved notebook holds of an explorer: a picture, and a record in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any
from uuid import uuid4

from IPython.display import display, update_display


@dataclass(frozen=True)
class Record:
    """The status line, the tables (each a header and rows), the tuning and the code."""

    facts: Sequence[tuple[str, str]]
    notes: Sequence[str]
    tables: Sequence[Sequence[Sequence[str]]]
    tuning: str
    code: str

    def bundle(self) -> dict[str, str]:
        return {"text/html": self._html(), "text/plain": self._text()}

    def _html(self) -> str:
        facts = " · ".join(f"{escape(label)} <b>{escape(text)}</b>" for label, text in self.facts)
        parts = [f"<p>{facts}</p>", *(f"<p>{escape(note)}</p>" for note in self.notes)]
        for header, *rows in self.tables:
            body = "".join(_row("td", row) for row in rows)
            parts.append(f"<table><thead>{_row('th', header)}</thead><tbody>{body}</tbody></table>")
        if self.tuning:
            parts.append(f"<p>Tuned to <code>{escape(self.tuning)}</code></p>")
        parts.append(f"<pre><code>{escape(self.code)}</code></pre>")
        return f'<div class="sw-record tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _text(self) -> str:
        lines = [", ".join(f"{label} {text}" for label, text in self.facts), *self.notes]
        lines += ["\t".join(row) for table in self.tables for row in table]
        return "\n".join([*lines, *[f"Tuned to {self.tuning}"] * bool(self.tuning), "", self.code])


class SavedOutput:
    """Two outputs after the widget's, since replacing that one would rebuild the live view.

    The explorer's style sheet hides them while the live view is on the page. Their metadata tell
    the notebook extension whose they are, and carry the tuning that it can restore.
    """

    def __init__(self) -> None:
        self.id = uuid4().hex[:12]
        self._sent: dict[str, object] = {}

    def picture(self, png: bytes, *, new: bool = False) -> None:
        """Add the picture to the running cell's output, or replace it wherever it is."""
        bundle = {"image/png": png, "text/plain": "<static picture of the explorer>"}
        self._send("picture", bundle, {}, new)

    def record(self, record: Record, about: Mapping[str, Any], *, new: bool = False) -> None:
        """The same for the record."""
        self._send("record", record.bundle(), about, new)

    def forget(self) -> None:
        """Send the next outputs even if they are unchanged, for a page that may lack them."""
        self._sent = {}

    def _send(
        self, part: str, bundle: Mapping[str, Any], about: Mapping[str, Any], new: bool
    ) -> None:
        if new or self._sent.get(part) != (bundle, about):
            self._sent[part] = bundle, about
            metadata = {"splinewidgets": {"id": self.id, "part": part, **about}}
            send = display if new else update_display
            send(dict(bundle), raw=True, metadata=metadata, display_id=f"{self.id}-{part}")


def _row(tag: str, cells: Sequence[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
