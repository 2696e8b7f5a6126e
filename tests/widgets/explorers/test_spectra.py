"""Preparing spectra, classes, gaps and many peaks, in the explorers."""

from contextlib import closing

import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw
from splinewidgets.widgets.plots import Pointer

T = np.linspace(400, 900, 101)
RNG = np.random.default_rng(0)
KINDS = np.arange(30) % 3
VALUES = RNG.normal(size=(30, 2)) @ [1 + 0 * T, np.sin(T / 90)] + RNG.normal(0, 0.01, (30, 101))
VALUES += np.outer(RNG.normal(KINDS, 0.1), np.exp(-(((T - 600) / 20) ** 2)))
LABELS = {"kind": np.array(["a", "b", "c"])[KINDS], "fat": VALUES[:, 40] - VALUES[:, 30]}
CURVES = sw.Curves(T, VALUES, labels=LABELS)
STEPS = {"crop": (480, 820), "without_baseline": True, "snv": True, "derivative": 1}


def by_hand():
    return CURVES.crop(480, 820).without_baseline().snv().derivative(1)


def rerun(explorer):
    exec(explorer.code(curves="spectra"), space := {"spectra": CURVES})
    return space["result"]


@pytest.mark.parametrize("make", [lambda curves: curves, sw.fpca])
def test_steps_bring_their_default_knots_and_undo_takes_both_back(make):
    with closing(sw.explore(make(CURVES), colour_by="kind")) as explorer:
        before = explorer.result
        explorer.update(**STEPS)
        assert explorer.result.basis == sw.default_basis(by_hand())
        assert explorer.knot_slider.bounds == (480, 820)
        assert repr(rerun(explorer)) == repr(explorer.result) == repr(make_result(make))
        explorer.undo()
        assert explorer.result is before
        assert explorer.menus["snv"].value == 0


def make_result(make):
    return sw.fpca(by_hand()) if make is sw.fpca else sw.project(by_hand())


def test_a_crop_keeps_the_users_knots_inside_it_and_pins_keep_their_own_steps():
    with closing(sw.explore(CURVES, knots=[450, 600, 700], rule="elbow")) as explorer:
        explorer.pin("Whole")
        explorer.menus["crop_from"].edit(500.0)
        explorer.wait()
        assert explorer.result.knots.tolist() == [600, 700]
        assert explorer.path.bounds == (500, 900)
        assert explorer.comparison["Prepared"].tolist() == ["cropped from 500 to 900", "no"]
        assert "pinned 0" not in explorer.plots["curve"].scene.layers
        with pytest.raises(ValueError, match="no sample"):
            explorer.update(crop=(0, 1))
        explorer.table.press("use", name="Whole")
        explorer.wait()
        assert explorer.parameters.crop is None


def test_the_held_out_error_follows_the_steps():
    with closing(sw.explore(sw.regress(CURVES, "fat", n_knots=4, folds=3))) as explorer:
        explorer.update(**STEPS)
        wanted = sw.regress(by_hand(), "fat", n_knots=4, folds=3)
        assert explorer.result.cv_error == wanted.cv_error == rerun(explorer).cv_error
        assert explorer.outcome.errors["PLS"] == wanted.rivals()["PLS"]
        assert_allclose(explorer.result.predict(CURVES), wanted.predict(by_hand()))


def test_a_hover_or_a_click_gives_the_prediction_and_the_error():
    model = sw.regress(CURVES, "fat", knots=[600], folds=3)
    text = (
        f"7: predicted {model.held_out[7]:.4g}, error {model.held_out[7] - LABELS['fat'][7]:+.2g}"
    )
    with closing(sw.explore(model)) as explorer:
        plot = explorer.plots["predictions"]
        plot._emit(Pointer("hover", 0, 0, None, "predictions", 7))
        assert (plot.scene.title, explorer.parameters.curve) == (text, None)
        plot._emit(Pointer("leave", 0, 0))
        assert plot.scene.title == "Held-out predictions"
        explorer.update(curve=7)
        assert plot.scene.title == text


def test_classes_get_a_confusion_table(tmp_path):
    model = sw.regress(CURVES, "kind", knots=[560, 600, 640], folds=3)
    with closing(sw.explore(model, curve=4)) as explorer:
        counts, table = explorer.plots["predictions"].scene.layers["counts"], np.zeros((3, 3))
        table[2 - counts.y, counts.x] = list(map(int, counts.texts))
        assert_allclose(table, model.confusion())
        assert_allclose(rerun(explorer).held_out, model.held_out)
        explorer.figure()
        explorer.to_html(tmp_path / "classes.html")


def mark(explorer):
    layers = explorer.plots["amse"].scene.layers
    return float((layers.get("current") or layers["edited"]).y[0])


def test_the_mark_and_the_line_of_what_is_lost_are_the_results_own_figure():
    rough = sw.Curves(T, RNG.normal(size=(12, 101)).cumsum(axis=1).cumsum(axis=1) ** 2)
    with closing(sw.explore(rough)) as explorer:
        line = explorer.plots["amse"].scene.layers["curves"]
        on_line = np.interp(len(explorer.result.knots), line.x, line.y)
        assert on_line == pytest.approx(100 * explorer.result.lost, rel=0.1)
        for change in ({}, {"penalty": 1e7}, {"n_knots": 0}):
            explorer.update(**change)
            assert mark(explorer) == pytest.approx(max(100 * explorer.result.lost, 1e-3))


def test_moved_knots_of_a_few_visits_get_their_held_out_error():
    data = sw.simulate.repeated_visits(60).data
    with closing(sw.explore(sw.Curves.from_long(data, "subject", "years", "marker"))) as explorer:
        line, knots = explorer.plots["amse"].scene.layers["curves"], explorer.result.knots
        assert (usual := mark(explorer)) == pytest.approx(np.interp(len(knots), line.x, line.y))
        explorer.update(knots=knots + 1e-3)
        assert mark(explorer) == pytest.approx(usual, rel=0.01)
        explorer.update(penalty=1e6)
        assert mark(explorer) > 1.1 * usual


def test_a_gap_is_shaded_and_its_prediction_dashed():
    gappy = np.where((np.arange(30)[:, None] == 0) & (T > 550) & (T < 650), np.nan, VALUES)
    with closing(sw.explore(sw.Curves(T, gappy), curve=0)) as explorer:
        for name in ("curves", "curve"):
            layers = explorer.plots[name].scene.layers
            x, solid = layers["fitted"].x, np.atleast_2d(layers["fitted"].y)[0]
            assert np.array_equal(np.isnan(solid), (x > 550) & (x <= 650))
            assert layers["predicted"].dash == "dashed"
        assert_allclose([layers["gaps"].start, layers["gaps"].stop], [[550], [650]])


def test_the_stretches_where_groups_differ_are_written():
    values = RNG.normal(np.outer(KINDS == 1, np.abs(T - 600) < 50), 0.1)
    curves = sw.Curves(T, values, labels={"arm": KINDS == 1})
    with closing(sw.explore(curves, colour_by="arm", n_knots=30)) as explorer:
        first = explorer.group_comparison.stretches().iloc[0]
        assert f"at t {first['start']:g}" in dict(explorer.status.facts)["Groups differ"]


def test_every_peak_is_drawn_at_its_height_at_any_zoom():
    sample = sw.simulate.peaked_spectra(4, n_points=60_000, n_peaks=400)
    t, spectrum = sample.curves.t, sample.curves.values[0]
    with closing(sw.explore(sample.curves, curve=0)) as explorer:
        assert len(explorer.knot_slider.value) > 2000
        plot = explorer.plots["curve"]
        for window in ((0, 1), (0.4, 0.6), (0.5, 0.505)):
            plot._zoom_to(window)
            drawn = plot._drawn
            for name, slack in (("data", 0), ("fitted", 0.03)):
                x, y = np.ravel(drawn.layers[name].x), np.ravel(drawn.layers[name].y)
                assert len(x) <= 3200
                pixel = (drawn.x.high - drawn.x.low) / 700 + 0.05
                for centre in sample.centres[
                    np.abs(drawn.x.to_shares(sample.centres) - 0.5) < 0.49
                ]:
                    height = spectrum[np.abs(t - centre).argmin()]
                    assert y[np.abs(x - centre) < pixel].max() >= (1 - slack) * height - slack
