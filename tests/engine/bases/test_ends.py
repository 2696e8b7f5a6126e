"""Natural ends against scipy and truncated powers, and the seam of periodic ones."""

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.interpolate import CubicSpline

import splinewidgets as sw
from tests.strategies import bases, seeds

WIDE = np.linspace(-25, 35, 241)
natural = bases(boundaries=["natural"])


def restricted(x, knots):
    """The restricted cubic spline's truncated powers, from all of its knots."""
    cubes = np.maximum(x[:, None] - np.asarray(knots, dtype=float), 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - np.asarray(knots[:-1]))
    return np.column_stack([np.ones_like(x), x, slopes[:, :-1] - slopes[:, -1:]])


def test_an_interpolant_is_scipys_natural_cubic():
    sites, values = np.array([0, 1, 2.5, 6, 7, 10]), np.array([1, -1, 0.5, 3, 2, 4])
    basis = sw.BSplineBasis(sites[1:-1], domain=(0, 10), boundary="natural")
    spline, grid = sw.Spline(basis, np.linalg.solve(basis(sites), values)), np.linspace(0, 10, 41)
    assert_allclose(spline(grid), CubicSpline(sites, values, bc_type="natural")(grid), atol=1e-12)


@given(natural, seeds)
def test_it_goes_on_straight_in_every_form(basis, seed):
    spline = sw.Spline(basis, np.random.default_rng(seed).normal(size=basis.n_basis))
    nearest = WIDE.clip(0, 10)
    expected = spline(nearest) + (WIDE - nearest) * spline(nearest, 1)
    assert basis(nearest).min() > -1e-12
    for order in range(2, basis.degree // 2 + 2):
        assert_allclose(spline([0, 10], order), 0, atol=1e-8)
    assert_allclose(spline(WIDE, extrapolate="nan"), expected, atol=1e-9)
    assert_allclose(spline([-3, 12], 1), spline([0, 10], 1))
    assert_allclose(spline([-3, 12], 2), 0)
    assert_allclose(spline.to_scipy()(WIDE), expected, atol=1e-8)
    assert_allclose(basis.combine(spline.coef, WIDE, 0), expected, atol=1e-9)
    assert_allclose(spline.insert_knot(0.1)(WIDE), expected, atol=1e-7)
    area = quad(spline, -2, 13, points=basis.breakpoints)[0]
    assert_allclose(spline.integral((-2, 13)), area, atol=1e-8)


@given(bases(), seeds)
def test_the_roughness_matrix_gives_the_wiggle(basis, seed):
    coef = np.random.default_rng(seed).normal(size=basis.n_basis)
    assert_allclose(coef @ basis.sparse_gram(2) @ coef, sw.Spline(basis, coef).wiggle, atol=1e-8)


@given(natural)
def test_a_natural_splinet_is_orthonormal_and_lives_on_its_supports(basis):
    splinet, grid = sw.Splinet.from_bsplines(basis), np.linspace(0, 10, 97)
    assert_allclose(splinet.gram(), np.eye(basis.n_basis), atol=1e-10)
    for each in (basis, splinet):
        start, end = each.supports().T
        assert_allclose(each(grid)[(grid[:, None] < start) | (grid[:, None] > end)], 0, atol=1e-12)


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(0, 10, 300), [1, 9])
    return x, np.sin(x) + rng.normal(0, 0.3, len(x))


def test_rows_beyond_the_domain_count(rows):
    x, y = rows
    fit = sw.fit(x, y, knots=[3, 5, 8], domain=(1, 9), boundary="natural")
    coef = np.linalg.lstsq(restricted(x, [1, 3, 5, 8, 9]), y)[0]
    assert_allclose(fit.predict(WIDE), restricted(WIDE, [1, 3, 5, 8, 9]) @ coef, atol=1e-8)


@pytest.mark.parametrize("degree", range(1, 6))
def test_a_path_ends_at_the_straight_line(rows, degree):
    x, y = rows
    path = sw.reduce_knots(sw.fit(x, y, n_knots=4, degree=degree, boundary="natural"))
    assert_allclose(path[path.counts[0]].predict(WIDE), np.polyval(np.polyfit(x, y, 1), WIDE))


def test_a_net_with_a_natural_margin(rows):
    x, y = rows
    points = np.column_stack([x, np.random.default_rng(1).uniform(0, 1, len(x))])
    margin = sw.BSplineBasis([4, 6], domain=(2, 8), boundary="natural")
    basis = sw.TensorBasis(margin, sw.BSplineBasis(degree=1, domain=(0, 1)))
    columns = restricted(x, [2, 4, 6, 8])
    design = np.hstack([columns, columns * points[:, 1:]])
    spline = sw.fit(points, y, basis).spline
    assert_allclose(spline(points), design @ np.linalg.lstsq(design, y)[0], atol=1e-9)
    assert_allclose(spline.to_scipy()(points), spline(points), atol=1e-9)
    assert np.isnan(spline.to_scipy()([5, 1.5]))


def test_the_search_finds_the_knots_and_keeps_them_inside(rows):
    x, _ = rows
    y = restricted(x, [2, 3.3, 6.1, 8]) @ [0, 1, 1, -3]
    start = sw.fit(x, y, knots=[4.5, 5], domain=(2, 8), boundary="natural")
    assert_allclose(sw.optimize_knots(start).knots, [3.3, 6.1], atol=1e-4)
    outlying = sw.fit(x, np.abs(x - 0.7), knots=[4, 5, 6], domain=(2, 8), boundary="natural")
    best = sw.optimize_knots(outlying)
    assert best.rss < outlying.rss
    assert best.basis.domain == (2, 8)


def test_curves_project_with_samples_beyond_the_domain():
    t = np.linspace(0, 10, 60)
    values = np.random.default_rng(0).normal(size=(4, 4)) @ restricted(t, [1, 4, 7, 9]).T
    splinet = sw.Splinet([3, 5], domain=(1, 9), boundary="natural")
    best = sw.optimize_knots(sw.project(sw.Curves(t, values), splinet))
    assert_allclose(best.basis.knots, [4, 7], atol=1e-4)


def test_the_end_of_a_period_is_its_start():
    options = {"degree": 0, "knots": [12], "domain": (0, 24), "boundary": "periodic"}
    fit = sw.fit([0, 6, 18, 21], [1, 1, 5, 5], **options)
    assert_allclose(fit.predict([0, 24, 48, -1e-20]), [1, 1, 1, 5])
    assert_allclose(sw.fit([24, 6, 18, 21], [3, 1, 5, 5], **options).coef, [2, 5])


def test_a_periodic_net_wraps_in_scipy_too():
    hours = sw.BSplineBasis([6, 12], domain=(0, 24), boundary="periodic")
    basis = sw.TensorBasis(hours, sw.BSplineBasis(degree=1, domain=(0, 1)))
    net = sw.Spline(basis, np.arange(6).reshape(3, 2))
    points = np.array([[-5, 0.2], [24, 0.5], [55, 1]])
    assert_allclose(net.to_scipy()(points), net(points))
    assert_allclose(net.to_scipy()(points[0], nu=(1, 0)), net(points[:1], (1, 0))[0])
