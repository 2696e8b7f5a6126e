import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import splinewidgets as sw

SKEWED = np.random.default_rng(0).lognormal(0, 0.4, 3000).round(1)


def test_each_placement():
    inner = SKEWED[(SKEWED.min() < SKEWED) & (SKEWED.max() > SKEWED)]
    expected = {
        "rows": np.quantile(inner, [0.25, 0.5, 0.75]),
        "distinct": np.quantile(np.unique(inner), [0.25, 0.5, 0.75]),
        "even": np.linspace(SKEWED.min(), SKEWED.max(), 5)[1:-1],
        "harrell": np.quantile(SKEWED, [0.275, 0.5, 0.725]),
    }
    for placement, knots in expected.items():
        assert_allclose(sw.fit(SKEWED, SKEWED, n_knots=3, placement=placement).knots, knots)


@pytest.mark.parametrize(
    "shares",
    [
        [0.1, 0.5, 0.9],
        [0.05, 0.35, 0.65, 0.95],
        [0.05, 0.23, 0.41, 0.59, 0.77, 0.95],
        [0.025, 0.1833, 0.3417, 0.5, 0.6583, 0.8167, 0.975],
    ],
)
def test_harrells_outer_percentiles_are_the_natural_ends(shares):
    x = np.linspace(0, 1, 1001)
    fit = sw.fit(x, x, n_knots=len(shares) - 2, placement="harrell", boundary="natural")
    assert_allclose(fit.basis.breakpoints, shares, atol=1e-4)


@given(st.lists(st.integers(1, 200), min_size=4, max_size=15), st.data())
def test_ties_never_leave_an_interval_empty(sizes, data):
    x = np.repeat(np.arange(len(sizes)) ** 2, sizes)
    count = data.draw(st.integers(1, len(sizes) - 2))
    fit = sw.fit(x, np.sin(x), n_knots=count, degree=0)
    assert fit.rank == count + 1
