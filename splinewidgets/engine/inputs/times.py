"""Dates and durations from columns of any type, and the names of their zones."""

import datetime as dt
import re
from functools import cache
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.inputs.causes import stray_advice

#: The zone of times whose offsets vary by a rule with no name. They are shown in UTC, and a time
#: without an offset cannot be placed among them.
UNKNOWN_ZONE = "UTC+00:00"

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WEEKDAY = r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_DAY = r"\d\d?(st|nd|rd|th)?"
_CLOCK = r"(\d\d?(:\d\d(:\d\d(\.\d+)?)?)?|\d{4}|\d{6})(\s*[AP]M)?"
_OFFSET = r"\s*(Z|UTC|GMT|[+-]\d\d(:?\d\d){0,2})"
# Only forms in which the day and the month cannot change places.
_DATE = re.compile(
    rf"\d{{4}}-\d\d|(\d{{4}}[-/.](0?[1-9]|1[0-2])[-/.]\d\d?|({_WEEKDAY},? )?"
    rf"({_DAY}[-/ ]?{_MONTH}|{_MONTH}[-/ ]{_DAY}),?[-/ ]?\d{{4}})"
    rf"((T|,?\s+){_CLOCK}(?P<offset>{_OFFSET})?)?",
    re.IGNORECASE,
)
# As pandas writes them to a file.
_DURATION = re.compile(r"-?\d{1,5} days?( \+?\d\d:\d\d:\d\d(\.\d+)?)?")


def as_times(series: pd.Series, name: str) -> pd.DatetimeIndex | pd.TimedeltaIndex | None:
    """A column as dates or durations, or None if it starts with anything else."""
    if series.dtype.kind == "M":
        return pd.DatetimeIndex(series)
    if series.dtype.kind == "m":
        return pd.TimedeltaIndex(series)
    if series.dtype.kind in "biufc":
        return None
    cells = pd.Series([_trimmed(cell) for cell in series], dtype=object)
    present = cells.dropna()
    first = present.iloc[0] if len(present) else None
    if _is_duration(first):
        _refuse_first(present[~present.map(_is_duration).astype(bool)], name, "a duration")
        return pd.TimedeltaIndex(pd.to_timedelta(cells))
    return _as_dates(cells, present, name) if is_date(first) else None


def is_date(cell: Any) -> bool:
    """Whether a cell is a date, or text that spells one without ambiguity."""
    if isinstance(cell, str):
        return bool(_DATE.fullmatch(cell))
    return isinstance(cell, dt.date | np.datetime64)


def zone_name(times: pd.DatetimeIndex) -> str | None:
    """A name for the zone of `times` that means the same on every machine."""
    zone = times.tz
    if zone is None:
        return None
    if isinstance(zone, dt.timezone):
        offset = zone.utcoffset(None)
        return UNKNOWN_ZONE if zone.tzname(None) == UNKNOWN_ZONE else str(dt.timezone(offset))
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None) or _dateutil_name(zone):
        return str(name)
    present = times.dropna()
    return str(_common_zone(set(present.tz_localize(None) - present.tz_convert(None))))


def _dateutil_name(zone: dt.tzinfo) -> str | None:
    """dateutil's zones tell at most which file they came from."""
    if repr(zone) == "tzlocal()":
        from tzlocal import get_localzone_name

        return get_localzone_name()
    name = re.sub(r"^tzfile\('(.*zoneinfo/)?|'\)$", "", repr(zone))
    return name if name in _zone_names() else None


_zone_names = cache(available_timezones)


def _common_zone(offsets: set[Any]) -> dt.timezone:
    if len(offsets) == 1:
        return dt.timezone(dt.timedelta(seconds=offsets.pop().total_seconds()))
    return dt.timezone(dt.timedelta(), UNKNOWN_ZONE)


def _is_duration(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_DURATION.fullmatch(cell))
    return isinstance(cell, dt.timedelta | np.timedelta64)


def _trimmed(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell.strip().replace("−", "-") or None
    return cell.start_time if isinstance(cell, pd.Period) else cell


def _offset_mark(cell: Any) -> Any:
    """What tells a date's zone, if anything: a tzinfo, or the text of an offset."""
    if isinstance(cell, str) and (found := _DATE.fullmatch(cell)):
        return found["offset"]
    return getattr(cell, "tzinfo", None)


def _as_dates(cells: pd.Series, present: pd.Series, name: str) -> pd.DatetimeIndex:
    _refuse_first(present[~present.map(is_date).astype(bool)], name, "a date")
    marks = pd.Series([_offset_mark(cell) for cell in present], present.index, dtype=object)
    if is_zoned := bool(marks.notna().any()):
        _refuse_first(present[marks.isna()], name, "a date with a time zone")
    dates = pd.DatetimeIndex(pd.to_datetime(cells, format="mixed", errors="coerce", utc=is_zoned))
    _refuse_first(cells[cells.notna().to_numpy() & dates.isna()], name, "a date")
    if not is_zoned:
        return dates
    one_of_each = present[~marks.map(repr).duplicated()]
    if len(one_of_each) == 1 and isinstance(marks.iloc[0], dt.tzinfo):
        return dates.tz_convert(marks.iloc[0])
    return dates.tz_convert(_common_zone({pd.Timestamp(cell).utcoffset() for cell in one_of_each}))


def _refuse_first(strays: pd.Series, name: str, expected: str) -> None:
    if len(strays):
        raise ValueError(
            f"{name} holds {shown(strays.iloc[0])} at position {strays.index[0]}, which is not "
            f"{expected} like its other values{stray_advice(strays.iloc[0], name)}"
        )
