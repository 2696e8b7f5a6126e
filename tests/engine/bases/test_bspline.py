"""B-spline and tensor bases against scipy and their theorems."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.interpolate import BSpline

import splinewidgets as sw
from tests.strategies import bases, splines

GRID = np.linspace(0, 10, 83)


def test_the_upper_end_belongs_to_the_last_function():
    basis = sw.BSplineBasis([4, 7], domain=(2, 9))
    assert_allclose(basis(9), [[0, 0, 0, 0, 0, 1]])
    assert_allclose(basis(9, derivative=1), [[0, 0, 0, 0, -1.5, 1.5]])


@given(bases(boundaries=["free"]), st.integers(0, 6))
def test_values_and_derivatives_match_scipy(basis, order):
    ends = np.ones(basis.degree + 1)
    vector = np.concatenate([0 * ends, basis.knots, 10 * ends])
    expected = np.zeros((len(GRID), basis.n_basis))
    if order <= basis.degree:  # Asked for more, scipy 1.15 aborts the interpreter.
        expected = BSpline(vector, np.eye(basis.n_basis), basis.degree)(GRID, nu=order)
    assert_allclose(basis(GRID, order), expected, atol=1e-10 * max(1, np.abs(expected).max()))


@given(bases(boundaries=["free", "natural", "periodic"]))
def test_functions_sum_to_one(basis):
    assert_allclose(basis(GRID).sum(axis=1), 1)


@given(bases(boundaries=["free", "natural"]).filter(lambda basis: basis.degree > 0))
def test_greville_sites_reproduce_the_identity(basis):
    assert_allclose(basis(GRID) @ basis.greville, GRID, atol=1e-12)


@given(bases(boundaries=["zero", "periodic"]))
def test_end_conditions(basis):
    for order in range(basis.degree):
        first, last = basis([0, 10], order)
        assert_allclose(first, last if basis.periodic else 0, atol=1e-9)
        assert_allclose(last, first, atol=1e-9)


@given(bases())
def test_gram_is_the_integral_wherever_the_domain_lies(basis):
    nodes, weights = np.polynomial.legendre.leggauss(8)
    starts = np.arange(0, 10, 0.25)[:, None]
    values = basis((starts + (nodes + 1) / 8).ravel())
    expected = values.T @ (np.tile(weights, len(starts))[:, None] / 8 * values)
    far = sw.BSplineBasis(
        basis.knots + 1e9, degree=basis.degree, domain=(1e9, 1e9 + 10), boundary=basis.boundary
    )
    assert_allclose(basis.gram(), expected, atol=1e-13)
    assert_allclose(far.gram(), expected, atol=1e-13)


@given(splines(), st.floats(0.01, 9.99).filter(lambda x: x % 0.25))
def test_inserting_a_knot_keeps_the_curve_and_removing_it_restores_the_polygon(spline, knot):
    finer = spline.insert_knot(knot)
    assert len(finer.coef) == len(spline.coef) + 1
    assert_allclose(finer(GRID), spline(GRID), atol=1e-11)
    assert_allclose(finer.remove_knot(knot).coef, spline.coef, atol=1e-9)


@given(splines().filter(lambda spline: len(spline.knots) > spline.basis.min_knots))
def test_a_jump_is_the_distance_to_the_restored_polygon(spline):
    for knot, jump in zip(spline.knots, spline.basis.jumps(), strict=True):
        restored = spline.remove_knot(knot).insert_knot(knot)
        distance = np.sum((restored.coef - spline.coef) ** 2)
        assert_allclose((jump @ spline.coef) ** 2, distance, atol=1e-10)


@given(splines())
def test_integral_wiggle_and_scipy_form(spline):
    peer, breaks = spline.to_scipy(), spline.basis.breakpoints
    assert_allclose(peer(GRID[:-1]), spline(GRID[:-1]), atol=1e-12)
    assert_allclose(spline.integral(), peer.integrate(0, 10), atol=1e-11)
    assert_allclose(spline.integral((7.3, 1.1)), peer.integrate(7.3, 1.1), atol=1e-11)
    wiggle = quad(lambda x: peer(x, nu=2) ** 2, 0, 10, points=breaks)[0] if peer.k > 1 else 0
    assert_allclose(spline.wiggle, wiggle, rtol=1e-8, atol=1e-10)


def test_a_periodic_spline_repeats():
    basis = sw.BSplineBasis([1, 4, 8], domain=(0, 10), boundary="periodic")
    spline = sw.Spline(basis, [1, -2, 0.5, 3])
    assert_allclose(spline(GRID - 30), spline(GRID), atol=1e-12)
    assert_allclose(spline.integral((-7, 23)), 3 * spline.integral())


@pytest.fixture
def net():
    margins = [
        sw.BSplineBasis([3, 5], degree=2, domain=(0, 10)),
        sw.BSplineBasis([2, 2, 6], domain=(0, 10), boundary="periodic"),
        sw.BSplineBasis([4], degree=1, domain=(0, 10)),
    ]
    basis = sw.TensorBasis(*margins)
    return sw.Spline(basis, np.random.default_rng(0).normal(size=basis.shape))


def test_a_net_matches_scipy(net):
    points = np.random.default_rng(1).uniform(0, 10, (40, 3))
    assert_allclose(net(points), net.to_scipy()(points))
    assert_allclose(net(points, (1, 2, 0)), net.to_scipy()(points, nu=(1, 2, 0)), atol=1e-12)
    assert_allclose(net.basis(points) @ net.coef.ravel(), net(points))
    assert_allclose(net.insert_knot(7, margin="x2")(points), net(points))
    assert_allclose(net.integral(), np.sum(net.basis.gram() @ net.coef.ravel()))
    assert list(net.control_net) == ["x1", "x2", "x3", "coef"]


def test_a_slice_is_the_net_along_a_line(net):
    points = np.column_stack([np.full_like(GRID, 1.5), GRID, np.full_like(GRID, 9.0)])
    assert_allclose(net.slice({0: 1.5, "x3": 9})(GRID), net(points), atol=1e-12)


def test_a_nets_wiggle_is_its_thin_plate_energy():
    u, v = np.random.default_rng(0).uniform(size=(2, 200))
    surface = sw.fit([u, v], u**2 + 3 * u * v, n_knots=1, domain=(0, 1))
    assert_allclose(surface.wiggle, 2**2 + 2 * 3**2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"knots": [0]}, "strictly inside"),
        ({"knots": [5] * 5}, "more than 4 times"),
        ({"knots": [np.nan]}, "missing"),
        ({"degree": -1}, "at least 0"),
        ({"degree": 2.5}, "whole number"),
        ({"boundary": "clamped"}, "one of"),
        ({"boundary": "natural", "degree": 2}, "at least 1 knot"),
        ({"boundary": "zero"}, "at least 3 knots"),
        ({"domain": (1, 1)}, "lower end first"),
    ],
)
def test_a_bad_basis_names_the_cause(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sw.BSplineBasis(**{"domain": (0, 10), **options})


def test_values_cannot_change():
    basis = sw.BSplineBasis([5], domain=(0, 10))
    with pytest.raises(AttributeError):
        basis.degree = 2
    with pytest.raises(ValueError, match="read-only"):
        basis.knots[0] = 4
