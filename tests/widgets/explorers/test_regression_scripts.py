import datetime
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import splinewidgets as sw
from splinewidgets.widgets.explorers.regression.scripts.python import fit_script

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
    exec(fit_script(fit), arrays)
    assert_array_equal(arrays["result"].coef, fit.coef)


LEVELS = {
    "periods": pd.period_range("2025-01", periods=3, freq="M"),
    "decimals": [Decimal("1.10"), Decimal("2.5"), Decimal("3")],
    "uuids": [UUID(int=number) for number in (1, 2, 3)],
    "old dates": pd.date_range("1850-01-01", periods=3, tz="America/New_York"),
    "durations": pd.to_timedelta([1, 2, 3], "h"),
    "tuples": pd.Series([(1, "a"), (1, "b"), (2, "a")]),
    "infinity": [0.5, np.inf, 2.0],
}


@pytest.mark.parametrize("levels", LEVELS.values(), ids=LEVELS)
def test_the_script_names_any_reference_level(levels):
    data = DATA.assign(level=pd.Categorical.from_codes(np.arange(N) % 3, levels))
    fit = sw.fit("x", "y", data=data, covariates="level", reference={"level": levels[1]})
    namespace = {"data": data}
    exec(fit_script(fit), namespace)
    pd.testing.assert_frame_equal(namespace["result"].coefficients(), fit.coefficients())


def test_the_script_keeps_knots_from_before_standard_time():
    data = DATA.assign(day=pd.date_range("1850-01-01", periods=N, tz="America/New_York"))
    fit, namespace = sw.fit("day", "y", data=data, n_knots=3), {"data": data}
    exec(fit_script(fit), namespace)
    assert namespace["result"].basis == fit.basis
