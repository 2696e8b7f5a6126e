"""The penalty, the honest band and the verdict in the regression explorer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw

X = np.linspace(0, 10, 201)
NOISE = np.random.default_rng(0).normal(0, 0.3, X.size)
Y = np.sin(X) + NOISE


@pytest.fixture
def curve(explore):
    return explore(X, y=Y, n_knots=10)


def test_the_band_is_the_smooths_holds_still_and_is_no_wider_than_the_results(curve):
    before = curve.model_panel.plot.scene.layers["band"]
    curve.model_panel.sliders[0].edit([1], final=False)
    layers = curve.model_panel.plot.scene.layers
    assert layers["band"].same_as(before)
    assert np.isfinite(layers["leaving"].y).mean() > 0.5
    curve.update(penalty=0.5)
    exec(curve.code(), scope := {"x": X, "y": Y, "X": X, "Y": Y})
    for fit in (curve.result, scope["result"]):
        table = fit.interval(before.x)
        assert (table.upper - table.lower >= before.high - before.low - 1e-9).all()
    table = sw.smooth(X, Y).interval(before.x)
    assert_allclose([table.lower, table.upper], [before.low, before.high])
    assert_allclose(scope["result"].coef, curve.result.coef)


def test_knots_drag_and_reduce_under_the_penalty(curve):
    knots = curve.result.knots
    curve.penalty_controls.kind.edit("reml")
    truth = sw.fit(X, Y, knots=knots, penalty="reml")
    assert_allclose(curve.result.coef, truth.coef)
    assert dict(curve.status.facts)["edf"] == f"{truth.edf:.1f}"
    assert 10 ** curve.penalty_controls.sliders[0].value == pytest.approx(truth.penalty)
    assert_allclose(curve.path.summary()["rss"], sw.reduce_knots(truth).summary()["rss"])
    curve.model_panel.sliders[0].edit([2, 5, 8])
    assert_allclose(curve.result.coef, sw.fit(X, Y, knots=[2, 5, 8], penalty="reml").coef)


@pytest.mark.parametrize("stretch", [1, 1e5])
def test_the_slider_runs_from_no_smoothing_to_a_line_and_the_path_waits(explore, stretch):
    explorer = explore(X * stretch, y=Y, n_knots=10)
    slider, path = explorer.penalty_controls.sliders[0], explorer.path
    slider.edit(slider.bounds[0], final=False)
    assert explorer.result.edf == pytest.approx(14, abs=0.05)
    assert explorer.path is path
    slider.edit(slider.bounds[1])
    assert [explorer.result.edf, explorer.path[5].edf] == pytest.approx([2, 2], abs=0.05)
    assert explorer.penalty_controls.kind.value == "hand"
    explorer.undo()
    assert explorer.result.penalty is None


def test_pins_and_settings_hold_the_penalty(curve, explore):
    curve.update(penalty=2.0)
    curve.pin("Stiff")
    edf = curve.result.edf
    curve.update(penalty=None)
    again = explore(X, y=Y, n_knots=1, penalty="reml", settings=curve.settings)
    assert again.comparison.Penalty.tolist() == ["none", "2"]
    again.table.press("use", name="Stiff")
    assert again.result.edf == pytest.approx(edf)


def test_the_placement_moves_the_start_and_not_the_knots_on_screen(explore):
    explorer = explore(X**2, y=Y, n_knots=3, placement="even")
    assert_allclose(explorer.result.knots, [25, 50, 75])
    explorer.path_panel.placement.edit("rows")
    assert_allclose(explorer.path[-1].knots, sw.fit(X**2, Y, n_knots=3).knots)
    assert_allclose(explorer.result.knots, [25, 50, 75])


def test_optimised_knots_win_on_a_kink_but_not_on_noise(explore):
    flat = explore(X, y=X + NOISE, n_knots=4)
    table = flat.compare()
    assert table.RSE.idxmin() == "Optimised"
    assert flat.verdict == dict(flat.status.facts)["Best:"] == "Smooth"
    assert table["Charged AIC"]["Equal spacing"] < table["Charged AIC"]["Optimised"]
    assert "smooth" in flat.model_panel.plot.scene.layers
    kinked = explore(X, y=5 * np.abs(X - 7.3) + NOISE, n_knots=1, degree=1)
    assert kinked.compare()["Charged AIC"].drop("Smooth").idxmin() == "Optimised"


def test_the_density_under_the_slider_peaks_at_a_kink(explore):
    x = X**2 / 10  # The smooth's places are then uneven.
    explorer = explore(x, y=np.abs(x - 7) + NOISE / 10, knots=[2])
    density = np.array(explorer.model_panel.sliders[0].density)
    assert 10 * density.argmax() / len(density) == pytest.approx(7, abs=0.3)
    assert density.sum() == pytest.approx(
        sw.smooth(x, np.abs(x - 7) + NOISE / 10).knot_density.sum()
    )


def test_a_smooth_opens_as_its_rows_would_with_the_smooth_drawn(explore):
    smooth = sw.smooth(X, Y)
    explorer = explore(smooth)
    assert_allclose(explorer.result.coef, explore(X, y=Y).result.coef)
    line = explorer.model_panel.plot.scene.layers["smooth"]
    assert_allclose(line.y, smooth.predict(line.x))
    assert explorer.compare().RSE["Greedy"] != pytest.approx(explorer.result.rse)


def test_knots_at_quantiles_are_not_charged_until_one_is_moved(explore):
    explorer = explore(X**2, y=X + NOISE, n_knots=2)
    fixed = explorer.comparison["Charged AIC"]["On screen"]
    explorer.update(knots=explorer.result.knots + 1e-6)
    assert explorer.comparison["Charged AIC"]["On screen"] == pytest.approx(fixed + 8, abs=1e-3)
