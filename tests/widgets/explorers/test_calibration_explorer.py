import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import splinewidgets as sw
from splinewidgets.widgets.plots import Pointer

T = np.linspace(0, 1, 16)


def sample(t=T):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(36, len(T))).cumsum(axis=1)
    labels = {"fat": values[:, 9] - values[:, 6] + rng.normal(0, 0.2, 36), "farm": ["a", "b"] * 18}
    values[::5, :4] = np.nan
    return sw.Curves(t, values, labels=labels)


@pytest.fixture(scope="module")
def model():
    return sw.regress(sample(), "fat", folds=3)


@pytest.fixture
def explorer(model):
    opened = sw.explore(model)
    yield opened
    opened.close()


def bars(explorer):
    scene = explorer.plots["errors"].scene
    return dict(zip(dict(scene.x.names).values(), scene.layers["bars"].top, strict=True))


def test_moved_knots_are_cross_validated_beside_the_learned_ones_and_pls(explorer, model):
    assert explorer.result is model
    assert not explorer.status.notes
    explorer.update(knots=[0.1])
    by_hand = sw.regress(sample(), "fat", knots=[0.1], folds=3)
    rivals = model.rivals()
    assert bars(explorer) == pytest.approx(
        {
            "These knots": by_hand.cv_error,
            "Learned": model.cv_error,
            "Equal": rivals["Equal spacing"],
            "PLS": rivals["PLS"],
        }
    )
    assert_allclose(explorer.plots["predictions"].scene.layers["predictions"].y, by_hand.held_out)
    assert "same in every fold" in explorer.status.notes[0]
    explorer.buttons.press("learn")
    explorer.wait()
    assert explorer.result is model
    explorer.undo()
    assert explorer.knot_slider.value == (0.1,)


def test_a_failed_edit_changes_nothing(explorer, model):
    for changes in ({"knots": [3]}, {"knots": [0.5], "n_knots": 2}, {"curve": 36}, {"view": "x"}):
        with pytest.raises(ValueError, match=r"(?i)knot|curve|view"):
            explorer.update(**changes)
        assert explorer.result is model


def test_a_click_on_either_chart_picks_the_same_curve(explorer):
    layer = explorer.plots["curves"].scene.layers["curves 2"]
    explorer._pick(Pointer("click", 0, 0, layer="curves 2", index=3))
    explorer.wait()
    row = explorer.parameters.curve
    assert np.nanmax(layer.y[3]) == np.nanmax(sample().values[row])
    assert explorer.plots["predictions"].scene.layers["picked"].x == sample().labels["fat"][row]


@pytest.mark.parametrize("changes", [{"n_knots": 3, "degree": 1}, {"knots": ["2024-01-09"]}])
def test_code_and_saved_settings_give_the_model_on_screen(changes, tmp_path):
    spectra = sample(pd.date_range("2024-01-01", periods=len(T)))
    is_fat = spectra.labels["fat"] > 0
    options = {"covariates": ["farm"], "groups": np.arange(36) // 2, "folds": 2}
    model = sw.regress(spectra, is_fat, **options, rng=np.random.default_rng(1))
    explorer = sw.explore(model, **changes)
    space = {"spectra": spectra, "is_fat": is_fat, "pairs": options["groups"]}
    exec(explorer.code(curves="spectra", y="is_fat", groups="pairs"), space)
    sw.save(explorer.settings, tmp_path / "settings.json")
    again = sw.explore(model, settings=sw.load(tmp_path / "settings.json"))
    for other in (space["result"], again.result):
        assert_array_equal(other.held_out, explorer.result.held_out)
    assert not np.array_equal(model.held_out, explorer.result.held_out)
    explorer.close()
    again.close()


def test_pictures_follow_a_descending_grid_and_a_loaded_model_still_draws(tmp_path):
    model = sw.regress(sample(T[::-1]), "fat", knots=[0.5], folds=2)
    assert_array_equal(model.coefficient_function().index, T[::-1])
    sw.save(model, tmp_path / "model.json")
    loaded = sw.load(tmp_path / "model.json")
    chart = sw.views.scenes(loaded)["coefficient"]
    assert (chart.x.low, chart.x.high) == (1, 0)
    assert_allclose(chart.layers["coefficient"].y, model.spline(chart.layers["coefficient"].x))
    assert [axes.get_label() for axes in sw.plot(loaded).axes] == ["coefficient", "predictions"]
    with pytest.raises(ValueError, match="no curves"):
        sw.explore(loaded)
