import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import splinewidgets as sw
from splinewidgets.engine.bases.editing import coarsened, section, with_control_point, with_margin

X = np.linspace(0, 10, 4001)


def random_spline(*margins):
    basis = margins[0] if len(margins) == 1 else sw.TensorBasis(*margins)
    return sw.Spline(basis, np.random.default_rng(0).normal(size=basis.shape))


def margin(knots=(1, 3, 4, 6, 8), **options):
    return sw.BSplineBasis(knots, domain=(0, 10), **options)


@given(
    degree=st.integers(0, 4),
    boundary=st.sampled_from(["free", "zero", "periodic"]),
    added=st.lists(st.integers(0, 9), min_size=1, unique=True),
)
def test_adding_knots_keeps_the_curve(degree, boundary, added):
    spline = random_spline(margin(degree=degree, boundary=boundary))
    finer = spline.basis.with_knots([*spline.knots, *np.add(added, 0.5)])
    np.testing.assert_allclose(with_margin(spline, 0, finer)(X), spline(X), atol=1e-11)


def test_moving_knots_keeps_the_coefficients():
    spline = random_spline(margin())
    np.testing.assert_array_equal(with_margin(spline, 0, margin([2, 3, 5, 6, 9])).coef, spline.coef)


def test_another_degree_gives_the_nearest_curve():
    spline, target = random_spline(margin()), margin([2, 5], degree=2)
    middles = (X[1:] + X[:-1]) / 2
    expected = np.linalg.lstsq(target(middles), spline(middles))[0]
    np.testing.assert_allclose(with_margin(spline, 0, target).coef, expected, atol=1e-5)


def test_the_restored_polygon_is_the_projection_that_defines_influence():
    spline = random_spline(margin())
    coarse, restored = coarsened(spline, 0, 2)
    jump = spline.basis.jumps()[2]
    assert coarse.knots.tolist() == [1, 3, 6, 8]
    np.testing.assert_allclose(spline.coef - restored.coef, (jump @ spline.coef) * jump, atol=1e-12)


def test_a_point_of_a_slice_moves_alone():
    spline, held = random_spline(margin(), margin([5]), margin(degree=1)), {0: 2.5, 2: 7.0}
    expected = section(spline, held).coef.copy()
    expected[3] = 9
    moved = with_control_point(spline, held, 3, 9)
    np.testing.assert_allclose(section(moved, held).coef, expected, atol=1e-12)


def test_a_slice_at_a_zero_end_cannot_move():
    spline = random_spline(margin(), margin(boundary="zero"))
    with pytest.raises(ValueError, match="zero on this slice"):
        with_control_point(spline, {1: 0.0}, 0, 1)
