"""What the app serves, and where."""

import socket
from types import SimpleNamespace

import nbformat
import psutil

from splinewidgets.app.addresses import address, reachable
from splinewidgets.app.links import linked_files
from splinewidgets.cli import shipped_notebooks


def write(file, text="", code=""):
    file.parent.mkdir(parents=True, exist_ok=True)
    cells = [nbformat.v4.new_markdown_cell(text), nbformat.v4.new_code_cell(code)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), file)


def test_the_tour_leads_to_the_whole_course():
    course = shipped_notebooks()
    assert sorted(linked_files(course[0].resolve())) == [file.name for file in course]


def test_only_what_the_text_shows_a_link_to_within_the_folder(tmp_path):
    folder = tmp_path.resolve() / "class"
    first = folder / "first.ipynb"
    text = (
        "[a](week%202/next.ipynb#top) [b](../outside.ipynb) [c](missing.ipynb) [d](marks.csv) "
        "[e](https://example.org/answers.ipynb) [f](broken.ipynb) [g](escape.ipynb)\n\n"
        "<!-- [h](answers.ipynb) -->\n\n`[i](answers.ipynb)`"
    )
    write(first, text, "# [j](answers.ipynb)")
    write(folder / "week 2" / "next.ipynb", '[back](../first.ipynb) <img src="plot.png">')
    write(folder / "answers.ipynb")
    write(tmp_path / "outside.ipynb")
    (folder / "escape.ipynb").symlink_to(tmp_path / "outside.ipynb")
    for name in ("marks.csv", "photo.png", "week 2/plot.png", "broken.ipynb"):
        (folder / name).write_text("x")
    served = {"first.ipynb", "broken.ipynb", "week 2/next.ipynb", "week 2/plot.png"}
    assert set(linked_files(first)) == served


def test_all_addresses_means_those_that_a_phone_could_use(monkeypatch):
    cards = {"lo": "127.0.0.1", "docker": "172.17.0.1", "wifi": "192.0.2.7", "off": "192.0.2.8"}
    cards |= {"unplugged": "169.254.1.1"}
    own = {card: [SimpleNamespace(family=socket.AF_INET, address=at)] for card, at in cards.items()}
    states = {card: SimpleNamespace(isup=card != "off") for card in cards}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: own)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    assert reachable("0.0.0.0") == ["192.0.2.7", "172.17.0.1"]
    assert reachable("192.0.2.8") == ["192.0.2.8"]
    assert address("::1", 80, "abc") == "http://[::1]:80/?token=abc"
