"""Coordinates that may be numbers, dates or durations. The engine counts times in days."""

import datetime as dt
import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.inputs.tables import as_array, as_series, is_column

Kind = Literal["number", "datetime", "timedelta"]

_NOUNS = {"number": "numbers", "datetime": "dates", "timedelta": "durations"}
# float64 days since 1970 hold microseconds exactly; short durations hold nanoseconds.
_MICROSECONDS_PER_DAY = 86_400e6
_NANOSECONDS_PER_DAY = 86_400e9
_LONGEST_NANOSECOND_DURATION = 50.0
_ISO_DATE = re.compile(r"\s*\d{4}-\d\d(-\d\d|\s*$)")
# As pandas writes them to a file.
_DURATION = re.compile(r"-?\d{1,5} days?( \+?\d\d:\d\d:\d\d(\.\d+)?)?")
_UTC_OFFSET = r"\d:\d\d[\d:.]*\s*(?:Z|[+-]\d\d(?::?\d\d)?)$"


@dataclass(frozen=True)
class Axis:
    """The name and kind of a coordinate, and the way between its values and plain numbers."""

    name: str = "x"
    kind: Kind = "number"
    timezone: str | None = None

    def to_numbers(self, values: Any, what: str | None = None) -> Floats:
        """Users' values as numbers on this axis. Dates without a zone take the axis's."""
        what = what or self.name
        numbers, found = read_coordinate(values, what, self.timezone)
        if found.kind != self.kind and not np.isnan(numbers).all():
            raise TypeError(
                f"{what} holds {_NOUNS[found.kind]}, but the axis {shown(self.name)} "
                f"is in {_NOUNS[self.kind]}"
            )
        if found.timezone and not self.timezone:
            raise TypeError(
                f"{what} has a time zone, but the dates of {shown(self.name)} have none; "
                "remove it with tz_localize(None)"
            )
        return numbers

    def to_user(self, numbers: Any) -> Any:
        """Numbers in the user's units: an array, or a pandas index of dates or durations."""
        numbers = np.asarray(numbers, dtype=float)
        if self.kind == "number":
            return numbers[()] if numbers.ndim == 0 else numbers
        days = np.atleast_1d(numbers)
        times: pd.DatetimeIndex | pd.TimedeltaIndex
        if self.kind == "datetime":
            times = pd.DatetimeIndex(_ticks(days, _MICROSECONDS_PER_DAY, "datetime64[us]"))
            if self.timezone:
                times = times.tz_localize("UTC").tz_convert(self.timezone)
        elif np.any(np.abs(days) > _LONGEST_NANOSECOND_DURATION):
            times = pd.TimedeltaIndex(_ticks(days, _MICROSECONDS_PER_DAY, "timedelta64[us]"))
        else:
            times = pd.TimedeltaIndex(_ticks(days, _NANOSECONDS_PER_DAY, "timedelta64[ns]"))
        return times[0] if numbers.ndim == 0 else times

    def domain(self, bounds: tuple[float, float]) -> tuple[Any, Any]:
        """Two ends in the user's units."""
        low, high = self.to_user(bounds).tolist()
        return low, high

    def snap(self, numbers: Any) -> Floats:
        """The nearest numbers that the user's units can express, so they round-trip exactly."""
        if self.kind == "number":
            return np.array(numbers, dtype=float)
        return _days(self.to_user(np.ravel(numbers))).reshape(np.shape(numbers))

    def format(self, number: float) -> str:
        """One value as short text."""
        if self.kind == "number":
            return f"{number:.6g}" if abs(number) < 1e4 else f"{number:.12g}"
        value = self.to_user(number)
        if self.kind == "timedelta":
            return str(value).removesuffix(" 00:00:00")
        text = value.strftime("%Y-%m-%d %H:%M:%S")
        return str(text.removesuffix(":00").removesuffix(" 00:00"))

    def brief(self, number: float, bounds: tuple[float, float]) -> str:
        """One value with no more digits than a slider over `bounds` can set.

        >>> Axis().brief(98627.2967251, (0, 2e5))
        '98627'
        """
        step = (bounds[1] - bounds[0]) / 20_000
        if self.kind == "number":
            return self.format(round(number, -int(np.floor(np.log10(step * 0.999)))))
        unit = next((unit for unit in (1, 1 / 24, 1 / 1440, 1 / 86_400) if unit <= 20 * step), 0)
        is_local = self.timezone and unit == 1  # Local days do not start at whole numbers.
        unit = 1 / 1440 if is_local else unit
        return self.format(float(self.snap(round(number / unit) * unit)) if unit else number)

    def on_whole_days(self, knots: Floats, samples: Floats, degree: int) -> Floats:
        """Sorted knots moved to midnight if the sorted `samples` all fall there, and there is room.

        A step at degree 0 goes up to the next day, which leaves each sample on its side.
        """
        if self.kind == "number" or not len(knots):
            return knots
        seen, times = (self.to_user(each) for each in (samples[:: len(samples) // 50 + 1], knots))
        if self.timezone:
            seen, times = seen.tz_localize(None), times.tz_localize(None)
        if not (seen == seen.floor("D")).all():
            return knots
        times = times.round("D") if degree else times.ceil("D")
        if self.timezone:
            times = times.tz_localize(self.timezone, ambiguous="NaT", nonexistent="NaT")
        days = _days(times)
        has_room = len(np.unique(days)) == len(np.unique(knots))
        return days if has_room and ((samples[0] < days) & (days < samples[-1])).all() else knots

    def stretch(self, low: float, high: float) -> str:
        """A stretch of the axis in words, as in "age from 20 to 35"."""
        return f"{self.name} from {self.format(low)} to {self.format(high)}"

    def literal(self, number: float) -> str:
        """Python source for one value, exactly. Times need pandas imported as `pd`."""
        if self.kind == "number":
            return repr(float(number))
        value = self.to_user(number)
        if self.kind == "timedelta":
            return f"pd.Timedelta({str(value)!r})"
        zone = f", tz={self.timezone!r}" if self.timezone else ""
        return f"pd.Timestamp({str(value).removesuffix(' 00:00:00')!r}{zone})"


def read_coordinate(values: Any, name: str, timezone: str | None = None) -> tuple[Floats, Axis]:
    """A coordinate as numbers of the same shape, with the axis that they lie on.

    Text is read as dates only in the unambiguous ISO 8601 form. Dates without a zone are placed
    in `timezone`, if one is given.
    """
    if is_column(values):
        series, shape = as_series(values, name), (len(values),)
    else:
        values = as_array(values, name)
        if values.dtype.kind not in "mMOUT":
            return read_numbers(values, name), Axis(name)
        series, shape = as_series(values.ravel(), name), values.shape
    times = _as_times(series, name)
    if times is None:
        return read_numbers(series, name).reshape(shape), Axis(name)
    if isinstance(times, pd.TimedeltaIndex):
        return _days(times).reshape(shape), Axis(name, "timedelta")
    if times.tz is None and timezone:
        local = times.tz_localize(timezone, ambiguous="NaT", nonexistent="NaT")
        if (unclear := times[np.logical_and(local.isna(), times.notna())]).size:
            raise ValueError(
                f"{name} holds {unclear[0]}, which a clock change in {timezone} skips or repeats; "
                "give it a UTC offset"
            )
        times = local
    return _days(times).reshape(shape), Axis(name, "datetime", _zone_name(times.tz))


def _as_times(series: pd.Series, name: str) -> pd.DatetimeIndex | pd.TimedeltaIndex | None:
    if series.dtype.kind == "M":
        return pd.DatetimeIndex(series)
    if series.dtype.kind == "m":
        return pd.TimedeltaIndex(series)
    if series.dtype.kind in "biufc":
        return None
    cells = series.astype(object).map(_trimmed).astype(object)
    present = cells.dropna()
    first = present.iloc[0] if len(present) else None
    if _is_duration(first):
        _refuse_first(present[~present.map(_is_duration).astype(bool)], name, "a duration")
        return pd.TimedeltaIndex(pd.to_timedelta(cells))
    if isinstance(first, dt.date | np.datetime64) or _ISO_DATE.match(str(first)):
        return _as_dates(cells, present, name)
    return None


def _is_duration(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_DURATION.fullmatch(cell))
    return isinstance(cell, dt.timedelta | np.timedelta64)


def _trimmed(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell.strip() or None
    return cell.start_time if isinstance(cell, pd.Period) else cell


def _as_dates(cells: pd.Series, present: pd.Series, name: str) -> pd.DatetimeIndex:
    text = present.astype(str)
    _refuse_first(present[~text.str.match(_ISO_DATE.pattern)], name, "a date")
    zoned = text.str.contains(_UTC_OFFSET)
    if zoned.any():
        _refuse_first(present[~zoned], name, "a date with a time zone")
    # Offsets change with daylight saving, so zoned times meet in UTC.
    dates = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=bool(zoned.any()))
    _refuse_first(cells[dates.isna() & cells.notna()], name, "a date")
    zone = getattr(present.iloc[0], "tzinfo", None)
    return pd.DatetimeIndex(dates).tz_convert(zone) if zone else pd.DatetimeIndex(dates)


def _refuse_first(strays: pd.Series, name: str, expected: str) -> None:
    if len(strays):
        raise ValueError(
            f"{name} holds {shown(strays.iloc[0])}, which is not {expected} like its other values"
        )


def _zone_name(zone: dt.tzinfo | None) -> str | None:
    """A name that pandas can read back."""
    if zone is None:
        return None
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return str(name or dt.timezone(zone.utcoffset(None) or dt.timedelta()))


def _days(times: pd.DatetimeIndex | pd.TimedeltaIndex) -> Floats:
    ticks_per_day = np.timedelta64(1, "D") // np.timedelta64(1, times.unit)
    # Dividing whole days and the rest apart gives one instant the same number in every unit.
    whole, rest = np.divmod(times.view(np.int64), ticks_per_day)
    return np.where(times.isna(), np.nan, whole + rest / ticks_per_day)


def _ticks(days: Floats, ticks_per_day: float, dtype: str) -> np.ndarray:
    missing = np.isnan(days)
    rest, whole = np.modf(np.where(missing, 0.0, days))
    ticks = whole.astype(np.int64) * int(ticks_per_day)
    times = (ticks + np.rint(rest * ticks_per_day).astype(np.int64)).view(dtype)
    times[missing] = "NaT"
    return times
