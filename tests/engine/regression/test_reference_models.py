"""The values of R's splines, survival, MASS, lme4 and mgcv."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw

EXACT = ["natural", "odds_ratio", "cox", "negative_binomial", "by_group", "additive"]
ITERATED = ["random_slopes", "penalised", "penalised_binomial"]


def figures(fit, new):
    yield "loglik", fit.loglik
    yield "edf", fit.edf
    yield "theta", fit.family.theta
    yield "link", fit.predict(new, scale="link")
    yield "p_overall", fit.tests().p_value["overall"]
    yield "p_nonlinear", fit.tests().p_value["nonlinear"]
    yield "se", fit.standard_error(new)


@pytest.mark.parametrize("name", EXACT + ITERATED)
def test_a_model_matches_r(reference, name):
    file = reference("models")
    assert set(file["cases"]) == {*EXACT, *ITERATED}
    case, data, new = file["cases"][name], pd.DataFrame(file["data"]), pd.DataFrame(file["new"])
    fit = sw.fit("x", case["y"], data=data, **case["options"])
    found = dict(figures(fit, new))
    if "log_ratio_to_5" in case["expect"]:
        found["log_ratio_to_5"] = np.log(fit.ratio(new.x, reference=5).estimate)
        found["se"] = fit.difference(5, new.x).standard_error
    tolerance = 1e-5 if name in EXACT else 3e-3
    for label, expected in case["expect"].items():
        if label.startswith("p_"):
            assert_allclose(found[label], expected, rtol=tolerance, err_msg=label)
        else:
            assert_allclose(found[label], expected, rtol=0, atol=tolerance, err_msg=label)
