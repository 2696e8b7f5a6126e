"""Copies of a grid in float32, and arrays of Dask and xarray."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw

GRID = np.linspace(1000.1234, 1800.1234, 20)
VALUES = np.sin(GRID / 150 * np.array([[1], [1.2], [0.7]]))
COPIES = [(GRID, GRID.astype("f4")), (GRID.astype("f4"), GRID), (-GRID, -GRID.astype("f4"))]


@pytest.mark.parametrize(("first", "copy"), COPIES)
def test_a_float32_copy_of_the_grid_gives_the_same_values(first, copy):
    fit = sw.fit(first, VALUES[0], n_knots=3)
    for rule in ("raise", "nan"):
        assert_allclose(fit.predict(copy, extrapolate=rule), fit.fitted, atol=1e-5)
    assert_allclose(fit.basis(copy), fit.basis(first), atol=1e-5)
    assert_allclose(sw.fit(copy, VALUES[0], fit.basis).fitted, fit.fitted, atol=1e-5)
    components = sw.fpca(sw.Curves(first, VALUES), fit.basis)
    assert_allclose(components.transform(sw.Curves(copy, VALUES)), components.scores, atol=1e-3)


def test_a_point_just_outside_is_shown_with_enough_digits():
    with pytest.raises(ValueError, match=r"1800\.124 is outside .*1000\.1234, 1800\.1234\]"):
        sw.fit(GRID, VALUES[0]).predict(1800.124)


def test_float32_rounding_of_a_large_offset_is_no_excuse():
    x = 1_800_000_010.0 + np.arange(20)
    with pytest.raises(ValueError, match="outside the domain"):
        sw.fit(x, VALUES[0]).predict(np.float32(x[0]))
