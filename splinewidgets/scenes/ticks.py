"""Round positions along a scale, and how they read."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.scenes.scale import Scale

_WIDEST = 6.5  # Digits that fit between an upright axis and its title.
_SECOND = 1 / 86400
# Length in days, pandas frequency and format. Shorter steps count seconds as plain numbers.
_CALENDAR_STEPS = [
    *((n * _SECOND, f"{n}s", "%H:%M:%S") for n in (1, 2, 5, 10, 15, 30)),
    *((n / 1440, f"{n}min", "%H:%M") for n in (1, 2, 5, 10, 15, 30)),
    *((n / 24, f"{n}h", "%H:%M") for n in (1, 2, 3, 6, 12)),
    *((n, f"{n}D", "%d %b") for n in (1, 2, 4, 7, 14)),
    *((n * 30.5, f"{n}MS", "%b %Y") for n in (1, 2, 3, 6)),
    *((n * 365.25, f"{n}YS", "%Y") for n in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)),
]
_DURATIONS = {"days": 1.0, "hours": 1 / 24, "minutes": 1 / 1440, "seconds": _SECOND}


class Ticks(NamedTuple):
    """`label` is the scale's, with any offset or unit that the texts leave out."""

    label: str
    positions: tuple[float, ...]
    texts: tuple[str, ...]


@lru_cache(maxsize=256)
def ticks(scale: Scale, count: int = 6) -> Ticks:
    """About `count` ticks at most, with short texts.

    >>> ticks(Scale("x", 1.8e9, 1.8e9 + 1), 3)
    Ticks(label='x − 1800000000', positions=(1800000000.0, 1800000000.5, 1800000001.0), \
texts=('0', '0.5', '1'))
    """
    low, high = sorted((scale.low, scale.high))
    count = max(count, 3)
    if scale.names is not None:
        named = scale.names[:: math.ceil(len(scale.names) / (2 * count)) or 1]
        return Ticks(scale.label, tuple(at for at, _ in named), tuple(text for _, text in named))
    if scale.axis is not None and scale.axis.kind == "datetime":
        return _dates(scale.label, low, high, count, scale.axis)
    if scale.axis is not None and scale.axis.kind == "timedelta":
        unit = next((u for u, days in _DURATIONS.items() if high - low >= 3 * days), "seconds")
        return _in_unit(f"{scale.label} ({unit})", low, high, count, _DURATIONS[unit])
    if scale.axis is not None and scale.axis.kind == "log":
        found = ticks(Scale(scale.label, *scale.axis.domain((low, high)), "log"), count)
        return found._replace(positions=tuple(map(math.log, found.positions)))
    if scale.kind == "log" and high > 8 * low:
        return _powers(scale.label, low, high, count)
    return _numbers(scale.label, low, high, count, whole=scale.kind == "integer")


def _numbers(label: str, low: float, high: float, count: int, *, whole: bool = False) -> Ticks:
    step = _round_step((high - low) / count)
    if math.floor(high / step) - math.ceil(low / step) < 2:
        step = _round_step(step / 2.6)
    step = max(step, 1.0) if whole else step
    first, last = math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6)
    multiples = range(first, last + 1)
    shift, largest = 0, max(abs(first), abs(last)) * step
    has_many_digits = largest >= 1e5 * 10.0 ** math.floor(math.log10(step))
    if has_many_digits or _width(_texts(np.array(multiples) * step, step)) > _WIDEST:
        block = 10.0 ** math.ceil(math.log10(high - low) + 1)
        shift = round(round(low / block) * block / step)
    if shift:
        digits = math.ceil(math.log10(abs(shift) * step / block)) + 1
        offset = _plain(abs(shift) * step, digits, scientific=not 1e-4 < abs(low) < 1e15)
        label = f"{label} {'−' if shift > 0 else '+'} {offset}"
    shown = np.array([(multiple - shift) * step for multiple in multiples])
    return Ticks(label, tuple(multiple * step for multiple in multiples), _texts(shown, step))


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * 0.999)


def _texts(values: Floats, step: float) -> tuple[str, ...]:
    largest = np.abs(values).max(initial=0)
    if 1e5 <= largest < 1e6:
        return tuple(_plain(v / 1000, 8, scientific=False) + "k" * bool(v) for v in values)
    plain, short = (tuple(_plain(v, 8, scientific=s) for v in values) for s in (False, True))
    is_long = largest >= 1e6 or step < 1e-4 or _width(plain) > _WIDEST
    return short if is_long and _width(short) <= _width(plain) else plain


def _width(texts: tuple[str, ...]) -> float:
    """Of the widest text, in digits."""
    return max((len(text) - 0.5 * text.count(".") for text in texts), default=0)


def _plain(value: float, digits: int, *, scientific: bool) -> str:
    if scientific and value:
        text = np.format_float_scientific(value, digits - 1, trim="-", exp_digits=1)
    else:
        text = np.format_float_positional(value, digits, fractional=False, trim="-")
    return text.replace(".e", "e").replace("+", "").replace("-", "−")


def _in_unit(label: str, low: float, high: float, count: int, unit: float) -> Ticks:
    found = _numbers(label, low / unit, high / unit, count)
    return found._replace(positions=tuple(at * unit for at in found.positions))


def _powers(label: str, low: float, high: float, count: int) -> Ticks:
    decades = math.log10(high) - math.log10(low)
    factors = (
        (1, 2, 5) if 3 * decades <= count else (1, 3) if decades <= max(2, count / 2) else (1,)
    )
    stride = math.ceil(decades / count)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    candidates = (f * 10.0**power for power in powers if power % stride == 0 for f in factors)
    positions = tuple(at for at in candidates if low <= at <= high)
    scientific = low < 1e-4 or high >= 1e5
    return Ticks(label, positions, tuple(_plain(at, 3, scientific=scientific) for at in positions))


def _dates(label: str, low: float, high: float, count: int, axis: Axis) -> Ticks:
    start, stop = pd.DatetimeIndex(axis.to_user(np.array([low, high])))
    if high - low < 3 * _SECOND:
        origin = math.floor(low / _SECOND) * _SECOND
        since = f"{label} (seconds after {axis.format(origin)})"
        found = _in_unit(since, low - origin, high - origin, count, _SECOND)
        return found._replace(positions=tuple(origin + at for at in found.positions))
    days, frequency, form = next(
        (step for step in _CALENDAR_STEPS if step[0] * count >= high - low), _CALENDAR_STEPS[-1]
    )
    # Step by the wall clock, so that ticks stay on round times when the clocks change.
    first, last = start.tz_localize(None), stop.tz_localize(None)
    times = pd.date_range(_round_start(first, days, frequency), last, freq=frequency, unit="us")
    times = times[times >= first].tz_localize(start.tz, ambiguous="NaT", nonexistent="NaT").dropna()
    texts = [
        time.strftime("%d %b" if days < 1 and time == time.normalize() else form) for time in times
    ]
    if days < 1:
        label = f"{label} (from {start:%Y-%m-%d})"
    elif days < 30:
        label = f"{label} ({'–'.join(map(str, sorted({start.year, stop.year})))})"
    return Ticks(label, tuple(axis.to_numbers(times, label).tolist()), tuple(texts))


def _round_start(time: pd.Timestamp, days: float, frequency: str) -> pd.Timestamp:
    if days < 30:
        return time.floor(frequency) if days < 1 else time.normalize()
    years = max(round(days / 365.25), 1)
    return time.normalize().replace(year=max(time.year // years * years, 1), month=1, day=1)
