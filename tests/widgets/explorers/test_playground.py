from contextlib import ExitStack, closing

import ipywidgets
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import splinewidgets as sw
from splinewidgets.views.lessons.curve import LESSONS, Focus, lesson_panels
from splinewidgets.views.lessons.recursion import Triangle
from splinewidgets.widgets.plots import Pointer

BASIS = sw.BSplineBasis([2, 4, 5, 7.5], domain=(0, 10))
SPLINE = sw.Spline(BASIS, np.array([1, 4, 3, 0, 2, 5, 1, 2]) / 3)
TENSOR = sw.TensorBasis(BASIS, sw.BSplineBasis([0.5], degree=2, domain=(0, 1)))
X = np.linspace(0, 10, 57)


@pytest.fixture
def play():
    with ExitStack() as stack:
        yield lambda value, **options: stack.enter_context(closing(sw.explore(value, **options)))


def drag(plot, index, start, end, layer="polygon"):
    for phase, height in (("start", start), ("move", (start + end) / 2), ("end", end)):
        plot._emit(Pointer(phase, 0, height, height, layer, index))


def click(plot, x, y):
    plot._emit(Pointer("click", x, y))


def rebuilt(playground):
    exec(playground.code(), scope := {})
    return scope["result"]


def test_the_result_is_of_the_kind_that_was_opened(play):
    assert play(BASIS).result == BASIS
    assert play(TENSOR).result == TENSOR
    np.testing.assert_array_equal(play(SPLINE).result.coef, SPLINE.coef)


def test_dragging_a_control_point_is_one_step_and_a_click_moves_nothing(play):
    playground = play(SPLINE)
    drag(playground.main, 2, 1, 1.5)
    np.testing.assert_array_equal(
        playground.result.coef, np.where(np.arange(8) == 2, 1.5, SPLINE.coef)
    )
    np.testing.assert_array_equal(rebuilt(playground).coef, playground.result.coef)
    playground.undo()
    drag(playground.main, 1, 4 / 3, 4 / 3)
    np.testing.assert_array_equal(playground.result.coef, SPLINE.coef)
    assert playground.parameters.function == 1


def test_clicks_pick_functions_and_their_supports(play):
    playground = play(BASIS)
    click(playground.main, 0.9, 0.6)
    support = playground.main.scene.layers["support"]
    assert (playground.parameters.function, support.start.item(), support.stop.item()) == (1, 0, 4)
    click(playground.aside, 8, 6.2)
    assert playground.parameters.function == 6


def test_stacking_knots_lowers_continuity_until_it_is_refused(play):
    playground = play(SPLINE, lesson="continuity", knot=1)
    for expected in ("C¹", "C⁰", "C⁻¹"):
        playground.controls.buttons["stack"].press("stack")
        assert playground.main.scene.layers["classes"].texts == ["C²", expected, "C²", "C²"]
    np.testing.assert_allclose(playground.result(X), SPLINE(X), atol=1e-12)
    playground.controls.buttons["stack"].press("stack")
    assert "more than 4 times" in playground.status.error


def test_jumps_are_drawn_in_the_derivatives_that_have_them():
    spline = sw.Spline(BASIS.with_knots([2, 4, 4, 7.5]), SPLINE.coef)
    jumps = lesson_panels("continuity", spline, Focus()).aside.layers["jumps"]
    rows = np.rint(jumps.y[::3])  # The third derivative is the lowest row.
    assert sorted(zip(jumps.x[::3], rows, strict=True)) == [(2, 0), (4, 0), (4, 1), (7.5, 0)]
    assert (np.abs(jumps.y[::3] - jumps.y[1::3]) > 1e-3).all()


@pytest.mark.parametrize("boundary", ["free", "zero", "periodic"])
@pytest.mark.parametrize("degree", [1, 3])
def test_the_recursion_ends_at_the_bspline(boundary, degree):
    basis = sw.BSplineBasis([1, 2, 4, 4, 7.5], degree=degree, domain=(0, 10), boundary=boundary)
    for function in range(basis.n_basis):
        triangle = Triangle(basis, function)
        np.testing.assert_allclose(
            triangle.levels[-1][0], basis(triangle.x)[:, function], atol=1e-12
        )
        layers = triangle.step_chart(1).layers
        parts = np.nansum([layers["left share"].high, layers["right share"].high], axis=0)
        np.testing.assert_allclose(parts, np.nan_to_num(layers["made"].y), atol=1e-12)


def test_inserted_knots_keep_the_curve_even_as_they_slide(play):
    playground = play(SPLINE, lesson="insertion")
    click(playground.main, 1, 0)
    playground.controls.knot_sliders[0].edit([2, 4, 5, 7.5, 9])
    assert playground.parameters.inserted == (9,)
    playground.controls.buttons["halve"].press("halve")
    np.testing.assert_allclose(playground.result(X), SPLINE(X), atol=1e-12)
    np.testing.assert_allclose(playground.main.scene.layers["before"].y, SPLINE.coef, atol=1e-12)
    before, after = map(
        float, dict(playground.status.facts)["Furthest control point from the curve"].split("→")
    )
    assert after < before / 2


def test_the_three_polygons_give_the_influence_of_a_fit(play):
    fit = sw.fit(X, np.sin(X), BASIS)
    playground = play(fit.spline, lesson="influence")
    click(playground.aside, 7, 0)
    layers = playground.main.scene.layers
    expected = sw.knot_influence(fit).set_index("knot")["influence"][7.5]
    assert np.sum((layers["polygon"].y - layers["restored"].y) ** 2) == pytest.approx(expected)
    assert playground.aside.scene.layers["influences"].top[3] == pytest.approx(expected)
    assert len(layers["coarsened"].y) == 7


@pytest.mark.parametrize("size", [1e-20, 1, 1e20])
@pytest.mark.parametrize("degree", [1, 3, 10])
def test_knots_that_a_polynomial_does_not_need_have_no_bars(play, degree, size):
    bare = sw.BSplineBasis(degree=degree, domain=(0, 10))
    playground = play(sw.Spline(bare, size * np.cos(range(degree + 1))), lesson="influence")
    playground.update(knots=BASIS.knots)
    layers = playground.aside.scene.layers
    assert list(layers["influences"].top) == [0] * 4
    assert list(layers["figures"].texts) == ["0"] * 4
    assert dict(playground.status.facts)["Influence (sum of squared moves)"] == "0"


@pytest.mark.parametrize(("size", "level"), [(1e-20, 0), (1, 1e6)])
def test_a_small_influence_is_not_taken_for_rounding(play, size, level):
    spline = sw.Spline(BASIS, level + size * SPLINE.coef).insert_knot(9)
    bars = play(spline, lesson="influence").aside.scene.layers["influences"].top
    usual = play(SPLINE.insert_knot(9), lesson="influence").aside.scene.layers["influences"].top
    assert min(usual[:4]) > 0
    assert bars[4] == usual[4] == 0
    assert np.divide(bars, size**2) == pytest.approx(usual)


def test_a_net_is_dragged_in_space_and_on_its_slice(play):
    playground = play(TENSOR, margin=1, at=(3, 0.5))
    drag(playground.surface, 9, 2, 3.25)
    assert playground.spline.coef[2, 1] == 3.25
    drag(playground.main, 3, 2, 1.0)
    assert playground.spline([[3, 1]]) == pytest.approx(1.0)
    playground.controls.knot_sliders[1].edit([0.25, 0.5])
    assert playground.result.shape == (8, 5)
    assert rebuilt(playground).knots[1].tolist() == [0.25, 0.5]
    assert next(axes.get_label() for axes in playground.figure().axes) == "surface"


def test_a_periodic_net_moves_the_point_that_is_held(play):
    ring = sw.BSplineBasis([1, 2, 3, 4], domain=(0, 5), boundary="periodic")
    playground = play(sw.TensorBasis(ring, BASIS, ring), margin=1)
    drag(playground.surface, 0, 2, 3.75)
    assert playground.surface.scene.layers["polygon"].z[0, 0] == pytest.approx(3.75)


@settings(max_examples=25)
@given(
    degree=st.integers(0, 3),
    boundary=st.sampled_from(["free", "zero", "periodic"]),
    n_knots=st.integers(0, 4),
    start=st.sampled_from([0.0, 1.8e9]),
    is_net=st.booleans(),
)
def test_every_lesson_draws_any_basis(degree, boundary, n_knots, start, is_net):
    knots = start + 1 + np.arange(n_knots + degree * (boundary == "zero"))
    basis = sw.BSplineBasis(knots, degree=degree, domain=(start, start + 9), boundary=boundary)
    with closing(sw.explore(sw.TensorBasis(basis, basis) if is_net else basis)) as playground:
        playground.update(derivative=min(degree, 1), step=min(degree, 1))
        for lesson in LESSONS:
            playground.controls.lesson.edit(lesson)
            playground.wait()
            assert (playground.status.error, playground.parameters.lesson) == ("", lesson)


def test_a_dated_spline_on_a_splinet_stays_on_one(play):
    days = pd.date_range("2025-03-03", periods=9, freq="7D")
    splinet = sw.Splinet(days[2:-1:2], domain=(days[0], days[-1]), method="two_sided")
    spline = sw.Spline(splinet, np.arange(7.0))
    playground = play(spline, lesson="insertion")
    assert playground.result is spline
    playground.update(knots=days[1:-1])
    result = rebuilt(playground)
    assert (result.basis.method, result.basis.n_basis) == ("two_sided", 11)
    np.testing.assert_allclose(result(days), spline(days), atol=1e-12)
    playground.update(lesson="influence")
    assert "2025-03-10" in playground.controls.menus["knot"].options.values()


def test_settings_survive_a_file(play, tmp_path):
    playground = play(TENSOR, lesson="insertion", degree=(2, 1), show=["polygon"])
    playground.controls.buttons["halve"].press("halve")
    playground.wait()
    sw.save(playground.settings, tmp_path / "lesson.json")
    saved = sw.load(tmp_path / "lesson.json")
    assert play(TENSOR, settings=saved).parameters == playground.parameters
    with pytest.raises(ValueError, match="margin"):
        play(BASIS, settings=saved)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lesson": "nurbs"}, "recursion"),
        ({"function": 8}, "function"),
        ({"coef": [1, 2]}, "shape"),
        ({"knots": [11]}, "inside"),
        ({"knots": [1], "n_knots": 1}, "not both"),
        ({"n_knots": 1000}, "limit"),
        ({"at": 99}, "within"),
        ({"show": ["net"]}, "polygon"),
        ({"colour": 1}, "colour"),
    ],
)
def test_a_bad_update_changes_nothing(play, changes, message):
    playground = play(SPLINE)
    with pytest.raises((ValueError, TypeError), match=message):
        playground.update(**changes)
    assert playground.result.basis == BASIS
    assert not playground.session.can_undo


def test_fourier_weights_are_dragged_and_outlast_a_smaller_basis(play):
    series = sw.Spline(sw.FourierBasis(4, domain=(0, 10)), [1, 2, 3, 4])
    playground = play(series)
    drag(playground.plots["coefficients"], 3, 4, -1.5, "coefficients")
    playground.update(n_basis=2)
    playground.update(n_basis=5, derivative=1)
    assert rebuilt(playground).coef.tolist() == [1, 2, 3, -1.5, 0]
    drawn = playground.plots["sum"].scene.layers["sum"]
    np.testing.assert_allclose(drawn.y, playground.result(drawn.x, 1), atol=1e-12)


@pytest.mark.parametrize(
    "value",
    [BASIS, TENSOR, sw.FourierBasis(30, domain=(0, 1)), sw.Splinet(domain=(0, 1))],
    ids=repr,
)
def test_closing_leaves_no_widget_but_still_a_figure(value):
    alive = set(ipywidgets.widgets.widget._instances)
    playground = sw.explore(value)
    playground.close()
    assert set(ipywidgets.widgets.widget._instances) <= alive
    assert len(playground.figure().axes) >= 2
