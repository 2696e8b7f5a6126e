"""What the app may serve: a notebook, and what its text leads to within its folder."""

from functools import lru_cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
from nbconvert.filters import markdown2html_mistune

_SERVED = {".ipynb", ".gif", ".jpeg", ".jpg", ".png", ".svg"}


def linked_files(first: Path) -> dict[str, Path]:
    """The notebook, and the notebooks and pictures that links reach, by path from its folder."""
    found, unread = {first.name: first}, [first]
    while unread:
        notebook = unread.pop()
        for target in _targets(notebook, notebook.stat().st_mtime_ns):
            file = (notebook.parent / target).resolve()
            if not file.is_relative_to(first.parent) or file.suffix.lower() not in _SERVED:
                continue
            if (name := file.relative_to(first.parent).as_posix()) not in found and file.is_file():
                found[name] = file
                unread += [file] * (file.suffix == ".ipynb")
    return found


@lru_cache(256)
def _targets(notebook: Path, _modified: int) -> list[str]:
    """The relative addresses in a notebook's text as it is shown, so none in a comment."""
    parser = _Addresses()
    try:
        cells = nbformat.read(notebook, as_version=4).cells
    except (ValueError, AttributeError, nbformat.ValidationError):
        return []  # Voilà reports a broken notebook to whoever opens it.
    for cell in cells:
        if cell.cell_type == "markdown":
            parser.feed(markdown2html_mistune(cell.source))
    return [unquote(each.path) for each in map(urlsplit, parser.found) if not each.netloc]


class _Addresses(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found += [value for name, value in attrs if name in ("href", "src") and value]
