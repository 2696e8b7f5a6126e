"""The reference names everything public, and its signatures are the real ones."""

import inspect
import re
from operator import attrgetter
from pathlib import Path

import splinewidgets as sw

PAGE = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
SIGNATURES = dict(re.findall(r"^```text\nsw\.([\w.]+)(\(.*?)\n```", PAGE, re.S | re.M))
MEMBERS = [
    f"{module}.{name}"
    for module in ("datasets", "simulate")
    for name in getattr(sw, module).__all__
]


def signature(name):
    full = inspect.signature(attrgetter(name)(sw))
    bare = [parameter.replace(annotation=parameter.empty) for parameter in full.parameters.values()]
    return str(inspect.Signature(bare)).replace("'", '"')


def test_every_public_name_is_in_an_example():
    examples = "".join(re.findall(r"^```python\n(.*?)^```", PAGE, re.S | re.M))
    assert [name for name in dir(sw) if not re.search(rf"\bsw\.{name}\b", examples)] == []


def test_every_data_set_and_simulator_is_listed():
    assert [name for name in MEMBERS if f"`sw.{name}" not in PAGE] == []


def test_every_function_has_its_signature():
    functions = {name for name in dir(sw) if inspect.isfunction(getattr(sw, name))}
    assert functions <= set(SIGNATURES)
    shown = {name: " ".join(text.split()) for name, text in SIGNATURES.items()}
    assert shown == {name: signature(name) for name in SIGNATURES}
