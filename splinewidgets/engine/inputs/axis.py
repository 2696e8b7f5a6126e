"""Coordinates that may be numbers, dates or durations. The engine counts times in days.

On a "log" axis the user's values are numbers, and the engine's are their logarithms.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.inputs.numbers import extremes, read_numbers
from splinewidgets.engine.inputs.tables import as_array, as_series, is_column
from splinewidgets.engine.inputs.times import UNKNOWN_ZONE, as_times, zone_name

Kind = Literal["number", "log", "datetime", "timedelta"]

_NOUNS = {"number": "numbers", "log": "numbers", "datetime": "dates", "timedelta": "durations"}
# float64 days since 1970 hold microseconds exactly; short durations hold nanoseconds.
_MICROSECONDS_PER_DAY = 86_400e6
_NANOSECONDS_PER_DAY = 86_400e9
_LONGEST_NANOSECOND_DURATION = 50.0
# The years 1 to 9999, beyond which Python has no dates, and a duration of as many.
_DAYS_ALLOWED = {"datetime": (-719_162, 2_932_897), "timedelta": (-3_652_059, 3_652_059)}


@dataclass(frozen=True)
class Axis:
    """The name and kind of a coordinate, and the way between its values and plain numbers."""

    name: str = "x"
    kind: Kind = "number"
    timezone: str | None = None

    @property
    def is_time(self) -> bool:
        return self.kind in ("datetime", "timedelta")

    def to_numbers(self, values: Any, what: str | None = None) -> Floats:
        """Users' values as numbers on this axis. Dates without a zone take the axis's."""
        what = what or self.name
        numbers, found = read_coordinate(values, what, self.timezone)
        if (self.kind, found.kind) == ("log", "number"):
            if np.any(numbers <= 0):
                raise ValueError(
                    f"{what} holds {np.nanmin(numbers):g}, but on a log scale it must be above 0"
                )
            return np.log(_significant(numbers))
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
        if not self.is_time:
            numbers = (
                _significant(np.exp(numbers.clip(-700, 700))) if self.kind == "log" else numbers
            )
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
        if self.kind == "log":
            return np.asarray(np.log(self.to_user(numbers)))
        return _days(self.to_user(np.ravel(numbers))).reshape(np.shape(numbers))

    def format(self, number: float) -> str:
        """One value as short text."""
        value = self.to_user(number)
        if not self.is_time:
            return f"{value:.6g}" if abs(value) < 1e4 else f"{value:.12g}"
        if self.kind == "timedelta":
            return str(value).removesuffix(" 00:00:00")
        return str(value)[:19].removesuffix(":00").removesuffix(" 00:00")

    def format_apart(self, *numbers: float) -> list[str]:
        """Values as text, in full if those that differ would otherwise look the same."""
        texts = [self.format(number) for number in numbers]
        if len(set(texts)) == len(set(numbers)):
            return texts
        return [str(self.to_user(number)) for number in numbers]

    def brief(self, number: float, bounds: tuple[float, float]) -> str:
        """One value with no more digits than a slider over `bounds` can set.

        >>> Axis().brief(98627.2967251, (0, 2e5))
        '98627'
        """
        return self.format(self.rounded(number, (bounds[1] - bounds[0]) / 20_000))

    def rounded(self, number: float, most: float) -> float:
        """The nearest multiple of a round step, which is no longer than `most`."""
        if self.kind == "number":
            return round(float(number), -int(np.floor(np.log10(most * 0.999))))
        if self.kind == "log":
            value = float(self.to_user(number))
            return float(self.to_numbers(Axis().rounded(value, value * min(most, 0.5))))
        # Local days do not start at whole numbers.
        steps = (1.0, 1 / 24, 1 / 1440, 1 / 86_400)[bool(self.timezone) :]
        step = next((step for step in steps if step <= most), 0)
        return float(self.snap(round(number / step) * step)) if step else number

    def on_whole_days(self, knots: Floats, samples: Floats, degree: int) -> Floats:
        """Sorted knots moved to midnight if the sorted `samples` all fall there, and there is room.

        A step at degree 0 goes up to the next day, which leaves each sample on its side.
        """
        if not self.is_time or not len(knots):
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
        first, last = self.format(low), self.format(high)
        return f"{self.name} at {first}" if first == last else f"{self.name} from {first} to {last}"

    def literal(self, number: float) -> str:
        """Python source for one value, exactly. Times need pandas imported as `pd`."""
        value = self.to_user(number)
        if not self.is_time:
            return repr(float(value))
        if self.kind == "timedelta":
            return f"pd.Timedelta({str(value)!r})"
        zone = f", tz={self.timezone!r}" if self.timezone else ""
        if zone and value.utcoffset().seconds % 60:  # pandas reads no such offset from text.
            value = value.tz_localize(None)
        return f"pd.Timestamp({str(value).removesuffix(' 00:00:00')!r}{zone})"


def _significant(values: Floats) -> Floats:
    """Positive values to 12 digits, which survive a logarithm and its inverse."""
    powers = 11 - np.floor(np.log10(values))
    factors = 10.0 ** np.minimum(np.abs(powers), 300)
    with np.errstate(over="ignore"):
        return np.where(
            powers > 0, np.round(values * factors) / factors, np.round(values / factors) * factors
        )


def read_coordinate(values: Any, name: str, timezone: str | None = None) -> tuple[Floats, Axis]:
    """A coordinate as numbers of the same shape, with the axis that they lie on.

    Text is read as dates only if the year comes first or the month is a word. Dates without a
    zone are placed in `timezone`, if one is given.
    """
    if is_column(values):
        series, shape = as_series(values, name), (len(values),)
    else:
        values = as_array(values, name)
        if values.dtype.kind not in "mMOUT":
            return read_numbers(values, name), Axis(name)
        series, shape = as_series(values.ravel(), name), values.shape
    times = as_times(series, name)
    if times is None:
        return read_numbers(series, name).reshape(shape), Axis(name)
    if isinstance(times, pd.TimedeltaIndex):
        return _checked_days(times, name, "timedelta").reshape(shape), Axis(name, "timedelta")
    days = _checked_days(times, name, "datetime")
    if times.tz is None and timezone:
        times = _placed(times, name, timezone)
        days = _days(times)
    return days.reshape(shape), Axis(name, "datetime", zone_name(times))


def _placed(times: pd.DatetimeIndex, name: str, timezone: str) -> pd.DatetimeIndex:
    if timezone == UNKNOWN_ZONE and times.notna().any():
        raise ValueError(
            f"{name} holds {times.dropna()[0]}, but the data's times have several UTC offsets and "
            "no named zone. Give it an offset, or give the data a zone with "
            "pandas.to_datetime(column, utc=True).dt.tz_convert('America/New_York') or the like"
        )
    local = times.tz_localize(timezone, ambiguous="NaT", nonexistent="NaT")
    if (unclear := times[np.logical_and(local.isna(), times.notna())]).size:
        raise ValueError(
            f"{name} holds {unclear[0]}, which a clock change in {timezone} skips or repeats; "
            "give it a UTC offset"
        )
    return local


def _checked_days(times: pd.DatetimeIndex | pd.TimedeltaIndex, name: str, kind: Kind) -> Floats:
    days, (least, most) = _days(times), _DAYS_ALLOWED[kind]
    if any(not least <= end < most for end in extremes(days)):
        what = (
            "date outside the years 1 to 9999"
            if kind == "datetime"
            else "duration of over 9999 years"
        )
        position = np.argmax((days < least) | (days >= most))
        raise ValueError(f"{name} holds a {what} at position {position}; pass years as numbers")
    return days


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
