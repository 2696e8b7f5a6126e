import pytest

import splinewidgets as sw
from splinewidgets.views import Chart, Points, Scale
from splinewidgets.widgets.frontend import tree


def along(name, layers=None):
    basis = sw.fit(name, "y", data={name: range(11), "y": range(11)}, n_knots=0).basis
    return basis, Chart(Scale.along(basis.axis, basis.bounds), Scale("y", 0, 1), layers or {})


def test_only_widgets_along_the_same_coordinate_zoom_together():
    (basis, age), (_, dose) = along("age"), along("dose")
    plot, other, slider = sw.ChartPlot(age), sw.ChartPlot(dose), sw.KnotSlider.for_basis(basis)
    plot.zoom_with(slider, other)
    slider.zoom = (2, 4)
    assert (plot.zoom, other.zoom, plot.scene) == ((2, 4), None, age)
    plot.show(dose)
    assert (plot.zoom, slider.zoom) == (None, (2, 4))
    for widget in (plot, other, slider):
        widget.close()


def test_a_click_in_a_zoomed_chart_is_in_the_scenes_numbers():
    plot, events = sw.ChartPlot(along("age", {"dots": Points([1, 3], 0.5, pickable=True)})[1]), []
    plot.on_click(events.append)
    plot.zoom = (2, 4)
    click = {"event": "click", "x": 0.5, "y": 0.5, "width": 500, "height": 200}
    plot.children[0]._receive(click | {"token": "t", "final": True})
    assert [(event.x, event.index) for event in events] == [(3, 1)]
    plot.close()


@pytest.mark.parametrize("stretch", [(3, 3), (20, 30), (1, 2, 3), (float("nan"), 2)])
def test_a_stretch_outside_the_domain_is_refused(stretch):
    slider = sw.KnotSlider(domain=(0, 10))
    with pytest.raises(ValueError, match="stretch of the domain"):
        slider.zoom = stretch
    assert slider.zoom is None
    slider.close()


def test_a_plot_that_comes_later_takes_on_its_explorers_zoom(explore):
    explorer = explore("longitude", y="elevation", data=sw.datasets.andes(), n_knots=3)
    (slider,) = (each for each in tree(explorer.widget) if isinstance(each, sw.KnotSlider))
    slider.zoom = (-73, -70)
    explorer.update(show=["residuals"])
    zooms = [each.zoom for each in tree(explorer.widget) if isinstance(each, sw.ChartPlot)]
    assert zooms[:2] == [(-73, -70)] * 2
    assert zooms[-1] is None


def test_a_descending_slider_shows_the_same_stretch_from_its_other_end():
    basis, chart = along("wavenumber")
    plot, slider = sw.ChartPlot(chart), sw.KnotSlider.for_basis(basis, descending=True)
    plot.zoom_with(slider)
    slider._receive({"event": "zoom", "window": [0, 0.25], "token": "t", "final": True})
    assert plot.zoom == slider.zoom == (7.5, 10)
    plot.close()
    slider.close()
