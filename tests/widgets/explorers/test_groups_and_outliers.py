import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import splinewidgets as sw
from splinewidgets.widgets.plots import Pointer

T = np.linspace(0, 1, 20)
BASIS = sw.Splinet([0.3, 0.7], domain=(0, 1))


@pytest.fixture(scope="module")
def curves():
    rng, arm = np.random.default_rng(0), np.repeat(["placebo", "drug"], 20)
    values = rng.normal(size=(40, 2)) @ [1 + 0 * T, T] + rng.normal(0, 0.1, (40, 20))
    values += np.outer(arm == "drug", 4 * T**2)
    values[7] += 3 * np.sin(25 * T)
    values[30] += 25
    values[::6, :5] = np.nan
    labels = {
        "arm": arm,
        "child": np.arange(40) // 2,
        "age": rng.random(40),
        "rare": np.arange(40) < 2,
    }
    return sw.Curves(T, values, ids=[f"c{i}" for i in range(40)], labels=labels)


@pytest.fixture
def opened():
    explorers = []

    def explore(*values, **options):
        explorers.append(sw.explore(*values, **options))
        return explorers[-1]

    yield explore
    for explorer in explorers:
        explorer.close()


def click(explorer, handler, index):
    handler(Pointer("click", 0, 0, index=index))
    explorer.wait()


def test_the_comparison_follows_the_knots_and_equals_that_of_the_copied_code(curves, opened):
    explorer = opened(curves, knots=[0.5], colour_by="arm", groups="child")
    explorer.update(knots=[0.3, 0.7])
    space = {"curves": curves}
    exec(explorer.code(curves="curves"), space)
    found = explorer.group_comparison
    assert found.n_subjects == (10, 10)
    assert found.difference().equals(space["comparison"].difference())
    assert_array_equal(found.basis.knots, [0.3, 0.7])
    band = explorer.plots["curve"].scene.layers["band"]
    assert_allclose(band.low, found.difference()["lower"])


def test_each_curve_has_the_colour_of_its_groups_mean(curves, opened):
    explorer = opened(curves, knots=[0.5], colour_by="arm")
    layers = explorer.plots["curves"].scene.layers
    names = {layers[f"mean {i}"].role: layers[f"mean {i}"].label for i in range(2)}
    for index in (0, -1):
        click(explorer, explorer._pick_curve, index)
        assert curves.labels["arm"][explorer.parameters.curve] == names[layers["data"].role[index]]
    assert explorer.plots["curve"].scene.title.startswith("Curve c")
    click(explorer, explorer._pick_curve, None)
    assert explorer.plots["curve"].scene.title.startswith("arm placebo less drug")


def test_labels_that_cannot_be_compared_still_colour_every_view(curves, opened):
    explorer = opened(curves, knots=[0.5], colour_by="age")
    for view in ("curves", "residuals", "slope"):
        explorer.update(view=view)
        assert len(set(explorer.plots["curves"].scene.layers["data"].role)) == 3
    assert explorer.group_comparison is None
    explorer.update(colour_by="rare")
    assert "has 2 subjects" in explorer.status.notes[-1]
    with pytest.raises(ValueError, match="colour_by must be one of"):
        explorer.update(colour_by="army")


def test_curves_are_left_out_one_after_another_and_come_back(curves, opened):
    whole = sw.fpca(curves, BASIS)
    explorer = opened(whole, outliers=True)
    assert set(explorer.plots["scores"].scene.layers["names"].texts) >= {"c7", "c30"}
    for index, name in [(7, "c7"), (29, "c30")]:
        click(explorer, explorer._pick_point, index)
        assert explorer.plots["curve"].scene.title.startswith(f"Curve {name} ")
        explorer.outlier_controls.bar.press("leave")
        explorer.wait()
    assert explorer.parameters.left_out == (7, 30)
    assert "'c7', 'c30'" in explorer.status.notes[-1]
    wanted = sw.fpca(curves.take(np.delete(np.arange(40), [7, 30])), BASIS)
    assert_allclose(explorer.result.eigenvalues, wanted.eigenvalues)
    assert explorer.result.components[0] @ whole.components[0] > 0
    click(explorer, explorer._pick_point, 29)
    assert_array_equal(explorer.plots["curve"].scene.layers["data"].y, curves.values[31])

    space = {"curves": curves}
    exec(explorer.code(curves="curves"), space)
    assert_allclose(space["result"].scores, explorer.result.scores)
    assert space["outliers"].equals(explorer.result.outliers())
    assert_allclose(opened(whole, settings=explorer.settings).result.scores, explorer.result.scores)

    explorer.undo()
    explorer.undo()
    assert explorer.parameters.left_out == (7,)
    explorer.outlier_controls.bar.press("back")
    explorer.wait()
    assert_allclose(explorer.result.eigenvalues, whole.eigenvalues)
    assert explorer.parameters.curve == 30


def test_leave_out_takes_only_a_curve_that_was_picked(curves, opened):
    explorer = opened(sw.fpca(curves, BASIS), outliers=True)
    bar = explorer.outlier_controls.bar
    assert "picked" not in explorer.plots["scores"].scene.layers
    assert "leave" in bar.disabled
    bar.press("leave")
    assert explorer.parameters.left_out == ()
    click(explorer, explorer._pick_point, 7)
    assert "leave" not in bar.disabled
    bar.press("leave")
    bar.press("leave")
    assert explorer.parameters.left_out == (7,)


def test_left_out_curves_stay_out_when_the_other_page_moves_the_knots(curves, opened):
    explorer = opened(curves, knots=[0.5])
    page = explorer.fpca()
    page.update(left_out=page.result.outliers()["outlier"])
    explorer.update(knots=[0.3, 0.7])
    assert_array_equal(page.result.knots, [0.3, 0.7])
    assert not {"c7", "c30"} & set(page.result.to_frame().index)
    assert len(explorer.result.coef) == 40


def test_a_loaded_fpca_shows_its_outliers_but_cannot_leave_them_out(curves, opened, tmp_path):
    sw.save(whole := sw.fpca(curves, BASIS), tmp_path / "fpca.json")
    loaded = sw.load(tmp_path / "fpca.json")
    assert loaded.outliers().equals(whole.outliers())
    assert "outliers" in sw.views.scenes(loaded, outliers=True)["scores"].title
    explorer = opened(loaded, outliers=True)
    with pytest.raises(ValueError, match="no curves"):
        explorer.update(left_out=[7])
