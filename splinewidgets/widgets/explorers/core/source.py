"""The line breaks of exported code."""

import textwrap
from collections.abc import Iterable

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
