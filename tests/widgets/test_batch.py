"""The updates of one move of a drag travel together."""

import pytest

import splinewidgets as sw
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
