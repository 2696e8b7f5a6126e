"""Turning between terms, the Noise menu, and knots that were fixed in advance."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import splinewidgets as sw


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": np.linspace(0, 1, 300), "b": rng.random(300)})
    table["arm"] = rng.choice(["p", "q"], 300)
    table["y"] = 2 * table.a**2 + np.sin(9 * table.b) + rng.normal(0, 0.2, 300)
    return table.assign(series=2 * table.a + lfilter([0.2], [1, -0.8], rng.normal(size=300)))


@pytest.fixture
def explore():
    opened = []
    yield lambda *given, **options: opened.append(sw.explore(*given, **options)) or opened[-1]
    for explorer in opened:
        explorer.close()


@pytest.mark.parametrize("options", [{}, {"by": "arm"}, {"shape": "increasing"}])
def test_turning_to_a_term_keeps_the_locks_the_path_and_the_verdict(data, explore, options):
    explorer = explore("a", "y", data=data, n_knots=6, smooths=["b"], **options)
    explorer.update(step=3)
    explorer.update(keep=explorer.result.knots[:1])
    explorer.pin()
    before, path, fitted = explorer.parameters, explorer.path, explorer.result.fitted
    charged = explorer.comparison["Charged AIC"]
    explorer.update(term="b")
    assert_allclose(explorer.result.fitted, fitted, atol=1e-6)
    assert_allclose(explorer.comparison["Charged AIC"], charged, atol=1e-4)
    copied = {"data": data}
    exec(explorer.code(data="data"), copied)
    assert copied["result"].basis == explorer.result.basis
    assert_allclose(copied["result"].fitted, fitted, atol=1e-6)
    explorer.update(term="a")
    assert (explorer.parameters.keep, explorer.parameters.start) == (before.keep, before.start)
    assert_allclose(explorer.path.summary().rss, path.summary().rss)


@pytest.mark.parametrize("options", [{}, {"by": "arm"}, {"penalty": [1e-3, 1e-4, 1e-5]}])
def test_a_surface_and_a_curve_take_turns_and_each_is_as_it_was_left(data, explore, options):
    data["c"] = np.random.default_rng(1).random(300)
    explorer = explore(["a", "b"], "y", data=data, n_knots=2, smooths=["c"], **options)
    explorer.update(keep=[explorer.result.knots[0][:1], []], axes=[1, 0], show=["spline"])
    explorer.pin()
    before, fitted, sliders = explorer.parameters, explorer.result.fitted, explorer._sliders
    explorer.form_controls.term.edit("c", final=True)
    explorer.wait()
    assert [slider.label for slider in explorer._sliders] == ["Knots"]
    assert all(slider.comm is None for slider in sliders)
    assert (explorer.parameters.show, explorer._notes()) == (("band",), [])
    assert_allclose(explorer.result.fitted, fitted, atol=1e-6)
    assert explorer.comparison["Charged AIC"].round(4).nunique() == 1
    explorer.update(term="b")
    assert replace(explorer.parameters, waiting=()) == before
    explorer.undo()
    explorer.update(knots=[0.5])
    assert (explorer.result.terms, list(explorer._scenes())) == (
        (("c",), ("a", "b")),
        ["fit", "term a", "term b", "path"],
    )
    kept = explorer._options(explorer.parameters) | {"pins": None}
    opened = explore(["a", "b"], "y", data=data, **options | kept)
    assert_allclose(opened.result.fitted, explorer.result.fitted, atol=1e-6)


def test_a_curve_gets_its_ratios_back_after_the_surface_has_been_tuned(data, explore):
    data = data.assign(c=np.random.default_rng(1).random(300), yes=data.y > 1)
    explorer = explore(["a", "b"], "yes", data=data, family="binomial", smooths=["c"], term="c")
    explorer.update(versus=0.3)
    explorer.update(term="a")
    assert explorer.parameters.scale == "response"
    explorer.update(term="c")
    assert (explorer.parameters.scale, explorer.parameters.versus) == ("ratio", 0.3)


def test_held_values_and_pins_follow_the_term_on_screen(data, explore):
    explorer = explore(
        "a", "y", data=data, n_knots=1, smooths={"b": {"n_knots": 6}}, held={"b": 0.9}
    )
    title = explorer.model_panel.plot.scene.title
    explorer.update(term="b")
    explorer.pin()
    explorer.update(term="a")
    assert explorer.model_panel.plot.scene.title == title == "At b = 0.9"
    assert explorer.comparison["Knots"].tolist() == [1, 1]
    assert explorer.path_panel.plot.scene.layers["pinned 0"].x == [1]


def test_a_held_x_keeps_its_value_on_another_scale(data, explore):
    explorer = explore("b", "y", data=data, n_knots=1, smooths=["a"], term="a", held={"b": 0.5})
    for scale in "log", "linear":
        explorer.update(x_scale=scale)
        assert explorer.model_panel.plot.scene.title == "At b = 0.5"


def test_a_path_that_is_opened_on_another_term_keeps_its_rules(data, explore):
    fit = sw.fit("a", "y", data=data, knots=[0.3, 0.6], smooths=["b"])
    explorer = explore(sw.reduce_knots(fit, keep=[0.3], criterion="rss"), term="b")
    explorer.update(term="a")
    assert (explorer.parameters.keep, explorer.parameters.criterion) == (((0.3,),), "rss")


@pytest.mark.parametrize("term", ["a", "b"])
def test_a_smooth_opens_as_its_columns_do(data, explore, term):
    options = {"data": data, "smooths": ["b"]}
    found = explore(sw.smooth("a", "y", **options), term=term).result
    assert_allclose(found.fitted, explore("a", "y", term=term, **options).result.fitted, atol=0.05)
    assert found.rank < 20


def test_every_term_opens_on_the_knots_that_it_needs(data, explore):
    data["y"] += np.sin(30 * data.b)
    one, other = (explore(x, "y", data=data, smooths=[z]).result for x, z in ("ab", "ba"))
    assert max(one.rse, other.rse) < 0.23


def test_a_term_whose_knots_were_not_given_has_a_path_with_knots_to_spare(data, explore):
    free, given = (explore("a", "y", data=data, smooths={"b": own}) for own in ({}, {"n_knots": 3}))
    needed = free.result.smooths[0].knots
    for explorer in free, given:
        explorer.update(term="b")
    assert_allclose(free.result.knots, needed)
    assert (free.path.counts[-1], given.path.counts[-1]) == (len(needed) + 8, 3)


def test_the_noise_is_told_and_can_be_switched(data, explore):
    explorer = explore("a", "series", data=data)
    widths = {}
    for choice in ("", "ar1", "auto"):
        explorer.form_controls.noise.edit(choice, final=True)
        explorer.wait()
        assert explorer.parameters.correlation == (choice or None)
        assert any("correlated" in note for note in explorer._notes()) == bool(choice)
        widths[choice] = np.median(explorer.result.standard_error(data.a))
        copied = {"data": data}
        exec(explorer.code(data="data"), copied)
        assert_allclose(copied["result"].interval(data), explorer.result.interval(data))
    assert widths["auto"] == pytest.approx(widths["ar1"], rel=0.15)


def test_a_model_that_cannot_be_a_series_has_no_noise_menu(data, explore):
    controls = explore("a", "y", data=data, cluster=np.arange(300) // 5).form_controls
    assert "Noise" not in [each.label for each in controls.all]


def test_knots_fixed_in_advance_get_the_textbook_band_and_tests(data, explore):
    textbook = sw.fit("b", "y", data=data, n_knots=3)
    explorer = explore(textbook, show=["band", "tests"])
    scene = explorer.model_panel.plot.scene
    assert (scene.layers["band"].label, scene.title[-21:]) == (
        "Smooth's 95% band",
        "(adaptive score test)",
    )
    explorer.update(chosen=False)
    scene = explorer.model_panel.plot.scene
    assert_allclose(scene.layers["band"].low, textbook.interval(scene.layers["band"].x).lower)
    assert scene.title.endswith("(F test)")
    assert explorer.result.tests().equals(textbook.tests())
    assert "chosen" not in explorer.code()
