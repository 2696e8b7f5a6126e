"""Natural ends, ratios, shapes, groups and further terms in the regression explorer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw
from splinewidgets.widgets.plots import Pointer

DATA = sw.simulate.dose_cohort(500).data.assign(hour=np.arange(500) % 24)
COX = {"family": "cox", "event": "died", "covariates": ["age"]}
SMOOTHS = {"age": {"n_knots": 1}, "hour": {"boundary": "periodic", "domain": (0, 24)}}


@pytest.fixture
def explore():
    opened = []

    def open_one(y="years", **options):
        opened.append(sw.explore("dose", y, data=DATA, **options))
        return opened[-1]

    yield open_one
    for explorer in opened:
        explorer.close()


def edit(explorer, control, value, final=True):
    control.edit(value, final=final)
    explorer.wait()
    assert not explorer.status.error


def rebuilt(explorer):
    scope = {"data": DATA}
    exec(explorer.code(data="data"), scope)
    return scope["result"]


def test_outer_knots_drag_while_the_axis_keeps_still(explore):
    explorer = explore(boundary="natural", placement="harrell", **COX)
    slider, plot = explorer.model_panel.sliders[0], explorer.model_panel.plot
    assert_allclose(slider.value, DATA.dose.quantile([0.05, 0.275, 0.5, 0.725, 0.95]))
    across, path, inner = plot.scene.x, explorer.path, slider.value[1:-1]
    edit(explorer, slider, (1.0, *inner, 70.0), final=False)
    assert explorer.path is path
    edit(explorer, slider, (1.0, *inner, 70.0))
    assert plot.scene.x == across
    assert slider.bounds == (across.low, across.high)
    assert explorer.path[0].basis.domain == explorer.result.basis.domain == (1, 70)
    plain = sw.fit(
        "dose", "years", data=DATA, knots=inner, domain=(1, 70), boundary="natural", **COX
    )
    assert_allclose([explorer.result.loglik, rebuilt(explorer).loglik], plain.loglik)

    edit(explorer, slider, (*inner, 70.0))
    assert explorer.result.basis.domain == (inner[0], 70)
    slider.edit((70.0,))
    assert "two outer knots" in explorer.status.error
    explorer.undo()
    assert explorer.result.basis.domain == (1, 70)


def test_the_challenges_slider_lines_up_with_rows_beyond_natural_ends():
    game = sw.challenge("dose", "years", data=DATA, n_knots=1, boundary="natural", domain=(5, 50))
    across = game.plots["fit"].scene.x
    assert game.knot_slider.bounds == (across.low, across.high)
    assert across.high > DATA.dose.max()
    game.close()


def test_a_smooth_in_a_few_values_does_not_follow_each():
    years = sw.fit("dose", "age", data=DATA.assign(year=DATA.hour % 7), smooths=["year"])
    assert years.term("year").basis.n_basis == 4


def test_a_straight_line_can_be_the_suggestion():
    x = np.linspace(0, 1, 200)
    explorer = sw.explore(x, x + np.random.default_rng(0).normal(0, 0.2, 200), boundary="natural")
    assert explorer.result.basis.n_basis == 2
    explorer.close()


def test_ends_are_exchanged_and_harrell_places_the_outer_knots_too(explore):
    explorer = explore(n_knots=2)
    free = explorer.result
    explorer.pin("free")
    explorer.update(boundary="natural")
    assert (explorer.result.basis.n_basis, explorer.result.basis.domain) == (4, free.basis.domain)
    explorer.update(placement="harrell", n_knots=1)
    assert_allclose(explorer.model_panel.sliders[0].value, DATA.dose.quantile([0.1, 0.5, 0.9]))
    explorer.update(boundary="free", knots=free.knots)
    assert_allclose([explorer.result.rss, explorer.pinned[0].model.rss], free.rss)
    with pytest.raises(ValueError, match="Only natural ends can be moved"):
        explorer.update(domain=(0, 200))
    with pytest.raises(ValueError, match='boundary="periodic"'):
        explorer.update(boundary="periodic")


def test_the_reference_drags(explore):
    explorer = explore(n_knots=1, **COX)
    plot, fit = explorer.model_panel.plot, explorer.result
    for phase, x in [("start", 20), ("move", 33.33), ("end", 41.234)]:
        explorer.model_panel._drag_reference(Pointer(phase, x, 1.0, layer="reference", index=0))
        explorer.wait()
    line = plot.scene.layers["spline"]
    assert explorer.parameters.versus == 41.2
    assert_allclose(line.y, fit.ratio(line.x, reference=41.2).estimate)
    explorer.undo()
    assert explorer.parameters.versus is None


def test_covariates_and_groups_are_chosen_on_screen(explore):
    explorer = explore(n_knots=1, by="sex", covariates=["age"])
    *_, age, first, _ = explorer.model_panel.reading.all
    edit(explorer, age, 70)
    edit(explorer, first, 0)
    found = explorer.model_panel.scenes()
    line = found["fit"].layers["spline 1"]
    assert_allclose(line.y, explorer.result.predict(line.x, {"age": 70, "sex": "male"}))
    assert found["difference"].layers["difference"].label == "female − male"
    assert_allclose(rebuilt(explorer).fitted, explorer.result.fitted)


def test_a_shape_is_set_on_screen_and_holds_along_the_path(explore):
    explorer = explore("died", n_knots=4, family="binomial")
    edit(explorer, explorer.form_controls.all[2], "increasing")
    assert "binding" in explorer.model_panel.plot.scene.layers
    assert all(np.diff(fit.coef).min() > -1e-9 for fit in [explorer.result, *explorer.path])
    assert_allclose(rebuilt(explorer).loglik, explorer.result.loglik)
    explorer.update(shape=None)
    assert np.diff(explorer.result.coef).min() < -0.1


def test_a_click_tunes_another_term_and_the_first_keeps_its_knots(explore):
    explorer = explore(knots=[30], smooths=SMOOTHS, penalty=[5.0, 2.0, 1.0])
    before = explorer.result
    explorer.pin()
    for place, name in [(1, "hour"), (0, "age")]:
        explorer.term_plots._click(place, None)
        explorer.wait()
        assert explorer.model_panel.plot.scene.x.label == name
        assert_allclose(explorer.result.fitted, before.fitted)
    assert explorer.model_panel.sliders[0].bounds == (40, 75)
    explorer.update(knots=[50, 60])
    assert_allclose(rebuilt(explorer).fitted, explorer.result.fitted)
    explorer.update(term="dose")
    smooths = SMOOTHS | {"age": {"knots": [50, 60]}}
    plain = sw.fit("dose", "years", data=DATA, knots=[30], smooths=smooths, penalty=[5, 2, 1])
    assert_allclose(explorer.result.fitted, plain.fitted)


@pytest.mark.parametrize(
    "options",
    [
        {"boundary": "natural", "domain": (4, 60), "strata": "sex", **COX},
        {"family": "negative_binomial", "y": "hour", "scale": "ratio"},
        {"by": "sex", "groups": "hour", "slopes": True},
        {"smooths": ["age"], "shape": "decreasing"},
    ],
    ids=["cox", "negative binomial", "groups", "terms"],
)
def test_each_model_is_searched_compared_and_restored(explore, options, tmp_path):
    explorer = explore(n_knots=2, show=["data", "band", "tests", "residuals"], **options)
    start = explorer.result.loglik
    explorer.update(step=1)
    explorer.optimize()
    explorer.show_stability(n_resamples=2)
    assert sum(explorer.model_panel.sliders[0].stability) == 2
    assert explorer.result.loglik > start - 5
    sw.save(explorer.settings, tmp_path / "settings.json")
    other = explore(n_knots=1, **options)
    other.restore(sw.load(tmp_path / "settings.json"))
    assert_allclose([other.result.loglik, rebuilt(explorer).loglik], explorer.result.loglik)
    assert "P overall" in other.figure().axes[0].get_title(loc="left").replace("\n", " ")
