"""The explorer of images, and the playground of a tensor splinet."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw

IMAGES = sw.simulate.two_way_spectra(12, n_points=(30, 24), scatter=True).images


def test_it_opens_on_the_default_and_scrubs_past_equal_spacing(explore):
    explorer = explore(IMAGES)
    assert explorer.result.basis == sw.default_basis(IMAGES)
    layers = explorer.plots["amse"].scene.layers
    at = list(layers["learned"].x).index(explorer.suggested)
    assert layers["learned"].y[at] == pytest.approx(explorer.result.amse)
    assert layers["even"].y[at] == pytest.approx(explorer.outcome.even)
    assert explorer.outcome.even > 2 * explorer.result.amse
    explorer.scrubber.edit(6)
    explorer.wait()
    assert sum(map(len, explorer.result.knots)) == 6


def test_a_path_opens_on_its_steps_and_marks_other_knots(explore):
    path = sw.select_knots(IMAGES, max_knots=8)
    explorer = explore(path, step=5)
    assert_allclose(np.concatenate(explorer.result.knots), np.concatenate(path[5]))
    explorer.update(knots={"emission": [400]})
    assert {"training", "validation", "edited"} <= explorer.plots["amse"].scene.layers.keys()


def test_optimise_compare_and_stability_are_those_of_the_engine(explore):
    explorer = explore(IMAGES, n_knots=[3, 2])
    best = sw.optimize_knots(explorer.result)
    table = explorer.compare()
    assert table["AMSE"]["Optimised"] == pytest.approx(best.amse, rel=1e-4)
    assert table["AMSE"]["Optimised"] < table["AMSE"][["Greedy", "Equal spacing"]].min()
    explorer.show_stability(n_resamples=2)
    assert all(any(slider.stability) for slider in explorer.controls.sliders)


def test_the_sliders_mix_an_image_from_the_eigenimages(explore):
    analysis = sw.fpca(IMAGES, n_components=3).flip(1)
    explorer = explore(analysis)
    assert_allclose(explorer.result.scores, analysis.scores)
    explorer.update(scores=[])
    before = explorer.components.plots["mixed"].scene.layers["image"].values
    explorer.components.scores.sliders[1].edit(2.0)
    explorer.wait()
    change = before - explorer.components.plots["mixed"].scene.layers["image"].values
    seen = IMAGES.cells.present
    assert np.corrcoef(change[seen], analysis.components[1][seen])[0, 1] > 0.999


def test_the_playground_draws_the_product_of_its_margins(explore):
    basis = sw.TensorBasis(sw.Splinet([2], domain=(0, 4)), sw.Splinet([1, 2], domain=(0, 3)))
    explorer = explore(basis, function=(4, 1))
    grids = np.linspace(0, 4, 160), np.linspace(0, 3, 160)
    true = sw.Spline(basis, np.eye(30)[25].reshape(5, 6)).on_grid(*grids)
    drawn = explorer.plots["product"].scene.layers["image"].values
    assert_allclose(-drawn, true / np.abs(true).max(), atol=1e-9)
    explorer.update(n_knots=0)
    assert explorer.parameters.function == (3, 1)


def test_every_result_is_drawn_also_from_a_file(tmp_path):
    projection, thirds = sw.project(IMAGES), list("abc") * 4
    results = [
        projection,
        projection.basis,
        sw.fpca(projection),
        sw.select_knots(IMAGES, max_knots=4),
    ]
    results += [sw.regress(IMAGES, y, knots=[[], []], folds=2) for y in ("A", thirds)]
    for result in results:
        sw.save(result, tmp_path / "result")
        assert (
            sw.views.scenes(sw.load(tmp_path / "result")).keys() <= sw.views.scenes(result).keys()
        )
    for result in IMAGES, *results:
        sw.plot(result).savefig(io.BytesIO(), dpi=20)
    with pytest.raises(TypeError, match=r"draw it with sw\.plot"):
        sw.explore(results[-1])
