import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ipywidgets.widgets.widget import _instances, _remove_buffers
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import make_lsq_spline

import splinewidgets as sw
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.widgets.plots import Pointer

RNG = np.random.default_rng(0)
X = np.linspace(0, 10, 201)
Y = np.sin(X) + np.abs(X - 6.5) + RNG.normal(0, 0.1, X.size)
CUBE = pd.DataFrame(RNG.uniform(size=(1500, 3)), columns=["u", "v", "w"])
CUBE["z"] = np.sin(5 * CUBE.u) * CUBE.v + CUBE.w**2 + RNG.normal(0, 0.05, len(CUBE))


@pytest.fixture
def explore():
    opened = []

    def open_one(*values, **options):
        opened.append(sw.explore(*values, **options))
        return opened[-1]

    yield open_one
    for explorer in opened:
        explorer.close()


@pytest.fixture
def curve(explore):
    return explore(X, Y, knots=[1, 2, 3, 4, 5, 6, 7, 8])


def test_it_opens_on_the_suggestion_unless_told_where_the_knots_go(explore):
    free = explore(X, Y)
    assert free.result is free.path[free.path.choose()]
    assert 0 == free.path.counts[0] < free.step < free.path.counts[-1]
    fit = sw.fit(X, Y, n_knots=7)
    assert explore(fit).result.basis == fit.basis
    assert explore(fit).result.chosen
    path = sw.reduce_knots(fit, criterion="rss", keep=fit.knots[:1])
    on_path = explore(path)
    assert on_path.path is path
    assert on_path.result is path[path.choose()]
    assert explore(path, step=2).result is path[2]


def test_it_shows_the_polygon_and_leaves_no_room_for_a_hidden_one(explore):
    explorer = explore(X, np.sin(X), knots=[2.5, 5, 7.5])
    plot = explorer.model_panel.plot
    assert plot.scene.y.high > plot.scene.layers["polygon"].y.max() > 1.5
    assert sw.views.scenes(explorer.result)["fit"].y.high < 1.4


def test_a_drag_refits_and_leaves_the_path(curve):
    path, slider = curve.path, curve.model_panel.sliders[0]
    slider.edit([1, 2, 3, 4, 5, 6.5, 7, 8], final=False)
    truth = make_lsq_spline(X, Y, curve.result.basis.knot_vector)
    assert_allclose(curve.result.coef, truth.c)
    drawn = curve.model_panel.plot.scene.layers["spline"]
    assert_allclose(drawn.y, truth(drawn.x))
    assert (curve.path, curve.step, curve.path_panel.scrubber.detached) == (path, None, True)
    assert curve.path_panel.plot.scene.layers["edited"].y == [curve.result.rse]

    curve.path_panel.bar.press("reduce")
    assert curve.path[-1].knots[5] == 6.5
    assert curve.step == 8


def test_the_knot_that_stands_out_is_the_one_that_goes(curve):
    slider = curve.model_panel.sliders[0]
    for step in range(7, -1, -1):
        assert_allclose(slider.influence, sw.knot_influence(curve.result)["influence"])
        expected = np.delete(slider.value, slider.highlighted)
        curve.path_panel.scrubber.edit(step)
        assert_array_equal(curve.result.knots, expected)
    assert slider.highlighted is None


def test_a_click_on_the_error_curve_goes_to_the_nearest_step(curve):
    curve.path_panel.plot._emit(Pointer("click", 2.6, 0))
    assert curve.result is curve.path[3]


@pytest.mark.parametrize("rule", ["smooth", "elbow", "aic", "bic", "cv"])
def test_the_suggestion_follows_the_rule(curve, rule):
    curve.update(rule=rule, metric="bic")
    assert curve.path_panel.scrubber.suggested == curve.path.choose(rule)
    assert_allclose(curve.path_panel.plot.scene.layers["path"].y, curve.path.summary()["bic"])


def test_cross_validation_brings_its_error_curve_and_takes_it_away(curve):
    panel = curve.path_panel
    panel.rule.edit("cv")
    curve.wait()
    layers = panel.plot.scene.layers
    assert panel.metric.value == "cv"
    assert_allclose(layers["path"].y, curve.path.cross_validate()["error"])
    assert_allclose(layers["training"].y, [np.mean(fit.residuals**2) for fit in curve.path])
    curve.update(rule="aic")
    assert (panel.rule.value, panel.metric.value) == ("aic", "rse")


def test_another_order_keeps_the_knots_and_reduces_again(curve):
    curve.update(step=4)
    knots = curve.result.knots
    curve.model_panel.orders[0].edit(1)
    assert_array_equal(curve.result.knots, knots)
    assert {fit.degree for fit in (curve.result, *curve.path)} == {1}


def test_a_lower_order_unstacks_the_start_of_the_path(explore):
    explorer = explore(X, Y, knots=[5, 5, 5], step=1)
    explorer.update(degree=0)
    assert explorer.path[-1].knots.tolist() == [5]


def test_the_start_count_and_the_criterion_make_the_engine_s_path(curve):
    curve.model_panel.starts[0].edit(12)
    curve.reduce("rss")
    expected = sw.reduce_knots(sw.fit(X, Y, n_knots=12), criterion="rss")
    assert_allclose(curve.path.summary()["rss"], expected.summary()["rss"])


def test_a_protected_knot_survives_reducing_restarting_and_optimising(curve):
    slider = curve.model_panel.sliders[0]
    slider._receive({"token": "t", "final": True, "value": slider.value, "protected": [1]})
    curve.update(step=0)
    assert curve.result.knots.tolist() == [1]
    curve.update(n_knots=2)
    before = curve.result.rss
    curve.optimize()
    assert 1 in curve.result.knots
    assert curve.result.rss < before


def test_the_optimise_button_glides_to_the_engine_s_knots_in_one_step(explore):
    explorer, frames = explore(X, np.abs(X - 7.25), knots=[2], degree=1), []
    explorer.on_change(lambda fit: frames.append(fit.knots[0]))
    explorer.search_bar.press("optimise")
    assert frames[-1] == pytest.approx(7.25)
    assert any(2.1 < frame < 7.1 for frame in frames)
    explorer.undo()
    assert explorer.result.knots.tolist() == [2]


def test_models_are_compared_in_the_table_and_on_the_plot(explore):
    explorer = explore(X, Y, n_knots=9)
    explorer.update(knots=[1, 2, 3])
    explorer.pin("Mine")
    table = explorer.compare()
    assert list(table.index) == [
        "On screen",
        "Mine",
        "Equal spacing",
        "Greedy",
        "Optimised",
        "Smooth",
    ]
    assert table.RSE["Equal spacing"] == pytest.approx(sw.fit(X, Y, knots=[2.5, 5, 7.5]).rse)
    assert table.RSE["Greedy"] == pytest.approx(explorer.path[3].rse)
    assert table.RSE.idxmin() == "Optimised"
    labels = {layer.label for layer in explorer.model_panel.plot.scene.layers.values()}
    assert labels >= set(table.index[1:])

    explorer.table.press("use", name="Greedy")
    explorer.table.press("unpin", name="Mine")
    assert explorer.step == 3
    assert [row["name"] for row in explorer.table.rows] == list(table.index.drop("Mine"))


def test_the_stability_strip_belongs_to_one_knot_count(explore):
    explorer = explore(X, np.abs(X - 7.03) + Y / 100, knots=[3], degree=1)
    explorer.show_stability(n_resamples=4)
    slider = explorer.model_panel.sliders[0]
    assert sum(slider.stability) == 4
    assert np.argmax(slider.stability) / len(slider.stability) == pytest.approx(0.7, abs=0.01)
    explorer.update(knots=[3, 4])
    assert slider.stability == ()


def test_a_net_is_edited_by_margin_and_sliced_where_asked(explore):
    explorer = explore(["u", "v", "w"], "z", data=CUBE, n_knots=1, degree=2)
    explorer.update(knots={"w": [0.3, 0.6]}, degree={"v": 1}, axes=["w", "u"], at={"v": 0.2})
    explorer.model_panel.positions[0].edit(0.9)
    assert explorer.result.basis.shape == (4, 3, 5)
    surface, cut = explorer.model_panel.surface.scene, explorer.model_panel.plot.scene
    assert (surface.x.label, surface.y.label) == ("w", "u")
    line = cut.layers["spline"]
    points = np.column_stack(np.broadcast_arrays(0.9, 0.2, line.x))
    assert_allclose(line.y, explorer.result.predict(points))
    explorer.model_panel.axes[0].edit(0)
    assert explorer.parameters.axes == (0, 2)


def test_covariate_values_are_stated_and_the_scale_can_change(explore):
    data = pd.DataFrame({"x": X, "arm": np.resize(["a", "b"], X.size), "n": RNG.poisson(3 + X)})
    explorer = explore("x", "n", data=data, covariates=["arm"], family="poisson", n_knots=2)
    response = explorer.model_panel.plot.scene
    explorer.update(scale="link")
    link = explorer.model_panel.plot.scene
    assert "arm = a" in link.title
    assert_allclose(np.exp(link.layers["spline"].y), response.layers["spline"].y)


def test_a_gap_is_noted_and_drawn_without_a_warning(explore, recwarn):
    x = np.r_[np.linspace(0, 2, 11), np.linspace(8, 10, 11)]
    explorer = explore(x, np.sin(x), knots=[3, 4, 5, 6, 7])
    assert explorer.status.notes
    assert np.isnan(explorer.model_panel.plot.scene.layers["spline"].y).any()
    assert not [warning for warning in recwarn if warning.category is sw.GapWarning]
    explorer.update(knots=[4, 6])
    assert not explorer.status.notes


@pytest.mark.parametrize(
    ("x", "y", "options"),
    [
        (np.arange(20), np.full(20, 7), {}),
        ([0, 1], [1, 3], {}),
        (np.arange(5) % 3, np.arange(5), {}),
        (X * 1e-9, Y + 1e9, {}),
        (X, np.median(Y) < Y, {"family": "binomial"}),
        (X, Y, {"boundary": "zero"}),
        (X, Y, {"boundary": "periodic", "domain": (0, 5), "degree": 0}),
    ],
)
def test_awkward_data_opens_with_no_nan_in_any_widget(explore, x, y, options):
    before = set(_instances)
    explorer = explore(x, y, show=["data", "band", "residuals", "derivative"], **options)
    explorer.update(step=explorer.path.counts[0], metric="bic")
    for name in set(_instances) - before:
        json.dumps(_remove_buffers(_instances[name].get_state())[0], allow_nan=False)
    assert explorer.figure().axes


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"knots": [11]}, ValueError, "not strictly inside"),
        ({"knots": [np.nan]}, ValueError, "missing"),
        ({"knots": np.linspace(1, 9, 10**6)}, ValueError, "limit"),
        ({"knots": [1], "step": 1}, ValueError, "not both"),
        ({"n_knots": 10**6}, ValueError, "limit"),
        ({"step": 9}, ValueError, "0 to 8 knots"),
        ({"degree": 2.5}, TypeError, "whole number"),
        ({"keep": [1.5]}, ValueError, "not a knot"),
        ({"show": ["everything"]}, ValueError, "one of"),
        ({"metric": "r2"}, ValueError, "one of"),
        ({"order": 3}, TypeError, "no setting 'order'"),
    ],
)
def test_a_bad_update_is_refused_and_loses_nothing(curve, changes, error, message):
    before = curve.result
    with pytest.raises(error, match=message):
        curve.update(**changes)
    assert curve.result is before


def test_a_failed_opening_leaves_no_widget():
    before = set(_instances)
    with pytest.raises(TypeError, match="no setting 'colour'"):
        sw.explore(X, Y, colour="red")
    with pytest.raises(TypeError, match="pass x and y"):
        sw.explore(X)
    with pytest.raises(ValueError, match="of a curves explorer"):
        sw.explore(X, Y, settings=sw.Settings("curves", {}))
    with pytest.raises(ValueError, match="limit of 2,000"):
        sw.explore(np.arange(9000), np.arange(9000) % 7, n_knots=2001)
    assert set(_instances) == before


def test_a_drag_does_no_work_per_row(explore, monkeypatch):
    x = np.linspace(0, 10, 20_000)
    explorer = explore(x, np.sin(x), covariates=np.cos(7 * x), knots=[2, 5])
    data = explorer.model_panel.plot.scene.layers["data"]
    monkeypatch.delattr(FitCore, "linear_predictor")
    explorer.model_panel.sliders[0].edit([2, 6], final=False)
    assert explorer.result.knots.tolist() == [2, 6]
    assert explorer.model_panel.plot.scene.layers["data"] is data


def test_saved_settings_bring_back_the_whole_workbench(explore, curve, tmp_path):
    curve.update(knots=[2.5, 6.5], keep=[6.5], degree=2, metric="aic", show=["residuals"])
    curve.pin()
    sw.save(curve.settings, tmp_path / "settings.json")
    again = explore(X, Y, settings=sw.load(tmp_path / "settings.json"))
    assert again.parameters == curve.parameters
    assert_allclose(again.result.coef, curve.result.coef)
    with pytest.raises(ValueError, match="with x: x, but this one has u, v"):
        explore(["u", "v"], "z", data=CUBE, n_knots=0).restore(curve.settings)


@pytest.mark.parametrize("options", [{"boundary": "zero"}, {"domain": (0, 12)}])
def test_settings_of_another_model_are_refused_by_option(explore, options):
    settings = explore(X, Y, n_knots=3, **options).settings
    with pytest.raises(ValueError, match=f"same {next(iter(options))}="):
        sw.explore(X, Y, n_knots=3, settings=settings)
    assert len(explore(X, Y, settings=settings, **options).result.knots) == 3


def test_settings_taken_on_the_path_keep_their_knots_on_other_data(explore, curve):
    curve.update(step=3)
    assert explore(X, Y, n_knots=0, settings=curve.settings).step == 3
    changed = explore(X, Y[::-1], n_knots=0, settings=curve.settings)
    assert_array_equal(changed.result.knots, curve.result.knots)
    assert changed.step is None


EDITS = st.one_of(
    st.builds(dict, knots=st.lists(st.sampled_from([1.0, 2.0, 5.5, 9.0, 12.0]), max_size=4)),
    st.builds(dict, degree=st.integers(0, 4)),
    st.builds(dict, step=st.integers(0, 5)),
    st.builds(dict, n_knots=st.integers(0, 5)),
    st.builds(dict, keep=st.lists(st.sampled_from([1.0, 2.0]), max_size=1)),
)


def is_valid(changes, fit, n_steps):
    """Whether an edit must succeed, worked out without the explorer."""
    knots, degree = changes.get("knots", fit.knots.tolist()), changes.get("degree", fit.degree)
    return (
        all(knot < 10 and knots.count(knot) <= degree + 1 for knot in knots)
        and changes.get("step", 0) < n_steps
        and set(changes.get("keep", ())) <= set(knots)
    )


@settings(max_examples=15)
@given(st.lists(EDITS, max_size=6))
def test_controls_match_the_model_after_any_edits_and_undoing_returns_to_the_start(edits):
    explorer = sw.explore(X, Y, knots=[1, 2, 3])
    first, panel = explorer.result, explorer.model_panel
    for changes in edits:
        before = explorer.result
        if not is_valid(changes, before, len(explorer.path)):
            with pytest.raises(ValueError, match=r"[Kk]not"):
                explorer.update(**changes)
            assert explorer.result is before
            continue
        explorer.update(**changes)
        fit, kept = explorer.result, panel.sliders[0].protected
        shown = {"knots": fit.knots.tolist(), "degree": fit.degree, "keep": list(kept)}
        shown |= {"step": explorer.step, "n_knots": panel.starts[0].value}
        [(name, value)] = changes.items()
        assert shown[name] == (sorted(value) if isinstance(value, list) else value)
        assert_allclose(fit.coef, sw.fit(X, Y, knots=fit.knots, degree=fit.degree).coef)
        assert panel.sliders[0].value == tuple(fit.knots)
        assert set(kept) <= set(fit.knots)
        assert panel.orders[0].value == fit.degree
    for _ in edits:
        explorer.undo()
    assert explorer.result is first
    explorer.close()
