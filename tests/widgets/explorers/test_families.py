"""The family and the quantile as settings of the regression explorer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw
from tests.engine.regression.test_outcomes import DATA, outcomes


@pytest.fixture
def explore():
    made = []
    yield lambda *given, **options: made.append(sw.explore(*given, **options)) or made[-1]
    for each in made:
        each.close()


def copied(explorer):
    names = {"table": DATA}
    exec(explorer.code(data="table"), names)
    return names["result"]


@pytest.mark.parametrize(
    ("y", "options", "offered"),
    [
        ("slipped", {}, "gaussian student_t quantile"),
        ("cost", {}, "gaussian student_t quantile gamma"),
        ("rain", {}, "gaussian student_t quantile tweedie"),
        ("count", {"groups": "g"}, "gaussian poisson negative_binomial"),
        ("yes", {}, "gaussian binomial"),
        ("cost", {"family": "cox", "event": "yes"}, "cox"),
    ],
)
def test_each_family_on_offer_gives_the_fit_of_its_own_call(y, options, offered, explore):
    explorer = explore("x", y, data=DATA, knots=[0.4], **options)
    menu = explorer.family_controls.family
    assert list(menu.options) == offered.split()
    for family in reversed(offered.split()):
        menu.edit(family)
        assert not explorer.status.error
        own = sw.fit("x", y, data=DATA, knots=[0.4], chosen=True, **options | {"family": family})
        for fit in explorer.result, copied(explorer):
            assert_allclose(fit.interval([0.2, 0.7]), own.interval([0.2, 0.7]), rtol=1e-4)


def test_a_ratio_goes_with_its_family_and_comes_back_with_undo(explore):
    explorer = explore("x", "cost", data=DATA, knots=[0.4])
    explorer.update(family="gamma", versus=0.5)
    assert explorer.model_panel.plot.scene.y.label == "Ratio of means"
    explorer.update(family="student_t")
    assert explorer.model_panel.plot.scene.y.label == "cost"
    explorer.undo()
    assert (explorer.result.family.name, explorer.parameters.scale) == ("gamma", "ratio")
    with pytest.raises(ValueError, match="binomial model needs"):
        explorer.update(family="binomial")


def test_a_pin_of_another_family_is_drawn_but_not_scored(explore):
    explorer = explore("x", "cost", data=DATA, knots=[0.4])
    explorer.pin("Normal")
    explorer.update(family="gamma")
    table = explorer.comparison
    assert table["Family"].tolist() == ["gamma", "gaussian"]
    assert table.loc["Normal", ["BIC", "Charged AIC"]].isna().all()
    assert explorer.model_panel.plot.scene.layers["pinned 0"].label == "Normal"
    explorer.update(scale="link")
    assert "pinned 0" not in explorer.model_panel.plot.scene.layers


def test_the_slider_moves_the_middle_quantile_between_its_neighbours(explore):
    explorer = explore("x", "size", data=DATA, quantile=[0.1, 0.5, 0.9])
    slider = explorer.family_controls.level
    assert slider.bounds == (11, 89)
    slider.edit(60, final=False)
    slider.edit(75)
    assert explorer.result.quantiles == copied(explorer).quantiles == (0.1, 0.75, 0.9)
    assert explorer.path[0].quantiles == (0.1, 0.75, 0.9)
    layers = explorer.model_panel.plot.scene.layers
    drawn = np.insert(layers["centiles"].y, 1, layers["spline"].y, axis=0)
    seen = ~np.isnan(drawn.T)  # A line breaks under its label.
    assert seen.mean() > 0.9
    assert_allclose(drawn.T[seen], np.asarray(explorer.result.predict(layers["spline"].x))[seen])
    other = explore("x", "size", data=DATA, settings=explorer.settings)
    assert_allclose(other.result.predict([0.5]), explorer.result.predict([0.5]))


@pytest.mark.parametrize(
    ("y", "options"),
    [("size", {"quantile": [0.1, 0.5]}), ("count", {"family": "poisson", "groups": "g"})],
)
def test_a_drag_on_many_rows_is_drafted_closely_and_ends_exact(y, options, explore):
    data = outcomes(3000)
    explorer = explore("x", y, data=data, knots=[0.3, 0.6], **options)
    slider, x = explorer.model_panel.sliders[0], np.linspace(0.05, 0.95, 9)
    exact = sw.fit("x", y, data=data, knots=[0.4, 0.6], **options).predict(x, scale="link")
    slider.edit((0.4, 0.6), final=False)
    assert explorer.outcome.drafts is not None
    assert_allclose(explorer.result.predict(x, scale="link"), exact, atol=0.08)
    slider.edit((0.4, 0.6))
    assert_allclose(explorer.result.predict(x, scale="link"), exact, atol=1e-6)


def test_survival_curves_are_those_of_the_fit(explore):
    explorer = explore("x", "cost", data=DATA, family="cox", event="yes", show=["survival"])
    line = explorer.model_panel.scenes()["survival"].layers["survival 1"]
    at = float(line.label.removeprefix("x = "))
    assert_allclose(line.y, explorer.result.survival(line.x, [at])["estimate"])
