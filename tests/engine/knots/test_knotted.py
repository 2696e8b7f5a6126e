import numpy as np
import pandas as pd
import pytest

import splinewidgets as sw
from splinewidgets.engine.knots.models import knotted

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("zone", [None, "Europe/Oslo"])
@pytest.mark.parametrize("degree", [0, 1])
def test_daily_data_get_knots_on_whole_days(zone, degree):
    days, count = pd.date_range("2025-01-01", periods=200, tz=zone), np.arange(200)
    y = np.abs(count - 120.3) if degree else (count > 120) * 1.0
    start = sw.fit(days, y, knots=days[[50]], degree=degree)
    assert sw.optimize_knots(start, effort=0.1).knots.tolist() == [days[120 if degree else 121]]
    model = knotted(start)
    assert model.refit(model.even()).model.knots[0] in days


def test_hourly_data_keep_their_knots_between_midnights():
    hours = pd.date_range("2025-01-01", periods=200, freq="h")
    start = sw.fit(hours, np.abs(np.arange(200) - 100), knots=hours[[50]], degree=1)
    assert abs(sw.optimize_knots(start, effort=0.1).knots[0] - hours[100]) < pd.Timedelta("1s")


def test_the_greedy_method_finds_room_for_all_its_knots_on_a_short_grid():
    curves = sw.Curves(np.arange(12), RNG.normal(size=(9, 12)))
    model = knotted(sw.project(curves, sw.BSplineBasis([2, 4, 6, 8], domain=curves.domain)))
    assert len(model.greedy()[0]) == 4


def test_greedy_knots_owe_nothing_to_the_present_ones():
    x = RNG.random((400, 2))
    y = np.abs(x[:, 0] - 0.3) + RNG.normal(0, 0.01, 400)
    found = [knotted(sw.fit(x, y, knots=[[at], [at]], degree=1)).greedy() for at in (0.2, 0.7)]
    assert found[0] == found[1]
    assert sum(map(len, found[0])) == 2
