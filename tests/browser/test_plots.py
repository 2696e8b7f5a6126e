"""The plots on their own, judged by what the page shows."""

import io

import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

from splinewidgets.scenes.palette import BLUE, GREEN, ORANGE, channels

SETUP = """
import numpy as np, splinewidgets as sw
from splinewidgets.views import *
NAME = '<img src=x> "a" $b$'
events = []
"""
CHART = """
def chart(offset=1.8e9, top=4):
    layers = {
        "cells": Heatmap([[0, 1], [0, 0]], (offset, offset + 4), (0, 4), label=NAME),
        "many": Lines([offset, offset + 2], np.full((20, 2), 3), role="reference", width=9),
        "handle": Points([offset + 3], [3], role="control", size=20, draggable=True),
    }
    across = Scale(NAME, offset, offset + 4)
    return Chart(across, Scale("y", 0, top), layers, title=NAME, grid=False)
plot = sw.ChartPlot(chart())
plot.on_drag(events.append), plot.on_click(events.append)
plot
"""
LAYERED = """
many = Lines([0, 4], np.full((20, 2), 3), role="reference", width=9)
def layered(height):
    layers = {
        "band": Band([0, 4], 2.5, 3.5, opacity=1),
        "many": many,
        "dot": Points([3], [3], role="control", size=20),
        "gap": Lines([1, 2, 3], [height, np.nan, height], role="control", width=6, markers=True),
        "ink": Rules([2], horizontal=True, role="ink", dash="solid", width=6),
    }
    return Chart(Scale("x", 0, 4), Scale("y", 0, 4), layers, grid=False)
plot = sw.ChartPlot(layered(1))
plot
"""
SURFACE = """
def surface(height):
    unit, layers = Scale(NAME, 0, 1), {
        "sheet": Sheet([0, 1], [0, 1], np.full((2, 2), height)),
        "net": Net([0.5], [0.5], [[0.5]], draggable=True),
    }
    return Surface(unit, Scale("y", 0, 1), Scale("z", 0, 1), layers)
plot = sw.SurfacePlot(surface(0.0))
plot.on_drag(events.append)
plot
"""
WATCH_MESSAGES = """() => {
    window.notebookPanel.sessionContext.session.kernel.anyMessage.connect((_, {direction, msg}) => {
        if (direction === "send") window.noteSent(msg.header.msg_type);
    });
}"""


def where(element, colour):
    """The middle of all that has a colour, in shares of the element, or None."""
    image = imread(io.BytesIO(element.screenshot()))[..., :3] * 255
    rows, columns = np.nonzero(np.abs(image - channels(colour)).max(axis=-1) < 6)
    return (columns.mean() / image.shape[1], rows.mean() / len(image)) if len(rows) else None


def test_layers_agree_with_the_axes_at_any_width(lab):
    output = lab.run(SETUP + CHART)
    area = output.locator(".sw-plot-over")

    def is_in_place():
        places = [where(area, colour) or (0, 0) for colour in (BLUE, GREEN, ORANGE)]
        return np.allclose(places, [(0.75, 0.75), (0.25, 0.25), (0.75, 0.25)], atol=0.012)

    for width in (1366, 520):
        lab.resize(width)
        lab.until(is_in_place, "the layers to be where their numbers say")
    name = lab.value("NAME")
    expect(output.locator(".sw-plot-title, .sw-plot-key")).to_have_text([name, name])
    expect(output.locator(".axislabel").first).to_have_text(f"{name} − 1800000000")
    assert output.locator("img").count() == 0

    lab.execute("plot.show(chart(top=40)); plot.show(chart(top=400)); plot.show(chart(top=4000))")
    upright = output.locator(".axis").last.locator(".tick text")
    expect(upright).to_have_text(["0", "1000", "2000", "3000", "4000"])


def test_layers_keep_their_order_gaps_and_ink_through_redraws(lab):
    output = lab.run(SETUP + LAYERED)
    area = output.locator(".sw-plot-over")

    def colours_at(*places):
        image = (imread(io.BytesIO(area.screenshot()))[..., :3] * 255).round().astype(np.uint8)
        cells = (np.array([(4 - y, x) for x, y in places]) / 4 * image.shape[:2]).astype(int)
        return ["#" + image[row, column].tobytes().hex() for row, column in cells]

    def redraw(height):
        lab.execute(f"plot.show(layered({height}))")
        places = (0.5, 3.3), (2, 3), (3, 3), (1, height), (2, height), (3, height)
        wanted = [BLUE, GREEN, ORANGE, ORANGE, "#ffffff", ORANGE]
        lab.until(lambda: colours_at(*places) == wanted, "each layer in its place")

    # From the second redraw on, the many lines come from a copy.
    for height in (1.0, 0.5, 1.5, 1.0):
        redraw(height)
    assert colours_at((2, 2)) < ["#404040"]
    lab.theme("dark")
    lab.until(lambda: colours_at((2, 2)) > ["#c0c0c0"], "light ink")

    canvas = output.locator(".sw-plot-easel canvas")
    # The emulator announces a new screen only if the window changes too. The plot keeps its size.
    screen = {"width": 1366, "height": 769, "deviceScaleFactor": 2, "mobile": False}
    session = lab.page.context.new_cdp_session(lab.page)
    session.send("Emulation.setDeviceMetricsOverride", screen)
    lab.until(lambda: canvas.evaluate("c => c.width === 2 * c.clientWidth"), "finer pixels")


def test_a_chart_reports_drags_and_clicks_in_its_own_numbers(lab):
    output = lab.run(SETUP + CHART)
    area = output.locator(".sw-plot-over")
    lab.until(lambda: where(area, ORANGE))
    lab.drag(lab.point(area, 0.75, 0.25), 0, area.bounding_box()["height"] / 4)
    lab.page.mouse.click(*lab.point(area, 0.25, 0.75))
    lab.wait("events and events[-1].phase == 'click'")
    end, click = lab.value("[(e.phase, e.layer, e.x - 1.8e9, e.y) for e in events[-2:]]")
    assert end == ["end", "handle", pytest.approx(3, abs=0.02), pytest.approx(2, abs=0.02)]
    assert click == ["click", None, pytest.approx(1, abs=0.02), pytest.approx(1, abs=0.02)]


def test_a_net_point_drags_and_the_camera_moves_only_when_orbited(lab):
    output = lab.run(SETUP + SURFACE)
    stage, walls = output.locator(".sw-plot-stage"), output.locator(".sw-walls")
    expect(output.locator(".sw-axis-name")).to_have_text([lab.value("NAME"), "y", "z"])
    handle = lab.until(lambda: where(stage, ORANGE))
    first_walls, first_picture = walls.get_attribute("d"), stage.screenshot()

    lab.drag(lab.point(stage, *handle), 0, -30)
    lab.wait("events and events[-1].phase == 'end'")
    layer, index, height = lab.value("events[-1].layer, events[-1].index, events[-1].z")
    assert (layer, index) == ("net", 0)
    assert 0.6 < height < 0.85
    sent = []
    lab.page.expose_function("noteSent", lambda kind: sent.append(kind))
    lab.page.evaluate(WATCH_MESSAGES)
    lab.execute("plot.show(surface(0.3))")
    lab.until(lambda: stage.screenshot() != first_picture, "the sheet to rise")
    assert "execute_request" in sent
    assert "comm_msg" not in sent, "a redraw must not make the browser answer"
    assert walls.get_attribute("d") == first_walls

    corner = lab.point(stage, 0.05, 0.1)
    lab.drag(corner, 60)
    lab.wait("abs(plot.view[1] - plot.scene.view[1]) > 10")
    expect(walls).not_to_have_attribute("d", first_walls)
    lab.page.mouse.dblclick(*corner)
    expect(walls).to_have_attribute("d", first_walls)


def test_a_surface_stays_whole_and_clear_of_its_labels_from_any_side(lab):
    output = lab.run(SETUP + SURFACE)
    stage, walls = output.locator(".sw-plot-stage"), output.locator(".sw-walls")
    lab.execute(
        "from dataclasses import replace\n"
        "lids = {str(z): Sheet([0, 1], [0, 1], np.full((2, 2), z)) for z in (0, 1)}"
    )
    for view in [(89, -45), (60, -45), (26, -88), (5, 3), (-70, 130)]:
        before = walls.get_attribute("d")
        lab.execute(f"plot.show(replace(plot.scene, layers=lids, view={view}))")
        expect(walls).not_to_have_attribute("d", before)
        picture = stage.screenshot(style=".sw-behind { visibility: hidden }")
        covered = imread(io.BytesIO(picture))[..., :3].min(axis=-1) < 0.9
        assert covered.any()
        assert not covered[[1, -2]].any(), f"cut off at {view}"
        corner = stage.bounding_box()
        for text in output.locator(".sw-behind text").all():
            x, y = lab.point(text)
            assert not covered[round(y - corner["y"]), round(x - corner["x"])], f"hidden at {view}"
