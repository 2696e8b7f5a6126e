"""The updates of one move of a drag travel together."""

from types import SimpleNamespace

import pytest

import splinewidgets as sw
from splinewidgets.widgets import part
from splinewidgets.widgets.controls import ValueSlider
from splinewidgets.widgets.frontend import tree


@pytest.fixture
def explorer():
    opened = sw.explore("longitude", "elevation", data=sw.datasets.andes(), knots=[-72, -68])
    yield opened
    opened.close()


def test_a_move_is_one_message_that_ends_in_its_answer(explorer, monkeypatch):
    slider, sent = explorer.path_panel.scrubber, []
    for widget in tree(explorer.widget):
        monkeypatch.setattr(widget.comm, "send", lambda data, buffers: sent.append((data, buffers)))

    slider._receive({"value": 1, "final": False, "token": "move"})
    ((message, buffers),) = sent
    batch = message["content"]["batch"]
    assert len({model for model, _, _ in batch}) > 3
    assert sum(count for _, _, count in batch) == len(buffers) > 0
    assert (batch[-1][0], batch[-1][1]["state"]["_answered"]) == (slider.model_id, "move")

    sent.clear()
    explorer.update(step=0)
    assert len(sent) > 3
    assert all("content" not in data for data, _ in sent)


def test_moves_that_stood_behind_a_slow_one_are_skipped(monkeypatch):
    slider, clock = ValueSlider("x", 0, (0, 10)), [0.0]
    monkeypatch.setattr(part, "time", SimpleNamespace(perf_counter=lambda: clock[0]))
    slider.on_edit(lambda value, _: clock.append(clock.pop() + (1 if value == 2 else 0.01)))

    def move(value, *behind):
        message = {"value": value, "final": False, "token": str(value), "pace": 40}
        slider._receive(message | {"behind": list(map(str, behind))})
        return slider._answered, slider._spent, slider.value

    assert move(1) == ("1", 10, 1)
    assert move(2, 1) == ("2", 1000, 2)
    assert move(3, 1, 2) == ("3", None, 2)
    assert move(4, 2, 3) == ("4", None, 2)
    assert move(5, 4) == ("5", 10, 5)
    slider.close()
