import copy
import pickle
import tracemalloc

import numpy as np
import pytest

import splinewidgets as sw

X = np.linspace(0, 1, 50)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda fit: pickle.loads(pickle.dumps(fit))])
def test_the_arrays_of_a_copy_are_read_only(copied):
    fit = sw.fit(X, np.sin(9 * X), n_knots=3)
    assert fit.fitted.size == fit.residuals.size == fit.spline(X).size
    other = copied(fit)
    arrays = other.coef, other.fitted, other.residuals, other.spline.coef, other.basis.knot_values
    assert not any(array.flags.writeable for array in arrays)


def test_a_response_whose_squares_underflow_is_refused():
    with pytest.raises(ValueError, match="rescale"):
        sw.fit(X, np.sin(9 * X) * 1e-170)


def test_a_cluster_per_row_needs_no_dense_table():
    x = np.linspace(0, 1, 50_000)
    tracemalloc.start()
    sw.fit(x, np.sin(1000 * x), n_knots=600, cluster=np.arange(len(x)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(x) * 600 * 8 / 3


def test_too_many_groups_for_the_knots_are_refused():
    x = np.linspace(0, 1, 400_000)
    with pytest.raises(ValueError, match="group sums is above the limit"):
        sw.fit(x, np.sin(1e4 * x), n_knots=600, groups=np.arange(len(x)) // 2)
