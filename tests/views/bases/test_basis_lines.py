"""The lines that stand for a basis, against its dense values."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import splinewidgets as sw
from splinewidgets.views.bases.lines import grid, on_supports, sample, value_grid
from tests.strategies import bases


def segments(x, y):
    """Each drawn segment as a row of its ends' coordinates, in sorted order."""
    ends = np.stack([x[:, :-1], y[:, :-1], x[:, 1:], y[:, 1:]], axis=-1).reshape(-1, 4)
    return sorted(ends[np.isfinite(ends).all(axis=1)].tolist())


@given(bases(), st.booleans())
def test_each_function_is_sampled_wherever_it_is_not_zero(bsplines, orthonormal):
    basis = sw.Splinet.from_bsplines(bsplines) if orthonormal else bsplines
    x = value_grid(bsplines)
    table = basis(x).T
    sampled = on_supports(basis, x, table, basis.supports())
    rows = np.array([sampled.row(function) for function in range(basis.n_basis)])
    assert_allclose(np.nan_to_num(rows), table, atol=1e-9)
    # A line that stops inside the domain has come down to zero.
    stops = np.isnan(rows[:, :-1]) != np.isnan(rows[:, 1:])
    assert_allclose(np.fmax(rows[:, :-1], rows[:, 1:])[stops], 0, atol=1e-9)


@given(bases(most_knots=12))
def test_joined_lines_draw_the_functions_and_nothing_between_them(basis):
    sampled = sample(basis)
    rows = np.array([sampled.row(function) for function in range(basis.n_basis)])
    x, odd = np.broadcast_to(sampled.x, rows.shape), np.arange(basis.n_basis) % 2 == 1
    every, some = sampled.lines(), sampled.lines(odd, role="muted")
    assert segments(every.x, every.y) == segments(x, rows)
    assert segments(some.x, some.y) == segments(x[odd], rows[odd])


def test_values_take_both_sides_only_of_a_jump():
    basis = sw.BSplineBasis([2, 5, 5], degree=1, domain=(0, 10))
    assert_array_equal(np.setdiff1d(grid(basis), value_grid(basis)), [np.nextafter(2, 0)])
