import numpy as np
import pandas as pd
import pytest
from ipywidgets.widgets.widget import _instances
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq

import splinewidgets as sw
from tests.widgets.explorers.curve_helpers import T, click, layer, peaks, run

MARKUP = '<img src=x> "a" $b$'


def test_it_opens_on_the_default_basis_and_marks_it(explore):
    curves = sw.Curves.from_wide(sw.datasets.tecator())
    explorer = explore(curves)
    assert explorer.result.basis == sw.default_basis(curves)
    count = len(explorer.result.knots)
    assert layer(explorer, "amse", "stop").at == [count] == [explorer.suggested]
    assert (explorer.scrubber.value, explorer.scrubber.detached) == (count, False)
    assert dict(explorer.status.facts)["Lost by the basis"] == "< 0.1%"
    explorer.scrubber.edit(count + 5)
    assert explorer.result.basis == sw.default_basis(curves, min_functions=count + 9)
    explorer.update(degree=1)
    assert len(explorer.result.knots) == count + 5
    assert explorer.suggested == len(sw.default_basis(curves, degree=1).knots)
    explorer.update(step=3)
    assert_array_equal(explorer.result.knots, sw.select_knots(curves)[3])
    assert (explorer.menus["rule"].value, explorer.scrubber.detached) == ("elbow", False)


def months():
    angles = 2 * np.pi * np.arange(1, 13) / 12
    amounts = np.random.default_rng(0).normal(size=(9, 2))
    return sw.Curves(np.arange(1, 13), amounts @ [np.sin(angles), np.cos(angles)])


def test_the_period_starts_at_the_range_plus_a_step(explore):
    explorer = explore(months(), n_knots=5)
    assert explorer.menus["period"].layout.display == "none"
    explorer.menus["boundary"].edit("periodic")
    assert explorer.result.basis.domain == explorer.knot_slider.bounds == (1, 13)
    assert explorer.menus["period"].value == 12
    assert explorer.outcome.rivals["Fourier"] < 1e-20
    assert explorer.fpca().result.basis.domain == (1, 13)
    explorer.fpca().menus["period"].edit(14)
    assert explorer.plots["curves"].scene.x.high == 15
    explorer.menus["period"].edit(3)
    assert "at least 11" in explorer.status.error
    assert explore(months(), boundary="periodic", domain=(0, 12)).result.basis.domain == (0, 12)


def test_a_pin_keeps_its_ends_and_its_penalty(explore):
    curves = peaks()
    explorer = explore(curves, n_knots=6, boundary="periodic", penalty=0.5)
    pinned = explorer.result.amse
    explorer.pin("Round")
    explorer.update(boundary="free", penalty=None)
    again = explore(curves, settings=explorer.settings)
    assert again.comparison["AMSE"].to_dict() == {
        "On screen": explorer.result.amse,
        "Round": pinned,
    }


def test_the_penalty_is_chosen_or_slid(explore):
    curves = peaks()
    explorer = explore(curves, n_knots=30)
    explorer.menus["penalty"].edit("reml")
    assert explorer.result.penalty == sw.project(curves, explorer.result.basis, "reml").penalty > 0
    assert_array_equal(
        run(explorer.code(curves="curves"), curves)["result"].coef, explorer.result.coef
    )
    explorer.menus["edf"].edit(9)
    assert (explorer.menus["penalty"].value, round(explorer.result.edf, 2)) == ("slider", 9)
    assert_array_equal(
        run(explorer.fpca().code(curves="curves"), curves)["result"].scores,
        explorer.fpca().result.scores,
    )
    assert explorer.fpca().result.projection.penalty == explorer.result.penalty


@pytest.mark.parametrize(("view", "order"), [("slope", 1), ("curvature", 2)])
def test_derivatives_are_drawn(explore, view, order):
    explorer = explore(peaks(), curve=3, view=view)
    line = layer(explorer, "curve", "fitted")
    assert_allclose(line.y, explorer.result(line.x, order)[3], atol=1e-9)
    assert "data" not in explorer.plots["curve"].scene.layers


def test_a_gap_breaks_the_data_and_gets_a_band(explore):
    values = peaks(count=12).values.copy()
    values[4, 20:45] = np.nan
    explorer = explore(sw.Curves(T, values), curve=4)
    lines = layer(explorer, "curves", "data")
    assert np.nanmax(np.diff(lines.x[4])) < 0.11
    assert np.isfinite(lines.y[4]).sum() == 76
    band = layer(explorer, "curve", "band")
    assert_allclose([band.low, band.high], np.squeeze(explorer.result.bands(band.x, rows=[4])))


def test_a_descending_axis_runs_the_users_way(explore):
    explorer = explore(peaks(1800 - 80 * T, ids=range(100, 120), labels={"fat": T[:20]}), curve=7)
    charts = explorer.plots["curve"].scene, explorer.fpca().plots["variation"].scene
    assert [(chart.x.low, chart.x.high) for chart in charts] == [(1800, 1000)] * 2
    assert explorer.knot_slider.descending
    assert charts[0].title.startswith("Curve 107,")
    assert charts[0].title.endswith("fat 0.7")


def test_a_huge_rival_does_not_hide_the_others(explore):
    explorer = explore(sw.Curves(T, np.outer([1, 2, 4], T + np.sin(T) / 10)), n_knots=8)
    tops, texts = layer(explorer, "rivals", "bars").top, layer(explorer, "rivals", "values").texts
    assert explorer.outcome.rivals["Fourier"] > 500 * explorer.result.amse
    assert tops[0] > tops.max() / 4
    assert (texts[0], texts[2][-1]) == ("1×", "↑")


def test_the_two_pages_never_hold_different_knots(explore, monkeypatch):
    explorer = explore(peaks(), knots=[2, 5])
    linked = explorer.fpca()

    def refuse(*_, **__):
        raise ValueError("No FPCA")

    monkeypatch.setattr("splinewidgets.widgets.explorers.fpca.components.fpca", refuse)
    explorer.knot_slider.edit([3, 6])
    assert explorer.status.error == "No FPCA"
    assert explorer.parameters.knots == linked.parameters.knots == (2, 5)
    monkeypatch.undo()
    explorer.knot_slider.edit([3, 7])
    linked.update(component=1)
    assert explorer.parameters.knots == linked.parameters.knots == (3, 7)


def test_scrubbing_walks_the_path(explore):
    curves = peaks()
    path = sw.select_knots(curves, max_knots=15)
    explorer = explore(path)
    explorer.scrubber.edit(4)
    assert_array_equal(explorer.result.knots, path[4])
    expected = sw.project(curves, sw.Splinet(path[4], domain=(0, 10)))
    assert_allclose(explorer.result.coef, expected.coef)
    assert_allclose(
        layer(explorer, "amse", "current").y, [path.train_amse[4], path.validation_amse[4]]
    )
    click(explorer, "amse", 6.8)
    assert explorer.knot_slider.value == tuple(path[7])


@pytest.mark.parametrize("rule", ["elbow", "noise", "relative", "absolute", "cv"])
def test_the_stopping_point_follows_the_rule(explore, rule):
    explorer = explore(peaks(), max_knots=20)
    before = explorer.result
    explorer.menus["rule"].edit(rule)
    expected = explorer.path.choose(rule, explorer.parameters.threshold)
    assert layer(explorer, "amse", "stop").at == [expected] == [explorer.scrubber.suggested]
    assert explorer.result is before


def test_the_stopping_point_follows_the_threshold(explore):
    explorer = explore(peaks(), rule="absolute", threshold=1e-3)
    assert len(explorer.result.knots) == explorer.path.choose("absolute", 1e-3) > 5
    explorer.menus["threshold"].edit(100)
    assert explorer.suggested == 0


def test_a_drag_leaves_the_path_and_is_one_step(explore):
    explorer = explore(peaks(), step=2, degree=0, validation=None)
    first = explorer.result
    for knots, final in [([2, 5], False), ([2.2, 5], False), ([2.45, 5], True)]:
        explorer.knot_slider.edit(knots, final=final)
    assert explorer.scrubber.detached
    assert_allclose(layer(explorer, "amse", "edited").y, [explorer.result.amse])
    explorer.restart_bar.press("restart")
    assert explorer.path[2].tolist() == [2.45, 5]
    assert not explorer.scrubber.detached
    explorer.undo()
    explorer.undo()
    assert explorer.result is first


def test_rivals_have_the_same_size_and_a_winner_is_named(explore):
    curves = peaks()
    explorer = explore(curves, knots=[8, 8.5, 9, 9.5])
    even = sw.project(curves, sw.BSplineBasis([2, 4, 6, 8], domain=(0, 10)))
    fourier = sw.project(curves, sw.FourierBasis(8, domain=(0, 10.1)))
    *tops, penalised = layer(explorer, "rivals", "bars").top
    assert_allclose(tops, [explorer.result.amse, even.amse, fourier.amse])
    many = sw.BSplineBasis(np.linspace(0, 10, 26)[1:-1], domain=(0, 10))
    weight = brentq(lambda weight: sw.project(curves, many, weight).edf - 8, 0.01, 100)
    assert penalised == pytest.approx(sw.project(curves, many, weight).amse)
    assert explorer.plots["rivals"].scene.title.startswith("Fourier fits better")
    explorer.optimize()
    assert explorer.plots["rivals"].scene.title.startswith("No rival")


def test_the_worst_curve_is_shown_until_another_is_picked(explore):
    curves = peaks(count=8, ids=list("abcdefgh"))
    explorer = explore(curves, step=3)
    worst = explorer.result.errors.argmax()
    assert_allclose(layer(explorer, "curve", "data").y, curves.values[worst])
    click(explorer, "curves", 5, index=2)
    explorer.update(view="residuals")
    assert explorer.plots["curve"].scene.title.startswith("Curve c,")
    assert_allclose(layer(explorer, "curve", "data").y, explorer.result.residuals[2], atol=1e-12)
    assert_allclose(layer(explorer, "curves", "data").y, explorer.result.residuals, atol=1e-12)


def test_a_failed_edit_keeps_the_picture_and_names_the_cause(explore):
    explorer = explore(peaks(), step=1)
    before = explorer.result
    explorer.menus["boundary"].edit("zero")
    assert "at least 3 knots" in explorer.status.error
    assert (explorer.result, explorer.menus["boundary"].value) == (before, "free")
    for bad in [{"step": 999}, {"view": "up"}, {"curve": 20}, {"rule": "noise", "threshold": 2}]:
        with pytest.raises(ValueError, match=next(reversed(bad))):
            explorer.update(**bad)
    with pytest.raises(TypeError, match="no setting 'knot'"):
        explorer.update(knot=[1])
    assert explorer.result is before


@pytest.mark.parametrize(
    "t", [T, T[::-1] + 1.8e9, pd.date_range("2025-01-01", periods=101, tz="UTC")]
)
def test_code_and_settings_rebuild_the_result(explore, t):
    curves = peaks(t, t_name=MARKUP, name=MARKUP)
    explorer = explore(curves, max_knots=9)
    explorer.update(step=6, degree=2, boundary="periodic", rule="relative", view="centered")
    explorer.pin()
    assert_array_equal(run(explorer.code(), curves)["result"].coef, explorer.result.coef)
    again = explore(curves, max_knots=9, settings=explorer.settings)
    assert again.parameters == explorer.parameters
    assert {axes.get_label() for axes in explorer.figure().axes} == set(explorer.plots)


@pytest.mark.parametrize("kind", [sw.BSplineBasis, sw.Splinet])
def test_a_projection_opens_as_it_is(explore, kind):
    projection = sw.project(peaks(), kind([2, 3, 3], degree=2, domain=(-0.5, 10.5)))
    assert_allclose(explore(projection).result.coef, projection.coef)


def test_optimise_compare_and_stability(explore):
    explorer = explore(peaks(), n_knots=4)
    table = explorer.compare()["AMSE"]
    assert table["Optimised"] < min(table["Greedy"], table["Equal spacing"])
    assert table["Equal spacing"] == pytest.approx(explorer.outcome.rivals["Equal spacing"])
    assert "pinned 2" in explorer.plots["curve"].scene.layers
    explorer.optimize()
    assert explorer.result.amse == pytest.approx(table["Optimised"])
    explorer.show_stability(n_resamples=3)
    assert sum(explorer.knot_slider.stability) == 12


def test_one_sparse_curve_does_not_shrink_the_opening_basis(explore):
    values = peaks().values.copy()
    values[4, np.arange(101) % 50 > 0] = np.nan
    explorer = explore(sw.Curves(T, values))
    assert explorer.result.borrowed.sum() == 1
    assert explorer.result.basis.degree == 3


@pytest.mark.parametrize("values", [np.full((3, 101), 7.0), np.zeros((2, 101)), T, np.eye(2)])
def test_degenerate_curves_open(explore, values):
    explorer = explore(sw.Curves(T[: values.shape[-1]], values))
    assert explorer.result.amse < 1e-20
    assert explorer.plots["rivals"].scene.title.startswith("No rival")
    explorer.buttons.press("fpca")
    assert bool(explorer.status.error) == (values.ndim == 1)


def test_long_curves_are_thinned_without_losing_a_spike(explore):
    values = np.zeros((2, 50_000))
    values[:, 31_234] = 9
    drawn = explore(sw.Curves(range(50_000), values)).plots["curves"]._drawn.layers["data"].y
    assert drawn.shape[1] <= 4 * 800  # Four vertices for each column of pixels.
    assert np.nanmax(drawn) == 9


def test_the_linked_fpca_shares_the_basis_both_ways(explore):
    explorer = explore(peaks(), step=5)
    explorer.buttons.press("fpca")
    linked = explorer.fpca()
    assert linked.widget in explorer.widget.children
    explorer.knot_slider.edit([2, 3, 4], final=False)
    assert linked.result is explorer.result
    assert linked.result.projection is explorer.outcome.projection
    explorer.knot_slider.edit([2, 3, 4.5])
    linked.update(degree=1)
    assert explorer.result.basis == linked.result.basis
    assert explorer.parameters.degree == 1
    explorer.undo()
    assert (linked.parameters.degree, linked.parameters.knots) == (3, (2, 3, 4.5))


def test_closing_leaves_no_widget_alive():
    before = set(_instances)
    explorer = sw.explore(peaks())
    explorer.buttons.press("fpca")
    explorer.fpca().back.press("knots")
    explorer.close()
    assert set(_instances) <= before


@pytest.mark.parametrize(
    ("file", "read", "shape"),
    [
        ("truck.csv", lambda table: sw.Curves.from_columns(table, "Time"), (100, 681)),
        ("wine.csv", sw.Curves.from_wide, (124, 256)),
    ],
)
def test_real_tables_go_to_fpca(explore, datasets, file, read, shape):
    curves = read(pd.read_csv(datasets / file))
    assert curves.values.shape == shape
    result = explore(curves, step=40).fpca().result
    weights = np.gradient(curves.t)
    for values, count in [(curves.values, 1), (result.projection.fitted, 5)]:
        discrete = np.linalg.eigvalsh(np.cov((values * np.sqrt(weights)).T))[::-1]
        assert_allclose(result.eigenvalues[:count], discrete[:count], rtol=0.02)
