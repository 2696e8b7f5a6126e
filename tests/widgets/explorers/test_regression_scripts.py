import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import splinewidgets as sw
from splinewidgets.widgets.explorers.regression.scripts import fit_script, r_term

MARKUP = '<img src=x> "a" $b$\n`c` \\'
RNG = np.random.default_rng(1)
N = 240
DATA = pd.DataFrame(
    {
        "x": RNG.uniform(0, 10, N),
        "u": RNG.uniform(0, 1, N),
        "y": RNG.normal(size=N),
        "count": RNG.poisson(4, N),
        "arm": np.resize(["a", "b", "c"], N),
        "subject": np.arange(N) // 8,
        "day": pd.date_range("2025-03-01", periods=N, freq="7h", tz="Europe/Oslo"),
        "lag": pd.to_timedelta(RNG.uniform(0, 3, N), "D"),
        "visit": pd.Categorical(np.resize([datetime.date(2025, 1, d) for d in (1, 2)], N)),
        MARKUP: RNG.normal(size=N),
        7: RNG.normal(size=N),
    }
)
DATA["band"] = pd.cut(DATA.u, [-np.inf, 0.5, 1])


@pytest.mark.parametrize(
    ("x", "y", "options"),
    [
        ("x", "y", {"n_knots": 0}),
        ("x", "y", {"n_knots": 30, "degree": 1, "domain": (-1, 11)}),
        ("x", "y", {"boundary": "periodic", "domain": (0, 4)}),
        ("x", "y", {"covariates": ["u", "arm"], "reference": {"arm": "b"}, "groups": "subject"}),
        ("x", "y", {"covariates": ["band", "visit"], "cluster": "subject"}),
        ("x", "count", {"family": "poisson", "offset": "u", "weights": "u"}),
        ("day", "y", {}),
        ("lag", "y", {}),
        (["x", "day"], "y", {"degree": [1, 2], "n_knots": [0, 2], "boundary": ["free", "zero"]}),
        (["x", "u"], "y", {"domain": [(0, 10), (0, 1)]}),
        (MARKUP, 7, {}),
    ],
)
def test_the_script_rebuilds_the_fit_exactly(x, y, options):
    fit = sw.fit(x, y, data=DATA, **{"n_knots": 3} | options)
    namespace = {"data": DATA}
    exec(fit_script(fit), namespace)
    assert namespace["result"].basis == fit.basis
    assert_array_equal(namespace["result"]._core.estimate.coef, fit._core.estimate.coef)
    assert_array_equal(namespace["result"].covariance, fit.covariance)


def test_arrays_are_expected_under_their_argument_names():
    arrays = {"x": DATA.x.to_numpy(), "y": DATA.y.to_numpy(), "weights": DATA.u.to_numpy()}
    fit = sw.fit(**arrays, n_knots=2)
    assert "# Expects: x, y, weights" in fit_script(fit)
    exec(fit_script(fit), arrays)
    assert_array_equal(arrays["result"].coef, fit.coef)


def test_the_r_term_names_the_same_basis():
    fit = sw.fit("x", "y", data=DATA, knots=[2.5, 7], degree=2, domain=(0, 10))
    assert "".join(r_term(fit).split("\n", 1)[1].split()) == (
        "splines::bs(x,knots=c(2.5,7.0),degree=2,Boundary.knots=c(0.0,10.0),intercept=TRUE)"
    )


def test_the_r_term_quotes_names_and_owns_up_to_other_ends():
    assert r'`<img src=x> "a" $b$\n\`c\` \\`' in r_term(sw.fit(MARKUP, "y", data=DATA))
    assert "`repeat`" in r_term(sw.fit(DATA.x.rename("repeat"), DATA.y))
    assert "no term matches" in r_term(sw.fit("x", "y", data=DATA, boundary="zero"))
