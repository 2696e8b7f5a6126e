"""Why a cell of text is not a number or a date, and what to do about it."""

import re
from collections.abc import Iterable
from typing import Any

from splinewidgets.engine.inputs.arguments import shown

_READ = "read the file with pandas'"
_SIGN = r"[-+−]?"
_NUMBER = rf"{_SIGN}[\d.,' \u00a0\u202f]*\d([eE][-+]?\d+)?"
_GROUPED_BY_COMMAS = rf"{_SIGN}[1-9]\d{{0,2}}(,\d{{3}})+(\.\d+)?"
_MISSING = (
    r"n\.?/?a\.?|n\.?d\.?|nan|nat|null|none|missing|unknown|<na>|[-–—.?*]+|#[a-z/0]+[!?]?|\\n"
)
_EITHER_COMMA = re.compile(rf"{_SIGN}[1-9]\d{{0,2}},\d{{3}}")

#: What any column may hold in place of a value. The first pattern that matches names the cause.
_STRAYS = {
    _MISSING: f"If it means missing, {_READ} na_values=[{{cell}}]",
    r"(grand |sub)?(totals?|sum|mean|average)\b.*": "Drop the summary row",
    r"#.*": f"If its line is a comment, {_READ} comment='#'",
    r"\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})\b.*": (
        "Its day and month could be either way round; say which with pandas.to_datetime(..., "
        "format=...), as in '%d/%m/%Y' or '%m/%d/%Y'"
    ),
    r"\d\d?[-/ ][a-z]{3,9}[-/ ]\d\d": (
        "Its year has two digits; convert it with pandas.to_datetime(..., format=...)"
    ),
    r"'.*|=\".*\"|\".*\"": "Remove the quotation marks",
}
_NOT_NUMBERS = {
    _GROUPED_BY_COMMAS: f"Its commas group thousands; {_READ} thousands=','",
    rf"{_SIGN}\d*,\d+([eE][-+]?\d+)?": f"It has a decimal comma; {_READ} decimal=','",
    rf"{_SIGN}\d{{1,3}}(\.\d{{3}})+(,\d+)?": (
        f"Its points group thousands; {_READ} thousands='.' and decimal=','"
    ),
    rf"{_SIGN}\d{{1,3}}([' ’\u00a0\u202f]\d{{3}})+([.,]\d+)?": (
        "Its digits are grouped; remove the marks between them with .str.replace"
    ),
    r"–[\d.]+": "Its minus sign is a dash; mend it with .str.replace('–', '-')",
    rf"\({_NUMBER}\)|{_NUMBER}-": "If it is negative, write it with a leading minus sign",
    rf"{_NUMBER}\s*%": "Remove the percent sign with .str.rstrip('%')",
    rf"[<>≤≥]=?\s*{_NUMBER}|<\s*lo[dq]": "It is only a limit; replace it with a value or with NaN",
    r"\d+:\d\d(:\d\d(\.\d+)?)?(\s*[ap]m)?": (
        "It is a time without a date; convert it with pandas.to_timedelta, as hh:mm:ss"
    ),
    rf"{_SIGN}[$€£¥]\s*{_NUMBER}|{_NUMBER}\s*[$€£¥]": "Remove the currency sign with .str.replace",
    rf"{_NUMBER}\s*[a-zµμ°][a-zµμ°/²³]*": "Remove the unit with .str.replace",
    r"\d{4}[-/.]\d\d?[-/.]\d.*": (
        "If the column holds dates, convert it with pandas.to_datetime(..., format=...)"
    ),
}


def stray_advice(cell: Any, name: str) -> str:
    """The end of a message about a cell that is unlike the rest of its column."""
    return _advice(cell, name, _STRAYS)


def number_advice(cell: Any, name: str, column: Iterable[Any]) -> str:
    """The end of a message about a cell that is not a number."""
    if isinstance(cell, str) and _EITHER_COMMA.fullmatch(cell.strip()):
        commas = (each.strip() for each in column if isinstance(each, str) and "," in each)
        telling = next((each for each in commas if not _EITHER_COMMA.fullmatch(each)), None)
        if telling is None:
            return f". Say what its comma means: {_READ} decimal=',' or thousands=','"
        cell = telling
    return _advice(cell, name, _STRAYS | _NOT_NUMBERS)


def _advice(cell: Any, name: str, causes: dict[str, str]) -> str:
    if not isinstance(cell, str):
        return ""
    text = cell.strip()[:100]
    if name.endswith(shown(text)):
        return ". Drop the row that repeats the header"
    for pattern, advice in causes.items():
        if re.fullmatch(pattern, text, re.IGNORECASE):
            return f". {advice.format(cell=shown(cell))}"
    return ". Correct it, or drop its row"
