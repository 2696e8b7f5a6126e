import json

import numpy as np
import pandas as pd
import pytest
from ipywidgets.widgets.widget import _instances

import splinewidgets as sw
from splinewidgets.widgets.controls import Choice, Toggles


def from_browser(control, token="t", final=True, **edit):
    control._handle_custom_msg({"token": token, "final": final, **edit}, [])


def typed(slider, text):
    value = list(slider.value)
    from_browser(slider, value=value, protected=value[:1], typed={"index": 0, "text": text})


def test_listeners_tell_moves_from_the_end_of_a_drag():
    slider, heard = sw.KnotSlider([4], domain=(0, 10)), []
    slider.on_edit(lambda *edit: heard.append(edit))
    from_browser(slider, value=[5], protected=[], final=False)
    from_browser(slider, value=[5], protected=[])
    slider.value = [7, 6]
    assert heard == [((5.0,), False), ((5.0,), True), ((6.0, 7.0), True)]


def test_an_edit_is_answered_even_if_a_listener_fails():
    selector = sw.OrderSelector()
    selector.on_edit(lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        selector._receive({"token": "abc", "final": True, "value": 2})
    assert (selector._answered, selector.value) == ("abc", 2)


@pytest.mark.parametrize(
    ("domain", "knot", "text", "expected"),
    [
        ((1.8e9, 1.8e9 + 1), 1.8e9 + 0.5, "1800000000.123456", 1800000000.123456),
        (
            ["2025-03-01", "2025-04-01"],
            "2025-03-05",
            "2025-03-13 12:00",
            pd.Timestamp("2025-03-13 12:00"),
        ),
        (
            pd.to_datetime(["2025-03-01", "2025-04-01"]).tz_localize("Europe/Oslo"),
            "2025-03-05",
            "2025-03-31",
            pd.Timestamp("2025-03-31", tz="Europe/Oslo"),
        ),
        (
            pd.to_timedelta([0, 2], "D"),
            pd.Timedelta(days=1),
            "0 days 03:00:00",
            pd.Timedelta(hours=3),
        ),
    ],
)
def test_a_typed_value_is_exact_and_keeps_its_protection(domain, knot, text, expected):
    slider = sw.KnotSlider([knot], domain=domain)
    typed(slider, text)
    assert slider.knots[0] == expected
    assert slider.protected == slider.value


@pytest.mark.parametrize(
    ("text", "problem"), [("1,5", "Cannot read '1,5'"), ("10", "strictly"), ("nan", "strictly")]
)
def test_bad_typing_is_explained_and_changes_nothing(text, problem):
    slider = sw.KnotSlider([4], domain=(0, 10))
    typed(slider, text)
    assert problem in slider._problem
    assert slider.value == (4,)


def test_undefined_influence_reaches_the_browser_as_valid_json():
    slider = sw.KnotSlider([1, 2], domain=(0, 3), influence=np.array([np.nan, 2]))
    assert (
        json.dumps(slider.get_state("influence"), allow_nan=False) == '{"influence": [null, 2.0]}'
    )


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: sw.KnotSlider([11], domain=(0, 10)), ValueError, "between 0 and 10"),
        (lambda: sw.KnotSlider(np.ones(10**6), domain=(0, 2)), ValueError, "limit of 200,000"),
        (lambda: sw.KnotSlider(domain=(0, 1), colour="red"), TypeError, "colour"),
        (lambda: sw.OrderSelector(2.5), TypeError, "whole number"),
        (lambda: sw.StepScrubber([]), ValueError, "at least one step"),
        (lambda: sw.StepScrubber([1, 2], 3), ValueError, "not one of the steps"),
        (lambda: Choice("Rule", ["a"], "b"), ValueError, "one of"),
        (lambda: Toggles("Show", ["a"], ["b"]), ValueError, "one of"),
    ],
)
def test_bad_options_are_refused(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_a_closed_control_leaves_no_widget():
    before = set(_instances)
    sw.KnotSlider([1], domain=(0, 2)).close()
    assert set(_instances) == before
