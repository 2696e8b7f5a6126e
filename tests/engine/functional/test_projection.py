import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import splinewidgets as sw

KNOTS = [0.2, 0.35, 0.5, 0.65, 0.8]
BASES = [
    sw.BSplineBasis(KNOTS, domain=(0, 1)),
    sw.BSplineBasis(KNOTS, degree=0, domain=(0, 1)),
    sw.BSplineBasis(KNOTS, degree=2, domain=(0, 1), boundary="zero"),
    sw.Splinet(KNOTS, domain=(0, 1)),
    sw.Splinet(KNOTS, domain=(0, 1), boundary="periodic"),
    sw.FourierBasis(6, domain=(0, 1)),
]


@given(
    seed=st.integers(0, 999), basis=st.sampled_from(BASES), holes=st.sampled_from([0, 0.02, 0.2])
)
def test_each_curve_gets_its_own_weighted_least_squares(seed, basis, holes):
    rng = np.random.default_rng(seed)
    t = np.linspace(0, 1, 60) ** 1.3
    values = 5 + rng.normal(size=(5, 60))
    values[rng.uniform(size=values.shape) < holes] = np.nan
    projection = sw.project(sw.Curves(t, values), basis)
    own_rows = ~projection.borrowed
    assert own_rows.all() or holes
    solved = values[own_rows], projection.coef[own_rows], projection.errors[own_rows]
    for curve, coef, error in zip(*solved, strict=True):
        own = ~np.isnan(curve)
        root = np.sqrt(np.gradient(t[own]) / np.gradient(t[own]).sum())
        expected, squares, *_ = np.linalg.lstsq(basis(t[own]) * root[:, None], curve[own] * root)
        assert_allclose(coef, expected, atol=1e-9)
        assert error == pytest.approx(squares[0], rel=1e-10)


def test_degree_zero_gives_the_error_of_the_path():
    rng = np.random.default_rng(0)
    curves = sw.Curves(np.sort(rng.uniform(size=50)), rng.normal(size=(4, 50)).cumsum(axis=1))
    path = sw.select_knots(curves, max_knots=7, validation=None)
    projection = sw.project(curves, sw.Splinet(path[7], degree=0, domain=curves.domain))
    assert projection.amse == pytest.approx(path.train_amse[7], rel=1e-12)
    assert_allclose(projection.knots, path[7])


@pytest.mark.parametrize("kind", [sw.BSplineBasis, sw.Splinet])
def test_offsets_cost_no_digits(kind):
    t = np.arange(64.0)
    values = np.round(np.random.default_rng(0).normal(size=(3, 64)) * 1024) / 1024
    knots = np.array([9.0, 30, 41])
    plain = sw.project(sw.Curves(t, values), kind(knots, domain=(0, 63)))
    far = sw.Curves(t + 1.8e9, values + 1e9)
    moved = sw.project(far, kind(knots + 1.8e9, domain=far.domain))
    assert_allclose(moved.errors, plain.errors, rtol=1e-12)
    assert_allclose(moved.fitted - 1e9, plain.fitted, atol=5e-6)


def test_descending_axis_keeps_the_users_order():
    t = np.linspace(1800, 1000, 81)
    values = np.array([(t / 1000) ** 3, t / 1000])
    projection = sw.project(sw.Curves(t, values), sw.Splinet([1400], domain=(1000, 1800)))
    assert_allclose(projection.fitted, values, rtol=1e-12)
    assert_allclose(projection([1500], derivative=1), [[3 * 1.5**2 / 1000], [1e-3]])
    assert projection.spline(1)(1234) == pytest.approx(1.234)
    assert np.abs(projection.residuals).max() < 1e-12


def test_a_long_grid_takes_the_sparse_route():
    t = np.linspace(0, 1, 50_000)
    basis = sw.BSplineBasis(np.linspace(0, 1, 102)[1:-1], domain=(0, 1))
    coef = np.random.default_rng(0).normal(size=(2, basis.n_basis))
    values = (basis.design(t) @ coef.T).T
    values[1, ::7] = np.nan
    assert_allclose(sw.project(sw.Curves(t, values), basis).coef, coef, atol=1e-10)


def test_a_curve_without_samples_is_named():
    curves = sw.Curves([0, 1, 2], [[2, 4, 6], [None] * 3, [6, 8, None]], ids=["a", "007", "c"])
    basis = sw.BSplineBasis(degree=1, domain=(0, 2))
    with pytest.raises(ValueError, match="Curve '007' has no samples"):
        sw.project(curves, basis)
    assert_allclose(sw.project(curves.take(curves.n_samples > 1), basis).coef, [[2, 6], [6, 10]])


@pytest.mark.parametrize("kind", [sw.BSplineBasis, sw.Splinet])
def test_a_stretch_without_samples_is_named(kind):
    t = np.r_[np.linspace(0, 2, 11), np.linspace(8, 10, 11)]
    curves = sw.Curves(t, np.sin(t))
    with pytest.raises(ValueError, match="around t = 2 to 8"):
        sw.project(curves, kind([3, 4, 5, 6, 7], domain=(0, 10)))
    assert sw.project(curves, kind([4, 6], domain=(0, 10))).notes == ()


def test_a_barely_determined_curve_borrows_and_is_still_accurate():
    t = np.linspace(0, 1, 101)
    curves = sw.Curves(t, [t**3, np.where(t < 0.815, t**3, np.nan)], ids=["whole", "cut"])
    projection = sw.project(curves, sw.BSplineBasis([0.4, 0.8], domain=(0, 1)))
    assert projection.borrowed.tolist() == [False, True]
    assert_allclose(projection.fitted[1], t**3, atol=1e-9)


def test_a_domain_wider_than_the_samples_is_noted():
    curves = sw.Curves(np.arange(10), np.sin(np.arange(10)))
    assert "extrapolated" in sw.project(curves, sw.BSplineBasis(degree=1, domain=(0, 12))).notes[0]
    assert sw.project(curves, sw.BSplineBasis(degree=1, domain=(-0.5, 9.5))).notes == ()


def test_frames_carry_ids_and_labels():
    table = pd.DataFrame({"id": ["007", "008"], "c1": [9, 8], "1": [1, 2], "2": [3, 4]})
    frame = sw.project(
        sw.Curves.from_wide(table), sw.BSplineBasis(degree=1, domain=(1, 2))
    ).to_frame()
    assert list(frame) == ["c1 (label)", "c1", "c2"]
    assert_allclose(frame.loc["008"], [8, 2, 4])


def test_mismatched_bases_are_refused():
    curves = sw.Curves(np.arange(10), np.arange(10))
    with pytest.raises(ValueError, match="outside the domain"):
        sw.project(curves, sw.BSplineBasis(domain=(0, 5)))
    with pytest.raises(ValueError, match="only 10 points"):
        sw.project(curves, sw.FourierBasis(11, domain=(0, 9)))
    with pytest.raises(ValueError, match="limit of 3,000"):
        sw.project(curves, sw.BSplineBasis(np.linspace(1, 8, 100_000), domain=(0, 9)), 1.0)
    with pytest.raises(TypeError, match="same kind"):
        sw.project(curves, sw.BSplineBasis(domain=("1970-01-01", "1971-01-01")))
    with pytest.raises(TypeError, match="not list"):
        sw.project(curves, [4, 5])
    with pytest.raises(TypeError, match="must be Curves"):
        sw.project(np.ones((2, 10)), BASES[0])
