"""Values to strict JSON and back. Every JSON object names its `type`.

A JSON array stands for a tuple, or for a list within a dict; the other one is written as an object.
"""

import math
from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, frozen
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.saving.labels import LABELS
from splinewidgets.saving.records import MIGRATIONS, RECORDS
from splinewidgets.saving.records.record import Stored

_SEQUENCES = {"tuple": tuple, "list": list}


def encode(value: Any, sequence: type = tuple) -> Any:
    """`value` as what `json` can write."""
    match value:
        case np.datetime64():
            return encode(pd.Timestamp(value))
        case np.timedelta64():
            return encode(pd.Timedelta(value))
        case np.floating():
            return encode(float(value))
        case np.generic():
            return encode(value.item())
        case float() if not math.isfinite(value):
            return {"type": "float", "text": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case tuple() | list():
            items = [encode(item, sequence) for item in value]
            name = "tuple" if isinstance(value, tuple) else "list"
            return items if isinstance(value, sequence) else {"type": name, "items": items}
        case np.ndarray() if value.dtype == float:
            return {"type": "array", "shape": list(value.shape), "values": _numbers(value)}
        case Stored():
            return {key: encode(part) for key, part in value.items()}
        case Mapping() if all(isinstance(key, str) for key in value):
            return {"type": "dict", "items": {k: encode(item, list) for k, item in value.items()}}
    name, parts = _parts(value)
    return {"type": name, **{key: encode(part) for key, part in parts.items()}}


def _numbers(array: Floats) -> list[Any]:
    numbers: list[Any] = array.ravel().tolist()
    for place in np.flatnonzero(~np.isfinite(array)):
        numbers[place] = str(numbers[place])
    return numbers


def _parts(value: Any) -> tuple[str, dict[str, Any]]:
    for name, record in RECORDS.items():
        if isinstance(value, record.kind):
            return name, {
                field: attrgetter(held)(value) for field, held in record.attributes.items()
            }
    for name, label in LABELS.items():
        if isinstance(value, label.kind):
            return name, label.parts(value)
    raise TypeError(
        f"Cannot save the id, label or level {shown(value)}, which is a {type(value).__name__}; "
        "convert its column to text, numbers or dates"
    )


def decode(data: Any) -> Any:
    """The value that `encode` turned into `data`."""
    return _read(data, lambda record: RECORDS[record.pop("type")].rebuilt(record))


def migrated(data: Any, version: int) -> Any:
    """The `data` of a file of this format as the next format has it. No class is involved."""

    def step(record: Stored) -> Stored:
        if change := MIGRATIONS[version].get(record["type"]):
            change(record)
        return record

    return encode(_read(data, step))


def _read(data: Any, make: Callable[[Stored], Any], sequence: type = tuple) -> Any:
    if isinstance(data, list):
        return sequence(_read(item, make, sequence) for item in data)
    if not isinstance(data, dict):
        return data
    match name := data["type"]:
        case "float":
            return float(data["text"])
        case "tuple" | "list":
            return _SEQUENCES[name](_read(item, make, sequence) for item in data["items"])
        case "array":
            return frozen(np.array(data["values"], dtype=float).reshape(data["shape"]))
        case "dict":
            return {key: _read(item, make, list) for key, item in data["items"].items()}
    parts = {key: _read(part, make) for key, part in data.items() if key != "type"}
    return LABELS[name].build(**parts) if name in LABELS else make(Stored(parts, type=name))
