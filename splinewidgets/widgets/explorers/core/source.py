"""The literals and line breaks of exported code."""

import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

_WIDTH = 76


def spread(opening: str, parts: Iterable[str], closing: str, last: str = ",") -> str:
    """The parts between brackets: on one line if they fit, or else on a line each.

    `last` follows the last of several lines, where R allows no comma.
    """
    parts = list(parts)
    line = f"{opening}{', '.join(parts)}{closing}"
    if len(line) <= _WIDTH and "\n" not in line:
        return line
    body = textwrap.indent(",\n".join(parts) + last, "    ")
    return f"{opening}\n{body}\n{closing}"


def packed(opening: str, items: Iterable[str], closing: str, last: str = ",") -> str:
    """Like `spread`, with as many items to a line as fit."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) < _WIDTH:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    return spread(opening, lines, closing, last)


def on_one_line(source: str) -> str:
    """Source that `spread` or `packed` has broken, joined again."""
    joined = re.sub(r",\n *(?=[\]})])|(?<=[\[{(])\n *", "", source)
    return re.sub(r"\n *", " ", joined)


def literal(value: Any) -> str:
    """Source for the value of an option, exactly. Some times need pandas imported as `pd`."""
    if isinstance(value, Mapping):
        return spread("{", (f"{literal(key)}: {literal(value[key])}" for key in value), "}")
    if isinstance(value, list | tuple | np.ndarray | pd.Index):
        items = list(map(literal, value))
        return (spread if any(item[0] in "[{" for item in items) else packed)("[", items, "]")
    if isinstance(value, pd.Timestamp):
        text = literal(str(value).removesuffix(" 00:00:00"))
        return f"pd.Timestamp({literal(str(value.tz_convert('UTC')))})" if value.tz else text
    if isinstance(value, pd.Timedelta):
        return f"pd.Timedelta({literal(str(value))})"
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return f'"{text[1:-1]}"' if isinstance(value, str) and '"' not in text else text
