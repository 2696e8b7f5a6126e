import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import splinewidgets as sw
from splinewidgets.scenes.palette import colour
from tests.widgets.explorers.curve_helpers import T, click, layer, peaks, run


def analysis(curves=None, **options):
    return sw.fpca(curves or peaks(), sw.Splinet([2, 3, 4, 7], domain=(0, 10)), **options)


@pytest.mark.parametrize("count", [None, 2])
def test_an_fpca_opens_as_it_is(explore, count):
    given = analysis(n_components=count).flip(1)
    assert_allclose(explore(given).result.scores, given.scores)


def test_signs_hold_where_the_plain_rule_would_flip(explore):
    shape = np.exp(-((T - 3) ** 2)) - 0.62 * np.exp(-((T - 7) ** 2))
    curves = sw.Curves(T, np.outer([-1, 0, 2], shape))
    explorer = explore(sw.fpca(curves, sw.Splinet([2, 3, 4, 6, 7, 8], domain=(0, 10))))
    first, plain_signs = explorer.result.scores[:, 0], set()
    for knot in np.linspace(7, 4.2, 15):
        explorer.knot_slider.edit([2, 3, 4, knot - 0.1, knot, knot + 1], final=False)
        assert explorer.result.scores[:, 0] @ first > 0
        plain_signs.add(np.sign(sw.fpca(curves, explorer.result.basis).scores[:, 0] @ first))
    assert plain_signs == {-1, 1}
    assert_array_equal(run(explorer.code(), curves)["result"].scores, explorer.result.scores)
    again = explore(analysis(curves), settings=explorer.settings)
    assert_array_equal(again.result.scores, explorer.result.scores)


def test_picking_a_point_shows_its_curve_projection_and_reconstruction(explore):
    curves = peaks()
    explorer = explore(analysis(curves), rank=1)
    click(explorer, "scores", 0, index=7)
    result, x = explorer.result, layer(explorer, "curve", "projection").x
    assert_array_equal(layer(explorer, "curve", "data").y, curves.values[7])
    assert_allclose(layer(explorer, "curve", "projection").y, result.projection(x)[7])
    rebuilt = result.mean_function(x) + result.scores[7, 0] * result.eigenfunctions[0](x)
    assert_allclose(layer(explorer, "curve", "reconstruction").y, rebuilt)
    assert explorer.scores.sliders[0].value == result.scores[7, 0]


def test_sliders_synthesise_a_curve(explore):
    curves = peaks()
    explorer = explore(analysis(curves))
    explorer.scores.buttons.press("mean")
    explorer.scores.sliders[1].edit(1.5)
    expected = explorer.result.mean + 1.5 * explorer.result.components[1]
    assert_allclose(explorer.synthesized(T), expected)
    assert_allclose(run(explorer.code(), curves)["synthesized"](T), expected)
    click(explorer, "scores", 2, -1)
    assert explorer.parameters.scores == (2, -1)


def test_mean_plus_and_minus_a_component(explore):
    explorer = explore(analysis())
    click(explorer, "scree", 2.2)
    result, plus = explorer.result, layer(explorer, "variation", "plus")
    scaled = np.sqrt(result.eigenvalues[1]) * result.eigenfunctions[1](plus.x)
    assert_allclose(layer(explorer, "eigenfunctions", "PC2").y, scaled, atol=1e-12)
    assert_allclose(plus.y, result.mean_function(plus.x) + 2 * scaled, atol=1e-12)


def test_scores_are_coloured_by_a_label(explore):
    labels = {
        "arm": ["a", "b", None, "a"] * 5,
        "age": np.arange(20),
        "note": list("abcdefghij") * 2,
    }
    explorer = explore(analysis(peaks(labels=labels)), colour_by="arm")
    assert list(explorer.scores.colours.options) == ["", "arm", "age", "note"]
    groups = [layer(explorer, "scores", f"scores {i}") for i in range(3)]
    assert {g.label: np.isfinite(g.x).sum() for g in groups} == {"a": 10, "b": 5, "Missing": 5}


def test_a_smaller_basis_limits_the_components_shown_for_as_long_as_it_lasts(explore):
    explorer = explore(analysis(), rank=5, pair=(3, 4), component=4)
    explorer.update(knots=[], degree=1)
    assert [menu.value for menu in explorer.pair_menus] == [1, 1]
    explorer.update(n_knots=6)
    assert [menu.value for menu in explorer.pair_menus] == [3, 4]


def test_a_fourier_fpca_has_no_knots_to_edit(explore):
    curves = peaks()
    explorer = explore(sw.fpca(curves, sw.FourierBasis(9, domain=(0, 10))))
    assert explorer.knot_slider.layout.display == "none"
    assert_array_equal(run(explorer.code(), curves)["result"].scores, explorer.result.scores)
    with pytest.raises(ValueError, match="cannot be edited"):
        explorer.update(knots=[5])


@pytest.mark.parametrize(
    ("label", "names"),
    [
        (np.arange(2001.0, 2021), ["≤ 2007", "between", "> 2013"]),
        (pd.date_range("2025-01-01", periods=20), ["≤ 2025-01-07", "between", "> 2025-01-13"]),
        (list("abcdefg" * 3)[:20], list("abcdefg")),
        (list("aabbccddeeffghijklmn"), [*"abcdef", "8 others"]),
        ([2, 10] * 10, ["2", "10"]),
    ],
)
def test_any_label_colours_the_scores(label, names):
    layers = sw.views.scenes(analysis(peaks(labels={"x": label})), colour_by="x")["scores"].layers
    assert [group.label for group in layers.values()] == names
    assert len({(colour(g.role), g.marker) for g in layers.values()}) == len(names)
    assert sum(np.isfinite(group.x).sum() for group in layers.values()) == 20


def test_scores_without_a_slider_leave_the_synthesised_curve(explore):
    explorer = explore(analysis(), scores=[1, 2, 3])
    assert explorer.parameters.rank == 3
    explorer.menus["rank"].edit(1)
    assert_allclose(explorer.synthesized(T), explorer.result.synthesize([1])(T))
    assert_array_equal(layer(explorer, "scores", "synthesized").y, [0])


@pytest.mark.parametrize("final", [False, True])
def test_the_synthesised_point_stays_in_sight(explore, final):
    explorer = explore(analysis())
    explorer.scores.sliders[0].edit(3 * explorer.scores.sliders[0].bounds[1], final=final)
    share = explorer.plots["scores"].scene.x.to_shares(layer(explorer, "scores", "synthesized").x)
    assert 0.9 < share[0] < 1


def test_a_sparse_curve_has_a_predicted_path_and_the_loss_is_shown(explore):
    values = peaks().values.copy()
    values[4, np.arange(101) % 50 > 0] = np.nan
    explorer = explore(analysis(sw.Curves(T, values)), curve=4)
    band = layer(explorer, "curve", "band")
    assert_allclose([band.low, band.high], np.squeeze(explorer.result.bands(band.x, rows=[4])))
    assert layer(explorer, "curve", "projection").label == "Predicted"
    assert f"{explorer.result.lost:.1%} lost" in explorer.plots["scree"].scene.title
