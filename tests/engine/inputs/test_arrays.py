"""Copies of a grid in float32, and arrays of Dask and xarray."""

import dask.array as da
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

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


def test_a_masked_dask_cell_is_missing():
    holed = VALUES.copy()
    holed[1, 4] = -9999
    curves = sw.Curves(GRID, da.ma.masked_equal(da.from_array(holed, (2, 7)), -9999))
    holed[1, 4] = np.nan
    assert_array_equal(curves.values, holed)
    assert len(curves.to_long()) == holed.size - 1
    basis = sw.BSplineBasis([1400], domain=curves.domain)
    expected = sw.project(sw.Curves(GRID, holed), basis).residuals
    assert_allclose(sw.project(curves, basis).residuals, expected, atol=1e-12)


@pytest.mark.parametrize(("cell", "message"), [(np.inf, "infinite"), (-1e200, "beyond 1e\\+140")])
@pytest.mark.parametrize("use", [sw.Curves.mean, sw.Curves.to_wide, sw.select_knots])
def test_huge_values_are_refused_wherever_they_lie(cell, message, use, tmp_path):
    values = VALUES.copy()
    values[2, 4] = cell
    np.save(tmp_path / "values.npy", values)
    for table in (da.from_array(values, 2), np.load(tmp_path / "values.npy", mmap_mode="r")):
        with pytest.raises(ValueError, match=message):
            use(sw.Curves(GRID, table))


@pytest.mark.parametrize("is_lazy", [False, True])
def test_a_data_array_is_its_array(is_lazy):
    array = xr.DataArray(VALUES, dims=["curve", "nm"], coords={"nm": GRID})
    curves = sw.Curves(array.nm, array.chunk(curve=2) if is_lazy else array)
    assert_array_equal(curves.values, VALUES)
    assert_allclose(curves.mean(), VALUES.mean(axis=0))
    assert_array_equal(sw.fit(array.nm, array[0]).coef, sw.fit(GRID, VALUES[0]).coef)
