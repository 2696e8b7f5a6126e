import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.interpolate import BSpline

import splinewidgets as sw
from splinewidgets.engine.bases.splinet import methods as splinet_methods

METHODS = ["dyadic", "gram_schmidt", "two_sided"]
BOUNDARIES = ["free", "zero", "periodic"]
IRREGULAR = np.cumsum(np.random.default_rng(0).uniform(0.2, 1, 20))

# Gaps between 1e-6 and 1, so that some knots nearly coincide.
clustered_gaps = st.lists(st.floats(-6, 0).map(lambda power: 10**power), min_size=6, max_size=40)


@pytest.fixture(params=["at once", "level by level"])
def either_way(request, monkeypatch):
    """Put small dyadic splinets through the code for large ones too."""
    if request.param == "level by level":
        monkeypatch.setattr(splinet_methods, "_MOST_AT_ONCE", 0)


def on_breakpoints(breakpoints, **options):
    return sw.Splinet(breakpoints[1:-1], domain=(breakpoints[0], breakpoints[-1]), **options)


def quadrature(breakpoints, degree):
    nodes, weights = np.polynomial.legendre.leggauss(degree + 2)
    half = np.diff(breakpoints)[:, None] / 2
    return (breakpoints[:-1, None] + half * (nodes + 1)).ravel(), (half * weights).ravel()


def scipy_gram(breakpoints, degree, boundary):
    """The B-splines' Gram matrix from scipy, each interval integrated with its start at zero."""
    count = len(breakpoints) - 1
    if boundary == "periodic":
        inside = breakpoints - breakpoints[0]
        vector = np.r_[inside[count - degree : -1] - inside[-1], inside]
        vector = np.r_[vector, inside[1 : degree + 1] + inside[-1]]
        gather = np.eye(count)[(np.arange(count + degree) - degree) % count]
    else:
        vector = np.pad(breakpoints, degree, mode="edge")
        gather = np.eye(count + degree)[:, degree:count] if boundary == "zero" else None
    gram = np.zeros((count + degree, count + degree))
    for start in range(degree, degree + count):
        local = vector - vector[start]
        x, weights = quadrature(local[start : start + 2], degree)
        values = BSpline.design_matrix(x, local, degree).toarray()
        gram += values.T @ (weights[:, None] * values)
    return gram if gather is None else gather.T @ gram @ gather


@pytest.mark.parametrize("index", range(14))
@pytest.mark.usefixtures("either_way")
def test_matches_the_r_package(reference, index):
    case = reference("splinets")[index]
    options = {name: case[name] for name in ("degree", "method", "boundary")}
    splinet = on_breakpoints(case["knots"], **options)
    np.testing.assert_allclose(splinet(case["x"]), case["values"], rtol=0, atol=1e-9)


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("degree", range(6))
@settings(max_examples=10)
@given(gaps=clustered_gaps, offset=st.sampled_from([0.0, 1e9]))
def test_orthonormal_on_clustered_knots(method, boundary, degree, gaps, offset):
    # Multiples of 2⁻²² are exact at 1e9 and after wrapping, so the oracle sees the same knots.
    breakpoints = offset + np.round(np.cumsum([0, *gaps]) * 2**22) / 2**22
    splinet = on_breakpoints(breakpoints, degree=degree, boundary=boundary, method=method)
    transform, identity = splinet.transform.toarray(), np.eye(splinet.n_basis)
    independent = transform.T @ scipy_gram(breakpoints, degree, boundary) @ transform
    assert np.abs(independent - identity).max() < 1e-10
    assert np.abs(splinet.gram() - identity).max() < 1e-10
    assert (np.diag(transform) > 0).all()


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("boundary", BOUNDARIES)
@settings(max_examples=20)
@given(degree=st.integers(0, 4), data=st.data())
def test_values_are_orthonormal_and_fill_their_supports_with_any_knots(
    method, boundary, degree, data
):
    fewest = degree if boundary == "zero" else 0
    repeats = data.draw(
        st.lists(st.integers(1, degree + 1), max_size=8).filter(lambda some: sum(some) >= fewest)
    )
    breakpoints = IRREGULAR[: len(repeats) + 2]
    splinet = sw.Splinet(
        np.repeat(breakpoints[1:-1], repeats),
        domain=breakpoints[[0, -1]],
        degree=degree,
        boundary=boundary,
        method=method,
    )
    x, weights = quadrature(breakpoints, degree)
    values = splinet(x)
    gram = values.T @ (weights[:, None] * values)
    np.testing.assert_allclose(gram, np.eye(splinet.n_basis), atol=1e-10)
    period = np.ptp(breakpoints)
    for stage in map(splinet.stage, range(splinet.n_stages)):
        start, end = stage.supports.T
        inside = (x[:, None] - start) % period < end - start
        np.testing.assert_array_equal(splinet.bsplines(x) @ stage.transform.toarray() != 0, inside)
    assert splinet.total_support == pytest.approx((weights @ (values != 0)).sum())


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("degree", [1, 3])
def test_stays_orthonormal_and_sparse_where_tails_are_dropped(boundary, degree):
    knots = np.cumsum(np.random.default_rng(1).uniform(0.1, 1, 5000))
    splinet = on_breakpoints(knots, degree=degree, boundary=boundary)
    transform = splinet.transform
    error = transform.T @ splinet.bsplines.sparse_gram() @ transform
    assert abs(error - sparse.eye_array(splinet.n_basis)).max() < 1e-12
    assert transform.nnz < 20 * degree * splinet.n_basis


@pytest.mark.usefixtures("either_way")
def test_degree_one_is_gram_schmidt_level_by_level():
    splinet = on_breakpoints(IRREGULAR, degree=1)
    order = np.argsort(splinet.levels, kind="stable")
    upper = np.linalg.cholesky(splinet.bsplines.gram()[np.ix_(order, order)]).T
    np.testing.assert_allclose(
        splinet.transform.toarray()[np.ix_(order, order)], np.linalg.inv(upper), atol=1e-12
    )


@pytest.mark.parametrize("method", METHODS)
def test_degree_zero_is_scaled_indicators(method):
    splinet = sw.Splinet([1, 5], degree=0, domain=(0, 14), method=method)
    np.testing.assert_allclose(splinet([0, 1, 14]), np.diag([1, 1 / 2, 1 / 3]))
    assert splinet.levels.tolist() == [1, 1, 1]


@pytest.mark.usefixtures("either_way")
def test_a_full_net_is_mirror_symmetric_and_covers_the_domain_degree_times_a_level():
    splinet = on_breakpoints(np.arange(25.0), boundary="zero")
    x = np.linspace(0, 24, 50)
    np.testing.assert_allclose(splinet(x), splinet(24 - x)[:, ::-1], atol=1e-12)
    assert splinet.levels.tolist() == np.repeat([1, 2, 1, 3, 1, 2, 1], 3).tolist()
    assert splinet.total_support == 3 * 3 * 24


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_stages_lead_from_bsplines_to_the_splinet(method, boundary):
    splinet = on_breakpoints(IRREGULAR, method=method, boundary=boundary)
    gram = splinet.bsplines.gram()
    first, last = splinet.stage(0), splinet.stage(splinet.n_stages - 1)
    np.testing.assert_allclose(first.transform.toarray(), np.diag(np.diag(gram) ** -0.5))
    np.testing.assert_array_equal(last.transform.toarray(), splinet.transform.toarray())
    for index in range(2, splinet.n_stages, 2):
        stage = splinet.stage(index)
        np.testing.assert_array_equal(stage.finished, splinet.levels <= index // 2)
        products = (stage.transform.T @ gram @ stage.transform)[stage.finished]
        np.testing.assert_allclose(products, np.eye(len(gram))[stage.finished], atol=1e-12)


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_a_spline_on_a_splinet_evaluates_integrates_and_converts(boundary):
    splinet = on_breakpoints(IRREGULAR, boundary=boundary)
    coef = np.random.default_rng(2).normal(size=splinet.n_basis)
    spline = sw.Spline(splinet, coef)
    x, weights = quadrature(IRREGULAR, 3)
    np.testing.assert_allclose(spline(x), splinet(x) @ coef, atol=1e-12)
    np.testing.assert_allclose(spline.to_scipy()(x), spline(x), atol=1e-12)
    np.testing.assert_allclose(spline.to_scipy()(x, 2), spline(x, derivative=2), atol=1e-9)
    assert spline.integral() == pytest.approx(weights @ spline(x))
    assert weights @ spline(x) ** 2 == pytest.approx(coef @ coef)


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize(
    "knots", [[1, 2.5, 3, 4, 8, 9], [1, 2, 2, 2, 2, 6], [1, 1, 1, 1, 2, 6], [1, 2, 3, 4, 5]]
)
def test_supports_follow_knots_that_slide_stack_and_go(boundary, knots):
    options = {"domain": (0, 10), "boundary": boundary}
    for start in ([1, 2, 3, 4, 5, 6], [2, 3, 3, 3, 3, 7]):
        before = sw.Splinet(start, **options)
        before.supports()
        fresh = sw.Splinet(knots, **options)
        np.testing.assert_array_equal(before.with_knots(knots).supports(), fresh.supports())


def test_dates_stay_dates():
    days = pd.date_range("2025-03-03", periods=9, freq="7D")
    dated = sw.Splinet(days[1:-1], domain=(days[0], days[-1]), method="two_sided")
    plain = on_breakpoints(7 * np.arange(9.0), method="two_sided")
    np.testing.assert_allclose(dated(days), plain(7 * np.arange(9.0)), atol=1e-12)
    moved = dated.with_knots(dated.knot_values[:2]).with_degree(2)
    assert (list(moved.knots), moved.degree, moved.method) == (list(days[1:3]), 2, "two_sided")


def test_is_immutable():
    splinet = on_breakpoints(IRREGULAR)
    for array in (splinet.transform.data, splinet.levels):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    with pytest.raises(AttributeError):
        splinet.method = "two_sided"


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="gram_schmidt"):
        sw.Splinet(domain=(0, 1), method="qr")
    with pytest.raises(ValueError, match="stage"):
        sw.Splinet(domain=(0, 1)).stage(99)
    with np.errstate(all="ignore"), pytest.raises(ValueError, match="too close together"):
        sw.Splinet([1e-310, 0.5], domain=(0, 1))
    for method in METHODS[1:]:
        with pytest.raises(ValueError, match=r"2,000.*dyadic"):
            on_breakpoints(np.arange(50_000.0), method=method)
