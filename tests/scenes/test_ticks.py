import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from splinewidgets.engine.inputs.axis import read_coordinate
from splinewidgets.scenes.palette import INK, ROLES, SERIES, channels
from splinewidgets.scenes.ticks import ticks
from splinewidgets.views import Scale


def number(text):
    return float(text.replace("−", "-").replace("k", "e3"))


def time_scale(values):
    numbers, axis = read_coordinate(values, "when")
    return Scale.along(axis, numbers)


@given(
    offset=st.sampled_from([0, 1, -250, 1.8e9, -1e9, 123456789.25]),
    span=st.floats(0.01, 1e7),
    factor=st.sampled_from([1e-9, 1, 1e12]),
    count=st.integers(3, 10),
)
def test_ticks_are_short_distinct_and_say_where_they_are(offset, span, factor, count):
    low, high = offset * factor, (offset + span) * factor
    label, positions, texts = ticks(Scale("x", low, high), count)
    removed = -number(label[1:].replace(" ", "") or "0")
    assert 2 <= len(set(texts)) == len(texts) <= 2 * count + 1
    assert max(map(len, texts)) <= 10
    read = np.array([number(text) + removed for text in texts])
    assert np.abs(read - positions).max() < 1e-3 * (high - low)
    assert np.abs(Scale("x", low, high).to_shares(positions) - 0.5).max() < 0.5001


@given(low=st.floats(-30, 10), decades=st.floats(0.01, 40), count=st.integers(3, 10))
def test_log_ticks_say_where_they_are(low, decades, count):
    label, positions, texts = ticks(Scale("y", 10**low, 10 ** (low + decades), "log"), count)
    assert len(texts) >= 2
    removed = -number(label[1:].replace(" ", "") or "0")
    np.testing.assert_allclose([number(text) + removed for text in texts], positions, rtol=1e-9)


def test_integer_ticks_are_whole():
    assert ticks(Scale("k", 0, 2, "integer"), 10).texts == ("0", "1", "2")


@pytest.mark.parametrize(
    ("ends", "label", "texts"),
    [
        (["1958-03-01", "2001-12-01"], "when", ("1960", "1970", "1980", "1990", "2000")),
        (["2025-02-10", "2025-05-20"], "when", ("Mar 2025", "Apr 2025", "May 2025")),
        (["2025-03-03", "2025-03-24"], "when (2025)", ("03 Mar", "10 Mar", "17 Mar", "24 Mar")),
        (
            ["2025-03-03 17:00", "2025-03-04 11:00"],
            "when (from 2025-03-03)",
            ("18:00", "04 Mar", "06:00"),
        ),
    ],
)
def test_dates_read_as_dates(ends, label, texts):
    found = ticks(time_scale(pd.to_datetime(ends)), 5)
    assert (found.label, found.texts) == (label, texts)


def test_ticks_stay_on_the_hour_when_the_clocks_change():
    ends = pd.to_datetime(["2025-03-29 23:00", "2025-03-30 13:00"]).tz_localize("Europe/Paris")
    scale = time_scale(ends)
    found = ticks(scale, 5)
    assert found.texts == ("30 Mar", "03:00", "06:00", "09:00", "12:00")
    assert list(scale.axis.to_user(found.positions).hour) == [0, 3, 6, 9, 12]


def test_durations_name_their_unit():
    found = ticks(time_scale(pd.to_timedelta(["0h", "12h"])), 3)
    assert (found.label, found.texts) == ("when (hours)", ("0", "5", "10"))
    assert found.positions[1] == pytest.approx(5 / 24)


@pytest.mark.parametrize("values", [[], [np.nan, np.inf], [7.0, 7.0], [0.0], [1e9, 1e9 + 1e-7]])
def test_limits_exist_for_any_values(values):
    scale = Scale.covering("y", values)
    assert len(ticks(scale).texts) >= 2
    assert all(scale.low < value < scale.high for value in values if np.isfinite(value))


def test_a_scale_refuses_limits_that_cannot_be_drawn():
    with pytest.raises(ValueError, match="two different finite limits"):
        Scale("y", 1, 1)
    with pytest.raises(ValueError, match="positive"):
        Scale("y", 0, 1, "log")


@pytest.mark.parametrize("colour", sorted({*ROLES.values(), *SERIES} - {INK}))
def test_colours_meet_the_wcag_contrast_for_graphics_in_both_themes(colour):
    def luminance(code):
        shares = channels(code) / 255
        linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    assert luminance("#ffffff") / luminance(colour) >= 3
    assert luminance(colour) / luminance("#111111") >= 3


@pytest.mark.parametrize(
    ("low", "high", "texts"),
    [
        (0, 400_000, ("0", "200k", "400k")),
        (-150_000, -100_000, ("−140k", "−120k", "−100k")),
        (0.707, 0.70715, ("0.707", "0.70705", "0.7071", "0.70715")),
        (-0.00004, 0, ("−4e−5", "−2e−5", "0")),
    ],
)
def test_texts_leave_room_for_the_title(low, high, texts):
    found = ticks(Scale("y", low, high), 3)
    assert (found.label, found.texts) == ("y", texts)
