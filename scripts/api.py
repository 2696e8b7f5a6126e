"""Write docs/api.md from the docstrings.

With --check, only say whether the page is current. With --gaps, list what the docstrings lack.
"""

import dataclasses
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import splinewidgets as sw
from splinewidgets.widgets.explorers.core.explorer import Explorer

PAGE = Path(__file__).resolve().parents[1] / "docs" / "api.md"
OPENING = """\
<!-- Written by scripts/api.py from the docstrings. Edit those, then run it. -->
# API reference

Every public name. `help()` or Shift+Tab shows the same text, and each method's in full. The
[glossary](reference/glossary.md) explains the terms.

`knots` are interior, `domain` holds the ends, and `degree=3` is cubic. Results never change.
`rng` is a seed or a NumPy generator. `progress` is called with `(done, total)` during long work.
Bad input raises `ValueError` or `TypeError`. The examples assume:

```python
import numpy as np
import pandas as pd

import splinewidgets as sw
from splinewidgets import *
from splinewidgets.datasets import *
from splinewidgets.simulate import *
```
"""
#: Each heading, and the folders whose names go under it. The longest match wins.
TOPICS = {
    "Bases and splines": ["engine.bases"],
    "Regression": ["engine", "engine.regression", "engine.knots.reduction"],
    "Samples of curves": ["engine.functional", "engine.knots.greedy", "engine.answers"],
    "Better knots": ["engine.knots.optimize", "engine.knots.stability"],
    "Explorers": ["widgets", "engine.settings"],
    "Controls, plots and figures": ["widgets.controls", "widgets.plots", "figures", "views"],
    "Files": ["saving"],
    "scikit-learn": ["sklearn"],
    "Data sets": ["datasets"],
    "Simulators": ["simulate"],
}
_TABLES = ("Parameters", "Attributes")
#: What has no docstring of its own.
_ALIASES = {"sw.Fitter": "The type of [your own fitter](tasks/fitting.md#your-own-fitter)."}
#: Properties that serve the package itself.
_PLUMBING = {
    "roster",
    "index",
    "extent",
    "orthonormal",
    "sampled_rows",
    "variation",
    "noise",
    *("domain_text", "ends", "endless", "greville_values", "has_constants", "seams", "ties"),
    *("outcome", "shrinkage", "study", "asked_knots"),
}


def public() -> dict[str, Any]:
    """Every public function and class. Scenes' parts have a page of their own."""
    found = {f"sw.{name}": getattr(sw, name) for name in dir(sw)}
    for package in ("datasets", "simulate", "views"):
        module = found.pop(f"sw.{package}")
        found |= {f"sw.{package}.{name}": getattr(module, name) for name in module.__all__}
    return {
        name: value
        for name, value in (found | {"Explorer": Explorer}).items()
        if name in _ALIASES or not re.search(r"\.scenes\.|^types|^typing", value.__module__)
    }


def sections(value: Any) -> dict[str, str]:
    """A numpydoc docstring by heading, with its opening under ""."""
    parts = ["", *re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(value) or "", flags=re.M)]
    return {
        heading: text.strip("\n") for heading, text in zip(parts[::2], parts[1::2], strict=True)
    }


def entries(text: str) -> list[tuple[str, str, str]]:
    """The names, type and description of each entry of a section."""
    found = re.findall(r"^(\S.*)((?:\n(?: .*)?)*)(?=\n|\Z)", text, re.M)
    return [(*re.split(" : |$", head, maxsplit=1), " ".join(body.split())) for head, body in found]


def parameters(value: Any) -> list[inspect.Parameter]:
    return [each for each in inspect.signature(value).parameters.values() if each.name != "self"]


def members(kind: type) -> dict[str, Any]:
    """The properties and methods that are meant for users."""
    found = {}
    for owner in reversed(kind.__mro__):
        if owner.__module__.startswith("splinewidgets"):
            found |= {name: getattr(kind, name, None) for name in vars(owner)}
    return {
        name: member
        for name, member in found.items()
        if name == "__call__" or not (name.startswith("_") or name in _PLUMBING)
        if isinstance(member, property | cached_property) or _is_for_users(member)
    }


def _is_for_users(method: Any) -> bool:
    """Whether a method of ours has numpydoc sections, or takes and returns nothing."""
    if not inspect.isroutine(method) or not method.__module__.startswith("splinewidgets"):
        return False
    is_command = not parameters(method) and inspect.signature(method).return_annotation is None
    return len(sections(method)) > 1 or (is_command and bool(method.__doc__))


def is_called(value: Any) -> bool:
    """Whether users call it, rather than receive or catch it."""
    if not inspect.isclass(value):
        return True
    is_generated = dataclasses.is_dataclass(value) and value.__dataclass_params__.init
    is_given = is_generated or value is Explorer or issubclass(value, BaseException)
    return not is_given or "Parameters" in sections(value)


def gaps() -> Iterator[str]:
    """What each docstring lacks, or names in vain."""
    for name, value in public().items():
        if name in _ALIASES:
            continue
        wanted = ["Examples"] if is_called(value) else []
        yield from _gaps(name, value, wanted)
        for member, method in members(value).items() if inspect.isclass(value) else ():
            yield from _gaps(f"{name}.{member}", method, [])


def _gaps(name: str, value: Any, wanted: list[str]) -> Iterator[str]:
    found = sections(value)
    if not found[""] or found[""].startswith(f"{name.rpartition('.')[2]}("):
        yield f"{name} has no docstring"
    if inspect.isroutine(value) and not isinstance(value, cached_property):
        wanted = wanted + ["Returns"] * (inspect.signature(value).return_annotation is not None)
    yield from (f"{name} lacks {heading}" for heading in wanted if heading not in found)
    if callable(value) and is_called(value):
        listed = ",".join(names for names, _, _ in entries(found.get("Parameters", "")))
        told, real = set(re.findall(r"\w+", listed)), {each.name for each in parameters(value)}
        if real - told:
            yield f"{name} does not explain {', '.join(sorted(real - told))}"
        is_open = any(each.kind is each.VAR_KEYWORD for each in parameters(value))
        if told - real and not is_open:
            yield f"{name} has no parameter {', '.join(sorted(told - real))}"


def signature(value: Any) -> str:
    bare = [each.replace(annotation=each.empty) for each in parameters(value)]
    return str(inspect.Signature(bare)).replace("'", '"')


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def describe(name: str, value: Any) -> Iterator[str]:
    """The paragraphs on one name."""
    yield f"### `{name}`"
    if name in _ALIASES:
        yield _ALIASES[name]
        return
    if is_called(value):
        call = textwrap.fill(name + signature(value), 100, subsequent_indent="    ")
        yield f"```text\n{call}\n```"
    for heading, text in sections(value).items():
        if heading in _TABLES:
            rows = [[f"`{names}`", kind, about] for names, kind, about in entries(text)]
            yield table([heading.removesuffix("s"), "Type", "Meaning"], rows)
        elif heading == "Examples":
            yield f"```pycon\n{text}\n```"
        elif heading in ("Returns", "Raises", "Warns"):
            for names, kind, about in entries(text):
                yield f"{heading} `{kind or names}`. {about}".strip()
        else:
            yield text
    if inspect.isclass(value) and (found := members(value)):
        yield table(["Member", "Meaning"], [_member(*each) for each in found.items()])


def _member(name: str, member: Any) -> list[str]:
    call = signature(member) if callable(member) else ""
    shown = f"Calling it, `{call}`" if name == "__call__" else f"`{name}{call}`"
    return [shown, sections(member)[""].split("\n\n")[0]]


def topic(name: str, value: Any) -> str:
    home = "engine" if name in _ALIASES else value.__module__.removeprefix("splinewidgets.")
    folders = [(folder, heading) for heading, each in TOPICS.items() for folder in each]
    return max((len(folder), heading) for folder, heading in folders if home.startswith(folder))[1]


def page() -> str:
    names = sorted(public().items(), key=lambda item: (inspect.isclass(item[1]), item[0].lower()))
    paragraphs = [OPENING.rstrip()]
    for heading in TOPICS:
        paragraphs.append(f"## {heading}")
        for name, value in names:
            if topic(name, value) == heading:
                paragraphs += describe(name, value)
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    if "--gaps" in sys.argv:
        sys.exit("\n".join(gaps()) or None)
    elif "--check" not in sys.argv:
        PAGE.write_text(page(), encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != page():
        sys.exit("docs/api.md is stale; run .venv/bin/python scripts/api.py")
