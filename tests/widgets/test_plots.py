from dataclasses import replace

import numpy as np
import pytest
from ipywidgets import Widget
from ipywidgets.widgets.widget import _instances

from splinewidgets.views import Chart, Dots, Labels, Lines, Net, Points, Scale, Sheet, Surface
from splinewidgets.widgets.plots import ChartPlot, Pointer, SurfacePlot

X, Y = Scale("x", 0, 10), Scale("y", 0, 5)
GRID = np.linspace(0, 10, 6)


def chart(**layers):
    return Chart(X, Y, layers)


def surface(size=4, lift=0.0):
    sites = np.linspace(0, 10, size)
    layers = {
        "sheet": Sheet(GRID, GRID, np.ones((6, 6)) + lift),
        "net": Net(sites, sites, np.ones((size, size))),
        "data": Dots(GRID, GRID, GRID / 2),
    }
    return Surface(X, X, Y, layers)


@pytest.fixture
def sent(monkeypatch):
    """Each message to the browser, as the widget that sent it and the message's buffers."""
    messages = []
    monkeypatch.setattr(Widget, "_send", lambda w, _, buffers=None: messages.append((w, buffers)))
    return messages


@pytest.fixture
def plot():
    made = ChartPlot()
    yield made
    made.close()


def send(plot, event, x, y):
    message = {"event": event, "x": x / 10, "y": y / 5, "width": 500, "height": 250}
    final = event not in ("start", "move")
    plot.children[0]._receive(message | {"token": event, "final": final})


def test_only_a_changed_layer_is_sent_in_one_message(plot, sent):
    data, faint = Points(np.arange(999) / 100, np.ones(999)), Lines(GRID, np.ones((50, 6)))
    plot.show(chart(data=data, faint=faint, line=Lines(GRID, GRID)))
    sent.clear()
    plot.show(chart(data=replace(data), faint=faint, line=Lines(GRID, GRID.copy())))
    assert not sent
    plot.show(chart(data=data, faint=faint, line=Lines(GRID, GRID / 2)))
    assert [sum(map(len, buffers)) for _, buffers in sent] == [4 * (6 + 6)]
    sent.clear()
    plot.show(chart(data=data, faint=Lines(GRID, np.zeros((50, 6))), line=Lines(GRID, GRID / 2)))
    assert [sum(map(len, buffers)) for _, buffers in sent] == [4 * (6 + 300)]


def test_float32_does_not_merge_points_far_from_zero(plot):
    x = 1.8e9 + np.arange(1000) / 100
    plot.show(Chart(Scale("x", x[0], x[-1]), Y, {"data": Points(x, np.ones(1000))}))
    shares = np.frombuffer(plot.children[0].painting_0["x"], dtype="<f4")
    np.testing.assert_allclose(shares, np.linspace(0, 1, 1000), atol=1e-6)


def test_a_chart_can_be_shown_again_after_its_layers_were_edited(plot, sent):
    plot.show(same := chart(line=Lines(GRID, GRID)))
    sent.clear()
    same.layers.update(line=Lines(GRID, GRID / 2), dots=Points([1, 2], [1, 2]))
    plot.show(same)
    assert sum(len(each) for _, buffers in sent for each in buffers) == 4 * (6 + 6 + 2 + 2)


def test_a_marker_is_sent_only_if_it_moves_visibly(plot, sent):
    plot.show(chart(marker=Points([2], [1])))
    sent.clear()
    plot.show(chart(marker=Points([2], [1.0001])))
    assert not sent
    plot.show(chart(marker=Points([2], [1.01])))
    assert len(sent) == 1


def test_marks_are_reused_as_labels_come_and_go(plot):
    both = chart(a=Labels([1], [1], ["a"]), b=Labels([2], [2], ["b"]))
    plot.show(both)
    marks = list(plot.children[1].marks)
    plot.show(chart(b=both.layers["b"]))
    assert [len(mark.x) > 0 for mark in marks] == [False, True]
    plot.show(both)
    assert plot.children[1].marks == marks
    assert all(len(mark.x) for mark in marks)


def test_hold_keeps_the_limits_of_the_same_quantity(plot):
    plot.show(chart())
    plot.show(Chart(X, Scale("y", -9, 9), {}), hold=True)
    assert plot.scene.y == Y
    plot.show(Chart(X, Scale("slope", -9, 9), {}), hold=True)
    assert plot.scene.y.high == 9


def test_a_bad_layer_leaves_the_last_picture(plot, sent):
    plot.show(good := chart(line=Lines(GRID, GRID)))
    sent.clear()
    with pytest.raises(ValueError, match="Unknown role 'blue'"):
        plot.show(chart(line=Lines(GRID, -GRID), more=Lines(GRID, GRID, role="blue")))
    assert plot.scene is good
    assert not sent


def test_a_drag_keeps_its_grip_and_stays_in_sight(plot):
    events = []
    plot.on_drag(events.append)
    plot.show(chart(handles=Points([2, 6], [1, 3], draggable=True)))
    for event in [("start", 9, 1), ("move", 6, 3), ("end", 6, 3)]:
        send(plot, *event)
    assert not events
    for event in [("start", 6.1, 3), ("move", 2.1, 1), ("end", 4.1, 99)]:
        send(plot, *event)
    assert [(e.phase, e.index) for e in events] == [("start", 1), ("move", 1), ("end", 1)]
    np.testing.assert_allclose([(e.x, e.y) for e in events], [(6, 3), (2, 1), (4, 5)])


def test_a_click_names_the_line_between_its_vertices(plot):
    events = []
    plot.on_click(events.append)
    plot.show(chart(lines=Lines([0, 10], [[0, 0], [0, 5]], pickable=True)))
    send(plot, "click", 5, 2.5)
    send(plot, "click", 1, 4)
    assert events == [Pointer("click", 5, 2.5, None, "lines", 1), Pointer("click", 1, 4)]


def test_the_browser_is_answered_when_a_listener_fails(plot, sent):
    plot.on_click(lambda pointer: 1 / 0)
    plot.show(chart())
    sent.clear()
    with pytest.raises(ZeroDivisionError):
        send(plot, "click", 0, 0)
    assert (len(sent), plot.children[0]._answered) == (1, "click")


def test_a_surface_moves_its_vertices_without_new_widgets(sent):
    plot = SurfacePlot(surface())
    alive = set(_instances)
    sent.clear()
    plot.show(surface(lift=1))
    assert len(sent) == 2  # The sheet's positions and colours.
    plot.show(surface(size=3))
    assert set(_instances) == alive
    plot.close()


def test_closing_leaves_no_widget_alive():
    before = set(_instances)
    flat = ChartPlot(chart(a=Lines(GRID, GRID, markers=True), b=Lines(GRID, np.ones((50, 6)))))
    flat.show(chart(a=Points(GRID, GRID), b=Labels([1], [1], ["b"])))
    solid = SurfacePlot(surface())
    solid.show(surface(size=40))
    solid.show(replace(surface(), layers={}))
    flat.close()
    solid.close()
    assert set(_instances) == before
