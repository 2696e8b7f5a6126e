import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import splinewidgets as sw


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_drag_over_many_rows_follows_nearly_and_ends_exactly(explore, family):
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, 25_000)
    y = random.logistic(size=x.size) < np.sin(x)
    explorer = explore(sw.fit(x, y, knots=[2, 5, 8], family=family))
    slider, exact = explorer.model_panel.sliders[0], sw.fit(x, y, knots=[2, 6, 8], family=family)
    slider.edit([2, 5.5, 8], final=False)
    slider.edit([2, 6, 8], final=False)
    draft = explorer.result
    assert 0 < np.abs(draft.fitted - exact.fitted).max() < 0.01
    assert_allclose(draft.deviance, exact.deviance, atol=3)
    slider.edit([2, 6, 8])
    assert_array_equal(explorer.result.coef, exact.coef)
