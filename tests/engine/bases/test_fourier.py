import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

import splinewidgets as sw


@given(size=st.integers(1, 40), start=st.sampled_from([-3.0, 0.0, 1e9]))
def test_is_orthonormal(size, start):
    basis = sw.FourierBasis(size, domain=(start, start + 8))
    values = basis(start + np.arange(128) / 16)
    np.testing.assert_allclose(values.T @ values / 16, np.eye(size), atol=1e-12)
    np.testing.assert_array_equal(basis.gram(), np.eye(size))


def test_values_and_derivatives_inside_and_outside_the_domain():
    basis, x = sw.FourierBasis(4, domain=(1, 3)), np.linspace(-2, 7, 23)
    u = np.pi * (x - 1)
    expected = [
        [0.5**0.5 + 0 * u, np.sin(u), np.cos(u), np.sin(2 * u)],
        [0 * u, np.cos(u), -np.sin(u), 2 * np.cos(2 * u)],
        [0 * u, -np.sin(u), -np.cos(u), -4 * np.sin(2 * u)],
    ]
    for order, rows in enumerate(expected):
        np.testing.assert_allclose(basis(x, order).T / np.pi**order, rows, atol=1e-12)


def test_a_series_integrates_and_says_that_it_has_no_knots():
    series = sw.Spline(sw.FourierBasis(6, domain=(1, 5)), [3, 1, -2, 0.5, 4, 1])
    assert series.integral() == pytest.approx(6)
    assert series.integral((6.5, 0.3)) == pytest.approx(quad(series, 6.5, 0.3)[0])
    with pytest.raises(TypeError, match="no knots"):
        series.to_scipy()


def test_dates_are_measured_in_days():
    days = pd.date_range("2025-01-01", periods=11, tz="UTC")
    dated = sw.FourierBasis(5, domain=(days[0], days[-1]))
    np.testing.assert_allclose(dated(days, 1), sw.FourierBasis(5, domain=(0, 10))(range(11), 1))
    assert dated.domain == (days[0], days[-1])


@pytest.mark.parametrize("size", [0, 2.5, 10**9])
def test_bad_sizes_are_refused(size):
    with pytest.raises((ValueError, TypeError), match="n_basis"):
        sw.FourierBasis(size, domain=(0, 1))
