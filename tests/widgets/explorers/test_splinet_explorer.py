import numpy as np
import pandas as pd
import pytest

import splinewidgets as sw
from splinewidgets.views.bases.splinet import SplinetPicture
from splinewidgets.widgets.explorers.bases.splinet import SplinetExplorer

NET = sw.Splinet(range(1, 24), domain=(0, 24), boundary="zero")


@pytest.fixture
def explorer():
    explorer = SplinetExplorer(NET)
    yield explorer
    explorer.close()


def layers(explorer, plot="levels"):
    return explorer.plots[plot].scene.layers


def runs(lines):
    """The x and y of each unbroken stretch of a layer."""
    x, y = (
        np.pad(each, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
        for each in (lines.x, lines.y)
    )
    edges = np.flatnonzero(np.diff(np.isfinite(y), prepend=False)).reshape(-1, 2)
    return [(x[start:stop], y[start:stop]) for start, stop in edges]


def test_each_function_is_drawn_on_its_support_in_the_row_of_its_level(explorer):
    drawn = [
        (round(y[0]), round(x[0], 9), round(x[-1], 9))
        for x, y in runs(layers(explorer)["finished"])
    ]
    assert sorted(drawn) == sorted(zip(NET.levels, *NET.supports().T, strict=True))


def test_a_drag_is_one_step_and_keeps_the_stage(explorer):
    explorer.update(stage=2)
    for last, final in ((23.2, False), (23.5, True)):
        explorer.knot_slider.edit([*range(1, 23), last], final=final)
    assert explorer.result == NET.with_knots([*range(1, 23), 23.5])
    assert explorer.scrubber.value == 2
    explorer.undo()
    assert explorer.result == NET


def test_the_gram_matrix_becomes_the_identity_through_the_stages(explorer):
    explorer.scrubber.edit(0)
    gram = layers(explorer, "gram")
    np.testing.assert_array_equal(gram["after"].values, gram["before"].values)
    assert len(runs(layers(explorer)["waiting"])) == 21
    explorer.scrubber.edit(1)
    assert len(runs(layers(explorer)["waiting"])) == 9
    explorer.scrubber.edit(5)
    np.testing.assert_array_equal(layers(explorer, "gram")["after"].values, np.eye(21))


def test_total_supports_are_those_of_the_three_methods(explorer):
    shown = layers(explorer, "support")["totals"].top
    for total, method in zip(shown[1:], explorer.menus["method"].options, strict=True):
        explorer.menus["method"].edit(method)
        covered = (explorer.result(np.arange(24) + 0.4) != 0).sum()
        assert total == pytest.approx(covered)


def test_pointing_finds_a_function_from_either_row_and_is_no_step(explorer):
    picture = SplinetPicture(NET, 5)
    assert [picture.function_at(12, height) for height in (3.55, 0.55, 9)] == [10, 10, None]
    explorer.point_at(3)
    support = layers(explorer)["support"]
    assert (support.start.item(), support.stop.item()) == (0, 12)
    assert not explorer.session.can_undo
    explorer.point_at(20)
    explorer.update(n_knots=5)
    assert explorer.pointed is None


@pytest.mark.parametrize("method", ["dyadic", "gram_schmidt", "two_sided"])
@pytest.mark.parametrize("boundary", ["free", "periodic"])
@pytest.mark.parametrize(("degree", "n_knots"), [(0, 0), (1, 1), (3, 0), (5, 30)])
def test_any_splinet_is_drawn_inside_its_chart(method, boundary, degree, n_knots):
    knots = 1e9 + np.linspace(0, 1, n_knots + 2)[1:-1] ** 3
    splinet = sw.Splinet(
        knots, degree=degree, domain=(1e9, 1e9 + 1), boundary=boundary, method=method
    )
    chart = SplinetPicture(splinet, splinet.n_stages // 2).scenes(0)["levels"]
    heights = chart.y.to_shares(chart.layers["finished"].y)
    assert 0 <= np.nanmin(heights) <= np.nanmax(heights) <= 1


def test_code_settings_and_figure_follow_a_dated_splinet():
    days = pd.date_range("2025-03-03", periods=9, freq="7D", tz="Europe/Paris")
    first = sw.Splinet(days[1:-1], domain=(days[0], days[-1]))
    explorer, other = SplinetExplorer(first, method="two_sided"), SplinetExplorer(first)
    explorer.update(knots=days[[2, 3, 7]], degree=2, boundary="periodic", stage=1)
    exec(explorer.code(), scope := {})
    other.restore(explorer.settings)
    assert scope["result"] == other.result == explorer.result != first
    panels = [axes.get_label() for axes in explorer.figure().axes]
    assert panels == ["levels", "support", "gram before", "gram after"]
    explorer.close()
    other.close()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"knots": [1]}, "at least 3 knots"),
        ({"stage": 6}, "stage"),
        ({"method": "qr"}, "dyadic"),
        ({"n_knots": 10**9}, "limit"),
        ({"colour": 1}, "colour"),
    ],
)
def test_a_bad_update_changes_nothing(explorer, changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        explorer.update(**changes)
    assert explorer.result == NET
    assert not explorer.session.can_undo


def test_the_chart_and_the_status_line_give_the_same_total_support(explore):
    explorer = explore(sw.Splinet(range(1, 24), domain=(0, 24)))
    (chart,) = (p.scene for p in explorer.plots.values() if p.scene.title == "Total support")
    assert dict(explorer.status.facts)["Total support"] in chart.layers["figures"].texts
